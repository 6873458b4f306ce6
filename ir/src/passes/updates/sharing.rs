//! Decides from their indices whether the updates of a memref are shared between invocations.
//!
//! | An index is shared if it | As in |
//! | --- | --- |
//! | Comes from data | `counts[bin[i]]` |
//! | Leaves out a part of the invocation's id | `n[0]`, `totals[i / width]` |
//! | Reaches an element of a neighbour | `y[i + k]` in a loop over `k`, or `y[i]` beside `y[i + 1]` |
//!
//! Any other is taken to be the invocation's own, as `c[row * n + j]` is. A mistake toward "shared" costs only time.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::digits::{Digit, find_digits, leaves_a_digit_out};
use super::find::Update;
use super::polynomial::{Factor, Polynomial, Polynomials, Term};
use super::strides::{Axis, Strided};
use crate::OpKind::*;
use crate::{Attr, Form, Function, IntPredicate, Op, Value};

/// Each update is compared with this many before it, so that the time stays linear.
const COMPARED_UPDATES: usize = 64;

pub(super) struct Sharing<'a> {
    kernel: &'a Function,
    polynomials: &'a Polynomials,
    /// Whether each value may differ between invocations that are in the same round of every loop.
    varies: Vec<bool>,
    /// Whether it differs because of data.
    is_data: Vec<bool>,
    digits: FxHashMap<Value, Digit>,
    /// The loop of each region's argument.
    loops: FxHashMap<Value, &'a Op>,
}

impl<'a> Sharing<'a> {
    pub(super) fn of(kernel: &'a Function, polynomials: &'a Polynomials) -> Self {
        let ops = || kernel.walk(&kernel.body);
        let results_of = |is_chosen: &dyn Fn(&Op) -> bool| -> Vec<Value> {
            ops().filter(|op| is_chosen(op)).flat_map(|op| op.results.iter().copied()).collect()
        };
        let written = kernel.written_memrefs();
        let comes_from_others = |op: &Op| match op.kind {
            SubgroupSize | SubgroupCount => false,
            Load => written.contains(&op.operands[0]),
            kind => matches!(kind.form(), Form::Subgroup | Form::Atomic | Form::CompareExchange),
        };
        let varies = kernel.dependents(&results_of(&|op| op.kind == GlobalId || comes_from_others(op)), inputs);
        // An index that is computed in floats, such as a random number's bin, is no more predictable than a loaded one.
        let gives_data = |op: &Op| {
            comes_from_others(op) || (matches!(op.kind, Load | FPToSI | FPToUI) && varies[op.results[0].index()])
        };
        let is_data = kernel.dependents(&results_of(&gives_data), inputs);

        let mut loops = FxHashMap::default();
        for op in ops() {
            loops.extend(op.regions.iter().flat_map(|region| &region.arguments).map(|&argument| (argument, op)));
        }
        let digits = find_digits(kernel, polynomials, &varies);
        Self { kernel, polynomials, varies, is_data, digits, loops }
    }

