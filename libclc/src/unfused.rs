//! Fits libclc's f64 code to a device without a fused multiply-add.
//!
//! libclc writes every multiply-add as `fma`, and an exact one in software is some 70 operations. But it splits its
//! constants so that the products that must be exact are, and relies on fusing in just one idiom: `fma(a, b, -(a * b))`,
//! for what a product loses. That becomes Dekker's product, and every other `fma` a product and a sum.

use vulp::prelude::*;
use vulp_compiler::Result;
use vulp_compiler::ir::{Function, OpKind, Value, expand};
use vulp_mathlib::pair::two_product_f64;
use vulp_mathlib::routine;

#[device]
fn product_error(a: f64, b: f64) -> f64 {
    two_product_f64(a, b).1
}

pub(crate) fn relax(function: &Function) -> Result<Function> {
    let product_error = routine!(product_error(_, _))?;
    expand(function, |b, op, operands, _| match (op.kind, operands) {
        (OpKind::Fma, &[x, y, addend]) if is_negated_product(b, addend, x, y) => {
            Ok(Some(b.inline(&product_error, &[x, y])?[0]))
        }
        (OpKind::Fma, _) => Ok(Some(b.apply(OpKind::MulAdd, operands))),
        _ => Ok(None),
    })
}

/// Whether `value` is `-(x * y)`. LLVM may have moved the sign onto a constant factor.
fn is_negated_product(f: &Function, value: Value, x: Value, y: Value) -> bool {
    let (product, negated) = f.operands_of(value, OpKind::NegF).map_or((value, false), |inner| (inner[0], true));
    // `Some(true)` if one is the other negated, and `Some(false)` if they are the same.
    let opposite = |a: Value, b: Value| {
        let negates = |a, b| f.operands_of(a, OpKind::NegF).is_some_and(|inner| inner[0] == b);
        let signs_differ = f.constant_bits(a).zip(f.constant_bits(b)).is_some_and(|(a, b)| a ^ b == 1 << 63);
        (a == b || signs_differ || negates(a, b) || negates(b, a)).then_some(a != b)
    };
    let cancels = |p, q| opposite(p, x).zip(opposite(q, y)).is_some_and(|(first, second)| first ^ second ^ negated);
    f.operands_of(product, OpKind::MulF)
        .is_some_and(|factors| cancels(factors[0], factors[1]) || cancels(factors[1], factors[0]))
}
