//! The f32 instructions whose last bits Vulkan leaves to the device.
//!
//! A routine may use them where its result is right for every value that they are allowed to give. On the host they
//! [`imitate`] a device, so that tests can try the extremes.

use std::cell::Cell;

use vulp::__private::{Val, float_op, native};
use vulp::twin;
use vulp_ir::OpKind;

/// Vulkan's bounds, in ulp.
const QUOTIENT_ERROR: f64 = 2.5;
const RECIPROCAL_ROOT_ERROR: f64 = 2.0;

/// Where an estimate lies, among the values that Vulkan allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bias {
    /// The float nearest the true value.
    Nearest,
    /// The smallest in magnitude.
    Low,
    /// The largest in magnitude.
    High,
}

/// A device for the host to imitate.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// Whether [`multiply_add()`] rounds once.
    pub fuses: bool,
    /// That of every estimate.
    pub bias: Bias,
}

thread_local! {
    static IMITATED: Cell<Hardware> = const { Cell::new(Hardware { fuses: true, bias: Bias::Nearest }) };
}

/// Has this thread's calls of the functions in this module compute as `hardware` would.
pub fn imitate(hardware: Hardware) {
    IMITATED.set(hardware);
}

/// a·b + c, fused if the device has a real FMA, and otherwise rounded twice.
#[inline]
pub fn multiply_add(a: f32, b: f32, c: f32) -> f32 {
    if IMITATED.get().fuses { a.mul_add(b, c) } else { a * b + c }
}

twin!(multiply_add, (a: Val<f32>, b: Val<f32>, c: Val<f32>) -> Val<f32> {
    float_op(OpKind::MulAdd, [a, b, c])
});

/// a·b + c, where c cancels most of the product: a remainder, or the error of a [`multiply_add()`].
///
/// A device with a real FMA rounds it once. Any other adds c to the rounded product, and then what the product lost,
/// which costs far less than `mul_add` does there. That is the same if the first sum is exact, and within about an ulp
/// if it is at least as large as what was lost.
#[inline]
pub fn cancelling_multiply_add(a: f32, b: f32, c: f32) -> f32 {
    if IMITATED.get().fuses { a.mul_add(b, c) } else { (a * b + c) + a.mul_add(b, -(a * b)) }
}

// The attribute tells this FMA from others, until `unfuse` settles it.
twin!(cancelling_multiply_add, (a: Val<f32>, b: Val<f32>, c: Val<f32>) -> Val<f32> {
    native(OpKind::Fma, [a, b, c])
});

/// a/b within 2.5 ulp, for 2^−126 ≤ |b| ≤ 2^126. A subnormal dividend or quotient may be flushed.
#[inline]
pub fn estimate_quotient(a: f32, b: f32) -> f32 {
    biased(f64::from(a) / f64::from(b), QUOTIENT_ERROR)
}

twin!(estimate_quotient, (a: Val<f32>, b: Val<f32>) -> Val<f32> {
    float_op(OpKind::DivEstimate, [a, b])
});

/// 1/√x within 2 ulp, for a positive normal x.
#[inline]
pub fn estimate_reciprocal_root(x: f32) -> f32 {
    biased(1.0 / f64::from(x).sqrt(), RECIPROCAL_ROOT_ERROR)
}

twin!(estimate_reciprocal_root, (x: Val<f32>) -> Val<f32> {
    float_op(OpKind::RsqrtEstimate, [x])
});

/// The f32 that the imitated device gives for `exact`, where it may be `ulps` off.
#[inline]
fn biased(exact: f64, ulps: f64) -> f32 {
    let nearest = exact as f32;
    let bias = IMITATED.get().bias;
    if bias == Bias::Nearest || !nearest.is_normal() {
        return nearest;
    }

    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    let error = ulps * binade * f64::from(f32::EPSILON);
    let limit = if bias == Bias::High { exact.abs() + error } else { exact.abs() - error };
    let rounded = limit as f32;
    let allowed = match bias {
        Bias::High if f64::from(rounded) > limit => rounded.next_down(),
        Bias::Low if f64::from(rounded) < limit => rounded.next_up(),
        _ => rounded,
    };
    allowed.copysign(nearest)
}