    /// `updates` are all those of `memref`.
    pub(super) fn is_shared(&self, memref: Value, updates: &[&Update<'_>]) -> bool {
        let group_size = self.kernel.group_size.filter(|_| self.kernel.ty(memref).is_shared());
        if group_size.is_some_and(|size| updates.iter().all(|update| self.is_in_own_column(update.index(), size))) {
            return false;
        }
        let mut in_phase = FxHashMap::<Option<usize>, usize>::default();
        for update in updates {
            *in_phase.entry(update.phase).or_default() += 1;
        }
        // A barrier keeps updates apart only in a workgroup's memory, and a loop may bring any of them together.
        let has_phases = group_size.is_some() && !in_phase.contains_key(&None);
        let is_alone = |update: &Update<'_>| updates.len() == 1 || (has_phases && in_phase[&update.phase] == 1);
        for update in updates {
            let guards = known_conditions(self.kernel, &update.guards);
            let pinned = if is_alone(update) { self.pinned_digits(&guards) } else { Vec::new() };
            if self.is_data[update.index().index()] || self.loses_the_id(update.index(), &guards, pinned, group_size) {
                return true;
            }
        }
        let strided: Vec<Strided> = updates.iter().filter_map(|update| self.strided(update.index())).collect();
        strided.iter().enumerate().any(|(place, own)| {
            let earlier = &strided[place.saturating_sub(COMPARED_UPDATES)..place];
            own.overlaps_itself() || earlier.iter().any(|other| own.overlaps(other))
        })
    }

    /// The digits that have only one value under `guards`, as in `if local_id() == 0`.
    fn pinned_digits(&self, guards: &FxHashMap<Value, bool>) -> Vec<&Digit> {
        let pinned = |(&condition, &holds): (&Value, &bool)| {
            let test = self.kernel.definition(condition).filter(|test| test.kind == CmpI)?;
            let bound = self.kernel.constant_bits(test.operands[1])?;
            let pins = match test.attr {
                Attr::Int(IntPredicate::Eq) => holds,
                Attr::Int(IntPredicate::Ne) => !holds,
                Attr::Int(IntPredicate::Ult) => holds && bound == 1,
                _ => false,
            };
            self.digits.get(&test.operands[0]).filter(|_| pins)
        };
        guards.iter().filter_map(pinned).collect()
    }

    /// Whether `index` is `anything * size + local_id`, which no other invocation of the workgroup can reach.
    fn is_in_own_column(&self, index: Value, size: u32) -> bool {
        let polynomial = self.polynomials.get(index);
        let within_row: Polynomial =
            polynomial.terms().filter(|term| !term.coefficient.unsigned_abs().is_multiple_of(size)).collect();
        let local_id = Digit { low: Term::constant(1), high: Some(Term::constant(size as i32)) };
        within_row.single_term().is_some_and(|term| match term.factors[..] {
            [Factor::Value(value)] => term.coefficient == 1 && self.digits.get(&value) == Some(&local_id),
            _ => false,
        })
    }

    /// Whether what `index` keeps of the id, with `digits`, is too little to tell invocations apart.
    ///
    /// A value that many ids may map to, such as `hash(i) % n` or `i.min(last)`, keeps nothing.
    fn loses_the_id<'s>(
        &'s self,
        index: Value,
        guards: &FxHashMap<Value, bool>,
        mut digits: Vec<&'s Digit>,
        group_size: Option<u32>,
    ) -> bool {
        let mut seen = FxHashSet::default();
        // Each value, and whether it goes into a variable of a loop.
        let mut pending = vec![(index, false)];
        while let Some((value, is_carried)) = pending.pop() {
            if !self.varies[value.index()] || !seen.insert(value) {
                continue;
            }
            if let Some(digit) = self.digits.get(&value) {
                digits.push(digit);
                continue;
            }
            let op = self.kernel.definition(value).unwrap_or_else(|| self.loops[&value]);
            let is_carried = is_carried || (matches!(op.kind, For | While) && !self.polynomials.is_known(value));
            match self.kept_inputs(op, value, guards) {
                Some(inputs) => pending.extend(inputs.into_iter().map(|input| (input, is_carried))),
                // As in `while k >= n { k /= 2 }`, where the first round's digits do not last.
                None if is_carried => return true,
                None => {}
            }
        }
        leaves_a_digit_out(digits, group_size)
    }

    /// The values that `value` is made from, or `None` if it may be the same where those differ.
    fn kept_inputs(&self, op: &Op, value: Value, guards: &FxHashMap<Value, bool>) -> Option<Vec<Value>> {
        let is_digit = |place: usize| self.digits.contains_key(&op.operands[place]);
        match op.kind {
            DivUI | DivSI | RemUI | RemSI | CeilDivUI | CeilDivSI | FloorDivSI | ShrUI | ShrSI => None,
            AndI | MinUI | MinSI | MaxUI | MaxSI | AbsI | CmpI | CmpF | Ctlz | Cttz | CtPop => None,
            TruncI if self.kernel.ty(value).bits() < 32 => None,
            OrI if is_digit(0) && self.kernel.constant_bits(op.operands[1]).is_some() => None,
            Select if self.polynomials.is_known(value) => Some(vec![op.operands[1]]),
            Select | If => {
                let arms = if op.kind == Select { op.operands[1..].to_vec() } else { op.sources(value) };
                let condition = op.operands[0];
                if let Some(&holds) = guards.get(&condition) {
                    return Some(vec![arms[usize::from(!holds)]]);
                }
                let all_vary = arms.iter().all(|arm| self.varies[arm.index()]);
                (all_vary && !self.varies[condition.index()]).then_some(arms)
            }
            For | While if self.polynomials.is_known(value) => {
                let terms = Vec::from_iter(self.polynomials.get(value).terms());
                let factors = terms.iter().flat_map(|term| &term.factors);
                Some(
                    factors.filter(|factor| !matches!(factor, Factor::Round(_))).map(|factor| factor.value()).collect(),
                )
            }
            _ => Some(data_inputs(op, value)),
        }
    }

