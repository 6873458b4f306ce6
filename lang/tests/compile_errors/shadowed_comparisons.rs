use std::cmp::Ordering;

use vulp::prelude::*;

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Level(u32);

impl Level {
    fn max(self, _: Self) -> Self {
        self
    }

    fn min<'a>(&'a self, _: &'a Self) -> &'a Self {
        self
    }

    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Less
    }
}

#[device]
fn on_a_value(a: Level, b: Level) -> Level {
    a.max(b)
}

#[device]
fn on_a_reference(a: &Level, b: &Level) -> Level {
    *a.min(b)
}

#[device]
fn borrowing(a: Level, b: Level) -> Ordering {
    a.cmp(&b)
}

fn main() {}
