//! The Rust types that kernels can use, and what each is in the IR.

mod layout;

use std::borrow::Cow;

use bytemuck::Pod;
use vulp_ir::Type;

pub(crate) use self::layout::Layout;
pub use self::layout::Storage;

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

/// The scalars of a value, and how they are grouped.
#[derive(Clone)]
pub enum Shape {
    Scalar(Type),
    /// A tuple, a struct or an array.
    Aggregate(Vec<Shape>),
}

/// A supertrait of [`Data`], by which the tracer's `witness` tells a type parameter from a concrete type. It is never
/// imported, so only a type parameter has this method, through its bounds.
pub trait Parameter {
    fn __witness(&self) {}
}

impl<T: ?Sized> Parameter for T {}

/// A type that kernels compute with and buffers hold: an [`Element`], a `#[device]` struct or enum, or a tuple or array
/// of such types.
///
/// Only `#[device]` can implement it.
// Each method has `Self: Sized`, so that a `#[device]` trait, which extends this one, can be `dyn` on the host.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used as a value in a kernel",
    note = "values are numbers, `bool`, structs and enums with `#[device]`, and tuples and arrays of them",
    note = "a slice or reference can be passed on, but not returned, chosen by an `if` or bound with `mut`"
)]
pub trait Data: Parameter + Send + Sync + 'static {
    #[doc(hidden)]
    fn __shape() -> Shape
    where
        Self: Sized;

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

    /// The value whose scalars are zeros.
    #[doc(hidden)]
    fn __zeroed() -> Box<Self>
    where
        Self: Sized,
    {
        Box::new(Self::__unflatten(&mut || 0))
    }

    /// The bytes that a buffer of `values` holds.
    #[doc(hidden)]
    fn __encode(values: &[Self]) -> Cow<'_, [u8]>
    where
        Self: Sized,
    {
        layout::encode(values).into()
    }

    /// `count` values, from the bytes that `read` fills in. `None` if the host has no room for them.
    #[doc(hidden)]
    fn __decode<E>(count: usize, read: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Option<Result<Vec<Self>, E>>
    where
        Self: Sized,
    {
        layout::decode(count, read)
    }
}

/// What makes a type an [`Element`]. Users are not shown this trait, which keeps that one closed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scalar that kernels support",
    note = "they support floats, integers of up to 64 bits, and bool"
)]
pub trait Scalar: Data + Copy {
    #[doc(hidden)]
    const IR_TYPE: Type;
    #[doc(hidden)]
    const IS_SIGNED: bool;

    /// How a buffer holds it.
    #[doc(hidden)]
    type Stored: Pod;
}

/// Any scalar but `bool`.
#[diagnostic::on_unimplemented(message = "kernels cannot do arithmetic on `{Self}`")]
pub trait Number: Scalar {}

/// An integer of up to 64 bits.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer that kernels support")]
pub trait Integer: Number {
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
/// A buffer holds the scalar as it is, or else as a `$stored`.
macro_rules! scalar {
    ($ty:ty, $ir:ident, $signed:literal, |$x:ident| $bits:expr, $value:expr $(, as $stored:ty)?) => {
        impl Data for $ty {
            fn __shape() -> Shape {
                Shape::Scalar(Type::$ir)
            }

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

            scalar!(@bytes $($stored)?);
        }

        impl Scalar for $ty {
            const IR_TYPE: Type = Type::$ir;
            const IS_SIGNED: bool = $signed;
            type Stored = scalar!(@first $($stored,)? Self);
        }
    };
    (@first $first:ty $(, $rest:ty)?) => { $first };
    (@bytes) => {
        fn __encode(values: &[Self]) -> Cow<'_, [u8]> {
            Cow::Borrowed(bytemuck::cast_slice(values))
        }

        fn __decode<E>(count: usize, read: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Option<Result<Vec<Self>, E>> {
            let mut values = bytemuck::allocation::try_zeroed_vec(count).ok()?;
            let outcome = read(bytemuck::cast_slice_mut(&mut values));
            Some(outcome.map(|()| values))
        }
    };
    (@bytes $stored:ty) => {
        fn __encode(values: &[Self]) -> Cow<'_, [u8]> {
            let mut bytes = vec![0; values.len() * size_of::<$stored>()];
            for (value, stored) in values.iter().zip(bytes.chunks_exact_mut(size_of::<$stored>())) {
                value.__flatten(&mut |bits| stored.copy_from_slice(&(bits as $stored).to_le_bytes()));
            }
            bytes.into()
        }

        fn __decode<E>(count: usize, read: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Option<Result<Vec<Self>, E>> {
            let convert = |stored: $stored| Self::__unflatten(&mut || stored.into());
            let decoded = <$stored>::__decode(count, read)?;
            Some(decoded.map(|stored| stored.into_iter().map(convert).collect()))
        }
    };
}

scalar!(f32, F32, true, |x| x.to_bits().into(), f32::from_bits(x as u32));
scalar!(f64, F64, true, |x| x.to_bits(), f64::from_bits(x));
scalar!(i32, I32, true, |x| (x as u32).into(), x as i32);
scalar!(u32, I32, false, |x| x.into(), x as u32);
scalar!(i64, I64, true, |x| x as u64, x as i64);
scalar!(u64, I64, false, |x| x, x);
scalar!(isize, I64, true, |x| x as u64, x as isize, as u64);
scalar!(usize, I64, false, |x| x as u64, x as usize, as u64);
scalar!(i8, I8, true, |x| (x as u8).into(), x as i8, as u32);
scalar!(u8, I8, false, |x| x.into(), x as u8, as u32);
scalar!(i16, I16, true, |x| (x as u16).into(), x as i16, as u32);
scalar!(u16, I16, false, |x| x.into(), x as u16, as u32);
scalar!(bool, I1, false, |x| x.into(), x as u32 != 0, as u32);

/// Implements a trait that has no required items for each of some types.
macro_rules! implement {
    ($name:ident for $($ty:ty),*) => { $(impl $name for $ty {})* };
}

pub(crate) use implement;

implement!(Number for f32, f64);
implement!(Signed for f32, f64);

#[cfg(feature = "half")]
mod short_floats {
    use half::{bf16, f16};

    use super::*;

    scalar!(f16, F16, true, |x| x.to_bits().into(), f16::from_bits(x as u16), as u32);
    scalar!(bf16, BF16, true, |x| x.to_bits().into(), bf16::from_bits(x as u16), as u32);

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
    fn __shape() -> Shape {
        Shape::Aggregate(vec![T::__shape(); N])
    }

    fn __flatten(&self, sink: &mut impl FnMut(u64)) {
        self.iter().for_each(|item| item.__flatten(sink));
    }

    fn __unflatten(source: &mut impl FnMut() -> u64) -> Self {
        std::array::from_fn(|_| T::__unflatten(source))
    }

    /// Built on the heap, since a table may be too large for the stack.
    fn __zeroed() -> Box<Self> {
        let items: Box<[T]> = (0..N).map(|_| T::__unflatten(&mut || 0)).collect();
        items.try_into().ok().expect("there are `N` items")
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
            fn __shape() -> Shape {
                Shape::Aggregate(vec![$($ty::__shape()),*])
            }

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
