//! The error of every front end, pass and back end.

use std::fmt;

use crate::Span;

/// A result whose error is by default an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a program was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is at fault.
    pub kind: ErrorKind,
    /// What is wrong, without the location.
    pub message: String,
    /// Where in the source, if that is known.
    pub span: Span,
}

/// Whether the program, the target or the math library is at fault.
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
    /// An error of the kind [`ErrorKind::Invalid`].
    pub fn invalid(span: &Span, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, message: message.into(), span: span.clone() }
    }

    /// An error of the kind [`ErrorKind::Unsupported`].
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
