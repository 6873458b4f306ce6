//! Finds what a launch must be like for a polynomial never to be negative.
//!
//! It takes the varying symbols out one by one, the latest first, as Fourier–Motzkin elimination does. Where the
//! polynomial falls as a symbol grows, an upper bound stands in for the symbol, and otherwise a lower one. What is left
//! has only given symbols, so the host can test it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::needs::Needs;
use super::polynomial::{Polynomial, Symbol};
use super::symbols::Symbols;

/// How many symbols one proof may take out, over all the ways that it tries.
const STEPS_PER_PROOF: u32 = 200;
/// The same for a whole kernel.
const STEPS_PER_KERNEL: u32 = 20_000;
/// How many of a symbol's facts are tried, the newest first.
const MAX_FACTS: usize = 6;

/// A polynomial that says something only in a launch which meets its needs. As a *fact*, it says that it is not
/// negative.
#[derive(Clone, Default)]
pub(super) struct Conditional {
    pub polynomial: Polynomial,
    pub needs: Needs,
}

impl<T: Into<Polynomial>> From<T> for Conditional {
    fn from(polynomial: T) -> Self {
        Self { polynomial: polynomial.into(), needs: Needs::default() }
    }
}

/// One of the values that a symbol is chosen from, and the facts that hold where it is the one.
pub(super) struct Case {
    pub value: Conditional,
    pub facts: Vec<Conditional>,
    /// What it takes for it never to be the one, if that is known.
    pub ruled_out_by: Option<Needs>,
}

#[derive(Default)]
pub(super) struct Prover {
    pub symbols: Symbols,
    /// The facts that may bound each symbol, at the point of the kernel that has been reached.
    facts: FxHashMap<Symbol, Vec<Rc<Conditional>>>,
    /// The symbol under which each was filed, in order, so that leaving a region can take them out again.
    filed: Vec<Symbol>,
    cases: FxHashMap<Symbol, Rc<[Case]>>,
    /// The facts on the way to the present step. Using one again could go round in a circle.
    in_use: Vec<Rc<Conditional>>,
    steps_taken: u32,
    last_step: u32,
}

impl Prover {
    /// For [`forget`](Self::forget).
    pub(super) fn mark(&self) -> usize {
        self.filed.len()
    }

    /// Drops the facts that have come since `mark`.
    pub(super) fn forget(&mut self, mark: usize) {
        for symbol in self.filed.drain(mark..) {
            self.facts.entry(symbol).or_default().pop();
        }
    }

    /// Adds facts, each as a bound on every symbol in it.
    pub(super) fn assume(&mut self, facts: &[Conditional]) {
        for fact in facts {
            let mut symbols = Vec::from_iter(self.symbols.varying_in(&fact.polynomial));
            symbols.sort();
            symbols.dedup();
            let fact = Rc::new(fact.clone());
            for symbol in symbols {
                self.bound(symbol, fact.clone());
            }
        }
    }

    /// Adds a fact as a bound on `symbol` alone. That suits what defines it, which says nothing new of the others.
    pub(super) fn bound(&mut self, symbol: Symbol, fact: impl Into<Rc<Conditional>>) {
        self.facts.entry(symbol).or_default().push(fact.into());
        self.filed.push(symbol);
    }

    /// Notes that `symbol` always equals one of `cases`.
    pub(super) fn choose(&mut self, symbol: Symbol, cases: Vec<Case>) {
        self.cases.insert(symbol, cases.into());
    }

    /// A bound on `symbol` in given symbols, if a fact is as plain as that.
    pub(super) fn given_upper_bound(&self, symbol: Symbol) -> Option<Conditional> {
        self.facts.get(&symbol)?.iter().rev().find_map(|fact| {
            let polynomial = fact.polynomial.plus(&symbol.into());
            self.symbols.is_given(&polynomial).then(|| Conditional { polynomial, needs: fact.needs.clone() })
        })
    }

    /// What it takes for `polynomial` not to be negative here. `None` if no proof is found.
    pub(super) fn non_negative(&mut self, polynomial: &Polynomial) -> Option<Needs> {
        self.last_step = STEPS_PER_KERNEL.min(self.steps_taken + STEPS_PER_PROOF);
        self.search(polynomial)
    }

    fn search(&mut self, polynomial: &Polynomial) -> Option<Needs> {
        if self.symbols.is_non_negative(polynomial) {
            return Some(Needs::default());
        }
        let Some(symbol) = self.symbols.varying_in(polynomial).max() else {
            return Needs::non_negative(polynomial.clone(), &self.symbols);
        };
        if self.steps_taken >= self.last_step {
            return None;
        }
        self.steps_taken += 1;

        let mut alternatives = Vec::from_iter(self.by_bounds(polynomial, symbol));
        if !alternatives.iter().any(Needs::is_empty) {
            alternatives.extend(self.by_cases(polynomial, symbol));
        }
        Needs::any_of(&alternatives, &self.symbols)
    }

