//! Branches, loops, early exits and assertions. Each closure is called to trace its part: once, unless a loop must be
//! traced again.
//!
//! `Flow` is given a construct by opening each of its regions in turn, and then closing them all. The value of an `if`
//! or a block goes through variables, which each arm or exit writes.

use vulp_ir::{Label, Variable};

use super::node::Form;
use super::ops::Equal;
use super::tracer::{NodeId, Tracer, at_caller, with_tracer};
use super::{Val, Value, literal, read, unassigned, unit, write};
use crate::types::Scalar;

/// How often a loop is traced before its references are given up on.
const MAX_TRACES: usize = 32;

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

fn open_region() {
    with_tracer(|tracer| tracer.flow.open());
}

/// `break`, `continue` or `return`: jumps to `exit`, whose block then has `value`.
#[track_caller]
pub fn leave<T>(exit: Exit<T>, value: Val<T>) {
    write(exit.result, value);
    with_tracer(|tracer| tracer.flow.jump(exit.label));
}

impl<T> Exit<T> {
    #[track_caller]
    fn open(form: &Form) -> Self {
        let label = with_tracer(|tracer| tracer.flow.label());
        let exit = Self { label, result: Val::new(NodeId::unassigned(form)) };
        open_region();
        exit
    }

    #[track_caller]
    fn close(self) -> Val<T> {
        with_tracer(|tracer| tracer.flow.close_block(self.label));
        read(self.result)
    }
}

/// A block that `body` may [`leave`] early.
#[track_caller]
pub fn block<T: Value>(body: impl FnOnce(Exit<T>) -> Val<T>) -> Val<T> {
    let exit = Exit::open(&T::__form());
    write(exit.result, body(exit));
    exit.close()
}

/// The form of a function's result, which is a `T`.
pub struct ResultForm<T>(fn() -> Form, std::marker::PhantomData<Val<T>>);

/// For a result of the type of `_like`.
pub fn returns_value<T: Value>(_like: Val<T>) -> ResultForm<T> {
    ResultForm(T::__form, std::marker::PhantomData)
}

/// The same, where that is a closure.
pub fn returns_closure<T>(_like: Val<T>) -> ResultForm<T> {
    ResultForm(Form::closure, std::marker::PhantomData)
}

/// Starts a call, unless the function has passed a limit.
#[track_caller]
fn begin_call() -> bool {
    at_caller(|tracer| {
        tracer.call_depth += 1;
        tracer.is_within_limits()
    })
}

/// Ends a call. If it was skipped, it has no `result`.
fn finish_call(result: Option<NodeId>, form: fn() -> Form) -> NodeId {
    with_tracer(|tracer| tracer.call_depth -= 1);
    result.unwrap_or_else(|| form().zeros().into_id())
}

/// The body of a function or closure. Calls are inlined as they are traced, which lets them borrow local arrays.
#[track_caller]
pub fn function<T>(result: ResultForm<T>, body: impl FnOnce() -> Val<T>) -> Val<T> {
    let value = if begin_call() { Some(body().id()) } else { None };
    Val::new(finish_call(value, result.0))
}

/// The same, for a body that has a `return` or a `?`.
#[track_caller]
pub fn function_with_exit<T>(result: ResultForm<T>, body: impl FnOnce(Exit<T>) -> Val<T>) -> Val<T> {
    let mut value = None;
    if begin_call() {
        let exit = Exit::open(&result.0());
        write(exit.result, body(exit));
        value = Some(exit.close().id());
    }
    Val::new(finish_call(value, result.0))
}

/// Traces the `parts` of a loop, which `trace` opens. They are traced again while that shows them more places that a
/// reference may point to.
#[track_caller]
pub(super) fn trace_loop(parts: usize, trace: &mut dyn FnMut()) {
    for _ in 1..MAX_TRACES {
        let start = with_tracer(|tracer| tracer.flow.now());
        with_tracer(|tracer| tracer.flow.loop_starts.push(start));
        trace();
        with_tracer(|tracer| tracer.flow.loop_starts.pop());
        let is_done = |tracer: &mut Tracer| !tracer.flow.must_retrace(start) || !tracer.is_within_limits();
        if at_caller(is_done) {
            return;
        }
        with_tracer(|tracer| (0..parts).for_each(|_| tracer.flow.discard()));
    }
    at_caller(|tracer| tracer.refuse("a reference in this loop can point to too many different places".to_owned()));
    trace();
}

impl Val<bool> {
    #[track_caller]
    fn to_value(self) -> vulp_ir::Value {
        at_caller(|tracer| tracer.scalar(self.id()))
    }

    fn to_variable(self) -> Variable {
        with_tracer(|tracer| tracer.variable_of(self.id()))
    }
}

#[track_caller]
fn close_if(condition: vulp_ir::Value) {
    at_caller(|tracer| tracer.flow.close_if(condition));
}

/// `if condition { then } else { otherwise }`.
#[track_caller]
pub fn branch<T: Value>(
    condition: Val<bool>,
    then: impl FnOnce() -> Val<T>,
    otherwise: impl FnOnce() -> Val<T>,
) -> Val<T> {
    let condition = condition.to_value();
    let result = unassigned();
    open_region();
    write(result, then());
    open_region();
    write(result, otherwise());
    close_if(condition);
    read(result)
}

/// `while condition { body }`.
#[track_caller]
pub fn while_loop(condition: impl Fn() -> Val<bool>, body: impl Fn() -> Val<()>) -> Val<()> {
    trace_while(&condition, &body)
}

#[track_caller]
fn trace_while(condition: &dyn Fn() -> Val<bool>, body: &dyn Fn() -> Val<()>) -> Val<()> {
    let mut proceed = None;
    trace_loop(2, &mut || {
        open_region();
        proceed = Some(condition().to_variable());
        open_region();
        body();
    });
    at_caller(|tracer| tracer.flow.close_while(proceed.expect("the loop has been traced")));
    unit()
}

/// A `loop`. Its value is that of its `break`.
#[track_caller]
pub fn repeat<T: Value>(body: impl Fn(Exit<T>) -> Val<()>) -> Val<T> {
    let exit = Exit::open(&T::__form());
    while_loop(|| literal(true), || body(exit));
    exit.close()
}

/// Fails the launch unless `condition` holds.
#[track_caller]
pub fn check(condition: Val<bool>, message: &str) -> Val<()> {
    at_caller(|tracer| {
        let condition = tracer.scalar(condition.id());
        tracer.flow.assert(condition, message);
    });
    unit()
}

/// The same, and the failure reports two named values.
#[track_caller]
pub fn check_reporting<T: Scalar, const N: usize>(condition: Val<bool>, message: &str, values: [(&str, Val<T>); N]) {
    at_caller(|tracer| {
        let condition = tracer.scalar(condition.id());
        let values = values.map(|(name, value)| (name, tracer.scalar(value.id()), T::IS_SIGNED));
        tracer.flow.assert_about(condition, message, &values);
    });
}

/// Fails the launch unless `compare` holds of `left` and `right`.
#[track_caller]
pub fn check_comparison<T: Equal + ?Sized>(
    left: Val<T>,
    right: Val<T>,
    compare: fn(Val<T>, Val<T>) -> Val<bool>,
    message: &str,
) -> Val<()> {
    T::__check(compare(left, right), message, left, right);
    unit()
}
