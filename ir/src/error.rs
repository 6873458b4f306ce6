use std::fmt;

use crate::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a program was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The program is malformed, or past a limit of size or nesting.
    Invalid,
    /// The target lacks something that the program needs.
    Unsupported,
    /// The math library cannot supply a function.
    Library,
}

impl Error {
    pub fn invalid(span: &Span, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, message: message.into(), span: span.clone() }
    }

    pub fn unsupported(span: &Span, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unsupported, ..Self::invalid(span, message) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.span.is_known() {
            write!(f, "{}: ", self.span)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
