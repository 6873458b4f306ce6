//! A float to a signed integer power.
//!
//! Special values follow C's `pown`: x^0 is 1 even for a NaN, and the result is negative only for an odd power of a
//! negative x, zeros and infinities included. A result that the type can hold is exact.
//!
//! Each squaring doubles the relative error so far, which would be ruinous for a huge n. But then only an x very near 1
//! has a power in range, and the first squarings of such an x lose almost nothing, so the limits hold for every n.

use vulp::prelude::*;

use crate::format::{Format, pack, power_of_two, unpack};
use crate::pair::{Pair, divide, normalized, pair, scale, two_product};

/// A power whose exponent gets this far from zero is out of every float's range for good.
const EXPONENT_LIMIT: i32 = 4096;

macro_rules! power {
    ($(#[$doc:meta])* $name:ident, $float:ty, $signed:ty) => {
        $(#[$doc])*
        ///
        /// Squares and multiplies a pair, once for each bit of |n| after the first, and inverts it last if n is
        /// negative. The exponent is kept apart, so nothing overflows early and subnormals work even where the device
        /// flushes them.
        #[device]
        pub fn $name(x: $float, n: $signed) -> $float {
            if n == 0 {
                return 1.0;
            }
            let (significand, x_exponent) = unpack(x);
            let base = significand.abs();
            let sign = if n & 1 == 1 { significand } else { 1.0 };
            if base == 0.0 || !base.is_finite() {
                return (if n < 0 { 1.0 / base } else { base }).copysign(sign);
            }

            let count = n.unsigned_abs();
            let mut power = pair(base, 0.0);
            let mut exponent = x_exponent;
            for bit in (0..<$signed>::BITS - 1 - count.leading_zeros()).rev() {
                let mut next = square(power);
                exponent *= 2;
                if count >> bit & 1 == 1 {
                    next = next * base;
                    exponent += x_exponent;
                }

                // Brings the pair back to between 1 and 2.
                let next = normalized(next);
                let carry = (next.high.to_bits() >> <$float>::FRACTION_BITS) as i32 - <$float>::BIAS;
                power = scale(next, power_of_two(-carry));
                exponent = (exponent + carry).min(EXPONENT_LIMIT).max(-EXPONENT_LIMIT);
            }
            if n < 0 {
                power = divide(pair(1.0, 0.0), power);
                exponent = -exponent;
            }
            pack(power.high, power.low, exponent).copysign(sign)
        }
    };
}

power! {
    /// x^n, within 0.501 ulp.
    powi_f64, f64, i64
}

power! {
    /// x^n in 32-bit types only, within 0.6 ulp, and 0.51 for |n| up to 1000.
    powi_f32, f32, i32
}

/// a·a, with one product fewer than `*` takes.
#[device]
fn square<T: Format>(a: Pair<T>) -> Pair<T> {
    let product = two_product(a.high, a.high);
    pair(product.high, product.low + T::TWO * a.high * a.low)
}
