//! The integer ops that Rust has no operator for, against 128-bit arithmetic.

use crate::common::{apply, assert_same, both};

/// `None` where the result is too large to compute this way.
type Reference = fn(i128, i128, u32) -> Option<i128>;

/// A zero divisor counts as 1.
fn floor_divide(a: i128, b: i128) -> i128 {
    let b = if b == 0 { 1 } else { b };
    a / b - i128::from(a % b != 0 && (a < 0) != (b < 0))
}

fn unsigned(value: i128, bits: u32) -> i128 {
    value.rem_euclid(1 << bits)
}

const OPS: [(&str, Reference); 6] = [
    ("arith.floordivsi", |a, b, _| Some(floor_divide(a, b))),
    ("arith.ceildivsi", |a, b, _| Some(-floor_divide(-a, b))),
    ("arith.ceildivui", |a, b, bits| Some(-floor_divide(-unsigned(a, bits), unsigned(b, bits)))),
    ("arith.divsi", |a, b, _| Some(a.checked_div(b).unwrap_or(a))),
    ("arith.remui", |a, b, bits| Some(unsigned(a, bits).checked_rem(unsigned(b, bits)).unwrap_or(0))),
    ("math.ipowi", |a, b, _| match a {
        -1 | 1 => Some(if b % 2 == 0 { 1 } else { a }),
        _ if b < 0 => Some(0),
        _ => Some(a.wrapping_pow(b.try_into().ok()?)),
    }),
];

macro_rules! check {
    ($($name:ident: $ty:ty),*) => {$(
        #[test]
        fn $name() {
            let values = [0, 1, -1, 2, -2, 3, 7, -7, 14, 100, <$ty>::MIN, <$ty>::MIN + 1, <$ty>::MAX];
            for (name, reference) in OPS {
                let pairs = values.into_iter().flat_map(|a| values.map(|b| (a, b)));
                let cases = pairs.filter_map(|(a, b)| Some((a, b, reference(a.into(), b.into(), <$ty>::BITS)? as $ty)));
                let (a, b, right): (Vec<_>, Vec<_>, Vec<_>) = cases.collect();
                for device in both() {
                    let got = apply::<$ty, $ty>(&device, name, &[a.clone(), b.clone()]);
                    assert_same(&got, &right, |k| format!("{name}({}, {}) on {device:?}", a[k], b[k]));
                }
            }
        }
    )*};
}

check!(in_8_bits: i8, in_16_bits: i16, in_32_bits: i32, in_64_bits: i64);
