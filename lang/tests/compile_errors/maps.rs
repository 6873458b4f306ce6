use vulp::map;
use vulp::prelude::*;

struct Gravity(f64);

#[device]
fn double(x: f64) -> f64 {
    2.0 * x
}

fn not_borrowed(xs: Buffer<f64>) {
    let _ = map!(double(xs));
}

fn not_uploaded(xs: Vec<f64>) {
    let _ = map!(double(&xs));
}

fn captures_a_host_type(xs: &Buffer<f64>, gravity: Gravity) {
    let _ = map!(|x| x * gravity.0, xs);
}

fn main() {}
