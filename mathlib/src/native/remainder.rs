use vulp::prelude::*;

use crate::fmod::{long_division_f32, long_division_f64};
use crate::pair::{pack_f32, pack_f64, unpack_f32, unpack_f64};

macro_rules! remainder {
    ($name:ident, $float:ty, $unpack:ident, $pack:ident, $long_division:ident) => {
        /// x − n·y, exactly, where n is the integer nearest x/y, and the even one of two.
        ///
        /// Divides by 2y, which tells whether the quotient by y is even.
        #[device]
        pub fn $name(x: $float, y: $float) -> $float {
            let ((dividend, x_exponent), (divisor, y_exponent)) = ($unpack(x), $unpack(y));
            if !x.is_finite() || y.is_nan() || divisor == 0.0 {
                return <$float>::NAN;
            }
            if y.is_infinite() || x_exponent < y_exponent - 1 {
                return x;
            }
            let step = 0.5 * divisor.abs();
            let mut rest = $long_division(dividend.abs(), x_exponent - y_exponent - 1, divisor.abs());
            if rest > 0.5 * step {
                rest -= step;
                if rest >= 0.5 * step {
                    rest -= step;
                }
            }
            $pack(rest.abs().copysign(if rest < 0.0 { -dividend } else { dividend }), 0.0, y_exponent + 1)
        }
    };
}

remainder!(remainder_f64, f64, unpack_f64, pack_f64, long_division_f64);
remainder!(remainder_f32, f32, unpack_f32, pack_f32, long_division_f32);
