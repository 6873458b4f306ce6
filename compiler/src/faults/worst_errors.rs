//! The faults that put each quotient, root and reciprocal root as far off as Vulkan allows.
//!
//! They start from the driver's own result, which must be correctly rounded, or for a reciprocal root within a few ulp.
//! An ulp here is an f32's, since Vulkan promises an f64 instruction no more.

use vulp_ir::OpKind::*;
use vulp_ir::Type::{F32, F64};
use vulp_ir::{Builder, FloatPredicate, IntPredicate, Value};

use super::Site;
use crate::float_bits::{FloatBits, bits_where};

/// That of a significand.
const ULP: f64 = f32::EPSILON as f64;

/// Which way a magnitude errs.
type Direction = f64;
const UP: Direction = 1.0;
const DOWN: Direction = -1.0;

pub(super) fn highest_error(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    worst(b, site, UP)
}

pub(super) fn lowest_error(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    worst(b, site, DOWN)
}

fn worst(b: &mut Builder, site: &Site<'_>, direction: Direction) -> Option<Value> {
    let &x = site.operands.first().filter(|_| matches!(b.ty(site.result), F32 | F64))?;
    let wrong = match site.kind {
        DivF => quotient(b, site.result, site.operands[1], direction),
        Rsqrt => reciprocal_root(b, site.result, x, direction),
        Sqrt => root(b, x, direction),
        _ => return None,
    };
    // Zeros, infinities, NaN and subnormals have faults of their own.
    let mut is_ordinary = is_well_above_subnormal(b, site.result);
    if site.kind != DivF {
        let is_normal = b.cmpf_constant(FloatPredicate::OGE, x, b.ty(x).smallest_normal());
        is_ordinary = b.apply(AndI, &[is_ordinary, is_normal]);
    }
    Some(b.select(is_ordinary, wrong, site.result))
}

/// Whether x is finite, and stays normal when it is moved.
fn is_well_above_subnormal(b: &mut Builder, x: Value) -> Value {
    let x = FloatBits::of(b, x);
    let is_large = b.cmpi_constant(IntPredicate::Uge, x.magnitude, x.ty.float_bits(2.0 * x.ty.smallest_normal()));
    let is_finite = x.is_finite(b);
    b.apply(AndI, &[is_large, is_finite])
}

/// 2.5 ulp off. Vulkan bounds no quotient by a number whose reciprocal is subnormal, and a GPU gives zero for it.
fn quotient(b: &mut Builder, nearest: Value, divisor: Value, direction: Direction) -> Value {
    let ty = b.ty(nearest);
    // The last f32 within 2.5 ulp of a number is 2 ulp from the one that is nearest to it.
    let ulps = b.float(ty, direction * if ty == F32 { 2.0 } else { 2.499 });
    let wrong = Split::of(b, nearest).moved(b, ulps);

    let divisor = FloatBits::of(b, divisor);
    let is_unbounded = b.cmpi_constant(IntPredicate::Ugt, divisor.magnitude, ty.float_bits(1.0 / ty.smallest_normal()));
    let zero = FloatBits::of(b, nearest).sign(b);
    bits_where(b, is_unbounded, zero, wrong)
}

/// Vulkan's bound is that of a quotient by a reciprocal root, which comes to between 3.5 and 6.5 ulp.
fn root(b: &mut Builder, x: Value, direction: Direction) -> Value {
    let near = b.apply(RsqrtEstimate, &[x]);
    let divisor = reciprocal_root(b, near, x, -direction);
    let one = b.float(b.ty(x), 1.0);
    let nearest = b.apply(DivF, &[one, divisor]);
    quotient(b, nearest, divisor, direction)
}

/// 2 ulp from 1/√x, to which `near` is close.
fn reciprocal_root(b: &mut Builder, near: Value, x: Value, direction: Direction) -> Value {
    let near = Split::of(b, near);
    if b.ty(x) == F64 {
        let ulps = b.float(F64, direction * 1.999);
        return near.moved(b, ulps);
    }

    // Scale x to suit y, the significand of `near`. The true value is then y + y·(1 − x·y²)/2.
    let y = near.significand;
    let bits = b.bits_of(x);
    let shift = b.with_constant(ShlI, near.exponent, 1);
    let scaled = b.apply(AddI, &[bits, shift]);
    let x = b.convert(Bitcast, scaled, F32);
    let (square, square_error) = exact_product(b, y, y);
    let (product, product_error) = exact_product(b, x, square);
    let cross_term = b.apply(MulF, &[x, square_error]);
    let mut residual = b.float(F32, 1.0);
    for term in [product, product_error, cross_term] {
        residual = b.apply(SubF, &[residual, term]);
    }

    // Go as far as the true value, and then 2 ulp on, in whole ulps.
    let slope = times(b, y, direction / (2.0 * ULP));
    let to_truth = b.apply(MulF, &[residual, slope]);
    let allowed = b.float(F32, 2.0);
    let distance = b.apply(AddF, &[to_truth, allowed]);
    let whole = b.apply(Floor, &[distance]);
    let ulps = times(b, whole, direction);
    near.moved(b, ulps)
}

fn times(b: &mut Builder, x: Value, factor: f64) -> Value {
    let factor = b.float(b.ty(x), factor);
    b.apply(MulF, &[x, factor])
}

/// A product of f32s and its rounding error, by Dekker's method, since the driver may have no FMA.
fn exact_product(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let [x_halves, y_halves] = [x, y].map(|factor| {
        let bits = b.bits_of(factor);
        let high_bits = b.with_constant(AndI, bits, 0xffff_f000);
        let high = b.convert(Bitcast, high_bits, F32);
        [high, b.apply(SubF, &[factor, high])]
    });
    let product = b.apply(MulF, &[x, y]);
    let mut error = b.apply(NegF, &[product]);
    for x_half in x_halves {
        for y_half in y_halves {
            let term = b.apply(MulF, &[x_half, y_half]);
            error = b.apply(AddF, &[error, term]);
        }
    }
    (product, error)
}

/// A normal number, taken apart.
struct Split {
    /// Above 1, and at most 2. Vulkan measures the error at a power of two by the gap below it.
    significand: Value,
    /// In the place of a float's exponent field, but with no bias.
    exponent: Value,
    sign: Value,
}

impl Split {
    fn of(b: &mut Builder, x: Value) -> Self {
        let x = FloatBits::of(b, x);
        let below = b.with_constant(SubI, x.magnitude, 1);
        let field = b.with_constant(AndI, below, x.ty.float_bits(f64::INFINITY));
        let exponent = b.with_constant(SubI, field, x.ty.float_bits(1.0));
        let bits = b.apply(SubI, &[x.magnitude, exponent]);
        Self { significand: b.convert(Bitcast, bits, x.ty), exponent, sign: x.sign(b) }
    }

    /// The number, with so many `ulps` added to its magnitude. That may make it infinite.
    fn moved(&self, b: &mut Builder, ulps: Value) -> Value {
        let ty = b.ty(ulps);
        let step = times(b, ulps, ULP);
        let significand = b.apply(AddF, &[self.significand, step]);
        let bits = b.bits_of(significand);
        let magnitude = b.apply(AddI, &[bits, self.exponent]);
        let bounded = b.with_constant(MinUI, magnitude, ty.float_bits(f64::INFINITY));
        let signed = b.apply(OrI, &[bounded, self.sign]);
        b.convert(Bitcast, signed, ty)
    }
}
