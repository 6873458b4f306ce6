//! The Rust types that kernels can use, and what each is in the IR.

mod layout;

use std::borrow::Cow;

pub use vulp_ir::Shape;
use vulp_ir::Type;

use self::layout::Codec;
pub use self::layout::{Layout, Storage};
use crate::trace::ops::{Equal, Order, TotalOrder};
use crate::trace::{Constant, Form, Owned, Value};

/// A scalar: `f32`, `f64`, an integer of up to 64 bits, or `bool`. With the feature `half`, also that crate's `f16` and
/// `bf16`.
///
/// It cannot be implemented outside vulp.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scalar that kernels support",
    note = "they support floats, integers of up to 64 bits, and bool"
)]
pub trait Element: Scalar {}

impl<T: Scalar> Element for T {}

/// A type that kernels compute with and buffers hold: an [`Element`], a `#[device]` struct or enum, or a tuple, array,
/// `Option` or `Result` of such types. It has no references.
///
/// Only `#[device]` can implement it.
// Each method has `Self: Sized`, so that a `#[device]` trait, which extends this one, can be `dyn` on the host.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not data that a buffer can hold, or a kernel be given",
    note = "data are numbers, `bool`, structs and enums with `#[device]`, and tuples, arrays, `Option`s and `Result`s of \
            them, without references",
    note = "if it is a struct or enum of yours, put `#[device]` on it; for a `Vec`, let the kernel take a slice"
)]
pub trait Data: Value + Owned + Send + Sync {
    #[doc(hidden)]
    fn __shape() -> Shape
    where
        Self: Sized,
    {
        let Form::Data(shape) = Self::__form() else { unreachable!("data has no references") };
        shape
    }

    /// Passes the bits of each scalar to `sink`, in order.
    #[doc(hidden)]
    fn __flatten(&self, sink: &mut impl FnMut(u64))
    where
        Self: Sized;

    /// The value whose scalars have the bits that `source` gives, in order.
    #[doc(hidden)]
    fn __unflatten(source: &mut impl FnMut() -> u64) -> Self
    where
        Self: Sized;

    /// The bytes of `values` as they lie in the host's memory, if a buffer holds just those.
    #[doc(hidden)]
    fn __as_bytes(_values: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }

    /// The same, if any bytes are valid values too.
    #[doc(hidden)]
    fn __as_bytes_mut(_values: &mut [Self]) -> Option<&mut [u8]>
    where
        Self: Sized,
    {
        None
    }

    /// `count` zeros to read into, for a type that has [`__as_bytes_mut`](Self::__as_bytes_mut). `None` if the host has
    /// no room for them.
    #[doc(hidden)]
    fn __zeros(count: usize) -> Option<Vec<Self>>
    where
        Self: Sized,
    {
        let mut values = Vec::new();
        values.try_reserve_exact(count).ok()?;
        values.extend((0..count).map(|_| Self::__unflatten(&mut || 0)));
        Some(values)
    }
}

/// The bytes that a buffer of `values` holds. Scalars, and arrays of them, are not copied.
pub fn encode<T: Data>(values: &[T]) -> Cow<'_, [u8]> {
    match T::__as_bytes(values) {
        Some(bytes) => bytes.into(),
        None => Codec::of::<T>().encode(values).into(),
    }
}

/// `count` values, from the bytes that `read` fills in. `None` if the host has no room for them.
pub fn decode<T: Data, E>(count: usize, read: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Option<Result<Vec<T>, E>> {
    if T::__as_bytes_mut(&mut []).is_some() {
        let mut values = T::__zeros(count)?;
        let outcome = decode_into(&mut values, read)?;
        return Some(outcome.map(|()| values));
    }
    let codec = Codec::of::<T>();
    let mut bytes = codec.room_for(count)?;
    Some(read(&mut bytes).map(|()| codec.decode(&bytes).collect()))
}

/// The same, into `values`. Numbers, and arrays of them, are read in place.
pub fn decode_into<T: Data, E>(
    values: &mut [T],
    read: impl FnOnce(&mut [u8]) -> Result<(), E>,
) -> Option<Result<(), E>> {
    if let Some(bytes) = T::__as_bytes_mut(values) {
        return Some(read(bytes));
    }
    let codec = Codec::of::<T>();
    let mut bytes = codec.room_for(values.len())?;
    let outcome = read(&mut bytes);
    for (value, decoded) in values.iter_mut().zip(codec.decode(&bytes)) {
        *value = decoded;
    }
    Some(outcome)
}

/// What makes a type an [`Element`]. Users are not shown this trait, which keeps that one closed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scalar that kernels support",
    note = "they support floats, integers of up to 64 bits, and bool"
)]
pub trait Scalar: Data + Copy + Equal + Order {
    #[doc(hidden)]
    const IR_TYPE: Type;
    #[doc(hidden)]
    const IS_SIGNED: bool;
}

