//! Finds the stores that are updates: they store what was loaded from the same element, combined with other values.

use rustc_hash::FxHashSet;

use super::loads::{Elements, Loads};
use super::polynomial::{Polynomials, alternatives};
use crate::OpKind::{self, *};
use crate::{Form, Function, Op, Region, Span, Type, Value};

/// The most ops between a load and the store of an update. Unpacking, combining and packing take no more.
const MAX_STEPS: usize = 8;

/// Through how many ops two conditions are compared. That covers a reference to one of 256 places.
const MAX_CONDITION_DEPTH: usize = 8;

/// A store of what was loaded from the same element, combined with other values.
pub(super) struct Update<'a> {
    /// One store, or those of the low and the high word of a 64-bit scalar in a buffer of words.
    pub stores: Vec<&'a Op>,
    /// The ops from the old value to the new. Either all are sums and differences, or all but at most one are
    /// conversions.
    pub steps: Vec<Step<'a>>,
    /// The conditions of the branches around it, and which way each went.
    pub conditions: Vec<(Value, bool)>,
    /// How many barriers come before it, unless it is in a loop.
    pub phase: Option<usize>,
}

/// An op that takes the element's value so far.
pub(super) struct Step<'a> {
    pub op: &'a Op,
    /// What the op combines the element with, unless it is a conversion.
    pub other: Option<Value>,
}

impl Update<'_> {
    pub(super) fn memref(&self) -> Value {
        self.stores[0].operands[1]
    }

    pub(super) fn index(&self) -> Value {
        self.stores[0].operands[2]
    }

    pub(super) fn span(&self) -> &Span {
        &self.stores[0].span
    }

    /// Each step that is no conversion, and its other operand. There is none if the element is stored as it was.
    pub(super) fn combinations(&self) -> impl Iterator<Item = (OpKind, Value)> {
        self.steps.iter().filter_map(|step| Some((step.op.kind, step.other?)))
    }
}

/// The stores of a kernel that are updates, or may be. Each list is in order.
#[derive(Default)]
pub(super) struct Found<'a> {
    pub updates: Vec<Update<'a>>,
    /// The stores of what a private array holds, to memory that the kernel reads too. The array may hide an update.
    pub from_arrays: Vec<Update<'a>>,
}

pub(super) fn find_updates<'a>(kernel: &'a Function, polynomials: &Polynomials) -> Found<'a> {
    let mut finder = Finder {
        kernel,
        fresh: Loads::new(kernel, polynomials),
        conditions: Vec::new(),
        barriers: 0,
        loop_depth: 0,
        found: Found::default(),
    };
    finder.visit(&kernel.body);

    let mut found = finder.found;
    let loaded: FxHashSet<Value> = kernel.all_ops().filter(|op| op.kind == Load).map(|op| op.operands[0]).collect();
    found.from_arrays.retain(|store| loaded.contains(&store.memref()));
    found
}

/// Which steps an update may have.
#[derive(Clone, Copy, PartialEq)]
enum Allowed {
    Conversions,
    /// Conversions, and one sum, difference or bitwise op.
    OneCombination,
    /// Any number of sums and differences, as in `y[j] + a - b`.
    Sums,
}

struct Finder<'a, 'p> {
    kernel: &'a Function,
    fresh: Loads<'p>,
    /// As in [`Update`], for the op that is being visited.
    conditions: Vec<(Value, bool)>,
    /// How many barriers have been visited.
    barriers: usize,
    loop_depth: usize,
    found: Found<'a>,
}

