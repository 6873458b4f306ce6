use vulp::prelude::*;

use crate::pair::{pack_f32, pack_f64, unpack_f32, unpack_f64};

/// Any larger exponent takes every float out of range too.
const LARGEST: i32 = 4096;

macro_rules! ldexp {
    ($name:ident, $float:ty, $unpack:ident, $pack:ident) => {
        /// x·2^n, correctly rounded. n is truncated to an integer.
        #[device]
        pub fn $name(x: $float, n: $float) -> $float {
            let (significand, exponent) = $unpack(x);
            let scaled = $pack(significand, 0.0, exponent + (n as i32).clamp(-LARGEST, LARGEST));
            if n.is_nan() {
                n
            } else if x.is_finite() {
                scaled
            } else {
                x
            }
        }
    };
}

ldexp!(ldexp_f64, f64, unpack_f64, pack_f64);
ldexp!(ldexp_f32, f32, unpack_f32, pack_f32);
