//! Small matrices, in the kernel language. This file has what works for any number.

mod elimination;

use std::ops::{Add, AddAssign, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::Vector;
use crate::prelude::device;

/// `R` rows of `C` numbers, in kernels, in buffers and on the host.
///
/// `m[i][j]` or `m[(i, j)]` is the element in row `i` and column `j`. Matrices have `+` and `-`. `*` is the matrix product, also with a
/// [`Vector`] on either side. `*` and `/` take a scalar on the right, and `*` takes an `f32` or an `f64` on the left.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Matrix<T, const R: usize, const C: usize>(pub [[T; C]; R]);

#[device]
impl<T: Copy + Default, const R: usize, const C: usize> Matrix<T, R, C> {
    /// `value` in each element.
    pub fn splat(value: T) -> Self {
        Self([[value; C]; R])
    }

    /// The matrix with these rows.
    pub fn from_rows(rows: [Vector<T, C>; R]) -> Self {
        let mut matrix = Self::default();
        for i in 0..R {
            matrix.0[i] = rows[i].0;
        }
        matrix
    }

    /// The matrix with these columns.
    pub fn from_columns(columns: [Vector<T, R>; C]) -> Self {
        Matrix::from_rows(columns).transpose()
    }

    /// Row `i`.
    pub fn row(self, i: usize) -> Vector<T, C> {
        Vector(self.0[i])
    }

    /// Column `j`.
    pub fn column(self, j: usize) -> Vector<T, R> {
        self.transpose().row(j)
    }

    /// The matrix whose rows are its columns.
    pub fn transpose(self) -> Matrix<T, C, R> {
        let mut transposed = Matrix::<T, C, R>::default();
        for i in 0..R {
            for j in 0..C {
                transposed.0[j][i] = self.0[i][j];
            }
        }
        transposed
    }
}

#[device]
impl<T: Copy + Default + Add<Output = T> + Mul<Output = T>, const N: usize> Matrix<T, N, N> {
    /// The matrix with this diagonal, and zeros elsewhere.
    pub fn from_diagonal(diagonal: Vector<T, N>) -> Self {
        let mut matrix = Self::default();
        for k in 0..N {
            matrix.0[k][k] = diagonal.0[k];
        }
        matrix
    }

    /// The diagonal.
    pub fn diagonal(self) -> Vector<T, N> {
        let mut diagonal = Vector::<T, N>::default();
        for k in 0..N {
            diagonal.0[k] = self.0[k][k];
        }
        diagonal
    }

    /// The sum of the diagonal.
    pub fn trace(self) -> T {
        self.diagonal().sum()
    }
}

#[device]
impl<T: Copy + Default + Mul<Output = T>, const R: usize> Vector<T, R> {
    /// The matrix of the products `self[i] * other[j]`.
    pub fn outer<const C: usize>(self, other: Vector<T, C>) -> Matrix<T, R, C> {
        let mut product = Matrix::<T, R, C>::default();
        for i in 0..R {
            product.0[i] = (Vector::splat(self.0[i]) * other).0;
        }
        product
    }
}

#[device]
impl<T, const R: usize, const C: usize> Mul<Vector<T, C>> for Matrix<T, R, C>
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    type Output = Vector<T, R>;

    fn mul(self, vector: Vector<T, C>) -> Vector<T, R> {
        let mut product = Vector::<T, R>::default();
        for i in 0..R {
            product.0[i] = Vector(self.0[i]).dot(vector);
        }
        product
    }
}

#[device]
impl<T, const R: usize, const C: usize> Mul<Matrix<T, R, C>> for Vector<T, R>
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    type Output = Vector<T, C>;

    fn mul(self, matrix: Matrix<T, R, C>) -> Vector<T, C> {
        (Matrix([self.0]) * matrix).row(0)
    }
}

#[device]
impl<T, const R: usize, const K: usize, const C: usize> Mul<Matrix<T, K, C>> for Matrix<T, R, K>
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    type Output = Matrix<T, R, C>;

    fn mul(self, other: Matrix<T, K, C>) -> Matrix<T, R, C> {
        let mut product = Matrix::<T, R, C>::default();
        for i in 0..R {
            for j in 0..C {
                for k in 0..K {
                    let term = self.0[i][k] * other.0[k][j];
                    product.0[i][j] = if k == 0 { term } else { product.0[i][j] + term };
                }
            }
        }
        product
    }
}

#[device]
impl<T, const R: usize, const C: usize> MulAssign<Matrix<T, C, C>> for Matrix<T, R, C>
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    fn mul_assign(&mut self, other: Matrix<T, C, C>) {
        *self = *self * other;
    }
}

/// Each row is an operator on each element. `$operand` is what it takes from `$other` for row `$i` and column `$j`.
macro_rules! elementwise {
    (|$other:ident, $i:ident, $j:ident| $($name:ident $method:ident $assigning:ident $assign:ident $op:tt $right:ty, $operand:expr;)*) => {$(
        #[device]
        impl<T: Copy + $name<Output = T>, const R: usize, const C: usize> $assigning<$right> for Matrix<T, R, C> {
            fn $assign(&mut self, $other: $right) {
                // Each element is loaded beside its store, so that a shared one is seen to be updated.
                for $i in 0..R {
                    for $j in 0..C {
                        self.0[$i][$j] = self.0[$i][$j] $op $operand;
                    }
                }
            }
        }

        #[device]
        impl<T: Copy + $name<Output = T>, const R: usize, const C: usize> $name<$right> for Matrix<T, R, C> {
            type Output = Self;

            fn $method(mut self, $other: $right) -> Self {
                for $i in 0..R {
                    for $j in 0..C {
                        self.0[$i][$j] = self.0[$i][$j] $op $operand;
                    }
                }
                self
            }
        }
    )*};
}

elementwise! { |other, i, j|
    Add add AddAssign add_assign + Self, other.0[i][j];
    Sub sub SubAssign sub_assign - Self, other.0[i][j];
    Mul mul MulAssign mul_assign * T, other;
    Div div DivAssign div_assign / T, other;
}

macro_rules! scalars_on_the_left {
    ($($float:ident)*) => {$(
        #[device]
        impl<const R: usize, const C: usize> Mul<Matrix<$float, R, C>> for $float {
            type Output = Matrix<$float, R, C>;

            fn mul(self, matrix: Matrix<$float, R, C>) -> Self::Output {
                matrix * self
            }
        }
    )*};
}

scalars_on_the_left!(f32 f64);

#[device]
impl<T: Copy + Neg<Output = T>, const R: usize, const C: usize> Neg for Matrix<T, R, C> {
    type Output = Self;

    fn neg(mut self) -> Self {
        for i in 0..R {
            self.0[i] = (-Vector(self.0[i])).0;
        }
        self
    }
}

impl<T: Default, const R: usize, const C: usize> Default for Matrix<T, R, C> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Vector::default().0))
    }
}

#[device]
impl<T, const R: usize, const C: usize> Index<usize> for Matrix<T, R, C> {
    type Output = [T; C];

    fn index(&self, i: usize) -> &[T; C] {
        &self.0[i]
    }
}

#[device]
impl<T, const R: usize, const C: usize> IndexMut<usize> for Matrix<T, R, C> {
    fn index_mut(&mut self, i: usize) -> &mut [T; C] {
        &mut self.0[i]
    }
}

#[device]
impl<T, const R: usize, const C: usize> Index<(usize, usize)> for Matrix<T, R, C> {
    type Output = T;

    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.0[i][j]
    }
}

#[device]
impl<T, const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<T, R, C> {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.0[i][j]
    }
}
