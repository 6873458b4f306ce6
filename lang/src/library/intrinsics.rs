//! What the library needs and the kernel language cannot say. Only their twins are ever called.

#![allow(dead_code, unreachable_pub, reason = "`twin!` gives each what a public function needs")]

use crate::trace::{self, Iterate, Val, Value};
use crate::twin;

/// Declares each function, and gives it a twin with this body.
macro_rules! intrinsics {
    ($(
        $(#[$doc:meta])*
        fn $name:ident<$($t:ident: $bound:path),+>($($parameter:ident: $ty:ty),*) -> $result:ty $body:block
    )*) => {$(
        $(#[$doc])*
        pub fn $name<$($t: $bound),+>($(_: $ty),*) -> $result {
            unreachable!("the host has the standard library")
        }

        twin!($name, <$($t: $bound),+>($($parameter: Val<$ty>),*) -> Val<$result> $body);
    )*};
}

intrinsics! {
    /// An iterator whose state has the tuple `parts`, as `trace::iterator` lists them for its type.
    fn iterator<I: Iterate, P: Sized>(parts: P) -> I {
        trace::new_iterator(parts)
    }

    fn next<I: Iterate>(items: &'static mut I) -> Option<I::Item> {
        trace::step(items, false)
    }

    fn next_back<I: Iterate>(items: &'static mut I) -> Option<I::Item> {
        trace::step(items, true)
    }

    /// `ExactSizeIterator::len`.
    fn remaining<I: Iterate>(items: &'static I) -> usize {
        trace::remaining(items)
    }

    fn length<T: Value>(slice: &'static [T]) -> usize {
        trace::deref(slice).len()
    }

    /// Fails the launch unless a slice is given as many elements as it has.
    fn check_same_length<T: crate::Element>(source: T, destination: T) -> () {
        let message = "`copy_from_slice` was given a slice of another length";
        let values = [("source", source), ("destination", destination)];
        trace::check_reporting(trace::equal(source, destination), message, values);
        trace::unit()
    }

    /// Exchanges two values, which need not be `Copy`.
    fn exchange<T: Value>(a: &'static mut T, b: &'static mut T) -> () {
        let [a, b] = [a, b].map(trace::deref);
        let first = trace::read(a);
        trace::write(a, trace::read(b));
        trace::write(b, first)
    }
}
