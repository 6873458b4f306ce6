use vulp::map;
use vulp::prelude::*;

#[allow(unused_mut)]
fn changes_a_capture(xs: &Buffer<f32>) {
    let mut total = 0.0;
    let _ = map!(|x| { total += x; total }, xs);
}

// The kernel would keep the first value that it saw.
#[allow(non_snake_case)]
fn captures_what_looks_constant(xs: &Buffer<f32>, A: f32) {
    let _ = map!(|x| x * A, xs);
}

mod other {
    pub enum Side { Left, Right }
}

#[device(remote = other::Side)]
enum Side { Left }

fn main() {}
