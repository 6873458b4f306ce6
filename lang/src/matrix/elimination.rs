//! Determinants, inverses and linear systems, by Gaussian elimination with partial pivoting.
//!
//! No index depends on the data, so that a small matrix stays in registers.

use super::Matrix;
use crate::prelude::device;
use crate::{Real, Vector};

#[device]
impl<T: Real, const N: usize> Matrix<T, N, N> {
    /// Ones on the diagonal, and zeros elsewhere.
    pub fn identity() -> Self {
        Self::from_diagonal(Vector::splat(T::ONE))
    }

    /// The determinant. Up to 3 × 3 it is the plain sum of products, which is exact for small integers.
    pub fn determinant(mut self) -> T {
        if N == 2 {
            return self.minor(0, 0, 1);
        } else if N == 3 {
            let top = self.row(0);
            return top[0] * self.minor(1, 1, 2) - top[1] * self.minor(1, 0, 2) + top[2] * self.minor(1, 0, 1);
        }
        let mut determinant = T::ONE;
        let mut unused = Matrix::<T, N, 1>::default();
        for k in 0..N {
            let is_odd = self.postpone_empty_column(k) ^ self.eliminate(k, &mut unused);
            determinant *= if is_odd { -self.0[k][k] } else { self.0[k][k] };
        }
        determinant
    }

    /// The `x` for which `self * x` is `right`. `None` if a pivot is zero.
    ///
    /// Rounding may leave a singular matrix with a tiny pivot instead, and `x` is then huge.
    pub fn solve(self, right: Vector<T, N>) -> Option<Vector<T, N>> {
        Some(self.solve_columns(Matrix::from_columns([right]))?.column(0))
    }

    /// The inverse. `None` if a pivot is zero, as for [`solve`](Self::solve).
    pub fn inverse(self) -> Option<Self> {
        self.solve_columns(Self::identity())
    }

    /// [`solve`](Self::solve) for each column of `right`, with one elimination.
    pub fn solve_columns<const K: usize>(mut self, mut right: Matrix<T, N, K>) -> Option<Matrix<T, N, K>> {
        let mut is_singular = false;
        for k in 0..N {
            self.eliminate(k, &mut right);
            is_singular |= self.0[k][k] == T::ZERO;
        }
        if is_singular {
            return None;
        }
        for i in (0..N).rev() {
            let mut row = Vector(right.0[i]);
            for j in i + 1..N {
                row -= Vector(right.0[j]) * self.0[i][j];
            }
            right.0[i] = (row / self.0[i][i]).0;
        }
        Some(right)
    }

    /// The determinant of two columns, in row `i` and the next.
    fn minor(self, i: usize, left: usize, right: usize) -> T {
        self.0[i][left] * self.0[i + 1][right] - self.0[i][right] * self.0[i + 1][left]
    }

    /// Brings the largest element of column `k` up to row `k`, and subtracts that row from those below, in `right` too.
    /// The elements below the pivot mean nothing afterwards. Returns whether rows were swapped an odd number of times.
    fn eliminate<const K: usize>(&mut self, k: usize, right: &mut Matrix<T, N, K>) -> bool {
        let mut is_odd = false;
        for i in k + 1..N {
            if self.0[i][k].abs() > self.0[k][k].abs() {
                self.0.swap(i, k);
                right.0.swap(i, k);
                is_odd = !is_odd;
            }
        }
        let pivot = self.0[k][k];
        for i in k + 1..N {
            // Below a pivot of zero there are only zeros, or NaNs to pass on.
            let factor = if pivot == T::ZERO { self.0[i][k] } else { self.0[i][k] / pivot };
            for j in k + 1..N {
                self.0[i][j] -= factor * self.0[k][j];
            }
            for j in 0..K {
                right.0[i][j] -= factor * right.0[k][j];
            }
        }
        is_odd
    }

    /// Swaps column `k` with the last if it has no pivot, and returns whether it did.
    ///
    /// The determinant is zero either way. But its derivative is not, and a last pivot is one that nothing is divided by.
    fn postpone_empty_column(&mut self, k: usize) -> bool {
        let mut is_empty = k + 1 < N;
        for i in k..N {
            is_empty &= self.0[i][k] == T::ZERO;
        }
        if is_empty {
            for i in k..N {
                self.0[i].swap(k, N - 1);
            }
        }
        is_empty
    }
}
