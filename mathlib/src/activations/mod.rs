//! The sigmoid and both forms of GELU, with their relative accuracy kept all the way down the negative tail.
//!
//! There, each is e^−v times a factor that varies slowly. v reaches 745, where rounding it would cost hundreds of ulp, so
//! it is a pair. The power of two stays apart until the end, so no result depends on whether the device flushes
//! subnormals. The f32 functions use only 32-bit types, and none uses an FMA or another library, so the bits are the
//! same everywhere.

mod coefficients;

/// Defines `$float`'s functions. From ±`$saturated` on, both GELUs round to x or to zero.
macro_rules! activations {
    ($module:ident, $float:ty, $saturated:literal:
     $ln_2:ident $linear:ident $cubic:ident $exp_tail:ident $mills_tail:ident) => {
        #[doc = concat!("The functions in ", stringify!($float), ".")]
        pub mod $module {
            use vulp::prelude::*;

            use super::coefficients::{
                $cubic as CUBIC, $exp_tail as exp_tail, $linear as LINEAR, $ln_2 as LN_2, $mills_tail as mills_tail,
            };
            use crate::format::power_of_two;
            use crate::math::scale;
            use crate::pair::{Pair, dekker_product, pair, two_sum};

            const LOG2_E: $float = std::f64::consts::LOG2_E as $float;
            /// Below this, both GELUs round to x/2.
            const LINEAR_BELOW: $float = <$float>::EPSILON / 8.0;

            /// 1/(1 + e^−x), within 2.5 ulp.
            ///
            /// It finds the sigmoid of |x|, and multiplies that by e^−|x| for a negative x.
            #[device]
            pub fn sigmoid(x: $float) -> $float {
                let a = magnitude(x, const { 0.5 * $saturated * $saturated });
                let (p, k) = exp_negated(pair(a, 0.0));
                let upper = 1.0 / one_plus(p, k);
                if x < 0.0 {
                    scale(upper + upper * p, k)
                } else if x.is_nan() {
                    x
                } else {
                    upper
                }
            }

            /// x·Φ(x), within 3.5 ulp.
            ///
            /// With a = |x|, 2a·Φ(−a) is a/(a + 1) times e^(−a²/2) times a polynomial that stays within 0.2 of 1.
            #[device]
            pub fn gelu(x: $float) -> $float {
                let a = magnitude(x, $saturated);
                let (p, k) = exp_negated(dekker_product(a, 0.5 * a));
                let ratio = a / (a + 1.0);
                let q = mills_tail((a - 4.0) / (a + 4.0));
                reflected(x, ratio + ratio * (p + (q + p * q)), k - 1.0)
            }

            /// ½x·(1 + tanh(√(2/π)·(x + 0.044715x³))), within 3.5 ulp.
            ///
            /// That is x times the sigmoid of twice the argument of tanh.
            #[device]
            pub fn gelu_tanh(x: $float) -> $float {
                let a = magnitude(x, $saturated);

                // v = (LINEAR + CUBIC·a²)·a. The operators of pairs would use an FMA.
                let square = dekker_product(a, a);
                let cubic = dekker_product(CUBIC.high, square.high);
                let factor = two_sum(LINEAR.high, cubic.high);
                let factor_low =
                    (factor.low + LINEAR.low) + (cubic.low + (CUBIC.high * square.low + CUBIC.low * square.high));
                let v = dekker_product(factor.high, a);

                let (p, k) = exp_negated(pair(v.high, v.low + factor_low * a));
                let ratio = a / one_plus(p, k);
                reflected(x, ratio + ratio * p, k)
            }

            /// |x|, or `limit` if x is larger or NaN.
            #[device]
            fn magnitude(x: $float, limit: $float) -> $float {
                if x.abs() < limit { x.abs() } else { limit }
            }

            /// (p, k) with e^−v = (1 + p)·2^k, for v ≥ 0.
            #[device]
            fn exp_negated(v: Pair<$float>) -> ($float, $float) {
                let k = (0.5 - v.high * LOG2_E).floor();
                let r = (k * -LN_2.high - v.high) + (k * -LN_2.low - v.low);
                (r + r * r * exp_tail(r), k)
            }

            /// 1 + (1 + p)·2^k, for k ≤ 0.
            #[device]
            fn one_plus(p: $float, k: $float) -> $float {
                let power = power_of_two::<$float>((k as i32).max(-64));
                let sum = two_sum(1.0, power);
                sum.high + (sum.low + power * p)
            }

            /// f(x) for either GELU, from f(−|x|) = −tail·2^k, since f(x) = x + f(−x).
            #[device]
            fn reflected(x: $float, tail: $float, k: $float) -> $float {
                let is_linear = x.abs() < LINEAR_BELOW;
                let lower = scale(if is_linear { x } else { -tail }, if is_linear { -1.0 } else { k });
                if is_linear || (x < 0.0 && x.is_finite()) {
                    lower
                } else if x < 0.0 {
                    // The formula makes it −∞ times 0, and PyTorch follows the formula.
                    <$float>::NAN
                } else {
                    x + lower
                }
            }
        }
    };
}

activations!(single, f32, 16.0: LN_2_F32 LINEAR_F32 CUBIC_F32 exp_tail_f32 mills_tail_f32);
activations!(double, f64, 46.0: LN_2_F64 LINEAR_F64 CUBIC_F64 exp_tail_f64 mills_tail_f64);
