//! Walks a kernel, and tries to prove what would make each op cheaper.

use std::ops::Range;

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Function, IntPredicate, Op, Region, Type, Value};

use super::conditions::{Comparison, parts_of};
use super::integers::{Integers, Sign, is_tracked};
use super::needs::Needs;
use super::polynomial::Polynomial;
use super::prover::Conditional;
use super::symbols::Symbols;
use crate::checks::narrow_source;
use crate::regions::OpKey;

/// The longest step of a loop that is followed, which reads the same with a sign or without.
const MAX_STEP: u64 = 1 << 16;

/// What is true of an op in a launch that meets some needs.
#[derive(Clone, Copy)]
pub(super) enum Finding {
    /// It is a comparison, and has this outcome.
    Decided(bool),
    /// The [numbers that it reads](read_operands) fit 32 bits.
    Narrow,
}

pub(super) struct Claim {
    pub op: OpKey,
    pub finding: Finding,
    pub needs: Needs,
    /// The innermost arm of a branch that holds it, as the claims that were made in that arm.
    pub arm: Range<usize>,
}

/// The claims about a kernel in the order of its ops, and the symbols in their needs.
pub(super) fn claims_of(kernel: &Function) -> (Vec<Claim>, Symbols) {
    let mut walk = Walk { integers: Integers::new(kernel), expected: expected_outcomes(kernel), claims: Vec::new() };
    walk.arm(&kernel.body, &[]);
    (walk.claims, walk.integers.prover.symbols)
}

/// The operands that `op` reads as numbers, if it would be cheaper with those in 32 bits.
pub(super) fn read_operands(op: &Op) -> Range<usize> {
    match op.kind {
        CmpI | DivUI | DivSI | RemUI | RemSI | MinUI | MaxUI | For => 0..2,
        ShrUI | UIToFP => 0..1,
        // The index that it reports.
        Assert => 1..op.operands.len().min(2),
        _ => 0..0,
    }
}

/// The outcome of each comparison that is a check, in a launch that does not fail.
///
/// Others could be decided too, but then a kernel would be compiled again whenever an argument steers it another way.
fn expected_outcomes(kernel: &Function) -> FxHashMap<Value, bool> {
    let is_length = |mut value| loop {
        match kernel.definition(value) {
            Some(op) if op.kind == Dim => return true,
            Some(op) if matches!(op.kind, ExtUI | IndexCastUI | DivUI | ShrUI) => value = op.operands[0],
            _ => return false,
        }
    };
    let is_ordering = |value| matches!(kernel.comparison(value), Some((IntPredicate::Ult | IntPredicate::Ule, ..)));

    let mut expected = FxHashMap::default();
    for op in kernel.all_ops() {
        match (op.kind, &op.operands[..]) {
            (Assert, &[condition, ..]) => expected.extend(parts_of(kernel, condition, true)),
            // An index that is out of bounds becomes 0.
            (Select, &[condition, _, zero])
                if kernel.ty(zero) == Type::I32 && kernel.constant_bits(zero) == Some(0) =>
            {
                expected.extend(parts_of(kernel, condition, true).into_iter().filter(|&(part, _)| is_ordering(part)));
            }
            // The kernel's own test of an index against a length.
            (CmpI, &[left, right]) if is_ordering(op.results[0]) && is_length(left) != is_length(right) => {
                expected.insert(op.results[0], is_length(right));
            }
            _ => {}
        }
    }
    expected
}

struct Walk<'a> {
    integers: Integers<'a>,
    expected: FxHashMap<Value, bool>,
    claims: Vec<Claim>,
}

