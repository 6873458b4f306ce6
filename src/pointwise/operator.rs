//! The table of operators, from which a macro makes the enum, its documentation and each operator's row.

use std::fmt;
use std::str::FromStr;

use vulp_ir::Type;

use super::number::Dtype;
use crate::{Element, Error, Result};

/// The `rounding_mode` of `torch.div`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DivRounding {
    /// True division.
    #[default]
    None,
    /// Toward zero.
    Trunc,
    /// Toward negative infinity.
    Floor,
}

/// The `approximate` of `torch.nn.functional.gelu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GeluApproximation {
    /// x·Φ(x), where Φ is the standard normal distribution function.
    #[default]
    None,
    /// ½x·(1 + tanh(√(2/π)·(x + 0.044715x³))).
    Tanh,
}

/// The types that an operator takes, as a set.
type Domain = u8;

const FLOAT: Domain = 1;
const INTEGER: Domain = 2;
const BOOL: Domain = 4;
const NUMBER: Domain = FLOAT | INTEGER;
const BITS: Domain = INTEGER | BOOL;
const ANY: Domain = NUMBER | BOOL;

/// What an operator gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    /// A value of its operands' type, with the same bits as PyTorch's.
    Exact,
    /// The same within a limit in ulp, on floats. Integers are always exact.
    Inexact,
    Bool,
}

/// What the table says of an operator.
struct Row {
    /// The name, and then a dot and the attribute if that is not the default.
    spelling: &'static str,
    description: &'static str,
    arity: usize,
    domain: Domain,
    output: Output,
}

