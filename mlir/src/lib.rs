//! MLIR for vulp: its [`text`], rewrite patterns in [`pdl`], its named [passes](Pass), and how a function becomes
//! [a kernel](entry).
//!
//! `text` and `entry` use nothing but the IR and `generic`. `pdl` uses those, and `passes` uses `pdl`.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

pub mod entry;
mod generic;
mod passes;
pub mod pdl;
pub mod text;

pub use passes::{Pass, contract};

use vulp_ir::{Module, Result};

/// Does [`text::parse`], and verifies the PDL patterns in the module too.
pub fn parse(source: &str, file: &str) -> Result<Module> {
    let module = text::parse(source, file)?;
    pdl::patterns(&module)?;
    Ok(module)
}
