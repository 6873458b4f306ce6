use vulp::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> f32 {
        0.0
    }
}

#[device]
#[derive(Clone, Copy)]
struct Square(f32);

impl Square {
    fn area(&self) -> f32 {
        self.0 * self.0
    }

    fn clone(&self) -> Self {
        Self(0.0)
    }
}

#[device]
impl Shape for Square {}

#[device]
fn inherent_beside_a_traits(side: f32) -> f32 {
    Square(side).area()
}

#[device]
fn by_path(side: f32) -> f32 {
    Square::area(&Square(side))
}

#[device]
fn inherent_beside_derived(side: f32) -> f32 {
    Square(side).clone().0
}

fn main() {}
