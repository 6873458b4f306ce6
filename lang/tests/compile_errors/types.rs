use vulp::prelude::*;

#[kernel]
fn too_wide(y: &mut [u32]) {
    y[0] = (y[1] as u128) as u32;
}

#[kernel]
fn method(y: &mut [u32]) {
    y[0] = y[1].reverse_bits();
}

#[kernel]
fn chosen_slice(a: &[u32], b: &[u32], y: &mut [u32]) {
    let source = if y[0] > 0 { a } else { b };
    y[0] = source[0];
}

#[kernel]
fn read_only(x: &[u32]) {
    x[0] = 1;
}

fn main() {}
