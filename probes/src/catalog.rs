//! The probes. Each is an exactly defined op, inputs that drivers get wrong, and a workaround.

use vulp_compiler::Target;
use vulp_compiler::ir::{OpKind, Type};

pub(crate) struct Probe {
    pub name: &'static str,
    pub op: OpKind,
    pub ty: Type,
    /// The operands of each case. No result is NaN.
    pub cases: fn() -> Vec<Vec<f64>>,
    pub workaround: &'static str,
    /// Leaves a target alone if it cannot run the workaround.
    pub enable: fn(&mut Target),
    pub is_enabled: fn(&Target) -> bool,
}

/// Probes that share a workaround are neighbours.
pub(crate) const PROBES: [Probe; 7] = [
    Probe {
        name: "fma.f32",
        op: OpKind::Fma,
        ty: Type::F32,
        cases: || lost_by_rounding_twice(f32::EPSILON.into()),
        workaround: "soft-fma",
        enable: |target| target.soft_fma_f32 = true,
        is_enabled: |target| target.soft_fma_f32,
    },
    Probe {
        name: "fma.f64",
        op: OpKind::Fma,
        ty: Type::F64,
        cases: || lost_by_rounding_twice(f64::EPSILON),
        workaround: "soft-fma",
        enable: |target| target.soft_fma_f64 = true,
        is_enabled: |target| target.soft_fma_f64,
    },
    Probe {
        name: "trunc.f64",
        op: OpKind::Trunc,
        ty: Type::F64,
        cases: hard_to_round,
        workaround: "soft-rounding",
        enable: |target| target.soft_rounding = true,
        is_enabled: |target| target.soft_rounding,
    },
    Probe {
        name: "roundeven.f64",
        op: OpKind::RoundEven,
        ty: Type::F64,
        cases: hard_to_round,
        workaround: "soft-rounding",
        enable: |target| target.soft_rounding = true,
        is_enabled: |target| target.soft_rounding,
    },
    Probe {
        name: "sqrt.f32",
        op: OpKind::Sqrt,
        ty: Type::F32,
        // Drivers that get it wrong do so for about one input in ten.
        cases: || (0..1024).map(|k| vec![1.0 + f64::from(k) * 0.002_931]).collect(),
        workaround: "wide-sqrt",
        enable: |target| target.wide_sqrt = target.float64,
        is_enabled: |target| target.wide_sqrt,
    },
    Probe {
        name: "subnormal.f32",
        op: OpKind::MulF,
        ty: Type::F32,
        cases: || across_the_least_normal(f32::MIN_POSITIVE.into()),
        workaround: "",
        enable: |target| target.flushes_f32 = true,
        is_enabled: |_| false,
    },
    Probe {
        name: "subnormal.f64",
        op: OpKind::MulF,
        ty: Type::F64,
        cases: || across_the_least_normal(f64::MIN_POSITIVE),
        workaround: "",
        enable: |target| target.flushes_f64 = true,
        is_enabled: |_| false,
    },
];

fn across_the_least_normal(least: f64) -> Vec<Vec<f64>> {
    vec![vec![least, 0.5], vec![least / 4.0, 8.0], vec![-least / 8.0, 0.5]]
}

/// (1 + kε)(1 − kε) − 1 is −k²ε², all of which is lost if the product is rounded.
fn lost_by_rounding_twice(epsilon: f64) -> Vec<Vec<f64>> {
    let case = |k: i32| {
        let (step, sign) = (f64::from(k) * epsilon, if k % 2 == 0 { -1.0 } else { 1.0 });
        vec![1.0 + step, sign * (1.0 - step), -sign]
    };
    (1..=7).map(case).collect()
}

/// Halves, their neighbours, and fractions too large for an f32 or an `i32`.
fn hard_to_round() -> Vec<Vec<f64>> {
    let halves = [0.5, 1.5, 2.5, 3.5, 16_777_216.5, 16_777_217.5, 4_294_967_297.5, 4_503_599_627_370_495.5_f64];
    let magnitudes = halves.into_iter().flat_map(|half| [half.next_down(), half, half.next_up()]).chain([1e300]);
    magnitudes.flat_map(|magnitude| [vec![magnitude], vec![-magnitude]]).collect()
}
