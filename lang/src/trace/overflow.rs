//! The checks that a debug build makes on integers. A trace has them only if it is asked to.
//!
//! The twins of the user's operators and methods call these. The operators of `Val` itself always wrap.

use std::collections::HashSet;

use vulp_ir::IntPredicate::{Eq, Ne, Sge, Uge, Ult};
use vulp_ir::OpKind::*;
use vulp_ir::{Builder, Copier, Function, Op, Result, Rewrite, Type, Value, Values, rewrite};

use super::tracer::{NodeId, at_caller, with_tracer};
use super::{Val, build, count, literal, read, variable, write};
use crate::types::{Integer, Scalar};

const ADD: &str = "attempt to add with overflow";
const SUBTRACT: &str = "attempt to subtract with overflow";
const MULTIPLY: &str = "attempt to multiply with overflow";
const NEGATE: &str = "attempt to negate with overflow";
const SHIFT_LEFT: &str = "attempt to shift left with overflow";
const SHIFT_RIGHT: &str = "attempt to shift right with overflow";

fn is_checked<T: Scalar>() -> bool {
    !T::IR_TYPE.is_float() && with_tracer(|tracer| tracer.checks_overflow)
}

/// Checks `left operator right`.
#[track_caller]
pub(super) fn check_binary<T: Scalar, U: Scalar>(operator: &str, left: Val<T>, right: Val<U>) {
    if is_checked::<T>() {
        check_operands(operator, [left.id(), right.id()], [T::IS_SIGNED, U::IS_SIGNED]);
    }
}

#[track_caller]
fn check_operands(operator: &str, operands: [NodeId; 2], [signed, right_signed]: [bool; 2]) {
    at_caller(|tracer| {
        let [left, right] = tracer.scalars(operands);
        let b = &mut *tracer.flow;
        let (fits, cause) = match operator {
            "+" => (sum_fits(b, left, right, signed), ADD),
            "-" => (difference_fits(b, left, right, signed), SUBTRACT),
            "*" => (product_fits(b, left, right, signed), MULTIPLY),
            "<<" => (count_fits(b, left, right), SHIFT_LEFT),
            ">>" => (count_fits(b, left, right), SHIFT_RIGHT),
            _ => return,
        };
        b.assert_about(fits, cause, &[("left", left, signed), ("right", right, right_signed)]);
    });
}

/// Checks `operator value`. An absolute value overflows where `-` does.
#[track_caller]
pub(super) fn check_unary<T: Scalar>(operator: &str, value: Val<T>) {
    if operator == "-" && is_checked::<T>() {
        at_caller(|tracer| {
            let value = tracer.scalar(value.id());
            let fits = tracer.flow.cmpi_constant(Ne, value, T::IR_TYPE.sign_bit());
            tracer.flow.assert_about(fits, NEGATE, &[("operand", value, true)]);
        });
    }
}

/// Checks `base.pow(exponent)`.
#[track_caller]
pub(super) fn check_power<T: Integer>(base: Val<T>, exponent: Val<u32>) {
    if !is_checked::<T>() {
        return;
    }
    let power = variable(Val::<T>::from_small(1));
    let all_fit = variable(literal(true));
    // A base other than 0, 1 and −1 overflows within as many products as it has bits.
    count(literal(0), exponent.min(literal(T::IR_TYPE.bits())), |_| {
        let fits = build([read(power).id(), base.id()], |b, [left, right]| product_fits(b, left, right, T::IS_SIGNED));
        write(all_fit, read(all_fit) & fits);
        write(power, read(power) * base)
    });
    at_caller(|tracer| {
        let [fits, base, exponent] = tracer.scalars([all_fit.id(), base.id(), exponent.id()]);
        tracer.flow.assert_about(fits, MULTIPLY, &[("base", base, T::IS_SIGNED), ("exponent", exponent, false)]);
    });
}

/// Whether `value` has the sign of at least one of `others`.
fn shares_a_sign(b: &mut Builder, value: Value, others: [Value; 2]) -> Value {
    let differences = others.map(|other| b.apply(XorI, &[value, other]));
    let differs_from_both = b.apply(AndI, &differences);
    b.cmpi_constant(Sge, differs_from_both, 0)
}

fn sum_fits(b: &mut Builder, left: Value, right: Value, signed: bool) -> Value {
    let sum = b.apply(AddI, &[left, right]);
    if signed { shares_a_sign(b, sum, [left, right]) } else { b.cmpi(Uge, sum, left) }
}

fn difference_fits(b: &mut Builder, left: Value, right: Value, signed: bool) -> Value {
    if !signed {
        return b.cmpi(Uge, left, right);
    }
    let difference = b.apply(SubI, &[left, right]);
    shares_a_sign(b, left, [difference, right])
}

/// A product fits if dividing by one factor gives the other back.
fn product_fits(b: &mut Builder, left: Value, right: Value, signed: bool) -> Value {
    let product = b.apply(MulI, &[left, right]);
    let quotient = b.apply(if signed { DivSI } else { DivUI }, &[product, right]);
    let is_restored = b.cmpi(Eq, quotient, left);
    let is_zero = b.cmpi_constant(Eq, right, 0);
    let fits = b.apply(OrI, &[is_zero, is_restored]);
    if !signed {
        return fits;
    }
    // Dividing by −1 can overflow too.
    let negates = b.cmpi_constant(Eq, right, u64::MAX);
    let has_negation = b.cmpi_constant(Ne, left, b.ty(left).sign_bit());
    b.select(negates, has_negation, fits)
}

/// A negative count is a large one, when it is read without its sign.
fn count_fits(b: &mut Builder, shifted: Value, count: Value) -> Value {
    let count = b.resize(count, Type::I64, false);
    b.cmpi_constant(Ult, count, b.ty(shifted).bits().into())
}

/// Makes atomic each load that only these checks use. An update that has become atomic leaves such a load, which would
/// be reported as a race with the other invocations' updates.
pub(super) fn excuse_loads(kernel: &Function) -> Result<Function> {
    let is_check = |op: &Op| op.attr.cause().is_some_and(|cause| [ADD, SUBTRACT].contains(&&**cause));
    let is_computation = |op: &Op| op.regions.is_empty() && !op.kind.has_effects();
    let roots = kernel.all_ops().filter(|op| !is_check(op) && !is_computation(op));
    let mut pending = Vec::from_iter(roots.flat_map(Op::uses).copied());
    let mut used = HashSet::new();
    while let Some(value) = pending.pop() {
        if used.insert(value) {
            pending.extend(kernel.definition(value).into_iter().flat_map(|op| &op.operands));
        }
    }
    rewrite(kernel, &mut ExcuseLoads { used })
}

struct ExcuseLoads {
    /// What the kernel would need without its checks of sums and differences.
    used: HashSet<Value>,
}

impl Rewrite for ExcuseLoads {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match (op.kind, operands) {
            (Load, &[memref, index]) if !self.used.contains(&op.results[0]) => {
                Ok(Values::from_slice(&[b.load_atomically(memref, index)]))
            }
            _ => copier.keep(self, b, op, operands),
        }
    }
}
