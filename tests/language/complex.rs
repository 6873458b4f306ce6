//! The functions of `Complex`, against their definitions in MPFR.

use rug::Float as Big;
use rug::float::Constant;
use vulp::Complex;
use vulp::prelude::*;

use crate::common::{assert_same, both, gpu};

const NAMES: [&str; 21] = [
    "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh", "ln", "log2",
    "log10", "cbrt", "exp2", "powi(5)", "powi(-3)", "powf", "powc",
];

#[device]
fn circular<T: Float>(z: Complex<T>) -> [Complex<T>; 12] {
    let [sin, cos, tan, sinh, cosh, tanh] = [z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh()];
    [sin, cos, tan, sinh, cosh, tanh, z.asin(), z.acos(), z.atan(), z.asinh(), z.acosh(), z.atanh()]
}

#[device]
fn powers<T: Float>(z: Complex<T>) -> [Complex<T>; 9] {
    let w = Complex::new(T::from_f64(-0.75), T::from_f64(0.5));
    [z.ln(), z.log2(), z.log10(), z.cbrt(), z.exp2(), z.powi(5), z.powi(-3), z.powf(w.re), z.powc(w)]
}

/// A complex number with so many bits that the textbook formulas may cancel.
#[derive(Clone)]
struct Exact(Big, Big);

impl Exact {
    fn like(&self, re: f64, im: f64) -> Self {
        Self(Big::with_val(self.0.prec(), re), Big::with_val(self.0.prec(), im))
    }

    fn plus(&self, other: &Self) -> Self {
        Self(self.0.clone() + &other.0, self.1.clone() + &other.1)
    }

    fn times(&self, other: &Self) -> Self {
        let Self(a, b) = self.clone();
        Self(a.clone() * &other.0 - b.clone() * &other.1, a * &other.1 + b * &other.0)
    }

    fn by(&self, re: f64, im: f64) -> Self {
        self.times(&self.like(re, im))
    }

    fn one_plus(&self) -> Self {
        self.plus(&self.like(1.0, 0.0))
    }

    fn abs(&self) -> Big {
        self.0.clone().hypot(&self.1)
    }

    fn exp(&self) -> Self {
        let (sin, cos) = self.1.clone().sin_cos(self.1.clone());
        let magnitude = self.0.clone().exp();
        Self(cos * &magnitude, sin * &magnitude)
    }

    fn ln(&self) -> Self {
        Self(self.abs().ln(), self.1.clone().atan2(&self.0))
    }

    fn sqrt(&self) -> Self {
        self.ln().by(0.5, 0.0).exp()
    }

    fn hyperbolic(&self) -> [Self; 3] {
        let Self(x, y) = self.clone();
        let (sin, cos) = y.clone().sin_cos(y);
        let (sinh, cosh) = x.clone().sinh_cosh(x.clone());
        let scale = cos.clone().square() + sinh.clone().square();
        let re = if sinh.is_infinite() || scale.is_infinite() { x.signum() } else { sinh.clone() * &cosh / &scale };
        let tanh = Self(re, sin.clone() * &cos / scale);
        [Self(sinh.clone() * &cos, cosh.clone() * &sin), Self(cosh * cos, sinh * sin), tanh]
    }

    fn acosh(&self) -> Self {
        let root = self.one_plus().sqrt().times(&self.plus(&self.like(-1.0, 0.0)).sqrt());
        let Self(re, im) = self.plus(&root).ln();
        // On the cut, the roots' roundings would choose the sign.
        Self(re, im.copysign(&self.1))
    }

    fn acos(&self) -> Self {
        self.acosh().by(0.0, if self.1.is_sign_negative() { 1.0 } else { -1.0 })
    }

    fn asin(&self) -> Self {
        let Self(re, im) = self.acos();
        Self(Big::with_val(re.prec(), Constant::Pi) / 2 - re, -im)
    }

    fn atanh(&self) -> Self {
        self.one_plus().ln().plus(&self.by(-1.0, 0.0).one_plus().ln().by(-1.0, 0.0)).by(0.5, 0.0)
    }
}

/// Each function of `z`, in the order of [`NAMES`].
fn exact(z: Complex<f64>) -> Vec<Exact> {
    // A zero becomes a number that is far too small to matter, but for the side of a cut that it is on.
    let exponents = [z.re, z.im].map(|part| if part == 0.0 { 0 } else { part.abs().log2().abs() as u32 });
    let bits = 200 + 2 * exponents[0].max(exponents[1]);
    let lift = |part: f64| {
        Big::with_val(bits, if part == 0.0 { part.signum() } else { part }) >> if part == 0.0 { 2400 } else { 0 }
    };
    let z = Exact(lift(z.re), lift(z.im));
    let turned = z.by(0.0, 1.0);
    let [sin, cos, tan] = turned.hyperbolic();
    let back = |w: Exact| Exact(w.1, -w.0);
    let ln = z.ln();
    let over = |w: &Exact, divisor: Big| Exact(w.0.clone() / &divisor, w.1.clone() / divisor);
    let real = |x: f64| Big::with_val(bits, x);
    let mut all = vec![back(sin), cos, back(tan)];
    all.extend(z.hyperbolic());
    all.extend([z.asin(), z.acos(), back(turned.atanh()), back(turned.asin()), z.acosh(), z.atanh()]);
    all.extend([ln.clone(), over(&ln, real(2.0).ln()), over(&ln, real(10.0).ln()), over(&ln, real(3.0)).exp()]);
    all.push(over(&z, real(2.0).ln().recip()).exp());
    all.extend([(5.0, 0.0), (-3.0, 0.0), (-0.75, 0.0), (-0.75, 0.5)].map(|(re, im)| ln.by(re, im).exp()));
    all
}

