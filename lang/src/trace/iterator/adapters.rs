//! The adapters. The first part of each one's state is the iterator that it adapts.
//!
//! Rust calls a closure for each item that an adapter passes over, so only positions that are [pure](Kind::Pure) are
//! jumped. Otherwise a counter in the state says what to do with each item.

use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, FilterMap, FlatMap, Map, Rev, Skip, StepBy, Take, Zip};

use vulp_ir::OpKind;

use super::items::{Items, Kind, Length, Stop, Stride};
use super::{IntoIterate, Iterate, into_iter, iterators, or_else, part, unwrap_or_else, when};
use crate::trace::{
    Form, Val, Value, Variant, branch, call, deref, dummy_closure, equal, less, literal, never, read, refer, tuple,
    unknown, writable, write,
};

/// What the adapted iterator has left.
fn inner<I: Iterate>(state: Val<impl Sized>) -> Items<I::Item> {
    I::__items(part(state, 0))
}

/// A part of `state` that changes from item to item.
fn changing<P>(state: Val<impl Sized>, index: usize) -> Val<P> {
    writable(part(state, index))
}

/// Calls the closure that is the second part of `state`.
fn function<A, R: Value>(state: Val<impl Sized>) -> Box<dyn Fn(Val<A>) -> Val<R>> {
    let closure = changing::<()>(state, 1);
    Box::new(move |argument| call(closure, &[argument.id()], unknown()))
}

fn is_zero(counter: Val<usize>) -> Val<bool> {
    equal(counter, literal(0))
}

/// Drops as many items as `counter` says. After each one that it keeps, it drops `gap`.
fn dropping<T: 'static>(items: Items<T>, counter: Val<usize>, gap: Val<usize>) -> Items<T> {
    items.then_in_order(move |item, _, sink| {
        let is_kept = is_zero(counter);
        write(counter, branch(is_kept, || gap, || read(counter) - literal(1)));
        when(is_kept, &|| sink(item), &|| {});
    })
}

fn zip<A: Iterate, B: Iterate>(state: Val<Zip<A, B>>) -> Items<(A::Item, B::Item)> {
    let first = inner::<A>(state);
    let second = B::__items(part(state, 1));
    if first.is_dense() && second.is_dense() {
        let is_narrow = first.length.is_narrow || second.length.is_narrow;
        let length = Length { is_narrow, ..first.length }.at_most(second.length.count);
        let kind = first.kind.max(second.kind);
        let pairs = Items::indexed(length, kind, move |k| tuple((first.item_at(k), second.item_at(k))));
        // From the end, Rust would first take the longer one's surplus.
        return Items { is_reversible: kind == Kind::Pure, ..pairs };
    }
    let second: Val<B> = changing(state, 1);
    first.then_in_order(move |item, stop, sink| {
        unwrap_or_else(B::__step(second, false), &|other| sink(tuple((item, other))), stop);
    })
}

fn chain<A: Iterate, B: Iterate<Item = A::Item>>(state: Val<Chain<A, B>>) -> Items<A::Item> {
    let first = inner::<A>(state);
    let second = B::__items(part(state, 1));
    if first.is_dense() && second.is_dense() {
        let middle = first.length.count;
        let length = Length { count: middle.saturating_add(second.length.count), is_narrow: false };
        let is_reversible = first.is_reversible && second.is_reversible;
        let kind = first.kind.max(second.kind);
        let item_at = move |k| branch(less(k, middle), || first.item_at(k), || second.item_at(k - middle));
        return Items { is_reversible, ..Items::indexed(length, kind, item_at) };
    }
    let first: Val<A> = changing(state, 0);
    let second: Val<B> = changing(state, 1);
    let is_past_first: Val<bool> = changing(state, 2);
    let from_first = move |from_back| {
        let item = branch(read(is_past_first), never, || A::__step(first, from_back));
        write(is_past_first, Variant::at(0).is(item));
        item
    };
    Items::from_steps(move |from_back| {
        let from_second = || B::__step(second, from_back);
        if from_back { or_else(from_second(), || from_first(true)) } else { or_else(from_first(false), from_second) }
    })
}

fn take<I: Iterate>(state: Val<Take<I>>) -> Items<I::Item> {
    let items = inner::<I>(state);
    if items.is_dense() {
        let length = items.length.at_most(read(part(state, 1)));
        let is_reversible = items.kind == Kind::Pure;
        return Items { length, is_reversible, run: None, with_stride: None, ..items };
    }
    let left: Val<usize> = changing(state, 1);
    let stop_if_done = move |stop: Stop<'_>| when(is_zero(left), stop, &|| {});
    let counted = items.then_in_order(move |item, stop, sink| {
        write(left, read(left) - literal(1));
        sink(item);
        stop_if_done(stop);
    });
    counted.after(stop_if_done)
}

