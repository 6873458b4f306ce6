//! Mesa 22 folds arithmetic on a float zero that it can see, wrongly and in every mode: `inf * 0` gives 0.
//!
//! So zeros are built from a word that arrives at launch. The driver can also come by a zero when it unrolls a loop,
//! so what a loop starts from, and the floats that it makes from integers, depend on that word too.

use crate::Result;
use crate::ir::{Attr, Builder, Copier, Function, Op, OpKind, Rewrite, Value, Values, rewrite};

pub(crate) fn hide_zeros(function: &Function) -> Result<Function> {
    rewrite(function, &mut Hider { loops: 0 })
}

struct Hider {
    loops: usize,
}

/// A scalar with the same bits, which the driver cannot know.
fn hide(b: &mut Builder, value: Value) -> Value {
    let (ty, zero) = (b.ty(value), b.single(OpKind::OpaqueZero, &[], Attr::None, b.ty(value).as_int()));
    let bits = b.constant_bits(value).map(|bits| b.constant(ty.as_int(), bits)).unwrap_or_else(|| b.bits_of(value));
    let bits = b.apply(OpKind::OrI, &[zero, bits]);
    b.convert(OpKind::Bitcast, bits, ty)
}

impl Rewrite for Hider {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let is_loop = matches!(op.kind, OpKind::For | OpKind::While);
        let makes_float = matches!(op.kind, OpKind::SIToFP | OpKind::UIToFP | OpKind::Bitcast)
            && copier.source.ty(op.results[0]).is_float();
        let in_loop = self.loops > 0;
        let prepare = |b: &mut Builder, value: Value| {
            let ty = b.ty(value);
            let constant = b.constant_bits(value).filter(|_| ty.is_float());
            let visible = match op.kind {
                OpKind::CmpF | OpKind::Store => false,
                _ if makes_float => in_loop,
                _ => constant.is_some_and(|bits| is_loop || ty.float(bits) == 0.0),
            };
            if visible { hide(b, value) } else { value }
        };

        let operands: Values = operands.iter().map(|&value| prepare(b, value)).collect();
        self.loops += usize::from(is_loop);
        let mut regions = Vec::new();
        for region in &op.regions {
            regions.push(b.region(&copier.source.types(&region.arguments), |b, arguments| {
                let yields = copier.splice(self, b, region, arguments)?;
                Ok(yields.into_iter().map(|value| prepare(b, value)).collect())
            })?);
        }
        self.loops -= usize::from(is_loop);
        Ok(copier.with_regions(b, op, &operands, regions))
    }
}
