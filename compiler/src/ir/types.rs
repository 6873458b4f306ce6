use std::fmt;

use super::short_float;

/// The type of a value. Integers have no sign: each op says how it reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    I1,
    I8,
    I16,
    I32,
    I64,
    /// A position in memory, 32 bits wide.
    Index,
    F16,
    BF16,
    F32,
    F64,
    /// A table of the given length, or a buffer, whose length is known only at launch.
    MemRef(Element, Option<u32>),
}

/// The types that memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    I32,
    I64,
    F32,
    F64,
}

impl Element {
    pub fn ty(self) -> Type {
        match self {
            Self::I32 => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
        }
    }

    pub fn bytes(self) -> usize {
        self.ty().bits() as usize / 8
    }
}

impl Type {
    pub const SCALARS: [Self; 10] =
        [Self::I1, Self::I8, Self::I16, Self::I32, Self::I64, Self::Index, Self::F16, Self::BF16, Self::F32, Self::F64];

    /// The width of a scalar; 0 for a memref.
    pub fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::Index | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
            Self::MemRef(..) => 0,
        }
    }

    /// All of a scalar's bits set. Values are held in a `u64`, with the other bits clear.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads `bits` as a signed integer of this type.
    pub fn signed(self, bits: u64) -> i64 {
        (bits ^ self.sign_bit()).wrapping_sub(self.sign_bit()) as i64
    }

    /// Reads `bits` as a float of this type.
    pub fn float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => short_float::F16.value(bits),
            Self::BF16 => short_float::BF16.value(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Self::F16 => short_float::F16.nearest(value),
            Self::BF16 => short_float::BF16.nearest(value),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether it has 8 or 16 bits. Not every device has such types, so they are computed in 32 bits.
    pub fn is_short(self) -> bool {
        matches!(self.bits(), 8 | 16)
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::MemRef(..))
    }

    /// The integer type of this scalar's width, or `i32` for `i1`.
    pub fn as_int(self) -> Self {
        match self.bits() {
            8 => Self::I8,
            16 => Self::I16,
            64 => Self::I64,
            _ => Self::I32,
        }
    }

    /// How memory holds this scalar. One of under 32 bits takes a whole `i32`, since not every device can address bytes.
    pub fn stored(self) -> Element {
        match self {
            Self::I1 | Self::I8 | Self::I16 | Self::F16 | Self::BF16 | Self::I32 | Self::Index => Element::I32,
            Self::I64 => Element::I64,
            Self::F32 => Element::F32,
            Self::F64 => Element::F64,
            Self::MemRef(element, _) => element,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::I1 | Self::I8 | Self::I16 | Self::I32 | Self::I64 => write!(f, "i{}", self.bits()),
            Self::F16 | Self::F32 | Self::F64 => write!(f, "f{}", self.bits()),
            Self::BF16 => f.write_str("bf16"),
            Self::Index => f.write_str("index"),
            Self::MemRef(element, Some(length)) => write!(f, "memref<{length}x{}>", element.ty()),
            Self::MemRef(element, None) => write!(f, "memref<?x{}>", element.ty()),
        }
    }
}