iterators! {
    impl[I: Iterate, B: Value, F: FnMut(I::Item) -> B + 'static] Map<I, F> {
        parts: [I::__form(), Form::closure()], dummy: I::__dummy().map(dummy_closure()),
        |state| {
            let function = function(state);
            inner::<I>(state).then(Kind::Dense, move |item, _, sink| sink(function(item)))
        }
    }

    impl[I: Iterate, P: FnMut(&I::Item) -> bool + 'static] Filter<I, P> {
        parts: [I::__form(), Form::closure()], dummy: I::__dummy().filter(dummy_closure()),
        |state| {
            let keeps = function(state);
            inner::<I>(state).then(Kind::Sparse, move |item, _, sink| when(keeps(refer(item)), &|| sink(item), &|| {}))
        }
    }

    impl[I: Iterate, B: Value, F: FnMut(I::Item) -> Option<B> + 'static] FilterMap<I, F> {
        parts: [I::__form(), Form::closure()], dummy: I::__dummy().filter_map(dummy_closure()),
        |state| {
            let function = function(state);
            inner::<I>(state).then(Kind::Sparse, move |item, _, sink| unwrap_or_else(function(item), sink, &|| {}))
        }
    }

    impl[I: Iterate, U: IntoIterate, F: FnMut(I::Item) -> U + 'static] FlatMap<I, U, F> {
        parts: [I::__form(), Form::closure()], dummy: I::__dummy().flat_map(dummy_closure()),
        |state| {
            let function = function::<_, U>(state);
            inner::<I>(state).then(Kind::Nested, move |item, _, sink| {
                Iterate::__items(into_iter(function(item))).for_each(sink);
            })
        }
    }

    impl[T: Value + Copy, I: Iterate<Item = &'static T>] Copied<I> {
        parts: [I::__form()], dummy: I::__dummy().copied(),
        |state| inner::<I>(state).then(Kind::Pure, |item, _, sink| sink(read(deref(item))))
    }

    impl[T: Value + Copy, I: Iterate<Item = &'static T>] Cloned<I> {
        parts: [I::__form()], dummy: I::__dummy().cloned(),
        |state| inner::<I>(state).then(Kind::Pure, |item, _, sink| sink(read(deref(item))))
    }

    // The second part counts the items, where their positions do not.
    impl[I: Iterate] Enumerate<I> {
        parts: [I::__form(), usize::__form()], dummy: I::__dummy().enumerate(),
        |state| {
            let items = inner::<I>(state);
            if items.is_dense() {
                let Items { length, kind, is_reversible, .. } = items;
                return Items { is_reversible, ..Items::indexed(length, kind, move |k| tuple((k, items.item_at(k)))) };
            }
            let counter: Val<usize> = changing(state, 1);
            items.then_in_order(move |item, _, sink| {
                let index = read(counter);
                write(counter, index + literal(1));
                sink(tuple((index, item)));
            })
        }
    }

    impl[A: Iterate, B: Iterate] Zip<A, B> {
        parts: [A::__form(), B::__form()], dummy: A::__dummy().zip(B::__dummy()),
        |state| zip(state)
    }

    // The third part says whether the first iterator has ended.
    impl[A: Iterate, B: Iterate<Item = A::Item>] Chain<A, B> {
        parts: [A::__form(), B::__form(), bool::__form()], dummy: A::__dummy().chain(B::__dummy()),
        |state| chain(state)
    }

    impl[I: Iterate + DoubleEndedIterator] Rev<I> {
        parts: [I::__form()], dummy: I::__dummy().rev(),
        |state| inner::<I>(state).reversed()
    }

    impl[I: Iterate] Take<I> {
        parts: [I::__form(), usize::__form()], dummy: I::__dummy().take(0),
        |state| take(state)
    }

    impl[I: Iterate] Skip<I> {
        parts: [I::__form(), usize::__form()], dummy: I::__dummy().skip(0),
        |state| {
            let items = inner::<I>(state);
            if items.kind != Kind::Pure {
                return dropping(items, changing(state, 1), literal(0));
            }
            let skipped = items.length.at_most(read(part(state, 1))).count;
            items.without_ends(skipped, literal(0))
        }
    }

    // The third part counts the items that are yet to be dropped.
    impl[I: Iterate] StepBy<I> {
        parts: [I::__form(), usize::__form(), usize::__form()], dummy: I::__dummy().step_by(1),
        |state| {
            let items = inner::<I>(state);
            let step: Val<usize> = read(part(state, 1));
            if items.kind != Kind::Pure {
                return dropping(items, changing(state, 2), step - literal(1));
            }
            if let Some(with_stride) = &items.with_stride {
                return with_stride(Stride::StepBy(step));
            }
            let (length, step) = items.length.in_steps(step);
            items.moved(length, move |k| length.compute(k, OpKind::MulI, step))
        }
    }
}