/// Any scalar but `bool`.
#[diagnostic::on_unimplemented(message = "kernels cannot do arithmetic on `{Self}`")]
pub trait Number: Scalar {}

/// An integer of up to 64 bits.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer that kernels support")]
pub trait Integer: Number + TotalOrder {
    /// The unsigned integer of the same width.
    type Unsigned: Integer;
}

/// Has `abs` and `signum` on the host.
pub trait Signed: Number {}

/// Has `div_ceil` and `is_multiple_of` on the host.
pub trait Unsigned: Integer {}

/// Has `div_euclid` and `rem_euclid` on the host.
pub trait Euclidean: Number {}

/// Implements `Data` and `Scalar`. `$bits` gives the bits of the value `$x`, and `$value` the value of the bits `$x`.
/// `$casts` names the ways in which the host's values are a buffer's bytes.
macro_rules! scalar {
    ($ty:ty, $ir:ident, $signed:literal, |$x:ident| $bits:expr, $value:expr, $casts:ident) => {
        impl Owned for $ty {}

        impl Value for $ty {
            fn __form() -> Form {
                Form::Data(Shape::Scalar(Type::$ir))
            }

            fn __constant(&self) -> Constant {
                let $x = *self;
                Constant::scalar(Type::$ir, $bits)
            }

            fn __dummy() -> Self {
                Self::default()
            }
        }

        impl Data for $ty {
            #[inline]
            fn __flatten(&self, sink: &mut impl FnMut(u64)) {
                let $x = *self;
                sink($bits);
            }

            #[inline]
            fn __unflatten(source: &mut impl FnMut() -> u64) -> Self {
                let $x = source();
                $value
            }

            scalar!(@$casts);
        }

        impl Scalar for $ty {
            const IR_TYPE: Type = Type::$ir;
            const IS_SIGNED: bool = $signed;
        }
    };
    (@upload_only) => {
        fn __as_bytes(values: &[Self]) -> Option<&[u8]> {
            // A `usize` may be narrower on the host than in a kernel.
            (size_of::<Self>() == Self::IR_TYPE.in_memory().bytes()).then(|| bytemuck::cast_slice(values))
        }
    };
    (@both_ways) => {
        scalar!(@upload_only);

        fn __as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
            Self::__as_bytes(values)?;
            Some(bytemuck::cast_slice_mut(values))
        }

        /// The system zeroes the pages, as they are first touched.
        fn __zeros(count: usize) -> Option<Vec<Self>> {
            bytemuck::allocation::try_zeroed_vec(count).ok()
        }
    };
    (@through_bits) => {
        fn __as_bytes(values: &[Self]) -> Option<&[u8]> {
            u16::__as_bytes(values.reinterpret_cast())
        }

        fn __as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
            u16::__as_bytes_mut(values.reinterpret_cast_mut())
        }

        fn __zeros(count: usize) -> Option<Vec<Self>> {
            Some(u16::__zeros(count)?.reinterpret_into())
        }
    };
}

