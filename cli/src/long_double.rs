//! NumPy's `longdouble`, as x86 has it: 80 bits, and then six bytes of padding that may hold anything.
//!
//! On 64-bit ARM Linux the same 16 bytes are IEEE's binary128, and a file does not say which it has.

use crate::value::Value;

pub(crate) const BYTES: usize = 16;

/// Of both formats.
const BIAS: i32 = 16383;
const EXPONENT_MASK: u16 = 0x7FFF;

/// The significand, which has its leading bit, and then the sign with the exponent.
fn fields(bytes: &[u8; BYTES]) -> (u64, u16) {
    let bits = u128::from_le_bytes(*bytes);
    (bits as u64, (bits >> 64) as u16)
}

pub(crate) fn decode(bytes: &[u8; BYTES]) -> Value {
    let (significand, top) = fields(bytes);
    let is_negative = top > EXPONENT_MASK;
    match top & EXPONENT_MASK {
        EXPONENT_MASK if significand << 1 != 0 => Value::Float(f64::NAN),
        EXPONENT_MASK => Value::Float(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY }),
        exponent => Value::scaled(is_negative, significand, i32::from(exponent.max(1)) - BIAS - 63),
    }
}

/// Whether the numbers make sense in x86's format, and no better sense as binary128.
pub(crate) fn are_x86s(numbers: &[[u8; BYTES]]) -> bool {
    // Within the range of f64, or infinite, or NaN.
    let is_usual = |top: u16| {
        let exponent = top & EXPONENT_MASK;
        exponent == EXPONENT_MASK || (i32::from(exponent) - BIAS).abs() <= 1074
    };
    let is_valid = |(significand, top): (u64, u16)| top & EXPONENT_MASK == 0 || significand >> 63 == 1;
    let usual_on_x86 = numbers.iter().filter(|bytes| is_usual(fields(bytes).1)).count();
    let usual_on_arm = numbers.iter().filter(|bytes| is_usual((u128::from_le_bytes(**bytes) >> 112) as u16)).count();
    numbers.iter().map(fields).all(is_valid) && (usual_on_x86 > 0 || usual_on_arm == 0)
}
