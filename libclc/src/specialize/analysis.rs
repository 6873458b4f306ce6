//! Bounds each value of a function that has no loops, from the domains of its arguments.
//!
//! libclc goes back and forth between floats and their bits, and those are ordered alike only within one sign. So the
//! function is followed once for each *case*: each choice of the arguments' signs.

use vulp_ir::OpKind::*;
use vulp_ir::passes::interval::{self, Range, interval};
use vulp_ir::{Attr, FloatPredicate, Form, Function, Op, Region, Type, Value};

use super::floats::{self, Floats};
use crate::domains::Domain;

/// What is known of a value in one case.
#[derive(Clone, Copy)]
enum Bounds {
    /// It is in an arm that does not run.
    Unreached,
    /// It may be anything, and if it is a float, infinite or NaN too.
    Unknown,
    Float(Floats),
    Int(Range),
}

/// The bounds of every value in every case.
pub(super) struct Analysis<'a> {
    function: &'a Function,
    cases: Vec<Case<'a>>,
}

impl<'a> Analysis<'a> {
    pub(super) fn of(function: &'a Function, domains: &[Domain]) -> Self {
        let mut cases = vec![Case { f: function, bounds: vec![Bounds::Unreached; function.value_count()] }];
        for (&parameter, domain) in function.body.arguments.iter().zip(domains) {
            let mut split = Vec::new();
            for (low, high) in domain.intervals(function.ty(parameter)) {
                for mut case in cases.iter().cloned() {
                    case.bounds[parameter.index()] = Bounds::Float(Floats { low, high });
                    split.push(case);
                }
            }
            cases = split;
        }
        for case in &mut cases {
            case.follow(&function.body);
        }
        Self { function, cases }
    }

    /// The bounds of `value` in each case that computes it.
    fn reached(&self, value: Value) -> impl Iterator<Item = Bounds> {
        let bounds = self.cases.iter().map(move |case| case.bounds[value.index()]);
        bounds.filter(|bounds| !matches!(bounds, Bounds::Unreached))
    }

    /// What a condition always is, if that is known.
    pub(super) fn outcome(&self, condition: Value) -> Option<bool> {
        let is_always = |bits| {
            self.reached(condition).all(|own| matches!(own, Bounds::Int(range) if range.constant() == Some(bits)))
        };
        [false, true].into_iter().find(|&outcome| is_always(outcome.into()))
    }

    /// Whether the sign bit of a float or an integer is never set.
    pub(super) fn has_clear_sign(&self, value: Value) -> bool {
        self.reached(value).all(|bounds| match bounds {
            Bounds::Float(floats) => floats.low.is_sign_positive(),
            Bounds::Int(range) => range.signed.low >= 0,
            _ => false,
        })
    }

    /// The most that the size of an integer can be, if that is known.
    pub(super) fn largest_size(&self, value: Value) -> Option<u64> {
        self.reached(value).try_fold(0, |largest, bounds| {
            let Bounds::Int(range) = bounds else { return None };
            Some(range.signed.high.max(-range.signed.low).max(largest.into()) as u64)
        })
    }

    pub(super) fn is_finite(&self, value: Value) -> bool {
        self.reached(value).all(|bounds| matches!(bounds, Bounds::Float(_)))
    }

    pub(super) fn is_normal(&self, value: Value) -> bool {
        let ty = self.function.ty(value);
        self.reached(value).all(|bounds| matches!(bounds, Bounds::Float(floats) if floats.is_normal(ty)))
    }
}

#[derive(Clone)]
struct Case<'a> {
    f: &'a Function,
    /// By each value's index.
    bounds: Vec<Bounds>,
}

