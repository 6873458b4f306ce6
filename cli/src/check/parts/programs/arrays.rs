//! The local arrays of a seeded program, and what its statements can do with them.
//!
//! Their lengths span the ways that vulp holds an array: in registers with selects, in registers if only the counters
//! of loops index it, and in memory.

use vulp::__private::Val;
use vulp::prelude::*;

const LONG: usize = 170;

#[device]
#[derive(Clone, Copy, PartialEq)]
struct Item {
    key: u64,
    is_set: bool,
    tags: [u8; 3],
    weight: f32,
}

#[device]
#[derive(Clone, Copy)]
pub(super) struct Arrays {
    short: [u32; 5],
    square: [[i16; 3]; 3],
    medium: [u32; 20],
    grid: [[f64; 6]; 4],
    items: [Item; 7],
    long: [u32; LONG],
    spare: [u32; LONG],
}

#[device]
pub(super) fn first_arrays(a: u64) -> Arrays {
    let item = Item { key: a, is_set: false, tags: [1, a as u8, 3], weight: 0.5 };
    Arrays {
        short: [1, 2, a as u32, 4, 5],
        square: [[1, -2, 3], [a as i16; 3], [7, 8, -9]],
        medium: [a as u32; 20],
        grid: [[0.0, 1.5, -2.0, 3.0, 1e300, -0.0]; 4],
        items: [item; 7],
        long: [0; LONG],
        spare: [(a >> 3) as u32; LONG],
    }
}

/// An index below `length`.
#[device]
fn at(bits: u64, length: usize) -> usize {
    (bits as u32 % length as u32) as usize
}

#[device]
fn hash(values: &[u32]) -> u64 {
    let mut sum = 0_u32;
    for &value in values {
        sum = sum.wrapping_mul(31).wrapping_add(value);
    }
    sum as u64
}

#[device]
fn bump(element: &mut u32, by: u64) -> u64 {
    *element = element.wrapping_add(by as u32 | 1);
    *element as u64
}

#[device]
fn bumped<const N: usize>(mut values: [u32; N], a: u64, b: u64) -> [u32; N] {
    bump(&mut values[at(a, N)], b);
    values
}

/// It reads `values` after it has begun to write the result, so the two cannot be one array.
#[device]
fn reversed<const N: usize>(values: [u32; N]) -> [u32; N] {
    let mut result = [0; N];
    for k in 0..N {
        result[k] = values[N - 1 - k];
    }
    result
}

#[device]
fn either(first: [u32; LONG], second: &[u32; LONG], a: u64) -> [u32; LONG] {
    if a & 1 == 1 {
        return first;
    }
    bumped(*second, a, 5)
}

/// Overwrites the first `count` zeros of an array, and reads it.
#[device]
fn zeros_after(count: usize, a: u64) -> u64 {
    let mut values = [0; LONG];
    for k in 0..count {
        values[k] = k as u32 + 1;
    }
    values[at(a, LONG)] as u64 + values[LONG - 1] as u64
}

#[device]
fn hash_of_item(item: &Item) -> u64 {
    item.key ^ (item.is_set as u64) << 7 ^ (item.tags[0] ^ item.tags[2]) as u64 ^ (item.weight.to_bits() as u64) << 9
}