impl Walk<'_> {
    /// Walks a region that may not run at all.
    fn arm(&mut self, region: &Region, facts: &[Conditional]) {
        let first = self.claims.len();
        let mark = self.integers.prover.mark();
        self.integers.prover.assume(facts);
        self.ops(region);
        self.integers.prover.forget(mark);

        let arm = first..self.claims.len();
        for claim in self.claims[first..].iter_mut().filter(|claim| claim.arm.is_empty()) {
            claim.arm = arm.clone();
        }
    }

    fn ops(&mut self, region: &Region) {
        let kernel = self.integers.kernel;
        self.integers.declare(&region.arguments);
        for op in kernel.ops_in(region) {
            if let Some((finding, needs)) = self.decided(op).or_else(|| self.narrow(op)) {
                self.claims.push(Claim { op, finding, needs, arm: 0..0 });
            }
            match (op.kind, &op.regions[..]) {
                (If, arms) => self.branch(op.operands[0], arms),
                (For, [body]) => self.counted_loop(op, body),
                (While, [test, body]) => self.while_loop(test, body),
                (_, []) if op.results.len() == 1 => self.integers.define(op),
                (_, regions) => regions.iter().for_each(|region| self.arm(region, &[])),
            }
            self.integers.declare(&op.results);
        }
    }

    fn branch(&mut self, condition: Value, arms: &[Region]) {
        let kernel = self.integers.kernel;
        let facts = [true, false].map(|holds| self.integers.facts_of(condition, holds));
        for (part, _) in [true, false].into_iter().flat_map(|holds| parts_of(kernel, condition, holds)) {
            if let Some((predicate, left, right)) = kernel.comparison(part)
                && !predicate.is_signed()
            {
                self.integers.prefer_symbol(left);
                self.integers.prefer_symbol(right);
            }
        }
        for (arm, facts) in arms.iter().zip(facts) {
            self.arm(arm, &facts);
        }
    }

    fn decided(&mut self, op: &Op) -> Option<(Finding, Needs)> {
        let condition = *op.results.first()?;
        let holds = *self.expected.get(&condition)?;
        let needs = self.integers.prove(Comparison::of(self.integers.kernel, condition, holds)?)?;
        self.integers.decided.insert((condition, holds), needs.clone());
        Some((Finding::Decided(holds), needs))
    }

    fn narrow(&mut self, op: &Op) -> Option<(Finding, Needs)> {
        let kernel = self.integers.kernel;
        let is_wide = |&&value: &&Value| kernel.ty(value) == Type::I64 && narrow_source(kernel, value).is_none();
        let mut wide = op.operands[read_operands(op)].iter().filter(is_wide).peekable();
        wide.peek()?;
        // What a check reports needs no premise of its own, if some launch proves the check.
        if op.kind == Assert && self.integers.settled(op.operands[0], true).is_some() {
            return None;
        }

        let mut needs = Needs::default();
        for &operand in wide {
            let number = self.integers.wrapping(operand);
            let fits = self.integers.within(&number, 0, u32::MAX.into())?;
            needs = needs.and(&fits, &self.integers.prover.symbols)?;
        }
        Some((Finding::Narrow, needs))
    }

    fn counted_loop(&mut self, op: &Op, body: &Region) {
        let mark = self.integers.prover.mark();
        if let Some(counter) = self.counter_of(op) {
            self.integers.set(body.arguments[0], counter);
        }
        self.ops(body);
        self.integers.prover.forget(mark);
    }

    /// The counter of an `scf.for`, as `start + trip * step` with a new symbol for the trip.
    fn counter_of(&mut self, op: &Op) -> Option<Conditional> {
        let integers = &mut self.integers;
        let ty = Some(integers.kernel.ty(op.operands[0])).filter(|ty| matches!(ty, Type::I32 | Type::I64))?;
        let step = integers.kernel.constant_bits(op.operands[2]).filter(|step| (1..=MAX_STEP).contains(step))?;
        let step = i128::from(step);
        let sign = Sign::when(op.attr != Attr::Unsigned);
        let start = integers.read(op.operands[0], sign)?;
        let mut end = integers.read(op.operands[1], sign)?;
        // The last step must not wrap round to below the end.
        if step > 1 {
            let (least, most) = sign.range(ty);
            end.needs = integers.within(&end, least, most + 1 - step)?;
        }

        let trip = integers.prover.symbols.varying(ty.mask().into());
        let distance = Polynomial::from(trip).times(&step.into())?;
        let counter = integers.combine(&start, &end, |start, _| Some(start.plus(&distance)))?;
        let fact = integers.below(&counter, &end)?;
        integers.prover.bound(trip, fact);
        Some(counter)
    }

    fn while_loop(&mut self, test: &Region, body: &Region) {
        let mark = self.integers.prover.mark();
        self.ops(test);
        for (&argument, &passed) in body.arguments.iter().zip(&test.yields[1..]) {
            if is_tracked(self.integers.kernel.ty(passed)) {
                let polynomial = self.integers.wrapping(passed);
                self.integers.set(argument, polynomial);
            }
        }
        let facts = self.integers.facts_of(test.yields[0], true);
        self.arm(body, &facts);
        self.integers.prover.forget(mark);
    }
}
