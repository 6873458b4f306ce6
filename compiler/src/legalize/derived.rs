//! Builds the ops that no device has from others, such as `arith.ceildivsi` from a quotient and a remainder.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, Function, IntPredicate, Op, Result, Type, Value};

use super::floats::magnitude_bits;
use crate::fast_math::{apply_for, is_fast};
use crate::regions::expand_chosen;

/// `None` if the kernel has no such op, as most do not.
pub(crate) fn expand_derived(kernel: &Function) -> Result<Option<Function>> {
    let is_derived =
        |op: &Op| matches!(op.kind, CeilDivSI | CeilDivUI | FloorDivSI | MinimumF | MaximumF | ClampF | IsNormal);
    expand_chosen(kernel, is_derived, |b, op, operands, _| {
        Ok(match op.kind {
            IsNormal => is_normal(b, operands[0]),
            // These meet no NaN to pass on.
            MinimumF if is_fast(op) => apply_for(b, op, MinNumF, operands),
            MaximumF if is_fast(op) => apply_for(b, op, MaxNumF, operands),
            ClampF if is_fast(op) => {
                let capped = apply_for(b, op, MinNumF, &[operands[0], operands[2]]);
                apply_for(b, op, MaxNumF, &[capped, operands[1]])
            }
            MinimumF | MaximumF | ClampF => {
                propagating_nan(b, op.kind, operands, |b, kind, x, y| b.apply(kind, &[x, y]))
            }
            kind => rounded_quotient(b, kind, operands[0], operands[1]),
        })
    })
}

fn is_normal(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    if matches!(ty, Type::F8(_)) {
        let wide = b.convert(ExtF, x, Type::F32);
        // It is compared on the bits, since one format's smallest value is subnormal in f32.
        let magnitude = magnitude_bits(b, wide);
        let is_finite = b.apply(IsFinite, &[wide]);
        let is_large_enough = b.cmpi_constant(IntPredicate::Uge, magnitude, Type::F32.float_bits(ty.smallest_normal()));
        return b.apply(AndI, &[is_finite, is_large_enough]);
    }

    let exponent_mask = ty.float_bits(f64::INFINITY);
    let bits = b.bits_of(x);
    let exponent = b.with_constant(AndI, bits, exponent_mask);
    let is_neither_end = [0, exponent_mask].map(|end| b.cmpi_constant(IntPredicate::Ne, exponent, end));
    b.apply(AndI, &is_neither_end)
}

/// Corrects the truncated quotient by its remainder. Negating an operand instead would overflow on the smallest.
fn rounded_quotient(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let is_signed = kind != CeilDivUI;
    let rounds_down = kind == FloorDivSI;
    let quotient = b.apply(if is_signed { DivSI } else { DivUI }, &[x, y]);
    let remainder = b.apply(if is_signed { RemSI } else { RemUI }, &[x, y]);

    let mut needs_step = b.cmpi_constant(IntPredicate::Ne, remainder, 0);
    if is_signed {
        // Truncation rounds a negative quotient up, and a positive one down.
        let signs = b.apply(XorI, &[x, y]);
        let wrong_sign = if rounds_down { IntPredicate::Slt } else { IntPredicate::Sge };
        let has_wrong_sign = b.cmpi_constant(wrong_sign, signs, 0);
        needs_step = b.apply(AndI, &[needs_step, has_wrong_sign]);
    }
    let step = b.convert(ExtUI, needs_step, b.ty(x));
    b.apply(if rounds_down { SubI } else { AddI }, &[quotient, step])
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
        MinimumF => unless_nan(MinNumF, operands[0], operands[1]),
        MaximumF => unless_nan(MaxNumF, operands[0], operands[1]),
        _ => {
            let capped = unless_nan(MinNumF, operands[0], operands[2]);
            unless_nan(MaxNumF, capped, operands[1])
        }
    }
}
