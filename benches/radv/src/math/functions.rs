//! The functions that are measured, their ordinary arguments, and what AMD's own cost.

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type;

use crate::Result;

/// A function to measure.
pub struct MathFunction {
    pub op: OpKind,
    /// Each argument is drawn evenly from its range.
    pub ranges: &'static [(f64, f64)],
    /// The slots in f32 and f64 of OCML 6.4, the math library of AMD's ROCm, as LLVM 22 compiles it for gfx1030.
    pub ocml: Option<[u32; 2]>,
}

const ANGLES: (f64, f64) = (-100.0, 100.0);
const POSITIVE: (f64, f64) = (0.001, 1000.0);
const UNIT: (f64, f64) = (-1.0, 1.0);
const FOUR: (f64, f64) = (-4.0, 4.0);
const TEN: (f64, f64) = (-10.0, 10.0);

const fn compared(op: OpKind, ranges: &'static [(f64, f64)], ocml: [u32; 2]) -> MathFunction {
    MathFunction { op, ranges, ocml: Some(ocml) }
}

const fn alone(op: OpKind, ranges: &'static [(f64, f64)]) -> MathFunction {
    MathFunction { op, ranges, ocml: None }
}

/// Division, the square root, and every function whose result may be inexact.
pub const FUNCTIONS: &[MathFunction] = &[
    compared(Sin, &[ANGLES], [23, 664]),
    compared(Exp, &[(-80.0, 80.0)], [16, 307]),
    compared(Log, &[POSITIVE], [15, 1223]),
    compared(Tanh, &[FOUR], [32, 2230]),
    compared(Erf, &[FOUR], [33, 916]),
    compared(Pow, &[(0.01, 50.0), TEN], [199, 2479]),
    compared(Atan2, &[TEN, TEN], [43, 723]),
    compared(Acos, &[UNIT], [22, 876]),
    compared(Rsqrt, &[POSITIVE], [9, 114]),
    compared(Sqrt, &[POSITIVE], [19, 228]),
    compared(DivF, &[TEN, POSITIVE], [14, 176]),
    alone(Cos, &[ANGLES]),
    alone(Tan, &[ANGLES]),
    alone(Asin, &[UNIT]),
    alone(Atan, &[TEN]),
    alone(Sinh, &[TEN]),
    alone(Cosh, &[TEN]),
    alone(Asinh, &[TEN]),
    alone(Acosh, &[(1.0, 10.0)]),
    alone(Atanh, &[UNIT]),
    alone(Exp2, &[(-100.0, 100.0)]),
    alone(ExpM1, &[FOUR]),
    alone(Log2, &[POSITIVE]),
    alone(Log10, &[POSITIVE]),
    alone(Log1p, &[(-0.9, 4.0)]),
    alone(Hypot, &[TEN, TEN]),
    alone(Cbrt, &[(-1000.0, 1000.0)]),
    alone(Erfc, &[FOUR]),
    alone(Lgamma, &[(0.1, 20.0)]),
    alone(Tgamma, &[(0.1, 20.0)]),
    alone(Exp10, &[(-30.0, 30.0)]),
    alone(SinPi, &[TEN]),
    alone(CosPi, &[TEN]),
    alone(ErfInv, &[UNIT]),
    alone(ErfcInv, &[(0.0, 2.0)]),
    alone(NormCdf, &[FOUR]),
    alone(NormCdfInv, &[(0.0, 1.0)]),
];

impl MathFunction {
    /// The function of this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = FUNCTIONS.iter().find(|function| function.name() == name);
        found.ok_or_else(|| {
            let known = Vec::from_iter(FUNCTIONS.iter().map(Self::name)).join(", ");
            format!("there is no function `{name}`. There are: {known}").into()
        })
    }

    /// Its name in C, or `div`.
    pub fn name(&self) -> &'static str {
        self.op.c_name().unwrap_or("div")
    }

    /// OCML's slots for a `ty`, if they are known.
    pub fn ocml_slots(&self, ty: Type) -> Option<u32> {
        self.ocml.map(|[single, double]| if ty == Type::F64 { double } else { single })
    }
}
