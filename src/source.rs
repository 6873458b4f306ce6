//! A program's text, and where in it an error is.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use vulp_ir::Span;
use vulp_mlir::text::token_length;

use crate::{Error, ErrorKind, Result};

/// The most of a line that is shown on either side of an error.
const CONTEXT_BYTES: usize = 80;

/// A text, and the name that errors give it.
#[derive(Clone)]
pub(crate) struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub(crate) fn open(path: &Path, max_bytes: usize) -> Result<Self> {
        let name = path.display().to_string();
        Self::read(File::open(path).map_err(|error| unreadable(&name, error))?, &name, max_bytes)
    }

    pub(crate) fn read(reader: impl Read, name: &str, max_bytes: usize) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, error))?;
        if bytes.len() > max_bytes {
            return Err(unreadable(name, format!("it is over {} MiB", max_bytes >> 20)));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            unreadable(name, format!("line {line} is not UTF-8. Save it as text in that encoding"))
        })?;
        Ok(Self { name: name.into(), text: text.into() })
    }

    pub(crate) fn error(&self, error: vulp_ir::Error) -> Error {
        self.error_over(error, None)
    }

    /// Underlines `length` bytes, or else one token.
    pub(crate) fn error_over(&self, error: vulp_ir::Error, length: Option<usize>) -> Error {
        let vulp_ir::Error { message, span, .. } = error.clone();
        let error = Error::from_compiler(error);
        match self.underlined(&message, &span, length) {
            Some(text) => Error::new(error.kind(), text),
            None => error,
        }
    }

    /// The same, for an error that has been through a device.
    pub(crate) fn explain(&self, error: Error) -> Error {
        match error.cause() {
            Some(cause) => self.error(cause.clone()),
            None => error,
        }
    }

    /// The message with the line of `span` below it. `None` if that is not in this text.
    fn underlined(&self, message: &str, span: &Span, length: Option<usize>) -> Option<String> {
        if span.file.as_ref() != Some(&self.name) {
            return None;
        }
        let text = self.text.trim_start_matches('\u{feff}');
        let line = text.split('\n').nth(span.line as usize - 1)?;
        let (before, rest) = line.split_at_checked(span.column as usize - 1)?;
        let before = &before[char_start(before, before.len().saturating_sub(CONTEXT_BYTES))..];
        let rest = rest[..char_start(rest, CONTEXT_BYTES)].trim_end();
        let length = char_start(rest, length.unwrap_or_else(|| token_length(rest)));

        let underline = AnnotationKind::Primary.span(before.len()..before.len() + length);
        let snippet = Snippet::source([before, rest].concat()).line_start(span.line as usize).annotation(underline);
        let report = Level::ERROR.no_name().primary_title(format!("{span}: {message}")).element(snippet);
        Some(Renderer::plain().term_width(3 * CONTEXT_BYTES).render(&[report]))
    }
}

/// Where the character that holds the byte `at` starts, or else the end of `text`.
fn char_start(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

fn unreadable(name: &str, reason: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Compile, format!("cannot read {name}: {reason}"))
}
