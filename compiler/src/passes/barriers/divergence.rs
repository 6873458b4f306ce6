//! Finds the branches and loops around barriers whose conditions may differ within a workgroup.

use rustc_hash::FxHashSet;
use vulp_ir::{Form, Function, Op, OpKind, Region, Value};

pub(super) struct Divergence<'a> {
    kernel: &'a Function,
    /// Whether each value may differ between the invocations of a workgroup, once masks are applied.
    varies: Vec<bool>,
}

impl<'a> Divergence<'a> {
    /// `None` if every barrier is provably reached by all of a workgroup or by none.
    pub(super) fn of(kernel: &'a Function) -> Option<Self> {
        if !kernel.contains(OpKind::Barrier) {
            return None;
        }
        let written = kernel.written_memrefs();
        let settled = loaded_between_barriers(kernel);
        let differs = |op: &&Op| match op.kind {
            OpKind::SubgroupSize | OpKind::SubgroupCount => false,
            OpKind::GlobalId => true,
            OpKind::Load => written.contains(&op.operands[0]) && !settled.contains(&op.results[0]),
            kind => matches!(kind.form(), Form::Subgroup | Form::Atomic | Form::CompareExchange),
        };
        let mut seeds: Vec<Value> =
            kernel.walk(&kernel.body).filter(differs).flat_map(|op| op.results.iter().copied()).collect();
        let inputs = |op: &Op, value| if is_group_id(kernel, op) { Vec::new() } else { op.inputs(value) };

        // What a mask skips differs too, and that can make a further branch divergent.
        loop {
            let this = Self { kernel, varies: kernel.dependents(&seeds, inputs) };
            let known = seeds.len();
            this.add_skipped(&kernel.body, false, &mut seeds);
            if seeds.len() == known {
                return kernel.walk(&kernel.body).any(|op| this.is_divergent(op)).then_some(this);
            }
        }
    }

    /// Adds the values in `region` that inactive invocations do not compute, and that are not yet known to vary.
    fn add_skipped(&self, region: &Region, is_masked: bool, seeds: &mut Vec<Value>) {
        for op in self.kernel.ops_in(region) {
            if self.synchronizes(op) {
                let is_masked = is_masked || self.is_divergent(op);
                op.regions.iter().for_each(|inner| self.add_skipped(inner, is_masked, seeds));
            } else if is_masked && !self.ignores_mask(op) {
                seeds.extend(op.results.iter().filter(|result| !self.varies[result.index()]));
            }
        }
    }

    pub(super) fn holds_barrier(&self, region: &Region) -> bool {
        self.kernel.walk(region).any(|op| op.kind == OpKind::Barrier)
    }

    /// Whether `op` is a barrier or holds one.
    pub(super) fn synchronizes(&self, op: &Op) -> bool {
        op.kind == OpKind::Barrier || op.regions.iter().any(|region| self.holds_barrier(region))
    }

    pub(super) fn is_divergent(&self, op: &Op) -> bool {
        op.controls().iter().any(|control| self.varies[control.index()]) && self.synchronizes(op)
    }

    /// Whether inactive invocations run `op` too. That keeps its result the same in all, so a loop on it needs no vote.
    pub(super) fn ignores_mask(&self, op: &Op) -> bool {
        let is_uniform = op.results.iter().all(|result| !self.varies[result.index()]);
        matches!(op.kind, OpKind::GlobalId | OpKind::Alloca) || (op.kind.is_pure() && is_uniform)
    }
}

/// What is loaded from a workgroup's memory between two barriers that have no store between them, as by WGSL's
/// `workgroupUniformLoad`. Any other load from memory that is written could meet a store halfway through the workgroup.
fn loaded_between_barriers(kernel: &Function) -> FxHashSet<Value> {
    let mut settled = FxHashSet::default();
    let inner_regions = kernel.walk(&kernel.body).flat_map(|op| &op.regions);
    for region in inner_regions.chain([&kernel.body]) {
        let mut since_barrier: Option<Vec<Value>> = None;
        for op in kernel.ops_in(region) {
            match op.kind {
                OpKind::Barrier => settled.extend(since_barrier.replace(Vec::new()).into_iter().flatten()),
                OpKind::Load if kernel.ty(op.operands[0]).is_shared() => {
                    since_barrier.iter_mut().for_each(|loaded| loaded.push(op.results[0]));
                }
                kind if kind.is_pure() || matches!(kind, OpKind::Load | OpKind::Assert) => {}
                _ => since_barrier = None,
            }
        }
    }
    settled
}

/// Whether `op` divides the invocation's id by a multiple of the workgroup's size.
fn is_group_id(kernel: &Function, op: &Op) -> bool {
    let divisor = match op.kind {
        OpKind::DivUI => kernel.constant_bits(op.operands[1]),
        OpKind::ShrUI => kernel.constant_bits(op.operands[1]).filter(|&count| count < 32).map(|count| 1 << count),
        _ => None,
    };
    let (Some(divisor @ 1..), Some(size)) = (divisor, kernel.group_size) else { return false };
    divisor.is_multiple_of(size.into()) && kernel.operands_of(op.operands[0], OpKind::GlobalId).is_some()
}
