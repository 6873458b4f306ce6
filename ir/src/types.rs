use std::fmt;

use super::shaped::{Container, Shaped, Signature};
use super::{FloatFormat, Rounding};

/// The type of a value. Integers have no sign: each op says how it reads them.
///
/// What a method says of numbers, it says of the elements of a vector or tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    I1,
    I8,
    I16,
    I32,
    I64,
    /// An integer of any other width.
    Int(u32),
    /// 32 or 64 bits wide. Constants have 64, and a pass must be right for both. In a kernel that is ready to compile
    /// it is only a position in memory, below 2^31.
    Index,
    F8(FloatFormat),
    F16,
    BF16,
    F32,
    F64,
    /// A float that MLIR has and vulp cannot compute in, with its name and width.
    OtherFloat(&'static (&'static str, u32)),
    Shaped(&'static Shaped),
    Function(&'static Signature),
    /// Any other type, as its text.
    Opaque(&'static String),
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

static OTHER_FLOATS: [(&str, u32); 6] =
    [("f4E2M1FN", 4), ("f6E2M3FN", 6), ("f6E3M2FN", 6), ("tf32", 19), ("f80", 80), ("f128", 128)];

impl Type {
    pub fn int(bits: u32) -> Self {
        match bits {
            1 => Self::I1,
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            64 => Self::I64,
            _ => Self::Int(bits),
        }
    }

    /// The integer or float type that MLIR spells `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "index" => Self::Index,
            "f16" => Self::F16,
            "bf16" => Self::BF16,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ if name.starts_with('i') => {
                let digits = Some(&name[1..]).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
                Self::int(digits?.parse().ok().filter(|&bits| bits < 1 << 24)?)
            }
            _ => match FloatFormat::EIGHT_BIT.iter().find(|known| known.0 == name) {
                Some(known) => Self::F8(known.1),
                None => Self::OtherFloat(OTHER_FLOATS.iter().find(|known| known.0 == name)?),
            },
        })
    }

    /// The type of each element of a vector or tensor, and any other type itself.
    pub fn lane(self) -> Self {
        match self {
            Self::Shaped(shaped) if shaped.container != Container::MemRef => shaped.element,
            _ => self,
        }
    }

    /// The width of a number; 0 for anything else.
    pub fn bits(self) -> u32 {
        match self.lane() {
            Self::I1 => 1,
            Self::I8 | Self::F8(_) => 8,
            Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::Index | Self::F64 => 64,
            Self::Int(bits) | Self::OtherFloat(&(_, bits)) => bits,
            Self::Shaped(_) | Self::Function(_) | Self::Opaque(_) => 0,
        }
    }

    /// All of a number's bits set. Values are held in a `u64`, with the other bits clear.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64_u32.saturating_sub(self.bits())).unwrap_or(0)
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads `bits` as a signed integer of this type.
    pub fn signed(self, bits: u64) -> i64 {
        (bits ^ self.sign_bit()).wrapping_sub(self.sign_bit()) as i64
    }

    /// The layout of a float that is narrower than f64.
    pub fn format(self) -> Option<FloatFormat> {
        match self.lane() {
            Self::F8(format) => Some(format),
            Self::F16 => Some(FloatFormat::F16),
            Self::BF16 => Some(FloatFormat::BF16),
            Self::F32 => Some(FloatFormat::F32),
            _ => None,
        }
    }

    /// Reads `bits` as a float of this type.
    pub fn float(self, bits: u64) -> f64 {
        match self.lane() {
            Self::F32 => f32::from_bits(bits as u32).into(),
            ty => ty.format().map_or(f64::from_bits(bits), |format| format.value(bits)),
        }
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> u64 {
        match self.lane() {
            Self::F32 => (value as f32).to_bits().into(),
            ty => ty.format().map_or(value.to_bits(), |format| format.round(value, Rounding::NearestEven)),
        }
    }

    /// The gap between 1 and the next float.
    pub fn epsilon(self) -> f64 {
        0.5_f64.powi(self.format().map_or(52, |format| format.fraction_bits.into()))
    }

    pub fn smallest_normal(self) -> f64 {
        self.format().map_or(f64::MIN_POSITIVE, FloatFormat::smallest_normal)
    }

    pub fn is_float(self) -> bool {
        matches!(self.lane(), Self::F8(_) | Self::F16 | Self::BF16 | Self::F32 | Self::F64 | Self::OtherFloat(_))
    }

    pub fn is_index(self) -> bool {
        self.lane() == Self::Index
    }

    /// `index` is one too.
    pub fn is_integer(self) -> bool {
        matches!(self.lane(), Self::I1 | Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Int(_) | Self::Index)
    }

    /// Whether it is a number that vulp can compute in.
    pub fn is_computable(self) -> bool {
        (1..=64).contains(&self.bits()) && !matches!(self.lane(), Self::OtherFloat(_))
    }

    /// Whether it is of a width that not every device has. It is computed in 32 bits, or if it is wider, in 64.
    pub fn is_short(self) -> bool {
        !matches!(self.bits(), 0 | 1 | 32 | 64)
    }

    /// Whether it is a memref in a workgroup's memory.
    pub fn is_shared(self) -> bool {
        self.shaped().is_some_and(Shaped::is_shared)
    }

    /// Whether it is a single number.
    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Shaped(_) | Self::Function(_) | Self::Opaque(_))
    }

    /// The integer type of this number's width, or `i32` for `i1`.
    pub fn as_int(self) -> Self {
        self.like(if self.bits() == 1 { Self::I32 } else { Self::int(self.bits()) })
    }

    /// How memory holds this scalar, or the elements of this memref. One of under 32 bits takes a whole `i32`, since
    /// not every device can address bytes.
    pub fn stored(self) -> Element {
        match self {
            Self::Shaped(shaped) => shaped.element.stored(),
            Self::F32 => Element::F32,
            Self::F64 => Element::F64,
            _ if self.bits() > 32 => Element::I64,
            _ => Element::I32,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::I1 | Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Int(_) => write!(f, "i{}", self.bits()),
            Self::F16 | Self::F32 | Self::F64 => write!(f, "f{}", self.bits()),
            Self::BF16 => f.write_str("bf16"),
            Self::Index => f.write_str("index"),
            Self::F8(format) => {
                FloatFormat::EIGHT_BIT.iter().filter(|known| known.1 == *format).try_for_each(|known| known.0.fmt(f))
            }
            Self::OtherFloat((name, _)) => f.write_str(name),
            Self::Shaped(shaped) => shaped.fmt(f),
            Self::Function(signature) => signature.fmt(f),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}
