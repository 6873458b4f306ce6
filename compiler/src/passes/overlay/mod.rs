//! Has arrays in a workgroup's memory share it, where they are never alive together. Drivers do not see to that.
//!
//! `lifetimes` finds when each is alive, and `layout` gives them offsets in *blocks*, each of which is one new array.
//! Before an array takes over memory, the workgroup waits until all have finished with it. It then clears the array,
//! in the place of the clearing at the kernel's top, and waits again.
//!
//! An invocation that has failed stores nothing, but the others must never meet what an earlier array held. So it still
//! does its part of the clearing, which starts at [a marked barrier](starts_clearing). And in a kernel that can fail, an
//! array is cleared even if the workgroup goes on to overwrite it.
//!
//! The pass comes after `converge-barriers`. So the whole workgroup runs any region that holds a barrier, even the
//! invocations that have returned, and only such regions get barriers and clearing.

mod coverage;
mod layout;
mod lifetimes;

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::OpKind::*;
use vulp_ir::passes::{clear_part, local_id};
use vulp_ir::{
    Attr, Attribute, Builder, Copier, Element, Function, Notes, Op, OpId, Result, Rewrite, ScalarPlace, Type, Value,
    Values,
};

use self::layout::{Block, Packing, lay_out};
use self::lifetimes::shared_arrays;
use crate::Target;
use crate::regions::OpKey;
use crate::spirv::shared_bytes;

/// The attribute of a barrier after which, up to the next, the workgroup only clears memory.
const CLEARS: &str = "vulp.clears";

/// `None` if no arrays come to share.
pub(crate) fn overlay_shared(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    if kernel.group_size.is_none() || !kernel.contains(Barrier) {
        return Ok(None);
    }
    let limit = u64::from(target.limits.max_shared_bytes);
    let mut arrays = shared_arrays(kernel, limit);
    // Clearing an array in each round of a loop is slow, so it is done only for want of room.
    if shared_bytes(kernel) <= limit {
        arrays.retain(|array| !(array.needs_zeros && array.lifetime.is_in_loop));
    }
    let overlaid = overlay(kernel, &lay_out(&arrays, Packing::Fast))?;
    if shared_bytes(overlaid.as_ref().unwrap_or(kernel)) <= limit {
        return Ok(overlaid);
    }
    overlay(kernel, &lay_out(&arrays, Packing::Tight))
}

/// Whether the device has room for the kernel's arrays after this pass.
pub(super) fn fits_when_overlaid(kernel: &Function, target: &Target) -> Result<bool> {
    let fits = |kernel: &Function| shared_bytes(kernel) <= target.limits.max_shared_bytes.into();
    Ok(fits(kernel) || overlay_shared(kernel, target)?.as_ref().is_some_and(fits))
}

/// Whether the stores from this `barrier` to the next must be made even by an invocation that has failed.
pub(crate) fn starts_clearing(barrier: &Op) -> bool {
    barrier.notes.attributes.get(CLEARS).is_some()
}

/// Whether `kernel` has a check, or an f64 atomic, whose lock may bring one.
fn can_fail(kernel: &Function) -> bool {
    kernel.all_ops().any(|op| op.kind == Assert || (op.kind == AtomicRmw && kernel.ty(op.results[0]) == Type::F64))
}

/// Where an array has gone.
#[derive(Clone, Copy)]
struct Placement {
    block: Value,
    /// In bytes, like the size. Both are whole words.
    offset: u64,
    size: u64,
}

/// What comes before the op at which some arrays take over their memory.
#[derive(Default)]
struct Handover {
    /// Whether an invocation may still be using that memory.
    waits: bool,
    clears: Vec<Placement>,
}

#[derive(Default)]
struct Overlay {
    can_fail: bool,
    placements: FxHashMap<Value, Placement>,
    /// The memref that reaches a block as elements of another size.
    views: FxHashMap<(Value, Element), Value>,
    handovers: FxHashMap<OpKey, Handover>,
    /// The old arrays and their views, and the stores that cleared those which are now cleared later.
    dropped: FxHashSet<OpId>,
}

