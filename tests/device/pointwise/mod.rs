//! `vulp::pointwise`.

mod accuracy;
mod expressions;
mod pytorch;

use std::fmt::Debug;

use half::{bf16, f16};
use vulp::pointwise::Expr;
use vulp::{Device, Element};
use vulp_ir::Type;

/// A type that has operators, as the bits that the tests work with.
trait Bits: Element + Debug {
    const TYPE: Type;

    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: $ir:ident, $from:expr, $to:expr;)*) => {$(
        impl Bits for $ty {
            const TYPE: Type = Type::$ir;

            fn with_bits(bits: u64) -> Self {
                $from(bits as _)
            }

            fn bits(self) -> u64 {
                $to(self).into()
            }
        }
    )*};
}

bits! {
    f16: F16, f16::from_bits, f16::to_bits;
    bf16: BF16, bf16::from_bits, bf16::to_bits;
    f32: F32, f32::from_bits, f32::to_bits;
    f64: F64, f64::from_bits, f64::to_bits;
    i32: I32, u32::cast_signed, i32::cast_unsigned;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    bool: I1, |bits: u64| bits != 0, u8::from;
}

fn try_run<T: Element>(device: &Device, len: usize, expression: &Expr<'_>) -> Result<Vec<T>, vulp::Error> {
    let mut output = device.zeros::<T>(len)?;
    device.launch(len, expression.call(&mut output)?)?;
    output.to_vec()
}

#[track_caller]
fn run<T: Element>(device: &Device, len: usize, expression: &Expr<'_>) -> Vec<T> {
    try_run(device, len, expression).unwrap()
}

/// The gap between the floats of type `ty` around x.
fn ulp(ty: Type, x: f64) -> f64 {
    f64::from_bits(x.to_bits() & f64::INFINITY.to_bits()).max(ty.smallest_normal()) * ty.epsilon()
}
