//! Does `i64` arithmetic in pairs of 32-bit words.
//!
//! It takes a legalised and [softened](super::soften) kernel. Each result is joined from its words, and an op that takes
//! it goes to those words, so only loads, stores and bitcasts are left with anything whole.

use vulp_ir::IntPredicate::{Slt, Ult};
use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F64, I32, I64};
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, Region, Result, Rewrite, Type, Value, Values, rewrite,
};

use crate::Target;

/// The low word, then the high one.
type Words = [Value; 2];

pub(crate) fn split_words(function: &Function, target: &Target) -> Result<Function> {
    rewrite(function, &mut Splitter { has_float64: target.features.float64 })
}

struct Splitter {
    has_float64: bool,
}

impl Rewrite for Splitter {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if !op.regions.is_empty() {
            return self.control(copier, b, op, operands);
        }
        if op.kind == Select && self.is_split(b.ty(operands[1])) {
            let parts = self.split(b, &operands[1..]);
            let chosen = select(b, operands[0], [parts[0], parts[1]], [parts[2], parts[3]]);
            return Ok(self.joined(b, &chosen, &[b.ty(operands[1])]));
        }
        match op.results.first().and_then(|&result| scalar(b, op, operands, copier.source.ty(result))) {
            Some(value) => Ok([value][..].into()),
            None => copier.keep(self, b, op, operands),
        }
    }
}

impl Splitter {
    fn is_split(&self, ty: Type) -> bool {
        ty == I64 || (ty == F64 && !self.has_float64)
    }

    fn split_types(&self, types: &[Type]) -> Vec<Type> {
        types.iter().flat_map(|&ty| if self.is_split(ty) { vec![I32; 2] } else { vec![ty] }).collect()
    }

    fn split(&self, b: &mut Builder, values: &[Value]) -> Values {
        let parts = |&value: &Value| match self.is_split(b.ty(value)) {
            true => {
                let bits = b.bits_of(value);
                words(b, bits).to_vec()
            }
            false => vec![value],
        };
        values.iter().flat_map(parts).collect()
    }

    fn joined(&self, b: &mut Builder, mut parts: &[Value], types: &[Type]) -> Values {
        let whole = |&ty: &Type| {
            let own;
            (own, parts) = parts.split_at(1 + usize::from(self.is_split(ty)));
            let value = if let [low, high] = *own { join(b, [low, high]) } else { own[0] };
            b.convert(Bitcast, value, ty)
        };
        types.iter().map(whole).collect()
    }

    /// A region whose arguments stand for values of `types`, and which yields what `fill` gives, in words.
    fn region(
        &mut self,
        b: &mut Builder,
        types: &[Type],
        fill: impl FnOnce(&mut Self, &mut Builder, &[Value]) -> Result<Values>,
    ) -> Result<Region> {
        b.region(&self.split_types(types), |b, parts| {
            let arguments = self.joined(b, parts, types);
            let yields = fill(self, b, &arguments)?;
            Ok(self.split(b, &yields))
        })
    }

    fn control(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        if op.kind == For && b.ty(operands[0]) == I64 {
            return self.long_loop(copier, b, op, operands);
        }
        let copy = |region: &Region| {
            self.region(b, &source.types(&region.arguments), |this, b, arguments| {
                copier.splice(this, b, region, arguments)
            })
        };
        let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
        copier.locate(b, op);
        let operands = self.split(b, operands);
        let types = source.types(&op.results);
        let parts = b.push(op.kind, &operands, op.attr.clone(), &self.split_types(&types), regions);
        Ok(self.joined(b, &parts, &types))
    }

    /// An `scf.for` has a counter of one word, so this one becomes an `scf.while`.
    fn long_loop(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let body = &op.regions[0];
        let [end, step] = [operands[1], operands[2]].map(|bound| words(b, bound));
        let types = copier.source.types(&body.arguments);
        let test = self.region(b, &types, |_, b, state| {
            let counter = words(b, state[0]);
            let more = compare(b, if op.attr == Attr::Unsigned { Ult } else { Slt }, counter, end);
            Ok([&[more], state].concat().into())
        })?;
        let trip = self.region(b, &types, |this, b, state| {
            let mut next = copier.splice(this, b, body, state)?;
            let counter = words(b, state[0]);
            let counter = add(b, counter, step);
            next.insert(0, join(b, counter));
            Ok(next)
        })?;
        copier.locate(b, op);
        let initial = self.split(b, &[&operands[..1], &operands[3..]].concat());
        let parts = b.push(While, &initial, Attr::None, &self.split_types(&types), vec![test, trip]);
        Ok(self.joined(b, &parts, &types)[1..].into())
    }
}

fn words(b: &mut Builder, value: Value) -> Words {
    match (b.operands_of(value, FromWords), b.constant_bits(value)) {
        (Some(&[low, high]), _) => [low, high],
        (_, Some(bits)) => [bits, bits >> 32].map(|word| b.constant(I32, word)),
        _ => [LowWord, HighWord].map(|kind| b.single(kind, &[value], Attr::None, I32)),
    }
}

fn join(b: &mut Builder, words: Words) -> Value {
    b.single(FromWords, &words, Attr::None, I64)
}

