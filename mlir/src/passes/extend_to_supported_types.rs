//! Computes each `math` op on a narrow float in a wider one. `math.fma` stays, as it would then round twice.

use vulp_ir::{
    Builder, Copier, Flags, FloatPredicate, Function, Op, OpKind, Result, Rewrite, Type, Value, Values, rewrite,
};

/// The pass `math-extend-to-supported-types`. Floats narrower than `target` are widened, but for those in `extra`.
pub(super) fn extend_to_supported_types(function: &Function, target: Type, extra: &[Type]) -> Result<Function> {
    rewrite(function, &mut Extender { target, extra })
}

struct Extender<'a> {
    target: Type,
    extra: &'a [Type],
}

impl Extender<'_> {
    /// The type in which ops on `ty` are computed.
    fn widened(&self, ty: Type) -> Type {
        let is_supported = matches!(ty.lane(), Type::F32 | Type::F64) || self.extra.contains(&ty.lane());
        if ty.is_float() && !is_supported && ty.bits() < self.target.bits() { ty.like(self.target) } else { ty }
    }
}

/// A conversion with the flag `contract`. As in MLIR, that lets `canonicalize` drop the trip through the narrow type
/// between two ops.
fn convert(b: &mut Builder, kind: OpKind, value: Value, to: Type) -> Value {
    let converted = b.convert(kind, value, to);
    if converted != value {
        b.annotate(Flags::CONTRACT.into());
    }
    converted
}

impl Rewrite for Extender<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let applies = |narrow: Type| {
            self.widened(narrow) != narrow
                && op.kind.name().starts_with("math.")
                && op.kind != OpKind::Fma
                && (op.kind != OpKind::IsNormal || narrow.has_constants())
        };
        let narrow = match operands.first() {
            Some(&first) if applies(b.ty(first)) => b.ty(first),
            _ => return copier.keep(self, b, op, operands),
        };

        let wide: Values =
            operands.iter().map(|&operand| convert(b, OpKind::ExtF, operand, self.widened(b.ty(operand)))).collect();
        let types = copier.source.types(&op.results);
        let wide_types: Vec<Type> = types.iter().map(|&ty| self.widened(ty)).collect();
        let results = b.push(op.kind, &wide, op.attr.clone(), &wide_types, Vec::new());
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
