//! The methods of integers and floats, against the same code on the host.

use std::num::FpCategory;

use vulp::Number;
use vulp::prelude::*;

use crate::common::{agrees_with_host, both_anew, options};

/// The integers of a type at and beside zero, its ends, its square root and some powers.
macro_rules! edges {
    ($ty:ty) => {{
        let root = <$ty>::MAX.isqrt();
        let half: $ty = 1 << (<$ty>::BITS / 2);
        let tens = (10 as $ty).pow(<$ty>::MAX.ilog10());
        let mixed = 0x9e37_79b9_7f4a_7c15_u64 as $ty;
        let ends = [<$ty>::MIN, <$ty>::MAX, <$ty>::MAX / 2 + 1, <$ty>::MAX / 3];
        let some = [0, 1, 2, 7, 63, root + 1, root * root, half, half / 2, tens, mixed];
        let mut all = [&ends[..], &some, &some.map(<$ty>::wrapping_neg)].concat();
        all.sort();
        all.dedup();
        all
    }};
}

/// What all integers have. Where the host would panic, an operand is replaced.
macro_rules! any_integer {
    ($ty:ty) => {
        agrees_with_host!(edges!($ty), edges!($ty), |a: $ty,
                                                     b: $ty|
         -> (
            [($ty, bool); 11],
            [Option<$ty>; 11],
            [$ty; 17],
            [u32; 5],
            [Option<u32>; 3]
        ) {
            let n = b as u32;
            let divisor = if b == 0 { 5 } else { b };
            let positive = a.max(1);
            let overflowing = [
                a.overflowing_add(b),
                a.overflowing_sub(b),
                a.overflowing_mul(b),
                a.overflowing_div(divisor),
                a.overflowing_rem(divisor),
                a.overflowing_div_euclid(divisor),
                a.overflowing_rem_euclid(divisor),
                a.overflowing_neg(),
                a.overflowing_shl(n),
                a.overflowing_shr(n),
                a.overflowing_pow(n),
            ];
            let checked = [
                a.checked_add(b),
                <$ty>::checked_sub(a, b),
                a.checked_mul(b),
                a.checked_div(b),
                a.checked_rem(b),
                a.checked_div_euclid(b),
                a.checked_rem_euclid(b),
                a.checked_neg(),
                a.checked_shl(n),
                a.checked_shr(n),
                a.checked_pow(3),
            ];
            let plain = [
                a.saturating_mul(b),
                a.saturating_div(divisor),
                a.saturating_pow(n),
                a.wrapping_div(divisor),
                a.wrapping_rem(divisor),
                a.wrapping_div_euclid(divisor),
                a.wrapping_rem_euclid(divisor),
                a.midpoint(b),
                a.unbounded_shl(n),
                a.unbounded_shr(n),
                a.max(0).isqrt(),
                a.reverse_bits(),
                a.swap_bytes(),
                a.to_be() ^ <$ty>::from_le(b),
                a.to_le() ^ <$ty>::from_be(b),
                <$ty>::from_le_bytes(a.to_be_bytes()) ^ <$ty>::from_be_bytes(b.to_ne_bytes()),
                <$ty>::from_ne_bytes(a.to_le_bytes()) ^ b.to_le_bytes()[0] as $ty,
            ];
            let counts =
                [a.leading_ones(), a.trailing_ones(), positive.ilog2(), positive.ilog10(), positive.ilog(b.max(2))];
            (overflowing, checked, plain, counts, [a.checked_ilog2(), a.checked_ilog10(), a.checked_ilog(b)])
        });
    };
}

#[test]
fn signed_integers_overflow_shift_and_take_roots() {
    any_integer!(i8);
    any_integer!(i64);
}

#[test]
fn unsigned_integers_overflow_shift_and_take_roots() {
    any_integer!(u32);
    agrees_with_host!(edges!(u16), [u64::MAX, 1 << 40, 99], |a: u16, b: u64| -> ([u16; 3], [u64; 2], u32) {
        ([a.reverse_bits(), a.swap_bytes(), a.isqrt()], [b.reverse_bits(), b.isqrt()], b.ilog10())
    });
}

/// What only one of the two integers of a width has, and the conversions between them.
macro_rules! by_sign {
    ($signed:ty, $unsigned:ty) => {
        agrees_with_host!(edges!($signed), edges!($unsigned), |s: $signed,
                                                               u: $unsigned|
         -> (
            [($signed, bool); 4],
            [Option<$signed>; 4],
            [$signed; 7],
            [($unsigned, bool); 2],
            [Option<$unsigned>; 3],
            [$unsigned; 4],
            [bool; 3]
        ) {
            let step = s.cast_unsigned();
            (
                [
                    s.overflowing_abs(),
                    s.overflowing_add_unsigned(u),
                    s.overflowing_sub_unsigned(u),
                    s.overflowing_mul(u as _),
                ],
                [s.checked_abs(), s.checked_add_unsigned(u), s.checked_sub_unsigned(u), s.checked_isqrt()],
                [
                    s.saturating_abs(),
                    s.saturating_neg(),
                    s.saturating_add_unsigned(u),
                    s.saturating_sub_unsigned(u),
                    s.wrapping_add_unsigned(u),
                    s.wrapping_sub_unsigned(u),
                    u.cast_signed(),
                ],
                [u.overflowing_add_signed(s), u.overflowing_mul(step)],
                [u.checked_add_signed(s), u.checked_next_power_of_two(), u.checked_next_multiple_of(step)],
                [
                    u.saturating_add_signed(s),
                    u.wrapping_add_signed(s),
                    (u / 2).next_power_of_two(),
                    (u / 2).next_multiple_of(step / 2 + 1),
                ],
                [s.is_positive(), s.is_negative(), u.is_power_of_two()],
            )
        });
    };
}

