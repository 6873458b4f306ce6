//! Iterators, as values of the standard library's own types.
//!
//! Each is the aggregate of its state. When it is consumed, it is turned into [`Items`]: a number of *positions*, and
//! what to do at each. So a chain of adapters becomes one counted loop, with no bounds checks.
//!
//! Most states start with two counts, of the positions that `next` and `next_back` have used up. Those two work on the
//! counts, and so need no code for each adapter.

mod adapters;
mod consumers;
mod items;
mod ranges;
mod slices;
mod sources;

pub use self::consumers::*;
use self::items::{Items, Kind};
pub use self::ranges::inclusive_range;
use super::tracer::{NodeId, with_tracer};
use super::{
    Form, Val, Value, Variant, block, branch, deref, leave, less, literal, never, read, unit, while_loop, writable,
    write,
};

/// The twin of `Iterator`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot iterate with `{Self}`",
    note = "they have ranges, the iterators of slices and arrays, and the adapters that the manual lists"
)]
pub trait Iterate: Iterator<Item: Value> + Value + Sized {
    /// All that it had when it was made. Going through that may change `state`.
    #[doc(hidden)]
    #[track_caller]
    fn __whole(state: Val<Self>) -> Items<Self::Item>;

    /// What it has left.
    #[doc(hidden)]
    #[track_caller]
    fn __items(state: Val<Self>) -> Items<Self::Item> {
        let whole = Self::__whole(state);
        let [front, back] = used_up(state);
        if front.constant_bits() == Some(0) && back.constant_bits() == Some(0) {
            return whole;
        }
        whole.without_ends(read(front), read(back))
    }

    /// `next`, or with `from_back` `next_back`, on a `place` that can be written.
    #[doc(hidden)]
    #[track_caller]
    fn __step(place: Val<Self>, from_back: bool) -> Val<Option<Self::Item>> {
        let whole = Self::__whole(place);
        let whole = if from_back { whole.reversed() } else { whole };
        let [front, back] = used_up(place);
        let [own, other] = if from_back { [back, front] } else { [front, back] };
        if whole.kind == Kind::Nested {
            refuse("a kernel cannot take single items from a `flat_map` or a `flatten`; go over it in one loop");
        }

        block(|found| {
            let has_more = || less(read(own) + read(other), whole.length.count);
            let step = || {
                let position = read(own);
                write(own, position + literal(1));
                (whole.visit)(position, false, &|| leave(found, never()), &|item| leave(found, some(item)));
                unit()
            };
            if whole.is_dense() {
                branch(has_more(), step, unit)
            } else {
                while_loop(has_more, step)
            };
            never()
        })
    }

    /// Drops up to `count` items from one end of a `place` that can be written. Its positions must be pure.
    #[doc(hidden)]
    #[track_caller]
    fn __jump(place: Val<Self>, count: Val<usize>, from_back: bool) {
        let count = Self::__items(place).length.at_most(count).count;
        let own = used_up(place)[usize::from(from_back)];
        write(own, read(own) + count);
    }

    /// `ExactSizeIterator::len`.
    #[doc(hidden)]
    #[track_caller]
    fn __length(state: Val<Self>) -> Val<usize> {
        let items = Self::__items(state);
        if !items.is_dense() {
            refuse("a kernel cannot tell this iterator's length; put `map` after `skip` and `step_by`, or use `count`");
        }
        items.length.count
    }
}

/// The two counts at the start of a state.
fn used_up<I>(state: Val<I>) -> [Val<usize>; 2] {
    [state.part(0), state.part(1)]
}

/// The part of such a state at `index`, counted from after those.
fn part<I, P>(state: Val<I>, index: usize) -> Val<P> {
    state.part(2 + index)
}

/// The form of a state that has these `parts`.
fn form_of(parts: Vec<Form>) -> Form {
    Form::of_fields([usize::__form(), usize::__form()].into_iter().chain(parts).collect())
}

/// A new iterator. The tuple `parts` must have what its type's `__whole` takes from its state.
pub fn new_iterator<I: Iterate, P>(parts: Val<P>) -> Val<I> {
    let count = with_tracer(|tracer| tracer.node(parts.id()).part_count()).unwrap_or(0);
    let counts = [literal(0_usize).id(); 2];
    let state = Vec::from_iter(counts.into_iter().chain((0..count).map(|index| parts.id().part(index))));
    Val::new(NodeId::aggregate(&state))
}

