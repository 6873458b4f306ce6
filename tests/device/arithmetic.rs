//! Operators, casts and methods mean in a kernel what they mean on the host.

use vulp::prelude::*;

use crate::common::{agrees_with_host, both};

const INTEGERS: [i64; 26] = [
    0,
    1,
    -1,
    2,
    -2,
    3,
    -7,
    31,
    32,
    33,
    64,
    127,
    128,
    768,
    32_767,
    32_768,
    16_777_217,
    2_164_260_993,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x1_0000_0000,
    i64::MAX,
    i64::MIN,
    0x4000_0040_0000_0001,
    -0x1234_5678_9abc_def1,
];

const FLOATS: [f64; 25] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    0.5,
    -0.75,
    2.5,
    -7.0,
    1e-20,
    2_147_483_647.5,
    2_147_483_648.0,
    -2_147_483_648.5,
    -2_147_483_649.0,
    4_294_967_295.5,
    4_294_967_296.0,
    9.223_372_036_854_775e18,
    9.3e18,
    -9.3e18,
    1.8e19,
    1.9e19,
    1e300,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// One test for each type. It mixes every expression's value into one result, which saves compiling a kernel for each.
macro_rules! for_each_type {
    ($name:ident, $values:ident as $($ty:ident)*, $check:ident) => {
        #[test]
        fn $name() {
            $($check!($ty, $values.map(|value| value as $ty));)*
        }
    };
}

