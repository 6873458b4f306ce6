//! Does 64-bit arithmetic in 32 bits where that gives the same result, as it does for most uses of `usize`.

use super::Simplifier;
use crate::ir::{Attr, Builder, Function, OpKind, Type, Value, Values};

const NARROW: u64 = u32::MAX as u64;

/// Whether `value` is an `i64` whose low half is all of it, and costs nothing to get.
pub(super) fn is_widened(f: &Function, value: Value) -> bool {
    let small = f.constant_bits(value).is_some_and(|bits| bits <= NARROW);
    f.ty(value) == Type::I64 && (small || f.operands_of(value, OpKind::ExtUI).is_some())
}

impl Simplifier {
    pub(super) fn low_halves(&mut self, b: &mut Builder, values: &[Value]) -> Values {
        values.iter().map(|&value| self.apply(b, OpKind::TruncI, &[value], Type::I32)).collect()
    }

    pub(super) fn narrowed(
        &mut self,
        b: &mut Builder,
        kind: OpKind,
        operands: &[Value],
        attr: &Attr,
        ty: Type,
    ) -> Option<Value> {
        use OpKind::*;
        let (condition, wide) = operands.split_at(usize::from(kind == Select));
        if wide.is_empty() || !wide.iter().all(|&operand| is_widened(b, operand)) {
            return None;
        }
        let fits = match (kind, attr) {
            (CmpI, Attr::Int(predicate)) => !predicate.is_signed(),
            (ShlI | ShrUI, _) if self.maximum(b, wide[1]) >= 32 => false,
            (AddI | MulI | DivUI | RemUI | AndI | OrI | XorI | ShlI | ShrUI | MinUI | MaxUI | Select, _) => {
                self.maximum_of(b, kind, operands, ty) <= NARROW
            }
            (UIToFP | IndexCastUI, _) => true,
            _ => false,
        };
        if !fits {
            return None;
        }
        let operands = [condition, &self.low_halves(b, wide)].concat();
        if ty != Type::I64 {
            return Some(self.emit(b, kind, &operands, attr.clone(), ty));
        }
        let narrow = self.apply(b, kind, &operands, Type::I32);
        Some(self.apply(b, ExtUI, &[narrow], ty))
    }
}
