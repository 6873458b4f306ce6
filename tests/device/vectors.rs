//! `Vector` and `Complex`, against plain scalars and MPFR.

use rug::Float as Big;
use vulp::prelude::*;
use vulp::{Complex, Vector};

use crate::common::{agrees_with_host, both};

#[device]
fn geometry(a: Vector<f32, 3>, b: Vector<f32, 3>) -> ([Vector<f32, 3>; 4], [f32; 3]) {
    let mut moved = 2.0 * a - b / 4.0 + 1.0;
    moved *= -b;
    moved[1] = a.z();
    let mut product = 1.0;
    for x in b.iter() {
        product *= x;
    }
    ([moved, a.cross(b), a.normalize(), (12.0 / b).abs().min(Vector::splat(4.0))], [a.dot(b), a.length(), product])
}

#[test]
fn vectors_compute_element_by_element() {
    let a = Vector([3.0, 0.0, -4.0]);
    let b = Vector([2.0, -4.0, 8.0]);
    let vectors = [[-13.0, -4.0, 72.0], [-16.0, -32.0, -12.0], [0.6, 0.0, -0.8], [4.0, 3.0, 1.5]];
    assert_eq!(geometry(a, b), (vectors.map(Vector), [-26.0, 5.0, -64.0]));
    agrees_with_host!([a, b], [a, b], |a: Vector<f32, 3>, b: Vector<f32, 3>| -> ([Vector<f32, 3>; 4], [f32; 3]) {
        geometry(a, b)
    });
    agrees_with_host!([Vector([1, -2, 3, 4])], [5, -7], |a: Vector<i8, 4>, b: i8| -> (Vector<i8, 4>, i8) {
        (b % a + a * 2, a.dot(a) + a.w())
    });
}

#[device]
fn length_and_direction<T: Float>(vector: Vector<T, 3>) -> [T; 4] {
    let direction = vector.normalize();
    [vector.length(), direction.x(), direction.y(), direction.z()]
}

/// Each result is within 3 ulp of its own size, or a step among the subnormals.
fn check_lengths<T: Float>() {
    let least = T::MIN_POSITIVE * T::EPSILON;
    let root = T::MIN_POSITIVE.sqrt();
    let sizes = [least, T::MIN_POSITIVE, root * T::EPSILON, root, root / T::EPSILON, T::ONE, root.recip(), T::MAX];
    let mut rng = fastrand::Rng::with_seed(4);
    let mut pick = || sizes[rng.usize(..sizes.len())] * T::from_f64(rng.f64() - 0.5) + least;
    let vectors = Vec::from_iter((0..1000).map(|_| Vector([pick(), pick(), pick()])));
    let on_devices = both().map(|device| {
        let vectors = device.upload(&vectors).unwrap();
        vulp::map!(length_and_direction(&vectors)).unwrap().to_vec().unwrap()
    });
    for (k, &vector) in vectors.iter().enumerate() {
        let [x, y, z] = vector.0.map(|element| Big::with_val(256, element.to_f64()));
        let length = x.clone().hypot(&y).hypot(&z);
        let right = [length.clone(), x / &length, y / &length, z / &length];
        for got in [on_devices[0][k], on_devices[1][k], length_and_direction(vector)] {
            for (got, right) in got.into_iter().zip(&right) {
                let allowed = right.clone().abs() * 3 * T::EPSILON.to_f64() + least.to_f64();
                assert!((right.clone() - got.to_f64()).abs() <= allowed, "{got:?} for {vector:?} is not {right:.17}");
            }
        }
    }
}

#[test]
fn lengths_and_directions_hold_where_the_squares_are_out_of_range() {
    check_lengths::<f32>();
    check_lengths::<f64>();
    let specials = [[0.0, -0.0, 0.0], [1.0, f32::NAN, 0.0], [1.0, f32::NEG_INFINITY, 0.0]].map(Vector);
    assert_eq!(
        format!("{:?}", specials.map(length_and_direction)),
        "[[0.0, NaN, NaN, NaN], [NaN, NaN, NaN, NaN], [inf, 0.0, NaN, 0.0]]"
    );
    agrees_with_host!(specials, [0], |a: Vector<f32, 3>, b: u8| -> [f32; 4] { length_and_direction(a) });
}

#[test]
fn complex_quotients_and_roots_take_subnormals() {
    let least = f32::from_bits(1);
    let tiny = Complex::new(6.0 * least, 8.0 * least);
    assert_eq!(tiny / Complex::new(3.0 * least, 4.0 * least), Complex::new(2.0, 0.0));
    assert_eq!(tiny / Complex::new(0.0, 2.0), Complex::new(4.0 * least, -3.0 * least));
    let divisors = [Complex::new(3.0 * least, 4.0 * least), Complex::new(0.0, 2.0)];
    assert_eq!(Complex::new(-8.0 * least, 0.0).sqrt(), Complex::new(0.0, 2.0_f32.powi(-73)));
    agrees_with_host!([tiny], divisors, |z: Complex<f32>, w: Complex<f32>| -> [Complex<f32>; 2] {
        [z / w, Complex::new(-z.im, 0.0).sqrt()]
    });
}

