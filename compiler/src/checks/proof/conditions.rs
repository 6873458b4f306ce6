//! Turns a condition whose outcome is known into facts, and proves the outcome of a comparison.

use vulp_ir::IntPredicate::{self, *};
use vulp_ir::{Function, OpKind, Value};

use super::integers::{Integers, Sign, is_tracked};
use super::needs::Needs;
use super::prover::Conditional;

/// The most parts that a condition is taken apart into.
const MAX_PARTS: usize = 32;

/// `left predicate right`, where the predicate is neither `>` nor `>=`.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub predicate: IntPredicate,
    pub left: Value,
    pub right: Value,
}

impl Comparison {
    /// What holds where `condition` has this outcome, if it compares two integers.
    pub(super) fn of(kernel: &Function, condition: Value, holds: bool) -> Option<Self> {
        let (predicate, left, right) = kernel.comparison(condition)?;
        let predicate = if holds { predicate } else { predicate.negated() };
        is_tracked(kernel.ty(left)).then(|| match predicate {
            Sgt | Sge | Ugt | Uge => Self { predicate: predicate.swapped(), left: right, right: left },
            _ => Self { predicate, left, right },
        })
    }
}

/// `condition` and those of its parts whose outcomes follow from its own, each with that outcome.
pub(in crate::checks) fn parts_of(kernel: &Function, condition: Value, holds: bool) -> Vec<(Value, bool)> {
    let mut parts = vec![(condition, holds)];
    for next in 0..MAX_PARTS {
        let Some(&(condition, holds)) = parts.get(next) else { break };
        let (operands, operands_hold) = kernel.implied_by(condition, holds);
        parts.extend(operands.iter().map(|&operand| (operand, operands_hold)));

        // `a && b` may be a branch or a select, one of whose arms cannot give this outcome.
        let Some(op) = kernel.definition(condition) else { continue };
        let arms = match op.kind {
            OpKind::If => op.sources(condition),
            OpKind::Select => op.operands[1..].to_vec(),
            _ => continue,
        };
        if let Some(ruled_out) = arms.iter().position(|&arm| kernel.constant_bits(arm) == Some((!holds).into())) {
            parts.push((op.operands[0], ruled_out == 1));
            parts.push((arms[1 - ruled_out], holds));
        }
    }
    parts
}

impl Integers<'_> {
    /// The facts that hold where `condition` has this outcome.
    pub(super) fn facts_of(&mut self, condition: Value, holds: bool) -> Vec<Conditional> {
        // In `x > 0 && x - 1 < n`, the first part shows that the second does not wrap. So they go in the kernel's order.
        let mut parts = parts_of(self.kernel, condition, holds);
        parts.sort();
        parts.dedup();

        let mut facts = Vec::new();
        let mark = self.prover.mark();
        for (part, holds) in parts {
            let Some(comparison) = Comparison::of(self.kernel, part, holds) else { continue };
            let new_facts = self.facts_of_comparison(comparison).unwrap_or_default();
            self.prover.assume(&new_facts);
            facts.extend(new_facts);
        }
        self.prover.forget(mark);
        facts
    }

    fn facts_of_comparison(&mut self, comparison: Comparison) -> Option<Vec<Conditional>> {
        let sign = Sign::when(comparison.predicate.is_signed());
        let left = self.read(comparison.left, sign)?;
        let right = self.read(comparison.right, sign)?;
        let mut facts = self.statements(comparison.predicate, &left, &right)?;
        if comparison.predicate == Ne {
            // A number that is known to be no more than the other is then less.
            let mut is_less = |left, right| {
                let needs = self.proved(&self.at_most(left, right)?)?;
                Some(Conditional { needs, ..self.below(left, right)? })
            };
            facts.extend(is_less(&left, &right));
            facts.extend(is_less(&right, &left));
        }
        if matches!(comparison.predicate, Ult | Ule) && left.polynomial != self.wrapping(comparison.left).polynomial {
            facts.extend(self.facts_of_wrapped(comparison, &right).unwrap_or_default());
        }
        Some(facts)
    }

    /// `x.wrapping_sub(1) < n` tests both ends at once, since a negative number reads as more than any small `n`.
    fn facts_of_wrapped(&mut self, comparison: Comparison, right: &Conditional) -> Option<Vec<Conditional>> {
        let half = i128::from(self.kernel.ty(comparison.left).sign_bit());
        let left = self.exact(comparison.left, Sign::Signed)?;
        let is_small = self.proved(&self.below(right, &half.into())?)?;
        let left = Conditional { needs: is_small.and(&left.needs, &self.prover.symbols)?, ..left };
        let mut facts = self.statements(comparison.predicate, &left, right)?;
        facts.push(left);
        Some(facts)
    }

    /// The inequalities that a comparison stands for. `!=` has none.
    fn statements(&self, predicate: IntPredicate, left: &Conditional, right: &Conditional) -> Option<Vec<Conditional>> {
        Some(match predicate {
            Ult | Slt => vec![self.below(left, right)?],
            Ule | Sle => vec![self.at_most(left, right)?],
            Eq => vec![self.at_most(left, right)?, self.at_most(right, left)?],
            _ => Vec::new(),
        })
    }

    /// What it takes for `condition` to have this outcome, if it is a check that has been proved, or two together.
    pub(super) fn settled(&self, condition: Value, holds: bool) -> Option<Needs> {
        let Some(&[left, right]) = self.kernel.operands_of(condition, OpKind::AndI).filter(|_| holds) else {
            return self.decided.get(&(condition, holds)).cloned();
        };
        let left = self.decided.get(&(left, true))?;
        left.clone().and(self.decided.get(&(right, true))?, &self.prover.symbols)
    }

    /// What it takes for `comparison` to hold here.
    pub(super) fn prove(&mut self, comparison: Comparison) -> Option<Needs> {
        let sign = Sign::when(comparison.predicate.is_signed());
        let left = self.read(comparison.left, sign)?;
        let right = self.read(comparison.right, sign)?;
        if comparison.predicate == Ne {
            let orders = [self.below(&left, &right)?, self.below(&right, &left)?];
            let alternatives = Vec::from_iter(orders.iter().filter_map(|order| self.proved(order)));
            return Needs::any_of(&alternatives, &self.prover.symbols);
        }

        let mut needs = Needs::default();
        for statement in self.statements(comparison.predicate, &left, &right)? {
            needs = needs.and(&self.proved(&statement)?, &self.prover.symbols)?;
        }
        Some(needs)
    }
}
