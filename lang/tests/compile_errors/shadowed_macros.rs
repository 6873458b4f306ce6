use vulp::prelude::*;

macro_rules! assert {
    ($condition:expr) => {};
}

macro_rules! debug_double {
    ($x:ident) => {
        $x *= 2
    };
}

macro_rules! debug_assert {
    ($condition:expr) => {
        std::assert!($condition)
    };
}

macro_rules! unreachable {
    () => {};
}

#[device]
fn own_assert(x: u32) {
    assert!(x > 0);
}

#[device]
fn own_debug(mut x: u32) -> u32 {
    debug_double!(x);
    x
}

#[device]
fn own_debug_assert(x: u32) {
    debug_assert!(x > 0);
}

#[device]
fn own_unreachable() {
    unreachable!();
}

fn main() {}
