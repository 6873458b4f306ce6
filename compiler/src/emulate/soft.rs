//! Does f64 arithmetic in integers, and the conversions and divisions of `i64` that words cannot do op for op.
//!
//! It takes a legalised kernel. Values keep the type f64 between a bitcast and the next, which simplifying removes.

use std::cmp::Ordering;

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, F64, I64};
use vulp_ir::{Attr, Builder, FloatPredicate, Function, IntPredicate, Op, Result, Type, Value, expand};

use crate::passes::call_routine;
use crate::{MathLibrary, Routine, Target};

const SIGN: u64 = 1 << 63;

pub(crate) fn soften(function: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let softener = Softener { target, library };
    expand(function, |b, op, operands, to| {
        let types = [operands.last().map_or(to, |&operand| b.ty(operand)), to];
        let is_soft = |ty| (ty == F64 && !target.features.float64) || (ty == I64 && !target.features.int64);
        if types.into_iter().any(is_soft) { softener.op(b, op, operands, to) } else { Ok(None) }
    })
}

struct Softener<'a> {
    target: &'a Target,
    library: &'a dyn MathLibrary,
}

impl Softener<'_> {
    fn call(&self, b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Result<Value> {
        call_routine(b, Routine::Soft(kind), operands, ty, self.target, self.library)
    }

    fn op(&self, b: &mut Builder, op: &Op, operands: &[Value], to: Type) -> Result<Option<Value>> {
        let is_arithmetic = matches!(op.kind, AddF | SubF | MulF | DivF | Sqrt | Floor | NegF | AbsF | CmpF);
        let converts = matches!(op.kind, ExtF | TruncF | SIToFP | UIToFP | FPToSI | FPToUI);
        if !(is_arithmetic || converts || matches!(op.kind, DivUI | DivSI | RemUI)) {
            return Ok(None);
        }
        let from = b.ty(operands[0]);
        let bits: Vec<_> = operands.iter().map(|&x| if b.ty(x).is_float() { b.bits_of(x) } else { x }).collect();
        let result = match (op.kind, &bits[..], &op.attr) {
            (NegF, &[x], _) => b.with_constant(XorI, x, SIGN),
            (AbsF, &[x], _) => b.with_constant(AndI, x, !SIGN),
            (CmpF, &[x, y], &Attr::Float(predicate)) => compare(b, predicate, [x, y]),
            (SubF, &[x, y], _) => {
                let negated = b.with_constant(XorI, y, SIGN);
                self.call(b, AddF, &[x, negated], F64)?
            }
            (SIToFP | UIToFP, &[n], _) => self.float_of(b, n, op.kind == SIToFP, to)?,
            (FPToSI | FPToUI, &[x], _) => {
                let x = if from == F32 { self.call(b, ExtF, &[x], F64)? } else { x };
                let magnitude = self.call(b, FPToUI, &[x], F64)?;
                let whole = negated_if(b, x, magnitude);
                b.resize(whole, to, false)
            }
            (DivSI, &[x, y], _) => {
                let magnitudes = [x, y].map(|n| b.apply(AbsI, &[n]));
                let signs = b.apply(XorI, &[x, y]);
                let quotient = self.call(b, DivUI, &magnitudes, I64)?;
                negated_if(b, signs, quotient)
            }
            (RemUI, &[x, y], _) => {
                let quotient = self.call(b, DivUI, &[x, y], I64)?;
                let product = b.apply(MulI, &[quotient, y]);
                b.apply(SubI, &[x, product])
            }
            (kind, ..) => self.call(b, kind, &bits, if kind == DivUI { I64 } else { F64 })?,
        };
        Ok(Some(b.convert(Bitcast, result, to)))
    }

    /// The bits of the `to` that is nearest the integer `n`.
    fn float_of(&self, b: &mut Builder, n: Value, is_signed: bool, to: Type) -> Result<Value> {
        let magnitude = if is_signed { b.apply(AbsI, &[n]) } else { n };
        let magnitude = b.resize(magnitude, I64, false);
        let bits = self.call(b, UIToFP, &[magnitude], to)?;
        if !is_signed {
            return Ok(bits);
        }
        let is_negative = b.cmpi_constant(IntPredicate::Slt, n, 0);
        let negated = b.with_constant(OrI, bits, to.sign_bit());
        Ok(b.select(is_negative, negated, bits))
    }
}

/// `magnitude`, negated if the top bit of `sign` is set.
fn negated_if(b: &mut Builder, sign: Value, magnitude: Value) -> Value {
    let is_negative = b.cmpi_constant(IntPredicate::Slt, sign, 0);
    let zero = b.constant(I64, 0);
    let negated = b.apply(SubI, &[zero, magnitude]);
    b.select(is_negative, negated, magnitude)
}

/// With a sign and a magnitude turned into two's complement, floats are in the order of integers.
fn compare(b: &mut Builder, predicate: FloatPredicate, bits: [Value; 2]) -> Value {
    let magnitudes = bits.map(|x| b.with_constant(AndI, x, !SIGN));
    let [x, y] = [0, 1].map(|k| negated_if(b, bits[k], magnitudes[k]));
    let ordered = match [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|order| predicate.holds(Some(order))) {
        [true, false, false] => b.cmpi(IntPredicate::Slt, x, y),
        [true, true, false] => b.cmpi(IntPredicate::Sle, x, y),
        [false, true, false] => b.cmpi(IntPredicate::Eq, x, y),
        [false, true, true] => b.cmpi(IntPredicate::Sge, x, y),
        [false, false, true] => b.cmpi(IntPredicate::Sgt, x, y),
        [true, false, true] => b.cmpi(IntPredicate::Ne, x, y),
        [always, ..] => b.constant(Type::I1, always.into()),
    };
    let nans = magnitudes.map(|magnitude| b.cmpi_constant(IntPredicate::Ugt, magnitude, f64::INFINITY.to_bits()));
    let has_nan = b.apply(OrI, &nans);
    let unordered = b.constant(Type::I1, predicate.holds(None).into());
    b.select(has_nan, unordered, ordered)
}
