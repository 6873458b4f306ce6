//! How a kernel addresses buffers that Vulkan cannot bind as they are.

use serde::{Deserialize, Serialize};

/// How a kernel addresses its buffers. By default each is one binding, which starts at its first element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Addressing {
    /// Bindings may start before their buffers do, as they must for a slice at an offset that Vulkan cannot bind.
    pub has_offsets: bool,
    /// Bit `k` is set if buffer `k` is too large for one binding. The last bit stands for all later buffers too.
    pub oversized: u64,
    /// How many bindings each oversized buffer is cut into, or 0 if it is reached by its device address.
    pub windows: u32,
    /// Each of those holds two to the power of this many bytes.
    pub window_bits: u32,
}

impl Addressing {
    pub fn bit(buffer: usize) -> u64 {
        1 << buffer.min(63)
    }

    pub fn is_oversized(self, buffer: usize) -> bool {
        self.oversized & Self::bit(buffer) != 0
    }

    pub fn is_addressed(self, buffer: usize) -> bool {
        self.is_oversized(buffer) && self.windows == 0
    }
}
