//! How often a loop runs, and whether it is worth unrolling.

use rustc_hash::FxHashSet;

use super::interval::Range;
use super::ranges::at_width;
use crate::OpKind::*;
use crate::passes::cost;
use crate::{Attr, Function, Op, Region, Value};

/// The most ops that unrolling one loop may give.
const SHORT_LOOP: u64 = 256;
/// The same for a nest of loops over a local array, which otherwise takes a select for each element at every access.
const ARRAY_LOOP: u64 = 1024;
/// The most ops that unrolling such a nest may copy, counting those that then fold away.
const MAX_WORK: u64 = 1 << 17;

/// How often the `scf.for` `op` runs with these `operands`, if that is known and both widths of `index` agree.
pub(super) fn trip_count(f: &Function, op: &Op, operands: &[Value]) -> Option<u64> {
    let &[start, end, step, ..] = operands else { return None };
    if start == end {
        return Some(0);
    }
    let [narrow, wide] = [0, 1].map(|width| {
        let ty = at_width(f.ty(start), width);
        let read = |value| Some(Range::exactly(ty, f.constant_bits(value)?).view(op.attr != Attr::Unsigned).low);
        let distance = read(end)? - read(start)?;
        if distance <= 0 {
            return Some(0);
        }
        let step = read(step).filter(|&step| step > 0)?;
        Some(((distance - 1) / step + 1) as u64)
    });
    if narrow == wide { wide } else { None }
}

/// How many ops `op` counts as. A math function has yet to be replaced by its body, so it counts as many.
fn size(op: &Op) -> u64 {
    if op.kind.is_inexact() { cost(op) } else { cost(op).min(1) }.into()
}

/// Whether a loop is short enough to unroll, which turns lookups in a constant array into constants.
///
/// Only innermost loops qualify, or sizes would multiply.
pub(super) fn is_short_loop(f: &Function, body: &Region, trips: u64) -> bool {
    let mut per_trip = 1;
    for op in f.walk(body) {
        per_trip += size(op);
        if per_trip > SHORT_LOOP || matches!(op.kind, For | While) {
            return false;
        }
    }
    trips <= SHORT_LOOP / per_trip
}

/// Whether the counters of this loop and those in it decide selects, and little is left once they are known.
pub(super) fn is_array_loop(f: &Function, body: &Region, trips: u64) -> bool {
    let mut nest =
        Nest { f, known: FxHashSet::from_iter([body.arguments[0]]), work: 0, ops_left: 0, decides_selects: false };
    nest.count(body, trips).is_some() && nest.decides_selects
}

/// An estimate of what unrolling a nest of loops would give.
struct Nest<'a> {
    f: &'a Function,
    /// What unrolling would make a constant.
    known: FxHashSet<Value>,
    /// How many ops it would copy.
    work: u64,
    /// How many of those would not fold away.
    ops_left: u64,
    decides_selects: bool,
}

impl Nest<'_> {
    fn is_known(&self, value: &Value) -> bool {
        self.known.contains(value) || self.f.constant_bits(*value).is_some()
    }

    /// Counts this many copies of `region`. `None` as soon as that is too much, or a loop in it cannot be unrolled.
    fn count(&mut self, region: &Region, copies: u64) -> Option<()> {
        self.work = self.work.checked_add(copies).filter(|&work| work <= MAX_WORK)?;
        for op in self.f.ops_in(region) {
            self.work += copies;
            match op.kind {
                While => return None,
                For => {
                    let trips = trip_count(self.f, op, &op.operands)?;
                    self.known.insert(op.regions[0].arguments[0]);
                    self.count(&op.regions[0], copies.checked_mul(trips)?)?;
                }
                kind if kind.is_pure() && !op.operands.is_empty() && op.operands.iter().all(|x| self.is_known(x)) => {
                    self.known.extend(&op.results);
                }
                Select if self.is_known(&op.operands[0]) => self.decides_selects = true,
                Assert if self.is_known(&op.operands[0]) => {}
                _ => {
                    for arm in &op.regions {
                        self.count(arm, copies)?;
                    }
                    self.ops_left += copies * size(op);
                }
            }
            if self.work > MAX_WORK || self.ops_left > ARRAY_LOOP {
                return None;
            }
        }
        Some(())
    }
}
