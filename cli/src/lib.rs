//! The vulp command.
