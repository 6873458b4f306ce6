//! Replaces each inexact op with the math library's body for it. A short float is widened to f32 for it.

use std::sync::Arc;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{
    Attr, Builder, Error, ErrorKind, Flags, Function, Linker, Op, Result, Rounding, Type, Value, Values, expand,
    needs_library,
};

use crate::emulate::inline_routine;
use crate::fast_math::apply_for;
use crate::spirv::has_builtin;
use crate::{Context, MathLibrary, Routine, Target};

/// Links as for the interpreter, so that a folded op has the value that it computes.
pub struct InterpreterLinker<'a>(pub &'a dyn MathLibrary);

impl Linker for InterpreterLinker<'_> {
    fn link(&self, function: &Function) -> Result<Function> {
        link(function, Context::without_launch(&Target::INTERPRETER, self.0))
    }

    fn approximation(&self, op: OpKind) -> Option<Arc<Function>> {
        self.0.routine(Routine::Approximation(op), Type::F32, &Target::FAULTLESS).ok()
    }
}

/// Also settles whether each `vulp.muladd` is fused, so that folding it gives what the device would.
pub(crate) fn link(function: &Function, context: Context<'_>) -> Result<Function> {
    expand(function, |b, op, operands, ty| {
        Ok(Some(match op.kind {
            MulAdd => multiply_and_add(b, op, operands, context.target),
            kind if needs_library(kind, &op.attr) => link_op(b, op, operands, ty, context)?,
            _ => return Ok(None),
        }))
    })
}

/// Computes the `vulp.muladd` `op`: fused if the device has a real FMA for its type.
pub(crate) fn multiply_and_add(b: &mut Builder, op: &Op, operands: &[Value], target: &Target) -> Value {
    let ty = b.ty(operands[0]);
    if !target.soft_fma(ty) && !ty.is_short() {
        return apply_for(b, op, Fma, operands);
    }
    let product = apply_for(b, op, MulF, &operands[..2]);
    apply_for(b, op, AddF, &[product, operands[2]])
}

/// The type that arithmetic on a float `ty` is done in.
pub(crate) fn computed_in(ty: Type) -> Type {
    if ty.is_short() { Type::F32 } else { ty }
}

/// Computes `op`, whose result is a `ty`, with the library's routine or the driver's built-in function.
fn link_op(b: &mut Builder, op: &Op, operands: &[Value], ty: Type, context: Context<'_>) -> Result<Value> {
    let computed = computed_in(ty);
    let widen = |&operand: &Value| {
        if b.ty(operand).is_float() {
            b.convert(ExtF, operand, computed)
        } else {
            exponent(b, operand, computed.as_int())
        }
    };
    let mut operands: Values = operands.iter().map(widen).collect();

    // Only `fma` comes here with a rounding mode.
    if let Attr::Rounding(rounding) = op.attr {
        // A short float is rounded twice. In one direction that does no harm, but the second rounding must be able to
        // tell a tie from what the first has only rounded to one.
        let first = if ty.is_short() && rounding == Rounding::NearestAway { Routine::TO_ODD } else { rounding as u64 };
        operands.push(b.constant(Type::I32, first));
        let sum = call_routine(b, Routine::RoundedFma, &operands, computed, context)?;
        return Ok(if ty.is_short() { b.single(TruncF, &[sum], op.attr.clone(), ty) } else { sum });
    }

    let is_native = op.attr == Attr::Native;
    let is_built_in = context.target.features.has_builtins && has_builtin(op.kind, computed);
    let result = if is_built_in && !is_native && (context.target.options.device_math || may_approximate(op)) {
        apply_for(b, op, op.kind, &operands)
    } else {
        let routine = if is_native { Routine::Native(op.kind) } else { Routine::Op(op.kind) };
        let routine_type = if op.kind.is_inexact() { ty } else { computed };
        call_routine(b, routine, &operands, routine_type, context)?
    };
    Ok(b.convert(TruncF, result, ty))
}

/// Whether the flag `afn` lets `op` use the driver's function. It allows a rougher result, but not the narrower domains
/// of the other built-ins: `pow` has no negative base, and `tanh` overflows.
fn may_approximate(op: &Op) -> bool {
    op.notes.flags.has(Flags::AFN) && matches!(op.kind, Sin | Cos | Tan | Exp | Exp2 | Log | Log2 | Rsqrt)
}

/// The exponent `n` as a `to`. One that does not fit takes every base but ±1 out of range, so only its parity counts.
fn exponent(b: &mut Builder, n: Value, to: Type) -> Value {
    if b.ty(n).bits() <= to.bits() {
        return b.resize(n, to, true);
    }
    let raised = b.with_constant(MaxSI, n, to.sign_bit().wrapping_neg());
    let bounded = b.with_constant(MinSI, raised, to.sign_bit() - 2);
    let parity = b.with_constant(AndI, n, 1);
    let n = b.apply(OrI, &[bounded, parity]);
    b.resize(n, to, true)
}

/// Inlines one of the library's routines, which may itself use inexact ops.
pub(crate) fn call_routine(
    b: &mut Builder,
    routine: Routine,
    operands: &[Value],
    ty: Type,
    context: Context<'_>,
) -> Result<Value> {
    let span = b.span.clone();
    let body = context.library.routine(routine, ty, context.target);
    let mut body = body.map_err(|message| Error { kind: ErrorKind::Library, message, span: span.clone() })?;
    if body.all_ops().any(|op| op.kind.is_inexact() || op.kind == MulAdd) {
        body = link(&body, context).map_err(|error| Error { span, ..error })?.into();
    }
    Ok(inline_routine(b, &body, operands, context.target)?[0])
}
