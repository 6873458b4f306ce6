//! Computes with f64 and 64-bit integers on a device that lacks them, and with f64 at less than its precision.
//!
//! Without f64, [`roll`] first shortens the kernel, and [`soften`] then does each f64 op in `i64`s. Without `i64` too,
//! [`split_words`] does those in pairs of words. [`reduce_precision`] is the faster, rougher way, which users ask for.
//! The f64 that an f32 function seldom needs is made shorter still as it is linked, by [`inline_routine`].

mod precision;
mod rare;
mod roll;
mod soft;
mod words;

use vulp_ir::{Function, Type, Value};

pub(crate) use self::precision::reduce_precision;
pub(crate) use self::rare::inline_routine;
pub(crate) use self::roll::roll;
pub(crate) use self::soft::soften;
pub(crate) use self::words::split_words;
use crate::Target;

/// Whether `kernel` has 64-bit values, on a device that lacks one of the two types.
pub(crate) fn is_needed(kernel: &Function, target: &Target) -> bool {
    let is_wide = |&value: &Value| matches!(kernel.ty(value), Type::F64 | Type::I64);
    let lacks_a_type = target.options.emulates && !(target.features.float64 && target.features.int64);
    lacks_a_type && kernel.all_ops().flat_map(|op| &op.operands).any(is_wide)
}
