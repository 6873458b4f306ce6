//! The most that an integer can be, read as unsigned.

use super::Simplifier;
use crate::ir::{Function, OpKind, Type, Value};

/// All the bits up to the highest of `bits`.
pub(super) fn smear(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Simplifier {
    pub(super) fn maximum(&self, f: &Function, value: Value) -> u64 {
        let recorded = self.maxima.get(value.index()).copied().unwrap_or(u64::MAX);
        f.constant_bits(value).unwrap_or(recorded.min(f.ty(value).mask()))
    }

    pub(super) fn set_maximum(&mut self, value: Value, maximum: u64) {
        if self.maxima.len() <= value.index() {
            self.maxima.resize(value.index() + 1, u64::MAX);
        }
        self.maxima[value.index()] = maximum;
    }

    pub(super) fn is_non_negative(&self, f: &Function, value: Value) -> bool {
        self.maximum(f, value) < f.ty(value).sign_bit()
    }

    /// The maximum of an op's result. It is that of the whole type if the op may wrap.
    pub(super) fn maximum_of(&self, f: &Function, kind: OpKind, operands: &[Value], ty: Type) -> u64 {
        use OpKind::*;
        let max = |index: usize| self.maximum(f, operands[index]);
        let constant = |index: usize| f.constant_bits(operands[index]);
        let count = || constant(1).map(|count| count % u64::from(ty.bits()));
        let maximum = match kind {
            AddI => max(0).checked_add(max(1)),
            MulI => max(0).checked_mul(max(1)),
            DivUI => Some(max(0) / constant(1).unwrap_or(1).max(1)),
            RemUI => Some(max(0).min(max(1).saturating_sub(1))),
            AndI | MinUI => Some(max(0).min(max(1))),
            MaxUI => Some(max(0).max(max(1))),
            OrI | XorI => Some(smear(max(0) | max(1))),
            ShlI => count().and_then(|count| max(0).checked_mul(1 << count)),
            ShrUI => Some(max(0) >> count().unwrap_or(0)),
            Select => Some(max(1).max(max(2))),
            ExtUI | TruncI | IndexCastUI => Some(max(0)),
            Ctlz | Cttz | CtPop => Some(ty.bits().into()),
            Dim | GlobalId if ty.bits() == 32 => Some(i32::MAX as u64),
            _ => None,
        };
        maximum.unwrap_or(u64::MAX).min(ty.mask())
    }
}
