use vulp::prelude::*;

#[device]
fn dynamic(f: &dyn Fn(u32) -> u32) -> u32 {
    f(1)
}

#[device]
fn pointer(f: fn(u32) -> u32) -> u32 {
    f(1)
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
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

fn main() {}
