//! Views of buffers. What would be a panic for a [`View`] is an error here.

use std::ops::{Bound, Range, RangeBounds};

use super::View;
use super::axes::{Axes, MAX_SIZE, OneMoreThan};
use crate::{Buffer, Data, Error, Result};

/// A buffer as an array with `N` axes, from [`Buffer::view`]. A launch takes it for a kernel's [`View`].
///
/// Only [`to_vec`](Self::to_vec) copies anything.
#[derive(Debug)]
pub struct BufferView<'a, T: Data, const N: usize> {
    pub(super) buffer: &'a Buffer<T>,
    pub(super) axes: Axes<N>,
}

/// The same for a kernel's [`ViewMut`](crate::ViewMut), from [`Buffer::view_mut`].
///
/// A launch uses it up, so give each its own [`view_mut`](Self::view_mut).
#[derive(Debug)]
pub struct BufferViewMut<'a, T: Data, const N: usize> {
    pub(super) buffer: &'a mut Buffer<T>,
    pub(super) axes: Axes<N>,
}

impl<T: Data> Buffer<T> {
    /// Its elements as an array of this `shape`, in row-major order: the last axis counts fastest.
    ///
    /// # Errors
    ///
    /// Unless the shape has just as many elements.
    pub fn view<const N: usize>(&self, shape: [usize; N]) -> Result<BufferView<'_, T, N>> {
        Ok(BufferView { axes: self.axes(shape)?, buffer: self })
    }

    /// Like [`view`](Self::view), for a kernel's [`ViewMut`](crate::ViewMut).
    ///
    /// # Errors
    ///
    /// As `view`.
    pub fn view_mut<const N: usize>(&mut self, shape: [usize; N]) -> Result<BufferViewMut<'_, T, N>> {
        Ok(BufferViewMut { axes: self.axes(shape)?, buffer: self })
    }

    fn axes<const N: usize>(&self, shape: [usize; N]) -> Result<Axes<N>> {
        self.raw.check_inside()?;
        Axes::try_row_major(shape, self.len(), "buffer")
    }
}

impl<const N: usize> Axes<N> {
    /// The axes of `length` elements in a row. `whole` says what has them.
    pub(super) fn try_row_major(shape: [usize; N], length: usize, whole: &str) -> Result<Self> {
        let times =
            |count: usize, &extent: &usize| count.checked_mul(extent).filter(|&count| count.max(extent) <= MAX_SIZE);
        match shape.iter().rev().try_fold(1, times) {
            Some(count) if count == length => Ok(Self::row_major(shape, length)),
            Some(count) => {
                Err(Error::invalid(format!("the shape {shape:?} has {count} elements, and the {whole} has {length}")))
            }
            None => Err(Error::invalid(format!("the shape {shape:?} is too large for a view"))),
        }
    }

    fn error(&self, what: String) -> Error {
        Error::invalid(format!("a view of shape {:?} {what}", self.shape))
    }

    fn try_extent(&self, axis: usize) -> Result<usize> {
        self.shape.get(axis).copied().ok_or_else(|| self.error(format!("has no axis {axis}")))
    }

    fn try_range(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
        let extent = self.try_extent(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => extent,
        };
        if start > end || end > extent {
            return Err(self.error(format!("has no range {start}..{end} along axis {axis}")));
        }
        Ok(start..end)
    }

    /// Whether its elements are neighbours, in row-major order.
    fn is_contiguous(&self) -> bool {
        let mut count = 1;
        for (&extent, &stride) in self.shape.iter().zip(&self.strides).rev() {
            if extent > 1 && stride != count {
                return self.len() == 0;
            }
            count = count.wrapping_mul(extent);
        }
        true
    }
}

