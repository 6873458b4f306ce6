//! Matrix products, by whichever method is fastest on the device. All add in one order.
//!
//! An element of the product is a sum of `k` terms. Each launch adds a slab of those terms to every element. `T` is the
//! type of the inputs, and `A` that of the sums.

use std::any::TypeId;

use vulp::prelude::*;
use vulp::{DeviceKind, Number, group};

use crate::Result;
use crate::accumulator::{convert, convert_all, is_short_float};
use crate::shape::{check_empty, check_len};

/// How many columns of `a`, and rows of `b`, a workgroup holds at a time for a tile.
const TILE_DEPTH: usize = 8;
/// How many columns a block has, and how many rows.
const BLOCK: usize = 8;
/// How many rows it has if its sums are 64-bit. With more, they do not fit a GPU's registers.
const FEWER_ROWS: usize = 4;
/// How many terms a block takes at a time.
const BLOCK_DEPTH: usize = 4;
/// How many blocks, side by side, a workgroup makes.
const STRIP: usize = 32;
/// One launch adds up this many terms, which bounds how long it runs and how fast the error grows.
const SLAB: usize = 1024;
/// A product this small is not worth timing the tiles for.
const SMALL_SIDE: usize = 128;

/// Sets `c` to the product of `a` and `b`, which are `m` × `k` and `k` × `n`. All three lie row after row.
///
/// Products are rounded, and are added in order in runs of 1,024, whose sums are then added in order. So the bits are
/// the same on every device. Integers wrap.
///
/// `f16` and `bf16` are multiplied and added in `f32`, in a buffer of the size of `c`, and then rounded once.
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
        check_empty(gpu, &[a, b])?;
        return c.fill(.., T::default());
    }

    c.discard()?;
    if const { !is_short_float::<T>() } {
        return multiply(gpu, fastest::<T, T>(gpu, [m, k, n])?, a, b, [m, k, n], c);
    }
    let mut sums = gpu.scratch::<f32>(c.len())?;
    multiply(gpu, fastest::<T, f32>(gpu, [m, k, n])?, a, b, [m, k, n], &mut sums)?;
    gpu.launch(c.len(), round_sums(&sums, c))
}

#[kernel]
fn round_sums<T: Number>(sums: &[f32], c: &mut [T]) {
    c[global_id()] = convert::<f32, T>(sums[global_id()]);
}

/// Times the methods on a shape that is like this one but bounded, unless the device remembers the winner.
fn fastest<T: Number, A: Number>(gpu: &Device, [m, k, n]: [usize; 3]) -> Result<Method> {
    if m.min(n) < SMALL_SIDE {
        return Ok(Method::Tiles(8));
    }
    let has_blocks = k.is_multiple_of(BLOCK_DEPTH) && n.is_multiple_of(BLOCK);
    let all = [Method::Tiles(8), Method::Tiles(16), Method::Blocks];
    let methods = if has_blocks { &all } else { &all[..2] };
    // A GPU would finish a shallow product in the time that it takes to launch one.
    let depth = if matches!(gpu.info().kind, DeviceKind::Software | DeviceKind::Interpreter) { 64 } else { SLAB };
    let trial @ [m, k, n] = [m.min(1024), k.min(depth), n.min(1024)].map(|side| 1 << side.ilog2());

    // Trials run at once, even inside a recording, so they have buffers of their own.
    let mut scratch = None;
    gpu.tune(("matmul", TypeId::of::<T>(), trial), methods, |method| {
        let (a, b, c) = match &mut scratch {
            Some(buffers) => buffers,
            none => none.insert((gpu.zeros::<T>(m * k)?, gpu.zeros::<T>(k * n)?, gpu.zeros::<A>(m * n)?)),
        };
        multiply(gpu, method, a, b, trial, c)
    })
}

#[derive(Clone, Copy, Hash)]
enum Method {
    /// A workgroup of this many invocations squared makes a tile through its memory, and each of them 4 × 4 elements.
    Tiles(usize),
    /// Each invocation makes a block on its own, from vectors that it leaves to the device's caches.
    Blocks,
}