impl<'a> Finder<'a, '_> {
    fn visit(&mut self, region: &'a Region) {
        let mut asserted = Vec::new();
        for (position, op) in self.kernel.ops_in(region).enumerate() {
            match op.kind {
                // No other invocation can reach it.
                Store if self.kernel.is_private(op.operands[1]) => {}
                Assert if self.fresh.facts.insert(op.operands[0]) => asserted.push(op.operands[0]),
                Load => self.fresh.add(op),
                Store => {
                    let mut later = region.ops[position + 1..].iter().map(|&id| self.kernel.op(id));
                    let next = later.find(|later| !later.kind.is_pure());
                    let update = next.and_then(|high| self.of_two_words(op, high)).or_else(|| self.of_one_word(op));
                    self.found.updates.extend(update);
                    self.found.from_arrays.extend(self.of_private_array(op));
                    self.fresh.overwrite(op);
                }
                AtomicRmw | CompareExchange => self.fresh.overwrite(op),
                Barrier => {
                    // Others may write after it.
                    self.fresh.forget_all();
                    self.barriers += 1;
                }
                If => self.visit_branch(op),
                For | While => self.visit_loop(op),
                _ => {}
            }
        }
        for condition in asserted {
            self.fresh.facts.remove(&condition);
        }
    }

    fn visit_branch(&mut self, op: &'a Op) {
        // What the first arm writes does not come before the second.
        let kernel = self.kernel;
        let written = |arm| kernel.walk(arm).filter(|inner| inner.kind == Store).map(|store| store.operands[1]);
        let in_first: FxHashSet<Value> = written(&op.regions[0]).collect();
        let in_both: FxHashSet<Value> = written(&op.regions[1]).filter(|memref| in_first.contains(memref)).collect();
        let before = Vec::from_iter(in_both.iter().map(|&memref| (memref, self.fresh.of(memref))));

        self.visit_arm(op, true);
        let mut after_first = Vec::new();
        for (memref, loads) in before {
            after_first.push((memref, self.fresh.replace(memref, loads)));
        }
        self.visit_arm(op, false);
        for (memref, loads) in after_first {
            self.fresh.intersect(memref, &loads);
        }
    }

    fn visit_arm(&mut self, op: &'a Op, holds: bool) {
        let condition = op.operands[0];
        let is_new_fact = holds && self.fresh.facts.insert(condition);
        self.conditions.push((condition, holds));
        self.visit(&op.regions[usize::from(!holds)]);
        self.conditions.pop();
        if is_new_fact {
            self.fresh.facts.remove(&condition);
        }
    }

    fn visit_loop(&mut self, op: &'a Op) {
        // What it does in one iteration comes before the loads and stores of the next.
        for inner in self.kernel.walk_inside(op) {
            match inner.kind {
                Store | AtomicRmw | CompareExchange => _ = self.fresh.replace(inner.operands[1], Elements::default()),
                Barrier => self.fresh.forget_all(),
                _ => {}
            }
        }
        self.loop_depth += 1;
        for region in &op.regions {
            self.visit(region);
        }
        self.loop_depth -= 1;
    }

    fn update(&self, stores: Vec<&'a Op>, steps: Vec<Step<'a>>) -> Update<'a> {
        Update {
            stores,
            steps,
            conditions: self.conditions.clone(),
            phase: (self.loop_depth == 0).then_some(self.barriers),
        }
    }

    /// The update that `store` makes, if it is one.
    fn of_one_word(&self, store: &'a Op) -> Option<Update<'a>> {
        let old = self.fresh.old_value(store)?;
        let new = store.operands[0];
        let is_old = |value| value == old;
        let Some(steps) = self.steps_to(new, &is_old, Allowed::OneCombination, MAX_STEPS) else {
            let sums = self.steps_to(new, &is_old, Allowed::Sums, MAX_STEPS)?;
            return Some(self.update(vec![store], sums));
        };

        let is_possible = if steps.iter().any(|step| step.other.is_some()) {
            // Steps that include conversions are repeated in a loop of compare-and-swap, which needs an integer.
            steps.len() == 1 || matches!(self.kernel.ty(old), Type::I8 | Type::I16 | Type::I32)
        } else {
            steps.is_empty() || self.is_repacked(&steps)
        };
        is_possible.then(|| self.update(vec![store], steps))
    }

    /// `store`, if it stores what was loaded from a private array.
    fn of_private_array(&self, store: &'a Op) -> Option<Update<'a>> {
        let kernel = self.kernel;
        let is_from_array = |value| kernel.operands_of(value, Load).is_some_and(|place| kernel.is_private(place[0]));
        let steps = self.steps_to(store.operands[0], &is_from_array, Allowed::Conversions, MAX_STEPS)?;
        Some(self.update(vec![store], steps))
    }

    /// Whether `steps` only take a `bool` out of its byte and put it back.
    fn is_repacked(&self, steps: &[Step<'_>]) -> bool {
        steps.iter().map(|step| step.op.kind).eq([TruncI, ExtUI]) && self.kernel.ty(steps[1].op.results[0]) == Type::I8
    }

    /// The update that two stores make together, if they store the halves of one 64-bit scalar.
    fn of_two_words(&self, low: &'a Op, high: &'a Op) -> Option<Update<'a>> {
        let kernel = self.kernel;
        if high.kind != Store || high.operands[1] != low.operands[1] || kernel.ty(low.operands[0]) != Type::I32 {
            return None;
        }
        let shifted_by_a_word = |value, kind| {
            let operands = kernel.operands_of(value, kind)?;
            (kernel.constant_bits(operands[1]) == Some(32)).then_some(operands[0])
        };

        // The new value is split as `to_words` does it, and the old one is joined as `from_words` does.
        let new = kernel.operand_of(low.operands[0], TruncI)?;
        if shifted_by_a_word(kernel.operand_of(high.operands[0], TruncI)?, ShrUI)? != new {
            return None;
        }
        let old_words = [Some(self.fresh.old_value(high)?), Some(self.fresh.old_value(low)?)];
        let is_old = |value| {
            let Some(&[upper, lower]) = kernel.operands_of(value, OrI) else { return false };
            let upper = shifted_by_a_word(upper, ShlI).and_then(|wide| kernel.operand_of(wide, ExtUI));
            [upper, kernel.operand_of(lower, ExtUI)] == old_words
        };

        let steps = self.steps_to(new, &is_old, Allowed::OneCombination, MAX_STEPS)?;
        let keeps_width = steps.iter().all(|step| step.other.is_some() || step.op.kind == Bitcast);
        keeps_width.then(|| self.update(vec![low, high], steps))
    }

    /// What `value` is, if it is chosen by a condition whose outcome is known here.
    ///
    /// A reference to one of several places is loaded in one branch, and stored in another on the same condition.
    fn chosen(&self, value: Value) -> Option<Value> {
        let op = self.kernel.definition(value).filter(|op| matches!(op.kind, If | Select))?;
        let is_its_own = |condition| self.are_alike(condition, op.operands[0], MAX_CONDITION_DEPTH);
        let &(_, holds) = self.conditions.iter().find(|known| is_its_own(known.0))?;
        Some(alternatives(op, value)[usize::from(!holds)])
    }

    /// Whether two values are computed alike, as they may be in two branches.
    fn are_alike(&self, a: Value, b: Value, depth: usize) -> bool {
        if a == b {
            return true;
        }
        let (Some(left), Some(right)) = (self.kernel.definition(a), self.kernel.definition(b)) else { return false };
        let is_same_op = left.kind == right.kind && left.attr == right.attr && self.kernel.ty(a) == self.kernel.ty(b);
        let mut operands = left.operands.iter().zip(&right.operands);
        is_same_op
            && matches!(left.kind, Constant | CmpI | AddI | SubI)
            && operands.all(|(&a, &b)| depth > 0 && self.are_alike(a, b, depth - 1))
    }

    /// At most `budget` steps of the `allowed` kinds that make `value` from one that `is_old` picks.
    fn steps_to(
        &self,
        value: Value,
        is_old: &impl Fn(Value) -> bool,
        allowed: Allowed,
        budget: usize,
    ) -> Option<Vec<Step<'a>>> {
        if is_old(value) {
            return Some(Vec::new());
        }
        if let Some(chosen) = self.chosen(value) {
            // An arm may only unpack the element. What it would combine that with is out of the store's sight.
            let budget = if allowed == Allowed::Sums { 0 } else { budget };
            return self.steps_to(chosen, is_old, Allowed::Conversions, budget);
        }
        let budget = budget.checked_sub(1)?;
        let op = self.kernel.definition(value)?;
        let through = |operand: Value, other: Option<Value>| {
            let is_used_up = allowed == Allowed::OneCombination && other.is_some();
            let mut steps =
                self.steps_to(operand, is_old, if is_used_up { Allowed::Conversions } else { allowed }, budget)?;
            steps.push(Step { op, other });
            Some(steps)
        };
        match (op.kind, &op.operands[..]) {
            (kind, &[operand]) if allowed != Allowed::Sums && matches!(kind.form(), Form::Convert(_)) => {
                through(operand, None)
            }
            _ if allowed == Allowed::Conversions => None,
            (AndI | OrI | XorI, _) if allowed == Allowed::Sums => None,
            (SubI | SubF, &[left, right]) => through(left, Some(right)),
            (AddI | AddF | AndI | OrI | XorI, &[left, right]) => {
                through(left, Some(right)).or_else(|| through(right, Some(left)))
            }
            _ => None,
        }
    }
}
