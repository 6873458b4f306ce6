//! The methods of `Ordering` and `bool`, and the total order of floats.

use std::cmp::Ordering;

use vulp_macros::library;

use super::intrinsics::order_of;
use crate::trace::Preferred;

#[library(OrderingMethods, Preferred<_>)]
impl Ordering {
    fn is_eq(self) -> bool {
        self == Ordering::Equal
    }

    fn is_ne(self) -> bool {
        self != Ordering::Equal
    }

    fn is_lt(self) -> bool {
        self == Ordering::Less
    }

    fn is_gt(self) -> bool {
        self == Ordering::Greater
    }

    fn is_le(self) -> bool {
        self != Ordering::Greater
    }

    fn is_ge(self) -> bool {
        self != Ordering::Less
    }

    fn reverse(self) -> Ordering {
        order_of(&0, &(self as i32))
    }

    fn then(self, next: Ordering) -> Ordering {
        if self == Ordering::Equal { next } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, next: F) -> Ordering {
        if self == Ordering::Equal { next() } else { self }
    }
}

#[library(BoolMethods, Preferred<_>)]
impl bool {
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[library(SingleOrder, Preferred<_>)]
impl f32 {
    fn total_cmp(&self, other: &f32) -> Ordering {
        let left = f32::to_bits(*self) as i32;
        let right = f32::to_bits(*other) as i32;
        // The bits of two negative floats are in the opposite order.
        if left & right < 0 { order_of(&right, &left) } else { order_of(&left, &right) }
    }
}

#[library(DoubleOrder, Preferred<_>)]
impl f64 {
    fn total_cmp(&self, other: &f64) -> Ordering {
        let left = f64::to_bits(*self) as i64;
        let right = f64::to_bits(*other) as i64;
        // The bits of two negative floats are in the opposite order.
        if left & right < 0 { order_of(&right, &left) } else { order_of(&left, &right) }
    }
}
