//! The one error type of the public interface.

use std::fmt;

/// What went wrong. Its text names the cause and, where it can, what to do.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// What the compiler said, for whoever has the text to underline.
    cause: Option<Box<vulp_ir::Error>>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no Vulkan driver, or no device that matches the choice.
    NoDevice,
    /// An argument, option or environment variable is wrong.
    InvalidArgument,
    /// The device lacks a feature, or the work is past one of its limits.
    Unsupported,
    /// The math library is missing, unreadable, or lacks a function.
    MathLibrary,
    /// The kernel cannot be compiled for any device, or its text cannot be read.
    Compile,
    /// A kernel did something for which Rust would panic, such as indexing out of bounds.
    KernelFailed,
    /// The device or the host is out of memory.
    OutOfMemory,
    /// The driver failed or [lost the device](crate::Device::is_lost), or validation found a fault.
    Driver,
    /// A wait ended before the work did.
    TimedOut,
}

impl Error {
    /// For a library of kernels, to refuse its own arguments.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Not a `From`, which would make the runtime's types a part of the public interface.
    pub(crate) fn runtime(error: vulp_runtime::Error) -> Self {
        use vulp_runtime::Error::*;
        let kind = match error {
            NoDriver(_) => ErrorKind::NoDevice,
            OutOfMemory(_) => ErrorKind::OutOfMemory,
            Limit(_) => ErrorKind::Unsupported,
            InvalidArgument(_) => ErrorKind::InvalidArgument,
            KernelFailed(_) => ErrorKind::KernelFailed,
            TimedOut(_) => ErrorKind::TimedOut,
            _ => ErrorKind::Driver,
        };
        Self::new(kind, error.to_string())
    }

    pub(crate) fn compiling(kernel: &str, error: vulp_ir::Error) -> Self {
        Self { message: format!("cannot compile kernel `{kernel}`: {error}"), ..Self::from_compiler(error) }
    }

    pub(crate) fn cause(&self) -> Option<&vulp_ir::Error> {
        self.cause.as_deref()
    }

    pub(crate) fn from_compiler(error: vulp_ir::Error) -> Self {
        let kind = match error.kind {
            vulp_ir::ErrorKind::Invalid => ErrorKind::Compile,
            vulp_ir::ErrorKind::Unsupported => ErrorKind::Unsupported,
            vulp_ir::ErrorKind::Library => ErrorKind::MathLibrary,
        };
        Self { kind, message: error.to_string(), cause: Some(Box::new(error)) }
    }

    /// Which kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Readable, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.message, self.kind)
    }
}

impl std::error::Error for Error {}
