//! Reads functions out of bitcode into plain data. All use of libLLVM is in this module.

#![allow(unsafe_code)]

mod api;
mod reader;

use std::rc::Rc;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Int(u32),
    Float,
    Double,
    /// Void, pointers, vectors and the rest.
    Other,
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    /// A parameter or an instruction's result, by number.
    Local(usize),
    /// Undefined values are zero.
    Constant(Ty, u64),
    /// The address of these bytes, plus an offset.
    Global(Rc<[u8]>, u64),
}

#[derive(Debug)]
pub(crate) enum Detail {
    None,
    /// LLVM's number for a comparison.
    Predicate(u32),
    Callee(String),
    /// The bytes that each index of a `getelementptr` steps by.
    Strides(Vec<u64>),
    /// The block that each operand of a `phi` comes from.
    Incoming(Vec<usize>),
}

#[derive(Debug)]
pub(crate) struct Instruction {
    /// An `LLVMOpcode`, as a number, since a newer LLVM has more of them.
    pub opcode: u32,
    pub local: usize,
    pub ty: Ty,
    pub operands: Vec<Operand>,
    pub detail: Detail,
}

#[derive(Debug)]
pub(crate) enum Terminator {
    Return(Operand),
    Jump(usize),
    Branch(Operand, usize, usize),
    Unreachable,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// They are the first locals, and the result has the type of the first.
    pub parameters: Vec<Ty>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

/// The version that libclc's packages come with first, then newer ones, then older ones.
const VERSIONS: [u32; 12] = [22, 23, 24, 25, 26, 21, 20, 19, 18, 17, 16, 15];

fn library_names() -> Vec<String> {
    if let Some(chosen) = std::env::var("VULP_LLVM").ok().filter(|name| !name.is_empty()) {
        return vec![chosen];
    }
    let versioned = VERSIONS.iter().flat_map(|v| [format!("libLLVM.so.{v}.1"), format!("libLLVM-{v}.so.1")]);
    versioned.chain(["libLLVM.so", "libLLVM.dylib", "LLVM-C.dll"].map(String::from)).collect()
}

/// Each of `symbols` with its calls inlined, or why it cannot be had.
pub(crate) fn read(bitcode: &[u8], symbols: &[String]) -> Result<Vec<Result<Function>>> {
    let mut refusal = None;
    for (name, api) in library_names().into_iter().filter_map(|name| api::Api::load(&name).map(|api| (name, api))) {
        match api.and_then(|api| reader::read(&api, bitcode, symbols)) {
            Ok(functions) => return Ok(functions),
            Err(reason) => refusal = refusal.or(Some(format!("{name} refuses it ({reason})"))),
        }
    }
    Err(match refusal {
        Some(refusal) => format!(
            "{refusal}. Either the file is damaged, or it is newer than that LLVM: install the libLLVM of libclc's \
             version (on Debian: `apt install libllvm22`)"
        ),
        None => {
            "no libLLVM was found. Install it (on Debian: `apt install libllvm22`), or set VULP_LLVM to its path".into()
        }
    })
}
