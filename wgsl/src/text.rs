//! Places in a shader's text, and errors at them.

use std::ops::Range;
use std::sync::Arc;

use vulp_ir::Span;

/// What naga reads before the text. Its spans count this too.
pub(crate) const PREAMBLE: &str = "enable wgpu_f64;";

/// Why a shader was refused.
#[derive(Debug)]
pub struct Error {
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

pub(crate) struct Text {
    name: Arc<str>,
    line_starts: Vec<usize>,
}

impl Text {
    pub(crate) fn new(source: &str, name: &str) -> Self {
        let later = source.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { name: name.into(), line_starts: [0].into_iter().chain(later).collect() }
    }

    fn at(&self, offset: usize) -> Span {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = 1 + offset - self.line_starts[line - 1];
        Span { file: Some(self.name.clone()), line: line as u32, column: column as u32, location: None }
    }

    pub(crate) fn span(&self, span: naga::Span) -> Option<Span> {
        bytes(span).map(|bytes| self.at(bytes.start))
    }

    pub(crate) fn error_over(&self, bytes: Range<usize>, message: impl Into<String>) -> Error {
        Error { length: Some(bytes.len()), ..Error::at(&self.at(bytes.start), message) }
    }

    pub(crate) fn error(&self, span: naga::Span, message: impl Into<String>) -> Error {
        match bytes(span) {
            Some(bytes) => self.error_over(bytes, message),
            None => Error::at(&Span::default(), format!("{}: {}", self.name, message.into())),
        }
    }
}

fn bytes(span: naga::Span) -> Option<Range<usize>> {
    let Range { start, end } = span.to_range()?;
    Some(start.checked_sub(PREAMBLE.len())?..end.checked_sub(PREAMBLE.len())?)
}
