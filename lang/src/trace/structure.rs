//! Structs and fieldless enums.
//!
//! A twin names a field in a closure over the host's type, from which rustc infers the field's type and checks that it
//! is visible. No such closure is ever called.

use super::methods::select;
use super::node::Node;
use super::tracer::with;
use super::{Val, equal, literal, never};
use crate::types::{Data, Scalar};

/// A field. `KEY` is its number, or a hash of its name.
#[diagnostic::on_unimplemented(
    message = "kernels can take fields only from tuples and `#[device]` structs, and `{Self}` has no such field"
)]
pub trait Member<const KEY: u64> {
    const PLACE: usize;
}

pub fn member<const KEY: u64, T: Member<KEY>, F>(whole: Val<T>, _name: fn(&T) -> *const F) -> Val<F> {
    whole.part(T::PLACE)
}

/// The field of a tuple or tuple struct that is followed by `after` others.
pub fn member_from_end<T, F>(whole: Val<T>, after: usize, _name: fn(&T) -> &F) -> Val<F> {
    let count = with(|tracer| tracer.node(whole.id()).part_count()).expect("only what has fields fits the pattern");
    whole.part(count - 1 - after)
}

/// Holds only of a type and itself.
pub trait Same<T> {}

impl<T> Same<T> for T {}

/// Gives a closure the type of a value.
pub fn typed<T>(_: Val<T>) -> T {
    unreachable!("the closure is never called")
}

/// The start of a struct literal: its `..base`, or zeros.
pub fn structure<T: Data>(base: Option<Val<T>>, _literal: impl FnOnce() -> T) -> Val<T> {
    base.unwrap_or_else(never)
}

/// `whole` with another value for a field, whose type the literal has checked.
pub fn with_member<const KEY: u64, T: Member<KEY>, F>(whole: Val<T>, value: Val<F>) -> Val<T> {
    with(|tracer| {
        let whole = tracer.node(whole.id());
        let part = |place| if place == T::PLACE { tracer.node(value.id()) } else { whole.part(place) };
        let parts = (0..whole.part_count().unwrap_or(0)).map(part).collect();
        tracer.add(Node::Group(parts))
    })
}

/// An enum is its variant's number, counted from 0 whatever the discriminants are.
fn number<E>(value: Val<E>) -> Val<u32> {
    Val::new(value.id())
}

/// `value as U`.
#[track_caller]
pub fn discriminant<E, U: Scalar>(value: Val<E>, discriminants: &[i64]) -> Val<U> {
    if (0..).zip(discriminants).all(|(place, &discriminant)| place == discriminant) {
        return number(value).cast_to();
    }
    (0..).zip(discriminants).fold(never(), |earlier, (place, &discriminant)| {
        let discriminant = literal(U::__unflatten(&mut || discriminant as u64));
        select(equal(number(value), literal(place)), discriminant, earlier)
    })
}

/// `left == right`, as the host finds it for each pair of `variants`.
#[track_caller]
pub fn equal_variants<E: PartialEq>(left: Val<E>, right: Val<E>, variants: &[E]) -> Val<bool> {
    let left = number(left);
    let right = number(right);
    let numbered = (0..).zip(variants);
    let pairs = numbered.clone().flat_map(|a| numbered.clone().map(move |b| (a, b)));
    let unusual = pairs.filter(|((j, a), (k, b))| (j == k) != (a == b));
    unusual.fold(equal(left, right), |result, ((j, _), (k, _))| {
        result ^ (equal(left, literal(j)) & equal(right, literal(k)))
    })
}
