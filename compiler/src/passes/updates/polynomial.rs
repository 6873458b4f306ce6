//! Integers as sums of products, so that two indices can be compared.
//!
//! The arithmetic is modulo 2^32, in which conversions between 32 and 64 bits change nothing. A position is below 2^31, so
//! two positions are equal just if they are equal modulo 2^32.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::OpKind::*;
use crate::ir::{Function, Op, Region, Value};

/// Past these, a value is taken as a whole.
const MAX_TERMS: usize = 16;
const MAX_DEGREE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Factor {
    /// A value that is no sum or product.
    Value(Value),
    /// How many rounds the loop with this counter has done.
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

    fn times(&self, other: &Self) -> Self {
        self.terms().flat_map(|left| other.terms().map(move |right| left.times(&right))).collect()
    }

    fn is_small(&self) -> bool {
        self.0.len() <= MAX_TERMS && self.0.keys().all(|factors| factors.len() <= MAX_DEGREE)
    }
}

/// The polynomial of each integer of a kernel, in an invocation that has not failed.
#[derive(Default)]
pub(super) struct Polynomials(FxHashMap<Value, Polynomial>);

impl Polynomials {
    pub(super) fn of(kernel: &Function) -> Self {
        let mut this = Self::default();
        this.add_region(kernel, &kernel.body, &mut vec![false; kernel.value_count()]);
        this
    }

    pub(super) fn get(&self, value: Value) -> Polynomial {
        self.0.get(&value).cloned().unwrap_or_else(|| Factor::Value(value).into())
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
                self.0.insert(counter, self.get(op.operands[0]).plus(&distance));
            }
            op.regions.iter().for_each(|inner| self.add_region(kernel, inner, asserted));
            if let Some(polynomial) = self.of_result(kernel, op, asserted).filter(Polynomial::is_small) {
                self.0.insert(op.results[0], polynomial);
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
