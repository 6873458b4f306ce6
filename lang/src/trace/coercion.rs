//! How a twin gets rustc to infer what the host infers, and Rust's coercions between references.
//!
//! A twin has code that is never run and has the host's types: `if false { loop {}; … }`. After the `loop`, rustc checks
//! types but not borrows. There [`typed`] turns a `Val<T>` into a `T`, and [`expect`] says that a `T` goes where a
//! `Val`'s type is expected. So rustc coerces that as it would on the host, and [`coerce`] then does the same to the node.

use super::tracer::NodeId;
use super::{Val, unit};
use crate::Vector;

/// A `Val` that is there only for its type.
pub fn unknown<T: ?Sized>() -> Val<T> {
    unit().relabel()
}

/// Names the `T` of a `Val<T>`. Through this, rustc expects nothing of [`typed`]'s argument, and so coerces its result.
pub trait Handle {
    type Host;
}

impl<T> Handle for Val<T> {
    type Host = T;
}

/// Stands for a value in code that is never run.
pub fn typed<V: Handle>(_: V) -> V::Host {
    unreachable!("the code is never run")
}

/// In such code, makes `_value` go where the type of `_target` is expected.
pub fn expect<T>(_target: Val<T>, _value: T) {}

/// Says that two types are one. rustc finds a closure's bounds only through that, and not through a coercion.
pub fn equate<T>(_target: Val<T>, _place: &mut T) {}

/// `value`, which has the type of `_same`.
pub fn alike<T: ?Sized>(_same: Val<T>, value: Val<T>) -> Val<T> {
    value
}

/// `value`, as the type of `_target`.
#[track_caller]
pub fn coerce<A: Coerce<B, How>, B, How>(_target: Val<B>, value: Val<A>) -> Val<B> {
    Val::new(A::coerce(value.id()))
}

/// Names the result of a function pointer's type. In `fn(&'static ()) -> T`, each lifetime that `T` elides is `'static`.
pub trait Returns {
    type Output;
}

impl<T> Returns for fn(&'static ()) -> T {
    type Output = T;
}

/// What Rust coerces to a `To`. `How` only keeps the `impl`s apart, and rustc infers it.
#[diagnostic::on_unimplemented(
    message = "kernels cannot pass `{Self}` as `{To}`",
    note = "they know no `Deref` of yours, no function pointers and no `dyn`; name the field, or use a type parameter"
)]
pub trait Coerce<To, How> {
    #[track_caller]
    fn coerce(value: NodeId) -> NodeId {
        value
    }
}

#[diagnostic::do_not_recommend]
impl<T> Coerce<T, ()> for T {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Coerce<&'static T, ((),)> for &'static mut T {}

macro_rules! by_place {
    ($($from:ty => $to:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<A: Reaches<B, How> + ?Sized, B: ?Sized, How> Coerce<$to, [How; 1]> for $from {
            fn coerce(value: NodeId) -> NodeId {
                A::reach(value.pointee()).borrowed()
            }
        }
    )*};
}

by_place! {
    &'static A => &'static B;
    &'static mut A => &'static B;
    &'static mut A => &'static mut B;
}

/// A place that leads to a `To` in one or more steps, each of which follows a reference or takes an array as a slice.
pub trait Reaches<To: ?Sized, How> {
    #[track_caller]
    fn reach(place: NodeId) -> NodeId;
}

impl<T, const N: usize> Reaches<[T], ()> for [T; N] {
    fn reach(array: NodeId) -> NodeId {
        array
    }
}

macro_rules! steps {
    ($([$($parameters:tt)*] $from:ty => $next:ty, |$place:ident| $step:expr;)*) => {$(
        impl<$($parameters)*> Reaches<$next, ()> for $from {
            fn reach($place: NodeId) -> NodeId {
                $step
            }
        }

        impl<$($parameters)*, To: ?Sized, How> Reaches<To, [How; 1]> for $from
        where
            $next: Reaches<To, How>,
        {
            fn reach($place: NodeId) -> NodeId {
                <$next>::reach($step)
            }
        }
    )*};
}

steps! {
    [T: ?Sized] &'static T => T, |place| place.pointee();
    [T: ?Sized] &'static mut T => T, |place| place.pointee();
    [T, const N: usize] Vector<T, N> => [T; N], |place| place.part(0);
}
