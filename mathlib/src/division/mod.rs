//! Correctly rounded quotients and square roots, for devices whose own are inexact.
//!
//! Both start from the device's estimates, and are right for any that Vulkan allows, and for ones many times worse.

pub(crate) mod any_quotient;
pub mod quotient;
pub mod root;
pub mod seeds;
mod steps;

use vulp::__private::{literal, parameter, trace_function};
use vulp_compiler::Target;
use vulp_ir::passes::{cse, dce, simplify};
use vulp_ir::{Function, OpKind, Result, Type};

use self::seeds::Seeds;

/// The body of `op`, which is a quotient or else a root.
pub(crate) fn function(op: OpKind, ty: Type, target: &Target) -> Result<Function> {
    let fuses = !target.soft_fma(ty);
    let traced = if ty == Type::F64 { trace::<f64>(op, fuses)? } else { trace::<f32>(op, fuses)? };
    // This drops the branches on `fuses`, out of which nothing could be moved or shared.
    let simplified = simplify(&traced)?;
    let shared = cse(&simplified)?;
    dce(&shared)
}

fn trace<T: Seeds>(op: OpKind, fuses: bool) -> Result<Function> {
    if op == OpKind::DivF {
        trace_function("divide", || quotient::divide::trace::<T>(parameter(), parameter(), literal(fuses)))
    } else {
        trace_function("sqrt", || root::sqrt::trace::<T>(parameter(), literal(fuses)))
    }
}