/// The methods that both kinds have.
macro_rules! narrowing {
    ($($view:ident)*) => {$(
        impl<'a, T: Data, const N: usize> $view<'a, T, N> {
            /// The extent of each axis.
            pub fn shape(&self) -> [usize; N] {
                self.axes.shape
            }

            /// How many elements of the buffer one step along each axis goes.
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

            /// The part whose indices along `axis` are in `range`.
            ///
            /// # Errors
            ///
            /// If there is no such axis, or the range is not inside it.
            pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
                let range = self.axes.try_range(axis, range)?;
                Ok(Self { axes: self.axes.slice(axis, range), ..self })
            }

            /// The part whose indices along `axis` are multiples of `step`.
            ///
            /// # Errors
            ///
            /// If there is no such axis, or `step` is 0.
            pub fn step_by(self, axis: usize, step: usize) -> Result<Self> {
                self.axes.try_extent(axis)?;
                if step == 0 {
                    return Err(self.axes.error(format!("cannot step by 0 along axis {axis}")));
                }
                Ok(Self { axes: self.axes.step_by(axis, step), ..self })
            }

            /// The part at `index` along `axis`, which has the other axes.
            ///
            /// # Errors
            ///
            /// If there is no such axis, or `index` is out of its bounds.
            pub fn index_axis<const M: usize>(self, axis: usize, index: usize) -> Result<$view<'a, T, M>>
            where
                [usize; N]: OneMoreThan<M>,
            {
                if index >= self.axes.try_extent(axis)? {
                    return Err(self.axes.error(format!("has no index {index} along axis {axis}")));
                }
                Ok($view { axes: self.axes.index_axis(axis, index), buffer: self.buffer })
            }

            /// The same elements, with the axes in reverse order.
            pub fn transpose(self) -> Self {
                Self { axes: self.axes.transpose(), ..self }
            }

            /// The same elements, where axis `k` is this view's axis `order[k]`.
            ///
            /// # Errors
            ///
            /// Unless `order` has each axis once.
            pub fn permute(self, order: [usize; N]) -> Result<Self> {
                if !(0..N).all(|axis| order.contains(&axis)) {
                    return Err(self.axes.error(format!("cannot take the order {order:?}, which must have each axis once")));
                }
                Ok(Self { axes: self.axes.permute(order), ..self })
            }

            /// The same elements in the same row-major order, with another shape.
            ///
            /// # Errors
            ///
            /// Unless the shape has just as many elements, and they are neighbours in the buffer, in that order.
            pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<$view<'a, T, M>> {
                let axes = Axes::try_row_major(shape, self.len(), "view")?;
                if !self.axes.is_contiguous() {
                    let strides = self.strides();
                    return Err(self.axes.error(format!("and strides {strides:?} cannot be reshaped without a copy")));
                }
                Ok($view { axes: Axes { offset: self.axes.offset, ..axes }, buffer: self.buffer })
            }
        }
    )*};
}

narrowing!(BufferView BufferViewMut);

impl<T: Data, const N: usize> BufferView<'_, T, N> {
    /// Copies its elements to the host, in row-major order. It reads all of the buffer from its first to its last.
    ///
    /// # Errors
    ///
    /// As [`Buffer::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: Clone,
    {
        let Some(last) = self.len().checked_sub(1) else { return self.buffer.read(..0) };
        let elements = self.buffer.read(self.axes.offset..=self.axes.position_of_number(last))?;
        if self.axes.is_contiguous() {
            return Ok(elements);
        }
        let view = View { elements: &elements, axes: Axes { offset: 0, ..self.axes } };
        Ok(view.iter().cloned().collect())
    }
}

impl<T: Data, const N: usize> BufferViewMut<'_, T, N> {
    /// The same elements, to read.
    pub fn view(&self) -> BufferView<'_, T, N> {
        BufferView { buffer: self.buffer, axes: self.axes }
    }

    /// The same elements for a while, after which this view can be used again.
    pub fn view_mut(&mut self) -> BufferViewMut<'_, T, N> {
        BufferViewMut { buffer: self.buffer, axes: self.axes }
    }
}

impl<T: Data, const N: usize> Clone for BufferView<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Data, const N: usize> Copy for BufferView<'_, T, N> {}
