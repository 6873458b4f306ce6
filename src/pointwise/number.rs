//! The types of an expression's elements, and its numbers, which are known only at run time.

use std::fmt;

use vulp_ir::Type;

use crate::Element;

/// An element's type, with the sign that the IR's types leave out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Dtype {
    pub ty: Type,
    pub is_signed: bool,
}

impl Dtype {
    pub(super) fn of<T: Element>() -> Self {
        Self { ty: T::IR_TYPE, is_signed: T::IS_SIGNED }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Type::I1 => f.write_str("bool"),
            ty if self.is_signed => ty.fmt(f),
            ty => write!(f, "u{}", ty.bits()),
        }
    }
}

/// A number with the type that it was written in.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub dtype: Dtype,
    pub bits: u64,
}

impl Number {
    pub(super) fn new<T: Element>(value: T) -> Self {
        let mut bits = 0;
        value.__flatten(&mut |scalar| bits = scalar);
        Self { dtype: Dtype::of::<T>(), bits }
    }

    /// The same number as a `dtype`, rounded if that is a float. `None` where PyTorch would promote the other operand
    /// instead, or the number does not fit.
    pub(super) fn to(self, dtype: Dtype) -> Option<Self> {
        let from = self.dtype.ty;
        let to = dtype.ty;
        let bits = match (from.is_float(), to.is_float()) {
            _ if self.dtype == dtype => self.bits,
            (true, true) => to.float_bits(from.float(self.bits)),
            (true, false) => return None,
            (false, true) if to == Type::F64 => (self.integer() as f64).to_bits(),
            (false, true) => to.float_bits(rounded_to_odd(self.integer())),
            (false, false) => {
                let bits = self.integer() as u64 & to.mask();
                let fits = Self { dtype, bits }.integer() == self.integer();
                if to == Type::I1 || !fits {
                    return None;
                }
                bits
            }
        };
        Some(Self { dtype, bits })
    }

    /// Its value, if it is an integer or a `bool`.
    fn integer(self) -> i128 {
        if self.dtype.is_signed { self.dtype.ty.signed(self.bits).into() } else { self.bits.into() }
    }
}

/// An f64 that rounds to a shorter float as `value` does: its top 53 bits, of which the last is set if any were lost.
fn rounded_to_odd(value: i128) -> f64 {
    let magnitude = value.unsigned_abs();
    let excess = (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let is_inexact = magnitude.trailing_zeros() < excess;
    let significand = magnitude >> excess | u128::from(is_inexact);
    ((significand << excess) as f64).copysign(value as f64)
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dtype.ty {
            Type::I1 => (self.bits != 0).fmt(f),
            Type::F64 => write!(f, "{:?}", f64::from_bits(self.bits)),
            ty if ty.is_float() => write!(f, "{:?}", ty.float(self.bits) as f32),
            _ => self.integer().fmt(f),
        }
    }
}
