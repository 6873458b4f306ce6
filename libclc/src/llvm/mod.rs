//! Reads functions out of bitcode into plain data. All use of libLLVM is in this module.

#![allow(unsafe_code)]

mod api;
mod installed;
mod reader;

use std::rc::Rc;

pub(crate) use self::installed::installed;
use crate::Result;

/// An LLVM type.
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
    /// A number, as its bits. Undefined values are zero.
    Constant(Ty, u64),
    /// The address of these bytes, plus an offset.
    Global(Rc<[u8]>, u64),
}

/// What an instruction has besides its operands.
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
    /// The number of its result.
    pub local: usize,
    pub ty: Ty,
    pub operands: Vec<Operand>,
    pub detail: Detail,
}

/// The last instruction of a block. It names blocks by their indices.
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

/// A function with its calls inlined.
#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// They are the first locals, and the result has the type of the first.
    pub parameters: Vec<Ty>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

/// What to say where there is no libLLVM.
pub(crate) fn not_found() -> String {
    match installed::chosen() {
        Some(name) => format!("no libLLVM was found at {name}, which VULP_LLVM names"),
        None => {
            "no libLLVM was found. Install it (on Debian: `apt install libllvm22`), or set VULP_LLVM to its path".into()
        }
    }
}

/// Why no libLLVM read a file.
pub(crate) struct Refusal {
    pub reason: String,
    /// Whether each of them loaded and gave its answer, so that asking them again would change nothing.
    pub is_final: bool,
}

/// Each of `symbols` with its calls inlined, or why it cannot be had, from the first of `libraries` that reads `bitcode`.
pub(crate) fn read(
    libraries: &[String],
    bitcode: &[u8],
    symbols: &[String],
) -> std::result::Result<Vec<Result<Function>>, Refusal> {
    let mut refusals = Vec::new();
    for name in libraries {
        let Some(api) = api::Api::load(name) else { continue };
        match api.and_then(|api| reader::read(&api, bitcode, symbols)) {
            Ok(functions) => return Ok(functions),
            Err(reason) => refusals.push(format!("{name} refuses it ({reason})")),
        }
    }

    let Some(refusal) = refusals.first() else { return Err(Refusal { reason: not_found(), is_final: false }) };
    let reason = format!(
        "{refusal}. Either the file is damaged, or it is newer than that LLVM, or that LLVM is too old for vulp: \
         install a later one (on Debian: `apt install libllvm22`)"
    );
    Err(Refusal { reason, is_final: refusals.len() == libraries.len() })
}
