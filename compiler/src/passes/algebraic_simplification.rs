//! Turns powers with small constant exponents into products and roots. It changes values; the manual says by how much.

use crate::Result;
use crate::ir::{Builder, Function, OpKind, Value, expand};

/// The largest integer exponent that becomes a chain of products.
const MAX_FACTORS: u64 = 8;

pub(super) fn algebraic_simplification(function: &Function) -> Result<Function> {
    expand(function, |b, op, operands, _| {
        Ok(match (op.kind, operands) {
            (OpKind::Pow, &[x, y]) => b.constant_bits(y).and_then(|bits| float_power(b, x, b.ty(y).float(bits))),
            (OpKind::FPowI | OpKind::IPowI, &[x, n]) if b.ty(x).has_constants() => {
                let n = b.constant_bits(n).map(|bits| b.ty(n).signed(bits)).filter(|n| n.unsigned_abs() <= MAX_FACTORS);
                n.map(|n| integer_power(b, x, n))
            }
            _ => None,
        })
    })
}

fn float_power(b: &mut Builder, x: Value, y: f64) -> Option<Value> {
    Some(match y {
        1.0 | 2.0 | 3.0 | -1.0 => integer_power(b, x, y as i64),
        0.5 => b.apply(OpKind::Sqrt, &[x]),
        -0.5 => b.apply(OpKind::Rsqrt, &[x]),
        0.75 => {
            let root = b.apply(OpKind::Sqrt, &[x]);
            let fourth_root = b.apply(OpKind::Sqrt, &[root]);
            b.apply(OpKind::MulF, &[root, fourth_root])
        }
        _ => return None,
    })
}

pub(super) fn integer_power(b: &mut Builder, x: Value, n: i64) -> Value {
    let ty = b.ty(x);
    let one = if ty.is_float() { b.float(ty, 1.0) } else { b.constant(ty, 1) };
    // An integer is inverted first, since its power may wrap round to 0 or 1.
    let x = if n < 0 && !ty.is_float() { b.apply(OpKind::DivSI, &[one, x]) } else { x };
    let times = if ty.is_float() { OpKind::MulF } else { OpKind::MulI };
    let power = (1..n.unsigned_abs()).fold(if n == 0 { one } else { x }, |power, _| b.apply(times, &[power, x]));
    if n < 0 && ty.is_float() { b.apply(OpKind::DivF, &[one, power]) } else { power }
}
