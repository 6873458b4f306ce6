//! The five roundings. Drivers lose the sign of a zero result, and some get f64 `Trunc` and `RoundEven` wrong.

use vulp_ir::{Builder, FloatPredicate, OpKind, Type, Value};

use super::Site;

/// Adding this to a smaller f64 rounds it to an integer, and no larger f64 has a fraction.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

pub(super) fn repair(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    use OpKind::*;
    let kind = site.op.kind;
    if !matches!(kind, Floor | Ceil | Trunc | Round | RoundEven) {
        return None;
    }
    let x = site.operands[0];
    let ty = site.ty;
    let soft = (site.target.quirks.soft_rounding || !site.target.features.float64) && ty == Type::F64;
    let rounded = match kind {
        // Vulkan's `Round` may send a half either way.
        Round => {
            let magnitude = b.apply(AbsF, &[x]);
            let below = b.apply(Floor, &[magnitude]);
            let fraction = b.apply(SubF, &[magnitude, below]);
            let up = b.cmpf_constant(FloatPredicate::OGE, fraction, 0.5);
            let one = b.float(ty, 1.0);
            let above = b.apply(AddF, &[below, one]);
            b.select(up, above, below)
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
            let small = b.cmpf(FloatPredicate::OLT, magnitude, shift);
            let nearest = b.apply(SubF, &[shifted, shift]);
            b.select(small, nearest, magnitude)
        }
        _ => b.apply(kind, &[x]),
    };
    Some(if site.target.quirks.copies_signs { b.apply(CopySign, &[rounded, x]) } else { rounded })
}
