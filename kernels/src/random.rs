//! Random numbers with no state: each is a function of a seed and an index, with the same bits on the host and on every
//! device, under `fast_math` too. They are not for cryptography.
//!
//! Give each use its own index or seed. [`uniform()`] and [`normal()`] of the same pair are not independent.

use vulp::__private::exact;
use vulp::math;
use vulp::prelude::*;

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
#[device]
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let even = u64::from(counter[0]) * 0xd251_1f53;
        let odd = u64::from(counter[2]) * 0xcd9e_8d57;
        counter = [
            (odd >> 32) as u32 ^ counter[1] ^ key[0],
            odd as u32,
            (even >> 32) as u32 ^ counter[3] ^ key[1],
            even as u32,
        ];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    counter
}

/// 128 random bits: [`philox()`] with `index` for the low half of its counter, and `seed` for its key.
#[device]
pub fn bits(seed: u64, index: u64) -> [u32; 4] {
    philox([index as u32, (index >> 32) as u32, 0, 0], [seed as u32, (seed >> 32) as u32])
}

/// A multiple of 2^−24 for `f32`, or of 2^−53 for `f64`, in [0, 1), from the top bits of two random words.
#[device]
fn fraction<T: Float>(high: u32, low: u32) -> T {
    if const { size_of::<T>() == 4 } {
        T::from_f64(f64::from((high >> 8) as f32 * (f32::EPSILON / 2.0)))
    } else {
        T::from_f64(((u64::from(high) << 32 | u64::from(low)) >> 11) as f64 * (f64::EPSILON / 2.0))
    }
}

/// A number that is uniform in [0, 1).
#[device]
pub fn uniform<T: Float>(seed: u64, index: u64) -> T {
    let words = bits(seed, index);
    exact::begin();
    let number = fraction(words[0], words[1]);
    exact::end();
    number
}

/// A number from the standard normal distribution, by Box and Muller's method. None is beyond ±5.8 in `f32`, or ±8.6
/// in `f64`.
#[device]
pub fn normal<T: Float>(seed: u64, index: u64) -> T {
    let words = bits(seed, index);
    exact::begin();
    // In (0, 1], so that its logarithm is finite.
    let height = T::ONE - fraction::<T>(words[0], words[1]);
    let turns = fraction::<T>(words[2], words[3]);
    let number = (T::from_f64(-2.0) * math::log(height)).sqrt() * math::cospi(turns + turns);
    exact::end();
    number
}

/// `out[i] = uniform(seed, i)`.
#[kernel]
pub fn fill_uniform<T: Float>(seed: u64, out: &mut [T]) {
    out[global_id()] = uniform(seed, global_id() as u64);
}

/// `out[i] = normal(seed, i)`.
#[kernel]
pub fn fill_normal<T: Float>(seed: u64, out: &mut [T]) {
    out[global_id()] = normal(seed, global_id() as u64);
}
