//! Does 64-bit arithmetic in 32 bits where that gives the same result, as it does for most uses of `usize`.

use super::ranges::Bounds;
use super::{Aim, Expression, Simplifier};
use crate::OpKind::*;
use crate::{Attr, Builder, Function, Type, Value, Values};

/// The largest value that fits in 32 bits.
const NARROW: u64 = u32::MAX as u64;

/// Whether `value` is an `i64` whose low half is all of it, and costs nothing to get.
pub(super) fn is_widened(f: &Function, value: Value) -> bool {
    let small = || f.constant_bits(value).is_some_and(|bits| bits <= NARROW);
    let extended = || f.operand_of(value, ExtUI).is_some_and(|narrow| f.ty(narrow).bits() <= 32);
    f.ty(value) == Type::I64 && (small() || extended())
}

impl Simplifier<'_> {
    pub(super) fn low_half(&mut self, b: &mut Builder, value: Value) -> Value {
        self.apply(b, TruncI, &[value], Type::I32)
    }

    /// An op on widened integers, done on their low halves. `bounds` are those of its result.
    pub(super) fn narrowed(&mut self, b: &mut Builder, e: Expression<'_>, bounds: Option<Bounds>) -> Option<Value> {
        let (condition, wide) = e.operands.split_at(usize::from(e.kind == Select));
        if self.aim != Aim::Device || wide.is_empty() || !wide.iter().all(|&operand| is_widened(b, operand)) {
            return None;
        }
        let fits = match (e.kind, e.attr) {
            (CmpI, Attr::Int(predicate)) => !predicate.is_signed(),
            (ShlI | ShrUI, _) if self.ranges.of(b, wide[1]).maximum() >= 32 => false,
            (AddI | SubI | MulI | DivUI | RemUI | AndI | OrI | XorI | ShlI | ShrUI | MinUI | MaxUI | Select, _) => {
                bounds?.maximum() <= NARROW
            }
            (UIToFP | IndexCastUI, _) => true,
            _ => false,
        };
        if !fits {
            return None;
        }

        let mut operands = Values::from_slice(condition);
        for &operand in wide {
            operands.push(self.low_half(b, operand));
        }
        if e.ty != Type::I64 {
            return Some(self.with_attr(b, e.kind, &operands, e.attr, e.ty));
        }
        let narrow = self.apply(b, e.kind, &operands, Type::I32);
        Some(self.apply(b, ExtUI, &[narrow], e.ty))
    }
}
