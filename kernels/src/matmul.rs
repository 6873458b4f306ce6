//! Matrix products, by whichever method is fastest on the device. All add in one order.

use std::any::TypeId;

use vulp::prelude::*;
use vulp::{Number, group};

use crate::Result;
use crate::accumulator::{convert, convert_all, is_short_float};
use crate::shape::{check_empty, check_len};

/// How many columns of `a`, and rows of `b`, a workgroup holds at a time.
const STEP: usize = 8;
/// The side of a block, and how many terms it takes at a time.
const BLOCK: usize = 8;
const DEPTH: usize = 4;
const STRIP: usize = 32;
/// One launch adds up this many terms, which bounds how long it runs and how fast the error grows.
const SLAB: usize = 1024;
/// A product this small is not worth timing the tiles for.
const SMALL_SIDE: usize = 128;

/// Sets `c` to the product of `a` and `b`, which are `m` × `k` and `k` × `n`. All three lie row after row.
///
/// Products are rounded, and are added in order in runs of 1,024, whose sums are then added in order. So the bits are
/// the same on every device, flushed subnormals aside. Integers wrap.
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
        return check_empty(gpu, &[a, b]).and_then(|()| c.fill(.., T::default()));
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

fn fastest<T: Number, A: Number>(gpu: &Device, [m, k, n]: [usize; 3]) -> Result<Method> {
    if m.min(n) < SMALL_SIDE {
        return Ok(Method::Tiles(8));
    }
    let has_blocks = k.is_multiple_of(DEPTH) && n.is_multiple_of(BLOCK);
    let methods = &[Method::Tiles(8), Method::Tiles(16), Method::Blocks][..2 + usize::from(has_blocks)];
    let trial @ [m, k, n] = [m.min(1024), k.min(64), n.min(1024)].map(|side| 1 << side.ilog2());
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

fn multiply<T: Number, A: Number>(
    gpu: &Device,
    method: Method,
    a: &Buffer<T>,
    b: &Buffer<T>,
    shape: [usize; 3],
    c: &mut Buffer<A>,
) -> Result<()> {
    match method {
        Method::Tiles(16) => by_tiles::<T, A, 16>(gpu, a, b, shape, c),
        Method::Tiles(_) => by_tiles::<T, A, 8>(gpu, a, b, shape, c),
        Method::Blocks => by_blocks(gpu, a, b, shape, c),
    }
}

#[derive(Clone, Copy, Hash)]
enum Method {
    /// A workgroup of this many invocations squared makes a tile through its memory, and each of them 4 × 4 elements.
    Tiles(usize),
    /// Each invocation makes a block on its own, from vectors that it leaves to the device's caches.
    Blocks,
}

/// The first and the end of the terms of each launch.
fn slabs(k: usize) -> impl Iterator<Item = (u32, u32)> {
    (0..k).step_by(SLAB).map(move |start| (start as u32, k.min(start + SLAB) as u32))
}

fn by_blocks<T: Number, A: Number>(
    gpu: &Device,
    a: &Buffer<T>,
    b: &Buffer<T>,
    shape: [usize; 3],
    c: &mut Buffer<A>,
) -> Result<()> {
    let [m, k, n] = shape;
    let a = &a.as_chunks();
    let b = &b.as_chunks();
    let c = &mut c.as_chunks_mut();
    let invocations = (n / BLOCK).next_multiple_of(STRIP) * m.div_ceil(BLOCK);
    let shape = shape.map(|side| side as u32);
    slabs(k).try_for_each(|terms| gpu.launch(invocations, add_to_block(a, b, shape, terms, c)))
}

/// A workgroup's blocks lie side by side, so all its invocations load the same elements of `a`.
#[kernel(group_size = STRIP)]
fn add_to_block<T: Number, A: Number>(
    a: &[[T; DEPTH]],
    b: &[[T; BLOCK]],
    shape: [u32; 3],
    terms: (u32, u32),
    c: &mut [[A; BLOCK]],
) {
    let [m, k, n] = shape;
    let (start, end) = terms;
    let strip = group::id() as u32;
    let across = n / BLOCK as u32;
    let strips = n.div_ceil((BLOCK * STRIP) as u32);
    let own = strip % strips * STRIP as u32 + group::local_id() as u32;
    let top = strip / strips * BLOCK as u32;
    let column = own.min(across - 1);
    let mut sums = [[A::default(); BLOCK]; BLOCK];
    for step in start / DEPTH as u32..end / DEPTH as u32 {
        let mut lines = [[A::default(); BLOCK]; DEPTH];
        for term in 0..DEPTH {
            lines[term] =
                convert_all::<T, A, BLOCK>(b[((step * DEPTH as u32 + term as u32) * across + column) as usize]);
        }
        for row in 0..BLOCK {
            let at = (top + row as u32).min(m - 1) * (k / DEPTH as u32) + step;
            let factors = convert_all::<T, A, DEPTH>(a[at as usize]);
            for term in 0..DEPTH {
                for place in 0..BLOCK {
                    sums[row][place] += factors[term] * lines[term][place];
                }
            }
        }
    }
    for row in 0..BLOCK {
        if own < across && top + (row as u32) < m {
            let at = ((top + row as u32) * across + column) as usize;
            let mut line = sums[row];
            if start > 0 {
                let earlier = c[at];
                for place in 0..BLOCK {
                    line[place] += earlier[place];
                }
            }
            c[at] = line;
        }
    }
}

fn by_tiles<T: Number, A: Number, const SIDE: usize>(
    gpu: &Device,
    a: &Buffer<T>,
    b: &Buffer<T>,
    shape: [usize; 3],
    c: &mut Buffer<A>,
) -> Result<()> {
    let [m, k, n] = shape;
    let invocations = m.div_ceil(4 * SIDE) * n.div_ceil(4 * SIDE) * SIDE * SIDE;
    slabs(k).try_for_each(|terms| {
        gpu.launch(invocations, add_to_tile::<T, A, SIDE>(a, b, shape.map(|side| side as u32), terms, c))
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
    let a_tile = group::shared(tile * STEP);
    let b_tile = group::shared(STEP * tile);
    let across = n.div_ceil(tile as u32);
    let top = group::id() as u32 / across * tile as u32;
    let left = group::id() as u32 % across * tile as u32;
    let x = group::local_id() % SIDE;
    let y = group::local_id() / SIDE;

    let mut sums = [[A::default(); 4]; 4];
    for first in (start..end).step_by(STEP) {
        for round in 0..4 * STEP / SIDE {
            let place = round * SIDE * SIDE + group::local_id();
            let row = top + (place / STEP) as u32;
            let term = first + (place % STEP) as u32;
            let element = if row < m && term < end { a[(row * k + term) as usize] } else { T::default() };
            a_tile[place] = convert::<T, A>(element);
            let term = first + (place / tile) as u32;
            let column = left + (place % tile) as u32;
            let element = if column < n && term < end { b[(term * n + column) as usize] } else { T::default() };
            b_tile[place] = convert::<T, A>(element);
        }
        group::barrier();
        for term in 0..STEP {
            let a = four(a_tile, y * STEP + term, SIDE * STEP);
            let b = four(b_tile, term * tile + x, SIDE);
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
        let row = top + (y + place / 4 * SIDE) as u32;
        let column = left + (x + place % 4 * SIDE) as u32;
        if row < m && column < n {
            let at = (row * n + column) as usize;
            let sum = sums[place / 4][place % 4];
            c[at] = if start == 0 { sum } else { c[at] + sum };
        }
    }
}

/// A device may never choose a method for the tests that go through [`matmul`].
#[test]
fn the_methods_give_the_same_bits() {
    fn check<T: Number>(gpu: &Device, shape @ [m, k, n]: [usize; 3], of: fn(f32) -> T) {
        let [a, b] =
            [m * k, k * n].map(|len| gpu.upload(&Vec::from_iter((0..len).map(|x| of((x as f32).sin())))).unwrap());
        let [tiles, blocks] = [Method::Tiles(8), Method::Blocks].map(|method| {
            let mut c = gpu.zeros::<f32>(m * n).unwrap();
            multiply(gpu, method, &a, &b, shape, &mut c).unwrap();
            c.to_vec().unwrap()
        });
        assert_eq!(blocks, tiles);
    }
    let cache = tempfile::tempdir().unwrap();
    let gpu = Device::options().cache_dir(cache.path()).open().unwrap();
    check(&gpu, [11, 1036, 264], |x| x);
    check(&gpu, [11, 1036, 8], half::bf16::from_f32);
}
