//! The probes. Each is an exactly defined op, inputs that drivers get wrong, and a workaround.

use vulp_compiler::Target;
use vulp_ir::Type::{F32, F64, I32};
use vulp_ir::eval::evaluate;
use vulp_ir::{Attr, OpKind, Type};

use crate::workarounds::*;

/// One question for a driver.
pub struct Probe {
    pub name: &'static str,
    /// What a right driver does.
    pub tests: &'static str,
    pub op: OpKind,
    pub ty: Type,
    /// The operands of each case. No result is NaN.
    cases: fn(Type) -> Vec<Vec<f64>>,
    pub(crate) workaround: &'static Workaround,
}

const FUSED: &str = "a·b + c rounds once";
const ROOT: &str = "√x is correctly rounded";
const QUOTIENT: &str = "a / b is correctly rounded";
const SUBNORMAL: &str = "subnormals are kept";
const SIGN: &str = "a rounding to zero keeps its sign";

macro_rules! probes {
    ($($name:literal, $tests:expr, $op:ident, $ty:ident, $cases:ident, $workaround:ident;)*) => {
        /// A repair may need those before it. Probes that share a workaround are neighbours.
        pub const PROBES: &[Probe] =
            &[$(Probe { name: $name, tests: $tests, op: OpKind::$op, ty: $ty, cases: $cases, workaround: &$workaround }),*];
    };
}

probes! {
    "fma.f32", FUSED, Fma, F32, lost_by_rounding_twice, SOFT_FMA;
    "fma.f64", FUSED, Fma, F64, lost_by_rounding_twice, SOFT_FMA;
    "trunc.f64", "trunc drops any fraction", Trunc, F64, hard_to_round, SOFT_ROUNDING;
    "roundeven.f64", "halves round to even", RoundEven, F64, hard_to_round, SOFT_ROUNDING;
    "sqrt.f32", ROOT, Sqrt, F32, radicands, WIDE_SQRT;
    "sqrt.f64", ROOT, Sqrt, F64, radicands, WIDE_SQRT;
    "div.f32", QUOTIENT, DivF, F32, fractions, WIDE_DIVISION;
    "div.f64", QUOTIENT, DivF, F64, fractions, WIDE_DIVISION;
    "rem.i32", "a % b has the sign of a", RemSI, I32, of_either_sign, SOFT_REMAINDER;
    "sign.trunc.f32", SIGN, Trunc, F32, just_below_zero, COPY_SIGN;
    "sign.trunc.f64", SIGN, Trunc, F64, just_below_zero, COPY_SIGN;
    "sign.ceil.f32", SIGN, Ceil, F32, just_below_zero, COPY_SIGN;
    "sign.ceil.f64", SIGN, Ceil, F64, just_below_zero, COPY_SIGN;
    "subnormal.f32", SUBNORMAL, MulF, F32, across_the_least_normal, STRICT;
    "subnormal.f64", SUBNORMAL, MulF, F64, across_the_least_normal, STRICT;
}

/// Some faults show only in vectorised code, so each probe fills at least this many invocations.
const INVOCATIONS: usize = 256;

impl Probe {
    /// The bits of each invocation's operands.
    pub fn rows(&self) -> Vec<Vec<u64>> {
        let (ty, cases) = (self.ty, (self.cases)(self.ty));
        let bits = |&x: &f64| if ty.is_float() { ty.float_bits(x) } else { x as i64 as u64 & ty.mask() };
        cases.iter().cycle().take(cases.len().max(INVOCATIONS)).map(|case| case.iter().map(bits).collect()).collect()
    }

    /// The same, an operand at a time.
    pub fn columns(&self) -> Vec<Vec<u64>> {
        let rows = self.rows();
        (0..rows[0].len()).map(|place| rows.iter().map(|row| row[place]).collect()).collect()
    }

    /// The bits of each invocation's right result.
    pub fn expected(&self) -> Vec<u64> {
        let right = |row: &Vec<u64>| evaluate(self.op, &Attr::None, row, self.ty, self.ty);
        self.rows().iter().map(|row| right(row).expect("a probe's op is exactly defined")).collect()
    }

    pub fn runs_on(&self, device: &Target) -> bool {
        self.ty != F64 || device.features.float64
    }

    /// `device`, with no help for this op.
    pub fn bare(&self, device: &Target) -> Target {
        let mut bare = *device;
        *(self.workaround.switch)(&mut bare, self.ty) = false;
        bare
    }

