//! Floats in two parts: error-free sums and products, arithmetic on the pairs they give, and significands and
//! exponents.
//!
//! A pair `(high, low)` stands for `high + low`, with `low` at most a few ulp of `high`. The sums and products hold
//! while nothing overflows and no low part is subnormal; callers see to that with [`unpack_f64`] and [`pack_f64`],
//! which work the same whether or not the device flushes subnormals.

use vulp::prelude::*;

/// The exponent that unpacking gives zero: so low that a product with zero is below every float.
pub const ZERO_EXPONENT: i32 = -4096;

const SIGN_F64: u64 = 1 << 63;
const FRACTION_F64: u64 = (1 << 52) - 1;
const ONE_F64: u64 = 1f64.to_bits();
const INFINITY_F64: u64 = f64::INFINITY.to_bits();
/// 1.5·2^52: the floats within 2^51 of it are the integers.
const ROUNDER_F64: f64 = (3u64 << 51) as f64;

const SIGN_F32: u32 = 1 << 31;
const FRACTION_F32: u32 = (1 << 23) - 1;
const ONE_F32: u32 = 1f32.to_bits();
const INFINITY_F32: u32 = f32::INFINITY.to_bits();
/// 1.5·2^23: the floats within 2^22 of it are the integers.
const ROUNDER_F32: f32 = (3u32 << 22) as f32;

