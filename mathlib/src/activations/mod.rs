//! The sigmoid and both forms of GELU, with their relative accuracy kept all the way down the negative tail.
//!
//! Each is e^−v times a tame factor there. v reaches 745, where rounding it would cost hundreds of ulp, so it is a pair.
//! The power of two stays apart until the end, so no result depends on whether the device flushes subnormals. The f32
//! functions use only 32-bit types, and none uses an FMA or another library, so the bits are the same everywhere.

mod coefficients;

/// Defines `$float`'s functions. From ±`$saturated` on, both GELUs round to x or to zero.
macro_rules! activations {
    ($module:ident, $float:ty, $saturated:literal:
     $ln_2:ident $linear:ident $cubic:ident $exp_tail:ident $mills_tail:ident $product:ident $sum:ident $power:ident) => {
        pub mod $module {
            use vulp::prelude::*;

            use super::coefficients::{
                $cubic as CUBIC, $exp_tail as exp_tail, $linear as LINEAR, $ln_2 as LN_2, $mills_tail as mills_tail,
            };
            use crate::math::scale;
            use crate::pair::{$power as power_of_two, $product as product, $sum as sum};

            const LOG2_E: $float = std::f64::consts::LOG2_E as $float;
            /// Below this, both GELUs round to x/2.
            const LINEAR_BELOW: $float = <$float>::EPSILON / 8.0;

            /// 1/(1 + e^−x), within 2.5 ulp.
            #[device]
            pub fn sigmoid(x: $float) -> $float {
                let (p, k) = decay((magnitude(x, const { 0.5 * $saturated * $saturated }), 0.0));
                let upper = 1.0 / one_plus(p, k);
                if x < 0.0 {
                    scale(upper + upper * p, k)
                } else if x.is_nan() {
                    x
                } else {
                    may_flush(upper)
                }
            }

            /// x·Φ(x), within 3.5 ulp.
            ///
            /// With a = |x|, 2a·Φ(−a) is a/(a + 1) times e^(−a²/2) times a polynomial that stays within 0.2 of 1.
            #[device]
            pub fn gelu(x: $float) -> $float {
                let a = magnitude(x, $saturated);
                let (p, k) = decay(product(a, 0.5 * a));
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
                let square = product(a, a);
                let cubic = product(CUBIC.0, square.0);
                let (factor, lost) = sum(LINEAR.0, cubic.0);
                let factor_low = (lost + LINEAR.1) + (cubic.1 + (CUBIC.0 * square.1 + CUBIC.1 * square.0));
                let (high, low) = product(factor, a);
                let (p, k) = decay((high, low + factor_low * a));
                let ratio = a / one_plus(p, k);
                reflected(x, ratio + ratio * p, k)
            }

            /// |x|, or `limit` if x is larger or NaN.
            #[device]
            fn magnitude(x: $float, limit: $float) -> $float {
                may_flush(if x.abs() < limit { x.abs() } else { limit })
            }

            /// x, which is not −0, as a sum. Those may lose a subnormal, so a quotient next to it needs no guard.
            #[device]
            fn may_flush(x: $float) -> $float {
                x + 0.0
            }

            /// (p, k) with e^−v = (1 + p)·2^k, for a pair v ≥ 0.
            #[device]
            fn decay(v: ($float, $float)) -> ($float, $float) {
                let k = (0.5 - v.0 * LOG2_E).floor();
                let r = (k * -LN_2.0 - v.0) + (k * -LN_2.1 - v.1);
                (r + r * r * exp_tail(r), k)
            }

            /// 1 + (1 + p)·2^k, for k ≤ 0.
            #[device]
            fn one_plus(p: $float, k: $float) -> $float {
                let power = power_of_two((k as i32).max(-64));
                let (high, low) = sum(1.0, power);
                high + (low + power * p)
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

activations!(single, f32, 16.0: LN_2_F32 LINEAR_F32 CUBIC_F32 exp_tail_f32 mills_tail_f32 dekker_product_f32 two_sum_f32 power_of_two_f32);
activations!(double, f64, 46.0: LN_2_F64 LINEAR_F64 CUBIC_F64 exp_tail_f64 mills_tail_f64 dekker_product_f64 two_sum_f64 power_of_two_f64);