fn overlay(kernel: &Function, blocks: &[Block<'_>]) -> Result<Option<Function>> {
    if blocks.is_empty() {
        return Ok(None);
    }
    let mut b = Builder::like(kernel);
    let mut overlay = Overlay { can_fail: can_fail(kernel), ..Overlay::default() };
    for block in blocks {
        overlay.declare(&mut b, kernel, block);
    }
    let parameters = b.body.arguments.clone();
    Copier::new(kernel).splice(&mut overlay, &mut b, &kernel.body, &parameters)?;
    Ok(Some(b.finish(&[])))
}

impl Overlay {
    /// Declares a block, and plans how its arrays take turns.
    fn declare(&mut self, b: &mut Builder, kernel: &Function, block: &Block<'_>) {
        b.span = kernel.op(block.members[0].array.declarations[0]).span.clone();
        let length = block.size / block.element.bytes() as u64;
        let memref = b.single(Alloca, &[], Attr::None, Type::array(block.element, length, true));

        for member in &block.members {
            let array = member.array;
            let placement = Placement { block: memref, offset: member.offset, size: array.size };
            self.placements.insert(array.memref, placement);
            self.dropped.extend(&array.declarations);
            for &id in &array.declarations {
                let element = kernel.ty(kernel.op(id).results[0]).stored();
                if element.is_short() {
                    self.views.entry((memref, element)).or_insert_with(|| b.view(memref, element));
                }
            }

            // The first to use its memory is left as it was. In a loop there is no first.
            let freed_at = block.freed_for(member);
            if freed_at.is_none() && !array.lifetime.is_in_loop {
                continue;
            }
            self.dropped.extend(&array.clearing);
            let handover = self.handovers.entry(kernel.op(array.lifetime.first_op)).or_default();
            handover.waits |= !array.lifetime.follows_barrier_after(freed_at.unwrap_or(0));
            if array.needs_zeros {
                handover.clears.push(placement);
            }
        }
    }

    /// Copies an access to an array that has gone to `placement`.
    fn access(
        &self,
        copier: &Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        placement: Placement,
    ) -> Result<Values> {
        // The memref's index follows it.
        let at = usize::from(op.kind != Load);
        let element = copier.source.ty(op.operands[at]).stored();
        let memref = self.views.get(&(placement.block, element)).copied().unwrap_or(placement.block);
        let stored = b.ty(memref).stored();

        let index = b.convert(IndexCastUI, operands[at + 1], Type::I32);
        let index = b.with_constant(MulI, index, (element.bytes() / stored.bytes()) as u64);
        let index = b.with_constant(AddI, index, placement.offset / stored.bytes() as u64);
        if stored == element {
            let mut operands = Values::from_slice(operands);
            operands[at] = memref;
            operands[at + 1] = b.convert(IndexCastUI, index, Type::Index);
            return Ok(copier.with_regions(b, op, &operands, Vec::new()));
        }

        let place = ScalarPlace::new(memref, index, element.ty());
        let result = match (op.kind, &op.attr) {
            (Load, _) => place.load(b),
            (AtomicRmw, &Attr::Combine(kind)) => place.update(b, kind, operands[0])?,
            _ => {
                place.store(b, operands[0]);
                return Ok(Values::new());
            }
        };
        Ok([result][..].into())
    }
}

impl Handover {
    fn build(&self, b: &mut Builder, kernel: &Function, can_fail: bool) -> Result<()> {
        let needs_mark = can_fail && !self.clears.is_empty();
        if self.waits || needs_mark {
            b.push(Barrier, &[], Attr::None, &[], Vec::new());
        }
        if needs_mark {
            let mut notes = Notes::default();
            notes.attributes.set(CLEARS, Attribute::Unit);
            b.annotate(notes);
        }
        if self.clears.is_empty() {
            return Ok(());
        }
        let local_id = local_id(b, kernel);
        for &Placement { block, offset, size } in &self.clears {
            let unit = b.ty(block).stored().bytes() as u64;
            let part = offset / unit..(offset + size) / unit;
            clear_part(b, block, part, local_id, kernel.group_size.unwrap_or(1).into())?;
        }
        b.push(Barrier, &[], Attr::None, &[], Vec::new());
        Ok(())
    }
}

impl Rewrite for Overlay {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        if let Some(handover) = self.handovers.get(&(op as OpKey)) {
            handover.build(b, source, self.can_fail)?;
        }
        let memref = if op.kind == Dim { Some(op.operands[0]) } else { op.accessed_memref() };
        match memref.and_then(|memref| self.placements.get(&source.viewed(memref))) {
            None => copier.keep(self, b, op, operands),
            Some(_) if op.kind == Dim => {
                let length = source.ty(op.operands[0]).count().unwrap_or(0);
                Ok([b.constant(Type::Index, length)][..].into())
            }
            Some(&placement) => self.access(copier, b, op, operands, placement),
        }
    }

    fn skips(&self, id: OpId) -> bool {
        self.dropped.contains(&id)
    }
}