/// a + b rounded, and exactly what the rounding lost (Knuth's sum).
#[device]
pub fn two_sum_f64(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// [`two_sum_f64`] in half the operations, where |a| ≥ |b| or a is zero (Dekker's sum).
#[device]
pub fn fast_two_sum_f64(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// x as two parts of 26 bits each. Rounds with integers, which GPUs run faster than f64.
#[device]
fn halves_f64(x: f64) -> (f64, f64) {
    let high = f64::from_bits(x.to_bits().wrapping_add(1 << 26) & (u64::MAX << 27));
    (high, x - high)
}

/// a·b rounded, and exactly what the rounding lost.
///
/// Where FMA is done in software, [`unfuse`](crate::unfuse) makes this Dekker's product, which gives the same.
#[device]
pub fn two_product_f64(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// [`two_product_f64`] with no FMA.
#[device]
pub fn dekker_product_f64(a: f64, b: f64) -> (f64, f64) {
    let (a_high, a_low) = halves_f64(a);
    let (b_high, b_low) = halves_f64(b);
    let product = a * b;
    (product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// The sum of two pairs, to about 102 bits of the larger one.
#[device]
pub fn add_f64(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let (a_high, a_low) = a;
    let (b_high, b_low) = b;
    let (high, low) = two_sum_f64(a_high, b_high);
    (high, low + (a_low + b_low))
}

/// The sum of a pair and a float that is no larger, to about 102 bits of the pair.
#[device]
pub fn add_small_f64(a: (f64, f64), b: f64) -> (f64, f64) {
    let (a_high, a_low) = a;
    let (high, low) = fast_two_sum_f64(a_high, b);
    (high, low + a_low)
}

/// 1 + a for a pair with |a| ≤ 1, within about 2^−102.
#[device]
pub fn one_plus_f64(a: (f64, f64)) -> (f64, f64) {
    let (a_high, a_low) = a;
    let (high, low) = fast_two_sum_f64(1.0, a_high);
    (high, low + a_low)
}

/// The product of a pair and a float, to about 102 bits.
#[device]
pub fn scale_f64(a: (f64, f64), b: f64) -> (f64, f64) {
    let (a_high, a_low) = a;
    let (high, low) = two_product_f64(a_high, b);
    (high, low + a_low * b)
}

/// The product of two pairs, to about 100 bits.
#[device]
pub fn multiply_f64(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let (a_high, a_low) = a;
    let (b_high, b_low) = b;
    let (high, low) = two_product_f64(a_high, b_high);
    (high, low + (a_high * b_low + a_low * b_high))
}

/// The quotient of two pairs, to about 98 bits, with the high part rounded to nearest.
///
/// Corrects a first quotient by its remainder, so the device's division may be a few ulp off.
#[device]
pub fn divide_f64(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let (a_high, a_low) = a;
    let (b_high, _) = b;
    let inverse = 1.0 / b_high;
    let quotient = a_high * inverse;
    let (high, low) = scale_f64(b, quotient);
    fast_two_sum_f64(quotient, ((a_high - high) + (a_low - low)) * inverse)
}

/// The integer nearest x, for |x| ≤ 2^51: as a float, and its low 32 bits.
#[device]
pub fn nearest_f64(x: f64) -> (f64, i32) {
    let shifted = x + ROUNDER_F64;
    (shifted - ROUNDER_F64, shifted.to_bits() as i32)
}

/// 2^n, for n from −1022 to 1023.
#[device]
pub fn power_of_two_f64(n: i32) -> f64 {
    f64::from_bits(((n + 1023) as u64) << 52)
}

/// (m, e) with x = m·2^e exactly and 1 ≤ |m| < 2.
///
/// A zero, an infinity or a NaN is its own m, with an e of [`ZERO_EXPONENT`] for zero and 1024 for the others.
#[device]
pub fn unpack_f64(x: f64) -> (f64, i32) {
    let magnitude = x.to_bits() & !SIGN_F64;
    let subnormal = magnitude <= FRACTION_F64;
    // Lending a subnormal a leading 1 and taking it away again gives |x|·2^1022, with no subnormal operand.
    let normal = if subnormal { (f64::from_bits(magnitude | ONE_F64) - 1.0).to_bits() } else { magnitude };
    let exponent = (normal >> 52) as i32 - if subnormal { 1023 + 1022 } else { 1023 };
    let significand = f64::from_bits((x.to_bits() & SIGN_F64) | ONE_F64 | (normal & FRACTION_F64));
    // LLVM would turn `magnitude == 0` into a float compare, which may take a subnormal for zero.
    let zero = normal == 0;
    (if zero || magnitude >= INFINITY_F64 { x } else { significand }, if zero { ZERO_EXPONENT } else { exponent })
}

/// (high + low)·2^exponent correctly rounded, into the subnormals or to infinity if need be.
///
/// `high` must be normal or zero, and be high + low rounded to nearest.
#[device]
pub fn pack_f64(high: f64, low: f64, exponent: i32) -> f64 {
    let magnitude = high.to_bits() & !SIGN_F64;
    let fraction = magnitude & FRACTION_F64;
    let field = (magnitude >> 52) as i32 + exponent;
    let packed = if magnitude == 0 {
        magnitude
    } else if field >= 2047 {
        INFINITY_F64
    } else if field > 0 {
        ((field as u64) << 52) | fraction
    } else {
        // A second rounding goes wrong only on a tie that the first one made, and `low` tells which side that was on.
        let significand = fraction | (1 << 52);
        let shift = (1 - field).min(63) as u64;
        let tie_up = if low == 0.0 { (significand >> shift) & 1 } else { !(high.to_bits() ^ low.to_bits()) >> 63 };
        (significand + ((u64::MAX >> 1) >> (64 - shift)) + tie_up) >> shift
    };
    f64::from_bits((high.to_bits() & SIGN_F64) | packed)
}

/// [`two_sum_f64`] for f32.
#[device]
pub fn two_sum_f32(a: f32, b: f32) -> (f32, f32) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// [`fast_two_sum_f64`] for f32.
#[device]
pub fn fast_two_sum_f32(a: f32, b: f32) -> (f32, f32) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// x as two parts of 12 bits each. The precision is even, so truncating is enough.
#[device]
fn halves_f32(x: f32) -> (f32, f32) {
    let high = f32::from_bits(x.to_bits() & (u32::MAX << 12));
    (high, x - high)
}

/// [`two_product_f64`] for f32.
#[device]
pub fn two_product_f32(a: f32, b: f32) -> (f32, f32) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// [`two_product_f32`] with no FMA.
#[device]
pub fn dekker_product_f32(a: f32, b: f32) -> (f32, f32) {
    let (a_high, a_low) = halves_f32(a);
    let (b_high, b_low) = halves_f32(b);
    let product = a * b;
    (product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// The sum of two pairs, to about 44 bits of the larger one.
#[device]
pub fn add_f32(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    let (a_high, a_low) = a;
    let (b_high, b_low) = b;
    let (high, low) = two_sum_f32(a_high, b_high);
    (high, low + (a_low + b_low))
}

/// The sum of a pair and a float that is no larger, to about 44 bits of the pair.
#[device]
pub fn add_small_f32(a: (f32, f32), b: f32) -> (f32, f32) {
    let (a_high, a_low) = a;
    let (high, low) = fast_two_sum_f32(a_high, b);
    (high, low + a_low)
}

/// 1 + a for a pair with |a| ≤ 1, within about 2^−44.
#[device]
pub fn one_plus_f32(a: (f32, f32)) -> (f32, f32) {
    let (a_high, a_low) = a;
    let (high, low) = fast_two_sum_f32(1.0, a_high);
    (high, low + a_low)
}

/// The product of a pair and a float, to about 44 bits.
#[device]
pub fn scale_f32(a: (f32, f32), b: f32) -> (f32, f32) {
    let (a_high, a_low) = a;
    let (high, low) = two_product_f32(a_high, b);
    (high, low + a_low * b)
}

/// The product of two pairs, to about 44 bits.
#[device]
pub fn multiply_f32(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    let (high, low) = two_product_f32(a.0, b.0);
    (high, low + (a.0 * b.1 + a.1 * b.0))
}

/// [`divide_f64`] for f32, to about 40 bits.
#[device]
pub fn divide_f32(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    let (a_high, a_low) = a;
    let (b_high, _) = b;
    let inverse = 1.0 / b_high;
    let quotient = a_high * inverse;
    let (high, low) = scale_f32(b, quotient);
    fast_two_sum_f32(quotient, ((a_high - high) + (a_low - low)) * inverse)
}

/// The integer nearest x, for |x| ≤ 2^22: as a float and as an integer.
#[device]
pub fn nearest_f32(x: f32) -> (f32, i32) {
    let shifted = x + ROUNDER_F32;
    (shifted - ROUNDER_F32, shifted.to_bits().wrapping_sub(ROUNDER_F32.to_bits()) as i32)
}

/// 2^n, for n from −126 to 127.
#[device]
pub fn power_of_two_f32(n: i32) -> f32 {
    f32::from_bits(((n + 127) as u32) << 23)
}

/// [`unpack_f64`] for f32. An infinity or a NaN has the exponent 128.
#[device]
pub fn unpack_f32(x: f32) -> (f32, i32) {
    let magnitude = x.to_bits() & !SIGN_F32;
    let subnormal = magnitude <= FRACTION_F32;
    let normal = if subnormal { (f32::from_bits(magnitude | ONE_F32) - 1.0).to_bits() } else { magnitude };
    let exponent = (normal >> 23) as i32 - if subnormal { 127 + 126 } else { 127 };
    let significand = f32::from_bits((x.to_bits() & SIGN_F32) | ONE_F32 | (normal & FRACTION_F32));
    let zero = normal == 0;
    (if zero || magnitude >= INFINITY_F32 { x } else { significand }, if zero { ZERO_EXPONENT } else { exponent })
}

/// [`pack_f64`] for f32.
#[device]
pub fn pack_f32(high: f32, low: f32, exponent: i32) -> f32 {
    let magnitude = high.to_bits() & !SIGN_F32;
    let fraction = magnitude & FRACTION_F32;
    let field = (magnitude >> 23) as i32 + exponent;
    let packed = if magnitude == 0 {
        magnitude
    } else if field >= 255 {
        INFINITY_F32
    } else if field > 0 {
        ((field as u32) << 23) | fraction
    } else {
        let significand = fraction | (1 << 23);
        let shift = (1 - field).min(31) as u32;
        let tie_up = if low == 0.0 { (significand >> shift) & 1 } else { !(high.to_bits() ^ low.to_bits()) >> 31 };
        (significand + ((u32::MAX >> 1) >> (32 - shift)) + tie_up) >> shift
    };
    f32::from_bits((high.to_bits() & SIGN_F32) | packed)
}
