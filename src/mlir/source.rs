//! Shows where in its text an error is.

use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use vulp_compiler::ir::Span;
use vulp_compiler::text::token_length;

use crate::Error;

/// The most of a line that is shown on either side of the place.
const CONTEXT_BYTES: usize = 80;

#[derive(Clone)]
pub(crate) struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub(crate) fn error(&self, error: vulp_compiler::Error) -> Error {
        let vulp_compiler::Error { message, span, .. } = error.clone();
        let error = Error::from_compiler(error);
        self.underlined(&message, &span).map_or(error.clone(), |text| Error::new(error.kind(), text))
    }

    /// The same, for an error that has been through a device.
    pub(crate) fn explain(&self, error: Error) -> Error {
        error.cause().map_or_else(|| error.clone(), |cause| self.error(cause.clone()))
    }

    fn underlined(&self, message: &str, span: &Span) -> Option<String> {
        let text = Some(self.text.trim_start_matches('\u{feff}')).filter(|_| span.file.as_ref() == Some(&self.name))?;
        let line = text.split('\n').nth(span.line as usize - 1)?;
        let (before, rest) = line.split_at_checked(span.column as usize - 1)?;
        let boundary =
            |text: &str, at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let before = &before[boundary(before, before.len().saturating_sub(CONTEXT_BYTES))..];
        let rest = rest[..boundary(rest, CONTEXT_BYTES)].trim_end();
        let (shown, place) = ([before, rest].concat(), before.len()..before.len() + token_length(rest));

        let snippet =
            Snippet::source(shown).line_start(span.line as usize).annotation(AnnotationKind::Primary.span(place));
        let report = Level::ERROR.no_name().primary_title(format!("{span}: {message}")).element(snippet);
        Some(Renderer::plain().term_width(3 * CONTEXT_BYTES).render(&[report]))
    }
}
