//! The Rust types that kernels can use, and what each is in the IR.

use std::borrow::Cow;

use bytemuck::Pod;
use vulp_compiler::ir::Type;

/// A type that a `Buffer` can hold: `f32`, `f64`, an integer of up to 64 bits, or `bool`. With the feature `half`, also
/// that crate's `f16` and `bf16`.
///
/// It cannot be implemented outside vulp.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    note = "buffers hold floats, integers of up to 64 bits, and bool"
)]
pub trait Element: Scalar {}

impl<T: Scalar> Element for T {}

/// The scalars of a value, and how they are grouped.
#[derive(Clone)]
pub enum Shape {
    Scalar(Type),
    Group(Vec<Shape>),
}

/// A value made of scalars, as opposed to a slice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used as a value in a kernel",
    note = "values are floats, integers of up to 64 bits, `bool`, and tuples and arrays of them",
    note = "a slice can be indexed and passed to a function, but not returned, chosen by an `if` or bound with `mut`"
)]
pub trait Data: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn shape() -> Shape;

    /// Passes the bits of each scalar to `sink`, in order.
    #[doc(hidden)]
    fn flatten(&self, sink: &mut impl FnMut(u64));

    /// The value whose scalars have the bits that `source` gives, in order.
    #[doc(hidden)]
    fn unflatten(source: &mut impl FnMut() -> u64) -> Self;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scalar that kernels support",
    note = "they support floats, integers of up to 64 bits, and bool"
)]
pub trait Scalar: Data {
    #[doc(hidden)]
    const IR_TYPE: Type;
    #[doc(hidden)]
    const IS_SIGNED: bool;

    /// How a buffer holds it.
    #[doc(hidden)]
    type Stored: Pod;

    #[doc(hidden)]
    fn into_stored(values: &[Self]) -> Cow<'_, [Self::Stored]>;

    #[doc(hidden)]
    fn from_stored(stored: Vec<Self::Stored>) -> Vec<Self>;
}

#[diagnostic::on_unimplemented(message = "kernels cannot do arithmetic on `{Self}`")]
pub trait Number: Scalar {}

#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer that kernels support")]
pub trait Integer: Number {
    type Unsigned: Integer;
}

macro_rules! scalar {
    ($ty:ty, $ir:ident, $signed:literal, |$x:ident| $bits:expr, $($storage:tt)*) => {
        impl Data for $ty {
            fn shape() -> Shape {
                Shape::Scalar(Type::$ir)
            }

            fn flatten(&self, sink: &mut impl FnMut(u64)) {
                let $x = *self;
                sink($bits);
            }

            fn unflatten(source: &mut impl FnMut() -> u64) -> Self {
                let bytes = source().to_le_bytes();
                Self::from_stored(vec![bytemuck::pod_read_unaligned(&bytes[..Type::$ir.stored().bytes()])])[0]
            }
        }

        impl Scalar for $ty {
            const IR_TYPE: Type = Type::$ir;
            const IS_SIGNED: bool = $signed;
            scalar!(@$($storage)*);
        }
    };
    (@as is) => {
        type Stored = Self;

        fn into_stored(values: &[Self]) -> Cow<'_, [Self]> {
            Cow::Borrowed(values)
        }

        fn from_stored(stored: Vec<Self>) -> Vec<Self> {
            stored
        }
    };
    (@as $stored:ty, $back:expr) => {
        type Stored = $stored;

        fn into_stored(values: &[Self]) -> Cow<'_, [$stored]> {
            let mut stored = Vec::with_capacity(values.len());
            values.iter().for_each(|value| value.flatten(&mut |bits| stored.push(bits as $stored)));
            stored.into()
        }

        fn from_stored(stored: Vec<$stored>) -> Vec<Self> {
            stored.into_iter().map($back).collect()
        }
    };
}

scalar!(f32, F32, true, |x| x.to_bits().into(), as is);
scalar!(f64, F64, true, |x| x.to_bits(), as is);
scalar!(i32, I32, true, |x| (x as u32).into(), as is);
scalar!(u32, I32, false, |x| x.into(), as is);
scalar!(i64, I64, true, |x| x as u64, as is);
scalar!(u64, I64, false, |x| x, as is);
scalar!(isize, I64, true, |x| x as u64, as i64, |x| x as isize);
scalar!(usize, I64, false, |x| x as u64, as u64, |x| x as usize);
scalar!(i8, I8, true, |x| (x as u8).into(), as u32, |x| x as i8);
scalar!(u8, I8, false, |x| x.into(), as u32, |x| x as u8);
scalar!(i16, I16, true, |x| (x as u16).into(), as u32, |x| x as i16);
scalar!(u16, I16, false, |x| x.into(), as u32, |x| x as u16);
scalar!(bool, I1, false, |x| x.into(), as u32, |x| x != 0);

impl Number for f32 {}
impl Number for f64 {}

#[cfg(feature = "half")]
mod short_floats {
    use half::{bf16, f16};

    use super::*;

    scalar!(f16, F16, true, |x| x.to_bits().into(), as u32, |x| f16::from_bits(x as u16));
    scalar!(bf16, BF16, true, |x| x.to_bits().into(), as u32, |x| bf16::from_bits(x as u16));

    impl Number for f16 {}
    impl Number for bf16 {}
}

macro_rules! integers {
    ($($ty:ty => $unsigned:ty),*) => {$(
        impl Number for $ty {}

        impl Integer for $ty {
            type Unsigned = $unsigned;
        }
    )*};
}

integers!(i8 => u8, u8 => u8, i16 => u16, u16 => u16);
integers!(i32 => u32, u32 => u32, i64 => u64, u64 => u64, isize => usize, usize => usize);

impl<T: Data, const N: usize> Data for [T; N] {
    fn shape() -> Shape {
        Shape::Group(vec![T::shape(); N])
    }

    fn flatten(&self, sink: &mut impl FnMut(u64)) {
        self.iter().for_each(|item| item.flatten(sink));
    }

    fn unflatten(source: &mut impl FnMut() -> u64) -> Self {
        std::array::from_fn(|_| T::unflatten(source))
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
    ($(($place:tt $ty:ident))*) => {
        impl<$($ty: Data),*> Data for ($($ty,)*) {
            fn shape() -> Shape {
                Shape::Group(vec![$($ty::shape()),*])
            }

            fn flatten(&self, _sink: &mut impl FnMut(u64)) {
                $(self.$place.flatten(_sink);)*
            }

            #[allow(clippy::unused_unit, reason = "the tuple may have no fields")]
            fn unflatten(_source: &mut impl FnMut() -> u64) -> Self {
                ($($ty::unflatten(_source),)*)
            }
        }
    };
}

for_each_tuple!(tuple_data);
