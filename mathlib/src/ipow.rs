//! Integer powers, which wrap. A negative power of anything but ±1 is 0, as its reciprocal truncates to.

use vulp::prelude::*;

macro_rules! integer_power {
    ($name:ident, $signed:ty) => {
        /// Squares and multiplies, from the exponent's lowest bit up.
        #[device]
        pub(crate) fn $name(base: $signed, exponent: $signed) -> $signed {
            let mut power = 1;
            let mut square = base;
            let mut rest = exponent.unsigned_abs();
            while rest != 0 {
                power = if rest & 1 == 1 { square.wrapping_mul(power) } else { power };
                square = square.wrapping_mul(square);
                rest >>= 1;
            }
            if exponent < 0 && base.unsigned_abs() != 1 { 0 } else { power }
        }
    };
}

integer_power!(ipow_i32, i32);
integer_power!(ipow_i64, i64);
