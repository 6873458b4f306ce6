//! Ranges, and `for` over one that is written in place, with any `rev` and `step_by`. That counts in the range's type.

use vulp_ir::Type;

use super::control::trace_loop;
use super::node::Node;
use super::tracer::{NodeId, at_caller, with_tracer};
use super::{Val, check, less, less_or_equal, literal, not_equal, read, unit, variable, while_loop, write};
use crate::types::Integer;

/// An arithmetic progression: `first + k * stride`, in wrapping arithmetic, for `k` from 0 to `last_step`.
#[derive(Clone, Copy)]
pub struct Progression<T: Integer> {
    /// If not, it is empty, whatever `last_step` is.
    has_any: Val<bool>,
    first: Val<T>,
    stride: Val<T>,
    last_step: Val<T::Unsigned>,
    /// Whether it came from a `..=`. Only then may the number of values overflow the type.
    is_inclusive: bool,
}

impl<T: Integer> Progression<T> {
    /// `start..end` or `start..=end`.
    #[track_caller]
    pub fn new(start: Val<T>, end: Val<T>, is_inclusive: bool) -> Self {
        let one = Val::from_small(1);
        let has_any = if is_inclusive { less_or_equal(start, end) } else { less(start, end) };
        let last = if is_inclusive { end } else { end - one };
        Self { has_any, first: start, stride: one, last_step: (last - start).cast_to(), is_inclusive }
    }

    /// The twin of `Iterator::rev`.
    #[track_caller]
    pub fn rev(self) -> Self {
        Self { first: self.at(self.last_step), stride: -self.stride, ..self }
    }

    /// The twin of `Iterator::step_by`.
    #[track_caller]
    pub fn step_by(self, step: Val<usize>) -> Self {
        check(not_equal(step, literal(0)), "assertion failed: step != 0");
        let stride = self.stride * step.cast_to();
        let last_step = (self.last_step.cast_to() / step).cast_to();
        Self { stride, last_step, ..self }
    }

    /// Whether it may have 2^64 values.
    pub(super) fn may_be_uncountable(self) -> bool {
        self.is_inclusive && T::IR_TYPE.bits() == 64
    }

    /// How many values it has. A range of 2^64 loses its last, which no loop could reach.
    #[track_caller]
    pub(super) fn count(self) -> Val<usize> {
        let last = self.last_step.cast_to::<usize>();
        let any = self.has_any.cast_to::<usize>();
        let count = if self.is_inclusive { last.saturating_add(any) } else { last + any };
        count * any
    }

    #[track_caller]
    pub(super) fn at(self, step: Val<T::Unsigned>) -> Val<T> {
        self.first + step.cast_to() * self.stride
    }
}

/// `for _ in values`.
#[track_caller]
pub fn iterate_progression<T: Integer>(values: Progression<T>, body: impl Fn(Val<T>) -> Val<()>) -> Val<()> {
    let any = values.has_any.cast_to::<T::Unsigned>();
    let iteration = |step| body(values.at(step));
    if values.is_inclusive {
        // From 1 to 0 if there are none.
        return count_inclusive(Val::from_small(1) - any, values.last_step * any, iteration);
    }
    count(Val::from_small(0), (values.last_step + any) * any, iteration)
}

/// `for _ in start..end`.
#[track_caller]
pub fn count<T: Integer>(start: Val<T>, end: Val<T>, body: impl Fn(Val<T>) -> Val<()>) -> Val<()> {
    let body = |counter: NodeId| {
        body(Val::new(counter));
    };
    trace_for([start.id(), end.id()], T::IR_TYPE, T::IS_SIGNED, &body);
    unit()
}

#[track_caller]
fn trace_for(bounds: [NodeId; 2], ty: Type, is_signed: bool, body: &dyn Fn(NodeId)) {
    let [start, end] = with_tracer(|tracer| tracer.scalars(bounds));
    let mut counter = start;
    trace_loop(1, &mut || {
        counter = with_tracer(|tracer| tracer.flow.open_for(ty));
        body(Node::Scalar(counter).into_id());
    });
    at_caller(|tracer| tracer.flow.close_for(counter, start, end, is_signed));
}

/// `for _ in start..=last`, where `last + 1` may not exist.
#[track_caller]
pub fn count_inclusive<T: Integer>(start: Val<T>, last: Val<T>, body: impl Fn(Val<T>) -> Val<()>) -> Val<()> {
    let one = Val::<T>::from_small(1);
    let largest = T::IR_TYPE.mask() >> u32::from(T::IS_SIGNED);
    if last.constant_bits().is_some_and(|bits| bits != largest) {
        return count(start, last + one, body);
    }

    let next = variable(start);
    let more = variable(less_or_equal(start, last));
    while_loop(
        || read(more),
        || {
            let counter = read(next);
            write(more, less(counter, last));
            write(next, counter + one);
            body(counter)
        },
    )
}

/// Each row is a kind of range, and its bounds in the order of its fields.
macro_rules! constructors {
    ($($name:ident $ty:ty: $($bound:ident)*;)*) => {$(
        pub fn $name<T>($($bound: Val<T>),*) -> Val<$ty> {
            super::tuple(($($bound,)*)).relabel()
        }
    )*};
}

constructors! {
    range std::ops::Range<T>: start end;
    range_from std::ops::RangeFrom<T>: start;
    range_to std::ops::RangeTo<T>: end;
    range_to_inclusive std::ops::RangeToInclusive<T>: end;
}

/// `..`.
pub fn range_full() -> Val<std::ops::RangeFull> {
    unit().relabel()
}
