//! Sums of f16 and bf16 are kept in f32, and rounded once at the end. Any other type is added in itself.
//!
//! These types may be in use without this crate's feature `half`, so they are known here only by their type in the IR.
//! Code that accumulates has a parameter `T` for its elements, and `A` for its sums.

use vulp::{Number, device};
use vulp_ir::Type;
use vulp_lang::__private::Val;
use vulp_lang::twin;

/// Whether `T` is added in f32.
pub(crate) const fn is_short_float<T: Number>() -> bool {
    matches!(T::IR_TYPE, Type::F16 | Type::BF16)
}

/// `x as Target`, between a type and its accumulator.
pub(crate) fn convert<Source: Number, Target: Number>(x: Source) -> Target {
    let mut bits = 0;
    x.__flatten(&mut |scalar| bits = scalar);
    if Source::IR_TYPE != Target::IR_TYPE {
        bits = Target::IR_TYPE.float_bits(Source::IR_TYPE.float(bits));
    }
    Target::__unflatten(&mut || bits)
}

// What kernels call in its stead.
twin!(convert, <Source: Number, Target: Number>(x: Val<Source>) -> Val<Target> {
    x.cast_to()
});

/// [`convert`] on each element.
#[device]
pub(crate) fn convert_all<Source: Number, Target: Number, const N: usize>(x: [Source; N]) -> [Target; N] {
    let mut converted = [Target::default(); N];
    for k in 0..N {
        converted[k] = convert::<Source, Target>(x[k]);
    }
    converted
}
