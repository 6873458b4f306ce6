//! The check and the arithmetic of an index. Their twins are written by hand, and leave no loop for a pass to unroll.

#![allow(unreachable_pub, reason = "`twin!` gives each what a public function needs")]

use vulp_lang::__private::{Val, Value, check_reporting, less, literal, read, unit};
use vulp_lang::twin;

/// A number for each axis.
pub trait PerAxis: Value + AsRef<[usize]> {
    const AXES: usize;
}

impl<const N: usize> PerAxis for [usize; N] {
    const AXES: usize = N;
}

/// Panics, or fails the launch, unless `index` is below `extent`.
#[track_caller]
pub fn check_index(axis: usize, index: usize, extent: usize) {
    assert!(index < extent, "index {index}, extent {extent}, axis {axis}: index out of bounds");
}

twin!(check_index, (axis: Val<usize>, index: Val<usize>, extent: Val<usize>) -> Val<()> {
    let values = [("index", index), ("extent", extent), ("axis", axis)];
    check_reporting(less(index, extent), "index out of bounds", values);
    unit()
});

/// Where the element at `index` is, after a check along each axis.
#[track_caller]
pub fn position<A: PerAxis>(offset: usize, shape: A, strides: A, index: A) -> usize {
    let [shape, strides, index] = [&shape, &strides, &index].map(A::as_ref);
    let mut position = offset;
    for axis in 0..A::AXES {
        check_index(axis, index[axis], shape[axis]);
        position += index[axis] * strides[axis];
    }
    position
}

twin!(position, <A: PerAxis>(offset: Val<usize>, shape: Val<A>, strides: Val<A>, index: Val<A>) -> Val<usize> {
    let mut position = offset;
    for axis in 0..A::AXES {
        let [extent, stride, index] = [shape, strides, index].map(|numbers| read(numbers.part::<usize>(axis)));
        check_index::trace(literal(axis), index, extent);
        position = position + index * stride;
    }
    position
});
