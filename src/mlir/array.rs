//! Arrays on the host, whose type is known only at run time.

use std::fmt;
use std::str::FromStr;

use vulp_ir::Type;

use crate::kernel::product;
use crate::{Error, Result};

/// One of MLIR's integer or float types, such as `f32`, `bf16`, `f8E4M3FN`, `i1` or `index`. It parses from its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NumberType(pub(super) Type);

impl NumberType {
    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        self.0.is_float()
    }

    /// Its width. That of `index` is 64.
    pub fn bits(self) -> u32 {
        self.0.bits()
    }

    /// The bits of the float of this type that is nearest to `value`, or of the integer that equals it.
    pub fn bits_of_f64(self, value: f64) -> Option<u64> {
        if self.is_float() {
            Some(self.0.float_bits(value))
        } else if value.fract() == 0.0 {
            self.bits_of_i128(value as i128)
        } else {
            None
        }
    }

    /// The bits of `value`, if it fits this integer type when that is read as signed or as unsigned.
    pub fn bits_of_i128(self, value: i128) -> Option<u64> {
        let fits = !self.is_float() && (-i128::from(self.0.sign_bit())..=self.0.mask().into()).contains(&value);
        fits.then(|| value as u64 & self.0.mask())
    }

    /// The value of a float of this type.
    pub fn to_f64(self, bits: u64) -> f64 {
        self.0.float(bits)
    }

    /// The value of an integer of this type, read as signed.
    pub fn to_i64(self, bits: u64) -> i64 {
        self.0.signed(bits)
    }
}

impl FromStr for NumberType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match Type::from_name(name) {
            Some(ty) if ty.is_computable() => Ok(Self(ty)),
            _ => Err(Error::invalid(format!("`{name}` is not a type that vulp computes in, such as f32 or i64"))),
        }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An argument or a result of [`Kernel::run`](super::Kernel::run). A scalar has an empty shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub(super) element: NumberType,
    pub(super) shape: Vec<u64>,
    pub(super) bits: Vec<u64>,
}

impl Array {
    /// `bits` has those of each element, in row-major order.
    ///
    /// # Errors
    ///
    /// If there are not as many as `shape` needs, or one is wider than `element`.
    pub fn new(element: NumberType, shape: &[u64], bits: Vec<u64>) -> Result<Self> {
        if product(shape.iter().copied()) != bits.len() as u64 {
            return Err(Error::invalid(format!("the shape {shape:?} does not have {} elements", bits.len())));
        }
        match bits.iter().find(|&&bits| bits > element.0.mask()) {
            Some(bits) => Err(Error::invalid(format!("{bits:#x} has more bits than an `{element}`"))),
            None => Ok(Self { element, shape: shape.into(), bits }),
        }
    }

    /// The type of its elements.
    pub fn element(&self) -> NumberType {
        self.element
    }

    /// Its size along each dimension.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The bits of its elements, in row-major order.
    pub fn bits(&self) -> &[u64] {
        &self.bits
    }
}
