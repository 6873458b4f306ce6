//! Guards conversions between floats and integers.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, Type, Value};

use crate::Quirks;

/// What replaces a conversion to `to`, if its instruction would not do.
pub(super) fn guard(b: &mut Builder, kind: OpKind, operands: &[Value], to: Type, quirks: &Quirks) -> Option<Value> {
    match (kind, operands) {
        (FPToSI | FPToUI, &[x]) => Some(saturate(b, kind, x, to)),
        (UIToFP, &[x]) if quirks.convert_in_halves && b.ty(x) == Type::I32 && to == Type::F32 => {
            Some(from_halves(b, x))
        }
        _ => None,
    }
}

/// Converts to the nearest integer that `to` has, and NaN to 0. The instructions are undefined for NaN and out of
/// range.
fn saturate(b: &mut Builder, kind: OpKind, x: Value, to: Type) -> Value {
    let half_range = to.sign_bit() as f64;
    let (low, high, smallest, largest) = match kind {
        FPToSI => (-half_range, half_range, to.sign_bit(), to.mask() >> 1),
        _ => (0.0, 2.0 * half_range, 0, to.mask()),
    };
    let above_low = b.cmpf_constant(FloatPredicate::OGT, x, low);
    let below_high = b.cmpf_constant(FloatPredicate::OLT, x, high);
    let in_range = b.apply(AndI, &[above_low, below_high]);
    // Any stand-in would do. A zero would have to be hidden from the driver.
    let stand_in = b.float(b.ty(x), 0.5);
    let safe = b.select(in_range, x, stand_in);
    let converted = b.convert(kind, safe, to);

    // NaN fails both tests.
    let [smallest, largest, zero] = [smallest, largest, 0].map(|bits| b.constant(to, bits));
    let if_above = b.select(below_high, converted, largest);
    let if_not = b.select(below_high, smallest, zero);
    b.select(above_low, if_above, if_not)
}

/// SwiftShader rounds a `u32` above 2^31 twice. Each half converts exactly, so their sum rounds once.
fn from_halves(b: &mut Builder, x: Value) -> Value {
    let halves = [b.with_constant(ShrUI, x, 16), b.with_constant(AndI, x, 0xffff)];
    let [high, low] = halves.map(|half| b.convert(SIToFP, half, Type::F32));
    let scale = b.float(Type::F32, 65536.0);
    let high = b.apply(MulF, &[high, scale]);
    b.apply(AddF, &[high, low])
}
