//! What an iterator gives, in the form that a loop is built from.

use std::cell::Cell;
use std::rc::Rc;

use vulp_ir::OpKind;

use super::{refuse, unwrap_or_else};
use crate::trace::{Val, Value, block, count, leave, literal, not_equal, unit};

/// Traces a jump out of the iteration.
pub(super) type Stop<'a> = &'a dyn Fn();
/// Traces what is done with an item. It is called in one place, so that no loop's body is copied.
pub(super) type Sink<'a, T> = &'a dyn Fn(Val<T>);

/// Traces a position. It is also told whether that is reached from the back.
type Visit<T> = Rc<dyn Fn(Val<usize>, bool, Stop<'_>, Sink<'_, T>)>;
type Run<T> = Rc<dyn Fn(Stop<'_>, Sink<'_, T>)>;
type Stage<T, U> = Rc<dyn Fn(Val<T>, Stop<'_>, Sink<'_, U>)>;

/// What a range can do to itself.
#[derive(Clone, Copy)]
pub(super) enum Stride {
    Reverse,
    StepBy(Val<usize>),
}

/// What a position gives. Each kind allows less than those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// One item, and it has no other effect. So positions can be passed over.
    Pure,
    /// One item, by way of a closure.
    Dense,
    /// At most one, or it ends the iteration.
    Sparse,
    /// Any number.
    Nested,
}

/// How many positions there are.
#[derive(Clone, Copy)]
pub(super) struct Length {
    pub count: Val<usize>,
    /// Whether it is known to fit 32 bits, as a slice's does.
    pub is_narrow: bool,
}

impl Length {
    pub(super) fn narrow(count: Val<usize>) -> Self {
        Self { count, is_narrow: true }
    }

    /// More than any loop could reach.
    pub(super) fn endless() -> Self {
        Self { count: literal(usize::MAX), is_narrow: false }
    }

    /// `a kind b`, where both and the result are at most the length. It is done in 32 bits if that is narrow.
    pub(super) fn compute(self, a: Val<usize>, kind: OpKind, b: Val<usize>) -> Val<usize> {
        if self.is_narrow { a.cast_to::<u32>().binary(kind, b.cast_to()).cast_to() } else { a.binary(kind, b) }
    }

    /// The position that is as far from the last as `position` is from the first.
    fn mirrored(self, position: Val<usize>) -> Val<usize> {
        self.compute(self.compute(self.count, OpKind::SubI, literal(1)), OpKind::SubI, position)
    }

    /// The lesser of the length and `limit`.
    pub(super) fn at_most(self, limit: Val<usize>) -> Self {
        let count = self.count.min(limit);
        Self { count: if self.is_narrow { count.cast_to::<u32>().cast_to() } else { count }, ..self }
    }

    /// How many steps start inside it, and a `step` that is no longer than it. The step is at least 1, since an
    /// invocation runs on after a failure.
    pub(super) fn in_steps(self, step: Val<usize>) -> (Self, Val<usize>) {
        let step = self.at_most(step).count.max(literal(1));
        let remainder = self.compute(self.count, OpKind::RemUI, step);
        let is_partial = not_equal(remainder, literal(0));
        let whole_steps = self.compute(self.count, OpKind::DivUI, step);
        (Self { count: self.compute(whole_steps, OpKind::AddI, is_partial.cast_to()), ..self }, step)
    }
}

/// An iterator, as a number of positions and a function that traces any one of them.
pub struct Items<T> {
    pub(super) length: Length,
    pub(super) kind: Kind,
    /// Whether visiting its positions from the last does all that Rust's `rev` would.
    pub(super) is_reversible: bool,
    pub(super) visit: Visit<T>,
    /// Traces all positions in order, if it has a better loop for that than one over `visit`.
    pub(super) run: Option<Run<T>>,
    /// For a range, which counts in its own type and may have 2^64 values.
    pub(super) with_stride: Option<Rc<dyn Fn(Stride) -> Self>>,
}

impl<T> Clone for Items<T> {
    fn clone(&self) -> Self {
        Self { visit: self.visit.clone(), run: self.run.clone(), with_stride: self.with_stride.clone(), ..*self }
    }
}

