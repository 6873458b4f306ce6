//! Leaves a subgroup only `i32`s to pass around, and `f32`s to add and multiply.
//!
//! Wider and narrower types would need a feature, and drivers differ on the minimum of a NaN.

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, I1, I32, I64};
use vulp_ir::eval::identity;
use vulp_ir::{Attr, Builder, Form, Function, IntPredicate, Result, Value, expand};

use super::subnormals::is_tiny_term;
use crate::Target;

/// `None` if the kernel has no subgroup ops.
pub(crate) fn narrow_subgroup_ops(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    if !kernel.all_ops().any(|op| op.kind.form() == Form::Subgroup) {
        return Ok(None);
    }
    let has_sums = !target.options.strict && !target.quirks.soft_subgroup_sums;
    let narrowed = expand(kernel, |b, op, operands, ty| {
        Ok(Some(match (op.kind, &op.attr) {
            (SubgroupShuffle, _) => shuffle(b, operands[0], operands[1]),
            (SubgroupReduce | SubgroupScan, &Attr::Combine(Some(combiner))) => match (ty, combiner) {
                (I32, _) => return Ok(None),
                (F32, AddF | MulF) if has_sums && !target.flushes(F32) => return Ok(None),
                (F32, AddF) if has_sums => sum_despite_flushing(b, op.kind, operands[0])?,
                (I1, AndI | OrI | XorI) => {
                    let word = b.pack(operands[0]);
                    let word = b.single(op.kind, &[word], op.attr.clone(), I32);
                    b.unpack(word, I1)
                }
                _ => lane_by_lane(b, op.kind, combiner, operands[0])?,
            },
            _ => return Ok(None),
        }))
    })?;
    Ok(Some(narrowed))
}

/// The device's own sum or scan, unless some lane's `term` is tiny.
fn sum_despite_flushing(b: &mut Builder, kind: OpKind, term: Value) -> Result<Value> {
    let is_tiny = is_tiny_term(b, term);
    let word = b.pack(is_tiny);
    let word = b.single(SubgroupReduce, &[word], Attr::Combine(Some(OrI)), I32);
    let has_tiny = b.cmpi_constant(IntPredicate::Ne, word, 0);

    let rare = b.region(&[], |b, _| Ok([lane_by_lane(b, kind, AddF, term)?][..].into()))?;
    let common = b.region(&[], |b, _| Ok([b.single(kind, &[term], Attr::Combine(Some(AddF)), F32)][..].into()))?;
    Ok(b.branch(has_tiny, rare, common)[0])
}

/// The `value` that `lane` has. It is passed one word at a time.
fn shuffle(b: &mut Builder, value: Value, lane: Value) -> Value {
    let packed = b.pack(value);
    let bits = b.bits_of(packed);
    let shuffle_low_word = |b: &mut Builder, part: Value| {
        let word = b.resize(part, I32, false);
        let word = b.single(SubgroupShuffle, &[word, lane], Attr::None, I32);
        b.resize(word, b.ty(bits), false)
    };

    let mut moved = shuffle_low_word(b, bits);
    if b.ty(bits) == I64 {
        let high = b.with_constant(ShrUI, bits, 32);
        let high = shuffle_low_word(b, high);
        let high = b.with_constant(ShlI, high, 32);
        moved = b.apply(OrI, &[moved, high]);
    }
    let moved = b.convert(Bitcast, moved, b.ty(packed));
    b.unpack(moved, b.ty(value))
}

/// Combines the active lanes' values in a loop, in order. If `kind` is a scan, it takes only the lanes before its own.
fn lane_by_lane(b: &mut Builder, kind: OpKind, combiner: OpKind, value: Value) -> Result<Value> {
    let ty = b.ty(value);
    let size = b.single(SubgroupSize, &[], Attr::None, I32);
    let own_lane = b.single(LaneId, &[], Attr::None, I32);

    let body = b.region(&[I32, ty], |b, arguments| {
        let lane = arguments[0];
        let so_far = arguments[1];
        let other = shuffle(b, value, lane);
        let mut is_included = b.is_lane_active(lane);
        if kind == SubgroupScan {
            let is_earlier = b.cmpi(IntPredicate::Ult, lane, own_lane);
            is_included = b.apply(AndI, &[is_included, is_earlier]);
        }
        // An inactive lane gives poison, on which an emulated sum must not branch.
        let other = b.select(is_included, other, value);
        let combined = b.apply(combiner, &[so_far, other]);
        let next = b.select(is_included, combined, so_far);
        Ok([next][..].into())
    })?;

    let start = b.constant(I32, 0);
    let step = b.constant(I32, 1);
    let initial = b.constant(ty, identity(combiner, ty));
    Ok(b.push(For, &[start, size, step, initial], Attr::Unsigned, &[ty], vec![body])[0])
}
