//! Ranges as iterators. Their states are their own bounds.

use std::ops::{Range, RangeFrom, RangeInclusive};
use std::rc::Rc;

use super::items::{Items, Kind, Length, Stride};
use super::{Iterate, some};
use crate::trace::methods::select;
use crate::trace::{
    Constant, Form, Owned, Progression, Val, Value, branch, count, count_inclusive, iterate_progression, less,
    less_or_equal, literal, never, read, tuple, unit, write,
};
use crate::types::Integer;

/// The items of `values`.
fn progression<T: Integer>(values: Progression<T>, is_narrow: bool) -> Items<T> {
    let length = Length { count: values.count(), is_narrow };
    let mut items = if values.may_be_uncountable() {
        Items::from_ends(length, Kind::Pure, move |k, from_back| {
            if from_back { values.rev() } else { values }.at(k.cast_to())
        })
    } else {
        Items::indexed(length, Kind::Pure, move |position| values.at(position.cast_to()))
    };
    items.run = Some(Rc::new(move |_, sink| {
        iterate_progression(values, |item| {
            sink(item);
            unit()
        });
    }));
    items.with_stride = Some(Rc::new(move |stride| match stride {
        Stride::Reverse => progression(values.rev(), is_narrow),
        Stride::StepBy(step) => progression(values.step_by(step), is_narrow),
    }));
    items
}

/// The values from `start` to `end`.
fn between<T: Integer>(start: Val<T>, end: Val<T>, is_inclusive: bool) -> Items<T> {
    let is_narrow = T::IR_TYPE.bits() < 32 || (T::IR_TYPE.bits() == 32 && !is_inclusive);
    let mut items = progression(Progression::new(start, end, is_inclusive), is_narrow);
    // The loop that `for` has over a range, whose counter is the item.
    items.run = Some(Rc::new(move |_, sink| {
        let body = |item| {
            sink(item);
            unit()
        };
        if is_inclusive {
            count_inclusive(start, end, body)
        } else {
            count(start, end, body)
        };
    }));
    items
}

/// Moves the start of `range` up by `count`, or with `from_back` its end down.
fn move_bound<T: Integer>(range: Val<impl Sized>, count: Val<usize>, from_back: bool) {
    let bound: Val<T> = range.part(usize::from(from_back));
    write(bound, if from_back { read(bound) - count.cast_to() } else { read(bound) + count.cast_to() });
}

#[diagnostic::do_not_recommend]
impl<T: Integer> Iterate for Range<T>
where
    Self: Iterator<Item = T>,
{
    fn __whole(range: Val<Self>) -> Items<T> {
        between(read(range.part(0)), read(range.part(1)), false)
    }

    fn __items(range: Val<Self>) -> Items<T> {
        Self::__whole(range)
    }

    fn __step(range: Val<Self>, from_back: bool) -> Val<Option<T>> {
        let [start, end]: [Val<T>; 2] = [range.part(0), range.part(1)];
        let step = || {
            let one = Val::from_small(1);
            let item = if from_back { read(end) - one } else { read(start) };
            if from_back {
                write(end, item)
            } else {
                write(start, item + one)
            };
            some(item)
        };
        branch(less(start, end), step, never)
    }

    fn __jump(range: Val<Self>, count: Val<usize>, from_back: bool) {
        move_bound::<T>(range, Self::__items(range).length.at_most(count).count, from_back);
        // A range that starts past its end is closed up too.
        let [start, end]: [Val<T>; 2] = [range.part(0), range.part(1)];
        let [own, other] = if from_back { [end, start] } else { [start, end] };
        write(own, select(less(end, start), read(other), read(own)));
    }
}

/// It wraps, as it does in a release build.
#[diagnostic::do_not_recommend]
impl<T: Integer> Iterate for RangeFrom<T>
where
    Self: Iterator<Item = T>,
{
    fn __whole(range: Val<Self>) -> Items<T> {
        let start: Val<T> = read(range.part(0));
        Items::indexed(Length::endless(), Kind::Pure, move |position| start + position.cast_to())
    }

    fn __items(range: Val<Self>) -> Items<T> {
        Self::__whole(range)
    }

    fn __step(range: Val<Self>, _: bool) -> Val<Option<T>> {
        let start: Val<T> = range.part(0);
        let item = read(start);
        write(start, item + Val::from_small(1));
        some(item)
    }

    fn __jump(range: Val<Self>, count: Val<usize>, _: bool) {
        move_bound::<T>(range, count, false);
    }
}

/// `start..=end`. Its third part says whether iteration has taken its last value.
pub fn inclusive_range<T>(start: Val<T>, end: Val<T>) -> Val<RangeInclusive<T>> {
    tuple((start, end, literal(false))).relabel()
}

impl<T> Owned for RangeInclusive<T> {}

impl<T: Value + PartialOrd> Value for RangeInclusive<T> {
    fn __form() -> Form {
        <(T, T, bool)>::__form()
    }

    fn __constant(&self) -> Constant {
        let is_exhausted = self.is_empty() && self.start() <= self.end();
        Constant::of_fields(vec![self.start().__constant(), self.end().__constant(), is_exhausted.__constant()])
    }

    fn __dummy() -> Self {
        T::__dummy()..=T::__dummy()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Integer + PartialOrd> Iterate for RangeInclusive<T>
where
    Self: Iterator<Item = T>,
{
    fn __whole(range: Val<Self>) -> Items<T> {
        let [start, end]: [Val<T>; 2] = [read(range.part(0)), read(range.part(1))];
        let is_exhausted: Val<bool> = read(range.part(2));
        if is_exhausted.constant_bits() == Some(0) {
            return between(start, end, true);
        }
        between(select(is_exhausted, Val::from_small(1), start), select(is_exhausted, Val::from_small(0), end), true)
    }

    fn __items(range: Val<Self>) -> Items<T> {
        Self::__whole(range)
    }

    fn __step(range: Val<Self>, from_back: bool) -> Val<Option<T>> {
        let [start, end]: [Val<T>; 2] = [range.part(0), range.part(1)];
        let is_exhausted: Val<bool> = range.part(2);
        let step = || {
            let has_more = less(start, end);
            let bound = if from_back { end } else { start };
            let item = read(bound);
            write(bound, if from_back { item - has_more.cast_to() } else { item + has_more.cast_to() });
            write(is_exhausted, !has_more);
            some(item)
        };
        branch(less_or_equal(start, end) & !is_exhausted, step, never)
    }

    fn __jump(range: Val<Self>, count: Val<usize>, from_back: bool) {
        let [start, end]: [Val<T>; 2] = [read(range.part(0)), read(range.part(1))];
        let is_exhausted: Val<bool> = range.part(2);
        let jump = || {
            let distance = (end - start).cast_to::<T::Unsigned>().cast_to::<usize>();
            move_bound::<T>(range, count.min(distance), from_back);
            write(is_exhausted, less(distance, count))
        };
        branch(less_or_equal(start, end) & !is_exhausted, jump, unit);
    }
}
