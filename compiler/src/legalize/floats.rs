//! Does on the bits those float ops whose point is a sign or a NaN, which drivers treat loosely.

use std::cmp::Ordering;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Flags, FloatPredicate, Function, IntPredicate, Op, Result, Type, Value, expand};

use crate::Target;
use crate::fast_math::is_fast;

/// It comes after [`guard_operands`](super::guard_operands), which makes some of those ops.
pub(crate) fn floats_to_bits(kernel: &Function, target: &Target) -> Result<Function> {
    let kept_whole = kept_whole(kernel);
    expand(kernel, |b, op, operands, ty| {
        Ok(Some(match (op.kind, operands, &op.attr) {
            // The instructions may flush, which the math library does not expect of them.
            (AbsF | NegF, &[x], _) if target.flushes(ty) && kept_whole[op.results[0].index()] && !may_flush(op) => {
                change_sign(b, op.kind, x)
            }
            (IsNan, &[x], _) => is_nan(b, x),
            (IsInf, &[x], _) => compare_with_infinity(b, IntPredicate::Eq, x),
            (IsFinite, &[x], _) => compare_with_infinity(b, IntPredicate::Slt, x),
            (CopySign, &[x, y], _) => {
                let [x, y] = [x, y].map(|value| b.bits_of(value));
                let magnitude = b.with_constant(AndI, x, !ty.sign_bit());
                let sign = b.with_constant(AndI, y, ty.sign_bit());
                let bits = b.apply(OrI, &[magnitude, sign]);
                b.convert(Bitcast, bits, ty)
            }
            // `FMin` and `FMax` are loose only about NaN and the sign of zero.
            (MinNumF | MaxNumF, ..) if is_fast(op) && (ty == Type::F32 || target.features.float64) => return Ok(None),
            (MinNumF | MaxNumF, &[x, y], _) => extremum(b, op.kind, x, y),
            (CmpF, &[x, y], &Attr::Float(predicate)) => return Ok(nan_test(b, predicate, x, y)),
            _ => return Ok(None),
        }))
    })
}

fn may_flush(op: &Op) -> bool {
    op.notes.flags.has(Flags::AFN)
}

/// For each value, by its index, whether something uses it that would keep a subnormal. Arithmetic would not, and takes a
/// change of sign for free.
fn kept_whole(kernel: &Function) -> Vec<bool> {
    let computes = |op: &&Op| matches!(op.kind, AddF | SubF | MulF | DivF | Fma | Sqrt | CmpF) || op.kind.is_estimate();
    let mut is_kept = vec![false; kernel.value_count()];
    for value in kernel.all_ops().filter(|op| !computes(op)).flat_map(Op::uses) {
        is_kept[value.index()] = true;
    }
    is_kept
}

/// `arith.negf` or `math.absf`, on the bits.
pub(super) fn change_sign(b: &mut Builder, kind: OpKind, x: Value) -> Value {
    let ty = b.ty(x);
    let bits = b.bits_of(x);
    let changed = match kind {
        NegF => b.with_constant(XorI, bits, ty.sign_bit()),
        _ => b.with_constant(AndI, bits, !ty.sign_bit()),
    };
    b.convert(Bitcast, changed, ty)
}

/// The bits of a float, without its sign.
pub(super) fn magnitude_bits(b: &mut Builder, x: Value) -> Value {
    let bits = b.bits_of(x);
    b.with_constant(AndI, bits, !b.ty(x).sign_bit())
}

/// Whether `value` is a constant other than ±0.
pub(super) fn is_nonzero_constant(f: &Function, value: Value) -> bool {
    f.constant_bits(value).is_some_and(|bits| f.ty(value).float(bits) != 0.0)
}

/// Compares the bits of a magnitude with those of infinity. A NaN's are greater.
fn compare_with_infinity(b: &mut Builder, predicate: IntPredicate, x: Value) -> Value {
    let magnitude = magnitude_bits(b, x);
    b.cmpi_constant(predicate, magnitude, b.ty(x).float_bits(f64::INFINITY))
}

fn is_nan(b: &mut Builder, x: Value) -> Value {
    compare_with_infinity(b, IntPredicate::Sgt, x)
}

/// `arith.minnumf` or `arith.maxnumf`, which skip a NaN and put −0 below +0.
fn extremum(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let is_min = kind == MinNumF;
    let x_wins = b.cmpf(if is_min { FloatPredicate::OLT } else { FloatPredicate::OGT }, x, y);
    let y_is_nan = is_nan(b, y);
    let takes_x = b.apply(OrI, &[x_wins, y_is_nan]);
    let winner = b.select(takes_x, x, y);
    if is_nonzero_constant(b, x) || is_nonzero_constant(b, y) {
        return winner;
    }

    // Equal operands differ at most in the sign of a zero.
    let bits = [x, y].map(|value| b.bits_of(value));
    let merged = b.apply(if is_min { OrI } else { AndI }, &bits);
    let is_tie = b.cmpf(FloatPredicate::OEQ, x, y);
    let tie = b.convert(Bitcast, merged, b.ty(x));
    b.select(is_tie, tie, winner)
}

/// A comparison whose answer depends only on whether there is a NaN, or `None` for any other. Shaders have no
/// instruction for some of those, and drivers fold `x != x` away.
fn nan_test(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Option<Value> {
    if x != y && !matches!(predicate.ordered(), FloatPredicate::FALSE | FloatPredicate::ORD) {
        return None;
    }
    let nans = [x, y].map(|value| is_nan(b, value));
    let has_nan = b.apply(OrI, &nans);
    let with_nan = b.constant(Type::I1, predicate.holds(None).into());
    let without_nan = b.constant(Type::I1, predicate.holds(Some(Ordering::Equal)).into());
    Some(b.select(has_nan, with_nan, without_nan))
}
