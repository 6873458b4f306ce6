//! Loads from libclc's constant tables, which LLVM addresses by the byte.

use std::rc::Rc;
use std::sync::Arc;

use vulp_ir::{Builder, Element, OpKind, Table, Type, Value};

use super::intrinsics::funnel_shift;
use crate::Result;

/// An address in a table: a constant offset, plus `i32` indices that each step by some bytes.
#[derive(Clone)]
pub(super) struct Pointer {
    bytes: Rc<[u8]>,
    offset: u64,
    /// Each index, and its stride in bytes.
    steps: Vec<(Value, u64)>,
}

impl Pointer {
    pub(super) fn new(bytes: Rc<[u8]>, offset: u64) -> Self {
        Self { bytes, offset, steps: Vec::new() }
    }

    /// The result of a `getelementptr` on this address.
    pub(super) fn advanced(&self, b: &mut Builder, indices: &[Value], strides: &[u64]) -> Self {
        let mut pointer = self.clone();
        for (&index, &stride) in indices.iter().zip(strides) {
            if let Some(bits) = b.constant_bits(index) {
                let constant = b.ty(index).signed(bits) as u64;
                pointer.offset = pointer.offset.wrapping_add(constant.wrapping_mul(stride));
            } else {
                pointer.steps.push(without_clear_bits(b, index, stride));
            }
        }
        pointer
    }

    /// The offset, in units of `unit` bytes.
    fn position(&self, b: &mut Builder, unit: u64) -> Value {
        let mut sum = b.constant(Type::I32, (self.offset as i64 / unit as i64) as u64);
        for &(index, stride) in &self.steps {
            let scaled = b.with_constant(OpKind::MulI, index, stride / unit);
            sum = b.apply(OpKind::AddI, &[sum, scaled]);
        }
        sum
    }

    /// Loads from the table as an array of `element`s. A position past the end reads the last one: libclc makes such
    /// loads, and discards their values.
    fn element(&self, b: &mut Builder, element: Element, position: Value) -> Value {
        let mut bytes = self.bytes.to_vec();
        bytes.resize(bytes.len().next_multiple_of(element.bytes()), 0);
        let table = Arc::new(Table::from_bytes(element, &bytes));
        let position = b.with_constant(OpKind::MinUI, position, table.bits.len() as u64 - 1);
        let table = b.global(table);
        b.load(table, position)
    }

    /// Loads a `ty` from this address, which need not be aligned.
    pub(super) fn load(&self, b: &mut Builder, ty: Type) -> Result<Value> {
        if ty.bits() < 32 || self.bytes.is_empty() {
            return Err("it loads fewer than 32 bits, or from an empty table".to_owned());
        }
        let size = ty.stored().bytes() as u64;
        let is_aligned =
            self.offset.is_multiple_of(size) && self.steps.iter().all(|(_, stride)| stride.is_multiple_of(size));
        if is_aligned {
            let position = self.position(b, size);
            return Ok(self.element(b, ty.stored(), position));
        }

        // The value straddles two aligned ones.
        let word = ty.as_int();
        let offset = self.position(b, 1);
        let first = b.with_constant(OpKind::ShrUI, offset, size.ilog2().into());
        let second = b.with_constant(OpKind::AddI, first, 1);
        let low = self.element(b, word.stored(), first);
        let high = self.element(b, word.stored(), second);
        let shift = b.with_constant(OpKind::ShlI, offset, 3);
        let shift = b.resize(shift, word, false);
        let bits = funnel_shift(b, OpKind::ShrUI, low, high, shift);
        Ok(b.convert(OpKind::Bitcast, bits, ty))
    }
}

/// An index as an `i32`, and its stride. Low bits that a mask has cleared move into the stride, which shows alignment.
fn without_clear_bits(b: &mut Builder, index: Value, stride: u64) -> (Value, u64) {
    let unextended = b.operands_of(index, OpKind::ExtUI).map_or(index, |operands| operands[0]);
    let mask = b.operands_of(unextended, OpKind::AndI).and_then(|operands| b.constant_bits(operands[1]));
    let clear = match mask {
        Some(mask) if stride == 1 => mask.trailing_zeros().min(3),
        _ => 0,
    };
    let index = b.resize(index, Type::I32, true);
    (b.with_constant(OpKind::ShrUI, index, clear.into()), stride << clear)
}
