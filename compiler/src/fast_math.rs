//! What an op's fast-math flags let the compiler leave to the driver.
//!
//! An op that a pass builds has no flags, and nor has the math library's code. So all of that is *exact*: it gets its
//! repairs and its `NoContraction`, in a fast kernel too.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Flags, Function, Op, Type, Value};

/// Whether the driver may rearrange `op`. That takes every flag, since SPIR-V's one decoration stands for them all:
/// without `NoContraction`, drivers fuse, reassociate, take reciprocals and fold `x − x`.
pub(crate) fn is_fast(op: &Op) -> bool {
    op.notes.flags.has(Flags::FAST)
}

/// Whether `op` is a float operation that the driver must do as it is written.
pub(crate) fn is_exact(op: &Op) -> bool {
    op.kind.flags() == Flags::FAST && !is_fast(op)
}

/// Whether the device's instruction will do for `op`, computed in the type `ty`, whatever its probes have found.
pub fn needs_no_repair(op: &Op, ty: Type) -> bool {
    // Vulkan promises an f64 instruction no more precision than an f32 one.
    if ty != Type::F32 || op.attr != Attr::None {
        return false;
    }
    match op.kind {
        // A GPU multiplies by an approximate reciprocal.
        DivF => op.notes.flags.has(Flags::ARCP | Flags::AFN),
        Sqrt => op.notes.flags.has(Flags::AFN),
        Fma | Floor | Ceil | Trunc | RoundEven => is_fast(op),
        _ => false,
    }
}

/// Whether a lowered kernel computes in fast f32 alone, and so has no use for the modes that keep special values.
///
/// f64 rules that out, since a device may need one mode for both widths.
pub(crate) fn is_wholly_fast(kernel: &Function) -> bool {
    let has = |op: &Op, ty| op.operands.iter().chain(&op.results).any(|&value| kernel.ty(value) == ty);
    let combines_floats = |op: &Op| matches!(op.kind, SubgroupReduce | SubgroupScan | AtomicRmw) && has(op, Type::F32);
    let needs_modes = |op: &Op| is_exact(op) || combines_floats(op) || has(op, Type::F64);
    kernel.all_ops().any(is_fast) && !kernel.all_ops().any(needs_modes)
}

/// Appends an op that does a part of the work of `original`, and is fast if that is.
pub(crate) fn apply_for(b: &mut Builder, original: &Op, kind: OpKind, operands: &[Value]) -> Value {
    let result = b.apply(kind, operands);
    if is_fast(original) {
        b.annotate(Flags::FAST.into());
    }
    result
}
