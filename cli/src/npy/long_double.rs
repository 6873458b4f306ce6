//! NumPy's `longdouble`, as x86 has it: 80 bits, and then six bytes of padding that may hold anything.
//!
//! On 64-bit ARM Linux the same 16 bytes are IEEE's binary128, and a file does not say which it has.

use crate::number::Exact;

pub(super) const BYTES: usize = 16;

// Both formats have a sign and then 15 bits of exponent.
const BIAS: i32 = 16383;
const EXPONENT_MASK: u16 = 0x7FFF;

/// The fields of x86's format.
struct Fields {
    is_negative: bool,
    /// With its bias.
    exponent: u16,
    /// With its leading bit, which IEEE's formats leave out.
    significand: u64,
}

impl Fields {
    fn of(bytes: &[u8; BYTES]) -> Self {
        let bits = u128::from_le_bytes(*bytes);
        let top = (bits >> 64) as u16;
        Self { is_negative: top > EXPONENT_MASK, exponent: top & EXPONENT_MASK, significand: bits as u64 }
    }
}

pub(super) fn decode(bytes: &[u8; BYTES]) -> Exact {
    let Fields { is_negative, exponent, significand } = Fields::of(bytes);
    match exponent {
        EXPONENT_MASK if significand << 1 != 0 => Exact::Float(f64::NAN),
        EXPONENT_MASK => Exact::Float(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY }),
        _ => Exact::scaled(is_negative, significand, i32::from(exponent.max(1)) - BIAS - 63),
    }
}

/// Whether the numbers make sense in x86's format, and no better sense as binary128.
pub(super) fn are_x86s(numbers: &[[u8; BYTES]]) -> bool {
    // Within the range of f64, or infinite, or NaN.
    let is_usual = |exponent: u16| exponent == EXPONENT_MASK || (i32::from(exponent) - BIAS).abs() <= 1074;
    let usual_on_x86 = numbers.iter().any(|bytes| is_usual(Fields::of(bytes).exponent));
    let usual_on_arm = numbers.iter().any(|&[.., low, high]| is_usual(u16::from_le_bytes([low, high]) & EXPONENT_MASK));

    let is_valid = |fields: Fields| fields.exponent == 0 || fields.significand >> 63 == 1;
    numbers.iter().map(Fields::of).all(is_valid) && (usual_on_x86 || !usual_on_arm)
}
