//! The probes. Each is something exactly defined to compute, inputs that drivers get wrong, and a workaround.

use vulp_ir::Type::{F16, F32, F64, I32};
use vulp_ir::{OpKind, Type};

use crate::expressions::*;
use crate::operands::*;
use crate::probe::{Probe, Stage, Subject};
use crate::workarounds::*;

// What a right driver does, for the probes that come in several types.
const FUSED: &str = "a·b + c rounds once";
const ROOT: &str = "√x is correctly rounded";
const QUOTIENT: &str = "a / b is correctly rounded";
const SUBNORMAL: &str = "subnormals are kept";
const SIGN: &str = "a rounding to zero keeps its sign";
const ZERO: &str = "arithmetic on a literal zero is not folded wrongly";
const PRODUCT_SIGN: &str = "a product that is zero has its sign";
const NEGATIVE_ROOT: &str = "the root of a negative number is NaN";
const SPECIAL_SUM: &str = "sums and products are right for 0, ∞ and NaN";
const SPECIAL_QUOTIENT: &str = "quotients are right for 0, ∞ and NaN";
const SPECIAL_ROOT: &str = "roots are right for 0, ∞ and NaN";
const SPECIAL_FMA: &str = "a·b + c is right for 0, ∞ and NaN";
const SPECIAL_ROUNDING: &str = "roundings are right for 0, ∞ and NaN";
const SPECIAL_SIGN: &str = "|x| and −x are right for 0, ∞ and NaN";
const SPECIAL_COMPARISON: &str = "comparisons are right for 0, ∞ and NaN";
const SUBNORMAL_SUM: &str = "sums, FMAs and comparisons flush only if products do";
const SUBNORMAL_QUOTIENT: &str = "quotients lose subnormals only by flushing";
const SUBNORMAL_ROOT: &str = "roots lose subnormals only by flushing";
const SUBNORMAL_ROUNDING: &str = "roundings lose subnormals only by flushing";

/// Each row has the fields of a [`Probe`], in order.
macro_rules! probes {
    ($($name:literal, $tests:expr, $op:ident, $ty:ident, $stage:ident, $subject:ident($detail:expr), $workaround:ident;)*) => {
        /// Every probe.
        pub const PROBES: &[Probe] = &[$(Probe {
            name: $name,
            tests: $tests,
            op: OpKind::$op,
            ty: $ty,
            stage: Stage::$stage,
            subject: Subject::$subject($detail),
            workaround: &$workaround,
        }),*];
    };
}

