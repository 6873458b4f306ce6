//! Which loops are worth unrolling.

use rustc_hash::FxHashSet;

use super::control::trip_count;
use crate::passes::cost;
use crate::{Attr, Function, Op, OpKind, Region, Value};

/// The most ops that unrolling one loop may give.
const SHORT_LOOP: u64 = 256;
/// The same for a nest of loops over a local array, which otherwise takes a select for each element at every access.
const ARRAY_LOOP: u64 = 1024;
/// The most ops that may be gone through to get those.
const MAX_WORK: u64 = 1 << 17;

/// A math function has yet to be replaced by its body.
fn size(op: &Op) -> u64 {
    if op.kind.is_inexact() { cost(op) } else { cost(op).min(1) }.into()
}

/// Unrolling turns lookups in a constant array into constants. Only innermost loops qualify, or sizes would multiply.
pub(super) fn is_short_loop(f: &Function, body: &Region, trips: u64) -> bool {
    let mut total = trips;
    total <= SHORT_LOOP
        && f.walk(body).all(|op| {
            total += trips * size(op);
            total <= SHORT_LOOP && !matches!(op.kind, OpKind::For | OpKind::While)
        })
}

/// Whether the counters of this loop and those in it decide selects, and little is left once they are known.
pub(super) fn is_array_loop(f: &Function, body: &Region, trips: u64) -> bool {
    let mut nest = Nest { f, known: FxHashSet::from_iter([body.arguments[0]]), work: 0, left: 0, selects: 0 };
    nest.count(body, trips).is_some() && nest.selects > 0
}

struct Nest<'a> {
    f: &'a Function,
    /// What unrolling would make a constant.
    known: FxHashSet<Value>,
    work: u64,
    left: u64,
    selects: u64,
}

impl Nest<'_> {
    fn is_known(&self, value: &Value) -> bool {
        self.known.contains(value) || self.f.constant_bits(*value).is_some()
    }

    /// `None` as soon as it is too much.
    fn count(&mut self, region: &Region, copies: u64) -> Option<()> {
        self.work = self.work.checked_add(copies).filter(|&work| work <= MAX_WORK)?;
        self.f.ops_in(region).try_for_each(|op| {
            self.work += copies;
            self.left += copies * self.size(op, copies)?;
            (self.work <= MAX_WORK && self.left <= ARRAY_LOOP).then_some(())
        })
    }

    /// What is left of one copy of `op`, without the ops that it holds.
    fn size(&mut self, op: &Op, copies: u64) -> Option<u64> {
        match op.kind {
            OpKind::While => return None,
            OpKind::For => {
                let trips = trip_count(self.f, &op.operands[..3], op.attr != Attr::Unsigned)?;
                self.known.insert(op.regions[0].arguments[0]);
                self.count(&op.regions[0], copies.checked_mul(trips)?)?;
            }
            kind if kind.is_pure()
                && !op.operands.is_empty()
                && op.operands.iter().all(|value| self.is_known(value)) =>
            {
                self.known.extend(&op.results);
            }
            OpKind::Select if self.is_known(&op.operands[0]) => self.selects += 1,
            OpKind::Assert if self.is_known(&op.operands[0]) => {}
            _ => return op.regions.iter().try_for_each(|arm| self.count(arm, copies)).map(|()| size(op)),
        }
        Some(0)
    }
}
