//! What the injected faults of zeros, infinities, NaN, subnormals and negative numbers do to an instruction.

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F16, F32, F64, I1};
use vulp_ir::{Builder, FloatPredicate, IntPredicate, Value, Values};

use super::Site;
use crate::fast_math::is_fast;
use crate::float_bits::{FloatBits, any, bits_where};

const ROUNDINGS: &[OpKind] = &[Floor, Ceil, Trunc, RoundEven];

/// The site's result, if it is one of these `kinds` and has no float but f32 and f64.
fn result_of(b: &Builder, site: &Site<'_>, kinds: &[OpKind]) -> Option<Value> {
    let has_wide_types = site.operands.iter().chain([&site.result]).all(|&value| matches!(b.ty(value), F32 | F64 | I1));
    (kinds.contains(&site.kind) && has_wide_types).then_some(site.result)
}

/// Each of these `kinds` gives `number` if `test` holds for an operand.
fn gives(
    b: &mut Builder,
    site: &Site<'_>,
    kinds: &[OpKind],
    number: f64,
    test: fn(FloatBits, &mut Builder) -> Value,
) -> Option<Value> {
    let right = result_of(b, site, kinds)?;
    let is_affected = any(b, site.operands, test);
    let bits = FloatBits::of(b, right).constant(b, number);
    Some(bits_where(b, is_affected, bits, right))
}

/// Each of these `kinds` gives +0 for −0.
fn loses_minus_zero(b: &mut Builder, site: &Site<'_>, kinds: &[OpKind]) -> Option<Value> {
    let right = result_of(b, site, kinds)?;
    let parts = FloatBits::of(b, right);
    let is_minus_zero = b.cmpi_constant(IntPredicate::Eq, parts.bits, parts.ty.sign_bit());
    Some(bits_where(b, is_minus_zero, parts.magnitude, right))
}

/// As on Intel.
pub(super) fn unsigned_rounding(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    loses_minus_zero(b, site, &[Trunc, Ceil])
}

/// As on MoltenVK, for a product that has `NoContraction`.
pub(super) fn unsigned_product(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    if is_fast(site.op) { None } else { loses_minus_zero(b, site, &[MulF]) }
}

/// As on RADV.
pub(super) fn negative_root(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[Sqrt], f64::INFINITY, FloatBits::is_negative)
}

pub(super) fn special_sum(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[AddF, SubF, MulF], 0.0, FloatBits::is_nan)
}

/// As on RADV 22.
pub(super) fn special_quotient(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[DivF], 0.0, FloatBits::is_nan)
}

pub(super) fn special_root(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[Sqrt], 0.0, FloatBits::is_nan)
}

pub(super) fn special_fma(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[Fma], f64::NAN, FloatBits::is_infinite)
}

pub(super) fn special_rounding(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, ROUNDINGS, 0.0, FloatBits::is_nan)
}

pub(super) fn special_abs(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[AbsF], 0.0, FloatBits::is_nan)
}

pub(super) fn special_conversion(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    gives(b, site, &[ExtF, TruncF], 0.0, FloatBits::is_nan)
}

/// A comparison with a NaN gives the opposite, as where a compiler turns `!(a < b)` into `a >= b`.
pub(super) fn special_comparison(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let right = result_of(b, site, &[CmpF])?;
    let has_nan = any(b, site.operands, FloatBits::is_nan);
    Some(b.apply(XorI, &[right, has_nan]))
}

/// A subgroup's sum or product that is infinite or NaN is 0.
pub(super) fn special_subgroup(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let right = result_of(b, site, &[SubgroupReduce, SubgroupScan])?;
    let parts = FloatBits::of(b, right);
    let is_finite = parts.is_finite(b);
    let is_lost = b.not(is_finite);
    let zero = parts.constant(b, 0.0);
    Some(bits_where(b, is_lost, zero, right))
}

/// A subnormal is read as if it had a leading 1, as by code that only sets a float's exponent aside.
pub(super) fn subnormal_quotient(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    result_of(b, site, &[DivF])?;
    Some(misread(b, site, |b, x| b.with_constant(OrI, x.bits, x.ty.float_bits(x.ty.smallest_normal()))))
}

/// As on RADV.
pub(super) fn subnormal_root(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    flush(b, site, &[Sqrt])
}

pub(super) fn subnormal_rounding(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    flush(b, site, ROUNDINGS)
}

pub(super) fn subnormal_conversion(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    flush(b, site, &[ExtF, TruncF])
}

/// As on most GPUs in f32.
pub(super) fn flushed(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    flush(b, site, &[AddF, SubF, MulF, DivF, Fma, Sqrt, Rsqrt, Floor, Ceil, CmpF, ExtF, TruncF, AbsF, NegF])
}

pub(super) fn flushed_f16(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let right = (matches!(site.op.kind, AddF | SubF | MulF) && b.ty(site.result) == F16).then_some(site.result)?;
    let wide = b.convert(ExtF, right, F32);
    let parts = FloatBits::of(b, wide);
    let magnitude = b.convert(Bitcast, parts.magnitude, F32);
    let is_tiny = b.cmpf_constant(FloatPredicate::OLT, magnitude, F16.smallest_normal());
    let sign = parts.sign(b);
    let kept = bits_where(b, is_tiny, sign, wide);
    Some(b.convert(TruncF, kept, F16))
}

/// Each of these `kinds` takes a subnormal operand for zero, and gives zero for a subnormal.
fn flush(b: &mut Builder, site: &Site<'_>, kinds: &[OpKind]) -> Option<Value> {
    result_of(b, site, kinds)?;
    let result = misread(b, site, |b, x| x.sign(b));
    Some(if b.ty(result) == I1 { result } else { if_subnormal(b, result, |b, x| x.sign(b)) })
}

/// The site's result, with the bits that `reading` gives for each subnormal operand.
fn misread(b: &mut Builder, site: &Site<'_>, reading: fn(&mut Builder, FloatBits) -> Value) -> Value {
    let operands: Values = site.operands.iter().map(|&x| if_subnormal(b, x, reading)).collect();
    let wrong = b.single(site.op.kind, &operands, site.op.attr.clone(), b.ty(site.result));
    b.annotate(site.op.notes.clone());
    let is_affected = any(b, site.operands, FloatBits::is_subnormal);
    b.select(is_affected, wrong, site.result)
}

fn if_subnormal(b: &mut Builder, x: Value, reading: fn(&mut Builder, FloatBits) -> Value) -> Value {
    let parts = FloatBits::of(b, x);
    let is_subnormal = parts.is_subnormal(b);
    let bits = reading(b, parts);
    bits_where(b, is_subnormal, bits, x)
}