/// The places of the parts that `state` was made with, as such a tuple.
pub fn parts_of<I: Iterate, P>(state: Val<I>) -> Val<P> {
    let count = with_tracer(|tracer| tracer.node(state.id()).part_count()).unwrap_or(0);
    Val::new(NodeId::aggregate(&Vec::from_iter((2..count).map(|index| state.id().part(index)))))
}

fn some<T: Value>(value: Val<T>) -> Val<Option<T>> {
    Variant::at(1).build(&[(0, value.id())], None)
}

/// Gives `then` what `option` holds, or else runs `otherwise`.
fn unwrap_or_else<T: Value>(option: Val<Option<T>>, then: &dyn Fn(Val<T>), otherwise: &dyn Fn()) {
    let some = Variant::at(1);
    when(some.is(option), &|| then(some.part(option, 0)), otherwise);
}

/// `option.or_else(other)`.
fn or_else<T: Value>(option: Val<Option<T>>, other: impl FnOnce() -> Val<Option<T>>) -> Val<Option<T>> {
    branch(Variant::at(1).is(option), || option, other)
}

/// `if condition { then } else { otherwise }`.
fn when(condition: Val<bool>, then: &dyn Fn(), otherwise: &dyn Fn()) {
    let arm = |action: &dyn Fn()| {
        action();
        unit()
    };
    branch(condition, || arm(then), || arm(otherwise));
}

fn refuse(why: &str) {
    with_tracer(|tracer| tracer.refuse(why.to_owned()));
}

/// Declares iterators whose states start with the two counts.
///
/// Each row has the generics, the type, the forms of the state's further parts, a dummy, and `__whole`.
macro_rules! iterators {
    ($(
        impl[$($generics:tt)*] $ty:ty { parts: [$($form:expr),*], dummy: $dummy:expr, |$state:ident| $whole:expr }
    )*) => {$(
        impl<$($generics)*> $crate::trace::Owned for $ty {}

        impl<$($generics)*> $crate::trace::Value for $ty {
            fn __form() -> $crate::trace::Form {
                $crate::trace::iterator::form_of(vec![$($form),*])
            }

            fn __constant(&self) -> $crate::trace::Constant {
                $crate::trace::Constant::refused(&Self::__form())
            }

            fn __dummy() -> Self {
                $dummy
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::trace::Iterate for $ty {
            fn __whole($state: $crate::trace::Val<Self>) -> $crate::trace::iterator::Items<Self::Item> {
                $whole
            }
        }
    )*};
}

use iterators;

impl<I: Iterate> Iterate for &'static mut I {
    fn __whole(reference: Val<Self>) -> Items<I::Item> {
        let place = deref(reference);
        // Nothing can see what is left of a temporary, as in `x.iter().any(…)`. So that keeps its counted loop.
        let state = with_tracer(|tracer| tracer.node(place.id()));
        let is_temporary =
            if state.part_count().is_some() { state.part(0).is_read_only() } else { state.is_read_only() };
        if is_temporary { I::__items(place) } else { Items::from_steps(move |from_back| I::__step(place, from_back)) }
    }

    fn __items(reference: Val<Self>) -> Items<I::Item> {
        Self::__whole(reference)
    }

    fn __step(reference: Val<Self>, from_back: bool) -> Val<Option<I::Item>> {
        I::__step(writable(deref(reference)), from_back)
    }

    fn __length(reference: Val<Self>) -> Val<usize> {
        I::__length(deref(reference))
    }
}

/// The twin of `IntoIterator`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot go over `{Self}`",
    note = "it can go over ranges, slices and arrays, and the adapters that the manual lists"
)]
pub trait IntoIterate: IntoIterator<IntoIter: Iterate, Item: Value> + Value + Sized {
    #[doc(hidden)]
    #[track_caller]
    fn __into_iter(values: Val<Self>) -> Val<Self::IntoIter>;
}

#[diagnostic::do_not_recommend]
impl<I: Iterate> IntoIterate for I {
    fn __into_iter(iterator: Val<I>) -> Val<I> {
        iterator
    }
}

/// `values.into_iter()`.
#[track_caller]
pub fn into_iter<S: IntoIterate>(values: Val<S>) -> Val<S::IntoIter> {
    S::__into_iter(values)
}

/// `for _ in values`.
#[track_caller]
pub fn iterate<S: IntoIterate>(values: Val<S>, body: impl Fn(Val<S::Item>) -> Val<()>) -> Val<()> {
    Iterate::__items(into_iter(values)).for_each(&|item| {
        body(item);
    })
}
