//! Copies a kernel with a test and a rare path for each stretch of arithmetic, and a guard for each other op.
//!
//! ```text
//! p = a * x           trips = a, x or y is tiny, but not zero
//! s = p + y     =>    s = if trips { the same, exactly } else { a * x + y }
//! ```
//!
//! An op comes before the test only if the watch looks at its result. So a stretch need not keep its old values beside its new.
//!
//! Only a rare path gives subnormals, and it says whether it did. That *flag* spares later stretches, and later trips of a loop,
//! a look at each value that they only add to.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::OpKind::*;
use vulp_ir::Type::{F32, F64, I1, I32};
use vulp_ir::{Attr, Builder, Copier, Function, Keep, Op, Region, Result, Type, Value, Values};

use super::keys::{any, any_below, any_product_below, any_subnormal, key};
use super::magnitudes::Magnitudes;
use super::stretches::{Gatherer, Step, Stretch, is_watched};
use super::tape::{MAX_STORED_WORDS, Memory};
use super::watch::Watch;
use super::{compute_exactly, guarded};
use crate::Context;
use crate::regions::{Scheduler, all_regions};

/// A loop carries a flag for at least so many floats. Fewer are as cheaply looked at.
const MIN_FLAGGED: usize = 3;

/// So many sums are no longer than a tape's loop.
const MAX_UNROLLED_SUMS: usize = 3;

pub(super) fn with_guards<'a>(kernel: &'a Function, context: Context<'a>) -> Result<Function> {
    let gatherer = Gatherer::new(kernel, context.target);
    let layouts = FxHashMap::from_iter(all_regions(kernel).map(|region| (&raw const *region, gatherer.steps(region))));
    let mut b = Builder::like(kernel);
    let memories = allocate(&mut b, layouts.values().flatten(), context);
    let magnitudes = Magnitudes::of(kernel);
    Guarder { copier: Copier::new(kernel), context, magnitudes, layouts, memories, flags: FxHashMap::default() }
        .copy_body(b)
}

/// The arrays for the tapes in f32 and in f64. Those that nothing uses are dropped later.
fn allocate<'a>(b: &mut Builder, steps: impl Iterator<Item = &'a Step<'a>>, context: Context<'_>) -> [Memory; 2] {
    let mut slot_counts = [1; 2];
    for step in steps {
        if let Step::Stretch(Stretch { ty, tape, .. }) = step {
            let slot_count = &mut slot_counts[usize::from(*ty == F64)];
            *slot_count = tape.slot_count.max(*slot_count);
        }
    }
    let mut array = |ty: Type, count: u64| {
        let least = u64::from(context.target.tuning.min_array_bytes.div_ceil(ty.bits() / 8));
        b.single(Alloca, &[], Attr::None, Type::array(ty.stored(), count.max(least), false))
    };
    let words = array(I32, MAX_STORED_WORDS as u64);
    [Memory { words, slots: array(F32, slot_counts[0]) }, Memory { words, slots: array(F64, slot_counts[1]) }]
}

struct Guarder<'a> {
    copier: Copier<'a>,
    context: Context<'a>,
    magnitudes: Magnitudes<'a>,
    /// The steps of each region that is yet to be copied.
    layouts: FxHashMap<*const Region, Vec<Step<'a>>>,
    memories: [Memory; 2],
    /// For some floats of the source: a condition in the copy, without which that float is not subnormal.
    flags: FxHashMap<Value, Value>,
}

impl<'a> Scheduler<'a> for Guarder<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn schedule(&mut self, b: &mut Builder, region: &Region) -> Result<()> {
        for step in self.layouts.remove(&(&raw const *region)).unwrap_or_default() {
            match step {
                Step::Stretch(stretch) => self.copy_stretch(b, &stretch)?,
                Step::Op(op) => self.copy_other(b, op)?,
            }
            b.check_size_with(0)?;
        }
        Ok(())
    }
}