scalar!(f32, F32, true, |x| x.to_bits().into(), f32::from_bits(x as u32), both_ways);
scalar!(f64, F64, true, |x| x.to_bits(), f64::from_bits(x), both_ways);
scalar!(i32, I32, true, |x| (x as u32).into(), x as i32, both_ways);
scalar!(u32, I32, false, |x| x.into(), x as u32, both_ways);
scalar!(i64, I64, true, |x| x as u64, x as i64, both_ways);
scalar!(u64, I64, false, |x| x, x, both_ways);
scalar!(isize, I64, true, |x| x as u64, x as isize, both_ways);
scalar!(usize, I64, false, |x| x as u64, x as usize, both_ways);
scalar!(i8, I8, true, |x| (x as u8).into(), x as i8, both_ways);
scalar!(u8, I8, false, |x| x.into(), x as u8, both_ways);
scalar!(i16, I16, true, |x| (x as u16).into(), x as i16, both_ways);
scalar!(u16, I16, false, |x| x.into(), x as u16, both_ways);
scalar!(bool, I1, false, |x| x.into(), x as u32 != 0, upload_only);

/// Implements a trait that has no required items for each of some types.
macro_rules! implement {
    ($name:ident for $($ty:ty),*) => { $(impl $name for $ty {})* };
}

pub(crate) use implement;

/// Calls `$each` with each scalar type.
macro_rules! for_each_scalar {
    ($each:ident) => {
        $each!(f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, bool);
        #[cfg(feature = "half")]
        $each!(half::f16, half::bf16);
    };
}

pub(crate) use for_each_scalar;

implement!(Number for f32, f64);
implement!(Signed for f32, f64);

#[cfg(feature = "half")]
mod short_floats {
    use half::slice::HalfFloatSliceExt;
    use half::vec::HalfBitsVecExt;
    use half::{bf16, f16};

    use super::*;

    scalar!(f16, F16, true, |x| x.to_bits().into(), f16::from_bits(x as u16), through_bits);
    scalar!(bf16, BF16, true, |x| x.to_bits().into(), bf16::from_bits(x as u16), through_bits);

    implement!(Number for f16, bf16);
}

macro_rules! integers {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        implement!(Number for $signed, $unsigned);
        implement!(Euclidean for $signed, $unsigned);
        impl Signed for $signed {}
        impl Unsigned for $unsigned {}

        impl Integer for $signed {
            type Unsigned = $unsigned;
        }

        impl Integer for $unsigned {
            type Unsigned = $unsigned;
        }
    )*};
}

integers!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);

impl<T: Data, const N: usize> Data for [T; N] {
    fn __flatten(&self, sink: &mut impl FnMut(u64)) {
        self.iter().for_each(|item| item.__flatten(sink));
    }

    fn __unflatten(source: &mut impl FnMut() -> u64) -> Self {
        std::array::from_fn(|_| T::__unflatten(source))
    }

    fn __as_bytes(values: &[Self]) -> Option<&[u8]> {
        if size_of::<Self>() == 0 { None } else { T::__as_bytes(values.as_flattened()) }
    }

    fn __as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
        if size_of::<Self>() == 0 { None } else { T::__as_bytes_mut(values.as_flattened_mut()) }
    }
}

/// Calls `$each` with the fields of every size of tuple, as `(0 A) (1 B) …`.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $crate::types::for_each_tuple!($each: [] (0 A) (1 B) (2 C) (3 D) (4 E) (5 F) (6 G) (7 H) (8 I) (9 J) (10 K) (11 L));
    };
    ($each:ident: [$($done:tt)*]) => {
        $each!($($done)*);
    };
    ($each:ident: [$($done:tt)*] $next:tt $($rest:tt)*) => {
        $each!($($done)*);
        $crate::types::for_each_tuple!($each: [$($done)* $next] $($rest)*);
    };
}

pub(crate) use for_each_tuple;

macro_rules! tuple_data {
    ($(($index:tt $ty:ident))*) => {
        impl<$($ty: Data),*> Data for ($($ty,)*) {
            fn __flatten(&self, _sink: &mut impl FnMut(u64)) {
                $(self.$index.__flatten(_sink);)*
            }

            #[allow(clippy::unused_unit, reason = "the tuple may have no fields")]
            fn __unflatten(_source: &mut impl FnMut() -> u64) -> Self {
                ($($ty::__unflatten(_source),)*)
            }
        }
    };
}

for_each_tuple!(tuple_data);
