//! The iterators of `Option` and `Result`, and those that the functions of `iter` make.

use std::iter::{self, Empty, FromFn, Once, Repeat, RepeatN, Successors};
use std::{option, result};

use super::items::{Items, Kind, Length};
use super::{IntoIterate, iterators, new_iterator, part, unwrap_or_else};
use crate::trace::ops::Try;
use crate::trace::{
    Form, Val, Value, Variant, call, deref, dummy_closure, literal, never, read, refer, tuple, unknown, writable, write,
};

/// The first part of `state`, at each position.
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

iterators! {
    impl[T: Value] Empty<T> {
        parts: [], dummy: iter::empty(),
        |_state| Items::indexed(Length::narrow(literal(0)), Kind::Pure, |_| never())
    }

    impl[T: Value] Once<T> {
        parts: [T::__form()], dummy: iter::once(T::__dummy()),
        |state| copies(state, Length::narrow(literal(1)))
    }

    impl[T: Value + Copy] Repeat<T> {
        parts: [T::__form()], dummy: iter::repeat(T::__dummy()),
        |state| copies(state, Length::endless())
    }

    impl[T: Value + Copy] RepeatN<T> {
        parts: [T::__form(), usize::__form()], dummy: iter::repeat_n(T::__dummy(), 0),
        |state| copies(state, Length { count: read(part(state, 1)), is_narrow: false })
    }

    impl[T: Value, F: FnMut() -> Option<T> + 'static] FromFn<F> {
        parts: [Form::closure()], dummy: iter::from_fn(dummy_closure()),
        |state| {
            let next: Val<F> = writable(part(state, 0));
            Items::from_steps(move |_| call(next, &[], unknown()))
        }
    }

    // As in Rust, an item's successor is computed before the item is given.
    impl[T: Value, F: FnMut(&T) -> Option<T> + 'static] Successors<T, F> {
        parts: [<Option<T>>::__form(), Form::closure()], dummy: iter::successors(None, dummy_closure()),
        |state| {
            let next: Val<Option<T>> = writable(part(state, 0));
            let successor: Val<F> = writable(part(state, 1));
            let advance = move |item: Val<T>| {
                write(next, call(successor, &[refer(item).id()], unknown()));
            };
            Items::from_steps(move |_| {
                let item = read(next);
                unwrap_or_else(item, &advance, &|| {});
                item
            })
        }
    }
}
