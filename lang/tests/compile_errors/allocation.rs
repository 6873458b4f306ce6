use vulp::prelude::*;

#[kernel]
fn pushes(x: &mut [f64]) {
    let mut values = Vec::new();
    for i in 0..4 {
        values.push(x[i]);
    }
    x[0] = values[1] + values.len() as f64;
}

#[kernel]
fn takes_a_vec(values: Vec<f64>, y: &mut [f64]) {
    y[0] = values[0] + values[1];
}

#[device]
fn borrows_vecs(a: &Vec<f64>, b: &Vec<f64>) -> f64 {
    (0..a.len()).map(|i| a[i] * b[i]).sum()
}

#[device]
fn copies(x: &[f64]) -> f64 {
    let doubled: Vec<f64> = x.to_vec();
    doubled[0] + doubled[1]
}

#[device]
fn boxes(x: f64) -> f64 {
    let boxed = Box::new(x);
    *boxed + 1.0
}

#[device]
fn makes_a_string() -> usize {
    String::new().len()
}

#[device]
fn explains(x: f64) -> Result<f64, &'static str> {
    if x < 0.0 { Err("negative") } else { Ok(x) }
}

#[device]
struct Atom {
    name: String,
}

fn main() {}