/// Each result that is in range must be within a few ulp of its magnitude, on the host and on the `devices`.
fn check<T: Float>(devices: &[Device]) {
    let epsilon = T::EPSILON.to_f64();
    let largest = T::MAX.to_f64();
    let least = T::MIN_POSITIVE.to_f64() * epsilon;
    let sizes =
        [0.0, 5.0 * least, epsilon * epsilon, 0.6, 0.8, 1.0, 1.0 + epsilon, std::f64::consts::FRAC_PI_2, 9.0, 19.0];
    let sizes = sizes.into_iter().chain([largest.ln() + 0.8, 0.9 / epsilon, 1.1 / epsilon, 0.9 * largest]);
    let mut rng = fastrand::Rng::with_seed(5);
    let mut signed = |size: f64| T::from_f64(if rng.bool() { size } else { -size });
    let pairs = sizes.clone().flat_map(|re| sizes.clone().map(move |im| (re, im))).filter(|&pair| pair != (0.0, 0.0));
    let mut z = Vec::from_iter(pairs.map(|(re, im)| Complex::new(signed(re), signed(im))));
    z.extend((0..100).map(|_| Complex::new(T::from_f64(rng.f64() * 4.0 - 2.0), T::from_f64(rng.f64() * 4.0 - 2.0))));

    let mut sources =
        vec![(Vec::from_iter(z.iter().map(|&z| circular(z))), Vec::from_iter(z.iter().map(|&z| powers(z))))];
    for device in devices {
        let z = device.upload(&z).unwrap();
        let circular = vulp::map!(circular(&z)).unwrap().to_vec().unwrap();
        sources.push((circular, vulp::map!(powers(&z)).unwrap().to_vec().unwrap()));
    }

    let mut judged = 0;
    for (k, z) in z.iter().enumerate() {
        let z = Complex::new(z.re.to_f64(), z.im.to_f64());
        for (function, right) in exact(z).iter().enumerate() {
            let name = NAMES[function];
            // A pole is no number, and a part that overflows spoils a product.
            let is_pole = name.starts_with("atan") && z.abs() == 1.0 && z.re * z.im == 0.0 && right.abs() > 800;
            let is_in_range = right.0.clone().abs() <= largest && right.1.clone().abs() <= largest;
            // These two round an angle, which may be large.
            let ulps = match name {
                "exp2" => 5.0 + z.im.abs(),
                "powc" => 5.0 + 2.0 * z.ln().abs(),
                _ => 5.0,
            };
            if is_pole || !is_in_range || ulps * epsilon > 0.1 {
                continue;
            }
            let allowed = right.abs() * ulps * epsilon + 4.0 * least;
            for (source, (circular, powers)) in sources.iter().enumerate() {
                let got = circular[k].iter().chain(&powers[k]).nth(function).unwrap();
                let error = right.plus(&right.like(-got.re.to_f64(), -got.im.to_f64())).abs();
                assert!(
                    error <= allowed,
                    "{name} of {z:?} is {got:?} from source {source}, not {:.17} {:.17}",
                    right.0,
                    right.1
                );
            }
            judged += 1;
        }
    }
    assert!(judged > 5400, "{judged}");
}

#[test]
fn functions_hold_on_their_cuts_and_to_the_ends_of_the_range() {
    check::<f32>(&both());
    check::<f64>(&[]);
}

#[device]
fn specials(one: f32, exponent: i32) -> [(f32, f32); 16] {
    let z = Complex::new(3.0 * one, -4.0);
    let zero = Complex::from(one - 1.0);
    let huge = Complex::from(one * f32::INFINITY);
    let results = [
        Complex::from(1000.0 * one).cosh(),
        (-huge).sinh(),
        huge.tanh(),
        Complex::from(one).atanh(),
        (-zero).asin(),
        huge.acosh(),
        Complex::from(8.0 * one).cbrt(),
        Complex::from(1000.0 * one).log10(),
        z.powi(exponent),
        Complex::new(0.0, 2.0).powi(-exponent),
        zero.powi(exponent - 3),
        zero.powf(2.5),
        zero.powc(z),
        zero.powc(zero),
        Complex::new(z.norm() + z.to_polar().0, z.norm_sqr() + z.l1_norm()) * Complex::cis(zero.re),
        Complex::new(
            f32::from(u8::from(huge.is_infinite() && !huge.is_finite())),
            f32::from(u8::from((huge * zero).is_nan())),
        ),
    ];
    let mut parts = [(0.0, 0.0); 16];
    for (part, z) in parts.iter_mut().zip(results) {
        *part = (z.re, z.im);
    }
    parts
}

#[test]
fn zeros_infinities_and_exact_results() {
    const INF: f32 = f32::INFINITY;
    let limits = [(INF, 0.0), (-INF, -0.0), (1.0, 0.0), (INF, 0.0), (-0.0, -0.0), (INF, 0.0), (2.0, 0.0), (3.0, 0.0)];
    let powers =
        [(-117.0, -44.0), (-0.0, 0.125), (1.0, 0.0), (0.0, 0.0), (0.0, 0.0), (1.0, 0.0), (10.0, 32.0), (1.0, 1.0)];
    let right = [limits, powers].concat();
    assert_same(&specials(1.0, 3), &right, |k| format!("case {k} on the host"));
    let one = gpu().upload(&[1.0]).unwrap();
    assert_same(&vulp::map!(specials(&one, 3)).unwrap().to_vec().unwrap()[0], &right, |k| format!("case {k}"));
}
