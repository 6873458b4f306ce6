//! Chooses the arguments for [`Inputs::Samples`](crate::Inputs::Samples): special values, hard cases and seeded ones.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2, SQRT_2};

use fastrand::Rng;
use rug::Float as Exact;

use crate::{FloatType, Function};

/// The fixed cases, and then `count` seeded ones. A function of one argument gets it twice.
pub(crate) fn samples(function: Function, ty: FloatType, count: usize) -> impl Iterator<Item = [f64; 2]> {
    let name = function.name();
    let specials = specials(ty);
    let fixed: Vec<_> = if function.arity() == 2 {
        specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y])).collect()
    } else {
        let around = |x: f64| (-2..=2).map(move |steps| ty.step(x, steps));
        let hard = hard_points(name, ty).into_iter().flat_map(around).flat_map(|x| [x, -x]);
        specials.into_iter().chain(hard).map(|x| [x, x]).collect()
    };

    let mut sampler = Sampler { ty, rng: Rng::with_seed(8) };
    let random = move |_| if function.arity() == 2 { sampler.pair(name) } else { [sampler.single(name); 2] };
    fixed.into_iter().chain((0..count).map(random)).map(move |case| case.map(|x| ty.near(x)))
}

/// Special values, and the ends and middle of the binades where something changes, in both signs.
fn specials(ty: FloatType) -> Vec<f64> {
    let finite = ty.patterns().edges().map(|bits| ty.value(bits));
    let others = [0.0, 0.25, 2.5, 10.0, 6e-21, 1e22, 1e30, 1e100, f64::INFINITY, f64::NAN, ty.value(u64::MAX)];
    finite.chain(others).flat_map(|x| [x, -x]).collect()
}

/// Magnitudes at which the function changes method, cancels, leaves the range or is exact.
fn hard_points(name: &str, ty: FloatType) -> Vec<f64> {
    let least = ty.min_exponent();
    let most = ty.max_exponent();
    let mut points = vec![0.75, SQRT_2 - 1.0, SQRT_2, SQRT_2 + 1.0, 6.0, 20.0, 28.0, 40.0, 1e-250, 7.79e-308];
    points.extend([-54, -27, -13, 17, 20, 40, 60].map(|exponent| 2f64.powi(exponent)));
    // Where the exponentials overflow and underflow.
    let ends = [most - 1, most + 1, most + 2, -least, 1 - least];
    points.extend(ends.into_iter().flat_map(|end| [1.0, LN_2, LOG10_2].map(|unit| f64::from(end) * unit)));
    match name {
        "sin" | "cos" | "tan" => {
            points.extend((1..=32).map(|eighths| f64::from(eighths) * FRAC_PI_2 / 2.0));
            points.extend((0..=most).map(|exponent| near_multiple_of_half_pi(exponent, ty)));
        }
        "sinpi" | "cospi" | "exp10" => points.extend((1..=96).map(|quarters| f64::from(quarters) / 4.0)),
        "log10" => points.extend((1..=22).map(|n| 10f64.powi(n))),
        "cbrt" => points.extend((2..100).map(|n| f64::from(n * n * n))),
        "rsqrt" | "log2" => points.extend((least..=most).step_by(7).map(|exponent| ty.compose(exponent, 0))),
        "erfinv" | "erfcinv" | "normcdfinv" => {
            let inner = core_math::erf(0.75);
            let outer = core_math::erfc(0.75);
            points.extend([inner, outer, 2.0 - outer, outer / 2.0, 1.0 - outer / 2.0]);
        }
        "lgamma" | "tgamma" => {
            points.extend((1..=54).chain(340..=370).map(|halves| f64::from(halves) / 2.0));
            points.extend((2..=26).flat_map(lgamma_zeros));
        }
        _ => {}
    }
    points
}

/// A float below 2^(exponent + 1) that is very near a multiple of π/2, from the continued fraction of ulp/(π/2).
fn near_multiple_of_half_pi(exponent: i32, ty: FloatType) -> f64 {
    let shift = exponent - ty.fraction_bits();
    let mut rest = (Exact::with_val(1400, rug::float::Constant::Pi).recip() << (shift + 1)).fract();
    let mut previous = 0.0;
    let mut multiple = 1.0;
    loop {
        rest.recip_mut();
        let next = rest.clone().floor().to_f64() * multiple + previous;
        if next >= 2f64.powi(ty.fraction_bits() + 1) {
            return multiple * 2f64.powi(shift);
        }
        previous = multiple;
        multiple = next;
        rest.fract_mut();
    }
}

/// The magnitudes of the two zeros of ln |Γ| between −n − 1 and −n, by bisection.
fn lgamma_zeros(n: i32) -> [f64; 2] {
    [n, n + 1].map(|pole| {
        let mut above = f64::from(pole);
        let mut below = f64::from(n) + 0.5;
        for _ in 0..54 {
            let middle = (above + below) / 2.0;
            if core_math::lgamma(-middle) > 0.0 {
                above = middle;
            } else {
                below = middle;
            }
        }
        below
    })
}

/// Draws seeded arguments.
struct Sampler {
    ty: FloatType,
    rng: Rng,
}

