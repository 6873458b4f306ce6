//! Finds loads, and stores, of a buffer's neighbouring elements that one vector of 16 bytes can do.

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::{Function, Op, OpKind, Region, Type, VECTOR_BYTES, Value};

use super::OpKey;
use crate::Target;

/// The accesses of all the lanes of one aligned vector. Loads are done at the first, and stores at the last.
pub(super) struct Run<'a> {
    /// By lane.
    pub ops: Vec<&'a Op>,
    /// The bounds check that they share, unless that has been proved.
    pub guard: Option<Value>,
}

#[derive(Default)]
pub(super) struct Runs<'a> {
    runs: Vec<Run<'a>>,
    /// Each access's run, and whether it is the one that does the work.
    members: FxHashMap<OpKey, (usize, bool)>,
}

/// A vector: its buffer, its guard, and its place as a computed part and a constant one.
type Place = (Value, Option<Value>, Option<Value>, u32);

/// The accesses so far by lane, and the first of them.
type Partial<'a> = (Vec<Option<&'a Op>>, &'a Op);

/// How far to look for the factors of an index.
const MAX_DEPTH: u32 = 6;

impl<'a> Runs<'a> {
    pub(super) fn of(kernel: &'a Function, target: &Target) -> Self {
        let mut this = Self::default();
        if !target.tuning.vector_access || kernel.addressing != Default::default() {
            return this;
        }
        let swapped = kernel.swapped_memrefs();
        let has_vectors = |memref: &Value| {
            let ty = kernel.ty(*memref);
            // An emulated scalar may be a vector of words already.
            let is_scalar =
                |ty| target.features.int64 || !(ty == Type::I64 || (ty == Type::F64 && !target.features.float64));
            ty.is_memref() && !swapped.contains(memref) && is_scalar(ty.stored().ty())
        };
        let buffers = kernel.body.arguments.iter().copied().filter(has_vectors).collect();
        this.find(kernel, &kernel.body, &buffers, &mut FxHashSet::default());
        this
    }

    /// The run that `op` is in, and whether `op` does its work.
    pub(super) fn get(&self, op: &Op) -> Option<(&Run<'a>, bool)> {
        self.members.get(&(op as OpKey)).map(|&(run, leads)| (&self.runs[run], leads))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    fn find(
        &mut self,
        kernel: &'a Function,
        region: &'a Region,
        buffers: &FxHashSet<Value>,
        asserted: &mut FxHashSet<Value>,
    ) {
        let mut loads = FxHashMap::<Place, Partial<'a>>::default();
        let mut stores = None::<(Place, Partial<'a>)>;
        let mut own_assertions = Vec::new();
        for op in kernel.ops_in(region) {
            match (op.kind, &op.operands[..]) {
                (OpKind::Load, &[memref, index]) => {
                    stores.take_if(|(place, _)| place.0 == memref);
                    if let Some((place, lane, lanes)) = locate(kernel, memref, index, buffers, asserted) {
                        let partial = loads.entry(place).or_insert_with(|| (vec![None; lanes], op));
                        partial.0[lane].get_or_insert(op);
                        if self.complete(&partial.0, place, partial.1) {
                            loads.remove(&place);
                        }
                    }
                }
                (OpKind::Store, &[_, memref, index]) => {
                    // Any store ends them, which keeps this linear.
                    loads = FxHashMap::default();
                    let found = locate(kernel, memref, index, buffers, asserted);
                    stores = found.and_then(|(place, lane, lanes)| {
                        let earlier = stores.take().filter(|(other, (ops, _))| *other == place && ops[lane].is_none());
                        let (_, mut partial) = earlier.unwrap_or_else(|| (place, (vec![None; lanes], op)));
                        partial.0[lane] = Some(op);
                        (!self.complete(&partial.0, place, op)).then_some((place, partial))
                    });
                }
                (OpKind::Assert, &[holds, ..]) => {
                    // A store that comes before a failure takes place.
                    stores = None;
                    own_assertions.extend(asserted.insert(holds).then_some(holds));
                }
                (kind, _) if kind.has_effects() || !op.regions.is_empty() => {
                    (loads, stores) = (FxHashMap::default(), None);
                    op.regions.iter().for_each(|inner| self.find(kernel, inner, buffers, asserted));
                }
                _ => {}
            }
        }
        own_assertions.iter().for_each(|holds| _ = asserted.remove(holds));
    }

    /// Makes a run, if every lane has an access.
    fn complete(&mut self, lanes: &[Option<&'a Op>], (_, guard, ..): Place, leader: &Op) -> bool {
        let Some(ops) = lanes.iter().copied().collect::<Option<Vec<_>>>() else { return false };
        self.members.extend(ops.iter().map(|&op| (op as OpKey, (self.runs.len(), std::ptr::eq(op, leader)))));
        self.runs.push(Run { ops, guard });
        true
    }
}

/// The vector that holds an element, the element's lane, and the number of lanes.
fn locate(
    kernel: &Function,
    memref: Value,
    index: Value,
    buffers: &FxHashSet<Value>,
    asserted: &FxHashSet<Value>,
) -> Option<(Place, usize, usize)> {
    let lanes = VECTOR_BYTES / kernel.ty(*buffers.get(&memref)?).stored().bytes() as u32;
    let index = kernel.operands_of(index, OpKind::IndexCastUI).map_or(index, |cast| cast[0]);
    // Once its check has failed, it does not matter what an invocation loads.
    let (guard, index) = match kernel.operands_of(index, OpKind::Select) {
        Some(&[inside, index, _]) if asserted.contains(&inside) => (Some(inside), index),
        _ => (None, index),
    };
    let sum =
        kernel.operands_of(index, OpKind::AddI).and_then(|terms| Some((terms[0], kernel.constant_bits(terms[1])?)));
    let (base, offset) = match kernel.constant_bits(index) {
        Some(offset) => (None, offset as u32),
        None => sum.map_or((Some(index), 0), |(base, offset)| (Some(base), offset as u32)),
    };
    let is_aligned = base.is_none_or(|base| trailing_zeros(kernel, base, 0) >= lanes.ilog2());
    is_aligned.then_some(((memref, guard, base, offset / lanes), (offset % lanes) as usize, lanes as usize))
}

/// The fewest that `value` can have.
fn trailing_zeros(kernel: &Function, value: Value, depth: u32) -> u32 {
    let Some(op) = kernel.definition(value).filter(|_| depth < MAX_DEPTH) else { return 0 };
    let of = |place: usize| trailing_zeros(kernel, op.operands[place], depth + 1);
    let zeros = match op.kind {
        OpKind::Constant => kernel.constant_bits(value).map_or(0, u64::trailing_zeros),
        OpKind::MulI => of(0) + of(1),
        OpKind::ShlI => of(0) + kernel.constant_bits(op.operands[1]).filter(|&bits| bits < 32).unwrap_or(0) as u32,
        OpKind::AddI | OpKind::SubI => of(0).min(of(1)),
        OpKind::Select => of(1).min(of(2)),
        OpKind::TruncI | OpKind::ExtUI => of(0),
        _ => 0,
    };
    zeros.min(u32::BITS)
}
