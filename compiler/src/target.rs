//! What the compiler is told about the world outside it.

use std::sync::Arc;

use crate::ir::{Function, OpKind, Type};

/// A device's features, limits and faults.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub float64: bool,
    pub int64: bool,
    /// Whether a module may ask for `SignedZeroInfNanPreserve`.
    pub preserves_specials_f32: bool,
    pub preserves_specials_f64: bool,
    /// Whether a module may ask for `RoundingModeRTE`.
    pub rounds_to_nearest_f32: bool,
    pub rounds_to_nearest_f64: bool,
    pub group_size: u32,
    pub max_push_constant_bytes: u32,
    /// A kernel's tables go in a uniform buffer if they fit in this many bytes.
    pub uniform_table_bytes: u32,
    /// Leave f32 functions to the driver's built-ins, where it has one.
    pub device_math: bool,

    /// The driver's `Fma` rounds twice.
    pub soft_fma_f32: bool,
    pub soft_fma_f64: bool,
    /// The driver's f64 `Trunc` or `RoundEven` is wrong.
    pub soft_rounding: bool,
    /// The driver's f32 square root is not correctly rounded.
    pub wide_sqrt: bool,
}

impl Target {
    /// A device with both 64-bit types, Vulkan's smallest limits and no faults.
    pub const FAULTLESS: Self = Self {
        float64: true,
        int64: true,
        preserves_specials_f32: true,
        preserves_specials_f64: true,
        rounds_to_nearest_f32: true,
        rounds_to_nearest_f64: true,
        group_size: 128,
        max_push_constant_bytes: 128,
        uniform_table_bytes: 0,
        device_math: false,
        soft_fma_f32: false,
        soft_fma_f64: false,
        soft_rounding: false,
        wide_sqrt: false,
    };

    pub fn soft_fma(&self, ty: Type) -> bool {
        if ty == Type::F64 { self.soft_fma_f64 } else { self.soft_fma_f32 }
    }
}

/// What a launch's size proves. A kernel is compiled once for each shape that it is launched with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaunchShape {
    /// Invocation ids may not fit 31 bits.
    pub wide: bool,
    /// Bit `k` is set if buffer `k` has an element for every invocation.
    pub covered: u64,
}

impl LaunchShape {
    /// The largest launch that is not `wide`. Half the range of a `u32` leaves room for `2 * id + 1`.
    pub const NARROW_INVOCATIONS: u64 = 1 << 31;

    pub fn new(invocations: u64, buffer_lengths: impl IntoIterator<Item = u64>) -> Self {
        let covers = (0..u64::BITS).zip(buffer_lengths).map(|(bit, length)| u64::from(length >= invocations) << bit);
        Self { wide: invocations > Self::NARROW_INVOCATIONS, covered: covers.sum() }
    }
}

/// Supplies the bodies of ops that no instruction computes well enough: the inexact functions, `arith.remf`,
/// `math.ipowi`, and `math.fma` where the driver's is not fused.
///
/// For a 16-bit float, `arith.extf` takes its bits in an `i32` to an f32, and `arith.truncf` does the reverse. Its
/// `math.fma` takes three f32s to an f64 that is rounded to odd.
pub trait MathLibrary {
    /// A function without calls that computes `op` on `ty`, or what the user must do to get one.
    fn routine(&self, op: OpKind, ty: Type, target: &Target) -> Result<Arc<Function>, String>;
}
