//! Integers as sums of products, so that two indices can be compared.
//!
//! The arithmetic is modulo 2^32, in which conversions between 32 and 64 bits change nothing. A position is below 2^31, so
//! two positions are equal just if they are equal modulo 2^32.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::OpKind::*;
use crate::{Function, Op, Region, Value};

/// Past these, a value is taken as a whole.
const MAX_TERMS: usize = 16;
const MAX_DEGREE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Factor {
    /// A value that is no sum or product.
    Value(Value),
    /// How many steps this counter of a loop has taken.
    Round(Value),
    /// One, shifted left by this.
    PowerOfTwo(Value),
}

impl Factor {
    pub(super) fn value(self) -> Value {
        let (Self::Value(value) | Self::Round(value) | Self::PowerOfTwo(value)) = self;
        value
    }
}

/// In order, with repeats.
pub(super) type Factors = SmallVec<[Factor; 2]>;

/// A constant times some factors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub coefficient: i32,
    pub factors: Factors,
}

impl Term {
    pub(super) fn constant(coefficient: i32) -> Self {
        Self { coefficient, factors: Factors::new() }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let mut factors: Factors = self.factors.iter().chain(&other.factors).copied().collect();
        factors.sort();
        Self { coefficient: self.coefficient.wrapping_mul(other.coefficient), factors }
    }

    /// The quotient, if it is a whole number whatever the factors are.
    pub(super) fn over(&self, divisor: &Self) -> Option<Self> {
        let mut factors = self.factors.clone();
        for factor in &divisor.factors {
            factors.remove(factors.iter().position(|own| own == factor)?);
        }
        let is_whole = self.coefficient.checked_rem(divisor.coefficient)? == 0;
        is_whole.then(|| Self { coefficient: self.coefficient / divisor.coefficient, factors })
    }

    /// Its magnitude, if it is a constant.
    pub(super) fn size(&self) -> Option<u32> {
        self.factors.is_empty().then_some(self.coefficient.unsigned_abs())
    }
}

impl From<Factor> for Term {
    fn from(factor: Factor) -> Self {
        Self { coefficient: 1, factors: [factor][..].into() }
    }
}

/// The coefficient of each product, none of which is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(BTreeMap<Factors, i32>);

impl FromIterator<Term> for Polynomial {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        let mut sum = BTreeMap::<Factors, i32>::new();
        for term in terms {
            let coefficient = sum.entry(term.factors).or_default();
            *coefficient = coefficient.wrapping_add(term.coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}

impl<T: Into<Term>> From<T> for Polynomial {
    fn from(term: T) -> Self {
        Self::from_iter([term.into()])
    }
}

impl Polynomial {
    pub(super) fn terms(&self) -> impl Iterator<Item = Term> {
        self.0.iter().map(|(factors, &coefficient)| Term { coefficient, factors: factors.clone() })
    }

    /// Its term, if it has just one.
    pub(super) fn single_term(&self) -> Option<Term> {
        self.terms().next().filter(|_| self.0.len() == 1)
    }

    /// Its other terms, and its constant one.
    pub(super) fn split_constant(mut self) -> (Self, i32) {
        let constant = self.0.remove(&Factors::new()).unwrap_or(0);
        (self, constant)
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        self.terms().chain(other.terms()).collect()
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(&Term::constant(-1).into()))
    }

    /// The quotient, if it is whole whatever the factors are. Dividing by a sum gives only a single term.
    pub(super) fn over(&self, divisor: &Self) -> Option<Self> {
        if let Some(divisor) = divisor.single_term() {
            return self.terms().map(|term| term.over(&divisor)).collect();
        }
        let quotient = Self::from(self.terms().last()?.over(&divisor.terms().last()?)?);
        (quotient.times(divisor) == *self).then_some(quotient)
    }

    /// Whether it is above 0 wherever its factors are.
    pub(super) fn is_positive(&self) -> bool {
        !self.0.is_empty() && self.0.values().all(|&coefficient| coefficient > 0)
    }

    /// Its negation, if that is positive.
    pub(super) fn abs(self) -> Self {
        Some(Self::default().minus(&self)).filter(Self::is_positive).unwrap_or(self)
    }

    fn times(&self, other: &Self) -> Self {
        self.terms().flat_map(|left| other.terms().map(move |right| left.times(&right))).collect()
    }

    fn is_small(&self) -> bool {
        self.0.len() <= MAX_TERMS && self.0.keys().all(|factors| factors.len() <= MAX_DEGREE)
    }
}

/// The polynomial of each integer of a kernel, in an invocation that has not failed.
#[derive(Default)]
pub(super) struct Polynomials {
    known: FxHashMap<Value, Polynomial>,
    /// What is added in each round to the variables of loops that count by hand.
    steps: FxHashMap<Value, Polynomial>,
}

impl Polynomials {
    pub(super) fn of(kernel: &Function) -> Self {
        let with_steps = |steps| {
            let mut this = Self { known: FxHashMap::default(), steps };
            this.add_region(kernel, &kernel.body, &mut vec![false; kernel.value_count()]);
            this
        };
        // A variable's step shows only at the end of its loop, so that takes a second pass.
        let first = with_steps(FxHashMap::default());
        let variables = kernel.walk(&kernel.body).flat_map(loop_variables);
        let steps = variables.filter_map(|variable| Some((variable.current, first.step(kernel, variable)?)));
        let steps: FxHashMap<_, _> = steps.collect();
        if steps.is_empty() { first } else { with_steps(steps) }
    }