fn multiply<T: Number, A: Number>(
    gpu: &Device,
    method: Method,
    a: &Buffer<T>,
    b: &Buffer<T>,
    shape: [usize; 3],
    c: &mut Buffer<A>,
) -> Result<()> {
    let [m, k, n] = shape;
    let shape = shape.map(|side| side as u32);
    let block_rows = if is_64_bit::<A>() { FEWER_ROWS } else { BLOCK };
    let invocations = match method {
        Method::Tiles(side) => m.div_ceil(4 * side) * n.div_ceil(4 * side) * side * side,
        Method::Blocks => (n / BLOCK).next_multiple_of(STRIP) * m.div_ceil(block_rows),
    };

    for start in (0..k).step_by(SLAB) {
        let terms = (start as u32, k.min(start + SLAB) as u32);
        match method {
            Method::Tiles(16) => gpu.launch(invocations, add_to_tile::<T, A, 16>(a, b, shape, terms, c))?,
            Method::Tiles(_) => gpu.launch(invocations, add_to_tile::<T, A, 8>(a, b, shape, terms, c))?,
            Method::Blocks => {
                let a = a.as_chunks();
                let b = b.as_chunks();
                let mut c = c.as_chunks_mut();
                if const { is_64_bit::<A>() } {
                    gpu.launch(invocations, add_to_block::<T, A, FEWER_ROWS>(&a, &b, shape, terms, &mut c))?;
                } else {
                    gpu.launch(invocations, add_to_block::<T, A, BLOCK>(&a, &b, shape, terms, &mut c))?;
                }
            }
        }
    }
    Ok(())
}

const fn is_64_bit<T>() -> bool {
    size_of::<T>() == 8
}

/// Adds the terms from `terms.0` up to `terms.1` to one block of `c`, which has `ROWS` rows. The first slab sets it.
///
/// A workgroup's blocks lie side by side, so all its invocations load the same elements of `a`.
#[kernel(group_size = STRIP)]
fn add_to_block<T: Number, A: Number, const ROWS: usize>(
    a: &[[T; BLOCK_DEPTH]],
    b: &[[T; BLOCK]],
    shape: [u32; 3],
    terms: (u32, u32),
    c: &mut [[A; BLOCK]],
) {
    let [m, k, n] = shape;
    let (start, end) = terms;
    let strip = group::id() as u32;
    let blocks_across = n / BLOCK as u32;
    let strips_across = n.div_ceil((BLOCK * STRIP) as u32);
    let block = strip % strips_across * STRIP as u32 + group::local_id() as u32;
    let top = strip / strips_across * ROWS as u32;
    // An invocation past the edge repeats the last block, and stores nothing.
    let column = block.min(blocks_across - 1);

    let mut sums = [[A::default(); BLOCK]; ROWS];
    for step in start / BLOCK_DEPTH as u32..end / BLOCK_DEPTH as u32 {
        let mut b_rows = [[A::default(); BLOCK]; BLOCK_DEPTH];
        for term in 0..BLOCK_DEPTH {
            let index = (step * BLOCK_DEPTH as u32 + term as u32) * blocks_across + column;
            b_rows[term] = convert_all::<T, A, BLOCK>(b[index as usize]);
        }
        for row in 0..ROWS {
            let index = (top + row as u32).min(m - 1) * (k / BLOCK_DEPTH as u32) + step;
            let factors = convert_all::<T, A, BLOCK_DEPTH>(a[index as usize]);
            for term in 0..BLOCK_DEPTH {
                for lane in 0..BLOCK {
                    sums[row][lane] += factors[term] * b_rows[term][lane];
                }
            }
        }
    }

    for row in 0..ROWS {
        if block < blocks_across && top + (row as u32) < m {
            let index = ((top + row as u32) * blocks_across + column) as usize;
            let mut totals = sums[row];
            if start > 0 {
                let earlier = c[index];
                for lane in 0..BLOCK {
                    totals[lane] += earlier[lane];
                }
            }
            c[index] = totals;
        }
    }
}

/// `sums + a * b`, in each lane.
#[device]
fn add_products<T: Number>(sums: [T; 4], a: T, b: [T; 4]) -> [T; 4] {
    [sums[0] + a * b[0], sums[1] + a * b[1], sums[2] + a * b[2], sums[3] + a * b[3]]
}

/// Four elements of a tile that lie `stride` apart.
#[device]
fn load_four<T: Number>(tile: &[T], first: usize, stride: usize) -> [T; 4] {
    [tile[first], tile[first + stride], tile[first + 2 * stride], tile[first + 3 * stride]]
}

