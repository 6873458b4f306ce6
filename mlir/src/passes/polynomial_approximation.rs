//! Replaces f32 functions, and narrower ones, with short polynomials. It changes values; the manual says by how much.

use vulp_ir::{Attr, Builder, Copier, Function, Linker, Op, OpKind, Result, Rewrite, Type, Value, Values, expand};

/// The pass `math-polynomial-approximation`. The polynomials are routines of `library`.
pub(super) fn polynomial_approximation(function: &Function, library: &dyn Linker) -> Result<Function> {
    expand(function, |b, op, operands, ty| {
        if !op.kind.is_inexact() || !ty.has_constants() || ty.bits() > 32 {
            return Ok(None);
        }
        let Some(routine) = library.approximation(op.kind) else { return Ok(None) };

        let operands: Values =
            operands.iter().map(|&operand| b.convert(OpKind::ExtF, operand, ty.like(Type::F32))).collect();
        let result = Copier::at(&routine, &b.span).splice(&mut Lanewise(ty), b, &routine.body, &operands)?[0];
        Ok(Some(b.convert(OpKind::TruncF, result, ty)))
    })
}

/// Copies scalar code in the shape of this type. Each lane goes its own way, so a branch becomes selects.
struct Lanewise(Type);

impl Rewrite for Lanewise {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if let [then, otherwise] = &op.regions[..] {
            let then = copier.splice(self, b, then, &[])?;
            let otherwise = copier.splice(self, b, otherwise, &[])?;
            return Ok(then.into_iter().zip(otherwise).map(|(x, y)| b.select(operands[0], x, y)).collect());
        }

        let copy = |&result: &Value| {
            let ty = self.0.like(copier.source.ty(result));
            if let Attr::Bits(bits) = op.attr {
                b.constant(ty, bits)
            } else {
                b.single(op.kind, operands, op.attr.clone(), ty)
            }
        };
        Ok(op.results.iter().map(copy).collect())
    }
}
