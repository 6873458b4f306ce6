use std::io;
use std::process::ExitCode;

/// Why the command stopped.
pub(crate) enum Failure {
    Usage(String),
    Work(String),
    /// Whoever was reading the output has seen enough, as `head` does.
    ClosedOutput,
}

impl Failure {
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

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedOutput,
            _ => Self::Work(format!("cannot write the output: {error}")),
        }
    }
}
