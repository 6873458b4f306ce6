//! What the library needs and the kernel language cannot say. Only their twins are ever called.

#![allow(dead_code, unreachable_pub, reason = "`twin!` gives each what a public function needs")]

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use vulp_ir::OpKind;

use crate::trace::ops::{Product, Sum, TotalOrder, Try};
use crate::trace::{self, Array, Iterate, Positions, Reference, SliceIndex, Val, Value, Variant};
use crate::twin;
use crate::types::Scalar;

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

    fn clone_of<I: Iterate>(items: &'static I) -> I {
        trace::cloned_iterator(trace::deref(items))
    }

    /// The parts that an iterator was made with.
    fn parts<I: Iterate, P: Value>(items: &'static I) -> &'static mut P {
        trace::refer(trace::parts_of::<I, P>(trace::deref(items))).relabel()
    }

    /// Its start, its end, and whether iteration has taken its last value.
    fn bounds<T: Value>(range: &'static RangeInclusive<T>) -> &'static (T, T, bool) {
        range.relabel()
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

    fn nth<I: Iterate>(items: &'static mut I, index: usize) -> Option<I::Item> {
        trace::nth(items, index, false)
    }

    fn nth_back<I: Iterate>(items: &'static mut I, index: usize) -> Option<I::Item> {
        trace::nth(items, index, true)
    }

    fn count<I: Iterate>(items: I) -> usize {
        trace::count_items(items)
    }

    fn last<I: Iterate>(items: I) -> Option<I::Item> {
        trace::last_item(items)
    }

    fn sum<I: Iterate, S: Sum<I::Item>>(items: I) -> S {
        S::sum(items)
    }

    fn product<I: Iterate, P: Product<I::Item>>(items: I) -> P {
        P::product(items)
    }

    /// `Some(value)` or `Ok(value)`.
    fn success<R: Try>(value: R::Output) -> R {
        Variant::at(R::SUCCESS).build(&[(0, value.id())], None)
    }

    /// Whether it is such a one.
    fn succeeded<R: Try>(outcome: &'static R) -> bool {
        Variant::at(R::SUCCESS).is(trace::deref(outcome))
    }

    /// What such a one holds. For any other, that means nothing.
    fn output<R: Try>(outcome: &'static R) -> &'static R::Output {
        trace::refer(Variant::at(R::SUCCESS).part(trace::deref(outcome), 0))
    }

    fn output_mut<R: Try>(outcome: &'static mut R) -> &'static mut R::Output {
        trace::refer_mut(Variant::at(R::SUCCESS).part(trace::deref(outcome), 0))
    }

    /// Fails the launch with `message`, unless `condition` holds.
    fn check_saying<M: Sized>(condition: bool, message: M) -> () {
        trace::check_saying(condition, message.relabel())
    }

    fn length<T: Value>(slice: &'static [T]) -> usize {
        trace::deref(slice).len()
    }

    /// Whether `slice[index]` is there.
    fn is_inside<T: Value, I: SliceIndex<T>>(slice: &'static [T], index: I) -> bool {
        I::is_inside(trace::deref(slice), index)
    }

    /// `&slice[index]`, with no check. It must be there even in an invocation that runs on after a failure.
    fn at<T: Value, I: SliceIndex<T>>(slice: &'static [T], index: I) -> &'static I::Output {
        trace::refer(I::place_unchecked(trace::deref(slice), index))
    }

    /// The same for `&mut slice[index]`.
    fn at_mut<T: Value, I: SliceIndex<T>>(slice: &'static mut [T], index: I) -> &'static mut I::Output {
        trace::refer_mut(I::place_unchecked(trace::deref(slice), index))
    }

    /// The same for the array `A` of the elements from `start` on. `R` is either kind of reference to that.
    fn chunk<A: Array, R: Reference<Pointee = A>>(slice: &'static [A::Item], start: usize) -> R {
        trace::refer(A::chunk(trace::deref(slice), start)).relabel()
    }

    /// The array of what `item` gives for each index, in order.
    fn generate<A: Array, F: FnMut(usize) -> A::Item>(item: F) -> A {
        let item = trace::writable(item);
        A::generate(&|index| trace::call(item, &[index.id()], trace::unknown()))
    }

    fn start_of<R: Positions>(range: R) -> usize {
        R::start(range)
    }

    /// The number that has the bits of `value`, and its width.
    fn reinterpret<T: Scalar, U: Scalar>(value: T) -> U {
        trace::build([value.id()], |b, [value]| b.convert(OpKind::Bitcast, value, U::IR_TYPE))
    }

    /// The one value of a type that has no fields.
    fn only_value<T: Value>() -> T {
        trace::never()
    }

    /// `Ord::cmp`.
    fn order_of<T: TotalOrder>(left: &'static T, right: &'static T) -> Ordering {
        T::__cmp(trace::deref(left), trace::deref(right))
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
