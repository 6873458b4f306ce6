//! Keeps a float from the driver's optimiser, by mixing in a zero word that arrives at launch.
//!
//! Two rewrites that change results are open to any driver, since no decoration or mode is defined to forbid them. It may
//! merge a conversion from an integer with a conversion after it, which drops a rounding. And it may take a square root
//! for positive, though it can be −0 or NaN. Mesa does both, for GPUs too.

use vulp_ir::{Attr, Builder, Form, Function, Op, OpKind, Result, Value, Values, expand};

/// Hides converted integers from further conversions, and roots from all but plain arithmetic.
pub(crate) fn keep_intermediates(kernel: &Function) -> Result<Option<Function>> {
    let is_converted = results_of(kernel, &[OpKind::SIToFP, OpKind::UIToFP]);
    let is_root = results_of(kernel, &[OpKind::Sqrt]);
    let must_hide = |user: &Op, operand: Value| {
        use OpKind::*;
        let is_plain = matches!(user.kind, AddF | SubF | MulF | DivF | Fma | MulAdd | NegF | Select | Bitcast);
        let converts = matches!(user.kind.form(), Form::Convert(_));
        user.kind.is_lanewise()
            && !is_plain
            && (is_root[operand.index()] || (converts && is_converted[operand.index()]))
    };
    let hides_any = |op: &Op| op.operands.iter().any(|&operand| must_hide(op, operand));
    if !kernel.walk(&kernel.body).any(hides_any) {
        return Ok(None);
    }
    let rewritten = expand(kernel, |b, op, operands, ty| {
        if !hides_any(op) {
            return Ok(None);
        }
        let mut operands = Values::from_slice(operands);
        for (copy, &original) in operands.iter_mut().zip(&op.operands) {
            if must_hide(op, original) {
                *copy = hide(b, *copy);
            }
        }
        let result = b.single(op.kind, &operands, op.attr.clone(), ty);
        b.annotate(op.notes.clone());
        Ok(Some(result))
    })?;
    Ok(Some(rewritten))
}

/// Whether each value, by its index, may be the result of one of these ops, but for its sign.
fn results_of(kernel: &Function, kinds: &[OpKind]) -> Vec<bool> {
    use OpKind::*;
    let makers = kernel.walk(&kernel.body).filter(|op| kinds.contains(&op.kind));
    let seeds = Vec::from_iter(makers.map(|op| op.results[0]));
    if seeds.is_empty() {
        return vec![false; kernel.value_count()];
    }
    kernel.dependents(&seeds, |op, value| match op.kind {
        Select | If | For | While | NegF | AbsF | MinNumF | MaxNumF | MinimumF | MaximumF | ClampF => op.sources(value),
        _ => Vec::new(),
    })
}

/// A float with the same bits, which the driver cannot know.
pub(crate) fn hide(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let zero = b.single(OpKind::OpaqueZero, &[], Attr::None, ty.stored().ty().as_int());
    let zero = b.resize(zero, ty.as_int(), false);
    let bits = b.constant_bits(value).map(|bits| b.constant(ty.as_int(), bits)).unwrap_or_else(|| b.bits_of(value));
    let bits = b.apply(OpKind::OrI, &[zero, bits]);
    b.convert(OpKind::Bitcast, bits, ty)
}

/// The bits that [`hide`] made `value` from, if it did.
pub(super) fn hidden_bits(f: &Function, value: Value) -> Option<Value> {
    let mixed = f.operands_of(value, OpKind::Bitcast)?[0];
    let parts = f.operands_of(mixed, OpKind::OrI)?;
    f.operands_of(parts[0], OpKind::OpaqueZero).map(|_| parts[1])
}
