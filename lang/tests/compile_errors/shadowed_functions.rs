use vulp::prelude::*;

#[device]
#[derive(Default)]
struct Gain(f32);

impl Gain {
    fn default() -> Self {
        Self(1.0)
    }
}

#[device]
fn inherent_beside_derived() -> f32 {
    Gain::default().0
}

#[device]
fn double(x: f32) -> f32 {
    2.0 * x
}

mod inner {
    use super::*;

    fn double(x: f32) -> f32 {
        x
    }

    #[device]
    fn function_over_a_glob(x: f32) -> f32 {
        double(x)
    }
}

trait BitSet {
    fn len(&self) -> usize;
}

impl BitSet for [u32; 2] {
    fn len(&self) -> usize {
        64
    }
}

#[device]
fn array_before_slice(word: u32) -> usize {
    [word, 0].len()
}

#[device]
impl Gain {
    fn level(&self) -> f32 {
        self.0
    }
}

trait Level: Sized {
    fn level(self) -> f32 {
        0.0
    }
}

impl Level for Gain {}

#[device]
fn value_before_reference(x: f32) -> f32 {
    Gain(x).level()
}

fn main() {}
