//! Repairs the results that libclc gets wrong. Each guard takes a function's arguments and libclc's result.

use vulp::prelude::*;
use vulp_compiler::Result;
use vulp_compiler::ir::{Builder, Function, OpKind, Type};
use vulp_mathlib::routine;

/// libclc gives +0 for −0.
#[device]
fn keep_zero<T: Float>(x: T, result: T) -> T {
    if x == T::ZERO { x } else { result }
}

fn guard(op: OpKind, ty: Type) -> Option<Result<Function>> {
    use OpKind::*;
    Some(match (op, ty) {
        (Sin | Tan | Asin | Atan | ExpM1 | Erf, Type::F64) => routine!(keep_zero<f64>(_, _)),
        _ => return None,
    })
}

pub(crate) fn repair(function: Function, op: OpKind, ty: Type) -> Result<Function> {
    let Some(guard) = guard(op, ty) else { return Ok(function) };
    let mut b = Builder::like(&function);
    let mut arguments = b.body.arguments.clone();
    let result = b.inline(&function, &arguments)?;
    arguments.extend(result);
    let repaired = b.inline(&guard?, &arguments)?;
    Ok(b.finish(&repaired))
}
