//! The operators. Those of vectors work field by field.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

use super::GlamVector;
use super::components::{count, from_fn};
use crate::trace::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign, Sum};
use crate::trace::{Iterate, Val, deref, enter_library, iterate, literal, read, refer_mut, unit, variable, write};

/// An operator on two scalars.
type Operator<V> = fn(Val<<V as GlamVector>::Scalar>, Val<<V as GlamVector>::Scalar>) -> Val<<V as GlamVector>::Scalar>;

fn splat<V: GlamVector>(scalar: Val<V::Scalar>) -> Val<V> {
    from_fn(|_| scalar)
}

#[track_caller]
fn combine<V: GlamVector>(left: Val<V>, right: Val<V>, operator: Operator<V>) -> Val<V> {
    let _call = enter_library();
    from_fn(|k| operator(read(left.part(k)), read(right.part(k))))
}

/// Each field is loaded beside its store, so that a shared one is seen to be updated.
#[track_caller]
fn assign<V: GlamVector>(left: Val<&'static mut V>, right: Val<V>, operator: Operator<V>) -> Val<()> {
    let _call = enter_library();
    let left = deref(left);
    for k in 0..count::<V>() {
        write(left.part(k), operator(read(left.part(k)), read(right.part(k))));
    }
    unit()
}

/// The sum of the `value` of each item. It starts from +0, unlike a sum of floats.
#[track_caller]
fn total<V: GlamVector + AddAssign, I: Iterate>(items: Val<I>, value: fn(Val<I::Item>) -> Val<V>) -> Val<V> {
    let _call = enter_library();
    let total = variable(splat(literal(V::Scalar::default())));
    iterate(items, |item| V::add_assign(refer_mut(total), value(item)));
    read(total)
}

macro_rules! operators {
    ($($scalar:ty: $($vector:ty),*;)*) => {$($(
        operators!(@one $scalar, $vector, Add add AddAssign add_assign);
        operators!(@one $scalar, $vector, Sub sub SubAssign sub_assign);
        operators!(@one $scalar, $vector, Mul mul MulAssign mul_assign);
        operators!(@one $scalar, $vector, Div div DivAssign div_assign);

        impl Neg for $vector {
            type Output = Self;

            fn neg(vector: Val<Self>) -> Val<Self> {
                combine(vector, vector, |field, _| Neg::neg(field))
            }
        }

        impl Sum for $vector {
            fn sum<I: Iterate<Item = Self>>(items: Val<I>) -> Val<Self> {
                total(items, |item| item)
            }
        }

        impl Sum<&'static Self> for $vector {
            fn sum<I: Iterate<Item = &'static Self>>(items: Val<I>) -> Val<Self> {
                total(items, |item| read(deref(item)))
            }
        }
    )*)*};
    (@one $scalar:ty, $vector:ty, $name:ident $method:ident $assigning:ident $assign:ident) => {
        impl $name for $vector {
            type Output = Self;

            fn $method(left: Val<Self>, right: Val<Self>) -> Val<Self> {
                combine(left, right, <$scalar as $name>::$method)
            }
        }

        impl $name<$scalar> for $vector {
            type Output = Self;

            fn $method(left: Val<Self>, right: Val<$scalar>) -> Val<Self> {
                combine(left, splat(right), <$scalar as $name>::$method)
            }
        }

        impl $name<$vector> for $scalar {
            type Output = $vector;

            fn $method(left: Val<Self>, right: Val<$vector>) -> Val<$vector> {
                combine(splat(left), right, <$scalar as $name>::$method)
            }
        }

        impl $assigning for $vector {
            fn $assign(left: Val<&'static mut Self>, right: Val<Self>) -> Val<()> {
                assign(left, right, <$scalar as $name>::$method)
            }
        }

        impl $assigning<$scalar> for $vector {
            fn $assign(left: Val<&'static mut Self>, right: Val<$scalar>) -> Val<()> {
                assign(left, splat(right), <$scalar as $name>::$method)
            }
        }
    };
}

operators! {
    f32: Vec2, Vec3, Vec4;
    f64: DVec2, DVec3, DVec4;
    i32: IVec2, IVec3, IVec4;
    u32: UVec2, UVec3, UVec4;
}

/// The sum of a matrix's columns from the first on, each times its field of `vector`.
#[track_caller]
fn transform<M, V: GlamVector>(matrix: Val<M>, vector: Val<V>) -> Val<V> {
    let _call = enter_library();
    from_fn(|row| {
        let term = |k| read(matrix.part::<V>(k).part::<V::Scalar>(row)) * read(vector.part(k));
        (1..count::<V>()).fold(term(0), |sum, k| sum + term(k))
    })
}

macro_rules! products {
    ($($matrix:ty: $vector:ty),*) => {$(
        impl Mul<$vector> for $matrix {
            type Output = $vector;

            fn mul(matrix: Val<Self>, vector: Val<$vector>) -> Val<$vector> {
                transform(matrix, vector)
            }
        }
    )*};
}

products!(Mat3: Vec3, Mat4: Vec4, DMat3: DVec3, DMat4: DVec4);
