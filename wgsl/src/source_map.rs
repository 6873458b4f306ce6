//! Turns naga's spans into locations in the user's text, and makes errors at them.
//!
//! naga reads a copy of the text with some [`Patch`]es, so its offsets are mapped back through those.

use std::ops::Range;
use std::sync::Arc;

use vulp_ir::Span;

/// Why a shader was refused.
#[derive(Debug)]
pub struct Error {
    /// The message and its location.
    pub cause: vulp_ir::Error,
    /// How many bytes are at fault, if that is known.
    pub length: Option<usize>,
}

impl From<vulp_ir::Error> for Error {
    fn from(cause: vulp_ir::Error) -> Self {
        Self { cause, length: None }
    }
}

impl Error {
    pub(crate) fn at(span: &Span, message: impl Into<String>) -> Self {
        vulp_ir::Error::invalid(span, message).into()
    }
}

/// Some bytes of the user's text, and what naga reads instead.
pub(crate) type Patch = (Range<usize>, String);

/// Where a patch lies in each of the two texts.
struct Replacement {
    original: Range<usize>,
    patched: Range<usize>,
}

/// A text's name, its lines and its patches.
pub(crate) struct SourceMap {
    name: Arc<str>,
    line_starts: Vec<usize>,
    replacements: Vec<Replacement>,
}

impl SourceMap {
    pub(crate) fn new(source: &str, name: &str) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(source.match_indices('\n').map(|(offset, _)| offset + 1));
        Self { name: name.into(), line_starts, replacements: Vec::new() }
    }

    /// Applies `patches`, which must not overlap. From then on, naga's spans are taken to be in the text returned.
    pub(crate) fn patch(&mut self, source: &str, mut patches: Vec<Patch>) -> String {
        patches.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        self.replacements.clear();

        let mut text = String::new();
        let mut copied = 0;
        for (original, replacement) in patches {
            text += &source[copied..original.start];
            copied = original.end;
            self.replacements.push(Replacement { original, patched: text.len()..text.len() + replacement.len() });
            text += &replacement;
        }
        text + &source[copied..]
    }

    /// An offset inside a patch maps to the start of what it replaced.
    fn original_offset(&self, offset: usize) -> usize {
        let started = self.replacements.partition_point(|replacement| replacement.patched.start <= offset);
        match self.replacements[..started].last() {
            None => offset,
            Some(last) if offset < last.patched.end => last.original.start,
            Some(last) => last.original.end + (offset - last.patched.end),
        }
    }

    /// The bytes of the user's text that `span` stands for, unless it is undefined.
    pub(crate) fn bytes(&self, span: naga::Span) -> Option<Range<usize>> {
        let Range { start, end } = span.to_range()?;
        Some(self.original_offset(start)..self.original_offset(end))
    }

    /// The line and column of an offset in the user's text.
    pub(crate) fn location(&self, offset: usize) -> Span {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = 1 + offset - self.line_starts[line - 1];
        Span { file: Some(self.name.clone()), line: line as u32, column: column as u32, ..Span::default() }
    }

    /// An error that underlines `bytes` of the user's text.
    pub(crate) fn error_over(&self, bytes: Range<usize>, message: impl Into<String>) -> Error {
        Error { length: Some(bytes.len()), ..Error::at(&self.location(bytes.start), message) }
    }

    /// An error that underlines `span`, or names only the file if that is undefined.
    pub(crate) fn error(&self, span: naga::Span, message: impl Into<String>) -> Error {
        match self.bytes(span) {
            Some(bytes) => self.error_over(bytes, message),
            None => Error::at(&Span::default(), format!("{}: {}", self.name, message.into())),
        }
    }
}