    /// What is added to a loop's variable, in the rounds that change it.
    fn step(&self, kernel: &Function, variable: LoopVariable) -> Option<Polynomial> {
        let mut pending = vec![variable.next];
        for _ in 0..MAX_TERMS {
            let value = pending.pop()?;
            match kernel.definition(value) {
                Some(op) if op.kind == Select => pending.extend(&op.operands[1..]),
                Some(op) if op.kind == If => pending.extend(op.sources(value)),
                _ => {
                    let step = self.get(value).minus(&Factor::Value(variable.current).into());
                    let is_own = |term: Term| term.factors.contains(&Factor::Value(variable.current));
                    if step != Polynomial::default() && !step.terms().any(is_own) {
                        return Some(step);
                    }
                }
            }
        }
        None
    }

    /// Whether `value` is written in terms of others. A select is so only if it is a bounds check.
    pub(super) fn is_known(&self, value: Value) -> bool {
        self.known.contains_key(&value)
    }

    pub(super) fn get(&self, value: Value) -> Polynomial {
        self.known.get(&value).cloned().unwrap_or_else(|| Factor::Value(value).into())
    }

    /// `asserted` says which conditions have been asserted on the way here.
    fn add_region(&mut self, kernel: &Function, region: &Region, asserted: &mut [bool]) {
        let mut asserted_here = Vec::new();
        for op in kernel.ops_in(region) {
            if op.kind == Assert && !std::mem::replace(&mut asserted[op.operands[0].index()], true) {
                asserted_here.push(op.operands[0]);
            }
            if op.kind == For && is_wide_integer(kernel, op.operands[0]) {
                let counter = op.regions[0].arguments[0];
                let distance = self.get(op.operands[2]).times(&Factor::Round(counter).into());
                self.known.insert(counter, self.get(op.operands[0]).plus(&distance));
            }
            for variable in loop_variables(op) {
                let Some(step) = self.steps.get(&variable.current) else { continue };
                let distance = step.times(&Factor::Round(variable.current).into());
                self.known.insert(variable.current, self.get(variable.initial).plus(&distance));
            }
            for (place, inner) in op.regions.iter().enumerate() {
                if op.kind == While && place == 1 {
                    // The body takes what the test passes on.
                    for (&argument, &passed) in inner.arguments.iter().zip(&op.regions[0].yields[1..]) {
                        self.known.insert(argument, self.get(passed));
                    }
                }
                self.add_region(kernel, inner, asserted);
            }
            if let Some(polynomial) = self.of_result(kernel, op, asserted).filter(Polynomial::is_small) {
                self.known.insert(op.results[0], polynomial);
            }
        }
        asserted_here.into_iter().for_each(|condition| asserted[condition.index()] = false);
    }

    fn of_result(&self, kernel: &Function, op: &Op, asserted: &[bool]) -> Option<Polynomial> {
        let result = *op.results.first().filter(|&&result| is_wide_integer(kernel, result))?;
        let operand = |place: usize| self.get(op.operands[place]);
        Some(match op.kind {
            Constant => Term::constant(kernel.constant_bits(result)? as i32).into(),
            AddI => operand(0).plus(&operand(1)),
            SubI => operand(0).minus(&operand(1)),
            MulI => operand(0).times(&operand(1)),
            ShlI => operand(0).times(&power_of_two(kernel, op.operands[1])?.into()),
            // A bounds check picks 0 only once it has failed.
            Select if asserted[op.operands[0].index()] => operand(1),
            _ if is_resize(kernel, op) => operand(0),
            _ => return None,
        })
    }
}

/// A value that a loop carries from round to round.
#[derive(Clone, Copy)]
struct LoopVariable {
    initial: Value,
    current: Value,
    next: Value,
}

/// Those of `op`, but for a counter.
fn loop_variables(op: &Op) -> Vec<LoopVariable> {
    let (initial, current, next) = match op.kind {
        For => (&op.operands[3..], &op.regions[0].arguments[1..], &op.regions[0].yields),
        While => (&op.operands[..], &op.regions[0].arguments[..], &op.regions[1].yields),
        _ => return Vec::new(),
    };
    (0..initial.len()).map(|k| LoopVariable { initial: initial[k], current: current[k], next: next[k] }).collect()
}

/// What a shift by `count` multiplies or divides by.
pub(super) fn power_of_two(kernel: &Function, count: Value) -> Option<Term> {
    match kernel.constant_bits(count) {
        Some(count @ ..32) => Some(Term::constant(1 << count)),
        Some(_) => None,
        None => Some(Factor::PowerOfTwo(count).into()),
    }
}

/// Whether `op` converts between integers and keeps their low 32 bits.
pub(super) fn is_resize(kernel: &Function, op: &Op) -> bool {
    matches!(op.kind, ExtUI | ExtSI | TruncI | IndexCast | IndexCastUI)
        && is_wide_integer(kernel, op.operands[0])
        && is_wide_integer(kernel, op.results[0])
}

fn is_wide_integer(kernel: &Function, value: Value) -> bool {
    let ty = kernel.ty(value);
    ty.is_index() || (ty.is_integer() && ty.bits() >= 32)
}
