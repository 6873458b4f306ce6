//! Repairs the five roundings to an integer. Drivers lose the sign of a zero result, and some get f64 `Trunc` and
//! `RoundEven` wrong.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, Type, Value};

use crate::Target;

/// Adding this to a smaller f64 rounds it to an integer, and no larger f64 has a fraction.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Rounds `x` as `kind` says. The arms below get only the magnitude right, and the sign is copied from `x` at the end.
pub(super) fn repair(b: &mut Builder, kind: OpKind, x: Value, target: &Target) -> Value {
    let ty = b.ty(x);
    // On such a device, `Floor` is the only rounding that an f64 may use.
    let soft = (target.quirks.soft_rounding || !target.features.float64) && ty == Type::F64;
    let rounded = match kind {
        // Vulkan's `Round` may send a half either way.
        Round => {
            let magnitude = b.apply(AbsF, &[x]);
            let below = b.apply(Floor, &[magnitude]);
            let fraction = b.apply(SubF, &[magnitude, below]);
            let rounds_up = b.cmpf_constant(FloatPredicate::OGE, fraction, 0.5);
            let one = b.float(ty, 1.0);
            let above = b.apply(AddF, &[below, one]);
            b.select(rounds_up, above, below)
        }
        Trunc if soft => {
            let magnitude = b.apply(AbsF, &[x]);
            b.apply(Floor, &[magnitude])
        }
        Ceil if soft => {
            let negated = b.apply(NegF, &[x]);
            b.apply(Floor, &[negated])
        }
        RoundEven if soft => {
            let magnitude = b.apply(AbsF, &[x]);
            let shift = b.float(ty, TWO_TO_52);
            let shifted = b.apply(AddF, &[magnitude, shift]);
            let may_have_fraction = b.cmpf(FloatPredicate::OLT, magnitude, shift);
            let nearest = b.apply(SubF, &[shifted, shift]);
            b.select(may_have_fraction, nearest, magnitude)
        }
        _ => b.apply(kind, &[x]),
    };
    if target.quirks.copies_signs { b.apply(CopySign, &[rounded, x]) } else { rounded }
}