    /// Tries each bound on `symbol` that is on the side where `polynomial` is least.
    fn by_bounds(&mut self, polynomial: &Polynomial, symbol: Symbol) -> Option<Needs> {
        let slope = polynomial.slope(symbol)?;
        let rises = slope.leads_positive();
        let magnitude = if rises { slope } else { slope.negated() };
        let keeps_its_sign = self.search(&magnitude)?;

        let mut alternatives = Vec::new();
        for (fact, step) in self.bounds_on(symbol, rises) {
            self.in_use.push(fact.clone());
            alternatives.extend(self.by_fact(polynomial, &magnitude, &fact, &step));
            self.in_use.pop();
            if alternatives.last().is_some_and(Needs::is_empty) {
                return Some(keeps_its_sign);
            }
        }

        // The end of the symbol's own range. As an upper bound it is so loose that it is only a last resort.
        if rises || alternatives.is_empty() {
            let end = if rises { 0 } else { self.symbols.most(symbol) };
            alternatives.extend(polynomial.with(symbol, &end.into()).and_then(|rest| self.search(&rest)));
        }
        Needs::any_of(&alternatives, &self.symbols)?.and(&keeps_its_sign, &self.symbols)
    }

    /// The facts that bound `symbol` from below, or from above, each with the magnitude of its slope.
    fn bounds_on(&self, symbol: Symbol, from_below: bool) -> Vec<(Rc<Conditional>, Polynomial)> {
        let is_free = |fact: &&Rc<Conditional>| !self.in_use.iter().any(|used| Rc::ptr_eq(used, fact));
        let with_step = |fact: &Rc<Conditional>| {
            let slope = fact.polynomial.slope(symbol)?;
            let step = if from_below { slope } else { slope.negated() };
            step.leads_positive().then(|| (fact.clone(), step))
        };
        let facts = self.facts.get(&symbol).into_iter().flatten().rev();
        facts.filter(is_free).filter_map(with_step).take(MAX_FACTS).collect()
    }

    /// Cancels a symbol between `polynomial` and `fact`. Their slopes have one sign, and the sizes `magnitude` and `step`.
    fn by_fact(
        &mut self,
        polynomial: &Polynomial,
        magnitude: &Polynomial,
        fact: &Conditional,
        step: &Polynomial,
    ) -> Option<Needs> {
        let mut needs = fact.needs.clone();
        // A constant step leaves the ratio the sign of `magnitude`, which is known.
        let keeps_sign = |ratio: &Polynomial| step.as_constant().is_some() || self.symbols.is_non_negative(ratio);
        let ratio = magnitude.over(step).filter(keeps_sign);
        let rest = match ratio {
            Some(ratio) => polynomial.minus(&ratio.times(&fact.polynomial)?),
            // A whole number is not negative if its product with a positive `step` is above `-step`.
            None => {
                let slack = step.clone().plus_constant(-1);
                needs = needs.and(&self.search(&slack)?, &self.symbols)?;
                step.times(polynomial)?.minus(&magnitude.times(&fact.polynomial)?).plus(&slack)
            }
        };
        self.search(&rest.if_small()?)?.and(&needs, &self.symbols)
    }

    /// Proves it for each value that `symbol` is chosen from.
    fn by_cases(&mut self, polynomial: &Polynomial, symbol: Symbol) -> Option<Needs> {
        let cases = self.cases.get(&symbol)?.clone();
        let mut needs = Needs::default();
        for case in &*cases {
            let mut alternatives = Vec::from_iter(self.in_case(polynomial, symbol, case));
            // A launch may also rule the case out.
            alternatives.extend(case.ruled_out_by.clone());
            for fact in &case.facts {
                if self.symbols.is_given(&fact.polynomial) {
                    let is_false = self.search(&fact.polynomial.negated().plus_constant(-1));
                    alternatives.extend(is_false.and_then(|needs| needs.and(&fact.needs, &self.symbols)));
                }
            }
            needs = needs.and(&Needs::any_of(&alternatives, &self.symbols)?, &self.symbols)?;
        }
        Some(needs)
    }

    fn in_case(&mut self, polynomial: &Polynomial, symbol: Symbol, case: &Case) -> Option<Needs> {
        let chosen = polynomial.with(symbol, &case.value.polynomial)?;
        let mark = self.mark();
        self.assume(&case.facts);
        let needs = self.search(&chosen);
        self.forget(mark);
        needs?.and(&case.value.needs, &self.symbols)
    }
}
