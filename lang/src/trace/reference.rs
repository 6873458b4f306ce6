//! References: taking them, following them, and looking through them where Rust does so unasked.
//!
//! Whether something is a reference depends on its type, so the macros call a method that is found in one of three
//! ways, in Rust's order: an inherent one for an [`Owned`] type, [`Borrowed`]'s for a reference, and [`Opaque`]'s for
//! the rest. A type that rustc has yet to infer gets the first, just as Rust takes it for no reference.

use super::node::Node;
use super::tracer::{NodeId, at_caller, with_tracer};
use super::{Owned, Val, branch, read, unit};
use crate::types::Number;

impl NodeId {
    pub(super) fn borrowed(self) -> Self {
        with_tracer(|tracer| tracer.push(tracer.node(self).borrowed()))
    }

    #[track_caller]
    pub(super) fn pointee(self) -> Self {
        at_caller(|tracer| {
            let place = tracer.node(self).pointee(&mut tracer.flow);
            tracer.push(place)
        })
    }

    fn writable(self) -> Self {
        with_tracer(|tracer| {
            let place = tracer.node(self).writable(&mut tracer.flow);
            tracer.push(place)
        })
    }

    /// See [`for_each_option`].
    #[track_caller]
    fn for_each_option(self, action: &dyn Fn(Self)) {
        let halves = at_caller(|tracer| tracer.node(self).halves(&mut tracer.flow));
        let Some((is_low, low, high)) = halves else {
            return action(with_tracer(|tracer| tracer.push(tracer.node(self).only_option().clone())));
        };
        let arm = |half: &Node| {
            half.clone().into_id().for_each_option(action);
            unit()
        };
        branch(Node::Scalar(is_low).into_val(), || arm(&low), || arm(&high));
    }
}

/// Traces `action` for each place that `place` may be, under the test that it is that one.
///
/// An update must load and store in one branch, or it would not be seen as one and made atomic.
#[track_caller]
pub fn for_each_option<T>(place: Val<T>, action: impl Fn(Val<T>) -> Val<()>) -> Val<()> {
    place.id().for_each_option(&|option| {
        action(Val::new(option));
    });
    unit()
}

/// Gives a temporary somewhere to live, so that it can be changed.
pub fn writable<T: ?Sized>(place: Val<T>) -> Val<T> {
    Val::new(place.id().writable())
}

/// `&place`.
pub fn refer<T: ?Sized>(place: Val<T>) -> Val<&'static T> {
    Val::new(place.id().borrowed())
}

/// `&mut place`.
pub fn refer_mut<T: ?Sized>(place: Val<T>) -> Val<&'static mut T> {
    Val::new(place.id().writable().borrowed())
}

/// `&T` or `&mut T`.
#[diagnostic::on_unimplemented(message = "kernels can use `*` only on references, not on `{Self}`")]
pub trait Reference {
    type Pointee: ?Sized;
    /// The same kind of reference, to a `P`.
    type To<P: ?Sized + 'static>;
}

impl<T: ?Sized> Reference for &T {
    type Pointee = T;
    type To<P: ?Sized + 'static> = &'static P;
}

impl<T: ?Sized> Reference for &mut T {
    type Pointee = T;
    type To<P: ?Sized + 'static> = &'static mut P;
}

/// `*reference`, as a place.
#[track_caller]
pub fn deref<R: Reference>(reference: Val<R>) -> Val<R::Pointee> {
    Val::new(reference.id().pointee())
}

/// What looks through references, for a type that has none to look through.
macro_rules! identity_methods {
    ($visibility:vis, $receiver:ty) => {
        /// What it refers to if it is a reference, and otherwise itself.
        $visibility fn pointee(self: $receiver) -> Val<T> {
            Val::new(self.id())
        }

        /// What a pattern binds to `part` of that. Matching through a reference binds references.
        $visibility fn binding<P: ?Sized>(self: $receiver, part: Val<P>) -> Val<P> {
            part
        }

        /// The number that it refers to, if it does, and otherwise itself.
        $visibility fn loaded(self: $receiver) -> Val<T> {
            Val::new(self.id())
        }
    };
}

impl<T: Owned> Val<T> {
    identity_methods!(pub, Self);

    /// Joins the outer two references in one, if there are two.
    pub fn collapsed(self) -> Self {
        self
    }
}

/// Those methods for a reference.
pub trait Borrowed<R: Reference> {
    #[track_caller]
    fn pointee(self) -> Val<R::Pointee>;

    fn binding<P: ?Sized>(self, part: Val<P>) -> Val<R::To<P>>;
}

impl<R: Reference> Borrowed<R> for Val<R> {
    fn pointee(self) -> Val<R::Pointee> {
        deref(self)
    }

    fn binding<P: ?Sized>(self, part: Val<P>) -> Val<R::To<P>> {
        Val::new(part.id().borrowed())
    }
}

/// `loaded`, for a reference to a number. With two such operands, rustc could not tell the type of a literal's sum.
pub trait Loaded<T> {
    #[track_caller]
    fn loaded(self) -> Val<T>;
}

impl<T: Number> Loaded<T> for Val<&T> {
    fn loaded(self) -> Val<T> {
        read(deref(self))
    }
}

/// `collapsed`, for one reference. It comes before the next, for a pointee that rustc has yet to infer.
pub trait Single: Sized {
    fn collapsed(self) -> Self {
        self
    }
}

impl<R: Reference<Pointee: Owned>> Single for Val<R> {}

/// A reference to a reference.
pub trait Nested {
    /// One reference to what the inner one refers to. It is mutable if both are.
    type Joined;
}

impl<R: Reference<Pointee: 'static>> Nested for &R {
    type Joined = &'static R::Pointee;
}

impl<R: Reference> Nested for &mut R {
    type Joined = R;
}

/// `collapsed`, for such a one.
pub trait Collapse<N: Nested> {
    #[track_caller]
    fn collapsed(&self) -> Val<N::Joined>;
}

impl<N: Nested> Collapse<N> for Val<N> {
    fn collapsed(&self) -> Val<N::Joined> {
        Val::new(self.id().pointee())
    }
}

/// Those methods for anything else, such as a slice or a type parameter. They borrow `self`, which Rust tries last.
pub trait Opaque<T: ?Sized> {
    fn pointee(&self) -> Val<T>;
    fn binding<P: ?Sized>(&self, part: Val<P>) -> Val<P>;
    fn loaded(&self) -> Val<T>;
    fn collapsed(&mut self) -> Val<T>;
}

impl<T: ?Sized> Opaque<T> for Val<T> {
    identity_methods!(, &Self);

    fn collapsed(&mut self) -> Self {
        *self
    }
}
