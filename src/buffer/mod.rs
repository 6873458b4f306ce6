//! Arrays in a device's memory, and the transfers on them.

mod slice;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::LazyLock;

use vulp_lang::__private::{Storage, decode, decode_into, encode};
use vulp_runtime::Effect;

pub use self::slice::{Slice, SliceMut};
use crate::backend::Memory;
use crate::{Data, Device, Error, ErrorKind, Result};

/// An array of `T` in a device's memory, from [`Device::upload`] or [`Device::zeros`].
///
/// `T` is a scalar, a `#[device]` struct or enum, or a tuple or array of those.
///
/// Its methods take effect in order with launches. It may be dropped while a launch still uses it.
pub struct Buffer<T: Data> {
    pub(crate) raw: RawBuffer,
    storage: Storage,
    element: PhantomData<T>,
}

/// A buffer without its type.
#[derive(Clone)]
pub(crate) struct RawBuffer {
    pub device: Device,
    pub memory: Memory,
    /// In the [words](Storage::word) that a kernel sees.
    pub len: usize,
    pub origin: Origin,
}

/// Where a buffer came from.
#[derive(Clone)]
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
    let bytes = len as u128 * element_bytes as u128;
    let info = device.info();
    let mut message = format!("a buffer can have {MAX_LEN} elements, not {len}");
    if bytes > info.max_buffer_bytes.into() {
        message +=
            &format!(". That is {bytes} bytes, and {} allows {} in one buffer", info.name, info.max_buffer_bytes);
    }
    Err(Error::new(ErrorKind::Unsupported, message))
}

fn no_room(count: usize) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {count} elements"))
}

impl Device {
    /// A buffer with a copy of `values`. Scalars, and arrays of them, are copied as they are, with no temporary.
    ///
    /// Inside [`record`](Self::record) too, it is filled once, and at once.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn upload<T: Data>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, values.len())?;
        buffer.raw.memory.write_now(0, &encode(values))?;
        Ok(buffer)
    }

    /// Like [`upload`](Self::upload), and converts each value, as to [its mirror](macro@crate::device).
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn upload_as<T: Data>(&self, values: &[impl Clone + Into<T>]) -> Result<Buffer<T>> {
        self.upload(&Vec::from_iter(values.iter().cloned().map(Into::into)))
    }

    /// A buffer of `len` zeros. Inside [`record`](Self::record) too, it is zeroed once, and at once.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn zeros<T: Data>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::<T>::allocate(self, len)?;
        // A new buffer is zeroed now, and not at each replay.
        self.backend().queue().unrecorded(|| buffer.raw.memory.fill(&[0]))?;
        Ok(buffer)
    }

    /// Like [`zeros`](Self::zeros), for a temporary: inside [`record`](Self::record), each replay zeroes it again.
    ///
    /// So a function that takes its temporaries from here does the same in every replay as in a call.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn scratch<T: Data>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.zeros::<T>(len)?;
        if self.backend().queue().is_recording() {
            buffer.raw.memory.fill(&[0])?;
        }
        Ok(buffer)
    }

    #[inline]
    pub(crate) fn check_owns(&self, buffer: &RawBuffer) -> Result<()> {
        if self.is(&buffer.device) {
            return Ok(());
        }
        Err(Error::invalid("a buffer is used with a `Device` that did not make it. Share one by cloning it"))
    }
}

impl RawBuffer {
    /// A buffer whose contents are unspecified.
    pub(crate) fn allocate(device: &Device, len: usize, element_bytes: usize) -> Result<Self> {
        check_len(device, len, element_bytes)?;
        let memory = device.backend().allocate(len as u64 * element_bytes as u64)?;
        Ok(Self { device: device.clone(), memory, len, origin: Origin::Whole })
    }

    /// Fails for a slice that is not inside its buffer.
    #[inline]
    pub(crate) fn check_inside(&self) -> Result<()> {
        if let Origin::Outside(error) = &self.origin { Err((**error).clone()) } else { Ok(()) }
    }
}

impl<T: Data> Buffer<T> {
    pub(crate) fn new(device: &Device, memory: Memory, len: usize, origin: Origin) -> Self {
        let storage = Storage::of::<T>();
        let raw = RawBuffer { device: device.clone(), memory, len: len * storage.stride, origin };
        Self { raw, storage, element: PhantomData }
    }

