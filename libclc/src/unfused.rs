//! Fits libclc's f64 code to a device without a fused multiply-add.
//!
//! libclc writes every multiply-add as `fma`, and an exact one in software is some 70 operations. But it splits its
//! constants so that the products that must be exact are, and relies on fusing in just one idiom: `fma(a, b, -(a * b))`,
//! for what a product loses. That becomes Dekker's product, and every other `fma` a product and a sum.

use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, expand};
use vulp_mathlib::unfuse;

/// `function` without its FMAs.
pub(crate) fn relax(function: Function, target: &Target) -> Result<Function> {
    let function = unfuse(function, target)?;
    expand(&function, |b, op, operands, _| Ok((op.kind == OpKind::Fma).then(|| b.apply(OpKind::MulAdd, operands))))
}
