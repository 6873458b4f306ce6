//! Computes ops whose operands are all constants, as the interpreter would.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ranges::at_width;
use super::{Aim, Expression};
use crate::OpKind::*;
use crate::eval::{self, Argument, evaluate, is_undefined};
use crate::{Attr, Builder, Form, Function, Linker, MAX_OPS, Notes, OpKind, Type, Value, Values, needs_library};

/// The type of each operand's elements.
type Types = SmallVec<[Type; 3]>;
/// One element of each operand.
type Bits = SmallVec<[u64; 3]>;

pub(super) struct Folder<'a> {
    library: Option<&'a dyn Linker>,
    /// The library's body for each op on operands of these types, if it has one.
    bodies: FxHashMap<(OpKind, Attr, Types), Option<Function>>,
    /// Whether it folds what MLIR leaves undefined, to the result that vulp gives it.
    folds_undefined: bool,
    /// How many more elements of vectors and tensors it will compute, so that a long chain of large ones stays linear.
    budget: u64,
}

impl<'a> Folder<'a> {
    pub(super) fn new(aim: Aim, library: Option<&'a dyn Linker>) -> Self {
        Self { library, bodies: FxHashMap::default(), folds_undefined: aim == Aim::Device, budget: MAX_OPS as u64 }
    }

    /// Takes `elements` from the budget, and returns that number. `None` if too little is left.
    pub(super) fn spend(&mut self, elements: u64) -> Option<usize> {
        self.budget = self.budget.checked_sub(elements)?;
        Some(elements as usize)
    }

    /// The constant that an expression equals, if it can be computed now.
    pub(super) fn fold(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        match (e.kind, e.attr) {
            (Constant, &Attr::Bits(bits)) => Some(b.constant(e.ty, bits)),
            (Load, _) => {
                let table = b.table(e.operands[0])?;
                let bits = *table.bits.get(b.constant_bits(e.operands[1])? as usize)?;
                Some(b.constant(e.ty, bits))
            }
            // Whether it is fused is the target's choice.
            (MulAdd, _) => None,
            (kind, _) if kind.is_lanewise() || kind.form() == Form::Words => {
                self.lanewise(b, e.operands, e.ty, |this, bits, types| this.lane(e, bits, types))
            }
            _ => None,
        }
    }

    /// The constant whose elements `compute` gives from those of `operands`.
    fn lanewise(
        &mut self,
        b: &mut Builder,
        operands: &[Value],
        ty: Type,
        mut compute: impl FnMut(&mut Self, &[u64], &[Type]) -> Option<u64>,
    ) -> Option<Value> {
        if !operands.iter().all(|&operand| b.constant_lane(operand, 0).is_some()) || !ty.has_constants() {
            return None;
        }
        let types: Types = operands.iter().map(|&operand| b.ty(operand).lane()).collect();
        let is_uniform = operands.iter().all(|&operand| b.constant_bits(operand).is_some());
        let count = if is_uniform { 1 } else { self.spend(ty.count()?)? };
        let mut lanes = Bits::new();
        for lane in 0..count {
            let bits: Bits = operands.iter().map(|&operand| b.constant_lane(operand, lane)).collect::<Option<_>>()?;
            lanes.push(compute(self, &bits, &types)?);
        }
        Some(if is_uniform { b.constant(ty, lanes[0]) } else { b.elements(ty, lanes[..].into()) })
    }

    /// One element of the result of `e`. `None` unless both widths of `index` agree.
    fn lane(&mut self, e: Expression<'_>, bits: &[u64], types: &[Type]) -> Option<u64> {
        let to = e.ty.lane();
        if to != Type::Index && !types.contains(&Type::Index) {
            return self.scalar(e, bits, types, to);
        }
        let [narrow, wide] = [0, 1].map(|width| {
            let types: Types = types.iter().map(|&ty| at_width(ty, width)).collect();
            let bits: Bits = bits.iter().zip(&types).map(|(bits, ty)| bits & ty.mask()).collect();
            self.scalar(e, &bits, &types, at_width(to, width))
        });
        wide.filter(|wide| narrow == Some(wide & at_width(to, 0).mask()))
    }

    /// What the op of `e` gives for scalars. One that needs the library is run in the interpreter.
    fn scalar(&mut self, e: Expression<'_>, bits: &[u64], types: &[Type], to: Type) -> Option<u64> {
        let Expression { kind, attr, .. } = e;
        let from = *types.last()?;
        if !needs_library(kind, attr) {
            if !self.folds_undefined && is_undefined(kind, bits, from, to) {
                return None;
            }
            return evaluate(kind, attr, bits, from, to);
        }

        let library = self.library?;
        let body = self.bodies.entry((kind, attr.clone(), types.into())).or_insert_with(|| {
            let mut b = Builder::new(kind.name(), false);
            let parameters: Values = types.iter().map(|&ty| b.parameter(ty)).collect();
            let result = b.single(kind, &parameters, attr.clone(), to);
            library.link(&b.finish(&[result])).ok()
        });
        let mut arguments: Vec<_> = bits.iter().copied().map(Argument::Scalar).collect();
        Some(eval::call(body.as_ref()?, &mut arguments).ok()?[0])
    }

    /// Folds an op with two results.
    pub(super) fn fold_pair(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value]) -> Option<Values> {
        let first_kind = match kind {
            SinCos => Sin,
            AddUIExtended => AddI,
            MulSIExtended | MulUIExtended => MulI,
            _ => return None,
        };
        let ty = b.ty(operands[0]);
        if ty.is_index() {
            return None;
        }
        let e = Expression { kind: first_kind, operands, attr: &Attr::None, notes: &Notes::default(), ty };
        let first = self.fold(b, e)?;

        let high_half = |x: u64, y: u64| {
            let whole = match kind {
                AddUIExtended => x as u128 + y as u128,
                MulUIExtended => x as u128 * y as u128,
                _ => (ty.signed(x) as i128 * ty.signed(y) as i128) as u128,
            };
            (whole >> ty.bits()) as u64 & ty.mask()
        };
        let second_type = if kind == AddUIExtended { ty.like(Type::I1) } else { ty };
        let second = match kind {
            SinCos => self.fold(b, Expression { kind: Cos, ..e })?,
            _ => self.lanewise(b, operands, second_type, |_, bits, _| Some(high_half(bits[0], bits[1])))?,
        };
        Some(Values::from_slice(&[first, second]))
    }
}