probes! {
    "fma.f32", FUSED, Fma, F32, Second, Op(lost_by_rounding_twice), SOFT_FMA;
    "fma.f64", FUSED, Fma, F64, Second, Op(lost_by_rounding_twice), SOFT_FMA;
    "trunc.f64", "trunc drops any fraction", Trunc, F64, Second, Op(hard_to_round), SOFT_ROUNDING;
    "roundeven.f64", "halves round to even", RoundEven, F64, Second, Op(hard_to_round), SOFT_ROUNDING;
    "ceil.f64", "ceil rounds any fraction up", Ceil, F64, Second, Op(hard_to_round), SOFT_ROUNDING;
    "floor.f32", "the four roundings are right", Floor, F32, Second, Ops(ROUNDINGS), SOFT_FLOOR;
    "floor.f64", "floor rounds any fraction down", Floor, F64, Second, Op(hard_to_round), SOFT_FLOOR;
    "chain.fma.f32", "FMAs in a row are not rearranged", Fma, F32, First, Expressions(&FMA_CHAINS), SOFT_FMA;
    "round.f16", "f16 sums, products and conversions are IEEE's", MulF, F16, Second, Expressions(&HALVES), SOFT_FLOAT16;
    "subnormal.f16", SUBNORMAL, MulF, F16, Second, Expressions(&TINY_HALVES), SOFT_FLOAT16;
    "subnormal.f16.pairs", "and so where no operand is a constant", MulF, F16, Second, Ops(SUBNORMAL_HALVES), SOFT_FLOAT16;
    "sqrt.f32", ROOT, Sqrt, F32, Second, Op(radicands), WIDE_SQRT;
    "sqrt.f64", ROOT, Sqrt, F64, Second, Op(radicands), WIDE_SQRT;
    "div.f32", QUOTIENT, DivF, F32, Second, Op(fractions), WIDE_DIVISION;
    "div.f64", QUOTIENT, DivF, F64, Second, Op(fractions), WIDE_DIVISION;
    "rough.sqrt.f64", "√x has 40 bits or more", Sqrt, F64, Second, Roughly(radicands), TWO_STEP_SQRT;
    "rough.div.f64", "a / b has 40 bits or more", DivF, F64, Second, Roughly(moderate_fractions), TWO_STEP_DIVISION;
    "rem.i32", "a % b has the sign of a", RemSI, I32, Second, Op(of_either_sign), SOFT_REMAINDER;
    "negative.sqrt.f32", NEGATIVE_ROOT, Sqrt, F32, First, Op(negatives), GUARD_ROOTS;
    "negative.sqrt.f64", NEGATIVE_ROOT, Sqrt, F64, First, Op(negatives), GUARD_ROOTS;
    "sign.trunc.f32", SIGN, Trunc, F32, First, Op(just_below_zero), COPY_SIGN;
    "sign.trunc.f64", SIGN, Trunc, F64, First, Op(just_below_zero), COPY_SIGN;
    "sign.ceil.f32", SIGN, Ceil, F32, First, Op(just_below_zero), COPY_SIGN;
    "sign.ceil.f64", SIGN, Ceil, F64, First, Op(just_below_zero), COPY_SIGN;
    "sign.mul.f32", PRODUCT_SIGN, MulF, F32, First, Ops(ZERO_PRODUCTS), SIGN_PRODUCTS;
    "sign.mul.f64", PRODUCT_SIGN, MulF, F64, First, Ops(ZERO_PRODUCTS), SIGN_PRODUCTS;
    "special.add.f32", SPECIAL_SUM, AddF, F32, First, Ops(SPECIAL_SUMS), GUARD_SUMS;
    "special.add.f64", SPECIAL_SUM, AddF, F64, First, Ops(SPECIAL_SUMS), GUARD_SUMS;
    "special.div.f32", SPECIAL_QUOTIENT, DivF, F32, First, Op(special_pairs), GUARD_QUOTIENTS;
    "special.div.f64", SPECIAL_QUOTIENT, DivF, F64, First, Op(special_pairs), GUARD_QUOTIENTS;
    "special.sqrt.f32", SPECIAL_ROOT, Sqrt, F32, First, Op(specials), GUARD_SPECIAL_ROOTS;
    "special.sqrt.f64", SPECIAL_ROOT, Sqrt, F64, First, Op(specials), GUARD_SPECIAL_ROOTS;
    "special.fma.f32", SPECIAL_FMA, Fma, F32, First, Op(special_triples), GUARD_FMAS;
    "special.fma.f64", SPECIAL_FMA, Fma, F64, First, Op(special_triples), GUARD_FMAS;
    "special.round.f32", SPECIAL_ROUNDING, Floor, F32, First, Ops(SPECIAL_ROUNDINGS), GUARD_ROUNDINGS;
    "special.round.f64", SPECIAL_ROUNDING, Floor, F64, First, Ops(SPECIAL_ROUNDINGS), GUARD_ROUNDINGS;
    "special.abs.f32", SPECIAL_SIGN, AbsF, F32, First, Ops(SPECIAL_SIGNS), SIGNS_ON_BITS;
    "special.abs.f64", SPECIAL_SIGN, AbsF, F64, First, Ops(SPECIAL_SIGNS), SIGNS_ON_BITS;
    "special.compare.f32", SPECIAL_COMPARISON, CmpF, F32, First, Ops(SPECIAL_COMPARISONS), GUARD_COMPARISONS;
    "special.compare.f64", SPECIAL_COMPARISON, CmpF, F64, First, Ops(SPECIAL_COMPARISONS), GUARD_COMPARISONS;
    "special.convert.f64", "conversions are right for 0, ∞ and NaN", TruncF, F64, First, Expressions(&SPECIAL_NARROWINGS), GUARD_CONVERSIONS;
    "special.subgroup.f32", "a subgroup's sum and product keep ∞ and NaN", SubgroupReduce, F32, Second, Expressions(&SUBGROUP_SPECIALS), SOFT_SUBGROUP_SUMS;
    "rejoin.i32", "lanes come together after a loop", SubgroupReduce, I32, Second, Expressions(&REJOINING), SINGLE_LANES;
    "narrow.f64", "a conversion to f32 and back is not dropped", TruncF, F64, Second, Expressions(&NARROWINGS), HIDE_CONVERSIONS;
    "zero.f32", ZERO, MulF, F32, Second, Expressions(&LITERAL_ZEROS), HIDE_ZEROS;
    "zero.f64", ZERO, MulF, F64, Second, Expressions(&LITERAL_ZEROS), HIDE_ZEROS;
    "derived.f32", "nor is that on a zero that the driver works out", MulF, F32, Second, Expressions(&DERIVED_ZEROS), HIDE_SOURCES;
    "convert.u32", "a u32 rounds once to f32", UIToFP, I32, Second, Expressions(&LARGE_WORDS), CONVERT_IN_HALVES;
    "extend.i32", "a widened i32 compares rightly", ExtSI, I32, Second, Expressions(&WIDENED), UNSIGNED_EXTENSION;
    "loop.long", "a long loop runs to its end", While, I32, Second, Expressions(&LONG_LOOP), CHECK_LOOPS;
    "loop.exit", "a lane keeps what it left a loop with", While, I32, Second, Expressions(&LOADING_LOOP), CARRY_LOOP_EXITS;
    "subnormal.div.f32", SUBNORMAL_QUOTIENT, DivF, F32, Third, Op(subnormal_quotients), SCALE_QUOTIENTS;
    "subnormal.div.f64", SUBNORMAL_QUOTIENT, DivF, F64, Third, Op(subnormal_quotients), SCALE_QUOTIENTS;
    "subnormal.sqrt.f32", SUBNORMAL_ROOT, Sqrt, F32, Third, Op(subnormals), SCALE_ROOTS;
    "subnormal.sqrt.f64", SUBNORMAL_ROOT, Sqrt, F64, Third, Op(subnormals), SCALE_ROOTS;
    "subnormal.round.f32", SUBNORMAL_ROUNDING, Floor, F32, Third, Ops(SUBNORMAL_ROUNDINGS), ROUND_SUBNORMALS;
    "subnormal.round.f64", SUBNORMAL_ROUNDING, Floor, F64, Third, Ops(SUBNORMAL_ROUNDINGS), ROUND_SUBNORMALS;
    "subnormal.convert.f64", "conversions lose subnormals only by flushing", TruncF, F64, Third, Expressions(&TINY_NARROWINGS), SCALE_CONVERSIONS;
    "subnormal.f32", SUBNORMAL, MulF, F32, Second, Ops(SUBNORMAL_PRODUCTS), WATCH_SUBNORMALS;
    "subnormal.f64", SUBNORMAL, MulF, F64, Second, Ops(SUBNORMAL_PRODUCTS), WATCH_SUBNORMALS;
    "subnormal.add.f32", SUBNORMAL_SUM, MulF, F32, Last, Ops(SUBNORMAL_SUMS), WATCH_SUBNORMALS;
    "subnormal.add.f64", SUBNORMAL_SUM, MulF, F64, Last, Ops(SUBNORMAL_SUMS), WATCH_SUBNORMALS;
}

