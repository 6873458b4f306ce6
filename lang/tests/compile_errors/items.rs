use std::ops::Deref;

use vulp::prelude::*;

#[device]
struct Meters(f32);

#[device]
impl Deref for Meters {
    type Target = f32;

    fn deref(&self) -> &f32 {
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

#[device]
trait Width {
    fn width(&self) -> f32;
}

impl Width for Meters {
    fn width(&self) -> f32 {
        self.0
    }
}

trait Height {
    fn height(&self) -> f32;
}

#[device]
impl Height for Meters {
    fn height(&self) -> f32 {
        self.0
    }
}

fn main() {}