#[device]
fn mix<const N: usize>(values: [u64; N]) -> u64 {
    let mut hash = 0_u64;
    for k in 0..N {
        hash = (hash.rotate_left(23) ^ values[k]).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    hash
}

/// The bits of a float, with all NaNs alike.
#[device]
fn bits<T: Float>(x: T) -> u64 {
    if x.is_nan() { 1 } else { x.to_f64().to_bits() }
}

macro_rules! integer_operations {
    ($ty:ident, $values:expr) => {
        agrees_with_host!($values, $values, |a: $ty, b: $ty| -> u64 {
            let (count, width) = (b as u32, <$ty>::BITS);
            mix([
                a.wrapping_add(b) as u64,
                a.wrapping_sub(b) as u64,
                a.wrapping_mul(b) as u64,
                a.wrapping_neg() as u64,
                (a & b) as u64,
                (a | b) as u64,
                (a ^ b) as u64,
                !a as u64,
                (a << (count % width)) as u64,
                (a >> (count % width)) as u64,
                a.wrapping_shl(count) as u64,
                a.wrapping_shr(count) as u64,
                a.rotate_left(count) as u64,
                a.rotate_right(count) as u64,
                (a == b) as u64,
                (a != b) as u64,
                (a < b) as u64,
                (a <= b) as u64,
                (a > b) as u64,
                (a >= b) as u64,
                a.min(b) as u64,
                a.max(b) as u64,
                a.clamp(2, 40) as u64,
                a.abs_diff(b) as u64,
                a.saturating_add(b) as u64,
                a.saturating_sub(b) as u64,
                a.wrapping_pow(count % 70) as u64,
                a.wrapping_pow(5) as u64,
                a.leading_zeros() as u64,
                a.trailing_zeros() as u64,
                a.count_ones() as u64,
                a.count_zeros() as u64,
                a as i32 as u64,
                a as u32 as u64,
                a as i64 as u64,
                a as usize as u64,
                bits(a as f32),
                bits(a as f64),
                (a / 8) as u64,
                (a % 8) as u64,
                (a / 7) as u64,
                (a % 7) as u64,
            ])
        });
        agrees_with_host!($values, $values, |a: $ty, b: $ty| -> u64 {
            if b == 0 || (a == <$ty>::MIN && b == !0) {
                return 0;
            }
            mix([(a / b) as u64, (a % b) as u64, a.div_euclid(b) as u64, a.rem_euclid(b) as u64])
        });
    };
}

for_each_type!(integer_operators_and_methods, INTEGERS as i8 u8 i16 u16 i32 u32 i64 u64 usize isize, integer_operations);

macro_rules! signed_operations {
    ($ty:ident, $values:expr) => {
        agrees_with_host!($values, [0], |a: $ty, b: $ty| -> u64 {
            mix([
                a.wrapping_abs() as u64,
                a.unsigned_abs() as u64,
                a.signum() as u64,
                -(a / 2) as u64,
                (a / 2).abs() as u64,
            ])
        });
    };
}

for_each_type!(signed_methods, INTEGERS as i8 i16 i32 i64, signed_operations);

macro_rules! unsigned_operations {
    ($ty:ident, $values:expr) => {
        agrees_with_host!($values, $values, |a: $ty, b: $ty| -> u64 {
            mix([a.div_ceil(b.max(1)) as u64, a.is_multiple_of(b) as u64])
        });
    };
}

for_each_type!(unsigned_methods, INTEGERS as u8 u32 usize, unsigned_operations);

macro_rules! float_operations {
    ($ty:ident, $values:expr) => {
        agrees_with_host!($values, $values, |a: $ty, b: $ty| -> u64 {
            mix([
                (a == b) as u64,
                (a != b) as u64,
                (a < b) as u64,
                (a <= b) as u64,
                (a > b) as u64,
                (a >= b) as u64,
                !(a < b) as u64,
                (a == a) as u64,
                (a != a) as u64,
                a.is_normal() as u64,
                a.is_sign_negative() as u64,
                a as i32 as u64,
                a as u32 as u64,
                a as i64 as u64,
                a as u64,
                a as usize as u64,
                bits(a as f32),
            ])
        });
        agrees_with_host!($values, $values, |a: $ty, b: $ty| -> u64 {
            mix([
                bits(a.signum()),
                bits(a.fract()),
                bits(a.recip()),
                bits(a.clamp(-1.0, 2.0)),
                bits(a.min(0.5)),
                bits(a.max(-0.75)),
                bits(a.to_degrees()),
                bits(a.to_radians()),
                bits(a.rem_euclid(b)),
                bits(a.div_euclid(b)),
                bits(<$ty>::from_bits(a.to_bits() & !0xff)),
            ])
        });
    };
}

for_each_type!(float_comparisons_casts_and_methods, FLOATS as f32 f64, float_operations);

macro_rules! as_written {
    ($ty:ident, $values:expr) => {
        agrees_with_host!($values, [0.0], |a: $ty, b: $ty| -> u64 {
            mix([
                bits(a * 0.0),
                bits(a * -0.0),
                bits(a + 0.0),
                bits(a - 0.0),
                bits(0.0 - a),
                bits(0.0 / a),
                bits(a / 0.0),
            ])
        });
        agrees_with_host!($values, $values, |a: $ty, b: $ty| -> u64 {
            mix([
                bits(a - a),
                bits(a / a),
                bits((a + b) - b),
                bits((a + 1e10) - 1e10),
                bits(a * b + 1.0),
                bits(a / 3.0),
            ])
        });
        // Zeros that the driver would find only by unrolling a loop.
        agrees_with_host!($values, [0.0], |a: $ty, b: $ty| -> u64 {
            let mut sum = 0.0;
            let mut factor = 1.0;
            let mut hash = 0;
            let mut k = 0;
            while k < 2 {
                sum += a;
                hash = mix([hash, bits(sum), bits(k as $ty * a), bits(factor * a)]);
                factor -= 1.0;
                k += 1;
            }
            hash
        });
    };
}

for_each_type!(float_arithmetic_is_as_written, FLOATS as f32 f64, as_written);

#[test]
fn zeros_that_only_the_driver_can_work_out() {
    agrees_with_host!(FLOATS, [0, 1], |a: f64, j: u32| -> u64 {
        let mut k = 0;
        let mut product = a;
        while k < 3 {
            product *= (if k == 0 { 1.0 } else { 2.0 }) - 1.0;
            k += 1;
        }
        let guarded = if j == 0 { f64::from(j) * a + a % 3.0 } else { 1.0 };
        mix([
            bits(product),
            bits(f64::from(k - 3) * a),
            bits(f64::from((j * 2) & 1) * a),
            bits(guarded),
            bits(f64::from(a.abs() < 0.0) * a),
        ])
    });
}

#[test]
fn a_widened_integer_compares_with_constants() {
    agrees_with_host!(INTEGERS.map(|value| value as i32), [0], |a: i32, b: i32| -> u64 {
        let signed = i64::from(a);
        let unsigned = i64::from(a as u32);
        let byte = a as i8 as i64;
        mix([
            (signed > 0) as u64,
            (signed <= -3) as u64,
            signed.signum() as u64,
            signed.clamp(-3, 5) as u64,
            (-7_i64).saturating_sub(signed) as u64,
            (unsigned - 5 < 0) as u64,
            (unsigned > -3) as u64,
            (byte >= 5) as u64,
            ((signed as u64) < 9) as u64,
        ])
    });
}

#[test]
fn an_integer_through_f64_to_f32_rounds_twice() {
    agrees_with_host!([(1 << 60) + (1 << 36) + 1], [0], |a: i64, b: i64| -> u64 {
        mix([bits(a as f64 as f32), bits(a as u64 as f64 as f32), bits(a as f32)])
    });
}

#[test]
fn a_round_trip_through_f32_rounds() {
    agrees_with_host!(FLOATS, [0.0], |a: f64, b: f64| -> f64 { a as f32 as f64 });
}

#[test]
fn integer_powers_of_floats() {
    // These powers are exact, so any order of multiplying gives the same.
    agrees_with_host!([2.0, -0.5, 0.0, -0.0, 1.0, f64::NAN], [0, 1, -1, 2, 7, -8, 900, i32::MIN], |a: f64,
                                                                                                   n: i32|
     -> u64 {
        mix([bits(a.powi(n)), bits(a.powi(0)), bits(a.powi(3)), bits(a.powi(-2))])
    });
}

#[test]
fn booleans() {
    agrees_with_host!([false, true], [false, true], |a: bool, b: bool| -> u64 {
        mix([
            (a & b) as u64,
            (a | b) as u64,
            (a ^ b) as u64,
            !a as u64,
            (a && !b) as u64,
            (a || b) as u64,
            (a == b) as u64,
            (a < b) as u64,
            a as i32 as u64,
            u64::from(b),
            bits(f64::from(a)),
        ])
    });
}

#[test]
fn overflow_wraps_as_in_a_release_build() {
    #[kernel]
    fn overflow(a: i32, count: u32, out: &mut [i32]) {
        (out[0], out[1], out[2], out[3], out[4]) = (a + 1, a * 2, -(a + 1), a << count, (a + 1) >> count);
    }

    for device in both() {
        let mut out = device.zeros(5).unwrap();
        device.launch(1, overflow(i32::MAX, 33, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [i32::MIN, -2, i32::MIN, -2, i32::MIN / 2]);
    }
}

#[test]
fn usize_has_64_bits_even_where_it_comes_from_the_id() {
    #[kernel]
    fn from_id(out: &mut [usize]) {
        let i = global_id();
        out[i] = (i * 0x4000_0000 + out.len() * 0x7fff_ffff + (i << 31) + (i + 0xffff_ffff)) ^ i.wrapping_sub(3);
    }

    let right = |i: usize| (i * 0x4000_0000 + 300 * 0x7fff_ffff + (i << 31) + (i + 0xffff_ffff)) ^ i.wrapping_sub(3);
    for device in both() {
        let mut out = device.zeros(300).unwrap();
        device.launch(300, from_id(&mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), (0..300).map(right).collect::<Vec<_>>());
    }
}
