//! References. A twin does not tell `&` from `&mut`, nor `&&T` from `&T`: rustc has checked the original.

use std::marker::PhantomData;
use std::rc::Rc;

use super::node::Node;
use super::tracer::with_tracer;
use super::{ByValue, Lookup, Val, lookup};
use crate::types::Scalar;

/// Stands for `&T` or `&mut T`. It is not `Data`, so nothing can copy what it refers to by mistake.
pub struct Ref<T: ?Sized>(PhantomData<fn(&T)>);

/// A reference to `place`, even if that is a slice, for which `reference` makes none.
pub fn refer<T: ?Sized>(place: Val<T>) -> Val<Ref<T>> {
    with_tracer(|tracer| tracer.add(Node::Borrowed(Rc::new(tracer.node(place.id())))))
}

/// What can be borrowed. A `Val<[T]>` already stands for a reference.
pub trait Referent {
    type Reference: ?Sized;

    fn reference(place: Val<Self>) -> Val<Self::Reference>;
}

impl<T> Referent for T {
    type Reference = Ref<T>;

    fn reference(place: Val<T>) -> Val<Ref<T>> {
        refer(place)
    }
}

impl<T> Referent for [T] {
    type Reference = [T];

    fn reference(slice: Val<[T]>) -> Val<[T]> {
        slice
    }
}

/// `&place`.
pub fn reference<T: Referent + ?Sized>(place: Val<T>) -> Val<T::Reference> {
    T::reference(place)
}

/// Gives a temporary somewhere to live, before it is borrowed mutably.
pub fn writable<T: ?Sized>(place: Val<T>) -> Val<T> {
    with_tracer(|tracer| {
        let place = tracer.node(place.id()).writable(&mut tracer.flow);
        tracer.add(place)
    })
}

impl<T: ?Sized> Val<Ref<T>> {
    /// `*self`, as a place.
    pub fn pointee(self) -> Val<T> {
        with_tracer(|tracer| match tracer.node(self.id()) {
            Node::Borrowed(place) => tracer.add((*place).clone()),
            _ => unreachable!("a reference is borrowed"),
        })
    }

    /// What a pattern binds to `part` of the pointee. Matching through a reference binds references.
    pub fn binding<P>(self, part: Val<P>) -> Val<Ref<P>> {
        refer(part)
    }

    /// Starts the lookup of a method on `self`. The mode `M` is what the syntax tells about this reference.
    pub fn into_lookup<M>(self) -> Lookup<T, M> {
        lookup(self.pointee())
    }

    /// Compiles only if an operator on `self` and `_other` is the standard library's, which looks through references.
    pub fn check_operands<U: OperandByReference>(self, _other: Val<U>)
    where
        T: OperandByReference,
    {
    }
}

/// The types whose operators mean the same on references as on values.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use an operator on `{Self}` with a reference on either side",
    note = "the host would call an `impl` for references, which cannot have `#[device]`; write `*a + *b`"
)]
pub trait OperandByReference {}

#[diagnostic::do_not_recommend]
impl<T: Scalar> OperandByReference for T {}

/// The methods of `Val<Ref<T>>`, for what is not a reference. Rust prefers the inherent ones, so `x.pointee()`
/// dereferences `x` only if it is a reference, as auto-deref does.
pub trait NotBorrowed<T: ?Sized>: Sized {
    fn pointee(self) -> Self {
        self
    }

    fn binding<P>(self, part: Val<P>) -> Val<P> {
        part
    }

    fn into_lookup<M>(self) -> Lookup<T, ByValue>;

    fn check_operands<U>(self, _other: Val<U>) {}
}

impl<T: ?Sized> NotBorrowed<T> for Val<T> {
    fn into_lookup<M>(self) -> Lookup<T, ByValue> {
        lookup(self)
    }
}
