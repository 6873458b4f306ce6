//! Ops that no device has, built from others.

use vulp_ir::{Builder, FloatPredicate, IntPredicate, OpKind, Type, Value};

use super::Site;

pub(super) fn expand(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    use OpKind::*;
    Some(match (site.op.kind, site.operands) {
        (kind @ (CeilDivSI | CeilDivUI | FloorDivSI), &[x, y]) => rounded_quotient(b, kind, x, y),
        (kind @ (MinimumF | MaximumF | ClampF), operands) => {
            propagating_nan(b, kind, operands, |b, kind, x, y| b.apply(kind, &[x, y]))
        }
        (IsNormal, &[x]) if matches!(b.ty(x), Type::F8(_)) => {
            let wide = b.convert(ExtF, x, Type::F32);
            let smallest = b.ty(x).smallest_normal();
            // On the bits, since one format's smallest value is subnormal in f32.
            let bits = b.bits_of(wide);
            let magnitude = b.with_constant(AndI, bits, !Type::F32.sign_bit());
            let both = [
                b.apply(IsFinite, &[wide]),
                b.cmpi_constant(IntPredicate::Uge, magnitude, Type::F32.float_bits(smallest)),
            ];
            b.apply(AndI, &both)
        }
        (IsNormal, &[x]) => {
            let exponent_mask = b.ty(x).float_bits(f64::INFINITY);
            let bits = b.bits_of(x);
            let exponent = b.with_constant(AndI, bits, exponent_mask);
            let neither_end = [0, exponent_mask].map(|end| b.cmpi_constant(IntPredicate::Ne, exponent, end));
            b.apply(AndI, &neither_end)
        }
        _ => return None,
    })
}

/// Corrects the truncated quotient by its remainder. Negating an operand instead would overflow on the smallest.
fn rounded_quotient(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    use OpKind::*;
    let ty = b.ty(x);
    let [quotient, remainder] =
        if kind == CeilDivUI { [DivUI, RemUI] } else { [DivSI, RemSI] }.map(|part| b.apply(part, &[x, y]));
    let mut moves = b.cmpi_constant(IntPredicate::Ne, remainder, 0);
    if kind != CeilDivUI {
        let signs = b.apply(XorI, &[x, y]);
        let truncated_wrongly =
            b.cmpi_constant(if kind == FloorDivSI { IntPredicate::Slt } else { IntPredicate::Sge }, signs, 0);
        moves = b.apply(AndI, &[moves, truncated_wrongly]);
    }
    let step = b.convert(ExtUI, moves, ty);
    b.apply(if kind == FloorDivSI { SubI } else { AddI }, &[quotient, step])
}

/// `arith.minimumf`, `arith.maximumf` or `math.clampf`. `extremum` builds the forms that skip a NaN.
pub(super) fn propagating_nan(
    b: &mut Builder,
    kind: OpKind,
    operands: &[Value],
    extremum: fn(&mut Builder, OpKind, Value, Value) -> Value,
) -> Value {
    let mut unless_nan = |kind, x, y| {
        let unordered = b.cmpf(FloatPredicate::UNO, x, y);
        let nan = b.float(b.ty(x), f64::NAN);
        let number = extremum(b, kind, x, y);
        b.select(unordered, nan, number)
    };
    match kind {
        OpKind::MinimumF => unless_nan(OpKind::MinNumF, operands[0], operands[1]),
        OpKind::MaximumF => unless_nan(OpKind::MaxNumF, operands[0], operands[1]),
        _ => {
            let capped = unless_nan(OpKind::MinNumF, operands[0], operands[2]);
            unless_nan(OpKind::MaxNumF, capped, operands[1])
        }
    }
}
