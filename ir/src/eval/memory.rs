//! The interpreter's buffers, tables and arrays.

use rustc_hash::FxHashMap;

use super::evaluate;
use super::races::Races;
use crate::{Attr, Element, Function, Op, OpKind, Value};

/// What a parameter is bound to. Buffers are little-endian.
pub enum Argument<'a> {
    Scalar(u64),
    Read(&'a [u8]),
    Write(&'a mut [u8]),
}

/// The bytes of each `memref.alloca`.
pub(super) type Arrays = FxHashMap<Value, Vec<u8>>;

pub(super) struct Memory<'a, 'buffers> {
    arguments: &'a mut [Argument<'buffers>],
    shared: Arrays,
    pub races: Option<Races<'a>>,
}

impl<'a, 'buffers> Memory<'a, 'buffers> {
    pub(super) fn new(arguments: &'a mut [Argument<'buffers>], races: Option<Races<'a>>) -> Self {
        Self { arguments, shared: Arrays::default(), races }
    }

    /// Each scalar's bits, and each buffer's place.
    pub(super) fn parameters(&self) -> impl Iterator<Item = u64> {
        (0..)
            .zip(self.arguments.iter())
            .map(|(place, argument)| if let Argument::Scalar(bits) = argument { *bits } else { place })
    }

    /// Runs an op on a memref, and returns what the element held, or the length. `own` are the invocation's arrays.
    pub(super) fn access(
        &mut self,
        function: &Function,
        op: &Op,
        operands: &[u64],
        own: &mut Arrays,
    ) -> Result<u64, &'static str> {
        let at = usize::from(op.kind.has_effects());
        let memref = op.operands[at];
        let ty = function.ty(op.operands[at]);
        let element = ty.stored();
        match function.definition(memref).map(|definition| &definition.attr) {
            None => act(op, operands, &mut self.arguments[operands[at] as usize], element),
            Some(Attr::Table(table)) if op.kind == OpKind::Dim => Ok(table.bits.len() as u64),
            Some(Attr::Table(table)) => table.bits.get(operands[at + 1] as usize).copied().ok_or(OUTSIDE),
            Some(_) => {
                let arrays = if ty.is_shared() { &mut self.shared } else { own };
                let bytes =
                    arrays.entry(memref).or_insert_with(|| vec![0; ty.count().unwrap_or(0) as usize * element.bytes()]);
                act(op, operands, &mut Argument::Write(bytes), element)
            }
        }
    }
}

const OUTSIDE: &str = "index out of bounds";

fn act(op: &Op, operands: &[u64], buffer: &mut Argument<'_>, element: Element) -> Result<u64, &'static str> {
    let size = element.bytes();
    let bytes: &[u8] = match buffer {
        Argument::Read(bytes) => bytes,
        Argument::Write(bytes) => bytes,
        Argument::Scalar(_) => &[],
    };
    if op.kind == OpKind::Dim {
        return Ok((bytes.len() / size) as u64);
    }
    let index = operands[1 + usize::from(op.kind.has_effects())] as usize;
    let mut old = [0; 8];
    old[..size].copy_from_slice(bytes.chunks_exact(size).nth(index).ok_or(OUTSIDE)?);
    let old = u64::from_le_bytes(old);
    let ty = element.ty();
    let new = match (op.kind, &op.attr) {
        (OpKind::Load, _) => return Ok(old),
        (OpKind::CompareExchange, _) if old != operands[3] => old,
        (_, &Attr::Combine(Some(kind))) => evaluate(kind, &Attr::None, &[old, operands[0]], ty, ty).unwrap_or(old),
        _ => operands[0],
    };
    let Argument::Write(bytes) = buffer else { return Err("store to a read-only buffer") };
    bytes[index * size..][..size].copy_from_slice(&new.to_le_bytes()[..size]);
    Ok(old)
}
