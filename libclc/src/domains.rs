//! Each function's *ordinary* arguments: those for which libclc's code is used, and the test that finds them.
//!
//! A [guard](crate::guards) sees to all others. In a domain nothing is infinite or NaN, libclc is right even where
//! subnormals are flushed, and no f32 divisor that counts is outside the range for which Vulkan bounds a quotient.

use vulp_compiler::Target;
use vulp_ir::{Builder, IntPredicate, OpKind, Type, Value};

/// The values of one argument, by their size: from `least` up to, but without, the end for their sign.
#[derive(Clone, Copy)]
pub(crate) struct Domain {
    least: f64,
    positive_end: f64,
    /// 0 if there are no negative ones.
    negative_end: f64,
}

const fn sizes(least: f64, end: f64) -> Domain {
    Domain { least, positive_end: end, negative_end: end }
}

const fn positive(least: f64) -> Domain {
    Domain { least, positive_end: f64::INFINITY, negative_end: 0.0 }
}

/// Whether libclc's `op` gives zero for a subnormal result on `target`.
pub(crate) fn flushes(op: OpKind, ty: Type, target: &Target) -> bool {
    target.flushes(ty) || (ty == Type::F32 && matches!(op, OpKind::Exp | OpKind::Exp2 | OpKind::Erfc))
}

/// The domain of each argument of `op`.
pub(crate) fn of(op: OpKind, ty: Type, target: &Target) -> Vec<Domain> {
    use OpKind::*;
    const INFINITY: f64 = f64::INFINITY;
    let by_type = |single: f64, double: f64| if ty == Type::F64 { double } else { single };
    let two_to = |single: i32, double: i32| by_type(2_f64.powi(single), 2_f64.powi(double));
    // Below the first, x² is lost in a sum with 1. Below the second, so is x.
    let square_counts = two_to(-12, -27);
    let counts = two_to(-24, -53);
    let exp_overflows = by_type(88.72284, 710.0);
    let erfc_end = if flushes(op, ty, target) { by_type(9.0, 26.0) } else { 28.0 };

    let first = match op {
        Sin | Cos | Tan | Asinh => sizes(square_counts, INFINITY),
        Asin | Acos | Atanh => sizes(square_counts, 1.0),
        Atan => sizes(square_counts, two_to(26, 54)),
        Sinh | Cosh => sizes(square_counts, by_type(89.5, 711.0)),
        Tanh => sizes(square_counts, 20.0),
        Acosh => positive(1.0),
        // Their negative ends are just short of a subnormal result.
        Exp => Domain { least: 0.0, positive_end: exp_overflows, negative_end: by_type(87.25, 708.25) },
        Exp2 => Domain { least: 0.0, positive_end: by_type(128.0, 1024.0), negative_end: by_type(125.875, 1021.875) },
        ExpM1 => Domain { least: counts, positive_end: exp_overflows, negative_end: by_type(18.0, 38.0) },
        Log | Log2 | Log10 => positive(ty.smallest_normal()),
        Log1p => Domain { negative_end: 1.0, ..positive(counts) },
        Cbrt => sizes(0.0, INFINITY),
        Rsqrt => Domain { positive_end: by_type(INFINITY, 2_f64.powi(1000)), ..positive(ty.smallest_normal()) },
        Erf => sizes(2_f64.powi(-27), 4.0),
        Erfc => Domain { least: 0.0, positive_end: erfc_end, negative_end: 6.0 },
        Lgamma => sizes(2_f64.powi(-60), INFINITY),
        Hypot | Atan2 => return vec![sizes(two_to(-45, -400), two_to(45, 400)); 2],
        Pow => return vec![positive(ty.float(1)), sizes(0.0, 2_f64.powi(64))],
        _ => unreachable!("libclc is not asked for `{}`", op.name()),
    };
    vec![first]
}

impl Domain {
    /// Its least and greatest `ty`, for each sign that it has.
    pub(crate) fn intervals(self, ty: Type) -> Vec<(f64, f64)> {
        let last_below = |end: f64| ty.float(ty.float_bits(end) - 1);
        let mut intervals = vec![(self.least, last_below(self.positive_end))];
        if self.negative_end > 0.0 {
            intervals.push((-last_below(self.negative_end), -self.least));
        }
        intervals
    }

    /// Whether `x` is in it. That is read from the top 32 bits, which takes a GPU about two instructions.
    pub(crate) fn test(self, b: &mut Builder, x: Value) -> Value {
        let ty = b.ty(x);
        let low_bits = ty.bits() - 32;
        let start = ty.float_bits(self.least).div_ceil(1 << low_bits);
        let length = |end: f64| (ty.float_bits(end) >> low_bits) - start;
        let word = top_word(b, x);

        if self.negative_end == self.positive_end {
            // Doubling drops the sign.
            let doubled = b.with_constant(OpKind::ShlI, word, 1);
            return is_among(b, doubled, 2 * start, 2 * length(self.positive_end));
        }
        let as_positive = is_among(b, word, start, length(self.positive_end));
        if self.negative_end == 0.0 {
            return as_positive;
        }
        let as_negative = is_among(b, word, start | Type::I32.sign_bit(), length(self.negative_end));
        b.apply(OpKind::OrI, &[as_positive, as_negative])
    }
}

/// The 32 bits of a float that have its sign and exponent.
pub(crate) fn top_word(b: &mut Builder, x: Value) -> Value {
    let low_bits = b.ty(x).bits() - 32;
    let bits = b.bits_of(x);
    let shifted = b.with_constant(OpKind::ShrUI, bits, low_bits.into());
    b.resize(shifted, Type::I32, false)
}

/// Whether `word` is one of the `count` from `start` on.
fn is_among(b: &mut Builder, word: Value, start: u64, count: u64) -> Value {
    let distance = b.with_constant(OpKind::SubI, word, start);
    b.cmpi_constant(IntPredicate::Ult, distance, count)
}
