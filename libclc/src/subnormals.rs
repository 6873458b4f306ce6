//! Keeps libclc within its limits where an argument or the result is subnormal. Inside a guard, the method that it
//! guards is libclc's own, and [`math`] is the `native` library's.
//!
//! The common functions are scaled, and not handed to `native`: where f64 is emulated, its f32 `pow` alone would make a
//! kernel a hundred times as long.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type};
use vulp_mathlib::{math, routine};

/// A power of two that makes any subnormal far from tiny.
const LIFT: i32 = 120;
const WIDEST_GAP: i32 = 60;

/// Whether x is zero, subnormal, or so near that the low part of a product would be.
#[device]
fn is_tiny<T: Float>(x: T) -> bool {
    x.abs() < T::MIN_POSITIVE / T::EPSILON
}

/// x, or the least normal number with its sign if x is subnormal. A comparison with zero may take a subnormal for it.
#[device]
fn kept_from_zero<T: Float>(x: T) -> T {
    if x.abs() < T::MIN_POSITIVE && math::frexp(x).1 != 0 { T::MIN_POSITIVE.copysign(x) } else { x }
}

macro_rules! guards {
    ($($op:ident $guard:ident($($x:ident),+) $body:block)*) => {
        $(
            #[device]
            fn $guard<T: Float>($($x: T),+) -> T $body
        )*

        fn guard_for(op: OpKind, ty: Type) -> Option<Result<Function>> {
            Some(match (op, ty) {
                $(
                    (OpKind::$op, Type::F64) => routine!($guard<f64>($($x),+)),
                    (OpKind::$op, _) => routine!($guard<f32>($($x),+)),
                )*
                _ => return None,
            })
        }
    };
}

guards! {
    Sin sin(x) { x_if_tiny(x, x.sin()) }
    Tan tan(x) { x_if_tiny(x, x.tan()) }
    Asin asin(x) { x_if_tiny(x, x.asin()) }
    Atan atan(x) { x_if_tiny(x, x.atan()) }
    Sinh sinh(x) { x_if_tiny(x, x.sinh()) }
    Tanh tanh(x) { x_if_tiny(x, x.tanh()) }
    Asinh asinh(x) { x_if_tiny(x, x.asinh()) }
    Atanh atanh(x) { x_if_tiny(x, x.atanh()) }
    ExpM1 expm1(x) { x_if_tiny(x, x.exp_m1()) }
    Log1p log1p(x) { x_if_tiny(x, x.ln_1p()) }
    Exp exp(x) {
        let halves = x < least_exponent::<T>() * T::from_f64(LN_2);
        squared_if(halves, (if halves { x * T::from_f64(0.5) } else { x }).exp())
    }
    Exp2 exp2(x) {
        let halves = x < least_exponent::<T>();
        squared_if(halves, (if halves { x * T::from_f64(0.5) } else { x }).exp2())
    }
    Erf erf_of_tiny(x) {
        let result = erf(x);
        if !is_tiny(x) {
            return result;
        }
        let (fraction, exponent) = math::frexp(x);
        math::ldexp(fraction * T::from_f64(FRAC_2_SQRT_PI), exponent)
    }
    Log log(x) { if is_tiny(x) { math::log(x) } else { x.ln() } }
    Log2 log2(x) { if is_tiny(x) { math::log2(x) } else { x.log2() } }
    Log10 log10(x) { if is_tiny(x) { math::log10(x) } else { x.log10() } }
    Lgamma lgamma_of_tiny(x) { if is_tiny(x) { -math::log(x.abs()) } else { lgamma(x) } }
    Erfc erfc_of_large(x) {
        let result = erfc(x);
        if is_tiny(result) && x < T::from_f64(28.0) { math::erfc(x) } else { result }
    }
    Pow pow(x, y) {
        let base = kept_from_zero(x);
        let power = kept_from_zero(y);
        let result = base.powf(power);
        let is_subnormal = x.abs() < base.abs();
        if !(is_subnormal || is_tiny(result)) || result.is_nan() || base == T::ZERO || base.is_infinite() {
            return result;
        }
        // The square of a power that is normal.
        let root = math::ldexp(math::ldexp(x.abs(), 64).sqrt(), -32);
        let (base, power) = if is_subnormal { (root, power) } else { (x.abs(), power * T::from_f64(0.5)) };
        squared_if(true, base.powf(power)).copysign(result)
    }
    Hypot hypot(x, y) {
        let lifts = is_tiny(x * T::EPSILON) && is_tiny(y * T::EPSILON);
        let (x, y) = if lifts { (math::ldexp(x, LIFT), math::ldexp(y, LIFT)) } else { (x, y) };
        let result = x.hypot(y);
        if lifts { math::ldexp(result, -LIFT) } else { result }
    }
    Atan2 atan2(y, x) {
        let mut rise = y;
        let mut run = x;
        let mut exponent = 0;
        if is_tiny(x) || is_tiny(y) || x.abs() > T::MAX * T::EPSILON || y.abs() < x.abs() * (T::MIN_POSITIVE / T::EPSILON) {
            // Past the widest gap, the angle is the slope itself, or rounds as π/2 or π does.
            let y = math::frexp(y);
            let x = math::frexp(x);
            let gap = (y.1 - x.1).clamp(-WIDEST_GAP, WIDEST_GAP);
            (rise, run) = (math::ldexp(y.0, gap), x.0);
            exponent = if run > T::ZERO && rise.is_finite() { (y.1 - x.1 - gap).min(0) } else { 0 };
        }
        let result = rise.atan2(run);
        if exponent == 0 { result } else { math::ldexp(result, exponent) }
    }
}

#[device]
fn x_if_tiny<T: Float>(x: T, result: T) -> T {
    if is_tiny(x) { x } else { result }
}

/// The exponent of the least normal number, and a margin.
#[device]
fn least_exponent<T: Float>() -> T {
    T::from_f64(const { if size_of::<T>() == 8 { -1021.9 } else { -125.9 } })
}

#[device]
fn squared_if<T: Float>(squares: bool, x: T) -> T {
    if !squares {
        return x;
    }
    let (fraction, exponent) = math::frexp(x);
    math::ldexp(fraction * fraction, 2 * exponent)
}

/// The guard that libclc's `op` needs on `target`, if any.
pub(crate) fn guard(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    use OpKind::*;
    let is_needed = match (op, ty) {
        // These work on the bits.
        (Log | Log2 | Log10 | Lgamma, Type::F32) => false,
        (Erfc, _) if !target.takes_64_bits() => false,
        // These flush their results on any device, and those give +0 for −0.
        (Exp | Exp2 | Erfc, Type::F32) | (Sin | Tan | Asin | Atan | ExpM1 | Erf, Type::F64) => true,
        _ => target.flushes(ty),
    };
    is_needed.then(|| guard_for(op, ty)).flatten()
}
