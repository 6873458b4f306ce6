//! Replaces each inexact op with the math library's body for it. A short float is widened to f32 for it.

use std::sync::Arc;

use vulp_ir::{
    Attr, Builder, Error, ErrorKind, Flags, Function, Linker, Op, OpKind, Result, Rounding, Type, Value, Values,
    expand, needs_library,
};

use crate::spirv::has_builtin;
use crate::{MathLibrary, Routine, Target};

/// Links as for the interpreter, so that a folded op has the value that it computes.
pub struct InterpreterLinker<'a>(pub &'a dyn MathLibrary);

impl Linker for InterpreterLinker<'_> {
    fn link(&self, function: &Function) -> Result<Function> {
        link(function, &Target::INTERPRETER, self.0)
    }

    fn approximation(&self, op: OpKind) -> Option<Arc<Function>> {
        self.0.routine(Routine::Approximation(op), Type::F32, &Target::FAULTLESS).ok()
    }
}

/// Also settles whether each `vulp.muladd` is fused, so that folding it gives what the device would.
pub(crate) fn link(function: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    expand(function, |b, op, operands, ty| match op.kind {
        OpKind::MulAdd if target.soft_fma(ty) || ty.is_short() => {
            let product = b.apply(OpKind::MulF, &operands[..2]);
            Ok(Some(b.apply(OpKind::AddF, &[product, operands[2]])))
        }
        OpKind::MulAdd => Ok(Some(b.apply(OpKind::Fma, operands))),
        kind if needs_library(kind, &op.attr) => body(b, op, operands, ty, target, library).map(Some),
        _ => Ok(None),
    })
}

fn body(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    ty: Type,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<Value> {
    let computed = if ty.is_short() { Type::F32 } else { ty };
    let widen = |&operand: &Value| match b.ty(operand).is_float() {
        true => b.convert(OpKind::ExtF, operand, computed),
        false => exponent(b, operand, computed.as_int()),
    };
    let mut operands: Values = operands.iter().map(widen).collect();

    if let Attr::Rounding(rounding) = op.attr {
        // Rounding twice in one direction does no harm. A tie must be told from what only rounds to one.
        let first = if ty.is_short() && rounding == Rounding::NearestAway { Routine::TO_ODD } else { rounding as u64 };
        operands.push(b.constant(Type::I32, first));
        let sum = call_routine(b, Routine::RoundedFma, &operands, computed, target, library)?;
        return Ok(if ty.is_short() { b.single(OpKind::TruncF, &[sum], op.attr.clone(), ty) } else { sum });
    }
    let is_native = op.attr == Attr::Native;
    let is_built_in = target.features.has_builtins && has_builtin(op.kind, computed);
    let result = if is_built_in && !is_native && (target.options.device_math || may_approximate(op)) {
        b.apply(op.kind, &operands)
    } else {
        let routine = if is_native { Routine::Native(op.kind) } else { Routine::Op(op.kind) };
        call_routine(b, routine, &operands, if op.kind.is_inexact() { ty } else { computed }, target, library)?
    };
    Ok(b.convert(OpKind::TruncF, result, ty))
}

/// `afn` allows a rougher result, but not the narrower domains of the other built-ins: `pow` has no negative base, and
/// `tanh` overflows.
fn may_approximate(op: &Op) -> bool {
    use OpKind::*;
    op.notes.flags.has(Flags::AFN) && matches!(op.kind, Sin | Cos | Tan | Exp | Exp2 | Log | Log2 | Rsqrt)
}

/// An exponent as a `to`. One that does not fit takes every base but ±1 out of range, so only its parity counts.
fn exponent(b: &mut Builder, n: Value, to: Type) -> Value {
    if b.ty(n).bits() <= to.bits() {
        return b.resize(n, to, true);
    }
    let raised = b.with_constant(OpKind::MaxSI, n, to.sign_bit().wrapping_neg());
    let bounded = b.with_constant(OpKind::MinSI, raised, to.sign_bit() - 2);
    let parity = b.with_constant(OpKind::AndI, n, 1);
    let n = b.apply(OpKind::OrI, &[bounded, parity]);
    b.resize(n, to, true)
}

/// Inlines one of the library's routines, which may itself use inexact ops.
pub(crate) fn call_routine(
    b: &mut Builder,
    routine: Routine,
    operands: &[Value],
    ty: Type,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<Value> {
    let span = b.span.clone();
    let routine = library.routine(routine, ty, target);
    let routine = routine.map_err(|message| Error { kind: ErrorKind::Library, message, span: span.clone() })?;
    if routine.walk(&routine.body).any(|op| op.kind.is_inexact() || op.kind == OpKind::MulAdd) {
        let linked = link(&routine, target, library).map_err(|error| Error { span, ..error })?;
        return Ok(b.inline(&linked, operands)?[0]);
    }
    Ok(b.inline(&routine, operands)?[0])
}
