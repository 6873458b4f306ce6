//! Branches, loops and early exits. Each closure is called once, to trace its part.

use vulp_ir::{Label, Value, Variable};

use super::ops::Equal;
use super::tracer::{Tracer, here, with};
use super::{Val, literal, never, read, unassigned, unit, write};
use crate::types::{Data, Scalar};

/// The end of an enclosing block whose value is a `T`.
pub struct Exit<T> {
    label: Label,
    result: Val<T>,
}

impl<T> Clone for Exit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Exit<T> {}

fn open() {
    with(|tracer| tracer.flow.open());
}

#[track_caller]
pub fn leave<T: Data>(exit: Exit<T>, value: Val<T>) {
    write(exit.result, value);
    with(|tracer| tracer.flow.jump(exit.label));
}

impl<T: Data> Exit<T> {
    fn open() -> Self {
        let exit = Self { label: with(|tracer| tracer.flow.label()), result: unassigned() };
        open();
        exit
    }

    #[track_caller]
    fn close(self) -> Val<T> {
        with(|tracer| tracer.flow.close_block(self.label));
        read(self.result)
    }
}

#[track_caller]
pub fn block<T: Data>(body: impl FnOnce(Exit<T>) -> Val<T>) -> Val<T> {
    let exit = Exit::open();
    write(exit.result, body(exit));
    exit.close()
}

#[track_caller]
fn is_within_limits() -> bool {
    here(Tracer::is_within_limits)
}

/// A function's body. Calls are inlined as they are traced, which lets them borrow local arrays.
#[track_caller]
pub fn function<T: Data>(body: impl FnOnce(Exit<T>) -> Val<T>) -> Val<T> {
    if !is_within_limits() {
        return never();
    }
    // Not a call of `block`, which would be compiled once more for each function.
    let exit = Exit::open();
    write(exit.result, body(exit));
    exit.close()
}

impl Val<bool> {
    #[track_caller]
    fn to_value(self) -> Value {
        here(|tracer| tracer.scalar(self.id()))
    }

    fn to_variable(self) -> Variable {
        with(|tracer| tracer.node(self.id()).to_variable(&mut tracer.flow))
    }
}

#[track_caller]
fn close_if(condition: Value) {
    here(|tracer| tracer.flow.close_if(condition));
}

#[track_caller]
pub fn branch<T: Data>(
    condition: Val<bool>,
    then: impl FnOnce() -> Val<T>,
    otherwise: impl FnOnce() -> Val<T>,
) -> Val<T> {
    let condition = condition.to_value();
    let result = unassigned();
    open();
    write(result, then());
    open();
    write(result, otherwise());
    close_if(condition);
    read(result)
}

#[track_caller]
pub fn repeat_while(condition: impl FnOnce() -> Val<bool>, body: impl FnOnce() -> Val<()>) -> Val<()> {
    open();
    let proceed = condition().to_variable();
    open();
    body();
    here(|tracer| tracer.flow.close_while(proceed));
    unit()
}

/// A `loop`. Its value is what it is left with.
#[track_caller]
pub fn repeat<T: Data>(body: impl FnOnce(Exit<T>) -> Val<()>) -> Val<T> {
    let exit = Exit::open();
    repeat_while(|| literal(true), || body(exit));
    exit.close()
}

/// Fails the launch unless `condition` holds.
#[track_caller]
pub fn check(condition: Val<bool>, message: &str) -> Val<()> {
    here(|tracer| {
        let condition = tracer.scalar(condition.id());
        tracer.flow.assert(condition, message);
    });
    unit()
}

/// The same, for a condition on two values, which the failure reports under their `names`.
#[track_caller]
pub(super) fn check_about<T: Scalar>(condition: Val<bool>, message: &str, names: [&str; 2], values: [Val<T>; 2]) {
    here(|tracer| {
        let condition = tracer.scalar(condition.id());
        let values = [0, 1].map(|place| (names[place], tracer.scalar(values[place].id()), T::IS_SIGNED));
        tracer.flow.assert_about(condition, message, &values);
    });
}

/// Fails the launch unless `compare` holds of `left` and `right`.
#[track_caller]
pub fn check_comparison<T: Equal>(
    left: Val<T>,
    right: Val<T>,
    compare: fn(Val<T>, Val<T>) -> Val<bool>,
    message: &str,
) -> Val<()> {
    T::__check(compare(left, right), message, [left, right]);
    unit()
}
