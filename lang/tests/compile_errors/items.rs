use std::ops::{Add, Index};

use vulp::prelude::*;

#[device]
enum Shape {
    Circle(f32),
}

#[device]
struct View<'a> {
    values: &'a [f32],
}

#[device]
struct Meters(f32);

#[device]
impl Add for &Meters {
    type Output = f32;

    fn add(self, other: Self) -> f32 {
        self.0 + other.0
    }
}

#[device]
impl Index<usize> for Meters {
    type Output = f32;

    fn index(&self, _: usize) -> &f32 {
        &self.0
    }
}

impl Meters {
    #[device]
    fn alone(self) {}
}

#[device]
trait Length {
    fn length(&self) -> f32 {
        0.0
    }
}

impl Length for Meters {
    fn length(&self) -> f32 {
        self.0
    }
}

fn main() {}
