use vulp::prelude::*;

#[kernel]
fn closure(y: &mut [u32]) {
    let double = |x: u32| x * 2;
    y[0] = double(y[1]);
}

#[kernel]
fn iterator(x: &[u32], y: &mut [u32]) {
    for value in x.iter().filter(|&&x| x > 0) {
        y[0] += value;
    }
}

#[kernel]
fn allocates(y: &mut [u32]) {
    vec![y[0]];
}

#[kernel]
fn returns(x: &[u32]) -> u32 {
    x[0]
}

#[kernel]
fn conditional(y: &mut [u32]) {
    #[cfg(windows)]
    {
        y[0] = 1;
    }
}

#[device]
fn by_ref(mut pair: (u32, u32)) {
    let (ref mut first, _) = pair;
    *first = 1;
}

#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[device]
fn tail(x: &[u32]) -> &[u32] {
    &x[1..]
}

fn main() {}
