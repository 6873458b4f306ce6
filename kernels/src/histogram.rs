//! Histograms. Each workgroup counts into bins in its shared memory, and then adds those to the result.

use vulp::prelude::*;
use vulp::{Number, atomic, group};

use crate::Result;
use crate::shape::{check_len, invalid};

const GROUP_SIZE: usize = 128;
/// How many elements an invocation counts.
const PER_INVOCATION: usize = 32;
/// A workgroup counts this many bins in its shared memory, where atomics are cheap. It adds to the rest directly.
const SHARED_BINS: usize = 1024;

/// Sets `counts[k]` to how many elements of `x` lie in `edges[k]..edges[k + 1]`.
///
/// As in NumPy, the last bin has its upper edge too, and NaNs and what lies outside the edges are not counted. Nothing
/// is rounded. `edges` must be in order, and one longer than `counts`.
pub fn histogram<T: Number>(gpu: &Device, x: &Buffer<T>, edges: &[T], counts: &mut Buffer<u32>) -> Result<()> {
    check_len("histogram", "edges", edges.len(), &[counts.len() + 1])?;
    if let Some(pair) = edges.windows(2).find(|pair| !pair.is_sorted()) {
        return invalid(format!("`histogram` needs edges in order, but {} comes before {}", pair[0], pair[1]));
    }

    counts.fill(.., 0)?;
    let invocations = if counts.is_empty() { 0 } else { x.len().div_ceil(PER_INVOCATION).next_multiple_of(GROUP_SIZE) };
    let search_steps = counts.len().next_power_of_two().ilog2();
    gpu.launch(invocations, count(x, &gpu.upload(edges)?, search_steps, counts))
}

/// Finds each element's bin by a binary search, which takes `search_steps` steps in every invocation.
#[kernel(group_size = GROUP_SIZE)]
fn count<T: Number>(x: &[T], edges: &[T], search_steps: u32, counts: &mut [u32]) {
    let shared_counts = group::shared(SHARED_BINS);
    let low = edges[0];
    let high = edges[counts.len()];
    for k in 0..PER_INVOCATION {
        let index = (group::id() * PER_INVOCATION + k) * GROUP_SIZE + group::local_id();
        if index >= x.len() || !(low <= x[index] && x[index] <= high) {
            continue;
        }

        let mut bin = 0_u32;
        for bit in (0..search_steps).rev() {
            let higher = (bin + (1 << bit)).min(counts.len() as u32 - 1);
            bin = if edges[higher as usize] <= x[index] { higher } else { bin };
        }
        if (bin as usize) < SHARED_BINS {
            atomic::add(shared_counts, bin as usize, 1);
        } else {
            atomic::add(counts, bin as usize, 1);
        }
    }

    group::barrier();
    for bin in (group::local_id()..SHARED_BINS).step_by(GROUP_SIZE) {
        if shared_counts[bin] > 0 {
            atomic::add(counts, bin, shared_counts[bin]);
        }
    }
}
