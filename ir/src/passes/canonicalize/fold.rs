//! Computes ops whose operands are all constants, as the interpreter would.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Expression;
use crate::eval::{self, Argument, evaluate, is_undefined};
use crate::{Attr, Builder, Form, Function, Linker, MAX_OPS, Notes, OpKind, Type, Value, Values, needs_library};

type Types = SmallVec<[Type; 3]>;

pub(super) struct Folder<'a> {
    library: Option<&'a dyn Linker>,
    /// The library's body for each op on operands of these types, if it has one.
    bodies: FxHashMap<(OpKind, Attr, Types), Option<Function>>,
    folds_undefined: bool,
    /// How many more elements of vectors and tensors it will compute, so that a long chain of large ones stays linear.
    budget: u64,
}

impl<'a> Folder<'a> {
    pub(super) fn new(library: Option<&'a dyn Linker>, folds_undefined: bool) -> Self {
        Self { library, bodies: FxHashMap::default(), folds_undefined, budget: MAX_OPS as u64 }
    }

    pub(super) fn spend(&mut self, elements: u64) -> Option<usize> {
        self.budget = self.budget.checked_sub(elements)?;
        Some(elements as usize)
    }

    pub(super) fn fold(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        match (e.kind, e.attr) {
            (OpKind::Constant, &Attr::Bits(bits)) => return Some(b.constant(e.ty, bits)),
            (OpKind::Load, _) => {
                let bits = *b.table(e.operands[0])?.bits.get(b.constant_bits(e.operands[1])? as usize)?;
                return Some(b.constant(e.ty, bits));
            }
            // Whether it is fused is the target's choice.
            (kind, _) if !(kind.is_lanewise() || kind.form() == Form::Words) || kind == OpKind::MulAdd => return None,
            _ => {}
        }
        self.lanewise(b, e.operands, e.ty, |this, bits, types| this.lane(e.kind, e.attr, bits, types, e.ty.lane()))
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
        let lane = |lane| {
            let bits: SmallVec<[u64; 3]> =
                operands.iter().map(|&operand| b.constant_lane(operand, lane)).collect::<Option<_>>()?;
            compute(self, &bits, &types)
        };
        let lanes: SmallVec<[u64; 1]> = (0..count).map(lane).collect::<Option<_>>()?;
        Some(if is_uniform { b.constant(ty, lanes[0]) } else { b.elements(ty, lanes[..].into()) })
    }

    /// `None` unless both widths of `index` agree.
    fn lane(&mut self, kind: OpKind, attr: &Attr, bits: &[u64], types: &[Type], to: Type) -> Option<u64> {
        if to != Type::Index && !types.contains(&Type::Index) {
            return self.scalar(kind, attr, bits, types, to);
        }
        let [narrow, wide] = [Type::I32, Type::I64].map(|index| {
            let sized = |ty: Type| if ty == Type::Index { index } else { ty };
            let types: Types = types.iter().copied().map(sized).collect();
            let bits: SmallVec<[u64; 3]> = bits.iter().zip(&types).map(|(bits, ty)| bits & ty.mask()).collect();
            self.scalar(kind, attr, &bits, &types, sized(to))
        });
        wide.filter(|&wide| narrow == Some(if to == Type::Index { wide & Type::I32.mask() } else { wide }))
    }

    fn scalar(&mut self, kind: OpKind, attr: &Attr, bits: &[u64], types: &[Type], to: Type) -> Option<u64> {
        let from = *types.last()?;
        if !needs_library(kind, attr) {
            return evaluate(kind, attr, bits, from, to)
                .filter(|_| self.folds_undefined || !is_undefined(kind, bits, from, to));
        }
        let library = self.library?;
        let body = self.bodies.entry((kind, attr.clone(), types.into())).or_insert_with(|| {
            let mut b = Builder::new(kind.name(), false);
            let parameters: Values = types.iter().map(|&ty| b.parameter(ty)).collect();
            let result = b.single(kind, &parameters, attr.clone(), to);
            library.link(&b.finish(&[result])).ok()
        });
        let mut arguments: Vec<_> = bits.iter().map(|&bits| Argument::Scalar(bits)).collect();
        Some(eval::call(body.as_ref()?, &mut arguments).ok()?[0])
    }

    /// Folds an op with two results.
    pub(super) fn pair(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value]) -> Option<Values> {
        use OpKind::*;
        let first = match kind {
            SinCos => Sin,
            AddUIExtended => AddI,
            MulSIExtended | MulUIExtended => MulI,
            _ => return None,
        };
        let ty = Some(b.ty(operands[0])).filter(|ty| !ty.is_index())?;
        let e = Expression { kind: first, operands, attr: &Attr::None, notes: &Notes::default(), ty };
        let low = self.fold(b, e)?;
        let high = match kind {
            SinCos => self.fold(b, Expression { kind: Cos, ..e })?,
            _ => {
                self.lanewise(b, operands, if kind == AddUIExtended { ty.like(Type::I1) } else { ty }, |_, bits, _| {
                    let whole = match kind {
                        AddUIExtended => u128::from(bits[0]) + u128::from(bits[1]),
                        MulUIExtended => u128::from(bits[0]) * u128::from(bits[1]),
                        _ => (i128::from(ty.signed(bits[0])) * i128::from(ty.signed(bits[1]))) as u128,
                    };
                    Some((whole >> ty.bits()) as u64 & ty.mask())
                })?
            }
        };
        Some([low, high][..].into())
    }
}
