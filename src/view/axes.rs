//! Where a view's elements are in its slice.

use std::ops::Range;

use vulp_lang::__private::library;

use super::position::{check_index, position};

/// The most that an extent or a stride can be, which is the length of the longest buffer.
pub(super) const MAX_SIZE: usize = i32::MAX as usize;

/// Holds of `[usize; N]` where `N` is `M + 1`, and at most 8. By this, rustc infers how many axes are left when one is
/// indexed.
#[diagnostic::on_unimplemented(message = "indexing one axis of a view leaves one fewer, and it must have from 1 to 8")]
pub trait OneMoreThan<const M: usize> {}

macro_rules! successors {
    ($($m:literal)*) => { $(impl OneMoreThan<$m> for [usize; $m + 1] {})* };
}

successors!(0 1 2 3 4 5 6 7);

/// The element at `index` is at `offset`, plus each of its numbers times that axis's stride.
#[library(own)]
#[derive(Clone, Copy, Debug)]
pub(super) struct Axes<const N: usize> {
    pub offset: usize,
    pub shape: [usize; N],
    pub strides: [usize; N],
}

#[library(own)]
impl<const N: usize> Axes<N> {
    /// All of `length` elements, where the last axis counts fastest.
    #[track_caller]
    pub(super) fn row_major(shape: [usize; N], length: usize) -> Self {
        let mut strides = [1; N];
        let mut count = 1_usize;
        for inner in 0..N {
            let axis = N - 1 - inner;
            strides[axis] = count;
            count = count.wrapping_mul(shape[axis]);
            assert!(shape[axis] <= MAX_SIZE, "a view cannot have 2^31 elements");
            assert!(count <= MAX_SIZE, "a view cannot have 2^31 elements");
        }
        assert!(count == length, "a view's shape has {count} elements, and its slice has {length}");
        Self { offset: 0, shape, strides }
    }

    pub(super) fn len(self) -> usize {
        let mut count = 1_usize;
        for axis in 0..N {
            count = count.wrapping_mul(self.shape[axis]);
        }
        count
    }

    pub(super) fn contains(self, index: [usize; N]) -> bool {
        let mut is_inside = true;
        for axis in 0..N {
            is_inside &= index[axis] < self.shape[axis];
        }
        is_inside
    }

    #[track_caller]
    pub(super) fn position(self, index: [usize; N]) -> usize {
        position(self.offset, self.shape, self.strides, index)
    }

    /// Where the element is that has `number` others before it in row-major order. There must be one.
    pub(super) fn position_of_number(self, mut number: usize) -> usize {
        let mut position = self.offset;
        for inner in 0..N {
            let axis = N - 1 - inner;
            if axis == 0 {
                position += number * self.strides[0];
            } else {
                position += number % self.shape[axis] * self.strides[axis];
                number /= self.shape[axis];
            }
        }
        position
    }

    #[track_caller]
    fn extent(self, axis: usize) -> usize {
        assert!(axis < N, "the view has no axis {axis}");
        self.shape[axis]
    }

    #[track_caller]
    pub(super) fn slice(mut self, axis: usize, range: Range<usize>) -> Self {
        let Range { start, end } = range;
        let extent = self.extent(axis);
        assert!(
            (start <= end) & (end <= extent),
            "the range {start}..{end} is not inside axis {axis}, of extent {extent}"
        );
        self.offset += start * self.strides[axis];
        self.shape[axis] = end - start;
        self
    }

    #[track_caller]
    pub(super) fn step_by(mut self, axis: usize, step: usize) -> Self {
        let extent = self.extent(axis);
        assert!(step > 0, "a view's step cannot be 0");
        // A longer step leaves the same element, and could overflow.
        self.strides[axis] *= step.min(extent);
        self.shape[axis] = extent.div_ceil(step);
        self
    }

    #[track_caller]
    pub(super) fn index_axis<const M: usize>(self, axis: usize, index: usize) -> Axes<M> {
        check_index(axis, index, self.extent(axis));
        let mut rest = Axes { offset: self.offset + index * self.strides[axis], shape: [0; M], strides: [0; M] };
        for kept in 0..M {
            let own = if kept < axis { kept } else { kept + 1 };
            rest.shape[kept] = self.shape[own];
            rest.strides[kept] = self.strides[own];
        }
        rest
    }

    #[track_caller]
    pub(super) fn lane(self, axis: usize, through: [usize; N]) -> Axes<1> {
        let extent = self.extent(axis);
        let mut offset = self.offset;
        for other in 0..N {
            if other != axis {
                check_index(other, through[other], self.shape[other]);
                offset += through[other] * self.strides[other];
            }
        }
        Axes { offset, shape: [extent], strides: [self.strides[axis]] }
    }

    pub(super) fn transpose(self) -> Self {
        let mut reversed = self;
        for axis in 0..N {
            reversed.shape[axis] = self.shape[N - 1 - axis];
            reversed.strides[axis] = self.strides[N - 1 - axis];
        }
        reversed
    }

    #[track_caller]
    pub(super) fn permute(self, order: [usize; N]) -> Self {
        let mut permuted = self;
        for axis in 0..N {
            let own = order[axis];
            for earlier in 0..N {
                assert!((earlier >= axis) | (order[earlier] != own), "a view's new order has axis {own} twice");
            }
            permuted.shape[axis] = self.extent(own);
            permuted.strides[axis] = self.strides[own];
        }
        permuted
    }
}
