//! The IR as MLIR text.
//!
//! Ops that MLIR lacks are in the `vulp` dialect and use the generic form, so MLIR's tools read everything printed here
//! once they are given `--allow-unregistered-dialect`. A kernel is a `func.func` with the attribute `vulp.kernel`.

mod lexer;
mod parser;
mod parser_ops;
mod printer;

pub use parser::parse;
pub use printer::print;
