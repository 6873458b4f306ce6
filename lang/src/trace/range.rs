//! `for` over a range, and over its `rev` and `step_by`.

use super::node::Node;
use super::tracer::{here, with};
use super::{Items, Val, check, less, less_or_equal, literal, not_equal, read, repeat_while, unit, variable, write};
use crate::types::Integer;

/// The values `first + k * stride`, in wrapping arithmetic, for `k` from 0 to `last_step`.
#[derive(Clone, Copy)]
pub struct Progression<T: Integer> {
    has_any: Val<bool>,
    first: Val<T>,
    stride: Val<T>,
    last_step: Val<T::Unsigned>,
    /// If not, the number of values fits the type.
    is_inclusive: bool,
}

impl<T: Integer> Progression<T> {
    #[track_caller]
    pub fn new(start: Val<T>, end: Val<T>, is_inclusive: bool) -> Self {
        let one = Val::from_small(1);
        let (has_any, last) =
            if is_inclusive { (less_or_equal(start, end), end) } else { (less(start, end), end - one) };
        Self { has_any, first: start, stride: one, last_step: (last - start).cast_to(), is_inclusive }
    }

    #[track_caller]
    pub fn rev(self) -> Self {
        Self { first: self.at(self.last_step), stride: -self.stride, ..self }
    }

    #[track_caller]
    pub fn step_by(self, step: Val<usize>) -> Self {
        check(not_equal(step, literal(0)), "assertion failed: step != 0");
        Self { stride: self.stride * step.cast_to(), last_step: (self.last_step.cast_to() / step).cast_to(), ..self }
    }

    /// For the other adapters. One value of 2^64 is left out, which no loop could reach.
    #[track_caller]
    pub fn items(self) -> Items<T> {
        let last = self.last_step.cast_to::<usize>();
        let any = self.has_any.cast_to::<usize>();
        let count = if self.is_inclusive { last.saturating_add(any) } else { last + any };
        Items::of_range(count * any, move |step| self.at(step.cast_to()))
    }

    #[track_caller]
    fn at(self, step: Val<T::Unsigned>) -> Val<T> {
        self.first + step.cast_to() * self.stride
    }
}

/// `for _ in values`.
#[track_caller]
pub fn progress<T: Integer>(values: Progression<T>, body: impl FnOnce(Val<T>) -> Val<()>) -> Val<()> {
    let zero = Val::from_small(0);
    let any = values.has_any.cast_to::<T::Unsigned>();
    let round = |step| body(values.at(step));
    if values.is_inclusive {
        // From 1 to 0 if there are none.
        return count_inclusive(Val::from_small(1) - any, values.last_step * any, round);
    }
    count(zero, (values.last_step + any) * any, round)
}

/// `for _ in start..end`.
#[track_caller]
pub fn count<T: Integer>(start: Val<T>, end: Val<T>, body: impl FnOnce(Val<T>) -> Val<()>) -> Val<()> {
    let (start, end, counter) =
        with(|tracer| (tracer.scalar(start.id()), tracer.scalar(end.id()), tracer.flow.open_for(T::IR_TYPE)));
    body(with(|tracer| tracer.add(Node::Scalar(counter))));
    here(|tracer| tracer.flow.close_for(counter, start, end, T::IS_SIGNED));
    unit()
}

/// `for _ in start..=last`, where `last + 1` may not exist.
#[track_caller]
pub fn count_inclusive<T: Integer>(start: Val<T>, last: Val<T>, body: impl FnOnce(Val<T>) -> Val<()>) -> Val<()> {
    let one = Val::<T>::from_small(1);
    let largest = T::IR_TYPE.mask() >> u32::from(T::IS_SIGNED);
    if with(|tracer| matches!(tracer.node(last.id()), Node::Constant(_, bits) if bits != largest)) {
        return count(start, last + one, body);
    }
    let next = variable(start);
    let more = variable(less_or_equal(start, last));
    repeat_while(
        || read(more),
        || {
            let counter = read(next);
            write(more, less(counter, last));
            write(next, counter + one);
            body(counter)
        },
    )
}
