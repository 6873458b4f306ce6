//! Carries an index through a loop in 32 bits, where each trip checks it, as it does the depth of a stack, or where the
//! loop's own test compares it with a length.
//!
//! Such an index fits unless its invocation has failed, and what that computes afterwards does not matter.

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::{Builder, Copier, Function, IntPredicate, Op, Region, Result, Rewrite, Type, Value, Values, rewrite};

use super::proof::parts_of;
use super::{base_and_offset, leaves_room, narrow_source, resized};
use crate::regions::OpKey;

/// How many branches and selects a value is followed through.
const MAX_DEPTH: u32 = 8;

/// `None` if no loop carries one.
pub(crate) fn narrow_loop_state(kernel: &Function) -> Result<Option<Function>> {
    // An invocation that has failed must still make every trip that leads to a barrier.
    if kernel.contains(Barrier) {
        return Ok(None);
    }
    let mut loops = FxHashMap::default();
    for op in kernel.all_ops().filter(|op| op.kind == While) {
        let slots = Vec::from_iter((0..op.operands.len()).filter(|&slot| stays_narrow(kernel, op, slot)));
        if !slots.is_empty() {
            loops.insert(op as OpKey, slots);
        }
    }
    if loops.is_empty() {
        return Ok(None);
    }
    rewrite(kernel, &mut Narrower(loops)).map(Some)
}

/// Whether this part of an `scf.while`'s state is an `i64` that starts each trip within 32 bits.
fn stays_narrow(kernel: &Function, looping: &Op, slot: usize) -> bool {
    let start = looping.operands[slot];
    if kernel.ty(start) != Type::I64 || narrow_source(kernel, start).is_none() {
        return false;
    }
    let body = &looping.regions[1];
    let mut trip = Trip { kernel, looping, slot, passed: Vec::new() };
    trip.pass_checks_of(&looping.regions[0]);
    trip.pass_test();
    trip.fits_after(body, body.yields[slot], 0)
}

/// One way through a loop's regions.
struct Trip<'a> {
    kernel: &'a Function,
    looping: &'a Op,
    slot: usize,
    /// The index and the length of each check on that way.
    passed: Vec<(Value, Value)>,
}

impl Trip<'_> {
    fn pass_checks_of(&mut self, region: &Region) {
        for op in self.kernel.ops_in(region).filter(|op| op.kind == Assert) {
            if let Some((IntPredicate::Ult, index, length)) = self.kernel.comparison(op.operands[0])
                && let Some(length) = narrow_source(self.kernel, length)
            {
                self.passed.push((index, length));
            }
        }
    }

    /// The body runs only if the loop's test holds, so that is as good as a check of what it hands on.
    fn pass_test(&mut self) {
        let [test, body] = &self.looping.regions[..] else { unreachable!("an `scf.while` has two regions") };
        for (part, holds) in parts_of(self.kernel, test.yields[0], true) {
            if let (Some((IntPredicate::Ult, index, length)), true) = (self.kernel.comparison(part), holds)
                && let Some(length) = narrow_source(self.kernel, length)
                && let Some(position) = test.yields[1..].iter().position(|&handed_on| handed_on == index)
            {
                self.passed.push((body.arguments[position], length));
            }
        }
    }

    /// Whether `value` fits once `region` has run with no failure.
    fn fits_after(&mut self, region: &Region, value: Value, depth: u32) -> bool {
        let before = self.passed.len();
        self.pass_checks_of(region);
        let fits = self.fits(value, depth + 1);
        self.passed.truncate(before);
        fits
    }

    fn fits(&mut self, value: Value, depth: u32) -> bool {
        let kernel = self.kernel;
        let [test, body] = &self.looping.regions[..] else { unreachable!("an `scf.while` has two regions") };
        if value == test.arguments[self.slot] || narrow_source(kernel, value).is_some() || self.is_checked(value) {
            return true;
        }
        if depth > MAX_DEPTH {
            return false;
        }
        if let Some(position) = body.arguments.iter().position(|&argument| argument == value) {
            return self.fits(test.yields[1 + position], depth + 1);
        }
        match kernel.definition(value) {
            Some(op) if op.kind == Select => op.operands[1..].iter().all(|&choice| self.fits(choice, depth + 1)),
            Some(op) if op.kind == If => {
                op.regions.iter().zip(op.sources(value)).all(|(arm, source)| self.fits_after(arm, source, depth))
            }
            _ => false,
        }
    }

    /// Whether `value` is an index that has passed its check, or is a little past one.
    fn is_checked(&self, value: Value) -> bool {
        let kernel = self.kernel;
        let (base, offset) = base_and_offset(kernel, value);
        self.passed.iter().any(|&(index, length)| {
            let (checked_base, checked_offset) = base_and_offset(kernel, index);
            index == value || (checked_base == base && checked_offset <= offset && leaves_room(kernel, length))
        })
    }
}

/// The slots to narrow, of each loop that has any.
struct Narrower(FxHashMap<OpKey, Vec<usize>>);

impl Rewrite for Narrower {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(slots) = self.0.remove(&(op as OpKey)) else { return copier.keep(self, b, op, operands) };
        let [old_test, old_body] = &op.regions[..] else { unreachable!("an `scf.while` has two regions") };
        // The test hands most of its state straight on, to the body and to the loop's results.
        let is_slot = |value: Value| slots.iter().any(|&slot| old_test.arguments[slot] == value);
        let handed_on = Vec::from_iter((0..op.results.len()).filter(|&place| is_slot(old_test.yields[1 + place])));

        let start = resized(b, operands, &slots, Type::I32);
        let test = b.region(&b.types(&start), |b, state| {
            let state = resized(b, state, &slots, Type::I64);
            let outcome = copier.splice(self, b, old_test, &state)?;
            let mut passed = resized(b, &outcome[1..], &handed_on, Type::I32);
            passed.insert(0, outcome[0]);
            Ok(passed)
        })?;
        let types = b.types(&test.yields[1..]);
        let body = b.region(&types, |b, passed| {
            let passed = resized(b, passed, &handed_on, Type::I64);
            let next = copier.splice(self, b, old_body, &passed)?;
            Ok(resized(b, &next, &slots, Type::I32))
        })?;
        copier.locate(b, op);
        let results = b.push(While, &start, op.attr.clone(), &types, vec![test, body]);
        Ok(resized(b, &results, &handed_on, Type::I64))
    }
}
