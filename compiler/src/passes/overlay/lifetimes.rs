//! Finds when each shared array is alive.
//!
//! An op's *time* is its number in a walk of the kernel, so ops run in the order of their times, but for loops. A lifetime
//! is a run of ops in one region, which the whole workgroup runs together. An array keeps its contents from one round of
//! a loop to the next. So it is alive throughout any loop that uses it, unless each round starts it afresh.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::OpKind::*;
use vulp_ir::{Element, Function, Op, OpId, Region, Value};

use super::can_fail;
use super::coverage::fills;

/// Only so many of the largest arrays take part, since laying them out takes quadratic time.
const MAX_ARRAYS: usize = 1024;

/// An array that could share its memory.
pub(super) struct Array {
    pub memref: Value,
    pub element: Element,
    /// In bytes, rounded up to whole words.
    pub size: u64,
    /// The op that makes it, and then those that make its views.
    pub declarations: Vec<OpId>,
    /// The stores of zeros that come before its life starts.
    pub clearing: Vec<OpId>,
    /// Whether it might show those zeros.
    pub needs_zeros: bool,
    pub has_atomics: bool,
    pub lifetime: Lifetime,
}

pub(super) struct Lifetime {
    pub times: Range<usize>,
    /// The op at which it starts.
    pub first_op: OpId,
    /// Whether it starts again in each round of a loop.
    pub is_in_loop: bool,
    /// The time of the last barrier before that op, in the same region.
    last_barrier: Option<usize>,
}

impl Lifetime {
    pub(super) fn meets(&self, other: &Self) -> bool {
        self.times.start < other.times.end && other.times.start < self.times.end
    }

    /// Whether the workgroup is sure to pass a barrier after the ops before `time`, and after any earlier round of a loop,
    /// before this life starts.
    pub(super) fn follows_barrier_after(&self, time: usize) -> bool {
        self.last_barrier.is_some_and(|barrier| barrier >= time)
    }
}

/// The kernel's shared arrays that are used, are of no more than `limit` bytes, and have no use that this pass cannot move.
pub(super) fn shared_arrays(kernel: &Function, limit: u64) -> Vec<Array> {
    let mut timeline = Timeline {
        kernel,
        can_fail: can_fail(kernel),
        times: vec![0..0; kernel.op_count()],
        now: 0,
        barriers: Vec::new(),
        uses: FxHashMap::default(),
        pinned: FxHashSet::default(),
    };
    timeline.add_region(&kernel.body);

    let can_share =
        |&memref: &Value| !timeline.pinned.contains(&memref) && (1..=limit).contains(&size_of(kernel, memref));
    let mut memrefs = Vec::from_iter(timeline.uses.keys().copied().filter(can_share));
    if memrefs.len() < 2 {
        return Vec::new();
    }
    memrefs.sort_by_key(|&memref| (Reverse(size_of(kernel, memref)), memref));
    memrefs.into_iter().take(MAX_ARRAYS).filter_map(|memref| timeline.array(memref)).collect()
}

fn size_of(kernel: &Function, memref: Value) -> u64 {
    kernel.ty(memref).viewed_as(Element::I32).count().unwrap_or(0).saturating_mul(4)
}

/// What is done with one array, in the order of time.
#[derive(Default)]
struct Uses {
    declarations: Vec<OpId>,
    accesses: Vec<OpId>,
}

struct Timeline<'a> {
    kernel: &'a Function,
    /// If so, an invocation may skip its part of filling an array.
    can_fail: bool,
    /// The times of each op and of those that it holds, by its index.
    times: Vec<Range<usize>>,
    now: usize,
    /// The time of each barrier.
    barriers: Vec<usize>,
    uses: FxHashMap<Value, Uses>,
    /// The arrays that must stay where they are.
    pinned: FxHashSet<Value>,
}

