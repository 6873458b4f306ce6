//! Vulkan lets the f32 square root be a few ulp off. Rounding the f64 root gives the right one.

use super::Site;
use crate::ir::{Builder, OpKind, Type, Value};

pub(super) fn repair(b: &mut Builder, site: &Site<'_>) -> Option<Value> {
    let target = site.target;
    (site.op.kind == OpKind::Sqrt && site.ty == Type::F32 && target.wide_sqrt && !target.device_math).then(|| {
        let wide = b.convert(OpKind::ExtF, site.operands[0], Type::F64);
        let root = b.apply(OpKind::Sqrt, &[wide]);
        b.convert(OpKind::TruncF, root, Type::F32)
    })
}
