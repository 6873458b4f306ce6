//! How a kernel addresses buffers that Vulkan cannot bind as they are.

use serde::{Deserialize, Serialize};

/// How a kernel addresses its buffers. By default each is one binding, which starts at its first element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Addressing {
    /// Bindings may start before their buffers do, as they must for a slice at an offset that Vulkan cannot bind.
    pub has_offsets: bool,
    /// Bit `k` is set if buffer `k` is too large for one binding. The last bit stands for all later buffers too.
    pub oversized: u64,
    /// How many bindings, or *windows*, each oversized buffer is cut into. If 0, it is reached by its device address.
    pub windows: u32,
    /// The base-2 logarithm of a window's size in bytes.
    pub window_bits: u32,
}

impl Addressing {
    /// The bit of [`oversized`](Self::oversized) that stands for this buffer.
    pub fn bit(buffer: usize) -> u64 {
        1 << buffer.min(63)
    }

    /// Whether the buffer is too large for one binding.
    pub fn is_oversized(self, buffer: usize) -> bool {
        self.oversized & Self::bit(buffer) != 0
    }

    /// Whether the buffer is reached by its device address, and so has no binding.
    pub fn is_addressed(self, buffer: usize) -> bool {
        self.is_oversized(buffer) && self.windows == 0
    }
}
