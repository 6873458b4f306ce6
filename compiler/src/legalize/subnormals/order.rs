//! Comparisons, minima and maxima that tell subnormals from each other and from zero.
//!
//! Flushing never turns an order round. It only makes ties. So each test has two parts: the device's own comparison,
//! which takes a tie as a pass and so only rules out NaN, and an exact one on the bits, which is right for numbers.

use std::cmp::Ordering;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, FloatPredicate, IntPredicate, Value};

/// `arith.cmpf`.
pub(super) fn compare(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Value {
    // A test that holds for NaN is the opposite of one that does not.
    let is_negated = predicate.holds(None);
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let (on_device, exact) = match orders.map(|order| predicate.holds(Some(order)) != is_negated) {
        [true, false, false] => (FloatPredicate::OLE, is_less(b, x, y)),
        [false, false, true] => (FloatPredicate::OGE, is_less(b, y, x)),
        [true, true, false] => (FloatPredicate::OLE, is_not_less(b, y, x)),
        [false, true, true] => (FloatPredicate::OGE, is_not_less(b, x, y)),
        [false, true, false] => (FloatPredicate::OEQ, is_equal(b, x, y)),
        [true, false, true] => {
            let equal = is_equal(b, x, y);
            (FloatPredicate::ORD, b.not(equal))
        }
        _ => return b.cmpf(predicate, x, y),
    };
    let rough = b.cmpf(on_device, x, y);
    let holds = b.apply(AndI, &[rough, exact]);
    if is_negated { b.not(holds) } else { holds }
}

/// `arith.minnumf` or `arith.maxnumf`.
pub(super) fn extremum(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let (on_device, on_bits) = match kind {
        MinNumF => (FloatPredicate::OLE, IntPredicate::Slt),
        _ => (FloatPredicate::OGE, IntPredicate::Sgt),
    };
    let bits = [x, y].map(|value| b.bits_of(value));
    // Floats are in the order of their bits, with −0 below +0, unless both are negative.
    let signs = b.apply(AndI, &bits);
    let is_reversed = b.cmpi_constant(IntPredicate::Slt, signs, 0);
    let bits_win = b.cmpi(on_bits, bits[0], bits[1]);
    let exact = b.apply(XorI, &[bits_win, is_reversed]);

    let rough = b.cmpf(on_device, x, y);
    let x_wins = b.apply(AndI, &[rough, exact]);
    let y_is_nan = b.apply(IsNan, &[y]);
    let takes_x = b.apply(OrI, &[x_wins, y_is_nan]);
    b.select(takes_x, x, y)
}

/// x < y, for numbers. Then y is above zero and x is less as a signed integer, or x is below zero and y is less as an
/// unsigned one.
fn is_less(b: &mut Builder, x: Value, y: Value) -> Value {
    let minus_zero = b.ty(x).sign_bit();
    let [x, y] = [x, y].map(|value| b.bits_of(value));
    let x_or_zero = b.with_constant(MaxSI, x, 0);
    let y_or_zero = b.with_constant(MaxUI, y, minus_zero);
    let if_y_positive = b.cmpi(IntPredicate::Sgt, y, x_or_zero);
    let if_x_negative = b.cmpi(IntPredicate::Ugt, x, y_or_zero);
    b.apply(OrI, &[if_y_positive, if_x_negative])
}

fn is_not_less(b: &mut Builder, x: Value, y: Value) -> Value {
    let less = is_less(b, x, y);
    b.not(less)
}

/// x = y, for numbers: their bits are the same, or both are zeros.
fn is_equal(b: &mut Builder, x: Value, y: Value) -> Value {
    let sign = b.ty(x).sign_bit();
    let bits = [x, y].map(|value| b.bits_of(value));
    let either = b.apply(OrI, &bits);
    let magnitudes = b.with_constant(AndI, either, !sign);
    // LLVM would turn a comparison with a literal zero back into one of floats.
    let zero = b.single(OpaqueZero, &[], Attr::None, b.ty(either));
    let are_same = b.cmpi(IntPredicate::Eq, bits[0], bits[1]);
    let are_zeros = b.cmpi(IntPredicate::Eq, magnitudes, zero);
    b.apply(OrI, &[are_same, are_zeros])
}
