//! Does `i64` arithmetic in pairs of 32-bit words.
//!
//! It takes a legalised and [softened](super::soften) kernel. Each result is joined from its words, and an op that
//! takes it goes to those words, so only loads, stores and bitcasts are left with anything whole.

use vulp_ir::IntPredicate::{Slt, Ult};
use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F64, I32, I64};
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, Region, Result, Rewrite, Type, Value, Values, rewrite,
};

use crate::Target;
use crate::regions::counter_predicate;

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
            return self.copy_control_flow(copier, b, op, operands);
        }
        if op.kind == Select && self.is_split(b.ty(operands[1])) {
            let parts = self.split(b, &operands[1..]);
            let chosen = select(b, operands[0], [parts[0], parts[1]], [parts[2], parts[3]]);
            return Ok(self.join_all(b, &chosen, &[b.ty(operands[1])]));
        }
        if let Some(&result) = op.results.first()
            && let Some(value) = on_words(b, op, operands, copier.source.ty(result))
        {
            return Ok([value][..].into());
        }
        copier.keep(self, b, op, operands)
    }
}

impl Splitter {
    /// Whether control flow carries a `ty` as two words.
    fn is_split(&self, ty: Type) -> bool {
        ty == I64 || (ty == F64 && !self.has_float64)
    }

    /// The types of what [`split`](Self::split) gives.
    fn split_types(&self, types: &[Type]) -> Vec<Type> {
        types.iter().flat_map(|&ty| if self.is_split(ty) { vec![I32; 2] } else { vec![ty] }).collect()
    }

    /// `values`, with two words for each that is split.
    fn split(&self, b: &mut Builder, values: &[Value]) -> Values {
        let mut parts = Values::new();
        for &value in values {
            if self.is_split(b.ty(value)) {
                let bits = b.bits_of(value);
                parts.extend(words(b, bits));
            } else {
                parts.push(value);
            }
        }
        parts
    }

    /// The reverse: the values of these `types` that `parts` stand for.
    fn join_all(&self, b: &mut Builder, parts: &[Value], types: &[Type]) -> Values {
        let mut values = Values::new();
        let mut next = 0;
        for &ty in types {
            if self.is_split(ty) {
                let bits = join(b, [parts[next], parts[next + 1]]);
                values.push(b.convert(Bitcast, bits, ty));
                next += 2;
            } else {
                values.push(parts[next]);
                next += 1;
            }
        }
        values
    }

    /// A region whose arguments stand for values of `types`, and which yields what `fill` gives, in words.
    fn region(
        &mut self,
        b: &mut Builder,
        types: &[Type],
        fill: impl FnOnce(&mut Self, &mut Builder, &[Value]) -> Result<Values>,
    ) -> Result<Region> {
        b.region(&self.split_types(types), |b, parts| {
            let arguments = self.join_all(b, parts, types);
            let yields = fill(self, b, &arguments)?;
            Ok(self.split(b, &yields))
        })
    }

    /// Copies a branch or a loop so that it carries words.
    fn copy_control_flow(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> Result<Values> {
        let source = copier.source;
        if op.kind == For && b.ty(operands[0]) == I64 {
            return self.copy_wide_for(copier, b, op, operands);
        }
        let mut regions = Vec::new();
        for region in &op.regions {
            let types = source.types(&region.arguments);
            regions.push(self.region(b, &types, |this, b, arguments| copier.splice(this, b, region, arguments))?);
        }

        copier.locate(b, op);
        let operands = self.split(b, operands);
        let types = source.types(&op.results);
        let parts = b.push(op.kind, &operands, op.attr.clone(), &self.split_types(&types), regions);
        Ok(self.join_all(b, &parts, &types))
    }

    /// Copies an `scf.for` that counts in `i64`. A counter cannot be two values, so it becomes an `scf.while`.
    fn copy_wide_for(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> Result<Values> {
        let old_body = &op.regions[0];
        let end = words(b, operands[1]);
        let step = words(b, operands[2]);
        let types = copier.source.types(&old_body.arguments);

        let test = self.region(b, &types, |_, b, state| {
            let counter = words(b, state[0]);
            let goes_on = compare(b, counter_predicate(op), counter, end);
            Ok([&[goes_on], state].concat().into())
        })?;
        let body = self.region(b, &types, |this, b, state| {
            let mut next = copier.splice(this, b, old_body, state)?;
            let counter = words(b, state[0]);
            let counter = add(b, counter, step);
            next.insert(0, join(b, counter));
            Ok(next)
        })?;

        copier.locate(b, op);
        let initial = self.split(b, &[&operands[..1], &operands[3..]].concat());
        let parts = b.push(While, &initial, Attr::None, &self.split_types(&types), vec![test, body]);
        Ok(self.join_all(b, &parts, &types)[1..].into())
    }
}

/// The words of an `i64`. If it was joined from words, or is a constant, that takes no op.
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

/// What replaces `op`, whose result is a `to`, if it computes with an `i64`.
fn on_words(b: &mut Builder, op: &Op, operands: &[Value], to: Type) -> Option<Value> {
    let takes_wide = operands.last().is_some_and(|&operand| b.ty(operand) == I64);
    if !(takes_wide || to == I64) || matches!(op.kind, Bitcast | Load | AtomicRmw | CompareExchange) {
        return None;
    }
    let zero = b.constant(I32, 0);
    let mut wide = Vec::new();
    for &operand in operands {
        if b.ty(operand) == I64 {
            wide.push(words(b, operand));
        }
    }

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

/// The high words decide, unless they are equal. The low words have no sign.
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

/// The low 64 bits of a product.
fn multiply(b: &mut Builder, [x_low, x_high]: Words, [y_low, y_high]: Words) -> Words {
    let cross_products = [b.apply(MulI, &[x_low, y_high]), b.apply(MulI, &[x_high, y_low])];
    let cross_sum = b.apply(AddI, &cross_products);
    let carry = b.single(MulHigh, &[x_low, y_low], Attr::None, I32);
    let low = b.apply(MulI, &[x_low, y_low]);
    [low, b.apply(AddI, &[cross_sum, carry])]
}

/// Shifts by a `count` below 64. Bits leave one word, `from`, and enter the other, `into`.
fn shift(b: &mut Builder, kind: OpKind, [low, high]: Words, count: Value) -> Words {
    let is_left = kind == ShlI;
    let (from, into) = if is_left { (low, high) } else { (high, low) };
    let (forward, backward) = if is_left { (ShlI, ShrUI) } else { (ShrUI, ShlI) };

    // The bits that cross from one word to the other, for a count below 32.
    let within_word = b.with_constant(AndI, count, 31);
    let crossing = match b.constant_bits(count).map(|count| count & 31) {
        Some(0) => b.constant(I32, 0),
        Some(count) => b.with_constant(backward, from, 32 - count),
        // In two steps, since a word cannot be shifted by 32.
        None => {
            let by_one = b.with_constant(backward, from, 1);
            let rest = b.with_constant(XorI, within_word, 31);
            b.apply(backward, &[by_one, rest])
        }
    };
    let moved = b.apply(kind, &[from, within_word]);
    let stayed = b.apply(forward, &[into, within_word]);
    let merged = b.apply(OrI, &[stayed, crossing]);

    // With a greater count, all of `from` has crossed, and it fills with zeros or with its sign.
    let fill = if kind == ShrSI { b.with_constant(ShrSI, from, 31) } else { b.constant(I32, 0) };
    let is_short = b.cmpi_constant(Ult, count, 32);
    let [from, into] = select(b, is_short, [moved, merged], [fill, moved]);
    if is_left { [from, into] } else { [into, from] }
}
