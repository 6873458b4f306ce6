use std::ops::{Deref, Neg};

use vulp::prelude::*;

#[derive(Clone, Copy, PartialEq)]
#[device]
struct Wrapper {
    inner: (f32, f32),
}

impl Wrapper {
    fn new() -> Self {
        Self { inner: (0.0, 0.0) }
    }

    fn on_the_host(self) {}
}

impl Neg for Wrapper {
    type Output = Self;

    fn neg(self) -> Self {
        self
    }
}

impl Deref for Wrapper {
    type Target = (f32, f32);

    fn deref(&self) -> &(f32, f32) {
        &self.inner
    }
}

#[device]
fn method(a: Wrapper) {
    a.on_the_host()
}

#[device]
fn associated_function() -> f32 {
    Wrapper::new().inner.0
}

#[device]
fn operator(a: Wrapper) -> Wrapper {
    -a
}

#[device]
fn derived_first(a: Wrapper) -> bool {
    a == a
}

#[device]
fn through_deref(a: Wrapper) -> f32 {
    a.0
}

fn main() {}
