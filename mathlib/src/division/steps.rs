//! The steps that quotients and roots share. `fuses` says that the device has an FMA, and is a constant once traced.

use vulp::prelude::*;

use crate::format::Format;
use crate::pair::{dekker_product, residual};

/// a·b + c, rounded once or twice.
#[device]
pub(super) fn multiply_add<T: Format>(a: T, b: T, c: T, fuses: bool) -> T {
    if fuses { a.mul_add(b, c) } else { a * b + c }
}

/// x − a·b, rounded once if the product is near x. With no FMA, the last bits of a, of b and of their exact product
/// must be normal numbers.
#[device]
pub(super) fn remainder<T: Format>(x: T, a: T, b: T, fuses: bool) -> T {
    if fuses { a.mul_add(-b, x) } else { residual(x, dekker_product(a, b)) }
}

/// Whether a seed needs a step of Newton's method, to have over half of a float's bits.
pub(super) const fn needs_step<T: Format>() -> bool {
    T::PRECISION > f32::PRECISION
}
