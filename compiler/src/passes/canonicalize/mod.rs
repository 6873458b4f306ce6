//! Folds constants and simplifies, in one sweep. No rule changes a result's bits, other than a NaN's.

mod control;
mod identities;
mod narrowing;
mod ranges;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Result;
use crate::eval::evaluate;
use crate::ir::{Attr, Builder, Copier, Function, Op, OpKind, Rewrite, Type, Value, Values, rewrite};

pub fn canonicalize(function: &Function) -> Result<Function> {
    rewrite(function, &mut Simplifier::default())
}

#[derive(Default)]
struct Simplifier {
    /// The most that each new integer can be, read as unsigned.
    maxima: Vec<u64>,
    /// The end of each unsigned loop, by its counter.
    loop_ends: FxHashMap<Value, Value>,
}

impl Rewrite for Simplifier {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        match op.kind {
            OpKind::If => self.branch(copier, b, op, operands[0]),
            OpKind::For => self.counted_loop(copier, b, op, operands),
            OpKind::Assert if b.constant_bits(operands[0]) == Some(1) => Ok(Values::new()),
            _ if copier.source.is_speculatable(op) => {
                Ok([self.emit(b, op.kind, operands, op.attr.clone(), copier.source.ty(op.results[0]))][..].into())
            }
            _ => copier.keep(self, b, op, operands),
        }
    }
}

impl Simplifier {
    /// The simplest value that equals this op.
    fn emit(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], attr: Attr, ty: Type) -> Value {
        if let Some(bits) = fold(b, kind, operands, &attr, ty) {
            return b.constant(ty, bits);
        }
        if kind.is_commutative() && b.constant_bits(operands[0]).is_some() {
            return self.emit(b, kind, &[operands[1], operands[0]], attr, ty);
        }
        let simpler =
            self.identity(b, kind, operands, &attr, ty).or_else(|| self.narrowed(b, kind, operands, &attr, ty));
        simpler.unwrap_or_else(|| {
            let maximum = self.maximum_of(b, kind, operands, ty);
            let value = b.single(kind, operands, attr, ty);
            self.set_maximum(value, maximum);
            value
        })
    }

    fn apply(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.emit(b, kind, operands, Attr::None, ty)
    }

    fn with_constant(&mut self, b: &mut Builder, kind: OpKind, value: Value, bits: u64) -> Value {
        let ty = b.ty(value);
        let constant = b.constant(ty, bits);
        self.apply(b, kind, &[value, constant], ty)
    }
}

fn fold(f: &Function, kind: OpKind, operands: &[Value], attr: &Attr, ty: Type) -> Option<u64> {
    match kind {
        OpKind::Dim => f.table(operands[0]).map(|table| table.bits.len() as u64),
        OpKind::Load => f.table(operands[0])?.bits.get(f.constant_bits(operands[1])? as usize).copied(),
        // Whether it is fused is the target's choice.
        OpKind::MulAdd => None,
        _ => {
            let bits: SmallVec<[u64; 3]> =
                operands.iter().map(|&operand| f.constant_bits(operand)).collect::<Option<_>>()?;
            evaluate(kind, attr, &bits, operands.last().map_or(ty, |&operand| f.ty(operand)), ty)
        }
    }
}