#[device]
fn functions<T: Float>(z: Complex<T>, w: Complex<T>) -> [Complex<T>; 5] {
    [z / w, Complex::from(z.abs()), z.sqrt(), z.ln(), w.exp()]
}

fn exact_functions(z: Complex<f64>, w: Complex<f64>) -> [(Big, Big); 5] {
    let [a, b, c, d] = [z.re, z.im, w.re, w.im].map(|x| Big::with_val(256, x));
    let norm = c.clone().square() + d.clone().square();
    let abs = a.clone().hypot(&b);
    let arg = b.clone().atan2(&a);
    let polar = |radius: Big, angle: Big| (radius.clone() * angle.clone().cos(), radius * angle.sin());
    [
        ((a.clone() * &c + b.clone() * &d) / &norm, (b * &c - a * &d) / &norm),
        (abs.clone(), Big::new(256)),
        polar(abs.clone().sqrt(), arg.clone() / 2),
        (abs.ln(), arg),
        polar(c.exp(), d),
    ]
}

/// Every result whose parts are in range must be within a few ulp of its magnitude.
fn check_complex<T: Float>(devices: &[Device]) {
    let huge = T::MAX.to_f64() * 0.9;
    let tiny = T::MIN_POSITIVE.to_f64() * 64.0;
    let parts =
        [0.0, 1e-3, -0.6, 0.8, 1.0, -3.0, (T::MAX.ln().to_f64() + 0.2), tiny, -tiny, huge, -huge, huge.sqrt() * 4.0];
    let mut rng = fastrand::Rng::with_seed(3);
    let mut pick = || Complex::new(T::from_f64(parts[rng.usize(..12)]), T::from_f64(parts[rng.usize(..12)]));
    let (z, w): (Vec<_>, Vec<_>) = (0..1500).map(|_| (pick(), pick())).unzip();
    let on_device = devices.iter().map(|device| {
        let z = device.upload(&z).unwrap();
        let w = device.upload(&w).unwrap();
        vulp::map!(functions(&z, &w)).unwrap().to_vec().unwrap()
    });
    let on_host = z.iter().zip(&w).map(|(&z, &w)| functions(z, w)).collect();
    let all: Vec<Vec<_>> = on_device.chain([on_host]).collect();

    let widen = |z: Complex<T>| Complex::new(z.re.to_f64(), z.im.to_f64());
    let mut judged = 0;
    for (k, (&z, &w)) in z.iter().zip(&w).enumerate() {
        for (function, (re, im)) in exact_functions(widen(z), widen(w)).into_iter().enumerate() {
            if [&re, &im].iter().any(|part| !part.is_finite() || *part.as_abs() > T::MAX.to_f64()) {
                continue;
            }
            let allowed = re.clone().hypot(&im) * 4 * T::EPSILON.to_f64() + 2.0 * T::MIN_POSITIVE.to_f64();
            for (source, got) in all.iter().map(|results| widen(results[k][function])).enumerate() {
                let error = (re.clone() - got.re).hypot(&(im.clone() - got.im));
                assert!(error <= allowed, "function {function} of {z:?} and {w:?} is {got:?} from source {source}");
            }
            judged += 1;
        }
    }
    assert!(judged > 6000, "{judged}");
}

#[test]
fn complex_functions_hold_to_the_ends_of_the_range() {
    check_complex::<f32>(&both());
    check_complex::<f64>(&[]);
}

#[test]
fn complex_arithmetic_and_branch_cuts() {
    let z = Complex::new(1.0, -2.0);
    let w = Complex::new(3.0, 4.0);
    assert_eq!(
        [z * w, 2.0 - z.conj(), 25.0 / w],
        [(11.0, -2.0), (1.0, -2.0), (3.0, -4.0)].map(|(re, im)| Complex { re, im })
    );
    assert_eq!([0.0, -0.0].map(|im| Complex::new(-4.0, im).sqrt().im), [2.0, -2.0]);
    assert_eq!(Complex::new(f64::NEG_INFINITY, 1.0).sqrt(), Complex::new(0.0, f64::INFINITY));
    assert_eq!(Complex::new(1e3, 0.0).exp(), Complex::new(f64::INFINITY, 0.0));
    assert_eq!(Complex::<f64>::ZERO.ln(), Complex::new(f64::NEG_INFINITY, 0.0));
    assert!(Complex::new(1.0, f64::NAN).ln().re.is_nan());
    agrees_with_host!([z, w], [w, Complex::I], |z: Complex<f64>, w: Complex<f64>| -> [Complex<f64>; 2] {
        let mut sum = z * w - 0.5 * -z.conj();
        sum += 1.0;
        [sum, z / w]
    });
}
