//! Loads from libclc's constant tables, which LLVM addresses by the byte.

use std::rc::Rc;
use std::sync::Arc;

use vulp_ir::{Builder, Element, OpKind, Table, Type, Value};

use super::intrinsics::funnel;
use crate::Result;

/// An address in a table: a constant offset, plus `i32` indices that each step by some bytes.
#[derive(Clone)]
pub(super) struct Pointer {
    bytes: Rc<[u8]>,
    offset: u64,
    steps: Vec<(Value, u64)>,
}

impl Pointer {
    pub(super) fn new(bytes: Rc<[u8]>, offset: u64) -> Self {
        Self { bytes, offset, steps: Vec::new() }
    }

    pub(super) fn advanced(&self, b: &mut Builder, steps: impl Iterator<Item = (Value, u64)>) -> Self {
        let mut pointer = self.clone();
        for (index, stride) in steps {
            match b.constant_bits(index).map(|bits| b.ty(index).signed(bits) as u64) {
                Some(constant) => pointer.offset = pointer.offset.wrapping_add(constant.wrapping_mul(stride)),
                None => pointer.steps.push(without_clear_bits(b, index, stride)),
            }
        }
        pointer
    }

    /// The offset, in units of `unit` bytes.
    fn position(&self, b: &mut Builder, unit: u64) -> Value {
        self.steps.iter().fold(
            b.constant(Type::I32, (self.offset as i64 / unit as i64) as u64),
            |sum, &(index, stride)| {
                let scaled = b.with_constant(OpKind::MulI, index, stride / unit);
                b.apply(OpKind::AddI, &[sum, scaled])
            },
        )
    }

    /// An index past the end reads the last element. libclc relies on discarding such a value.
    fn element(&self, b: &mut Builder, element: Element, position: Value) -> Value {
        let mut bytes = self.bytes.to_vec();
        bytes.resize(bytes.len().next_multiple_of(element.bytes()), 0);
        let table = Arc::new(Table::from_bytes(element, &bytes));
        let position = b.with_constant(OpKind::MinUI, position, table.bits.len() as u64 - 1);
        let table = b.global(table);
        b.load(table, position)
    }

    pub(super) fn load(&self, b: &mut Builder, ty: Type) -> Result<Value> {
        if ty.bits() < 32 || self.bytes.is_empty() {
            return Err("it loads fewer than 32 bits, or from an empty table".to_owned());
        }
        let size = ty.stored().bytes() as u64;
        if self.steps.iter().map(|step| step.1).chain([self.offset]).all(|bytes| bytes % size == 0) {
            let position = self.position(b, size);
            return Ok(self.element(b, ty.stored(), position));
        }

        // The value straddles two aligned ones.
        let word = ty.as_int();
        let offset = self.position(b, 1);
        let first = b.with_constant(OpKind::ShrUI, offset, size.ilog2().into());
        let words =
            [first, b.with_constant(OpKind::AddI, first, 1)].map(|position| self.element(b, word.stored(), position));
        let shift = b.with_constant(OpKind::ShlI, offset, 3);
        let shift = b.resize(shift, word, false);
        let bits = funnel(b, [OpKind::ShrUI, OpKind::ShlI], words, shift);
        Ok(b.convert(OpKind::Bitcast, bits, ty))
    }
}

/// An index as an `i32`, and its stride. Low bits that a mask has cleared move into the stride, which shows alignment.
fn without_clear_bits(b: &mut Builder, index: Value, stride: u64) -> (Value, u64) {
    let unextended = b.operands_of(index, OpKind::ExtUI).map_or(index, |operands| operands[0]);
    let mask = b.operands_of(unextended, OpKind::AndI).and_then(|operands| b.constant_bits(operands[1]));
    let clear = mask.filter(|_| stride == 1).map_or(0, |mask| mask.trailing_zeros().min(3));
    let index = b.resize(index, Type::I32, true);
    (b.with_constant(OpKind::ShrUI, index, clear.into()), stride << clear)
}
