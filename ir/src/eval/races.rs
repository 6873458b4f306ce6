//! Finds data races: two invocations reach one element, at least one changes it, and nothing orders them.
//!
//! Only a barrier orders accesses, and only within its workgroup. Workgroups run one after another here, and each
//! barrier starts a new epoch.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Function, OpId, OpKind, Value};

#[derive(Clone, Copy)]
struct Access {
    invocation: u64,
    epoch: u64,
    op: OpId,
}

/// Accesses by two different invocations are enough for one of them to race with any later access.
type Witnesses = [Option<Access>; 2];

#[derive(Clone, Default)]
struct History {
    reads: Witnesses,
    writes: Witnesses,
}

const PAGE: usize = 64;

type Pages = FxHashMap<(Value, usize), Vec<History>>;

pub(super) struct Races<'a> {
    kernel: &'a Function,
    /// The memrefs that the kernel writes and that invocations share, and whether only a workgroup does.
    watched: FxHashMap<Value, bool>,
    /// A load from one of these is atomic, since it is the first guess of a loop that swaps.
    swapped: FxHashSet<Value>,
    buffers: Pages,
    shared: Pages,
    epoch: u64,
    /// The current workgroup's first epoch.
    group_start: u64,
}

impl<'a> Races<'a> {
    pub(super) fn new(kernel: &'a Function) -> Self {
        let watched = kernel
            .written_memrefs()
            .into_iter()
            .map(|memref| (memref, kernel.ty(memref).is_shared()))
            .filter(|&(memref, is_shared)| is_shared || kernel.definition(memref).is_none())
            .collect();
        let buffers = Pages::default();
        let shared = Pages::default();
        let swapped = kernel.swapped_memrefs();
        Self { kernel, watched, swapped, buffers, shared, epoch: 0, group_start: 0 }
    }

    pub(super) fn start_group(&mut self) {
        self.pass_barrier();
        self.group_start = self.epoch;
        self.shared.clear();
    }

    pub(super) fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    /// Notes that `invocation` has run `op` on an element, and says what that races with. Storing what another has
    /// just stored is harmless, and `repeats` says that the value stored was there already.
    pub(super) fn check(
        &mut self,
        invocation: u64,
        op: OpId,
        memref: Value,
        index: usize,
        repeats: bool,
    ) -> Option<String> {
        let pages = if *self.watched.get(&memref)? { &mut self.shared } else { &mut self.buffers };
        let history =
            &mut pages.entry((memref, index / PAGE)).or_insert_with(|| vec![History::default(); PAGE])[index % PAGE];
        let kind_of = |op: OpId| match self.kernel.op(op).kind {
            OpKind::LoadVector => OpKind::Load,
            OpKind::StoreVector => OpKind::Store,
            kind => kind,
        };
        let is_atomic = |kind| kind != OpKind::Store && (kind != OpKind::Load || self.swapped.contains(&memref));
        let is_ordered = |earlier: &Access| (self.group_start..self.epoch).contains(&earlier.epoch);

        let kind = kind_of(op);
        let reads = history.reads.iter().filter(|_| kind != OpKind::Load);
        let rival = history.writes.iter().chain(reads).flatten().find(|earlier| {
            let other = kind_of(earlier.op);
            let is_safe = (is_atomic(kind) && is_atomic(other)) || (repeats && [kind, other] == [OpKind::Store; 2]);
            earlier.invocation != invocation && !is_ordered(earlier) && !is_safe
        });
        if let Some(rival) = rival {
            let verb = |op| if kind_of(op) == OpKind::Load { "reads" } else { "writes" };
            return Some(format!(
                "data race: it {} an element that invocation {} {} at {}",
                verb(op),
                rival.invocation,
                verb(rival.op),
                self.kernel.op(rival.op).span
            ));
        }

        let witnesses = if kind == OpKind::Load { &mut history.reads } else { &mut history.writes };
        let is_spare = |witness: &Option<Access>| witness.as_ref().is_none_or(is_ordered);
        let own = witnesses.iter().position(|witness| witness.is_some_and(|earlier| earlier.invocation == invocation));
        // An invocation's store races with more than its atomics do.
        let keeps_own = |&slot: &usize| {
            is_atomic(kind)
                && !is_spare(&witnesses[slot])
                && witnesses[slot].is_some_and(|own| !is_atomic(kind_of(own.op)))
        };
        if let Some(slot) = own.or(witnesses.iter().position(is_spare)).filter(|slot| !keeps_own(slot)) {
            witnesses[slot] = Some(Access { invocation, epoch: self.epoch, op });
        }
        None
    }
}
