//! The standard normal distribution, which MPFR lacks.

use rug::Float;

/// Φ(x), to nearly the precision of `x`.
pub(crate) fn cdf(x: Float) -> Float {
    let root = Float::with_val(x.prec(), 2).sqrt();
    (-x / root).erfc() / 2
}
