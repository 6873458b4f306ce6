//! Correctly rounded quotients and square roots, for devices whose own are a few ulp off.
//!
//! A step of Newton's method brings the device's result to within a hair over half an ulp. Exact remainders then tell
//! whether a neighbour is nearer. Neither result depends on whether the device flushes subnormals.

use vulp::prelude::*;

use crate::fma::{is_moderate_f32, is_moderate_f64};
use crate::pair::{
    pack_f32, pack_f64, power_of_two_f32, power_of_two_f64, two_product_f32, two_product_f64, unpack_f32, unpack_f64,
};

macro_rules! repairs {
    ($divide:ident, $root:ident, $lack:ident, $float:ty:
     $is_moderate:ident $unpack:ident $pack:ident $power_of_two:ident $two_product:ident) => {
        /// x − a·b, for a product that is near x.
        #[device]
        fn $lack(x: $float, a: $float, b: $float) -> $float {
            let (high, low) = $two_product(a, b);
            (x - high) - low
        }

        #[device]
        pub fn $divide(a: $float, b: $float) -> $float {
            let moderate = $is_moderate(a) && $is_moderate(b);
            let ((x, x_exponent), (y, y_exponent)) = if moderate { ((a, 0), (b, 0)) } else { ($unpack(a), $unpack(b)) };
            let rough = x / y;
            let near = rough + $lack(x, rough, y) / y;
            let lack = $lack(x, near, y);
            let is_short = lack.is_sign_negative() == x.is_sign_negative();
            let next = <$float>::from_bits(if is_short {
                near.to_bits().wrapping_add(1)
            } else {
                near.to_bits().wrapping_sub(1)
            });
            let next_lack = $lack(x, next, y);
            let (quotient, lack) = if next_lack.abs() < lack.abs() { (next, next_lack) } else { (near, lack) };
            if rough == 0.0 || !rough.is_finite() {
                rough
            } else if moderate {
                quotient
            } else {
                $pack(quotient, lack * y, x_exponent - y_exponent)
            }
        }

        /// The nearest root r is the one whose products with its two neighbours have x between them (Tuckerman's test).
        #[device]
        pub fn $root(a: $float) -> $float {
            let (significand, exponent) = $unpack(a);
            let x = significand * $power_of_two(exponent & 1);
            let rough = x.sqrt();
            let near = rough + $lack(x, rough, rough) * (0.5 / rough);
            let below = <$float>::from_bits(near.to_bits().wrapping_sub(1));
            let above = <$float>::from_bits(near.to_bits().wrapping_add(1));
            let root = if $lack(x, near, above) > 0.0 { above } else { near };
            let root = if $lack(x, near, below) <= 0.0 { below } else { root };
            if x >= 1.0 && x < 4.0 {
                root * $power_of_two(exponent >> 1)
            } else if x < 0.0 {
                <$float>::NAN
            } else {
                a
            }
        }
    };
}

repairs!(divide_f64, sqrt_f64, lack_f64, f64: is_moderate_f64 unpack_f64 pack_f64 power_of_two_f64 two_product_f64);
repairs!(divide_f32, sqrt_f32, lack_f32, f32: is_moderate_f32 unpack_f32 pack_f32 power_of_two_f32 two_product_f32);
