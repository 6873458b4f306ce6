//! What each type is made of.

use glam::{
    DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3,
    Vec4,
};
use vulp_macros::library;

use super::components::{pack, unpack};
use super::{GlamVector, Plain};
use crate::trace::ops::{self, Equal};
use crate::trace::{Constant, Fields, Form, HasField, NotFloat, Owned, Val, Value};
use crate::types::implement;
use crate::{Data, Vector};

/// Each row is some fields, and then the structs that have them, each with their type.
macro_rules! structs {
    ($($fields:tt $($name:ident: $ty:ty),*;)*) => { $($(structs!(@one $name $ty, $fields);)*)* };
    (@one $name:ident $ty:ty, [$($field:ident)*]) => {
        #[library($name)]
        #[derive(PartialEq)]
        struct $name {
            $($field: $ty),*
        }
    };
}

structs! {
    [x y] Vec2: f32, DVec2: f64, IVec2: i32, UVec2: u32;
    [x y z] Vec3: f32, DVec3: f64, IVec3: i32, UVec3: u32;
    [x y z w] DVec4: f64, IVec4: i32, UVec4: u32, DQuat: f64;
    [x_axis y_axis z_axis] Mat3: Vec3, DMat3: DVec3;
    [x_axis y_axis z_axis w_axis] Mat4: Vec4, DMat4: DVec4;
}

/// What a type that is one SIMD register has in a kernel. On the host, it dereferences to `x`, `y`, `z` and `w`.
type Register = (f32, f32, f32, f32);

macro_rules! registers {
    ($($name:ident)*) => {$(
        impl Owned for $name {}
        impl NotFloat for $name {}

        impl Fields for $name {
            const KEYS: &[&[u64]] = DVec4::KEYS;
        }

        impl<const KEY: u64> HasField<KEY> for $name
        where
            DVec4: HasField<KEY>,
        {
            const POSITION: usize = <DVec4 as HasField<KEY>>::POSITION;
        }

        impl Value for $name {
            fn __form() -> Form {
                Register::__form()
            }

            fn __constant(&self) -> Constant {
                Register::from(self.to_array()).__constant()
            }

            fn __dummy() -> Self {
                Self::default()
            }
        }

        impl Data for $name {
            fn __flatten(&self, sink: &mut impl FnMut(u64)) {
                self.to_array().__flatten(sink);
            }

            fn __unflatten(source: &mut impl FnMut() -> u64) -> Self {
                Self::from_array(Data::__unflatten(source))
            }
        }

        impl Equal for $name {
            fn __equal(left: Val<Self>, right: Val<Self>) -> Val<bool> {
                Register::__equal(left.relabel(), right.relabel())
            }
        }
    )*};
}

registers!(Vec4 Quat);

/// Each row is a scalar, and its vectors of two, three and four.
macro_rules! vectors {
    ($($scalar:ty: $two:ty, $three:ty, $four:ty;)*) => {$(
        vectors!(@one $two, $scalar, 2, $two, $three);
        vectors!(@one $three, $scalar, 3, $two, $four);
        vectors!(@one $four, $scalar, 4, $three, $four);
    )*};
    (@one $name:ty, $scalar:ty, $count:literal, $shorter:ty, $longer:ty) => {
        impl GlamVector for $name {
            type Scalar = $scalar;
            type Components = Vector<$scalar, $count>;
            type Shorter = $shorter;
            type Longer = $longer;
        }

        impl From<$name> for Vector<$scalar, $count> {
            fn from(vector: $name) -> Self {
                Self(vector.to_array())
            }
        }

        impl From<Vector<$scalar, $count>> for $name {
            fn from(vector: Vector<$scalar, $count>) -> Self {
                Self::from_array(vector.0)
            }
        }

        vectors!(@twin $name => Vector<$scalar, $count>, |vector| unpack::trace(vector));
        vectors!(@twin $name => [$scalar; $count], |vector| unpack::trace(vector).part(0));
        vectors!(@twin Vector<$scalar, $count> => $name, |vector| pack::trace(vector));
        vectors!(@twin [$scalar; $count] => $name, |array| pack::trace(<Vector<_, $count> as ops::From<_>>::from(array)));
    };
    (@twin $from:ty => $to:ty, |$value:ident| $body:expr) => {
        impl ops::From<$from> for $to {
            fn from($value: Val<$from>) -> Val<Self> {
                $body
            }
        }
    };
}

vectors! {
    f32: Vec2, Vec3, Vec4;
    f64: DVec2, DVec3, DVec4;
    i32: IVec2, IVec3, IVec4;
    u32: UVec2, UVec3, UVec4;
}

implement!(Plain for Vec2, Vec3, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
