//! Correctly rounded f32 functions that CORE-MATH lacks. Its f64 `erf` and `erfc` decide, and MPFR where they are too
//! near to tell.

use std::cell::Cell;
use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::RangeInclusive;

use rug::Float;

use crate::normal;

/// The f64 functions below are well within this, relatively. The worst is [`quick_normcdf`], whose argument is rounded
/// twice, and which magnifies that up to 200 times.
const TOLERANCE: f64 = 1e-13;
/// The bits that MPFR works with.
const PRECISION: u32 = 200;

fn quick_normcdf(x: f64) -> f64 {
    0.5 * core_math::erfc(-x * FRAC_1_SQRT_2)
}

pub(crate) fn normcdf(x: f32) -> f32 {
    let value = quick_normcdf(x.into());
    let [below, above] = [1.0 - TOLERANCE, 1.0 + TOLERANCE].map(|factor| (value * factor) as f32);
    if below < above { normal::cdf(Float::with_val(PRECISION, x)).to_f32() } else { below }
}

/// This and the next two take an argument and a guess, which only saves time: one that is wrong is corrected.
pub(crate) fn erfinv() -> impl Fn(f32, f32) -> f32 {
    let inverse = Inverse::of(core_math::erf, Float::erf, -1.0..=1.0);
    move |y, guess| inverse.at(y, guess).copysign(y)
}

pub(crate) fn erfcinv() -> impl Fn(f32, f32) -> f32 {
    let inverse = Inverse::of(|x| core_math::erfc(-x), |x| (-x).erfc(), 0.0..=2.0);
    // Not a negation, which would give −0 for 1.
    move |p, guess| 0.0 - inverse.at(p, -guess)
}

pub(crate) fn normcdfinv() -> impl Fn(f32, f32) -> f32 {
    let inverse = Inverse::of(quick_normcdf, normal::cdf, 0.0..=1.0);
    move |p, guess| inverse.at(p, guess)
}

/// The inverse of an increasing function, which is 0 in the middle of its range.
///
/// x is the f32 nearest the inverse of y just if y lies between the function's values at the ties on each side of x.
struct Inverse {
    quick: fn(f64) -> f64,
    exact: fn(Float) -> Float,
    range: RangeInclusive<f32>,
    /// The last result, and the function at its ties. In the tails, a hundred arguments in a row share one.
    last: Cell<(f32, [f64; 2])>,
}

impl Inverse {
    fn of(quick: fn(f64) -> f64, exact: fn(Float) -> Float, range: RangeInclusive<f32>) -> Self {
        Self { quick, exact, range, last: Cell::new((f32::NAN, [f64::NAN; 2])) }
    }

    #[inline]
    fn at(&self, y: f32, guess: f32) -> f32 {
        let (start, end) = self.range.clone().into_inner();
        match y {
            _ if !self.range.contains(&y) => f32::NAN,
            _ if y == start => f32::NEG_INFINITY,
            _ if y == end => f32::INFINITY,
            _ if y == (start + end) / 2.0 => 0.0,
            _ => self.recall(y.into()).unwrap_or_else(|| self.search(y.into(), guess)),
        }
    }

    /// The last result, if it is clearly that for y too.
    fn recall(&self, y: f64) -> Option<f32> {
        let (x, [below, above]) = self.last.get();
        let margin = y.abs() * TOLERANCE;
        (below + margin < y && y < above - margin).then_some(x)
    }

    /// Steps from x to the f32 whose ties bracket the inverse.
    fn search(&self, y: f64, mut x: f32) -> f32 {
        for _ in 0..100 {
            let ties = [x.next_down(), x.next_up()].map(|other| (f64::from(x) + f64::from(other)) / 2.0);
            let values = ties.map(self.quick);
            let is_past = |side: usize| {
                if (y - values[side]).abs() > y.abs() * TOLERANCE {
                    y > values[side]
                } else {
                    y > (self.exact)(Float::with_val(PRECISION, ties[side]))
                }
            };
            if is_past(1) {
                x = x.next_up();
            } else if is_past(0) {
                self.last.set((x, values));
                return x;
            } else {
                x = x.next_down();
            }
        }
        panic!("the guess for {y:e} is far off, near {x:e}");
    }
}

/// C's `frexp`, from the fields of an f64, in which every finite f32 but zero is normal.
pub(crate) fn frexp(x: f32) -> (f32, i32) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let bits = f64::from(x).to_bits();
    let field = bits & f64::INFINITY.to_bits();
    (f64::from_bits(bits - field + 0.5_f64.to_bits()) as f32, (field >> 52) as i32 - 1022)
}

#[test]
fn a_wrong_guess_is_corrected() {
    // erfinv ½ is 0.47693627620…, and Φ⁻¹(¼) is −0.67448975019….
    for steps in [-3, 0, 3] {
        let off = |x: f32| f32::from_bits(x.to_bits().wrapping_add_signed(steps));
        assert_eq!(erfinv()(0.5, off(0.476_936_28)), 0.476_936_28);
        assert_eq!(erfcinv()(1.5, off(-0.476_936_28)), -0.476_936_28);
        assert_eq!(normcdfinv()(0.25, off(-0.674_489_74)), -0.674_489_74);
    }
}
