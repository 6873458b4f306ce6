//! Keeps floats from the driver's optimiser, by mixing in a zero word that arrives at launch.
//!
//! Mesa 22 folds arithmetic on a float zero wrongly, in every mode: `inf * 0` gives 0. It drops an `abs` after
//! a square root, which may be −0. And every Mesa merges a conversion from an integer with a narrowing after it, which
//! drops a rounding.

use vulp_ir::{Attr, Builder, Copier, Function, Op, OpKind, Result, Rewrite, Value, Values, rewrite};

/// Hides the floats from which a driver could work a zero out: those made from integers, roots, and constants that
/// control flow picks or carries. This is for the user's own code. The math library's is tested as it is.
pub(crate) fn hide_sources(function: &Function) -> Result<Function> {
    let hides = |kind, _| matches!(kind, OpKind::Select | OpKind::If | OpKind::For | OpKind::While);
    rewrite(function, &mut Hider { hides, hides_results: true })
}

/// Hides the literal zeros that may reach arithmetic.
pub(crate) fn hide_zeros(function: &Function) -> Result<Function> {
    let hides = |kind, constant| constant == 0.0 && !matches!(kind, OpKind::CmpF | OpKind::Store);
    rewrite(function, &mut Hider { hides, hides_results: false })
}

struct Hider {
    /// Whether to hide a constant that an op of this kind takes, or that its regions yield.
    hides: fn(OpKind, f64) -> bool,
    hides_results: bool,
}

/// A float with the same bits, which the driver cannot know.
fn hide(b: &mut Builder, value: Value) -> Value {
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

impl Hider {
    fn prepare(&self, b: &mut Builder, user: OpKind, values: &[Value]) -> Values {
        let prepare = |&value: &Value| {
            let ty = b.ty(value);
            let hidden = ty.is_float() && b.constant_bits(value).is_some_and(|bits| (self.hides)(user, ty.float(bits)));
            if hidden { hide(b, value) } else { value }
        };
        values.iter().map(prepare).collect()
    }
}

impl Rewrite for Hider {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let operands = self.prepare(b, op.kind, operands);
        let mut regions = Vec::new();
        for region in &op.regions {
            regions.push(b.region(&copier.source.types(&region.arguments), |b, arguments| {
                let yields = copier.splice(self, b, region, arguments)?;
                Ok(self.prepare(b, op.kind, &yields))
            })?);
        }
        let mut results = copier.with_regions(b, op, &operands, regions);
        let tells_too_much = matches!(op.kind, OpKind::SIToFP | OpKind::UIToFP | OpKind::Bitcast | OpKind::Sqrt);
        if self.hides_results && tells_too_much && b.ty(results[0]).is_float() {
            results[0] = hide(b, results[0]);
        }
        Ok(results)
    }
}