impl Case<'_> {
    fn floats(&self, value: Value) -> Option<Floats> {
        if let Bounds::Float(floats) = self.bounds[value.index()] { Some(floats) } else { None }
    }

    fn range(&self, value: Value) -> Range {
        if let Bounds::Int(range) = self.bounds[value.index()] { range } else { Range::full(self.f.ty(value)) }
    }

    fn follow(&mut self, region: &Region) {
        for op in self.f.ops_in(region) {
            if op.kind == If {
                self.follow_branch(op);
                continue;
            }
            for result in &op.results {
                self.bounds[result.index()] = self.result(op).unwrap_or(Bounds::Unknown);
            }
        }
    }

    fn follow_branch(&mut self, branch: &Op) {
        let condition = branch.operands[0];
        for (arm, outcome) in branch.regions.iter().zip([true, false]) {
            if self.range(condition).constant() == Some(u64::from(!outcome)) {
                continue;
            }
            let narrowed = self.narrowed_by(condition, outcome);
            let outside =
                narrowed.map(|(value, inside)| (value, std::mem::replace(&mut self.bounds[value.index()], inside)));
            self.follow(arm);
            for (result, value) in branch.results.iter().zip(&arm.yields) {
                self.bounds[result.index()] = join(self.bounds[result.index()], self.bounds[value.index()]);
            }
            if let Some((value, bounds)) = outside {
                self.bounds[value.index()] = bounds;
            }
        }
    }

    /// The float that `condition` compares with a constant, and its bounds where that has this `outcome`.
    fn narrowed_by(&self, condition: Value, outcome: bool) -> Option<(Value, Bounds)> {
        let comparison = self.f.definition(condition)?;
        let (&Attr::Float(predicate), &[x, constant]) = (&comparison.attr, &comparison.operands[..]) else {
            return None;
        };
        let ty = self.f.ty(x);
        let bound = ty.float(self.f.constant_bits(constant)?);
        self.floats(constant).filter(|floats| floats.is_normal(ty))?;
        Some((x, Bounds::Float(self.floats(x)?.such_that(predicate, bound, outcome))))
    }

    /// The bounds of the result of an op that is no branch, if any are known.
    fn result(&self, op: &Op) -> Option<Bounds> {
        let f = self.f;
        let &[result] = &op.results[..] else { return None };
        let to = f.ty(result);
        let from = op.operands.last().map_or(to, |&operand| f.ty(operand));
        let decided = |holds: bool| Bounds::Int(Range::exactly(Type::I1, holds.into()));

        Some(match (op.kind, &op.operands[..], &op.attr) {
            (Constant, _, &Attr::Bits(bits)) if to.is_float() => Bounds::Float(Floats::around([to.float(bits)])?),
            (Constant, _, &Attr::Bits(bits)) => Bounds::Int(Range::exactly(to, bits)),
            (Load, &[table, _], _) if to.is_float() => {
                Bounds::Float(Floats::around(f.table(table)?.bits.iter().map(|&bits| to.float(bits)))?)
            }
            (Select, &[condition, x, y], _) => match self.range(condition).constant() {
                Some(1) => self.bounds[x.index()],
                Some(_) => self.bounds[y.index()],
                None => join(self.bounds[x.index()], self.bounds[y.index()]),
            },
            (_, &[x, y], &Attr::Float(predicate)) => decided(self.compare(predicate, x, y)?),
            (_, &[x, y], &Attr::Int(predicate)) => {
                let is_always = |predicate| self.range(x).always(predicate, self.range(y));
                decided(
                    [false, true]
                        .into_iter()
                        .find(|&holds| is_always(if holds { predicate } else { predicate.negated() }))?,
                )
            }
            (Bitcast | FPToSI | SIToFP, &[x], _) => self.conversion(op, x, from, to)?,
            (kind, operands, _) if to.is_float() => {
                let bounds = operands.iter().map(|&operand| self.floats(operand)).collect::<Option<Vec<_>>>()?;
                let is_square = matches!(operands, [x, y, ..] if x == y);
                Bounds::Float(floats::result(kind, &bounds, is_square, to)?)
            }
            // The general rule for `and` would lose the lower bound.
            (AndI, &[x, mask], _) if f.constant_bits(mask) == Some(to.mask() >> 1) => {
                Bounds::Int(without_sign(self.range(x), to))
            }
            (kind, &[x, ..], _) if matches!(kind.form(), Form::Uniform(..) | Form::Convert(_)) => {
                if !from.is_integer() || from.is_index() || to.is_index() {
                    return None;
                }
                Bounds::Int(interval::result(kind, self.range(x), self.range(*op.operands.last()?), from, to)?)
            }
            _ => return None,
        })
    }

    fn compare(&self, predicate: FloatPredicate, x: Value, y: Value) -> Option<bool> {
        let ty = self.f.ty(x);
        // An infinite constant has no bounds of its own.
        let constant = self.f.constant_bits(y).map(|bits| ty.float(bits)).filter(|value| value.is_infinite());
        let other = constant.map(|value| Floats { low: value, high: value }).or(self.floats(y))?;
        self.floats(x)?.compare(predicate, other, ty)
    }

    /// The bounds of a conversion between a float and an integer. One to an integer has them only if it is in range.
    fn conversion(&self, op: &Op, x: Value, from: Type, to: Type) -> Option<Bounds> {
        let integers = |low: i128, high: i128| Bounds::Int(Range::wrapping(to, interval(low.min(high), low.max(high))));
        Some(match op.kind {
            FPToSI => {
                let Floats { low, high } = self.floats(x)?;
                let limit = to.sign_bit() as f64;
                (-limit < low && high < limit).then(|| integers(low as i128, high as i128))?
            }
            SIToFP => {
                let signed = self.range(x).signed;
                let exact = Floats::around([signed.low as f64, signed.high as f64])?;
                Bounds::Float(exact.rounded(to)?)
            }
            _ if from.is_float() => {
                let floats = self.floats(x).filter(|floats| floats.has_one_sign())?;
                integers(from.float_bits(floats.low).into(), from.float_bits(floats.high).into())
            }
            _ => {
                let bits = self.range(x).unsigned;
                let floats = Floats::around([bits.low, bits.high].map(|bits| to.float(bits as u64)))?;
                Bounds::Float(floats.has_one_sign().then_some(floats)?)
            }
        })
    }
}

/// The bounds of a value that is within either.
fn join(x: Bounds, y: Bounds) -> Bounds {
    match (x, y) {
        (Bounds::Unreached, _) => y,
        (Bounds::Int(x), Bounds::Int(y)) => Bounds::Int(x.join(y)),
        (Bounds::Float(x), Bounds::Float(y)) => {
            Floats::around([x.low, x.high, y.low, y.high]).map_or(Bounds::Unknown, Bounds::Float)
        }
        _ => Bounds::Unknown,
    }
}

/// The range of a `ty` in `range`, once its sign bit is cleared.
fn without_sign(range: Range, ty: Type) -> Range {
    let sign = i128::from(ty.sign_bit());
    let bits = range.unsigned;
    let has_one_sign = bits.low & sign == bits.high & sign;
    Range::wrapping(
        ty,
        if has_one_sign { interval(bits.low & !sign, bits.high & !sign) } else { interval(0, sign - 1) },
    )
}
