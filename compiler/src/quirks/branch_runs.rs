//! Keeps a loop with many branches in a row from hanging SwiftShader's compiler.
//!
//! SwiftShader searches each loop's blocks breadth first, and queues a block again until it has been visited. So the work
//! and the memory double at each branch whose arms are equally long: 20 take a second, and 40 never end. The doubling
//! stops at a block that a shorter path has reached. So each run of a few branches goes inside one that is always taken,
//! whose empty arm is that path.

use rustc_hash::FxHashMap;
use vulp_ir::{Attr, Builder, Copier, Function, IntPredicate, Op, OpId, OpKind, Region, Result, Type, Value, Values};

/// How many times the work may double within a run.
const MOST_DOUBLINGS: u32 = 12;

pub(crate) fn bypass_branch_runs(kernel: &Function) -> Result<Option<Function>> {
    if !kernel.walk(&kernel.body).any(|op| is_loop(op) && has_long_run(kernel, op)) {
        return Ok(None);
    }
    let mut b = Builder::like(kernel);
    let parameters = b.body.arguments.clone();
    let mut bypasser = Bypasser { copier: Copier::new(kernel), uses: count_uses(kernel, &kernel.body.ops) };
    let results = bypasser.region(&mut b, &kernel.body, &parameters, false)?;
    Ok(Some(b.finish(&results)))
}

fn is_loop(op: &Op) -> bool {
    matches!(op.kind, OpKind::For | OpKind::While)
}

/// Whether a region of `op`, at any depth, has more than one run.
fn has_long_run(f: &Function, op: &Op) -> bool {
    op.regions.iter().any(|region| runs(f, region).len() > 1 || f.ops_in(region).any(|inner| has_long_run(f, inner)))
}

/// Neighbouring ops of a region.
#[derive(Default)]
struct Run {
    ops: Vec<OpId>,
    doublings: u32,
}

/// Cuts a region of a loop into at least one run.
fn runs(f: &Function, region: &Region) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for &id in &region.ops {
        let more = doublings(f, f.op(id));
        if more > 0 && run.doublings > 0 && run.doublings + more > MOST_DOUBLINGS {
            runs.push(std::mem::take(&mut run));
        }
        run.ops.push(id);
        run.doublings += more;
    }
    runs.push(run);
    runs
}

/// The most times that the work doubles inside `op`, once its runs are bypassed.
fn doublings(f: &Function, op: &Op) -> u32 {
    let longest = |region| runs(f, region).iter().map(|run| run.doublings).max().unwrap_or(0);
    let inside = op.regions.iter().map(longest);
    if op.kind == OpKind::If { 1 + inside.max().unwrap_or(0) } else { inside.sum() }
}

/// How often these ops, and those that they hold, use each value.
fn count_uses(f: &Function, ops: &[OpId]) -> FxHashMap<Value, usize> {
    let mut uses = FxHashMap::default();
    for outer in ops.iter().map(|&id| f.op(id)) {
        for op in outer.regions.iter().flat_map(|region| f.walk(region)).chain([outer]) {
            for &value in op.uses() {
                *uses.entry(value).or_default() += 1;
            }
        }
    }
    uses
}

struct Bypasser<'a> {
    copier: Copier<'a>,
    /// In the whole kernel.
    uses: FxHashMap<Value, usize>,
}

impl Bypasser<'_> {
    fn region(&mut self, b: &mut Builder, region: &Region, arguments: &[Value], is_in_loop: bool) -> Result<Values> {
        self.copier.bind(&region.arguments, arguments);
        let mut copied = 0;
        if is_in_loop {
            let runs = runs(self.copier.source, region);
            for run in &runs[..runs.len() - 1] {
                self.bypass(b, &run.ops)?;
                copied += run.ops.len();
            }
        }
        self.copy(b, &region.ops[copied..], is_in_loop)?;
        Ok(self.copier.get_all(&region.yields))
    }

    fn copy(&mut self, b: &mut Builder, ops: &[OpId], is_in_loop: bool) -> Result<()> {
        let source = self.copier.source;
        for op in ops.iter().map(|&id| source.op(id)) {
            let copy = |region: &Region| {
                let types = source.types(&region.arguments);
                b.region(&types, |b, inside| self.region(b, region, inside, is_in_loop || is_loop(op)))
            };
            let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
            let results = self.copier.with_regions(b, op, &self.copier.get_all(&op.operands), regions);
            self.copier.bind(&op.results, &results);
        }
        Ok(())
    }

    fn bypass(&mut self, b: &mut Builder, ops: &[OpId]) -> Result<()> {
        let source = self.copier.source;
        // A branch cannot give a memref, so those stay outside.
        let names_memory = |id: &OpId| matches!(source.op(*id).kind, OpKind::GetGlobal | OpKind::Alloca);
        let (memrefs, ops): (Vec<OpId>, Vec<OpId>) = ops.iter().copied().partition(names_memory);
        self.copy(b, &memrefs, true)?;

        let own_uses = count_uses(source, &ops);
        let results = ops.iter().flat_map(|&id| &source.op(id).results).copied();
        let used_later: Values = results.filter(|value| own_uses.get(value) != self.uses.get(value)).collect();
        let taken = b.region(&[], |b, _| {
            self.copy(b, &ops, true)?;
            Ok(self.copier.get_all(&used_later))
        })?;
        // Any values would do. A float zero would have to be hidden from the driver.
        let stand_in = |&value: &Value| match source.ty(value) {
            ty if ty.is_float() => b.float(ty, 1.0),
            ty => b.constant(ty, 0),
        };
        let skipped = Region { yields: used_later.iter().map(stand_in).collect(), ..Region::default() };
        let zero = b.single(OpKind::OpaqueZero, &[], Attr::None, Type::I32);
        let always = b.cmpi_constant(IntPredicate::Eq, zero, 0);
        let results = b.branch(always, taken, skipped);
        self.copier.bind(&used_later, &results);
        Ok(())
    }
}
