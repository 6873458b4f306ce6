use vulp::prelude::*;

use crate::pair::{unpack_f32, unpack_f64};

macro_rules! frexp {
    ($fraction:ident, $exponent:ident, $float:ty, $unpack:ident) => {
        /// The f in x = f·2^e, with ½ ≤ |f| < 1. A zero, an infinity or a NaN is its own.
        #[device]
        pub fn $fraction(x: $float) -> $float {
            0.5 * $unpack(x).0
        }

        /// The e in x = f·2^e, with ½ ≤ |f| < 1. It is 0 for a zero, an infinity or a NaN.
        #[device]
        pub fn $exponent(x: $float) -> $float {
            let (significand, exponent) = $unpack(x);
            (if significand != 0.0 && x.is_finite() { exponent + 1 } else { 0 }) as $float
        }
    };
}

frexp!(fraction_f64, exponent_f64, f64, unpack_f64);
frexp!(fraction_f32, exponent_f32, f32, unpack_f32);
