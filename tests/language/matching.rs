//! `match`, enums and `if let`, against the same Rust on the host.

use vulp::prelude::*;

use crate::common::agrees_with_host;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Left = -2,
    Middle = 7,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[device]
enum Parity {
    Even,
    Odd,
}

#[device]
impl Side {
    fn mirrored(&self) -> Self {
        match self {
            Self::Left => Self::Right,
            Side::Right => Side::Left,
            &other => other,
        }
    }
}

#[device]
#[derive(Clone, Copy)]
struct Order {
    side: Side,
    size: i8,
}

const LIMIT: i32 = 40;
const ORIGIN: (i32, bool) = (0, false);

#[test]
fn each_kind_of_pattern_picks_rusts_arm() {
    agrees_with_host!([i32::MIN, -7, -1, 0, 1, 2, 5, 9, 10, 39, 40, 41, 97], [false, true], |a: i32,
                                                                                             b: bool|
     -> [i32; 6] {
        let mut guards = 0;
        let number = match a {
            ..-7 => 1,
            -1 | 1 => 2,
            n @ 2..=9
                if {
                    guards += 1;
                    n % 2 == 0
                } =>
            {
                n * 100
            }
            n @ (5 | 10..LIMIT) if b => -n,
            LIMIT => 3,
            41.. => return [a; 6],
            mut other => {
                other *= 2;
                other
            }
        };
        let pair = match (a, b) {
            ORIGIN => 0,
            (0..=5, true) | (9, _) => 1,
            (.., false) => 2,
            (n, ..) => n,
        };
        // The guard is tried for each alternative that fits.
        let either = match [a, 5, a % 2] {
            [x, _, 1] | [_, x, 0 | 1] if x < 9 => x,
            [first, .., -1] => first,
            _ => 77,
        };
        let kinds = i32::from(matches!(a as u8, b'\t' | b'\n' if b)) + 2 * i32::from(matches!(a as f32, 0.0..=1.5));
        [
            number,
            guards,
            pair,
            either,
            kinds,
            match b {
                true => 5,
                false => 6,
            },
        ]
    });
}

#[test]
fn enums_are_matched_compared_cast_and_stored() {
    agrees_with_host!([Side::Left, Side::Middle, Side::Right], [-128, 0, 3], |side: Side,
                                                                              size: i8|
     -> (Side, Parity, [i64; 4]) {
        use Parity::*;
        let mut order = Order { side: side.mirrored(), size };
        let parity = [Even, Odd][(size & 1) as usize];
        match &mut order {
            Order { side: Side::Left, size } => *size = size.wrapping_sub(1),
            Order { side, size: 0 } => *side = Side::Left,
            _ => {}
        }
        assert_eq!(side.mirrored().mirrored(), side);
        let flags = i64::from(side == Side::Middle) + 2 * i64::from(parity != Odd);
        let named = match parity {
            Even => 10,
            Odd => 20,
        };
        (order.side, parity, [side as i64, side as u8 as i64 + parity as i64, order.size.into(), flags + named])
    });
}

#[test]
fn let_may_test_a_pattern_and_arms_may_jump() {
    agrees_with_host!(0..5, 0..3, |a: u32, b: u32| -> [u32; 3] {
        let mut state = (a, b);
        let mut sum = 0;
        'outer: while let (n @ 1.., k) = state {
            state = (n - 1, k + 1);
            for j in 0..3 {
                sum += match (n + j) % 4 {
                    0 => continue 'outer,
                    1 if k == 2 => break 'outer,
                    2 => break,
                    rest => rest * k,
                };
            }
        }
        let chained = if let (1 | 2, k) = (a, b)
            && k > 0
            && let a @ 0..=2 = k * a
        {
            a
        } else if let 4 = a {
            return [sum, 0, 0];
        } else {
            a + 50
        };
        let (0..=2, a) = (a, b) else { return [sum, chained, a] };
        [sum, chained, a + 1000]
    });
}

#[test]
fn a_match_may_have_more_arms_than_a_kernel_has_levels() {
    macro_rules! table {
        ($($key:literal)*) => {
            agrees_with_host!(0..72, [3], |a: u8, b: u32| -> u32 {
                match a {
                    $($key => b + $key * $key,)*
                    _ => 0,
                }
            })
        };
    }

    table!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41
        42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70
    );
}
