//! Structs and fieldless enums.
//!
//! A twin names a field in a closure over the host's type, from which rustc infers the field's type and checks that it
//! is visible. No such closure is ever called.

use super::methods::select;
use super::node::Node;
use super::tracer::{NodeId, with_tracer};
use super::{Val, equal, literal, never};
use crate::types::{Data, Scalar};

/// A field. `KEY` is its number, or a hash of its name.
#[diagnostic::on_unimplemented(
    message = "kernels can take fields only from tuples and `#[device]` structs, and `{Self}` has no such field"
)]
pub trait Member<const KEY: u64> {
    /// Which of the parts it is.
    const INDEX: usize;
}

/// The place `whole.field`.
pub fn member<const KEY: u64, T: Member<KEY>, F>(whole: Val<T>, _name: fn(&T) -> *const F) -> Val<F> {
    whole.part(T::INDEX)
}

/// The field of a tuple or tuple struct that is followed by `after` others.
pub fn member_from_end<T, F>(whole: Val<T>, after: usize, _name: fn(&T) -> &F) -> Val<F> {
    let count =
        with_tracer(|tracer| tracer.node(whole.id()).part_count()).expect("only what has fields matches the pattern");
    whole.part(count - 1 - after)
}

/// Holds only of a type and itself.
pub trait Same<T> {}

impl<T> Same<T> for T {}

/// Stands for a value in the closure of a struct literal, which has the host's types.
pub fn typed<T>(_: Val<T>) -> T {
    unreachable!("the closure is never called")
}

/// The start of a struct literal: its `..base`, or zeros.
pub fn structure<T: Data>(base: Option<Val<T>>, _literal: impl FnOnce() -> T) -> Val<T> {
    base.unwrap_or_else(never)
}

/// `whole` with another value for a field, whose type the literal has checked.
pub fn with_member<const KEY: u64, T: Member<KEY>, F>(whole: Val<T>, value: Val<F>) -> Val<T> {
    Val::new(with_part(whole.id(), T::INDEX, value.id()))
}

fn with_part(whole: NodeId, index: usize, value: NodeId) -> NodeId {
    with_tracer(|tracer| {
        let whole = tracer.node(whole);
        let part = |own| if own == index { tracer.node(value) } else { whole.part(own) };
        let parts = (0..whole.part_count().unwrap_or(0)).map(part).collect();
        tracer.push(Node::Aggregate(parts))
    })
}

/// An enum is its variant's index, counted from 0 whatever the discriminants are.
fn variant_index<E>(value: Val<E>) -> Val<u32> {
    Val::new(value.id())
}

/// `value as U`, for an enum whose variants have these `discriminants`.
#[track_caller]
pub fn discriminant<E, U: Scalar>(value: Val<E>, discriminants: &[i64]) -> Val<U> {
    if (0..).zip(discriminants).all(|(index, &discriminant)| index == discriminant) {
        return variant_index(value).cast_to();
    }
    let mut result = never();
    for (index, &discriminant) in (0..).zip(discriminants) {
        let discriminant = literal(U::__unflatten(&mut || discriminant as u64));
        result = select(equal(variant_index(value), literal(index)), discriminant, result);
    }
    result
}

/// `left == right`, as the host finds it for each pair of `variants`.
#[track_caller]
pub fn equal_variants<E: PartialEq>(left: Val<E>, right: Val<E>, variants: &[E]) -> Val<bool> {
    let left = variant_index(left);
    let right = variant_index(right);
    let mut result = equal(left, right);
    // A user's own `PartialEq` may not agree with the indices. The result is flipped for each pair where it does not.
    for (j, a) in (0..).zip(variants) {
        for (k, b) in (0..).zip(variants) {
            if (j == k) != (a == b) {
                result = result ^ (equal(left, literal(j)) & equal(right, literal(k)));
            }
        }
    }
    result
}
