//! The IR as MLIR text.
//!
//! Text is parsed into MLIR's generic form, which is imported into the IR; printing goes the other way. `syntax` has
//! each op's custom form, for both directions.
//!
//! Ops that MLIR lacks are in the `vulp` dialect and use the generic form, so MLIR's tools read everything printed here
//! once they are given `--allow-unregistered-dialect`. A kernel is a `func.func` with the attribute `vulp.kernel`.

mod enumerations;
mod export;
mod handle_types;
mod handles;
mod import;
mod lexer;
mod parse;
mod print;
mod properties;
mod reports;
mod syntax;

pub(crate) use enumerations::FLAG_SETS;
pub(crate) use export::module as export;
pub(crate) use handle_types::{Base, Kind};
pub(crate) use handles::SEGMENTS;
pub use lexer::token_length;
pub(crate) use parse::attribute as parse_attribute;
pub use print::Style;
pub(crate) use print::attribute as print_attribute;
pub(crate) use syntax::inferred_results;

use vulp_ir::{Module, Operation, Result, Span, verify};

/// The most text that is read, counting each use of an alias as the text that it stands for.
pub const MAX_TEXT_BYTES: usize = 128 << 20;

/// Parses and verifies a module. Errors give their place in `file`.
pub fn parse(source: &str, file: &str) -> Result<Module> {
    let module = import::module(parse::document(source, file)?)?;
    verify(&module)?;
    Ok(module)
}

/// Imports and verifies `operations`, which are what [`export`] gave for `original`, changed.
pub(crate) fn reimport(operations: Vec<Operation>, original: &Module) -> Result<Module> {
    let mentions = original.mentioned.iter().map(|name| (name.clone(), usize::MAX)).collect();
    let preamble = original.preamble.clone();
    let postamble = original.postamble.clone();
    let module = import::module(parse::Document { operations, start: Span::default(), mentions, preamble, postamble })?;
    verify(&module).map(|()| module)
}

pub fn print(module: &Module) -> String {
    print_in(module, Style::default())
}

pub fn print_in(module: &Module, style: Style) -> String {
    [&module.preamble[..], &print::operations(&export::module(module), style), &module.postamble].concat()
}
