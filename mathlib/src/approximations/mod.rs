//! Short f32 approximations, for the pass that users ask for by name.
//!
//! The pass pastes these bodies into MLIR that other tools may run, with each `if` turned into selects. So a body has
//! no loop, table, assertion or 64-bit type, and neither side of an `if` does anything that MLIR leaves undefined:
//! there is no conversion from a float to an integer, and every shift is by a constant.
//!
//! Special values follow C's Annex F. The error limits are measured, with each operation correctly rounded and
//! subnormals kept.

mod bounds;
mod cbrt;
mod coefficients;
mod erf;
mod exp;
mod inverse_trig;
mod log;
mod trig;

use vulp_ir::{Function, OpKind, Result};

pub use self::cbrt::cbrt_f32;
pub use self::erf::{erf_f32, erfc_f32};
pub use self::exp::{exp_f32, exp_m1_f32, tanh_f32};
pub use self::inverse_trig::{acos_f32, asin_f32, atan_f32, atan2_f32};
pub use self::log::{ln_1p_f32, ln_f32, log2_f32};
pub use self::trig::{cos_f32, sin_f32};
use crate::routine;

/// The approximation of `op` on f32, if there is one.
pub fn approximation(op: OpKind) -> Option<Result<Function>> {
    Some(match op {
        OpKind::Acos => routine!(acos_f32(_)),
        OpKind::Asin => routine!(asin_f32(_)),
        OpKind::Atan => routine!(atan_f32(_)),
        OpKind::Atan2 => routine!(atan2_f32(_, _)),
        OpKind::Cbrt => routine!(cbrt_f32(_)),
        OpKind::Cos => routine!(cos_f32(_)),
        OpKind::Erf => routine!(erf_f32(_)),
        OpKind::Erfc => routine!(erfc_f32(_)),
        OpKind::Exp => routine!(exp_f32(_)),
        OpKind::ExpM1 => routine!(exp_m1_f32(_)),
        OpKind::Log => routine!(ln_f32(_)),
        OpKind::Log1p => routine!(ln_1p_f32(_)),
        OpKind::Log2 => routine!(log2_f32(_)),
        OpKind::Sin => routine!(sin_f32(_)),
        OpKind::Tanh => routine!(tanh_f32(_)),
        _ => return None,
    })
}