macro_rules! operators {
    ($($variant:ident $(($attribute:ident))? {
        $($($value:ident)? $spelling:literal $arity:literal $domain:ident $output:ident $description:literal),+
    })*) => {
        /// A pointwise operator of PyTorch's ATen, with its attribute. All its operands and its result have one length.
        ///
        /// It is displayed and parsed as `aten.neg` or `aten.div.floor`.
        ///
        /// ```
        /// use vulp::pointwise::{DivRounding, Operator};
        ///
        /// let floor: Operator = "aten.div.floor".parse()?;
        /// assert_eq!((floor, floor.name(), floor.arity()), (Operator::Div(DivRounding::Floor), "div", 2));
        /// assert!(floor.supports::<i32>() && !Operator::Erf.supports::<i32>());
        /// # Ok::<(), vulp::Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Operator {
            $($(#[doc = concat!("`aten.", $spelling, "`: ", $description, ".\n")])+ $variant $(($attribute))?,)*
        }

        const ALL: &[Operator] = &[$($(operators!(@value $variant $($value)?),)+)*];

        impl Operator {
            fn row(self) -> Row {
                match self {
                    $($(operators!(@value $variant $($value)?) => Row {
                        spelling: $spelling,
                        description: $description,
                        arity: $arity,
                        domain: $domain,
                        output: Output::$output,
                    },)+)*
                }
            }
        }
    };
    (@value Div $value:ident) => { Operator::Div(DivRounding::$value) };
    (@value Gelu $value:ident) => { Operator::Gelu(GeluApproximation::$value) };
    (@value $variant:ident) => { Operator::$variant };
}

// Each row has the attribute's value if there is one, the spelling, the arity, the domain, the output and the description.
operators! {
    Neg { "neg" 1 NUMBER Exact "−x" }
    Rsqrt { "rsqrt" 1 FLOAT Inexact "1/√x" }
    Erf { "erf" 1 FLOAT Inexact "the error function" }
    Gelu(GeluApproximation) {
        None "gelu" 1 FLOAT Inexact "x times the standard normal distribution function",
        Tanh "gelu.tanh" 1 FLOAT Inexact "GELU's approximation by tanh"
    }
    Div(DivRounding) {
        None "div" 2 FLOAT Exact "x/y",
        Trunc "div.trunc" 2 NUMBER Exact "x/y rounded toward zero",
        Floor "div.floor" 2 NUMBER Exact "x/y rounded toward negative infinity"
    }
    Pow { "pow" 2 NUMBER Inexact "x to the power y" }
    ClampMin { "clamp_min" 2 NUMBER Exact "the bound y where x is below it, and NaN where either is" }
    ClampMax { "clamp_max" 2 NUMBER Exact "the bound y where x is above it, and NaN where either is" }
    Abs { "abs" 1 NUMBER Exact "the magnitude" }
    Add { "add" 2 ANY Exact "x + y" }
    Sub { "sub" 2 NUMBER Exact "x − y" }
    Mul { "mul" 2 ANY Exact "x·y" }
    Reciprocal { "reciprocal" 1 FLOAT Exact "1/x" }
    Sqrt { "sqrt" 1 FLOAT Exact "√x" }
    Sign { "sign" 1 ANY Exact "−1, 1, or 0 for a zero or NaN" }
    Maximum { "maximum" 2 ANY Exact "the larger, and NaN where either is" }
    Minimum { "minimum" 2 ANY Exact "the smaller, and NaN where either is" }
    Clamp { "clamp" 3 NUMBER Exact "x raised to a lower bound, and then lowered to an upper one" }
    Where { "where" 3 ANY Exact "the second operand where the first, a bool, is true, and the third elsewhere" }
    Fmod { "fmod" 2 NUMBER Exact "the remainder with the sign of x" }
    Remainder { "remainder" 2 NUMBER Exact "the remainder with the sign of y" }
    Floor { "floor" 1 NUMBER Exact "x rounded toward negative infinity" }
    Ceil { "ceil" 1 NUMBER Exact "x rounded toward positive infinity" }
    Round { "round" 1 NUMBER Exact "the nearest integer, and the even one of two" }
    Trunc { "trunc" 1 NUMBER Exact "x rounded toward zero" }
    Relu { "relu" 1 NUMBER Exact "0 where x is negative, and x elsewhere" }
    LeakyRelu { "leaky_relu" 2 FLOAT Exact "x where it is positive, and x times the slope y elsewhere" }
    Hardtanh { "hardtanh" 3 NUMBER Exact "the same as clamp" }
    Sigmoid { "sigmoid" 1 FLOAT Inexact "1/(1 + e^−x)" }
    IsNan { "isnan" 1 ANY Bool "whether x is NaN" }
    IsInf { "isinf" 1 ANY Bool "whether x is infinite" }
    Eq { "eq" 2 ANY Bool "x = y" }
    Ne { "ne" 2 ANY Bool "x ≠ y" }
    Lt { "lt" 2 ANY Bool "x < y" }
    Le { "le" 2 ANY Bool "x ≤ y" }
    Gt { "gt" 2 ANY Bool "x > y" }
    Ge { "ge" 2 ANY Bool "x ≥ y" }
    LogicalNot { "logical_not" 1 ANY Bool "whether x is zero" }
    LogicalAnd { "logical_and" 2 ANY Bool "whether neither is zero" }
    LogicalOr { "logical_or" 2 ANY Bool "whether either is not zero" }
    LogicalXor { "logical_xor" 2 ANY Bool "whether just one is zero" }
    BitwiseNot { "bitwise_not" 1 BITS Exact "each bit flipped" }
    BitwiseAnd { "bitwise_and" 2 BITS Exact "the bits set in both" }
    BitwiseOr { "bitwise_or" 2 BITS Exact "the bits set in either" }
    BitwiseXor { "bitwise_xor" 2 BITS Exact "the bits set in just one" }
    BitwiseLeftShift { "bitwise_left_shift" 2 INTEGER Exact "x shifted left by y bits" }
    BitwiseRightShift { "bitwise_right_shift" 2 INTEGER Exact "x shifted right by y bits, keeping its sign" }
    Exp { "exp" 1 FLOAT Inexact "e^x" }
    Exp2 { "exp2" 1 FLOAT Inexact "2^x" }
    Expm1 { "expm1" 1 FLOAT Inexact "e^x − 1" }
    Log { "log" 1 FLOAT Inexact "the natural logarithm" }
    Log2 { "log2" 1 FLOAT Inexact "the logarithm to base 2" }
    Log10 { "log10" 1 FLOAT Inexact "the logarithm to base 10" }
    Log1p { "log1p" 1 FLOAT Inexact "ln(1 + x)" }
    Sin { "sin" 1 FLOAT Inexact "the sine" }
    Cos { "cos" 1 FLOAT Inexact "the cosine" }
    Tan { "tan" 1 FLOAT Inexact "the tangent" }
    Asin { "asin" 1 FLOAT Inexact "the inverse sine" }
    Acos { "acos" 1 FLOAT Inexact "the inverse cosine" }
    Atan { "atan" 1 FLOAT Inexact "the inverse tangent" }
    Atan2 { "atan2" 2 FLOAT Inexact "the angle of a point, given its ordinate first" }
    Sinh { "sinh" 1 FLOAT Inexact "the hyperbolic sine" }
    Cosh { "cosh" 1 FLOAT Inexact "the hyperbolic cosine" }
    Tanh { "tanh" 1 FLOAT Inexact "the hyperbolic tangent" }
    Asinh { "asinh" 1 FLOAT Inexact "the inverse hyperbolic sine" }
    Acosh { "acosh" 1 FLOAT Inexact "the inverse hyperbolic cosine" }
    Atanh { "atanh" 1 FLOAT Inexact "the inverse hyperbolic tangent" }
}

impl Operator {
    /// Every operator, with every value of its attribute.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    /// The operators that `T` implements.
    pub fn table<T: Element>() -> impl Iterator<Item = Self> {
        Self::all().filter(|operator| operator.supports::<T>())
    }

    /// Its name in ATen, without its attribute: `div` for all three divisions.
    pub fn name(self) -> &'static str {
        let spelling = self.row().spelling;
        spelling.split_once('.').map_or(spelling, |(name, _)| name)
    }

    /// What it computes, in a few words. The operands are x and y.
    pub fn description(self) -> &'static str {
        self.row().description
    }

    /// How many operands it takes. A bound or a slope is one of them.
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// Whether its result is a `bool`, whatever the type of its operands.
    pub fn is_test(self) -> bool {
        self.row().output == Output::Bool
    }

    /// Whether it gives PyTorch's bits for floats, as every operator does for integers. The others have a limit in ulp.
    pub fn is_exact(self) -> bool {
        self.row().output != Output::Inexact
    }

    /// Whether `T` implements it: `T` is a float, `i32`, `i64` or `bool`, and PyTorch takes it without promoting it.
    pub fn supports<T: Element>(self) -> bool {
        self.takes(Dtype::of::<T>())
    }

    /// [`supports`](Self::supports), for a type that is known only at run time.
    pub(super) fn takes(self, dtype: Dtype) -> bool {
        let domain = match dtype.ty {
            Type::F16 | Type::BF16 | Type::F32 | Type::F64 => FLOAT,
            Type::I32 | Type::I64 if dtype.is_signed => INTEGER,
            Type::I1 => BOOL,
            _ => 0,
        };
        self.row().domain & domain != 0
    }

    /// For an error: the types that implement it.
    pub(super) fn type_names(self) -> String {
        let names = [(FLOAT, "f16, bf16, f32, f64"), (INTEGER, "i32, i64"), (BOOL, "bool")];
        let taken = names.into_iter().filter(|(domain, _)| self.row().domain & domain != 0);
        taken.map(|(_, names)| names).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("aten.{}", self.row().spelling))
    }
}

impl FromStr for Operator {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|operator| name.strip_prefix("aten.") == Some(operator.row().spelling)).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|operator| operator.to_string()).collect();
            Error::invalid(format!("there is no pointwise operator `{name}`. There are: {}", known.join(", ")))
        })
    }
}
