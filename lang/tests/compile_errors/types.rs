use vulp::prelude::*;

#[kernel]
fn too_wide(y: &mut [u32]) {
    y[0] = (y[1] as u128) as u32;
}

#[device]
fn wide_state(state: u128) -> u128 {
    state.wrapping_mul(3) + 1
}

#[kernel]
fn collects(x: &[u32]) {
    let _ = x.iter().collect::<Vec<_>>();
}

#[device]
fn rest_of_array([_, _rest @ ..]: [u32; 3]) {}

#[kernel]
fn read_only(x: &[u32]) {
    x[0] = 1;
}

fn main() {}