impl Sampler {
    /// A float of either sign, with an exponent from `low` to `high`.
    fn in_binades(&mut self, low: i32, high: i32) -> f64 {
        let Self { ty, rng } = self;
        let fraction = ty.patterns().fraction(rng);
        ty.compose(rng.i32(low..=high), fraction).copysign(rng.f64() - 0.5)
    }

    /// Between `-width` and `width`.
    fn uniform(&mut self, width: f64) -> f64 {
        (2.0 * self.rng.f64() - 1.0) * width
    }

    /// From every binade, and more densely from where the functions do their work.
    fn argument(&mut self) -> f64 {
        let least = self.ty.min_exponent();
        let most = self.ty.max_exponent();
        let width = self.ty.fraction_bits();
        let x = match self.rng.u8(0..14) {
            0 | 1 => self.in_binades(least, most),
            2 => self.in_binades(least, 60 - most),
            3 => self.in_binades(-60, 60),
            4 | 5 => self.in_binades(-4, 3),
            6 => self.uniform(1.0),
            7 => self.uniform(3.0),
            8 => self.uniform(40.0),
            9 => self.uniform(f64::from(2 - least)),
            // Near ±1.
            10 => self.uniform(1.0).signum() + self.in_binades(-width, -1),
            11 => self.in_binades(0, 50).round() * FRAC_PI_2,
            // Where `exp`, `exp2` and `sinh` leave the normal numbers.
            12 => (f64::from(most) + self.uniform(2.5)) * [1.0, -1.0, LN_2, -LN_2][self.rng.usize(..4)],
            // Near the poles of Γ.
            _ => f64::from(self.rng.i32(-190..=4).max(self.rng.i32(-190..=4))) + self.in_binades(-width, -1),
        };
        self.ty.near(x)
    }

    /// An argument for the function `name`.
    fn single(&mut self, name: &str) -> f64 {
        let x = self.argument();
        // Most arguments would be outside these functions' domains.
        match name {
            "erfcinv" if x.abs() > 2.0 => 2.0 - x.abs().recip(),
            "erfcinv" | "normcdfinv" if x.abs() <= 1.0 => x.abs(),
            "erfinv" | "normcdfinv" if x.abs() > 1.0 => 1.0 - x.abs().recip(),
            _ => x,
        }
    }

    /// Two arguments for the function `name`, most of them with a result that is in range.
    fn pair(&mut self, name: &str) -> [f64; 2] {
        let x = self.argument();
        let ty = self.ty;
        let least = ty.min_exponent();
        let most = ty.max_exponent();
        let width = ty.fraction_bits();
        // The result's exponent: anywhere in range three times in five, and otherwise at either end.
        let targets = [self.rng.i32(least..=most), most, least + self.rng.i32(-2..2 * width)];
        let target = f64::from(targets[self.rng.usize(..5).saturating_sub(2)]);
        match (name, self.rng.u8(0..7)) {
            (_, 0) => [x, self.argument()],
            ("ldexp", _) => [x, (target - x.abs().log2()).round()],
            ("pow" | "remainder", 1) => [self.rng.i32(-40..=40), self.rng.i32(-12..=12)].map(f64::from),
            ("pow" | "hypot" | "atan2", 2) => self.near_tie(name),
            ("pow", _) => {
                let y = (target + 2.0 * self.rng.f64()) / x.abs().log2();
                [x, if x < 0.0 { y.round() } else { y }]
            }
            (_, 3) => [x, x * self.in_binades(-120, 120)],
            _ => [x, x * self.in_binades(-3, 3)],
        }
    }

    /// Arguments whose result is a tie between two floats, or very nearly, for a good part of the seeds.
    fn near_tie(&mut self, name: &str) -> [f64; 2] {
        let least = self.ty.min_exponent();
        let width = self.ty.fraction_bits();
        // An odd integer whose power is one bit longer than the type holds.
        let mut root = |degree: i32| {
            2.0 * ((f64::from(width + 1) + self.rng.f64()) / f64::from(degree) - 1.0).exp2().floor() + 1.0
        };
        let square_root = root(2);
        let cube_root = root(3);
        let small = f64::from(self.rng.i32(-40..=40));
        let ulp = 2f64.powi(-width);
        match (name, self.rng.u8(0..4)) {
            ("pow", 0) => [square_root, 2.0],
            ("pow", 1) => [cube_root * cube_root, 1.5],
            ("pow", 2) => [1.0 + small * ulp, f64::from(self.rng.i32(-8..=8)) / 4.0],
            ("pow", _) => [libm::ldexp(small, (least - 1) / 2), 2.0],
            // The legs of a right triangle with whole sides.
            ("hypot", 0 | 1) => {
                let even = 2.0 * (self.rng.f64() * square_root / 4.0).floor();
                [square_root * square_root - even * even, 2.0 * square_root * even]
            }
            // The root is x + y²/2x to first order.
            ("hypot", _) => {
                let x = self.ty.near(1.0 + self.rng.f64());
                [x, (x * ulp * (2.0 * small.abs() + 1.0)).sqrt()]
            }
            _ => [libm::ldexp(small, least), 2f64.powi(self.rng.i32(1..4))],
        }
    }
}
