//! A workgroup of `SIDE` × `SIDE` invocations makes a tile of the product, and each of them 4 × 4 of its elements.

use std::any::TypeId;

use vulp::prelude::*;
use vulp::{Number, group};

use crate::Result;
use crate::shape::check_len;

/// How many columns of `a`, and rows of `b`, a workgroup holds at a time.
const STEP: usize = 8;
/// One launch adds up this many terms, which bounds how long it runs and how fast the error grows.
const SLAB: usize = 1024;
/// A product this small is not worth timing the tiles for.
const SMALL_SIDE: usize = 128;

/// Sets `c` to the product of `a` and `b`, which are `m` × `k` and `k` × `n`. All three lie row after row.
///
/// Products are rounded, and are added in order in runs of 1,024, whose sums are then added in order. So the bits are
/// the same on every device, flushed subnormals aside. Integers wrap.
pub fn matmul<T: Number>(
    gpu: &Device,
    a: &Buffer<T>,
    b: &Buffer<T>,
    [m, k, n]: [usize; 3],
    c: &mut Buffer<T>,
) -> Result<()> {
    check_len("matmul", "a", a.len(), &[m, k])?;
    check_len("matmul", "b", b.len(), &[k, n])?;
    check_len("matmul", "c", c.len(), &[m, n])?;
    if k == 0 || c.is_empty() {
        return c.fill(.., T::default());
    }
    let mut multiply = |side, shape| match side {
        16 => by_slabs::<T, 16>(gpu, a, b, shape, c),
        _ => by_slabs::<T, 8>(gpu, a, b, shape, c),
    };
    if m.min(n) < SMALL_SIDE {
        return multiply(8, [m, k, n]);
    }
    // A smaller product fits the same buffers.
    let trial = [m.min(1024), k.min(64), n.min(1024)].map(|side| 1 << side.ilog2());
    let side = gpu.tune(("matmul", TypeId::of::<T>(), trial), &[8, 16], |side| multiply(side, trial))?;
    multiply(side, [m, k, n])
}

fn by_slabs<T: Number, const SIDE: usize>(
    gpu: &Device,
    a: &Buffer<T>,
    b: &Buffer<T>,
    shape: [usize; 3],
    c: &mut Buffer<T>,
) -> Result<()> {
    let [m, k, n] = shape;
    let invocations = m.div_ceil(4 * SIDE) * n.div_ceil(4 * SIDE) * SIDE * SIDE;
    (0..k).step_by(SLAB).try_for_each(|start| {
        let terms = (start as u32, k.min(start + SLAB) as u32);
        gpu.launch(invocations, add_slab::<T, SIDE>(a, b, shape.map(|side| side as u32), terms, c))
    })
}

#[device]
fn add_products<T: Number>(sums: [T; 4], a: T, b: [T; 4]) -> [T; 4] {
    [sums[0] + a * b[0], sums[1] + a * b[1], sums[2] + a * b[2], sums[3] + a * b[3]]
}

#[device]
fn four<T: Number>(tile: &[T], first: usize, stride: usize) -> [T; 4] {
    [tile[first], tile[first + stride], tile[first + 2 * stride], tile[first + 3 * stride]]
}

#[kernel(group_size = SIDE * SIDE)]
fn add_slab<T: Number, const SIDE: usize>(a: &[T], b: &[T], shape: [u32; 3], terms: (u32, u32), c: &mut [T]) {
    let ([m, k, n], (start, end), tile) = (shape, terms, 4 * SIDE);
    let a_tile = group::shared(tile * STEP);
    let b_tile = group::shared(STEP * tile);
    let across = n.div_ceil(tile as u32);
    let (top, left) = (group::id() as u32 / across * tile as u32, group::id() as u32 % across * tile as u32);
    let (x, y) = (group::local_id() % SIDE, group::local_id() / SIDE);

    let mut sums = [[T::default(); 4]; 4];
    for first in (start..end).step_by(STEP) {
        for round in 0..4 * STEP / SIDE {
            let place = round * SIDE * SIDE + group::local_id();
            let (row, term) = (top + (place / STEP) as u32, first + (place % STEP) as u32);
            a_tile[place] = if row < m && term < end { a[(row * k + term) as usize] } else { T::default() };
            let (term, column) = (first + (place / tile) as u32, left + (place % tile) as u32);
            b_tile[place] = if column < n && term < end { b[(term * n + column) as usize] } else { T::default() };
        }
        group::barrier();
        for term in 0..STEP {
            let (a, b) = (four(a_tile, y * STEP + term, SIDE * STEP), four(b_tile, term * tile + x, SIDE));
            sums = [
                add_products(sums[0], a[0], b),
                add_products(sums[1], a[1], b),
                add_products(sums[2], a[2], b),
                add_products(sums[3], a[3], b),
            ];
        }
        group::barrier();
    }

    for place in 0..16 {
        let (row, column) = (top + (y + place / 4 * SIDE) as u32, left + (x + place % 4 * SIDE) as u32);
        if row < m && column < n {
            let (at, sum) = ((row * n + column) as usize, sums[place / 4][place % 4]);
            c[at] = if start == 0 { sum } else { c[at] + sum };
        }
    }
}
