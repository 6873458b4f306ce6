//! [Guards](crate::guards) that keep libclc within its limits where an argument or the result is subnormal.
//!
//! Inside a guard, the function that it guards is libclc's own, and [`math`] is the `native` library's. The common
//! functions are scaled, and not handed to `native`: where f64 is emulated, its f32 `pow` alone would make a kernel a
//! hundred times as long.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type};
use vulp_mathlib::{generic_routine, math};

/// 2 to this power makes any subnormal far from tiny.
const SCALING: i32 = 120;
/// Past this many binades between a point's coordinates, its angle is the slope itself, or rounds as π/2 or π does.
const WIDEST_GAP: i32 = 60;

/// The guard that libclc's `op` needs on `target`, if any.
pub(crate) fn guard(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    use OpKind::*;
    let is_needed = match (op, ty) {
        // These work on the bits.
        (Log | Log2 | Log10 | Lgamma, Type::F32) => false,
        // Its guard calls `native`, which computes in f64.
        (Erfc, _) if !target.takes_64_bits() => false,
        // These flush their results on any device.
        (Exp | Exp2 | Erfc, Type::F32) => true,
        // These give +0 for −0.
        (Sin | Tan | Asin | Atan | ExpM1 | Erf, Type::F64) => true,
        _ => target.flushes(ty),
    };
    if is_needed { guard_for(op, ty) } else { None }
}

/// `linear` lists the methods that round to x where that is tiny, and `other` the guards that are written out.
macro_rules! guards {
    (linear: $($linear:ident $method:ident),*; other: $($op:ident $guard:ident $holes:tt),*;) => {
        $(
            #[device]
            fn $method<T: Float>(x: T) -> T {
                let result = x.$method();
                if is_tiny(x) { x } else { result }
            }
        )*

        fn guard_for(op: OpKind, ty: Type) -> Option<Result<Function>> {
            Some(match op {
                $(OpKind::$linear => generic_routine!(ty, $method(_)),)*
                $(OpKind::$op => generic_routine!(ty, $guard $holes),)*
                _ => return None,
            })
        }
    };
}

guards! {
    linear: Sin sin, Tan tan, Asin asin, Atan atan, Sinh sinh, Tanh tanh, Asinh asinh, Atanh atanh, ExpM1 exp_m1,
        Log1p ln_1p;
    other: Exp exp(_), Exp2 exp2(_), Log log(_), Log2 log2(_), Log10 log10(_), Erf erf_guard(_), Erfc erfc_guard(_),
        Lgamma lgamma_guard(_), Pow pow(_, _), Hypot hypot(_, _), Atan2 atan2(_, _);
}

/// A subnormal e^x is the square of e^(x/2).
#[device]
fn exp<T: Float>(x: T) -> T {
    let underflows = x < least_exponent::<T>() * T::from_f64(LN_2);
    let result = (if underflows { x * T::from_f64(0.5) } else { x }).exp();
    squared_if(underflows, result)
}

#[device]
fn exp2<T: Float>(x: T) -> T {
    let underflows = x < least_exponent::<T>();
    let result = (if underflows { x * T::from_f64(0.5) } else { x }).exp2();
    squared_if(underflows, result)
}

#[device]
fn log<T: Float>(x: T) -> T {
    if is_tiny(x) { math::log(x) } else { x.ln() }
}

#[device]
fn log2<T: Float>(x: T) -> T {
    if is_tiny(x) { math::log2(x) } else { x.log2() }
}

#[device]
fn log10<T: Float>(x: T) -> T {
    if is_tiny(x) { math::log10(x) } else { x.log10() }
}

/// erf of a tiny x is x·2/√π.
#[device]
fn erf_guard<T: Float>(x: T) -> T {
    let result = erf(x);
    if !is_tiny(x) {
        return result;
    }
    let (fraction, exponent) = math::frexp(x);
    math::ldexp(fraction * T::from_f64(FRAC_2_SQRT_PI), exponent)
}