/// Adds the terms from `terms.0` up to `terms.1` to one tile of `c`. The first slab sets it.
///
/// An invocation's 4 × 4 elements lie `SIDE` apart, so that neighbouring invocations have neighbouring elements.
#[kernel(group_size = SIDE * SIDE)]
fn add_to_tile<T: Number, A: Number, const SIDE: usize>(
    a: &[T],
    b: &[T],
    shape: [u32; 3],
    terms: (u32, u32),
    c: &mut [A],
) {
    let [m, k, n] = shape;
    let (start, end) = terms;
    let tile = 4 * SIDE;
    let a_tile = group::shared(tile * TILE_DEPTH);
    let b_tile = group::shared(TILE_DEPTH * tile);
    let tiles_across = n.div_ceil(tile as u32);
    let top = group::id() as u32 / tiles_across * tile as u32;
    let left = group::id() as u32 % tiles_across * tile as u32;
    let x = group::local_id() % SIDE;
    let y = group::local_id() / SIDE;

    let mut sums = [[A::default(); 4]; 4];
    for first in (start..end).step_by(TILE_DEPTH) {
        // The workgroup loads its part of `a` and of `b` together, with zeros past their edges.
        for round in 0..4 * TILE_DEPTH / SIDE {
            let slot = round * SIDE * SIDE + group::local_id();
            let row = top + (slot / TILE_DEPTH) as u32;
            let term = first + (slot % TILE_DEPTH) as u32;
            let element = if row < m && term < end { a[(row * k + term) as usize] } else { T::default() };
            a_tile[slot] = convert::<T, A>(element);

            let term = first + (slot / tile) as u32;
            let column = left + (slot % tile) as u32;
            let element = if column < n && term < end { b[(term * n + column) as usize] } else { T::default() };
            b_tile[slot] = convert::<T, A>(element);
        }
        group::barrier();

        for term in 0..TILE_DEPTH {
            let a = load_four(a_tile, y * TILE_DEPTH + term, SIDE * TILE_DEPTH);
            let b = load_four(b_tile, term * tile + x, SIDE);
            sums = [
                add_products(sums[0], a[0], b),
                add_products(sums[1], a[1], b),
                add_products(sums[2], a[2], b),
                add_products(sums[3], a[3], b),
            ];
        }
        group::barrier();
    }

    for slot in 0..16 {
        let row = top + (y + slot / 4 * SIDE) as u32;
        let column = left + (x + slot % 4 * SIDE) as u32;
        if row < m && column < n {
            let index = (row * n + column) as usize;
            let sum = sums[slot / 4][slot % 4];
            c[index] = if start == 0 { sum } else { c[index] + sum };
        }
    }
}

/// A device may never choose a method for the tests that go through [`matmul`].
#[cfg(test)]
mod tests {
    use super::*;

    /// Several slabs and several strips, with an edge on every side.
    const LARGE: [usize; 3] = [11, 1036, 264];

    fn check<T: Number, A: Number>(shape @ [m, k, n]: [usize; 3], of: fn(f32) -> T) {
        let cache = tempfile::tempdir().unwrap();
        let gpu = Device::options().cache_dir(cache.path()).open().unwrap();
        let [a, b] =
            [m * k, k * n].map(|len| gpu.upload(&Vec::from_iter((0..len).map(|x| of((x as f32).sin())))).unwrap());
        let [tiles, large_tiles, blocks] = [Method::Tiles(8), Method::Tiles(16), Method::Blocks].map(|method| {
            let mut c = gpu.zeros::<A>(m * n).unwrap();
            multiply(&gpu, method, &a, &b, shape, &mut c).unwrap();
            c.to_vec().unwrap()
        });
        assert_eq!(large_tiles, tiles);
        assert_eq!(blocks, tiles);
    }

    #[test]
    fn the_methods_give_the_same_bits() {
        check::<_, f32>(LARGE, |x| x);
        check::<_, f32>([11, 1036, 8], half::bf16::from_f32);
        check::<_, i32>([11, 12, 8], |x| (x * 1e9) as i32);
        // These take the most registers.
        check::<_, f64>([11, 12, 8], f64::from);
        check::<_, i64>([11, 12, 8], |x| (x * 1e18) as i64);
    }

    #[test]
    fn a_block_is_unrolled_and_in_registers() {
        fn check<T: Number, A: Number, const ROWS: usize>(product: &str) {
            let gpu = Device::options().device("interp").open().unwrap();
            let a = Buffer::placeholder();
            let b = Buffer::placeholder();
            let mut c = Buffer::placeholder();
            let text = gpu.inspect(add_to_block::<T, A, ROWS>(&a, &b, [0; 3], (0, 0), &mut c)).unwrap().mlir;
            assert!(text.matches(product).count() >= ROWS * BLOCK * BLOCK_DEPTH, "{text}");
            assert_eq!(text.matches("scf.for").count(), 1, "{text}");
            assert!(!text.contains("memref.alloca"), "{text}");
        }
        check::<f32, f32, BLOCK>("arith.mulf");
        check::<half::f16, f32, BLOCK>("arith.mulf");
        check::<u8, u8, BLOCK>("arith.muli");
        check::<f64, f64, FEWER_ROWS>("arith.mulf");
    }

    mod needs_f64 {
        #[test]
        fn so_do_the_smaller_blocks_of_64_bit_types() {
            super::check::<_, f64>(super::LARGE, f64::from);
        }
    }
}
