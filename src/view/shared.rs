//! Views that only read.

use std::fmt;
use std::ops::{Index, Range};

use vulp_lang::__private::library;

use super::axes::{Axes, OneMoreThan};

/// An array with `N` axes, over a slice. It is indexed as `view[[i, j]]`, with a check along each axis.
///
/// It works alike in kernels and on the host. For a kernel's parameter, a launch takes a
/// [`BufferView`](crate::BufferView). No method copies an element. Where one panics on the host, it fails a launch.
///
/// ```
/// let matrix = vulp::View::new(&[1, 2, 3, 4, 5, 6], [2, 3]);
/// assert_eq!(matrix[[1, 0]], 4);
/// assert_eq!(matrix.transpose()[[2, 1]], 6);
/// assert_eq!(matrix.get([0, 3]), None);
/// ```
#[library(own)]
pub struct View<'a, T, const N: usize> {
    pub(super) elements: &'a [T],
    pub(super) axes: Axes<N>,
}

#[library(own)]
impl<'a, T, const N: usize> View<'a, T, N> {
    /// All of `elements`, in row-major order: the last axis counts fastest.
    ///
    /// # Panics
    ///
    /// Unless `shape` has just so many elements, and fewer than 2^31.
    #[track_caller]
    pub fn new(elements: &'a [T], shape: [usize; N]) -> Self {
        Self { elements, axes: Axes::row_major(shape, elements.len()) }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.axes.shape
    }

    /// How many elements of the slice one step along each axis goes.
    pub fn strides(&self) -> [usize; N] {
        self.axes.strides
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.axes.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element at `index`, unless that is out of bounds along some axis.
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        if self.axes.contains(index) { Some(&self.elements[self.axes.position(index)]) } else { None }
    }

    /// Its elements, in row-major order. With several axes, each takes a division, which nested loops do not.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator {
        (0..self.len()).map(move |number| &self.elements[self.axes.position_of_number(number)])
    }

    /// The part whose indices along `axis` are in `range`.
    ///
    /// # Panics
    ///
    /// If there is no such axis, or the range is not inside it.
    #[track_caller]
    pub fn slice(self, axis: usize, range: Range<usize>) -> Self {
        Self { elements: self.elements, axes: self.axes.slice(axis, range) }
    }

    /// The part whose indices along `axis` are multiples of `step`.
    ///
    /// # Panics
    ///
    /// If there is no such axis, or `step` is 0.
    #[track_caller]
    pub fn step_by(self, axis: usize, step: usize) -> Self {
        Self { elements: self.elements, axes: self.axes.step_by(axis, step) }
    }

    /// The part at `index` along `axis`, which has the other axes.
    ///
    /// # Panics
    ///
    /// If there is no such axis, or `index` is out of its bounds.
    #[track_caller]
    pub fn index_axis<const M: usize>(self, axis: usize, index: usize) -> View<'a, T, M>
    where
        [usize; N]: OneMoreThan<M>,
    {
        View { elements: self.elements, axes: self.axes.index_axis(axis, index) }
    }

    /// The whole line along `axis` that goes `through` an index. The index's own number for that axis is ignored.
    ///
    /// # Panics
    ///
    /// If there is no such axis, or the index is out of bounds along another.
    #[track_caller]
    pub fn lane(self, axis: usize, through: [usize; N]) -> View<'a, T, 1> {
        View { elements: self.elements, axes: self.axes.lane(axis, through) }
    }

    /// The same elements, with the axes in reverse order.
    pub fn transpose(self) -> Self {
        Self { elements: self.elements, axes: self.axes.transpose() }
    }

    /// The same elements, where axis `k` is this view's axis `order[k]`.
    ///
    /// # Panics
    ///
    /// Unless `order` has each axis once.
    #[track_caller]
    pub fn permute(self, order: [usize; N]) -> Self {
        Self { elements: self.elements, axes: self.axes.permute(order) }
    }
}

#[library(own)]
impl<'a, T> View<'a, T, 2> {
    /// `index_axis(0, index)`.
    #[track_caller]
    pub fn row(self, index: usize) -> View<'a, T, 1> {
        self.index_axis(0, index)
    }

    /// `index_axis(1, index)`.
    #[track_caller]
    pub fn column(self, index: usize) -> View<'a, T, 1> {
        self.index_axis(1, index)
    }

    /// Each row.
    pub fn rows(self) -> impl DoubleEndedIterator<Item = View<'a, T, 1>> + ExactSizeIterator {
        (0..self.axes.shape[0]).map(move |index| self.row(index))
    }

    /// Each column.
    pub fn columns(self) -> impl DoubleEndedIterator<Item = View<'a, T, 1>> + ExactSizeIterator {
        (0..self.axes.shape[1]).map(move |index| self.column(index))
    }
}

#[library(own)]
impl<T, const N: usize> Index<[usize; N]> for View<'_, T, N> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        &self.elements[self.axes.position(index)]
    }
}

#[library(own)]
impl<T> Index<usize> for View<'_, T, 1> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self[[index]]
    }
}

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for View<'_, T, N> {}

impl<T: fmt::Debug, const N: usize> fmt::Debug for View<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View of shape {:?} ", self.shape())?;
        f.debug_list().entries(self.iter()).finish()
    }
}
