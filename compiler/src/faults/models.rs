//! The faults that can be injected, and what those of ordinary operands do to an instruction.

use vulp_ir::OpKind::*;
use vulp_ir::Type::{F32, F64, I32};
use vulp_ir::{Attr, Builder, FloatPredicate, IntPredicate, Value, Values};

use super::operands::*;
use super::worst_errors::{highest_error, lowest_error};
use super::{Model, Site};
use crate::float_bits::{FloatBits, bits_where};

macro_rules! faults {
    ($($name:literal $model:ident;)*) => {
        /// The faults that can be injected.
        pub const FAULT_NAMES: &[&str] = &[$($name),*];
        pub(super) const MODELS: &[Model] = &[$($model),*];
    };
}

// Those that put another instruction in the place of one come first, so that the rest add to them.
faults! {
    "unsigned-remainder" unsigned_remainder;
    "unfused-fma" unfused_fma;
    "reordered-fma" reordered_fma;
    "truncating-floor" truncating_floor;
    "dropped-conversion" dropped_conversion;
    "diverged-lanes" diverged_lanes;
    "inexact" inexact;
    "highest-error" highest_error;
    "lowest-error" lowest_error;
    "single-precision" single_precision;
    "unsigned-rounding" unsigned_rounding;
    "unsigned-product" unsigned_product;
    "negative-root" negative_root;
    "special-sum" special_sum;
    "special-quotient" special_quotient;
    "special-root" special_root;
    "special-fma" special_fma;
    "special-rounding" special_rounding;
    "special-abs" special_abs;
    "special-comparison" special_comparison;
    "special-conversion" special_conversion;
    "special-subgroup" special_subgroup;
    "subnormal-quotient" subnormal_quotient;
    "subnormal-root" subnormal_root;
    "subnormal-rounding" subnormal_rounding;
    "subnormal-conversion" subnormal_conversion;
    "flushed-f16" flushed_f16;
    "flushed" flushed;
}

fn unfused_fma(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    (site.op.kind == Fma).then(|| {
        let product = b.apply(MulF, &site.operands[..2]);
        b.apply(AddF, &[product, site.operands[2]])
    })
}

/// In f32, a·b + (c·d + e) is computed as c·d + (a·b + e).
fn reordered_fma(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let outer = (site.op.kind == Fma && b.ty(site.result) == F32).then_some(site.operands)?;
    let inner = Values::from_slice(b.operands_of(outer[2], Fma)?);
    let first = b.apply(Fma, &[outer[0], outer[1], inner[2]]);
    Some(b.apply(Fma, &[inner[0], inner[1], first]))
}

/// `floor` takes a negative number toward zero, unless it is above −1.
fn truncating_floor(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let x = (site.op.kind == Floor).then(|| site.operands[0])?;
    let magnitude = b.apply(AbsF, &[x]);
    let whole = b.apply(Floor, &[magnitude]);
    let truncated = b.apply(NegF, &[whole]);
    let is_affected = b.cmpf_constant(FloatPredicate::OLT, x, -1.0);
    Some(b.select(is_affected, truncated, site.result))
}

/// An f64 that is converted to f32 and back stays as it was.
fn dropped_conversion(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let narrow = (site.op.kind == ExtF && b.ty(site.result) == F64).then(|| site.operands[0])?;
    b.operand_of(narrow, TruncF).filter(|&wide| b.ty(wide) == F64)
}

/// After the first loop of a kernel, odd and even lanes vote and combine apart.
fn diverged_lanes(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    if !matches!(site.op.kind, SubgroupReduce | SubgroupScan | SubgroupBallot) {
        return None;
    }
    site.kernel.all_ops().take_while(|&op| !std::ptr::eq(op, site.op)).find(|op| op.kind == While)?;

    let ty = b.ty(site.result);
    let lane = b.single(LaneId, &[], Attr::None, I32);
    let parity = b.with_constant(AndI, lane, 1);
    let is_even = b.cmpi_constant(IntPredicate::Eq, parity, 0);
    let [even, odd] = [(); 2].map(|()| {
        b.region(&[], |b, _| Ok(Values::from_slice(&[b.single(site.op.kind, site.operands, site.op.attr.clone(), ty)])))
    });
    Some(b.branch(is_even, even.ok()?, odd.ok()?)[0])
}

/// An f64 root or quotient has only 21 bits, which is about what Vulkan promises.
fn single_precision(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let right = (matches!(site.kind, Sqrt | DivF) && b.ty(site.result) == F64).then_some(site.result)?;
    let parts = FloatBits::of(b, right);
    let rough = b.with_constant(AndI, parts.bits, u64::MAX << 31);
    let is_nan = parts.is_nan(b);
    let is_subnormal = parts.is_subnormal(b);
    let is_kept = b.apply(OrI, &[is_nan, is_subnormal]);
    let is_rough = b.not(is_kept);
    Some(bits_where(b, is_rough, rough, right))
}

/// A root or quotient is from two ulp low to one high, by its own bits.
fn inexact(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let right = matches!(site.kind, Sqrt | DivF).then_some(site.result)?;
    let ty = b.ty(right);
    let bits = b.bits_of(right);
    let noise = b.with_constant(AndI, bits, 3);
    let noise = b.with_constant(SubI, noise, 2);
    let moved = b.apply(AddI, &[bits, noise]);
    let moved = b.convert(Bitcast, moved, ty);
    let size = b.apply(AbsF, &[right]);
    let within = [(FloatPredicate::OGT, 4.0 * ty.smallest_normal()), (FloatPredicate::OLT, 1.0 / ty.smallest_normal())];
    let within = within.map(|(predicate, bound)| b.cmpf_constant(predicate, size, bound));
    let is_ordinary = b.apply(AndI, &within);
    Some(b.select(is_ordinary, moved, right))
}

fn unsigned_remainder(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    (site.op.kind == RemSI).then(|| b.apply(RemUI, site.operands))
}