    pub(crate) fn allocate(device: &Device, len: usize) -> Result<Self> {
        let storage @ Storage { word, stride, least_bytes } = Storage::of::<T>();
        let most = MAX_LEN / (storage.element_bytes() / least_bytes);
        if most < MAX_LEN && len > most {
            let name = std::any::type_name::<T>();
            let message = format!("a buffer of `{name}` can have {most} elements, not {len}");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(Self { raw: RawBuffer::allocate(device, len * stride, word.bytes())?, storage, element: PhantomData })
    }

    /// An empty buffer that needs no driver, for a call that only stands for its kernel, as in a
    /// [`Definition`](crate::Definition).
    pub fn placeholder() -> Self {
        static NOWHERE: LazyLock<Device> = LazyLock::new(Device::placeholder);
        Self::allocate(&NOWHERE, 0).expect("no bytes are always to be had")
    }

    /// How many elements these bytes hold.
    fn count_in(&self, bytes: &Range<u64>) -> usize {
        ((bytes.end - bytes.start) / self.element_bytes()) as usize
    }

    pub(crate) fn element_bytes(&self) -> u64 {
        self.storage.element_bytes() as u64
    }

    /// Another name for some of its elements.
    pub(crate) fn part(&self, range: impl RangeBounds<usize>) -> Self {
        let (bytes, origin) = match self.bytes_of(range) {
            Ok(bytes) => (bytes, Origin::Part),
            Err(error) => (0..0, Origin::Outside(Box::new(error))),
        };
        let len = self.count_in(&bytes);
        Self::new(&self.raw.device, self.raw.memory.slice(bytes), len, origin)
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.raw.len / self.storage.stride
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the launches that write it, and copies it to the host.
    ///
    /// # Errors
    ///
    /// If a launch that wrote it failed, or it was computed from a buffer that such a launch wrote. Once this or
    /// [`Device::sync`] has reported that, its partial contents can be read.
    ///
    /// Also if a finished launch of this thread failed and left no buffer to show it, and inside [`Device::record`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.read(..)
    }

    /// Like [`to_vec`](Self::to_vec), and converts each element, as from [a mirror](macro@crate::device) to its original.
    ///
    /// # Errors
    ///
    /// As `to_vec`.
    pub fn to_vec_as<U: From<T>>(&self) -> Result<Vec<U>> {
        Ok(self.to_vec()?.into_iter().map(U::from).collect())
    }

    /// Like [`to_vec`](Self::to_vec), for a part.
    ///
    /// # Errors
    ///
    /// As `to_vec`, or if `range` is not inside the buffer.
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let bytes = self.bytes_of(range)?;
        let count = self.count_in(&bytes);
        decode(count, |stored| self.raw.memory.read(bytes.start, stored)).ok_or_else(|| no_room(count))?
    }

    /// Like [`read`](Self::read), and fills `values` with the elements from `start` on. Numbers, and arrays of them,
    /// take no temporary.
    ///
    /// # Errors
    ///
    /// As `to_vec`, or if the buffer has too few. What `values` then holds is unspecified.
    pub fn read_into(&self, start: usize, values: &mut [T]) -> Result<()> {
        let count = values.len();
        let bytes = self.bytes_of(start..start.saturating_add(count))?;
        decode_into(values, |stored| self.raw.memory.read(bytes.start, stored)).ok_or_else(|| no_room(count))?
    }

    /// Overwrites the elements from `start` on with `values`.
    ///
    /// # Errors
    ///
    /// If they do not fit.
    pub fn write(&mut self, start: usize, values: &[T]) -> Result<()> {
        self.transfer(|memory| {
            let bytes = self.bytes_of(start..start.saturating_add(values.len()))?;
            memory.write(bytes.start, &encode(values))
        })
    }

    /// Sets every element in `range` to `value`.
    ///
    /// # Errors
    ///
    /// If `range` is not inside the buffer.
    pub fn fill(&mut self, range: impl RangeBounds<usize>, value: T) -> Result<()> {
        self.transfer(|memory| memory.slice(self.bytes_of(range)?).fill(&encode(&[value])))
    }

    /// Overwrites the elements from `start` on with the part `range` of `source`, on the device.
    ///
    /// # Errors
    ///
    /// If either part is not inside its buffer, or the buffers are on different devices.
    pub fn copy_from(&mut self, start: usize, source: &Self, range: impl RangeBounds<usize>) -> Result<()> {
        self.transfer(|memory| {
            self.raw.device.check_owns(&source.raw)?;
            let from = source.bytes_of(range)?;
            let count = self.count_in(&from);
            let to = self.bytes_of(start..start.saturating_add(count))?;
            memory.slice(to).copy_from(&source.raw.memory.slice(from))
        })
    }

    /// Declares that the launches which follow set every element before they read it. It changes no element.
    ///
    /// A launch that failed earlier then no longer makes this buffer, or what is computed from it, an error to read.
    /// vulp sees this for itself where a kernel only stores to `buffer[global_id()]`. On a slice of a longer buffer it
    /// does nothing.
    ///
    /// # Errors
    ///
    /// If it is a slice that is not inside its buffer.
    pub fn discard(&mut self) -> Result<()> {
        self.transfer(|memory| {
            self.raw.check_inside()?;
            memory.unmark(Effect::Replace)
        })
    }

    /// Queues a transfer to its memory. An error spoils any recording, which must not go on without the transfer.
    fn transfer(&self, queue: impl FnOnce(&Memory) -> Result<()>) -> Result<()> {
        let memory = &self.raw.memory;
        memory.queue().spoil_if_failed(queue(memory))
    }

    /// The bytes of the elements in `range`, which must be inside it.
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
        Ok(start as u64 * self.element_bytes()..end as u64 * self.element_bytes())
    }
}

impl<T: Data> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}> of {} elements", std::any::type_name::<T>(), self.len())
    }
}