    /// `None` if something else in `index` varies too.
    fn strided(&self, index: Value) -> Option<Strided> {
        let mut offset = Polynomial::default();
        let mut strides = BTreeMap::<Factor, Polynomial>::new();
        for term in self.polynomials.get(index).terms() {
            let moves = |factor: &&Factor| matches!(factor, Factor::Round(_)) || self.varies[factor.value().index()];
            match term.factors.iter().filter(moves).collect::<Vec<_>>()[..] {
                [] => offset = offset.plus(&term.into()),
                [&factor] => {
                    let stride = strides.entry(factor).or_default();
                    *stride = stride.plus(&term.over(&factor.into())?.into());
                }
                _ => return None,
            }
        }
        let axis = |(factor, stride)| match factor {
            Factor::Value(value) => Some(Axis::of_digit(self.digits.get(&value)?, stride)),
            Factor::Round(counter) => Some(Axis::of_loop(self.rounds(counter), stride)),
            Factor::PowerOfTwo(_) => None,
        };
        Some(Strided { axes: strides.into_iter().map(axis).collect::<Option<_>>()?, offset })
    }

    /// The most rounds that the loop of `counter` has, if its bounds tell.
    fn rounds(&self, counter: Value) -> Option<Polynomial> {
        let op = Some(self.loops[&counter]).filter(|op| is_counter(op, counter))?;
        let [start, step] = [0, 2].map(|bound| self.polynomials.get(op.operands[bound]));
        // It may be cut short, as in `2 * i..(2 * i + 2).min(n)`.
        let ends = self.kernel.operands_of(op.operands[1], MinUI).unwrap_or(&op.operands[1..2]);
        let counts = ends.iter().filter_map(|&end| self.polynomials.get(end).minus(&start).over(&step));
        counts.min_by_key(|count| count.terms().map(|term| term.factors.len()).sum::<usize>())
    }
}

/// The conditions whose values follow from `guards`.
fn known_conditions(kernel: &Function, guards: &[(Value, bool)]) -> FxHashMap<Value, bool> {
    let mut known = FxHashMap::default();
    let mut pending = guards.to_vec();
    while let Some((condition, holds)) = pending.pop() {
        let Some(op) = kernel.definition(condition).filter(|_| known.insert(condition, holds).is_none()) else {
            continue;
        };
        match (op.kind, holds) {
            (AndI, true) | (OrI, false) => pending.extend(op.operands.iter().map(|&operand| (operand, holds))),
            (XorI, _) if kernel.constant_bits(op.operands[1]) == Some(1) => pending.push((op.operands[0], !holds)),
            _ => {}
        }
    }
    known
}

fn is_counter(op: &Op, value: Value) -> bool {
    op.kind == For && op.regions[0].arguments[0] == value
}

/// The values that `value` is computed from.
fn data_inputs(op: &Op, value: Value) -> Vec<Value> {
    if is_counter(op, value) { vec![op.operands[0], op.operands[2]] } else { op.sources(value) }
}

/// Those, and for a result also what chose its arm or ended its loop. Inside a loop, its end decides nothing.
fn inputs(op: &Op, value: Value) -> Vec<Value> {
    if op.results.contains(&value) { op.inputs(value) } else { data_inputs(op, value) }
}
