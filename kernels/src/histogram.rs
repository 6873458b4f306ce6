use vulp::prelude::*;
use vulp::{Number, atomic, group};

use crate::Result;
use crate::shape::{check_len, invalid};

const GROUP: usize = 128;
const PER_INVOCATION: usize = 32;
/// A workgroup counts this many bins in its own memory, where atomics are cheap.
const NEAR_BINS: usize = 1024;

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
    let invocations = if counts.is_empty() { 0 } else { x.len().div_ceil(PER_INVOCATION).next_multiple_of(GROUP) };
    let halvings = counts.len().next_power_of_two().ilog2();
    gpu.launch(invocations, count(x, &gpu.upload(edges)?, halvings, counts))
}

#[kernel(group_size = GROUP)]
fn count<T: Number>(x: &[T], edges: &[T], halvings: u32, counts: &mut [u32]) {
    let near = group::shared(NEAR_BINS);
    let low = edges[0];
    let high = edges[counts.len()];
    for k in 0..PER_INVOCATION {
        let at = (group::id() * PER_INVOCATION + k) * GROUP + group::local_id();
        if at >= x.len() || !(low <= x[at] && x[at] <= high) {
            continue;
        }
        let mut bin = 0_u32;
        for bit in (0..halvings).rev() {
            let further = (bin + (1 << bit)).min(counts.len() as u32 - 1);
            bin = if edges[further as usize] <= x[at] { further } else { bin };
        }
        if (bin as usize) < NEAR_BINS {
            atomic::add(near, bin as usize, 1);
        } else {
            atomic::add(counts, bin as usize, 1);
        }
    }
    group::barrier();
    for bin in (group::local_id()..NEAR_BINS).step_by(GROUP) {
        if near[bin] > 0 {
            atomic::add(counts, bin, near[bin]);
        }
    }
}
