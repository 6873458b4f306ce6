//! Why the command stopped, and the exit status that says so.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why the command stopped.
pub(crate) enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// A file is wrong, or the work could not be done.
    Work(String),
    /// Whoever was reading the output has seen enough, as `head` does.
    ClosedOutput,
}

impl Failure {
    pub(crate) fn cannot_write(path: &Path, reason: impl Display) -> Self {
        Self::Work(format!("cannot write {}: {reason}", path.display()))
    }

    /// Prints the error, and returns the exit status.
    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Usage(message) => (message, 2),
            Self::Work(message) => (message, 1),
            Self::ClosedOutput => return ExitCode::SUCCESS,
        };
        eprintln!("error: {message}");
        ExitCode::from(status)
    }
}

impl From<vulp::Error> for Failure {
    fn from(error: vulp::Error) -> Self {
        match error.kind() {
            vulp::ErrorKind::InvalidArgument => Self::Usage(error.to_string()),
            _ => Self::Work(error.to_string()),
        }
    }
}

/// For standard output. An error about a file is converted where its path is known.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedOutput,
            _ => Self::Work(format!("cannot write the output: {error}")),
        }
    }
}