impl<T: 'static> Items<T> {
    /// For a `kind` that has one item at each position.
    pub(super) fn indexed(length: Length, kind: Kind, item_at: impl Fn(Val<usize>) -> Val<T> + 'static) -> Self {
        let visit: Visit<T> = Rc::new(move |position, _, _, sink| sink(item_at(position)));
        Self { length, kind, is_reversible: true, visit, run: None, with_stride: None }
    }

    /// The same, for what may have more items than a `usize` counts. From the back, `item_at` is given the distance from
    /// the last position, which is right even then.
    pub(super) fn from_ends(
        length: Length,
        kind: Kind,
        item_at: impl Fn(Val<usize>, bool) -> Val<T> + 'static,
    ) -> Self {
        let visit: Visit<T> = Rc::new(move |position, from_back, _, sink| {
            sink(item_at(if from_back { length.mirrored(position) } else { position }, from_back));
        });
        Self { length, kind, is_reversible: true, visit, run: None, with_stride: None }
    }

    /// What `step` gives, until that is `None`. It is told whether to take from the back.
    pub(super) fn from_steps(step: impl Fn(bool) -> Val<Option<T>> + 'static) -> Self
    where
        T: Value,
    {
        let visit: Visit<T> = Rc::new(move |_, from_back, stop, sink| unwrap_or_else(step(from_back), sink, stop));
        Self { length: Length::endless(), kind: Kind::Sparse, is_reversible: true, visit, run: None, with_stride: None }
    }

    pub(super) fn is_dense(&self) -> bool {
        self.kind <= Kind::Dense
    }

    /// The item at a position of a dense one.
    pub(super) fn item_at(&self, position: Val<usize>) -> Val<T> {
        self.item_from(position, false)
    }

    /// The same, at a `distance` from either end.
    pub(super) fn item_from(&self, distance: Val<usize>, from_back: bool) -> Val<T> {
        let position = if from_back { self.length.mirrored(distance) } else { distance };
        let item = Cell::new(None);
        (self.visit)(position, from_back, &|| {}, &|own| item.set(Some(own)));
        item.get().expect("each position has an item")
    }

    /// Traces the loop over all positions.
    pub(super) fn drain(&self, stop: Stop<'_>, sink: Sink<'_, T>) {
        if let Some(run) = &self.run {
            return run(stop, sink);
        }
        count(literal(0), self.length.count, |position| {
            (self.visit)(position, false, stop, sink);
            unit()
        });
    }

    /// The same, where a stop ends only this loop.
    pub(super) fn for_each(&self, sink: Sink<'_, T>) -> Val<()> {
        block(|end| {
            self.drain(&|| leave(end, unit()), sink);
            unit()
        })
    }

    /// Passes each item through `stage`, which is of this `kind`.
    pub(super) fn then<U: 'static>(
        self,
        kind: Kind,
        stage: impl Fn(Val<T>, Stop<'_>, Sink<'_, U>) + 'static,
    ) -> Items<U> {
        self.through(kind, Rc::new(stage))
    }

    fn through<U: 'static>(self, kind: Kind, stage: Stage<T, U>) -> Items<U> {
        let Self { length, is_reversible, .. } = self;
        let kind = kind.max(self.kind);
        let visit: Visit<U> = {
            let (inner, stage) = (self.visit.clone(), stage.clone());
            Rc::new(move |position, from_back, stop, sink| {
                inner(position, from_back, stop, &|item| stage(item, stop, sink))
            })
        };
        let with_stride = self.with_stride.clone().map(|inner| -> Rc<dyn Fn(Stride) -> Items<U>> {
            let stage = stage.clone();
            Rc::new(move |stride| inner(stride).through(kind, stage.clone()))
        });
        let run: Run<U> = Rc::new(move |stop, sink| self.drain(stop, &|item| stage(item, stop, sink)));
        Items { length, kind, is_reversible, visit, run: Some(run), with_stride }
    }

    /// The same, for a stage that depends on the order of the items.
    pub(super) fn then_in_order<U: 'static>(self, stage: impl Fn(Val<T>, Stop<'_>, Sink<'_, U>) + 'static) -> Items<U> {
        Items { is_reversible: false, with_stride: None, ..self.then(Kind::Sparse, stage) }
    }

    /// Runs `test` before the first position, and before each one that is visited alone.
    pub(super) fn after(self, test: impl Fn(Stop<'_>) + Copy + 'static) -> Self {
        let Self { length, kind, is_reversible, .. } = self;
        let inner = self.visit.clone();
        let visit: Visit<T> = Rc::new(move |position, from_back, stop, sink| {
            test(stop);
            inner(position, from_back, stop, sink);
        });
        let run: Run<T> = Rc::new(move |stop, sink| {
            test(stop);
            self.drain(stop, sink);
        });
        Self { length, kind, is_reversible, visit, run: Some(run), with_stride: None }
    }

    /// One of this `length`, whose positions are those that `position_of` gives here.
    pub(super) fn moved(self, length: Length, position_of: impl Fn(Val<usize>) -> Val<usize> + 'static) -> Self {
        let inner = self.visit;
        let visit: Visit<T> =
            Rc::new(move |position, from_back, stop, sink| inner(position_of(position), from_back, stop, sink));
        Self { length, visit, run: None, with_stride: None, ..self }
    }

    /// Without so many positions at each end, which it has.
    pub(super) fn without_ends(self, front: Val<usize>, back: Val<usize>) -> Self {
        let whole = self.length;
        let rest = whole.compute(whole.count, OpKind::SubI, front);
        let count = whole.compute(rest, OpKind::SubI, back);
        self.moved(Length { count, ..whole }, move |position| whole.compute(front, OpKind::AddI, position))
    }

    pub(super) fn reversed(self) -> Self {
        if !self.is_reversible || self.kind == Kind::Nested {
            refuse(
                "a kernel cannot go over this iterator from its end; call `rev` earlier in the chain, or `map` later",
            );
        }
        if let Some(with_stride) = &self.with_stride {
            return with_stride(Stride::Reverse);
        }
        let length = self.length;
        let inner = self.visit;
        let visit: Visit<T> = Rc::new(move |position, from_back, stop, sink| {
            inner(length.mirrored(position), !from_back, stop, sink);
        });
        Self { visit, run: None, ..self }
    }
}
