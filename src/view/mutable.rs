//! Views that can write.

use std::fmt;
use std::ops::{Index, IndexMut, Range};

use vulp_lang::__private::library;

use super::View;
use super::axes::{Axes, OneMoreThan};

/// A [`View`] whose elements can be written. No two of its indices name one element.
///
/// For a kernel's parameter, a launch takes a [`BufferViewMut`](crate::BufferViewMut). The methods that end in `_mut`
/// borrow it, and the others that give a part use it up. Each panics where that of `View` does.
#[library(own)]
pub struct ViewMut<'a, T, const N: usize> {
    pub(super) elements: &'a mut [T],
    pub(super) axes: Axes<N>,
}

#[library(own)]
impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    /// As [`View::new`].
    #[track_caller]
    pub fn new(elements: &'a mut [T], shape: [usize; N]) -> Self {
        let axes = Axes::row_major(shape, elements.len());
        Self { elements, axes }
    }

    /// The same elements, to read.
    pub fn view(&self) -> View<'_, T, N> {
        View { elements: &*self.elements, axes: self.axes }
    }

    /// The same elements for a while, after which this view can be used again.
    pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        ViewMut { elements: &mut *self.elements, axes: self.axes }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.axes.shape
    }

    /// As [`View::strides`].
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

    /// As [`View::get`].
    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        self.view().get(index)
    }

    /// The same, to write.
    pub fn get_mut(&mut self, index: [usize; N]) -> Option<&mut T> {
        if self.axes.contains(index) { Some(&mut self[index]) } else { None }
    }

    /// Sets each element to `value`.
    pub fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for number in 0..self.len() {
            self.elements[self.axes.position_of_number(number)] = value;
        }
    }

    /// As [`View::slice`].
    #[track_caller]
    pub fn slice(self, axis: usize, range: Range<usize>) -> Self {
        Self { axes: self.axes.slice(axis, range), elements: self.elements }
    }

    /// As [`View::step_by`].
    #[track_caller]
    pub fn step_by(self, axis: usize, step: usize) -> Self {
        Self { axes: self.axes.step_by(axis, step), elements: self.elements }
    }

    /// As [`View::index_axis`].
    #[track_caller]
    pub fn index_axis<const M: usize>(self, axis: usize, index: usize) -> ViewMut<'a, T, M>
    where
        [usize; N]: OneMoreThan<M>,
    {
        ViewMut { axes: self.axes.index_axis(axis, index), elements: self.elements }
    }

    /// As [`View::lane`].
    #[track_caller]
    pub fn lane(self, axis: usize, through: [usize; N]) -> ViewMut<'a, T, 1> {
        ViewMut { axes: self.axes.lane(axis, through), elements: self.elements }
    }

    /// As [`View::transpose`].
    pub fn transpose(self) -> Self {
        Self { axes: self.axes.transpose(), elements: self.elements }
    }

    /// As [`View::permute`].
    #[track_caller]
    pub fn permute(self, order: [usize; N]) -> Self {
        Self { axes: self.axes.permute(order), elements: self.elements }
    }
}

#[library(own)]
impl<T> ViewMut<'_, T, 2> {
    /// `view_mut().index_axis(0, index)`.
    #[track_caller]
    pub fn row_mut(&mut self, index: usize) -> ViewMut<'_, T, 1> {
        self.view_mut().index_axis(0, index)
    }

    /// `view_mut().index_axis(1, index)`.
    #[track_caller]
    pub fn column_mut(&mut self, index: usize) -> ViewMut<'_, T, 1> {
        self.view_mut().index_axis(1, index)
    }
}

#[library(own)]
impl<T, const N: usize> Index<[usize; N]> for ViewMut<'_, T, N> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        &self.elements[self.axes.position(index)]
    }
}

#[library(own)]
impl<T, const N: usize> IndexMut<[usize; N]> for ViewMut<'_, T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        &mut self.elements[self.axes.position(index)]
    }
}

#[library(own)]
impl<T> Index<usize> for ViewMut<'_, T, 1> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self[[index]]
    }
}

#[library(own)]
impl<T> IndexMut<usize> for ViewMut<'_, T, 1> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[[index]]
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for ViewMut<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
