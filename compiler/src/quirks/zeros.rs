//! Keeps zeros from the driver's optimiser.
//!
//! Mesa 22 folds arithmetic on a float zero wrongly, in every mode: `inf * 0` gives 0. Vulkan allows that of any driver
//! that lacks `SignedZeroInfNanPreserve`.

use vulp_ir::{Builder, Copier, Function, Op, OpKind, Result, Rewrite, Value, Values, rewrite};

use crate::legalize::hide;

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