/// What replaces `op`, if it computes with an `i64`.
fn scalar(b: &mut Builder, op: &Op, operands: &[Value], to: Type) -> Option<Value> {
    let takes_wide = operands.last().is_some_and(|&operand| b.ty(operand) == I64);
    if !(takes_wide || to == I64) || matches!(op.kind, Bitcast | Load | AtomicRmw | CompareExchange) {
        return None;
    }
    let zero = b.constant(I32, 0);
    let whole: Values = operands.iter().copied().filter(|&x| b.ty(x) == I64).collect();
    let wide: Vec<Words> = whole.into_iter().map(|x| words(b, x)).collect();
    let result = match (op.kind, &wide[..], &op.attr) {
        (CmpI, &[x, y], &Attr::Int(predicate)) => return Some(compare(b, predicate, x, y)),
        (TruncI | IndexCastUI, &[[low, _]], _) => return Some(b.convert(op.kind, low, to)),
        (ExtUI | IndexCastUI, [], _) => [b.convert(op.kind, operands[0], I32), zero],
        (ExtSI, [], _) => {
            let low = b.convert(ExtSI, operands[0], I32);
            [low, b.with_constant(ShrSI, low, 31)]
        }
        (OpaqueZero, ..) => [b.single(OpaqueZero, &[], Attr::None, I32); 2],
        (AndI | OrI | XorI, &[x, y], _) => [0, 1].map(|k| b.apply(op.kind, &[x[k], y[k]])),
        (AddI, &[x, y], _) => add(b, x, y),
        (SubI, &[x, y], _) => subtract(b, x, y),
        (MulI, &[x, y], _) => multiply(b, x, y),
        (ShlI | ShrUI | ShrSI, &[x, [count, _]], _) => shift(b, op.kind, x, count),
        (MinSI | MaxSI | MinUI | MaxUI, &[x, y], _) => {
            let is_less = compare(b, if matches!(op.kind, MinSI | MaxSI) { Slt } else { Ult }, x, y);
            if matches!(op.kind, MinSI | MinUI) { select(b, is_less, x, y) } else { select(b, is_less, y, x) }
        }
        (AbsI, &[x], _) => {
            let is_negative = b.cmpi(Slt, x[1], zero);
            let negated = subtract(b, [zero; 2], x);
            select(b, is_negative, negated, x)
        }
        _ => return None,
    };
    Some(join(b, result))
}

fn select(b: &mut Builder, condition: Value, x: Words, y: Words) -> Words {
    [0, 1].map(|k| b.select(condition, x[k], y[k]))
}

fn compare(b: &mut Builder, predicate: IntPredicate, x: Words, y: Words) -> Value {
    use IntPredicate::*;
    let unsigned = match predicate {
        Slt => Ult,
        Sle => Ule,
        Sgt => Ugt,
        Sge => Uge,
        other => other,
    };
    let low = b.cmpi(unsigned, x[0], y[0]);
    let high = b.cmpi(predicate, x[1], y[1]);
    match predicate {
        Eq => b.apply(AndI, &[low, high]),
        Ne => b.apply(OrI, &[low, high]),
        _ => {
            let is_tied = b.cmpi(Eq, x[1], y[1]);
            b.select(is_tied, low, high)
        }
    }
}

/// 1 if x is below y, or else 0.
fn below(b: &mut Builder, x: Value, y: Value) -> Value {
    let holds = b.cmpi(Ult, x, y);
    b.convert(ExtUI, holds, I32)
}

fn add(b: &mut Builder, x: Words, y: Words) -> Words {
    let [low, high] = [0, 1].map(|k| b.apply(AddI, &[x[k], y[k]]));
    let carry = below(b, low, y[0]);
    [low, b.apply(AddI, &[high, carry])]
}

fn subtract(b: &mut Builder, x: Words, y: Words) -> Words {
    let [low, high] = [0, 1].map(|k| b.apply(SubI, &[x[k], y[k]]));
    let borrow = below(b, x[0], y[0]);
    [low, b.apply(SubI, &[high, borrow])]
}

fn multiply(b: &mut Builder, x: Words, y: Words) -> Words {
    let crosses = [b.apply(MulI, &[x[0], y[1]]), b.apply(MulI, &[x[1], y[0]])];
    let terms = [b.apply(AddI, &crosses), b.single(MulHigh, &[x[0], y[0]], Attr::None, I32)];
    [b.apply(MulI, &[x[0], y[0]]), b.apply(AddI, &terms)]
}

/// `count` is below 64. Bits leave one word, `from`, for the other.
fn shift(b: &mut Builder, kind: OpKind, x: Words, count: Value) -> Words {
    let (from, into, along, back) = if kind == ShlI { (x[0], x[1], ShlI, ShrUI) } else { (x[1], x[0], ShrUI, ShlI) };
    let within = b.with_constant(AndI, count, 31);
    let crossing = match b.constant_bits(count).map(|count| count & 31) {
        Some(0) => b.constant(I32, 0),
        Some(count) => b.with_constant(back, from, 32 - count),
        // In two steps, since a word cannot be shifted by 32.
        None => {
            let steps = [b.with_constant(back, from, 1), b.with_constant(XorI, within, 31)];
            b.apply(back, &steps)
        }
    };
    let moved = b.apply(kind, &[from, within]);
    let stayed = b.apply(along, &[into, within]);
    let merged = b.apply(OrI, &[stayed, crossing]);
    let fill = if kind == ShrSI { b.with_constant(ShrSI, from, 31) } else { b.constant(I32, 0) };
    let is_short = b.cmpi_constant(Ult, count, 32);
    let [from, into] = select(b, is_short, [moved, merged], [fill, moved]);
    if kind == ShlI { [from, into] } else { [into, from] }
}
