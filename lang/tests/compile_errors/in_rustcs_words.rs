//! The manual's table explains these.

use vulp::prelude::*;

#[device]
trait Area {
    fn area(&self) -> f64;
}

#[device]
impl Area for f64 {
    fn area(&self) -> f64 {
        *self
    }
}

#[device]
fn by_the_traits_path(side: f64) -> f64 {
    Area::area(&side)
}

mod globbed {
    use std::hint::*;

    #[vulp::device]
    fn waits() {
        spin_loop();
    }
}

fn main() {}
