use vulp::prelude::*;

fn force(r: f64) -> f64 {
    1.0 / (r * r)
}

#[allow(non_snake_case)]
fn J0(x: f64) -> f64 {
    x
}

mod physics {
    pub fn energy<T>(r: T) -> T {
        r
    }
}

use physics::energy;

#[kernel]
fn in_the_same_file(x: &mut [f64]) {
    let f = force(x[0]);
    x[1] = f * 2.0 + f.sqrt();
}

#[device]
fn by_its_path(r: f64) -> f64 {
    physics::energy(r)
}

#[device]
fn imported(r: f64) -> f64 {
    energy::<f64>(r)
}

#[device]
fn capitalised(r: f64) -> f64 {
    J0(r)
}

#[device]
fn of_the_standard_library(r: f64) -> f64 {
    std::hint::black_box(r)
}

#[device]
fn passed_on(x: &[f64]) -> f64 {
    x.iter().copied().map(force).sum()
}

#[kernel]
fn a_kernel(x: &mut [f64]) {
    nothing(x[0]);
}

#[kernel]
fn nothing(_x: f64) {}

fn mapped(x: &Buffer<f64>) {
    let _ = vulp::map!(force(x));
}

fn main() {}