type Operation = (fn(&mut Arrays, u64, u64) -> u64, fn(Val<&'static mut Arrays>, Val<u64>, Val<u64>) -> Val<u64>);

macro_rules! operations {
    ($s:ident, $a:ident, $b:ident: $($body:block)*) => {
        &[$({
            #[device]
            #[allow(unused_variables)]
            fn operation($s: &mut Arrays, $a: u64, $b: u64) -> u64 $body
            (operation, operation::trace)
        }),*]
    };
}

/// The first [`HASHES`] read one array whole, and so can end a program.
pub(super) const OPERATIONS: &[Operation] = operations! { s, a, b:
    { hash(&s.short) ^ hash(&s.medium) }
    { hash(&s.long) ^ hash(&s.spare) << 32 }
    { let mut sum = 0; for row in s.square { for x in row { sum = sum * 3 + x as i64; } } sum as u64 }
    { let mut sum = 0_u64; for row in &s.grid { for x in row { sum = sum.rotate_left(5) ^ x.to_bits(); } } sum }
    { let mut sum = 0_u64; for item in &s.items { sum = sum.rotate_left(5) ^ hash_of_item(item); } sum }

    // Computed indices.
    { bump(&mut s.short[at(a, 5)], b) }
    { bump(&mut s.medium[at(a, 20)], b) }
    { bump(&mut s.long[at(a, LONG)], b) + s.spare[at(b, LONG)] as u64 }
    { s.square[at(a, 3)][at(b, 3)] ^= a as i16; s.square[at(b, 3)][1] as u64 }
    { s.square[at(a, 3)] = s.square[at(b, 3)]; s.square[2][at(a, 3)] as u64 }
    { s.grid[at(a, 4)][at(b, 6)] = (b as i32) as f64; s.grid[at(b, 4)][5].to_bits() }
    { s.grid.swap(at(a, 4), at(b, 4)); s.grid[1][at(a, 6)].to_bits() }
    { let item = &mut s.items[at(a, 7)]; item.is_set = !item.is_set; item.tags[at(b, 3)] ^= a as u8; item.key }
    { s.items[at(a, 7)] = Item { key: b, weight: (a as u8) as f32, ..s.items[at(b, 7)] }; hash_of_item(&s.items[3]) }
    { (s.items[at(a, 7)] == s.items[at(b, 7)]) as u64 }
    { [a, b, 7][at(b, 3)] ^ [[1, 2], [3, 4], [5, 6]][at(a, 3)][at(b, 2)] }

    // Indices that loops and tables make constant.
    { for k in 1..20 { s.medium[k] ^= s.medium[k - 1].wrapping_add(a as u32); } s.medium[19] as u64 }
    { for i in 0..4 { for j in i..4 { s.grid[i][j] = s.grid[j][i + 2]; } } s.grid[0][3].to_bits() }
    { let mut k = 18; while k > 2 { s.medium.swap(k, [0, 2, 1][k % 3]); k -= 4; } s.medium[2] as u64 }
    { for k in (0..5).rev() { if s.short[k] & 3 == a as u32 & 3 { break; } s.short[k] ^= b as u32; } s.short[0] as u64 }

    // Slices.
    { s.long[at(a, 80)..80 + at(b, 80)].fill(b as u32); s.long[79] as u64 }
    { let part = &mut s.medium[at(a, 10)..]; bump(&mut part[at(b, 10)], a) + part.len() as u64 }
    { s.long[at(a, 150)..][..20].copy_from_slice(&s.medium); hash(&s.short[at(b, 5)..]) }

    // Copies, of which some can be saved and some cannot.
    { s.spare = s.long; a }
    { let old = s.long; s.long = s.spare; s.spare = old; b }
    { let old = s.long; bump(&mut s.long[at(a, LONG)], b); old[at(a, LONG)] as u64 }
    { let mut copy = s.spare; bump(&mut copy[at(a, LONG)], b); (copy[at(b, LONG)] ^ s.spare[at(a, LONG)]) as u64 }
    { s.long = bumped(s.long, a, b); s.medium = bumped(s.medium, b, a); a }
    { s.spare = bumped(s.long, a, b); s.long[at(a, LONG)] as u64 }
    { s.long = reversed(s.long); s.medium = reversed(s.medium); b }
    { s.spare = either(s.long, &s.spare, a); (s.spare == s.long) as u64 }
    { s.long = if a & 2 == 2 { [b as u32; LONG] } else { bumped(s.spare, b, a) }; a }
    { let old = s.spare; let mut sum = 0; for k in 0..3 { sum ^= old[at(a, LONG)] << k; bump(&mut s.spare[at(a, LONG)], b); } sum as u64 }
    { let old = *s; s.items[at(a, 7)].key = b; s.grid[3] = old.grid[at(b, 4)]; old.items[at(a, 7)].key }

    { let mut bytes = [b as i8; 40]; bytes[at(a, 40)] = -1; let old = bytes; bytes[at(b, 40)] ^= a as i8; (old[at(b, 40)] ^ bytes[at(a, 40)]) as u64 }
    { let mut sparse = [b; LONG]; if a & 1 == 1 { sparse[9] = a; } sparse[9] ^ sparse[LONG - 1] << 1 }

    // Fills, of which the same holds.
    { zeros_after(LONG, a) + zeros_after(LONG - 1, b) }
    { s.spare = [3; LONG]; for k in 0..LONG { if k as u64 != a & 7 { s.spare[k] = k as u32; } } s.spare[at(b, 8)] as u64 }
    { s.long = [9; LONG]; for k in 0..LONG { s.long[k] = s.long[(k + 1) % LONG] + k as u32; } s.long[at(a, LONG)] as u64 }
};

pub(super) const HASHES: usize = 5;
