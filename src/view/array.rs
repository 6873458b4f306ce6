//! Copies between `ndarray`'s arrays and a device.

use ndarray::{Array, ArrayRef, Dim, Dimension};

use super::axes::Axes;
use super::{BufferView, BufferViewMut};
use crate::{Buffer, Data, Device, Result};

/// A buffer and its shape, from [`Device::upload_array`].
#[derive(Debug)]
pub struct DeviceArray<T: Data, const N: usize> {
    buffer: Buffer<T>,
    axes: Axes<N>,
}

impl Device {
    /// A copy of one of `ndarray`'s arrays or views. Whatever its layout, the copy is in row-major order.
    ///
    /// # Errors
    ///
    /// If the device has no room for it, or it is too large for a view.
    pub fn upload_array<T: Data + Clone, const N: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; N]>>,
    ) -> Result<DeviceArray<T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let shape = std::array::from_fn(|axis| array.shape()[axis]);
        // That comes first, since a broadcast may have more elements than any memory holds.
        let axes = Axes::try_row_major(shape, array.len(), "array")?;
        let buffer = match array.as_slice() {
            Some(elements) => self.upload(elements),
            None => self.upload(&Vec::from_iter(array.iter().cloned())),
        }?;
        Ok(DeviceArray { buffer, axes })
    }
}

impl<T: Data, const N: usize> DeviceArray<T, N> {
    /// All of it, for a kernel's [`View`](crate::View).
    pub fn view(&self) -> BufferView<'_, T, N> {
        BufferView { buffer: &self.buffer, axes: self.axes }
    }

    /// All of it, for a kernel's [`ViewMut`](crate::ViewMut).
    pub fn view_mut(&mut self) -> BufferViewMut<'_, T, N> {
        BufferViewMut { buffer: &mut self.buffer, axes: self.axes }
    }

    /// Its elements, in row-major order.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

impl<T: Data + Clone, const N: usize> BufferView<'_, T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Like [`to_vec`](Self::to_vec), as one of `ndarray`'s arrays.
    ///
    /// # Errors
    ///
    /// As [`Buffer::to_vec`], or if `ndarray` allows no such shape.
    pub fn to_array(&self) -> Result<Array<T, Dim<[usize; N]>>> {
        let mut shape = Dim::<[usize; N]>::zeros(N);
        for (axis, extent) in self.shape().into_iter().enumerate() {
            shape[axis] = extent;
        }
        Array::from_shape_vec(shape, self.to_vec()?).map_err(|error| crate::Error::invalid(error.to_string()))
    }
}
