//! Ops that no device has, built from others.

use super::Site;
use crate::ir::{Builder, FloatPredicate, IntPredicate, OpKind, Type, Value};

pub(super) fn expand(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    use OpKind::*;
    Some(match (site.op.kind, site.operands) {
        (kind @ (CeilDivSI | CeilDivUI | FloorDivSI), &[x, y]) => rounded_quotient(b, kind, x, y),
        (MinimumF, &[x, y]) => unless_nan(b, MinNumF, x, y),
        (MaximumF, &[x, y]) => unless_nan(b, MaxNumF, x, y),
        (ClampF, &[x, min, max]) => {
            let capped = unless_nan(b, MinNumF, x, max);
            unless_nan(b, MaxNumF, capped, min)
        }
        (IsNormal, &[x]) if matches!(b.ty(x), Type::F8(_)) => {
            let (wide, smallest) = (b.convert(ExtF, x, Type::F32), b.ty(x).smallest_normal());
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
            let (exponent_mask, bits) = (b.ty(x).float_bits(f64::INFINITY), b.bits_of(x));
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

fn unless_nan(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let (unordered, nan) = (b.cmpf(FloatPredicate::UNO, x, y), b.float(b.ty(x), f64::NAN));
    let number = b.apply(kind, &[x, y]);
    b.select(unordered, nan, number)
}
