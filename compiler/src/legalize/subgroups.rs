//! Leaves a subgroup only `i32`s to pass around, and `f32`s to add and multiply.
//!
//! Wider and narrower types would need a feature, and drivers differ on the minimum of a NaN.

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, I1, I32, I64};
use vulp_ir::eval::identity;
use vulp_ir::{Attr, Builder, Form, Function, IntPredicate, Result, Value, expand};

use crate::Target;

/// `None` if the kernel has no subgroup ops.
pub(crate) fn narrow_subgroup_ops(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let narrow = || {
        expand(kernel, |b, op, operands, ty| {
            Ok(Some(match (op.kind, &op.attr) {
                (SubgroupShuffle, _) => shuffle(b, operands[0], operands[1]),
                (SubgroupReduce | SubgroupScan, &Attr::Combine(Some(kind))) => match ty {
                    I32 => return Ok(None),
                    F32 if matches!(kind, AddF | MulF) && !target.options.strict => return Ok(None),
                    I1 if matches!(kind, AndI | OrI | XorI) => {
                        let word = b.pack(operands[0]);
                        let word = b.single(op.kind, &[word], op.attr.clone(), I32);
                        b.unpack(word, I1)
                    }
                    _ => lane_by_lane(b, kind, operands[0], op.kind == SubgroupScan)?,
                },
                _ => return Ok(None),
            }))
        })
    };
    kernel.walk(&kernel.body).any(|op| op.kind.form() == Form::Subgroup).then(narrow).transpose()
}

fn shuffle(b: &mut Builder, value: Value, lane: Value) -> Value {
    let ty = b.ty(value);
    let packed = b.pack(value);
    let bits = b.bits_of(packed);
    let word = |b: &mut Builder, part: Value| {
        let word = b.resize(part, I32, false);
        let word = b.single(SubgroupShuffle, &[word, lane], Attr::None, I32);
        b.resize(word, b.ty(bits), false)
    };
    let mut moved = word(b, bits);
    if b.ty(bits) == I64 {
        let high = b.with_constant(ShrUI, bits, 32);
        let high = word(b, high);
        let high = b.with_constant(ShlI, high, 32);
        moved = b.apply(OrI, &[moved, high]);
    }
    let moved = b.convert(Bitcast, moved, b.ty(packed));
    b.unpack(moved, ty)
}

/// Combines the active lanes' values in order: all of them, or those before the invocation's own.
fn lane_by_lane(b: &mut Builder, kind: OpKind, value: Value, is_scan: bool) -> Result<Value> {
    let ty = b.ty(value);
    let [size, own] = [SubgroupSize, LaneId].map(|query| b.single(query, &[], Attr::None, I32));
    let round = b.region(&[I32, ty], |b, arguments| {
        let lane = arguments[0];
        let so_far = arguments[1];
        let other = shuffle(b, value, lane);
        let mut counts = b.is_lane_active(lane);
        if is_scan {
            let is_earlier = b.cmpi(IntPredicate::Ult, lane, own);
            counts = b.apply(AndI, &[counts, is_earlier]);
        }
        // An inactive lane gives poison, on which an emulated sum must not branch.
        let other = b.select(counts, other, value);
        let combined = b.apply(kind, &[so_far, other]);
        Ok([b.select(counts, combined, so_far)][..].into())
    })?;
    let operands = [b.constant(I32, 0), size, b.constant(I32, 1), b.constant(ty, identity(kind, ty))];
    Ok(b.push(For, &operands, Attr::Unsigned, &[ty], vec![round])[0])
}