impl Guarder<'_> {
    fn copy_other(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        if op.kind == For && self.flagged_state(op).len() >= MIN_FLAGGED {
            return self.copy_flagged_loop(b, op);
        }
        if op.regions.is_empty() {
            self.copier.locate(b, op);
            let operands = self.copier.get_all(&op.operands);
            if let Some(result) = guarded(b, self.copier.source, op, &operands, &self.magnitudes, self.context)? {
                self.copier.bind(&op.results, &[result]);
                return Ok(());
            }
        }
        self.copy_op(b, op)
    }

    fn copy_stretch(&mut self, b: &mut Builder, stretch: &Stretch<'_>) -> Result<()> {
        let watch = Watch::of(stretch, &self.magnitudes, &|value| self.flags.contains_key(&value));
        let (before, after) = split_at_test(stretch, &watch);
        self.copy_plainly(b, &before)?;
        self.copier.locate(b, stretch.ops[0]);
        let Some(trips) = self.test(b, stretch, &watch) else { return self.copy_plainly(b, &after) };

        let inputs = self.copier.get_all(&stretch.tape.inputs);
        let rare = b.region(&[], |b, _| {
            if is_short(stretch) {
                return self.redo_op_by_op(b, stretch, &inputs);
            }
            stretch.tape.run(b, &inputs, self.memories[usize::from(stretch.ty == F64)], self.context)
        })?;
        let common = b.region(&[], |b, _| {
            self.copy_plainly(b, &after)?;
            let mut results = self.copier.get_all(&stretch.outputs);
            results.push(b.constant(I1, 0));
            Ok(results)
        })?;

        let results = b.branch(trips, rare, common);
        let (outputs, flag) = results.split_at(stretch.outputs.len());
        self.copier.bind(&stretch.outputs, outputs);
        self.flags.extend(stretch.outputs.iter().map(|&output| (output, flag[0])));
        Ok(())
    }

    fn copy_plainly(&mut self, b: &mut Builder, ops: &[&Op]) -> Result<()> {
        ops.iter().try_for_each(|op| self.copier.visit(&mut Keep, b, op))
    }

    /// Whether `watch` trips. `None` if it has nothing to look at.
    fn test(&self, b: &mut Builder, stretch: &Stretch<'_>, watch: &Watch) -> Option<Value> {
        let mut keys_of = |values: &[Value]| {
            Vec::from_iter(values.iter().map(|&value| {
                // By the time that one of its own results is subnormal, the watch has tripped.
                let may_be_subnormal = stretch.tape.inputs.contains(&value) && self.magnitudes.may_be_subnormal(value);
                key(b, self.copier.get(value), may_be_subnormal)
            }))
        };
        let mut by_floor = BTreeMap::<i32, Vec<Value>>::new();
        for (&value, &floor) in &watch.floors {
            by_floor.entry(floor).or_default().extend(keys_of(&[value]));
        }
        let [left, right] = watch.factors.each_ref().map(|side| keys_of(side));

        let mut tests = self.distinct_flags(&watch.flagged);
        tests.extend(by_floor.iter().map(|(&floor, keys)| any_below(b, stretch.ty, keys, floor)));
        if !left.is_empty() {
            tests.push(any_product_below(b, stretch.ty, [&left, &right], watch.least_product));
        }
        (!tests.is_empty()).then(|| any(b, &tests))
    }

    fn distinct_flags(&self, values: &[Value]) -> Vec<Value> {
        let mut flags = Vec::from_iter(values.iter().filter_map(|value| self.flags.get(value).copied()));
        flags.sort();
        flags.dedup();
        flags
    }

    /// What [a tape](super::tape::Tape::run) gives, with no loop.
    fn redo_op_by_op(&self, b: &mut Builder, stretch: &Stretch<'_>, inputs: &[Value]) -> Result<Values> {
        let mut exact = FxHashMap::from_iter(stretch.tape.inputs.iter().copied().zip(inputs.iter().copied()));
        for op in &stretch.ops {
            let operands = Values::from_iter(op.operands.iter().map(|operand| exact[operand]));
            exact.insert(op.results[0], compute_exactly(b, op.kind, &operands, self.context)?);
        }
        let mut results = Values::from_iter(stretch.outputs.iter().map(|output| exact[output]));
        results.push(any_subnormal(b, &results));
        Ok(results)
    }

    /// The indices in the state of the `scf.for` `op` of the floats that a trip ends with a flag for.
    fn flagged_state(&self, op: &Op) -> Vec<usize> {
        let source = self.copier.source;
        let ends_flagged = |value: Value| {
            let Some(last) = source.definition(value) else { return false };
            let is_loop_of_floats = last.kind == For && matches!(source.ty(value), F32 | F64);
            is_watched(source, last, self.context.target) || is_loop_of_floats
        };
        let yields = &op.regions[0].yields;
        (0..yields.len()).filter(|&k| ends_flagged(yields[k]) && self.magnitudes.may_be_subnormal(yields[k])).collect()
    }

    /// Copies an `scf.for`, with one more value in its state: the flag of its [`flagged_state`](Self::flagged_state).
    fn copy_flagged_loop(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        let source = self.copier.source;
        let flagged = self.flagged_state(op);
        let pick = |values: &[Value]| Vec::from_iter(flagged.iter().map(|&k| values[k]));
        let body = &op.regions[0];

        let mut operands = self.copier.get_all(&op.operands);
        operands.push(self.flag_of(b, &pick(&op.operands[3..])));
        let mut types = source.types(&body.arguments);
        types.push(I1);
        let copy = b.region(&types, |b, arguments| {
            let (own, flag) = arguments.split_at(body.arguments.len());
            self.flags.extend(pick(&body.arguments[1..]).into_iter().map(|value| (value, flag[0])));
            let mut yields = self.copy_region(b, body, own)?;
            yields.push(self.flag_of(b, &pick(&body.yields)));
            Ok(yields)
        })?;

        self.copier.locate(b, op);
        let results = b.push(For, &operands, op.attr.clone(), &types[1..], vec![copy]);
        b.annotate(op.notes.clone());
        let (own, flag) = results.split_at(op.results.len());
        self.copier.bind(&op.results, own);
        self.flags.extend(pick(&op.results).into_iter().map(|value| (value, flag[0])));
        Ok(())
    }

    /// A condition without which none of these floats is subnormal.
    fn flag_of(&self, b: &mut Builder, values: &[Value]) -> Value {
        let is_unknown = |value: &&Value| !self.flags.contains_key(value) && self.magnitudes.may_be_subnormal(**value);
        let unknown = Vec::from_iter(values.iter().filter(is_unknown).map(|&value| self.copier.get(value)));
        let mut flags = self.distinct_flags(values);
        flags.push(any_subnormal(b, &unknown));
        any(b, &flags)
    }
}

/// The ops that the watched values depend on, and the rest.
fn split_at_test<'a>(stretch: &Stretch<'a>, watch: &Watch) -> (Vec<&'a Op>, Vec<&'a Op>) {
    let mut needed = FxHashSet::from_iter(watch.values());
    for op in stretch.ops.iter().rev() {
        if needed.contains(&op.results[0]) {
            needed.extend(&op.operands);
        }
    }
    stretch.ops.iter().partition(|op| needed.contains(&op.results[0]))
}

/// Whether a loop would save no code.
fn is_short(stretch: &Stretch<'_>) -> bool {
    let count = |kinds: &[_]| stretch.ops.iter().filter(|op| kinds.contains(&op.kind)).count();
    count(&[AddF, SubF]) <= MAX_UNROLLED_SUMS && count(&[MulF]) <= 1 && count(&[Fma]) <= 1
}