/// (1 + kε)(1 − kε) − 1 is −k²ε², all of which is lost if the product is rounded.
fn lost_by_rounding_twice(ty: Type) -> Vec<Vec<f64>> {
    let case = |k: i32| {
        let step = f64::from(k) * ty.epsilon();
        let sign = if k % 2 == 0 { -1.0 } else { 1.0 };
        vec![1.0 + step, sign * (1.0 - step), -sign]
    };
    (1..=7).map(case).collect()
}

/// Halves, their neighbours, and fractions too large for an f32 or an `i32`.
pub(crate) fn hard_to_round(ty: Type) -> Vec<Vec<f64>> {
    let halves = [0.5, 1.5, 2.5, 3.5, 16_777_216.5, 16_777_217.5, 4_294_967_297.5, 4_503_599_627_370_495.5];
    let with_neighbours = |half| {
        let bits = ty.float_bits(half);
        [bits, bits - 1, bits + 1].map(|bits| ty.float(bits))
    };
    let magnitudes = halves.into_iter().flat_map(with_neighbours).chain([4_194_304.5, 1e30]);
    magnitudes.flat_map(|magnitude| [vec![magnitude], vec![-magnitude]]).collect()
}

/// Spread evenly from 1 to 4. Drivers that get a root or a quotient wrong do so for about one input in ten.
fn spread() -> impl Iterator<Item = f64> {
    (1..=1024).map(|k| 1.0 + f64::from(k) * 0.002_929)
}

/// Ordinary numbers, and the floats next to 1 and 4, whose roots are all but ties.
fn radicands(ty: Type) -> Vec<Vec<f64>> {
    let near_ties = (1..16).flat_map(|k| [1.0 + f64::from(k) * ty.epsilon(), 4.0 - 2.0 * f64::from(k) * ty.epsilon()]);
    [2.0].into_iter().chain(spread()).chain(near_ties).map(|x| vec![x]).collect()
}

/// Ordinary quotients of either sign, and some that are all but ties.
fn moderate_fractions(ty: Type) -> Vec<Vec<f64>> {
    let usual = spread().map(|x| vec![if x < 2.5 { x } else { -x }, -1.0 - (x * 1009.0).fract()]);
    let near_ties = (1..16).map(|k| vec![1.0, 2.0 - f64::from(k) * ty.epsilon()]);
    [vec![1.0, 3.0]].into_iter().chain(usual).chain(near_ties).collect()
}

/// Those, and divisors whose reciprocals are subnormal.
fn fractions(ty: Type) -> Vec<Vec<f64>> {
    let huge = spread().take(8).map(|x| vec![x * 1024.0, 3.0 / ty.smallest_normal()]);
    moderate_fractions(ty).into_iter().chain(huge).collect()
}

/// Vulkan leaves the remainder of a negative operand undefined, but it is safe to compute. A divisor of 0 and an
/// overflow are not, and are left out.
fn of_either_sign(_: Type) -> Vec<Vec<f64>> {
    let dividends = [-7.0, 7.0, -8.0, -1.0, f64::from(i32::MIN), f64::from(i32::MAX)];
    dividends.into_iter().flat_map(|a| [3.0, -3.0, 2.0, -4.0, 1000.0].map(|b| vec![a, b])).collect()
}

/// Each rounds up to −0.
fn just_below_zero(_: Type) -> Vec<Vec<f64>> {
    [-0.5, -0.0, -0.9375, -1e-20].map(|x| vec![x]).into()
}
