//! References. A twin does not tell `&` from `&mut`, nor `&&T` from `&T`: rustc has checked the original.

use std::marker::PhantomData;
use std::rc::Rc;

use super::node::Node;
use super::tracer::with;
use super::{ByValue, Subject, Val, subject};
use crate::types::Scalar;

/// Stands for `&T` or `&mut T`. It is not `Data`, so nothing can copy what it refers to by mistake.
pub struct Ref<T: ?Sized>(PhantomData<fn(&T)>);

pub fn refer<T: ?Sized>(place: Val<T>) -> Val<Ref<T>> {
    with(|tracer| tracer.add(Node::Borrowed(Rc::new(tracer.node(place.id())))))
}

/// What can be borrowed.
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
    with(|tracer| {
        let place = tracer.node(place.id()).writable(&mut tracer.flow);
        tracer.add(place)
    })
}

impl<T: ?Sized> Val<Ref<T>> {
    /// `*self`, as a place.
    pub fn pointee(self) -> Val<T> {
        with(|tracer| match tracer.node(self.id()) {
            Node::Borrowed(place) => tracer.add((*place).clone()),
            _ => unreachable!("a reference is borrowed"),
        })
    }

    /// What a pattern binds to `part`, a part of the pointee.
    pub fn lend<P>(self, part: Val<P>) -> Val<Ref<P>> {
        refer(part)
    }

    /// `self` as the receiver of a method. The syntax says that a reference there has the mode `M`.
    pub fn into_subject<M>(self) -> Subject<T, M> {
        subject(self.pointee())
    }

    /// Compiles only if an operator on `self` and `_other` is the standard library's, which looks through references.
    pub fn beside<U: OperandByReference>(self, _other: Val<U>)
    where
        T: OperandByReference,
    {
    }
}

#[diagnostic::on_unimplemented(
    message = "kernels cannot use an operator on `{Self}` with a reference on either side",
    note = "the host would call an `impl` for references, which cannot have `#[device]`; write `*a + *b`"
)]
pub trait OperandByReference {}

#[diagnostic::do_not_recommend]
impl<T: Scalar> OperandByReference for T {}

/// The same methods for what is not a reference. Inherent ones come first, which makes this Rust's auto-deref.
pub trait NotBorrowed<T: ?Sized>: Sized {
    fn pointee(self) -> Self {
        self
    }

    fn lend<P>(self, part: Val<P>) -> Val<P> {
        part
    }

    fn into_subject<M>(self) -> Subject<T, ByValue>;

    fn beside<U>(self, _other: Val<U>) {}
}

impl<T: ?Sized> NotBorrowed<T> for Val<T> {
    fn into_subject<M>(self) -> Subject<T, ByValue> {
        subject(self)
    }
}