    /// A number of its type, in the shortest form that reads back exactly.
    pub fn show(&self, bits: u64) -> String {
        match self.ty {
            F32 => format!("{:?}", f32::from_bits(bits as u32)),
            F64 => format!("{:?}", f64::from_bits(bits)),
            ty => ty.signed(bits).to_string(),
        }
    }

    /// Its op on these operands, as a reader would write it.
    pub fn formula(&self, row: &[u64]) -> String {
        let operands: Vec<_> = row.iter().map(|&bits| self.show(bits)).collect();
        match self.op {
            OpKind::MulF => operands.join(" * "),
            OpKind::DivF => operands.join(" / "),
            OpKind::RemSI => operands.join(" % "),
            op => format!("{}({})", op.c_name().unwrap_or(op.name()), operands.join(", ")),
        }
    }
}

/// (1 + kε)(1 − kε) − 1 is −k²ε², all of which is lost if the product is rounded. Vulkan also lets `Fma` ignore
/// infinities and the sign of zero, in every mode.
fn lost_by_rounding_twice(ty: Type) -> Vec<Vec<f64>> {
    let case = |k: i32| {
        let (step, sign) = (f64::from(k) * ty.epsilon(), if k % 2 == 0 { -1.0 } else { 1.0 });
        vec![1.0 + step, sign * (1.0 - step), -sign]
    };
    (1..=7).map(case).chain([vec![-0.0, 1.0, -0.0], vec![f64::INFINITY, -2.0, 1.0]]).collect()
}

/// Halves, their neighbours, and fractions too large for an f32 or an `i32`.
fn hard_to_round(_: Type) -> Vec<Vec<f64>> {
    let halves = [0.5, 1.5, 2.5, 3.5, 16_777_216.5, 16_777_217.5, 4_294_967_297.5, 4_503_599_627_370_495.5_f64];
    let magnitudes = halves.into_iter().flat_map(|half| [half, half.next_down(), half.next_up()]).chain([1e300]);
    magnitudes.flat_map(|magnitude| [vec![magnitude], vec![-magnitude]]).collect()
}

/// Spread evenly from 1 to 4. Drivers that get a root or a quotient wrong do so for about one input in ten.
fn spread() -> impl Iterator<Item = f64> {
    (1..=1024).map(|k| 1.0 + f64::from(k) * 0.002_929)
}

/// The floats next to 1 and 4, whose roots are all but ties, come next. The last are those that Vulkan lets `Sqrt`
/// ignore in every mode.
fn radicands(ty: Type) -> Vec<Vec<f64>> {
    let near_ties = (1..16).flat_map(|k| [1.0 + f64::from(k) * ty.epsilon(), 4.0 - 2.0 * f64::from(k) * ty.epsilon()]);
    [2.0].into_iter().chain(spread()).chain(near_ties).chain([0.0, -0.0, f64::INFINITY]).map(|x| vec![x]).collect()
}

/// With quotients that are all but ties, and divisors whose reciprocals are subnormal.
fn fractions(ty: Type) -> Vec<Vec<f64>> {
    let usual = spread().map(|x| vec![x, -1.0 - (x * 1009.0).fract()]);
    let near_ties = (1..16).map(|k| vec![1.0, 2.0 - f64::from(k) * ty.epsilon()]);
    let huge = spread().take(8).map(|x| vec![x * 1024.0, 3.0 / ty.smallest_normal()]);
    [vec![1.0, 3.0]].into_iter().chain(usual).chain(near_ties).chain(huge).collect()
}

/// Vulkan gives these no result, but only 0 and an overflow, which are left out, would be undefined behaviour.
fn of_either_sign(_: Type) -> Vec<Vec<f64>> {
    let dividends = [-7.0, 7.0, -8.0, -1.0, f64::from(i32::MIN), f64::from(i32::MAX)];
    dividends.into_iter().flat_map(|a| [3.0, -3.0, 2.0, -4.0, 1000.0].map(|b| vec![a, b])).collect()
}

fn just_below_zero(_: Type) -> Vec<Vec<f64>> {
    [-0.5, -0.0, -0.9375, -1e-20].map(|x| vec![x]).into()
}

fn across_the_least_normal(ty: Type) -> Vec<Vec<f64>> {
    let least = ty.smallest_normal();
    vec![vec![least, 0.5], vec![least / 4.0, 8.0], vec![-least / 8.0, 0.5]]
}
