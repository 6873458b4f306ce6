//! Float ops whose point is a sign or a NaN, which drivers treat loosely. They are done on the bits.

use vulp_ir::{Attr, Builder, FloatPredicate, IntPredicate, OpKind, Type, Value};

use super::Site;

pub(super) fn expand_to_bits(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    use OpKind::*;
    let kind = site.op.kind;
    let ty = site.ty;
    Some(match (kind, site.operands, &site.op.attr) {
        (IsNan, &[x], _) => compare_with_infinity(b, IntPredicate::Sgt, x),
        (IsInf, &[x], _) => compare_with_infinity(b, IntPredicate::Eq, x),
        (IsFinite, &[x], _) => compare_with_infinity(b, IntPredicate::Slt, x),
        (CopySign, &[x, y], _) => {
            let [x, y] = [x, y].map(|value| b.bits_of(value));
            let parts = [b.with_constant(AndI, x, !ty.sign_bit()), b.with_constant(AndI, y, ty.sign_bit())];
            let bits = b.apply(OrI, &parts);
            b.convert(Bitcast, bits, ty)
        }
        (MinNumF | MaxNumF, &[x, y], _) => extremum(b, kind, x, y),
        (CmpF, &[x, y], &Attr::Float(predicate)) => return nan_test(b, predicate, x, y),
        _ => return None,
    })
}

fn compare_with_infinity(b: &mut Builder, predicate: IntPredicate, x: Value) -> Value {
    let ty = b.ty(x);
    let bits = b.bits_of(x);
    let magnitude = b.with_constant(OpKind::AndI, bits, !ty.sign_bit());
    b.cmpi_constant(predicate, magnitude, ty.float_bits(f64::INFINITY))
}

fn extremum(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let (wins, merge) =
        if kind == OpKind::MinNumF { (FloatPredicate::OLT, OpKind::OrI) } else { (FloatPredicate::OGT, OpKind::AndI) };
    let reasons = [b.cmpf(wins, x, y), compare_with_infinity(b, IntPredicate::Sgt, y)];
    let take_x = b.apply(OpKind::OrI, &reasons);
    let winner = b.select(take_x, x, y);
    if [x, y].iter().any(|&value| b.constant_bits(value).is_some_and(|bits| b.ty(value).float(bits) != 0.0)) {
        return winner;
    }
    // Equal operands differ at most in the sign of a zero.
    let bits = [x, y].map(|value| b.bits_of(value));
    let merged = b.apply(merge, &bits);
    let equal = b.cmpf(FloatPredicate::OEQ, x, y);
    let tie = b.convert(OpKind::Bitcast, merged, b.ty(x));
    b.select(equal, tie, winner)
}

/// Comparisons whose answer depends only on whether there is a NaN. Shaders have no instruction for some of them, and
/// drivers fold `x != x` away.
fn nan_test(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Option<Value> {
    if x != y && !matches!(predicate.ordered(), FloatPredicate::FALSE | FloatPredicate::ORD) {
        return None;
    }
    let nans = [x, y].map(|value| compare_with_infinity(b, IntPredicate::Sgt, value));
    let unordered = b.apply(OpKind::OrI, &nans);
    let outcomes = [None, Some(std::cmp::Ordering::Equal)].map(|order| predicate.holds(order));
    let [with_nan, without] = outcomes.map(|holds| b.constant(Type::I1, holds.into()));
    Some(b.select(unordered, with_nan, without))
}
