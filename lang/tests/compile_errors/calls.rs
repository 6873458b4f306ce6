use vulp::prelude::*;

fn host_only(x: f64) -> f64 {
    x
}

#[kernel]
fn calls_host(y: &mut [f64]) {
    y[0] = host_only(y[1]);
}

fn main() {}
