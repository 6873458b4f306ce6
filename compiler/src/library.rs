//! The code that the compiler takes from outside: math functions and software arithmetic.

use std::sync::Arc;

use vulp_ir::{Function, OpKind, Type};

use crate::Target;

/// What a [`MathLibrary`] can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// An op that no instruction computes well enough: an inexact function, `arith.remf`, `math.ipowi`, `math.fpowi`
    /// with an exponent as wide as its base, and `math.fma`, `arith.divf` and `math.sqrt` where the driver's are wrong.
    /// `vulp.product_error` has no instruction at all.
    ///
    /// For a 16-bit float, `arith.extf` takes its bits in an `i32` to an f32, and `arith.truncf` does the reverse. Its
    /// `math.fma` takes three f32s to an f64 that is rounded to odd.
    ///
    /// An inexact function of a shorter float takes f32s, and gives one that is then rounded to that float.
    Op(OpKind),
    /// The same, for an inexact function that must be the `native` library's.
    Native(OpKind),
    /// f64 arithmetic, a conversion or `arith.divui`, in integers. Floats are passed as their bits, integers are
    /// unsigned `i64`s, and a conversion from one is asked for by its float type.
    Soft(OpKind),
    /// A sum, product, quotient, root, `math.floor`, `math.ceil` or conversion between f32 and f64 that is right for subnormals,
    /// on a device that flushes them. It is asked for by its operands' type.
    Subnormal(OpKind),
    /// Arithmetic on pairs of f32, each packed in an `i64`. `arith.truncf` makes a pair from the bits
    /// of an f64, and `arith.extf` does the reverse.
    DoubleFloat(OpKind),
    /// `fma`, with a fourth operand that is a [`Rounding`](vulp_ir::Rounding), or [`Self::TO_ODD`].
    RoundedFma,
    /// The magnitude of a float that is not NaN, as the bits of a narrower one. The other operands are that format's
    /// bits of fraction, bias and largest magnitude, and a rounding.
    Narrow,
    /// A short polynomial for an f32 function, which needs no loop or table.
    Approximation(OpKind),
}

impl Routine {
    /// A rounding mode beyond the IR's own: towards zero, with the last bit set if the result is inexact. A later
    /// rounding to a narrower type then gives what one rounding would have.
    pub const TO_ODD: u64 = 5;
}

/// Supplies the bodies that the compiler inlines.
pub trait MathLibrary {
    /// A function without calls that computes `routine` on `ty`, or what the user must do to get one.
    fn routine(&self, routine: Routine, ty: Type, target: &Target) -> Result<Arc<Function>, String>;
}
