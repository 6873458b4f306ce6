//! Replaces each inexact op with the math library's body for it. A 16-bit float takes the one for f32.

use crate::ir::{Builder, Function, OpKind, Type, Value, Values, expand};
use crate::spirv::has_builtin;
use crate::{Error, ErrorKind, MathLibrary, Result, Target};

/// Also settles whether each `vulp.muladd` is fused, so that folding it gives what the device would.
pub fn link(function: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    expand(function, |b, op, operands, ty| match op.kind {
        OpKind::MulAdd if target.soft_fma(ty) => {
            let product = b.apply(OpKind::MulF, &operands[..2]);
            Ok(Some(b.apply(OpKind::AddF, &[product, operands[2]])))
        }
        OpKind::MulAdd => Ok(Some(b.apply(OpKind::Fma, operands))),
        kind if kind.is_inexact() => {
            let computed = if ty.is_short() { Type::F32 } else { ty };
            let operands: Values = operands.iter().map(|&operand| b.convert(OpKind::ExtF, operand, computed)).collect();
            let result = if target.device_math && has_builtin(kind, computed) {
                b.apply(kind, &operands)
            } else {
                call_routine(b, kind, &operands, computed, target, library)?
            };
            Ok(Some(b.convert(OpKind::TruncF, result, ty)))
        }
        _ => Ok(None),
    })
}

/// Inlines the library's routine for `kind`, which may itself use inexact ops.
pub(crate) fn call_routine(
    b: &mut Builder,
    kind: OpKind,
    operands: &[Value],
    ty: Type,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<Value> {
    let span = b.span.clone();
    let routine = library.routine(kind, ty, target);
    let routine = routine.map_err(|message| Error { kind: ErrorKind::Library, message, span: span.clone() })?;
    if routine.walk(&routine.body).any(|op| op.kind.is_inexact() || op.kind == OpKind::MulAdd) {
        let linked = link(&routine, target, library).map_err(|error| Error { span, ..error })?;
        return Ok(b.inline(&linked, operands)?[0]);
    }
    Ok(b.inline(&routine, operands)?[0])
}
