//! The IR as MLIR text.
//!
//! There are two layers. `parse` and `print` turn text into MLIR's generic form and back, and both follow the tables of
//! custom syntax in `syntax` and `pdl_syntax`. `import` and `export` turn the generic form into the IR and back.
//!
//! Ops that MLIR lacks are in the `vulp` dialect and use the generic form, so MLIR's tools read everything printed here
//! once they are given `--allow-unregistered-dialect`. A kernel is a `func.func` with the attribute `vulp.kernel`.

mod enumerations;
mod export;
mod import;
mod lexer;
mod parse;
mod pdl_syntax;
mod pdl_types;
mod print;
mod properties;
mod reports;
mod syntax;

pub(crate) use enumerations::{FAST_MATH, FLAG_SETS, flag_sets_of};
pub(crate) use export::module as export;
pub use lexer::token_length;
pub(crate) use parse::attribute as parse_attribute;
pub(crate) use pdl_types::{Base, Kind};
pub use print::Style;
pub(crate) use print::attribute as print_attribute;
pub(crate) use syntax::inferred_results;

use vulp_ir::{Module, Operation, Result};

/// The most text that is read, counting each use of an alias as the text that it stands for.
pub const MAX_TEXT_BYTES: usize = 128 << 20;

/// Parses and verifies a module. Errors give their location in `file`.
pub fn parse(source: &str, file: &str) -> Result<Module> {
    import::module(parse::document(source, file)?)
}

/// Imports and verifies `operations`, which are what [`export`] gave for `original`, changed.
pub(crate) fn reimport(operations: Vec<Operation>, original: &Module) -> Result<Module> {
    import::module(parse::Document {
        operations,
        start: Default::default(),
        // What was mentioned stays so, however many calls the import subtracts.
        mentions: original.mentioned.iter().map(|name| (name.clone(), usize::MAX)).collect(),
        preamble: original.preamble.clone(),
        postamble: original.postamble.clone(),
    })
}

/// A module's text, with each op in its custom form if it has one.
pub fn print(module: &Module) -> String {
    print_in(module, Style::default())
}

/// A module's text, in this `style`.
pub fn print_in(module: &Module, style: Style) -> String {
    let body = print::operations(&export::module(module), style);
    format!("{}{body}{}", module.preamble, module.postamble)
}