#[test]
fn integers_of_two_signs_are_mixed() {
    by_sign!(i8, u8);
    by_sign!(i32, u32);
    by_sign!(i64, u64);
}

#[test]
fn an_integer_is_converted_if_it_fits() {
    agrees_with_host!(
        edges!(i64),
        edges!(u32),
        |a: i64, b: u32| -> (Option<u32>, Option<i16>, [Option<u64>; 2], [Option<i32>; 2]) {
            let narrow: Result<i32, _> = b.try_into();
            (
                u32::try_from(a).ok(),
                a.try_into().ok(),
                [u64::try_from(a).ok(), u64::try_from(b as i8).ok()],
                [narrow.ok(), i32::try_from(a as usize).ok()],
            )
        }
    );
}

macro_rules! any_float {
    ($ty:ident, $bits:ty, $bytes:literal) => {
        let least = $ty::from_bits(1);
        let normal = $ty::MIN_POSITIVE;
        let sizes =
            [0.0, least, least * 3.0, normal - least, normal, normal + least, 0.1, 1.0, $ty::MAX / 2.0, $ty::MAX];
        let values = [&sizes[..], &sizes.map(|size| -size), &[$ty::INFINITY, $ty::NEG_INFINITY, $ty::NAN]].concat();
        agrees_with_host!(values.clone(), values.clone(), |a: $ty,
                                                           b: $ty|
         -> ($ty, [$bits; 3], [u8; $bytes], FpCategory, bool) {
            let bits = [a.next_up().to_bits(), a.next_down().to_bits(), $ty::from_le_bytes(a.to_ne_bytes()).to_bits()];
            (a.midpoint(b), bits, a.to_be_bytes(), a.classify(), a.is_subnormal())
        });
    };
}

#[test]
fn floats_are_stepped_through_and_classified() {
    any_float!(f32, u32, 4);
    any_float!(f64, u64, 8);
}

/// Has names that are inherent on some numbers, but not on a type parameter or on these types.
#[device]
trait Own: Number {
    fn midpoint(self, other: Self) -> Self {
        self - other
    }

    fn is_power_of_two(self) -> Self {
        self + self
    }

    fn to_le_bytes(self) -> Self {
        self * self
    }
}

#[device]
impl<T: Number> Own for T {}

#[device]
fn of_float<T: Float>(a: T, b: T) -> T {
    a.midpoint(b).to_le_bytes()
}

#[device]
fn of_number<T: Number>(a: T, b: T) -> T {
    a.midpoint(b).is_power_of_two().to_le_bytes()
}

#[test]
fn a_trait_may_have_these_names_where_the_host_has_no_such_method() {
    agrees_with_host!([3_i32, -8], [2.5_f32], |a: i32, b: f32| -> ([i32; 2], [f32; 2]) {
        ([a.is_power_of_two(), of_number(a, 1)], [b.is_power_of_two(), of_float(b, 1.0)])
    });
}

#[kernel]
fn misuse(which: u32, a: i32, y: &mut [u32]) {
    y[0] = match which {
        0 => a.ilog2(),
        1 => a.ilog10(),
        2 => 9_i32.ilog(a),
        3 => (a - 1).isqrt() as u32,
        4 => 9_i32.wrapping_div(a) as u32,
        5 => 9_u32.next_multiple_of(a as u32),
        6 => (u32::MAX - a as u32).next_power_of_two(),
        _ => (u32::MAX - a as u32).next_multiple_of(2),
    };
}

#[test]
fn what_panics_on_the_host_fails_the_launch_at_the_call() {
    let overflow = "add with overflow";
    let causes = [
        "be positive",
        "be positive",
        "at least 2",
        "be negative",
        "divide by zero",
        "divisor of zero",
        overflow,
        overflow,
    ];
    let [gpu, _] = both_anew();
    let checking = options().device("interp").overflow_checks(true).open().unwrap();
    for (device, checks_overflow) in [(gpu, false), (checking, true)] {
        for (which, cause) in (0..).zip(causes) {
            let mut y = device.upload(&[1]).unwrap();
            device.launch(1, misuse(which, 0, &mut y)).unwrap();
            if cause == overflow && !checks_overflow {
                assert_eq!(y.to_vec().unwrap(), [0]);
                continue;
            }
            let error = y.to_vec().unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains("numbers.rs"), "{which}: {error}");
        }
    }
}
