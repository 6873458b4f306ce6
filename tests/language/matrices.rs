//! `Matrix`, and the elementwise methods of `Vector`.

use vulp::prelude::*;
use vulp::{Dual, Matrix, Vector};

use crate::common::agrees_with_host;

type Products = (Matrix<i32, 2, 2>, Matrix<i32, 3, 2>, [Vector<i32, 2>; 2], [Vector<i32, 3>; 2], i32);

#[device]
fn products(a: Matrix<i32, 2, 3>, k: usize) -> Products {
    let mut square = a * a.transpose() - Matrix::from_diagonal(Vector([1, 2]));
    square *= Matrix([[0, 1], [1, 0]]);
    square[k][0] += a[(1, k)];
    square[(0, 1)] = a[k][2];
    let mut tall = -Matrix::from_columns([a.row(1), a.row(k)]) * 4 / 2 + a.row(0).outer(Vector([1, 0]));
    tall -= Matrix::splat(1);
    (square, tall, [a * Vector([1, 0, -1]), a.column(k)], [Vector([2, 1]) * a, a.row(k).map(|x| x * x)], square.trace())
}

#[test]
fn products_rows_and_columns() {
    let a = Matrix([[1, 2, 3], [4, 5, 6]]);
    let tall = Matrix([[-8, -3], [-9, -5], [-10, -7]]);
    let right =
        (Matrix([[36, 3], [75, 32]]), tall, [[-2, -2], [1, 4]].map(Vector), [[6, 9, 12], [1, 4, 9]].map(Vector), 68);
    assert_eq!(products(a, 0), right);
    agrees_with_host!([a], [0, 1], |a: Matrix<i32, 2, 3>, k: usize| -> Products { products(a, k) });
}

/// Laplace's expansion, which is exact for small integers.
fn expanded(rows: &[Vec<f64>]) -> f64 {
    let without = |j: usize| Vec::from_iter(rows[1..].iter().map(|row| [&row[..j], &row[j + 1..]].concat()));
    let term = |j: usize| (-1.0_f64).powi(j as i32) * rows[0][j] * expanded(&without(j));
    if rows.is_empty() { 1.0 } else { (0..rows.len()).map(term).sum() }
}

/// Matrices of small integers with so many zeros that most need pivoting, and some are singular.
fn sparse<const N: usize>(count: usize) -> Vec<Matrix<f64, N, N>> {
    let mut rng = fastrand::Rng::with_seed(N as u64);
    let mut element = move || if rng.u32(..5) < 2 { 0.0 } else { f64::from(rng.i32(-4..=4)) };
    Vec::from_iter((0..count).map(|_| Matrix([[0; N]; N].map(|row| row.map(|_| element())))))
}

fn check_elimination<const N: usize>() {
    let determinant = |m: Matrix<f64, N, N>| expanded(&m.0.map(Vec::from));
    let x = Vector(std::array::from_fn(|k| k as f64 - 1.5));
    let mut refused = 0;
    for m in sparse::<N>(300) {
        let exact = determinant(m);
        assert!((m.determinant() - exact).abs() <= if N <= 3 { 0.0 } else { 1e-11 }, "{m:?}");

        // The determinant is linear in a column, and has a slope even where it is zero.
        let mut moving = Matrix(m.0.map(|row| row.map(Dual::constant)));
        let mut moved = m;
        for i in 0..N {
            moving[i][0].derivative = x[i];
            moved[i][0] += x[i];
        }
        assert!((moving.determinant().derivative - (determinant(moved) - exact)).abs() < 1e-10, "{m:?}");

        if exact == 0.0 {
            refused += u32::from(m.inverse().is_none() && m.solve(x).is_none());
            continue;
        }
        assert!(m.solve(m * x).unwrap().distance(x) < 1e-12, "{m:?}");
        let residual = m * m.inverse().unwrap() - Matrix::identity();
        assert!(residual.0.as_flattened().iter().all(|error| error.abs() < 1e-12), "{m:?}");
    }
    assert!(refused > 30, "{refused}");
}

#[test]
fn determinants_inverses_and_solutions() {
    check_elimination::<1>();
    check_elimination::<2>();
    check_elimination::<3>();
    check_elimination::<5>();
    // Without the larger pivot, the first unknown would be lost.
    assert_eq!(Matrix([[1e-20, 1.0], [1.0, 1.0]]).solve(Vector([1.0, 2.0])), Some(Vector([1.0, 1.0])));

    type Results = (f64, Option<Vector<f64, 5>>, Option<Matrix<f64, 5, 5>>, f64);
    agrees_with_host!(sparse::<5>(40), [0.5], |m: Matrix<f64, 5, 5>, scale: f64| -> Results {
        let corner = Matrix([[m[0][0], m[0][1]], [m[1][0], m[1][1]]]);
        (m.determinant(), m.solve(Vector::splat(scale)), (scale * m).inverse(), corner.determinant())
    });
}

/// Checks each method against the float's own, within one kernel.
macro_rules! elementwise {
    (|$other:ident, $own:ident| $($method:ident($($vector:expr),*)($($scalar:expr),*))*) => {
        /// Has a bit for each method that gives something else.
        #[device]
        fn differences<T: Float>(v: Vector<T, 2>, $other: Vector<T, 2>) -> u64 {
            let $own = $other[1];
            let mut bits = 0_u64;
            $(
                let (got, right) = (v.$method($($vector),*)[1], v[1].$method($($scalar),*));
                bits = bits << 1 | u64::from(got != right && !(got.is_nan() && right.is_nan()));
            )*
            bits
        }
    };
}

elementwise! { |w, y|
    floor()() ceil()() round()() round_ties_even()() trunc()() fract()() sqrt()() recip()() signum()() exp()() ln()() sin()()
    copysign(w)(y) rem_euclid(w)(y) div_euclid(w)(y) atan2(w)(y) clamp(-w.abs(), w.abs())(-y.abs(), y.abs())
    mul_add(w, w * w)(y, y * y) powi(-3)(-3) powf(y)(y)
}

#[test]
fn vectors_have_the_methods_of_floats() {
    let vectors = [[1.0, 2.5], [3.0, -0.7], [0.0, 9.25]].map(Vector);
    assert!(vectors.iter().all(|&v| vectors.iter().all(|&w| differences(v, w) == 0)));
    agrees_with_host!(vectors, vectors, |v: Vector<f32, 2>, w: Vector<f32, 2>| -> u64 { differences(v, w) });

    #[device]
    fn summary(v: Vector<f32, 3>, w: Vector<f32, 3>) -> ([f32; 6], [bool; 2]) {
        let numbers =
            [v.min_element(), v.max_element(), v.product(), v.distance(w), v.distance_squared(w), v.lerp(w, 0.25).x()];
        (numbers, [v.is_finite(), v.is_nan()])
    }
    let vectors = [[2.0, -3.0, 5.0], [6.0, 0.0, 5.0], [f32::NAN, 1.0, 2.0], [1.0, 1.0, f32::INFINITY]].map(Vector);
    assert_eq!(summary(vectors[0], vectors[1]), ([-3.0, 5.0, -30.0, 5.0, 25.0, 3.0], [true, false]));
    assert_eq!(summary(vectors[2], vectors[1]).0[..2], [1.0, 2.0]);
    assert_eq!([2, 3].map(|k| summary(vectors[k], vectors[1]).1), [[false, true], [false, false]]);
    agrees_with_host!(vectors, [vectors[1]], |v: Vector<f32, 3>, w: Vector<f32, 3>| -> ([f32; 6], [bool; 2]) {
        summary(v, w)
    });
}
