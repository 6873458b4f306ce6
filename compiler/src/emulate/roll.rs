//! Rolls runs of f64 sums and products into loops, which read what to do from a table.
//!
//! Each emulated op is over a hundred instructions, and a driver's time to compile grows with the square of a kernel's
//! length. A loop has one sum and one product however long its run is, and keeps the values in an array.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::Type::{F64, I32, I64};
use vulp_ir::{Attr, Builder, Copier, Element, Function, IntPredicate, Op, Region, Result, Table, Type, Value, Values};

use crate::Target;

/// A kernel with no more sums and products than this is left as it is, which runs faster.
const FEW: usize = 48;
/// A shorter run is no longer than its loop would be.
const SHORTEST_RUN: usize = 4;
const LONGEST_RUN: usize = 48;
/// Each op has a result, and up to two operands from outside its run.
const SLOTS: u64 = 3 * LONGEST_RUN as u64;

/// An entry of the table has its operands' slots in its first two bytes, and then these bits.
const MULTIPLIES: u64 = 1 << 16;
const SUBTRACTS: u64 = 1 << 31;

pub(crate) fn roll(function: &Function, target: &Target) -> Result<Option<Function>> {
    let is_emulated = target.options.emulates && !target.features.float64;
    if !is_emulated || function.walk(&function.body).filter(|op| is_rolled(function, op)).count() <= FEW {
        return Ok(None);
    }
    let mut b = Builder::like(function);
    let slots = b.single(Alloca, &[], Attr::None, Type::array(Element::F64, SLOTS, false));
    let parameters = b.body.arguments.clone();
    let results = Roller { copier: Copier::new(function), slots }.region(&mut b, &function.body, &parameters)?;
    Ok(Some(b.finish(&results)))
}

fn is_rolled(function: &Function, op: &Op) -> bool {
    matches!(op.kind, AddF | SubF | MulF) && function.ty(op.results[0]) == F64
}

/// Other ops, and then a run that may use their results.
#[derive(Default)]
struct Phase<'a> {
    others: Vec<&'a Op>,
    run: Vec<&'a Op>,
}

/// Puts each op in the first phase that has its operands, so that runs are few and long.
fn schedule<'a>(function: &'a Function, region: &'a Region) -> Vec<Phase<'a>> {
    let mut phases = Vec::<Phase<'a>>::new();
    let mut last_in_order = 0;
    // For each value of the region: its phase, and whether it comes from the run.
    let mut ready = FxHashMap::<Value, (usize, bool)>::default();
    for op in function.ops_in(region) {
        let in_run = is_rolled(function, op);
        let with_inner = [op].into_iter().chain(op.regions.iter().flat_map(|region| function.walk(region)));
        let used = with_inner.flat_map(Op::uses);
        let waits = used
            .filter_map(|value| ready.get(value))
            .map(|&(phase, from_run)| phase + usize::from(from_run && !in_run));
        let mut phase = waits.max().unwrap_or(0);
        if !function.is_speculatable(op) {
            phase = phase.max(last_in_order);
            last_in_order = phase;
        }
        phases.resize_with(phases.len().max(phase + 1), Phase::default);
        if in_run { &mut phases[phase].run } else { &mut phases[phase].others }.push(op);
        ready.extend(op.results.iter().map(|&result| (result, (phase, in_run))));
    }
    phases
}

struct Roller<'a> {
    copier: Copier<'a>,
    slots: Value,
}

impl Roller<'_> {
    fn region(&mut self, b: &mut Builder, region: &Region, arguments: &[Value]) -> Result<Values> {
        self.copier.bind(&region.arguments, arguments);
        for Phase { others, run } in schedule(self.copier.source, region) {
            others.into_iter().try_for_each(|op| self.copy(b, op))?;
            for run in run.chunks(LONGEST_RUN) {
                if run.len() < SHORTEST_RUN {
                    run.iter().try_for_each(|op| self.copy(b, op))
                } else {
                    self.run(b, run)
                }?;
            }
        }
        Ok(self.copier.get_all(&region.yields))
    }

    fn copy(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        let source = self.copier.source;
        let copy =
            |region: &Region| b.region(&source.types(&region.arguments), |b, inside| self.region(b, region, inside));
        let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
        let results = self.copier.with_regions(b, op, &self.copier.get_all(&op.operands), regions);
        self.copier.bind(&op.results, &results);
        Ok(())
    }

    /// The results take the first slots, in order.
    fn run(&mut self, b: &mut Builder, run: &[&Op]) -> Result<()> {
        self.copier.locate(b, run[0]);
        let mut held: Vec<Value> = run.iter().map(|op| op.results[0]).collect();
        let mut slot = |value: Value| {
            held.iter().position(|&other| other == value).unwrap_or_else(|| {
                let place = b.constant(I32, held.len() as u64);
                b.store(self.copier.get(value), self.slots, place);
                held.push(value);
                held.len() - 1
            }) as u64
        };
        let entry = |op: &&Op| {
            let action = [(MulF, MULTIPLIES), (SubF, SUBTRACTS)].iter().find(|action| action.0 == op.kind);
            slot(op.operands[0]) | slot(op.operands[1]) << 8 | action.map_or(0, |action| action.1)
        };
        let table = Arc::new(Table { element: Element::I32, bits: run.iter().map(entry).collect() });

        let table = b.global(table);
        let bounds = [0, run.len() as u64, 1].map(|bound| b.constant(I32, bound));
        let body = b.region(&[I32], |b, counter| {
            let entry = b.load(table, counter[0]);
            let result = self.step(b, entry)?;
            b.store(result, self.slots, counter[0]);
            Ok(Values::new())
        })?;
        b.push(For, &bounds, Attr::Unsigned, &[], vec![body]);
        for (place, op) in (0..).zip(run) {
            let place = b.constant(I32, place);
            self.copier.bind(&op.results, &[b.load(self.slots, place)]);
        }
        Ok(())
    }

    fn step(&self, b: &mut Builder, entry: Value) -> Result<Value> {
        let [x, y] = [entry, b.with_constant(ShrUI, entry, 8)].map(|bytes| {
            let place = b.with_constant(AndI, bytes, 0xff);
            b.load(self.slots, place)
        });
        let product = b.region(&[], |b, _| Ok([b.apply(MulF, &[x, y])][..].into()))?;
        let sum = b.region(&[], |b, _| {
            let sign = b.with_constant(AndI, entry, SUBTRACTS);
            let sign = b.resize(sign, I64, false);
            let flipped = [b.bits_of(y), b.with_constant(ShlI, sign, 32)];
            let bits = b.apply(XorI, &flipped);
            let y = b.convert(Bitcast, bits, F64);
            Ok([b.apply(AddF, &[x, y])][..].into())
        })?;
        let action = b.with_constant(AndI, entry, MULTIPLIES);
        let multiplies = b.cmpi_constant(IntPredicate::Ne, action, 0);
        Ok(b.branch(multiplies, product, sum)[0])
    }
}
