//! Small pieces of solvers, transforms and ray tracers, each as one would first write it, against the same on the host.

use std::ops::Index;

use vulp::prelude::*;
use vulp::{Complex, Vector, group, subgroup};

use crate::common::{agrees_with_host, both, both_anew};

const REALS: [f64; 4] = [-1.5, 0.0, 0.3, 7.0];

#[device]
fn axpy<const N: usize>(y: [f64; N], h: f64, k: [f64; N]) -> [f64; N] {
    std::array::from_fn(|i| y[i] + h * k[i])
}

#[device]
fn euler(f: impl Fn(f64, f64) -> f64, t: f64, y: f64, h: f64) -> f64 {
    y + h * f(t, y)
}

#[device]
fn decay(y: f64) -> f64 {
    -y
}

#[device]
fn autonomous_euler<F: Fn(f64) -> f64>(f: F, y: f64, h: f64) -> f64 {
    y + h * f(y)
}

#[device]
fn root(y: f64) -> Option<f64> {
    if y < 0.0 { None } else { Some(y.sqrt()) }
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Fail {
    Underflow,
    TooManySteps,
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Status {
    Done { steps: u32 },
    Stiff(f64),
}

#[device]
fn step(y: f64) -> Result<f64, Fail> {
    if y < 0.0 { Err(Fail::Underflow) } else { Ok(y * 0.5) }
}

#[device]
fn two(y: f64) -> Result<f64, Fail> {
    step(step(y)?)
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Dual {
    v: f64,
    d: f64,
}

#[device]
fn larger(a: Dual, b: Dual) -> Dual {
    if a < b { b } else { a }
}

#[test]
fn steps_of_an_integrator() {
    agrees_with_host!(REALS, REALS, |k: f64, y: f64| -> ([f64; 5], Result<f64, Fail>, Status, Dual) {
        let [first, second] = axpy([y, k], 0.25, [k, 1.0]);
        let mut rooted = y;
        if let Some(r) = root(y) {
            rooted = r;
        }
        let numbers = [first, second, euler(|_t, y| -k * y, 0.0, y, 0.1), autonomous_euler(decay, y, 0.1), rooted];
        let outcome = if k > 5.0 { Err(Fail::TooManySteps) } else { two(y) };
        let status = if k < y { Status::Done { steps: y as u32 } } else { Status::Stiff(k) };
        (numbers, outcome, status, larger(Dual { v: 0.3, d: k }, Dual { v: y, d: 0.1 }))
    });
}

#[device]
fn edge(x: usize, w: usize) -> usize {
    std::cmp::min(x, w - 1)
}

#[device]
fn order(mut a: f32, mut b: f32) -> (f32, f32) {
    if a > b {
        std::mem::swap(&mut a, &mut b);
    }
    (a, b)
}

#[device]
fn low(x: u32) -> u8 {
    x.to_le_bytes()[0]
}

#[device]
fn image(d: Vector<f64, 3>, l: f64) -> Vector<f64, 3> {
    d - (d / l).round() * l
}

#[test]
fn small_functions_of_numbers() {
    agrees_with_host!([0, 5, 0x1234_5678], [2, 8, 1024], |x: u32, n: u32| -> (usize, (f32, f32), u8, u32, [f64; 3]) {
        let reversed = x.reverse_bits() >> (32 - n.ilog2());
        let nearest = image(Vector([x as f64, -4.5, 0.5]), n as f64);
        (edge(x as usize, n as usize), order(x as f32, n as f32), low(x), reversed, nearest.0)
    });
}

#[device]
fn cubed_plus_sine(z: Complex<f64>) -> Complex<f64> {
    z.powi(3) + z.sin()
}

#[test]
fn a_function_of_a_complex_number() {
    let points = REALS.map(|re| Complex::new(re, 1.0 - re));
    for device in both() {
        let values = vulp::map!(cubed_plus_sine(&device.upload(&points).unwrap())).unwrap().to_vec().unwrap();
        for (got, z) in values.into_iter().zip(points) {
            let sine = Complex::new(z.re.sin() * z.im.cosh(), z.re.cos() * z.im.sinh());
            let right = z * z * z + sine;
            assert!((got - right).abs() <= 1e-14 * right.abs(), "{got:?} for {z:?}");
        }
    }
}

#[device]
#[derive(Clone, Copy)]
struct Mat([[f64; 4]; 4]);

#[device]
impl Index<(usize, usize)> for Mat {
    type Output = f64;

    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.0[i][j]
    }
}

#[device]
fn eliminate(a: &mut [[f64; 4]; 4], k: usize) {
    let (top, rest) = a.split_at_mut(k + 1);
    for r in rest {
        r[0] -= top[k][0];
    }
}

#[device]
#[derive(Clone, Copy)]
struct Node {
    t: f32,
}

#[device]
struct Csr<'a> {
    ptr: &'a [u32],
    col: &'a [u32],
    val: &'a [f64],
}

#[device]
fn row(m: &[f64], i: usize, w: usize) -> &[f64] {
    &m[i * w..][..w]
}

/// What invocation `i` finds in some buffers.
#[device]
fn gather(i: usize, a: &Csr, alpha: &f64, x: &[f64], nodes: &[Node], m: &[Mat]) -> [f64; 8] {
    let Csr { ptr, col, val } = *a;
    let chained = (ptr[i] as usize..ptr[i + 1] as usize).map(|k| val[k] * x[col[k] as usize]).sum();
    let mut looped = 0.0;
    for k in a.ptr[i] as usize..a.ptr[i + 1] as usize {
        looped += a.val[k] * x[a.col[k] as usize];
    }
    let at = |i: usize, j: usize| val[i * 2 + j];
    let near = if nodes[i].t < nodes[1].t { &nodes[i] } else { &nodes[1] };
    let mut own = m[0].0;
    eliminate(&mut own, i);
    let next = x.get(i + 1).copied().unwrap_or(0.0);
    [chained, looped, at(0, 1) + at(1, 0), near.t as f64, *alpha * m[0][(1, i)], own[2][0], next, row(val, i % 2, 2)[1]]
}

#[kernel]
fn gather_each(a: Csr, alpha: &f64, x: &[f64], nodes: &[Node], m: &[Mat], y: &mut [[f64; 8]]) {
    y[global_id()] = gather(global_id(), &a, alpha, x, nodes, m);
}

#[test]
fn rows_of_matrices() {
    let a = Csr { ptr: &[0, 3, 3, 4], col: &[0, 1, 2, 1], val: &REALS };
    let x = [0.1, 20.0, -3.0];
    let nodes = [2.0, 1.0, 0.5].map(|t| Node { t });
    let m = [Mat(REALS.map(|scale| REALS.map(|value| value + 10.0 * scale)))];
    let right = [0, 1, 2].map(|i| gather(i, &a, &0.5, &x, &nodes, &m));
    for device in both() {
        let [ptr, col] = [a.ptr, a.col].map(|values| device.upload(values).unwrap());
        let [val, alpha, x] = [a.val, &[0.5], &x].map(|values| device.upload(values).unwrap());
        let (nodes, m) = (device.upload(&nodes).unwrap(), device.upload(&m).unwrap());
        let mut y = device.zeros(3).unwrap();
        let a = CsrOnDevice { ptr: &ptr, col: &col, val: &val };
        device.launch(3, gather_each(a, &alpha, &x, &nodes, &m, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), right);
    }
}

#[kernel(group_size = 128)]
fn exchange(z: &mut [Complex<f64>], duals: &mut [Dual]) {
    let own = group::local_id();
    let (mut a, mut b) = (group::shared::<Complex<f64>>(128), group::shared::<Complex<f64>>(128));
    a[own] = z[global_id()];
    group::barrier();
    for _ in 0..7 {
        b[own] = a[own ^ 1];
        group::barrier();
        std::mem::swap(&mut a, &mut b);
    }
    z[global_id()] = a[own];

    // Two exchanges bring each value back, whichever invocations are in a subgroup.
    let other = subgroup::shuffle(duals[global_id()], subgroup::lane() ^ 1);
    duals[global_id()] = subgroup::shuffle(Dual { v: other.d, d: other.v }, subgroup::lane() ^ 1);
}

#[test]
fn structs_go_through_a_workgroup() {
    let z = Vec::from_iter((0..128).map(|k| Complex::new(f64::from(k), -0.5)));
    let duals = Vec::from_iter(z.iter().map(|z| Dual { v: z.re, d: z.im }));
    for device in both() {
        let (mut on_device, mut swapped) = (device.upload(&z).unwrap(), device.upload(&duals).unwrap());
        device.launch(128, exchange(&mut on_device, &mut swapped)).unwrap();
        assert_eq!(on_device.to_vec().unwrap(), Vec::from_iter((0..128).map(|k| z[k ^ 1])));
        assert_eq!(swapped.to_vec().unwrap(), Vec::from_iter(duals.iter().map(|own| Dual { v: own.d, d: own.v })));
    }
}

#[kernel]
fn watch(x: &mut [f64]) {
    let v = dbg!(x[global_id()]);
    x[global_id()] = -v;
    assert!(v.is_finite(), "blew up: {v}");
}

#[test]
fn a_value_that_blows_up_is_shown() {
    for device in both_anew() {
        let mut x = device.upload(&[2.0]).unwrap();
        device.launch(1, watch(&mut x)).unwrap();
        assert_eq!(x.to_vec().unwrap(), [-2.0]);

        let mut x = device.upload(&[2.0, f64::NEG_INFINITY]).unwrap();
        let error = device.launch(2, watch(&mut x)).unwrap_err().to_string();
        assert!(error.ends_with(&format!("blew up: {}", f64::NEG_INFINITY)), "{error}");
    }
}
