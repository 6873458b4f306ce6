use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use crate::backend::Memory;
use crate::{Device, Element, Error, ErrorKind, Result};

/// An array of `T` in a device's memory, from [`Device::upload`] or [`Device::zeros`].
///
/// Its methods take effect in order with launches. It may be dropped while a launch still uses it.
pub struct Buffer<T: Element> {
    pub(crate) raw: RawBuffer,
    element: PhantomData<T>,
}

/// A buffer without its type.
pub(crate) struct RawBuffer {
    pub device: Device,
    pub memory: Memory,
    pub len: usize,
    pub origin: Origin,
}

pub(crate) enum Origin {
    Whole,
    /// A slice of another buffer.
    Part,
    /// A slice whose range was wrong. Every use of it gives this.
    Outside(Box<Error>),
}

/// The compiler takes every length to fit an `i32`.
const MAX_LEN: usize = i32::MAX as usize;

pub(crate) fn check_len(device: &Device, len: usize, element_bytes: usize) -> Result<()> {
    if len <= MAX_LEN {
        return Ok(());
    }
    let (bytes, info) = (len as u128 * element_bytes as u128, device.info());
    let sizes = format!("That is {bytes} bytes, and {} allows {} in one buffer", info.name, info.max_buffer_bytes);
    let sizes = if bytes > info.max_buffer_bytes.into() { format!(". {sizes}") } else { String::new() };
    Err(Error::new(ErrorKind::Unsupported, format!("a buffer can have {MAX_LEN} elements, not {len}{sizes}")))
}

impl RawBuffer {
    /// A buffer whose contents are unspecified.
    pub(crate) fn allocate(device: &Device, len: usize, element_bytes: usize) -> Result<Self> {
        check_len(device, len, element_bytes)?;
        let memory = device.backend().allocate(len as u64 * element_bytes as u64)?;
        Ok(Self { device: device.clone(), memory, len, origin: Origin::Whole })
    }

    pub(crate) fn check_inside(&self) -> Result<()> {
        if let Origin::Outside(error) = &self.origin { Err((**error).clone()) } else { Ok(()) }
    }
}

impl<T: Element> Buffer<T> {
    const ELEMENT_BYTES: u64 = size_of::<T::Stored>() as u64;

    pub(crate) fn new(device: &Device, memory: Memory, len: usize, origin: Origin) -> Self {
        Self { raw: RawBuffer { device: device.clone(), memory, len, origin }, element: PhantomData }
    }

    pub(crate) fn allocate(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { raw: RawBuffer::allocate(device, len, size_of::<T::Stored>())?, element: PhantomData })
    }

    /// Another name for some of its elements.
    pub(crate) fn part(&self, range: impl RangeBounds<usize>) -> Self {
        let (bytes, origin) = match self.bytes_of(range) {
            Ok(bytes) => (bytes, Origin::Part),
            Err(error) => (0..0, Origin::Outside(Box::new(error))),
        };
        let len = ((bytes.end - bytes.start) / Self::ELEMENT_BYTES) as usize;
        Self::new(&self.raw.device, self.raw.memory.slice(bytes), len, origin)
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.raw.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the launches that write it, and copies it to the host.
    ///
    /// # Errors
    ///
    /// If one of those launches failed, or another finished one that this thread made. A failure is reported once.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.read(..)
    }

    /// Like [`to_vec`](Self::to_vec), for a part.
    ///
    /// # Errors
    ///
    /// As `to_vec`, or if `range` is not inside the buffer.
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let bytes = self.bytes_of(range)?;
        let count = ((bytes.end - bytes.start) / Self::ELEMENT_BYTES) as usize;
        let mut stored = bytemuck::allocation::try_zeroed_vec(count)
            .map_err(|()| Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {count} elements")))?;
        self.raw.memory.read(bytes.start, bytemuck::cast_slice_mut(&mut stored))?;
        Ok(T::from_stored(stored))
    }

    /// Overwrites the elements from `start` on with `values`.
    ///
    /// # Errors
    ///
    /// If they do not fit.
    pub fn write(&mut self, start: usize, values: &[T]) -> Result<()> {
        let bytes = self.bytes_of(start..start.saturating_add(values.len()))?;
        self.raw.memory.write(bytes.start, bytemuck::cast_slice(&T::into_stored(values)))
    }

    /// Sets every element in `range` to `value`.
    ///
    /// # Errors
    ///
    /// If `range` is not inside the buffer.
    pub fn fill(&mut self, range: impl RangeBounds<usize>, value: T) -> Result<()> {
        self.raw.memory.fill(self.bytes_of(range)?, bytemuck::cast_slice(&T::into_stored(&[value])))
    }

    /// Overwrites the elements from `start` on with the part `range` of `source`, on the device.
    ///
    /// # Errors
    ///
    /// If either part is not inside its buffer, or the buffers are on different devices.
    pub fn copy_from(&mut self, start: usize, source: &Self, range: impl RangeBounds<usize>) -> Result<()> {
        self.raw.device.check_owns(&source.raw)?;
        let from = source.bytes_of(range)?;
        let to =
            self.bytes_of(start..start.saturating_add(((from.end - from.start) / Self::ELEMENT_BYTES) as usize))?;
        self.raw.memory.copy_from(to.start, &source.raw.memory, from)
    }

    fn bytes_of(&self, range: impl RangeBounds<usize>) -> Result<Range<u64>> {
        self.raw.check_inside()?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            return Err(Error::invalid(format!(
                "the range {start}..{end} is not inside a buffer of {} elements",
                self.len()
            )));
        }
        Ok(start as u64 * Self::ELEMENT_BYTES..end as u64 * Self::ELEMENT_BYTES)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}> of {} elements", std::any::type_name::<T>(), self.len())
    }
}
