//! The iterators of `Option` and `Result`, and those that the functions of `iter` make.

use std::{option, result};

use super::items::{Items, Kind, Length};
use super::{IntoIterate, iterators, new_iterator, part};
use crate::trace::ops::Try;
use crate::trace::{Val, Value, Variant, deref, read, refer, tuple};

/// The first part of `state`, as often as the second says.
fn copies<T: 'static>(state: Val<impl Sized + 'static>, length: Length) -> Items<T> {
    Items::indexed(length, Kind::Pure, move |_| read(part(state, 0)))
}

/// The first part of `state`, if the second is true.
fn at_most_one<T: 'static>(state: Val<impl Sized + 'static>) -> Items<T> {
    copies(state, Length::narrow(read(part::<_, bool>(state, 1)).cast_to()))
}

/// The place of what a `Some` or an `Ok` holds, and whether `outcome` is one.
fn contents<R: Try>(outcome: Val<R>) -> (Val<R::Output>, Val<bool>) {
    let success = Variant::at(R::SUCCESS);
    (success.part(outcome, 0), success.is(outcome))
}

/// The same with a reference to that place, for a reference to an outcome.
fn borrowed_contents<R: Try>(outcome: Val<R>) -> (Val<&'static R::Output>, Val<bool>) {
    let (place, is_there) = contents(outcome);
    (refer(place), is_there)
}

/// Each row is what has at most one item, its iterator, a dummy of that, and the iterator's parts.
macro_rules! outcomes {
    ($([$($more:tt)*] $source:ty => $iterator:ty, $dummy:ty, |$values:ident| $parts:expr;)*) => {$(
        iterators! {
            impl[T: Value] $iterator {
                parts: [<<Self as Iterator>::Item>::__form(), bool::__form()], dummy: <$dummy>::__dummy().into_iter(),
                |state| at_most_one(state)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Value, $($more)*> IntoIterate for $source {
            fn __into_iter($values: Val<Self>) -> Val<Self::IntoIter> {
                new_iterator(tuple($parts))
            }
        }
    )*};
}

outcomes! {
    [] Option<T> => option::IntoIter<T>, Option<T>, |values| contents(values);
    [] &'static Option<T> => option::Iter<'static, T>, &'static Option<T>, |values| borrowed_contents(deref(values));
    [] &'static mut Option<T> => option::IterMut<'static, T>, &'static mut Option<T>,
    |values| borrowed_contents(deref(values));
    [E: Value] Result<T, E> => result::IntoIter<T>, Result<T, ()>, |values| contents(values);
    [E: Value] &'static Result<T, E> => result::Iter<'static, T>, &'static Result<T, ()>,
    |values| borrowed_contents(deref(values));
    [E: Value] &'static mut Result<T, E> => result::IterMut<'static, T>, &'static mut Result<T, ()>,
    |values| borrowed_contents(deref(values));
}
