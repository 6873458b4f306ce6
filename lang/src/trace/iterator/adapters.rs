//! The adapters. The first part of each one's state is the iterator that it adapts.
//!
//! Rust calls a closure for each item that an adapter passes over, so only positions that are [pure](Kind::Pure) are
//! jumped. Otherwise a counter in the state says what to do with each item.

use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map, MapWhile,
    Peekable, Rev, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile, Zip,
};

use vulp_ir::OpKind;

use super::items::{Items, Kind, Length, Stop, Stride};
use super::{IntoIterate, Iterate, into_iter, iterators, or_else, part, unwrap_or_else, when};
use crate::trace::{
    Form, Val, Value, Variant, branch, call, deref, dummy_closure, equal, less, literal, never, read, refer, refer_mut,
    tuple, unknown, writable, write,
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

/// Takes an item from either end of the iterator at `place`, unless that `has_ended` before.
fn fused<I: Iterate>(place: Val<I>, has_ended: Val<bool>) -> impl Fn(bool) -> Val<Option<I::Item>> + Copy {
    move |from_back| {
        let item = branch(read(has_ended), never, || I::__step(place, from_back));
        write(has_ended, Variant::at(0).is(item));
        item
    }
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
        let length = Length { count: first.length.count.saturating_add(second.length.count), is_narrow: false };
        let is_reversible = first.is_reversible && second.is_reversible;
        let kind = first.kind.max(second.kind);
        let item_at = move |k, from_back| {
            let [near, far] = if from_back { [&second, &first] } else { [&first, &second] };
            let middle = near.length.count;
            branch(less(k, middle), || near.item_from(k, from_back), || far.item_from(k - middle, from_back))
        };
        return Items { is_reversible, ..Items::from_ends(length, kind, item_at) };
    }
    let from_first = fused::<A>(changing(state, 0), changing(state, 2));
    let second: Val<B> = changing(state, 1);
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
        return Items { is_reversible, ..Items::indexed(length, items.kind, move |k| items.item_at(k)) };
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

    impl[I: Iterate<Item: IntoIterate>] Flatten<I> {
        parts: [I::__form()], dummy: I::__dummy().flatten(),
        |state| inner::<I>(state).then(Kind::Nested, |item, _, sink| {
            Iterate::__items(into_iter(item)).for_each(sink);
        })
    }

    impl[I: Iterate, F: FnMut(&I::Item) + 'static] Inspect<I, F> {
        parts: [I::__form(), Form::closure()], dummy: I::__dummy().inspect(dummy_closure()),
        |state| {
            let action = function::<_, ()>(state);
            inner::<I>(state).then(Kind::Dense, move |item, _, sink| {
                action(refer(item));
                sink(item);
            })
        }
    }

    // The third part says whether an item has failed the test.
    impl[I: Iterate, P: FnMut(&I::Item) -> bool + 'static] TakeWhile<I, P> {
        parts: [I::__form(), Form::closure(), bool::__form()], dummy: I::__dummy().take_while(dummy_closure()),
        |state| {
            let test = function::<_, bool>(state);
            let has_ended: Val<bool> = changing(state, 2);
            let taken = inner::<I>(state).then_in_order(move |item, stop, sink| {
                let passes = test(refer(item));
                when(passes, &|| sink(item), &|| {
                    write(has_ended, literal(true));
                    stop();
                });
            });
            taken.after(move |stop| when(read(has_ended), stop, &|| {}))
        }
    }

    // So does this one's.
    impl[I: Iterate, P: FnMut(&I::Item) -> bool + 'static] SkipWhile<I, P> {
        parts: [I::__form(), Form::closure(), bool::__form()], dummy: I::__dummy().skip_while(dummy_closure()),
        |state| {
            let test = function::<_, bool>(state);
            let has_begun: Val<bool> = changing(state, 2);
            inner::<I>(state).then_in_order(move |item, _, sink| {
                write(has_begun, branch(read(has_begun), || literal(true), || !test(refer(item))));
                when(read(has_begun), &|| sink(item), &|| {});
            })
        }
    }

    impl[I: Iterate, B: Value, F: FnMut(I::Item) -> Option<B> + 'static] MapWhile<I, F> {
        parts: [I::__form(), Form::closure()], dummy: I::__dummy().map_while(dummy_closure()),
        |state| {
            let function = function(state);
            inner::<I>(state).then_in_order(move |item, stop, sink| unwrap_or_else(function(item), sink, stop))
        }
    }

    impl[I: Iterate, S: Value, B: Value, F: FnMut(&mut S, I::Item) -> Option<B> + 'static] Scan<I, S, F> {
        parts: [I::__form(), Form::closure(), S::__form()], dummy: I::__dummy().scan(S::__dummy(), dummy_closure()),
        |state| {
            let closure = changing::<F>(state, 1);
            let carried = refer_mut(part::<_, S>(state, 2));
            inner::<I>(state).then_in_order(move |item, stop, sink| {
                unwrap_or_else(call(closure, &[carried.id(), item.id()], unknown()), sink, stop);
            })
        }
    }

    // The second part says whether it has ended.
    impl[I: Iterate] Fuse<I> {
        parts: [I::__form(), bool::__form()], dummy: I::__dummy().fuse(),
        |state| {
            let items = inner::<I>(state);
            if items.is_dense() { items } else { Items::from_steps(fused::<I>(changing(state, 0), changing(state, 1))) }
        }
    }

    // The second part is what `peek` has taken from the first, if it has.
    impl[I: Iterate] Peekable<I> {
        parts: [I::__form(), <Option<Option<I::Item>>>::__form()], dummy: I::__dummy().peekable(),
        |state| {
            let rest: Val<I> = changing(state, 0);
            let peeked: Val<Option<Option<I::Item>>> = changing(state, 1);
            let next = move |_| {
                let some = Variant::at(1);
                let item = branch(some.is(peeked), || read(some.part(peeked, 0)), || I::__step(rest, false));
                write(peeked, never());
                item
            };
            Items { is_reversible: false, ..Items::from_steps(next) }
        }
    }

    // The second part is the first as it began.
    impl[I: Iterate + Clone] Cycle<I> {
        parts: [I::__form(), I::__form()], dummy: I::__dummy().cycle(),
        |state| {
            let round: Val<I> = changing(state, 0);
            let restart = move || {
                write(round, read(part(state, 1)));
                I::__step(round, false)
            };
            Items::from_steps(move |_| or_else(I::__step(round, false), restart))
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
        parts: [I::__form(), usize::__form()], dummy: I::__dummy().skip(1),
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
            if items.length.count.constant_bits() == Some(u64::MAX) {
                return items.moved(Length::endless(), move |k| k * step);
            }
            let (length, step) = items.length.in_steps(step);
            items.moved(length, move |k| length.compute(k, OpKind::MulI, step))
        }
    }
}
