//! Keeps a stretch of vulp's own device code out of a kernel's `fast_math`, where the order of its steps is the point.

use crate::trace::{Val, begin_exact, end_exact};
use crate::twin;

/// Starts such a stretch. Stretches may nest.
pub fn begin() {}

twin!(begin, () -> Val<()> { begin_exact() });

/// Ends the stretch that was last begun, which must be in the same block.
pub fn end() {}

twin!(end, () -> Val<()> { end_exact() });

/// The same, for a stretch that gives the same bits on a device that flushes subnormals. It gets no test for them.
pub fn end_flush_proof() {}

twin!(end_flush_proof, () -> Val<()> { crate::trace::end_flush_proof() });
