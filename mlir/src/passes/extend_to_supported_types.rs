//! Computes each `math` op on a narrow float in a wider one. `math.fma` stays, as it would then round twice.

use vulp_ir::{
    Builder, Copier, Flags, FloatPredicate, Function, Op, OpKind, Result, Rewrite, Type, Value, Values, rewrite,
};

pub(super) fn extend_to_supported_types(function: &Function, target: Type, extra: &[Type]) -> Result<Function> {
    rewrite(function, &mut Extender { target, extra })
}

struct Extender<'a> {
    target: Type,
    extra: &'a [Type],
}

impl Extender<'_> {
    fn widened(&self, ty: Type) -> Type {
        let is_supported = [Type::F32, Type::F64].iter().chain(self.extra).any(|&supported| supported == ty.lane());
        if ty.is_float() && !is_supported && ty.bits() < self.target.bits() { ty.like(self.target) } else { ty }
    }
}

/// As in MLIR, `contract` lets `canonicalize` drop the trip through the narrow type between two ops.
fn convert(b: &mut Builder, kind: OpKind, value: Value, to: Type) -> Value {
    let converted = b.convert(kind, value, to);
    if converted != value {
        b.annotate(Flags::CONTRACT.into());
    }
    converted
}

impl Rewrite for Extender<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let narrow = operands.first().map(|&operand| b.ty(operand)).filter(|&ty| self.widened(ty) != ty);
        let applies = |ty: &Type| {
            op.kind.name().starts_with("math.")
                && op.kind != OpKind::Fma
                && (op.kind != OpKind::IsNormal || ty.has_constants())
        };
        let Some(narrow) = narrow.filter(applies) else { return copier.keep(self, b, op, operands) };

        let wide: Values =
            operands.iter().map(|&operand| convert(b, OpKind::ExtF, operand, self.widened(b.ty(operand)))).collect();
        let types = copier.source.types(&op.results);
        let results = b.push(
            op.kind,
            &wide,
            op.attr.clone(),
            &types.iter().map(|&ty| self.widened(ty)).collect::<Vec<_>>(),
            Vec::new(),
        );
        b.annotate(op.notes.clone());
        if op.kind == OpKind::IsNormal {
            // A subnormal may be normal in the wider type.
            let magnitude = b.apply(OpKind::AbsF, &wide);
            let is_large = b.cmpf_constant(FloatPredicate::OGE, magnitude, narrow.smallest_normal());
            return Ok([b.apply(OpKind::AndI, &[results[0], is_large])][..].into());
        }
        Ok(results.into_iter().zip(types).map(|(result, ty)| convert(b, OpKind::TruncF, result, ty)).collect())
    }
}