/// From 28 on, erfc x rounds to zero.
#[device]
fn erfc_guard<T: Float>(x: T) -> T {
    let result = erfc(x);
    if is_tiny(result) && x < T::from_f64(28.0) { math::erfc(x) } else { result }
}

/// Γ of a tiny x is 1/x.
#[device]
fn lgamma_guard<T: Float>(x: T) -> T {
    if is_tiny(x) { -math::log(x.abs()) } else { lgamma(x) }
}

/// Where x or the result is subnormal, it squares (√x)^y or x^(y/2), in which all is normal.
#[device]
fn pow<T: Float>(x: T, y: T) -> T {
    let base = normal_if_subnormal(x);
    let power = normal_if_subnormal(y);
    let result = base.powf(power);
    let is_subnormal = x.abs() < base.abs();
    if !(is_subnormal || is_tiny(result)) || result.is_nan() || base == T::ZERO || base.is_infinite() {
        return result;
    }

    let root = math::ldexp(math::ldexp(x.abs(), 64).sqrt(), -32);
    let (base, power) = if is_subnormal { (root, power) } else { (x.abs(), power * T::from_f64(0.5)) };
    squared_if(true, base.powf(power)).copysign(result)
}

/// Scales two very short sides up, and the result down.
#[device]
fn hypot<T: Float>(x: T, y: T) -> T {
    let is_scaled = is_tiny(x * T::EPSILON) && is_tiny(y * T::EPSILON);
    let (x, y) = if is_scaled { (math::ldexp(x, SCALING), math::ldexp(y, SCALING)) } else { (x, y) };
    let result = x.hypot(y);
    if is_scaled { math::ldexp(result, -SCALING) } else { result }
}

/// Where a coordinate or the slope is extreme, it takes the angle of the fractions, set no more than [`WIDEST_GAP`]
/// apart. If the angle is tiny, the rest of the gap scales it.
#[device]
fn atan2<T: Float>(y: T, x: T) -> T {
    let mut rise = y;
    let mut run = x;
    let mut exponent = 0;
    let is_extreme =
        is_tiny(x) || is_tiny(y) || x.abs() > T::MAX * T::EPSILON || y.abs() < x.abs() * (T::MIN_POSITIVE / T::EPSILON);
    if is_extreme {
        let (y_fraction, y_exponent) = math::frexp(y);
        let (x_fraction, x_exponent) = math::frexp(x);
        let gap = (y_exponent - x_exponent).clamp(-WIDEST_GAP, WIDEST_GAP);
        rise = math::ldexp(y_fraction, gap);
        run = x_fraction;
        exponent = if run > T::ZERO && rise.is_finite() { (y_exponent - x_exponent - gap).min(0) } else { 0 };
    }
    let result = rise.atan2(run);
    if exponent == 0 { result } else { math::ldexp(result, exponent) }
}

/// Whether x is zero, subnormal, or so near that the low part of a product would be.
#[device]
fn is_tiny<T: Float>(x: T) -> bool {
    x.abs() < T::MIN_POSITIVE / T::EPSILON
}

/// x, or the least normal number with its sign if x is subnormal. A comparison with zero may take a subnormal for it.
#[device]
fn normal_if_subnormal<T: Float>(x: T) -> T {
    if x.abs() < T::MIN_POSITIVE && math::frexp(x).1 != 0 { T::MIN_POSITIVE.copysign(x) } else { x }
}

/// The exponent of the least normal number, and a margin.
#[device]
fn least_exponent<T: Float>() -> T {
    T::from_f64(const { if size_of::<T>() == 8 { -1021.9 } else { -125.9 } })
}

/// x², even where that is subnormal, if `condition` holds, and otherwise x.
#[device]
fn squared_if<T: Float>(condition: bool, x: T) -> T {
    if !condition {
        return x;
    }
    let (fraction, exponent) = math::frexp(x);
    math::ldexp(fraction * fraction, 2 * exponent)
}