impl Timeline<'_> {
    fn add_region(&mut self, region: &Region) {
        for &id in &region.ops {
            let op = self.kernel.op(id);
            let start = self.now;
            self.now += 1;
            self.add_op(id, op, start);
            for inner in &op.regions {
                self.add_region(inner);
            }
            self.times[id.index()] = start..self.now;
        }
    }

    fn add_op(&mut self, id: OpId, op: &Op, time: usize) {
        let kernel = self.kernel;
        if op.kind == Barrier {
            self.barriers.push(time);
        } else if op.kind == Alloca && kernel.ty(op.results[0]).is_shared() {
            self.uses.entry(op.results[0]).or_default().declarations.push(id);
        }
        for &memref in op.uses().filter(|&&value| kernel.ty(value).is_shared()) {
            let array = kernel.viewed(memref);
            let Some(uses) = self.uses.get_mut(&array) else { continue };
            match op.kind {
                Dim => {}
                View if memref == array && kernel.ty(op.results[0]).stored().is_short() => uses.declarations.push(id),
                Load | Store | AtomicRmw | CompareExchange if !op.is_atomic_load() => uses.accesses.push(id),
                _ => self.pinned.extend([array]),
            }
        }
    }

    fn start(&self, id: OpId) -> usize {
        self.times[id.index()].start
    }

    /// `None` if nothing but zeros is ever stored to it, and nothing is loaded.
    fn array(&self, memref: Value) -> Option<Array> {
        let kernel = self.kernel;
        let Uses { declarations, accesses } = &self.uses[&memref];

        // Zeros that are stored first, and that a barrier then shows to all, could as well be stored later.
        let stores_zero = |op: &Op| op.kind == Store && kernel.constant_bits(op.operands[0]) == Some(0);
        let first_use = accesses.iter().find(|&&id| !stores_zero(kernel.op(id)))?;
        let cleared_at = self.last_barrier(&kernel.body, self.start(*first_use)).unwrap_or(0);
        let (clearing, accesses) = accesses.split_at(accesses.partition_point(|&id| self.start(id) < cleared_at));

        let is_transient = kernel.op(declarations[0]).is_transient();
        let is_fresh_in = |region: &Region| self.is_filled_first(region, memref, accesses);
        let (home, is_in_loop) = self.home(accesses, |region| is_transient || is_fresh_in(region));
        let times = self.span_of(accesses);
        let first_op = self.op_at(home, times.start)?;
        let last_op = self.op_at(home, times.end - 1)?;
        let start = self.start(first_op);
        let lifetime = Lifetime {
            times: start..self.times[last_op.index()].end,
            first_op,
            is_in_loop,
            last_barrier: self.last_barrier(home, start),
        };
        Some(Array {
            memref,
            element: kernel.ty(memref).stored(),
            size: size_of(kernel, memref),
            declarations: declarations.clone(),
            clearing: clearing.to_vec(),
            needs_zeros: !clearing.is_empty() && (self.can_fail || !(is_in_loop || is_fresh_in(home))),
            has_atomics: accesses.iter().any(|&id| matches!(kernel.op(id).kind, AtomicRmw | CompareExchange)),
            lifetime,
        })
    }

    /// The times from the first of `ops` to the end of the last.
    fn span_of(&self, ops: &[OpId]) -> Range<usize> {
        match (ops.first(), ops.last()) {
            (Some(&first), Some(last)) => self.start(first)..self.times[last.index()].end,
            _ => 0..0,
        }
    }

    /// The op of `region` that is, or holds, the one at `time`.
    fn op_at(&self, region: &Region, time: usize) -> Option<OpId> {
        let position = region.ops.partition_point(|id| self.times[id.index()].end <= time);
        region.ops.get(position).copied().filter(|&id| self.start(id) <= time)
    }

    /// The time of the last barrier that is directly in `region`, before `time`.
    fn last_barrier(&self, region: &Region, time: usize) -> Option<usize> {
        let earlier = &region.ops[..region.ops.partition_point(|&id| self.start(id) < time)];
        earlier.iter().rfind(|&&id| self.kernel.op(id).kind == Barrier).map(|&id| self.start(id))
    }

    /// The innermost region that holds a barrier and all the `accesses`, and whether it is in a loop. One that is counts
    /// only if the array `starts_afresh` in it.
    fn home(&self, accesses: &[OpId], starts_afresh: impl Fn(&Region) -> bool) -> (&Region, bool) {
        let needed = self.span_of(accesses);
        let is_suitable = |region: &&Region| {
            let times = self.span_of(&region.ops);
            let next_barrier = self.barriers.get(self.barriers.partition_point(|&time| time < times.start));
            times.start <= needed.start
                && needed.end <= times.end
                && next_barrier.is_some_and(|time| times.contains(time))
        };

        let mut region = &self.kernel.body;
        let mut is_in_loop = false;
        let mut home = (region, false);
        while let Some(op) = self.op_at(region, needed.start).map(|id| self.kernel.op(id)) {
            let Some(inner) = op.regions.iter().find(is_suitable) else { break };
            region = inner;
            is_in_loop |= op.kind != If;
            if !is_in_loop || starts_afresh(region) {
                home = (region, is_in_loop);
            }
        }
        home
    }

    /// Whether the workgroup overwrites all of `array` in `region`, and passes a barrier, before anything reads it.
    fn is_filled_first(&self, region: &Region, array: Value, accesses: &[OpId]) -> bool {
        let first_read = accesses.iter().find(|&&id| self.kernel.op(id).kind != Store);
        let read_at = first_read.map_or(self.now, |&id| self.start(id));
        let Some(barrier) = self.last_barrier(region, read_at) else { return false };
        // A store inside a branch or a loop may not run.
        let is_sure = |&&id: &&OpId| self.op_at(region, self.start(id)) == Some(id);
        let stores = accesses.iter().take_while(|&&id| self.start(id) < barrier).filter(is_sure);
        fills(self.kernel, array, &Vec::from_iter(stores.map(|&id| self.kernel.op(id))))
    }
}
