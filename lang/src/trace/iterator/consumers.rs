//! The methods that take items without a closure. Where positions are [pure](Kind::Pure), they need no loop.

use super::items::Kind;
use super::{Iterate, some, when};
use crate::trace::{Val, block, deref, equal, leave, literal, never, read, variable, writable, write};

/// `iterator.next()`, or with `from_back` its `next_back()`.
#[track_caller]
pub fn step<I: Iterate>(iterator: Val<&'static mut I>, from_back: bool) -> Val<Option<I::Item>> {
    I::__step(writable(deref(iterator)), from_back)
}

/// `ExactSizeIterator::len`.
#[track_caller]
pub fn remaining<I: Iterate>(iterator: Val<&'static I>) -> Val<usize> {
    I::__length(deref(iterator))
}

/// `iterator.nth(index)`, or with `from_back` its `nth_back(index)`.
#[track_caller]
pub fn nth<I: Iterate>(iterator: Val<&'static mut I>, index: Val<usize>, from_back: bool) -> Val<Option<I::Item>> {
    if I::__items(deref(iterator)).kind == Kind::Pure {
        let place = writable(deref(iterator));
        I::__jump(place, index, from_back);
        return I::__step(place, from_back);
    }
    let items = Iterate::__items(iterator);
    let items = if from_back { items.reversed() } else { items };
    let left = variable(index);
    block(|found| {
        items.for_each(&|item| {
            when(equal(left, literal(0)), &|| leave(found, some(item)), &|| {});
            write(left, read(left) - literal(1));
        });
        never()
    })
}

/// `iterator.count()`.
#[track_caller]
pub fn count_items<I: Iterate>(iterator: Val<I>) -> Val<usize> {
    let items = I::__items(iterator);
    if items.kind == Kind::Pure {
        return items.length.count;
    }
    let count = variable(literal(0));
    items.for_each(&|_| {
        write(count, read(count) + literal(1));
    });
    read(count)
}

/// `iterator.last()`.
#[track_caller]
pub fn last_item<I: Iterate>(iterator: Val<I>) -> Val<Option<I::Item>> {
    let items = I::__items(iterator);
    if items.kind == Kind::Pure {
        return I::__step(writable(iterator), true);
    }
    let last = variable(never());
    items.for_each(&|item| {
        write(last, some(item));
    });
    read(last)
}
