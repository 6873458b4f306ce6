//! Short vectors, in the kernel language. This file has what works for any number.

mod real;

use std::ops::{Add, AddAssign, Deref, DerefMut, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

use crate::prelude::device;
use crate::trace::{Sequence, Val, Value};

/// `N` numbers, in kernels, in buffers and on the host.
///
/// `+`, `-`, `*`, `/` and `%` work on each element, with a vector or a scalar on either side. In generic code the scalar
/// goes on the right. It dereferences to its array, for `v[k]`, `v.iter()` and `v.len()`.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Vector<T, const N: usize>(pub [T; N]);

#[device]
impl<T: Copy, const N: usize> Vector<T, N> {
    /// `value` in each element.
    pub fn splat(value: T) -> Self {
        Self([value; N])
    }

    /// The results of `function` on each element, from the first to the last.
    pub fn map<U>(self, function: impl FnMut(T) -> U) -> Vector<U, N> {
        Vector(self.0.map(function))
    }
}

#[device]
impl<T: Copy + Default + Add<Output = T> + Mul<Output = T>, const N: usize> Vector<T, N> {
    /// The sum of the elements, from the first to the last.
    pub fn sum(self) -> T {
        let mut sum = T::default();
        for k in 0..N {
            sum = if k == 0 { self[k] } else { sum + self[k] };
        }
        sum
    }

    /// The sum of the products of the elements.
    pub fn dot(self, other: Self) -> T {
        (self * other).sum()
    }

    /// `self.dot(self)`.
    pub fn length_squared(self) -> T {
        self.dot(self)
    }
}

#[device]
impl<T: Copy + Sub<Output = T> + Mul<Output = T>> Vector<T, 3> {
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        let Self([a, b, c]) = self;
        let Self([x, y, z]) = other;
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }
}

macro_rules! components {
    ($($length:literal: $($name:ident $index:literal),*;)*) => {$(
        #[device]
        impl<T: Copy> Vector<T, $length> {$(
            #[doc = concat!("`self[", $index, "]`.")]
            pub fn $name(self) -> T {
                self[$index]
            }
        )*}
    )*};
}

components! {
    2: x 0, y 1;
    3: x 0, y 1, z 2;
    4: x 0, y 1, z 2, w 3;
}

macro_rules! operators {
    ($($name:ident $method:ident $assigning:ident $assign:ident $op:tt;)*) => {$(
        #[device]
        impl<T: Copy + $name<Output = T>, const N: usize> $name for Vector<T, N> {
            type Output = Self;

            fn $method(mut self, other: Self) -> Self {
                for k in 0..N {
                    self[k] = self[k] $op other[k];
                }
                self
            }
        }

        #[device]
        impl<T: Copy + $name<Output = T>, const N: usize> $name<T> for Vector<T, N> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self $op Self::splat(other)
            }
        }

        #[device]
        impl<T: Copy + $name<Output = T>, const N: usize> $assigning for Vector<T, N> {
            fn $assign(&mut self, other: Self) {
                // Each element is loaded beside its store, so that a shared one is seen to be updated.
                for k in 0..N {
                    self[k] = self[k] $op other[k];
                }
            }
        }

        #[device]
        impl<T: Copy + $name<Output = T>, const N: usize> $assigning<T> for Vector<T, N> {
            fn $assign(&mut self, other: T) {
                for k in 0..N {
                    self[k] = self[k] $op other;
                }
            }
        }

        operators!(@scalars $name $method $op: f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);
        #[cfg(feature = "half")]
        operators!(@scalars $name $method $op: half::f16, half::bf16);
    )*};
    (@scalars $name:ident $method:ident $op:tt: $($scalar:ty),*) => {$(
        #[device]
        impl<const N: usize> $name<Vector<$scalar, N>> for $scalar {
            type Output = Vector<$scalar, N>;

            fn $method(self, other: Vector<$scalar, N>) -> Self::Output {
                Vector::splat(self) $op other
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign +;
    Sub sub SubAssign sub_assign -;
    Mul mul MulAssign mul_assign *;
    Div div DivAssign div_assign /;
    Rem rem RemAssign rem_assign %;
}

#[device]
impl<T: Copy + Neg<Output = T>, const N: usize> Neg for Vector<T, N> {
    type Output = Self;

    fn neg(mut self) -> Self {
        for k in 0..N {
            self[k] = -self[k];
        }
        self
    }
}

#[device]
impl<T, const N: usize> From<[T; N]> for Vector<T, N> {
    fn from(elements: [T; N]) -> Self {
        Self(elements)
    }
}

#[device]
impl<T, const N: usize> From<Vector<T, N>> for [T; N] {
    fn from(vector: Vector<T, N>) -> Self {
        vector.0
    }
}

impl<T: Default, const N: usize> Default for Vector<T, N> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| T::default()))
    }
}

impl<T, const N: usize> Deref for Vector<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Vector<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

/// The twin of `Deref`.
impl<T: Value, const N: usize> Sequence for Vector<T, N> {
    type Item = T;
    type Whole = Self;

    fn as_slice(vector: Val<Self>) -> Val<[T]> {
        vector.part(0)
    }
}
