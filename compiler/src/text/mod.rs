//! The IR as MLIR text.
//!
//! Text is parsed into MLIR's generic form, which is imported into the IR; printing goes the other way. `syntax` has
//! each op's custom form, for both directions.
//!
//! Ops that MLIR lacks are in the `vulp` dialect and use the generic form, so MLIR's tools read everything printed here
//! once they are given `--allow-unregistered-dialect`. A kernel is a `func.func` with the attribute `vulp.kernel`.

mod enumerations;
mod export;
mod import;
mod lexer;
mod parse;
mod print;
mod properties;
mod syntax;

pub use lexer::token_length;
pub use print::Style;

use crate::Result;
use crate::ir::{Module, verify};

/// The most text that is read, counting each use of an alias as the text that it stands for.
pub const MAX_TEXT_BYTES: usize = 128 << 20;

/// Parses and verifies a module. Errors give their place in `file`.
pub fn parse(source: &str, file: &str) -> Result<Module> {
    let module = import::module(parse::document(source, file)?)?;
    verify(&module)?;
    Ok(module)
}

pub fn print(module: &Module) -> String {
    print_in(module, Style::default())
}

pub fn print_in(module: &Module, style: Style) -> String {
    [&module.preamble[..], &print::operations(&export::module(module), style), &module.postamble].concat()
}
