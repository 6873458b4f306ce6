//! A radix sort, lowest digit first. In each pass, every invocation counts the digits of a run of keys, a scan of all the
//! counts says where each digit of each run goes, and the runs are moved there in order.

use vulp::prelude::*;
use vulp::{Element, Number, group};

use crate::shape::check_len;
use crate::{Result, exclusive_scan};

const DIGIT_BITS: u32 = 4;
const DIGITS: usize = 1 << DIGIT_BITS;
/// How many neighbouring keys an invocation takes.
const RUN: usize = 128;
const GROUP_SIZE: usize = 64;

/// A number that can be sorted. Floats are in the order of `total_cmp`, so −0 is before +0, and NaNs are at the ends.
///
/// It cannot be implemented outside vulp.
#[device]
pub trait SortKey: Number {
    /// How many low bits of [`rank`](Self::rank) may be set.
    #[doc(hidden)]
    const BITS: u32;

    /// An integer that is in the same order as the numbers.
    #[doc(hidden)]
    fn rank(self) -> u64;
}

macro_rules! keys {
    ($($ty:ty => |$x:ident| $rank:expr;)*) => {$(
        #[device]
        impl SortKey for $ty {
            const BITS: u32 = 8 * size_of::<$ty>() as u32;

            fn rank(self) -> u64 {
                let $x = self;
                $rank
            }
        }
    )*};
}

keys! {
    u8 => |x| x as u64;
    u16 => |x| x as u64;
    u32 => |x| x as u64;
    u64 => |x| x;
    usize => |x| x as u64;
    i8 => |x| (x ^ i8::MIN) as u8 as u64;
    i16 => |x| (x ^ i16::MIN) as u16 as u64;
    i32 => |x| (x ^ i32::MIN) as u32 as u64;
    i64 => |x| (x ^ i64::MIN) as u64;
    isize => |x| (x as i64 ^ i64::MIN) as u64;
    f32 => |x| float_rank::<32>(x.to_bits() as u64);
    f64 => |x| float_rank::<64>(x.to_bits());
}

#[cfg(feature = "half")]
keys! {
    half::f16 => |x| float_rank::<16>(x.to_bits() as u64);
    half::bf16 => |x| float_rank::<16>(x.to_bits() as u64);
}

/// Flips the sign of a positive float, and every bit of a negative one.
#[device]
fn float_rank<const BITS: u32>(bits: u64) -> u64 {
    let sign = 1_u64 << (BITS - 1);
    bits ^ if bits & sign == 0 { sign } else { sign | (sign - 1) }
}

/// Puts `keys` in ascending order. It takes another buffer of their size.
pub fn sort<K: SortKey>(gpu: &Device, keys: &mut Buffer<K>) -> Result<()> {
    by_digits::<K, u32, false>(gpu, keys, &mut gpu.scratch(0)?)
}

/// Sorts `keys`, and moves each of `values` with its key. Equal keys stay in the order that they had.
pub fn sort_by_key<K: SortKey, V: Element>(gpu: &Device, keys: &mut Buffer<K>, values: &mut Buffer<V>) -> Result<()> {
    check_len("sort_by_key", "values", values.len(), &[keys.len()])?;
    by_digits::<K, V, true>(gpu, keys, values)
}

/// Without `HAS_VALUES`, `values` is not used.
fn by_digits<K: SortKey, V: Element, const HAS_VALUES: bool>(
    gpu: &Device,
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
) -> Result<()> {
    let runs = keys.len().div_ceil(RUN).next_multiple_of(GROUP_SIZE);
    let mut counts = gpu.scratch(DIGITS * runs)?;
    let mut starts = gpu.scratch(DIGITS * runs)?;
    let mut spare_keys = gpu.scratch(keys.len())?;
    let mut spare_values = gpu.scratch(values.len())?;

    // Each pass moves the keys and values to the other pair of buffers. The passes are even in number, so the last one
    // writes to the caller's.
    let mut from = (keys, values);
    let mut to = (&mut spare_keys, &mut spare_values);
    for shift in (0..K::BITS).step_by(DIGIT_BITS as usize) {
        gpu.launch(runs, count_digits(from.0, shift, &mut counts))?;
        exclusive_scan(gpu, &counts, &mut starts)?;
        gpu.launch(runs, scatter::<K, V, HAS_VALUES>(from.0, from.1, shift, &starts, to.0, to.1))?;
        (from, to) = (to, from);
    }
    Ok(())
}

/// Where this invocation's counter for the digit of `key` is, among its workgroup's.
#[device]
fn counter<K: SortKey>(key: K, shift: u32) -> usize {
    let digit = (key.rank() >> (shift % 64)) as usize % DIGITS;
    digit * GROUP_SIZE + group::local_id()
}

/// Counts the digits of a run. `counts` has a row for each digit, and a column for each run.
#[kernel(group_size = GROUP_SIZE)]
fn count_digits<K: SortKey>(keys: &[K], shift: u32, counts: &mut [u32]) {
    let counters = group::shared::<u32>(DIGITS * GROUP_SIZE);
    for index in global_id() * RUN..keys.len().min((global_id() + 1) * RUN) {
        counters[counter(keys[index], shift)] += 1;
    }
    for digit in 0..DIGITS {
        counts[digit * (counts.len() / DIGITS) + global_id()] = counters[digit * GROUP_SIZE + group::local_id()];
    }
}

/// Moves the keys of a run, in order. `starts` is the scan of the counts, so it has where the first with each digit goes.
#[kernel(group_size = GROUP_SIZE)]
fn scatter<K: SortKey, V: Element, const HAS_VALUES: bool>(
    keys: &[K],
    values: &[V],
    shift: u32,
    starts: &[u32],
    moved_keys: &mut [K],
    moved_values: &mut [V],
) {
    let next = group::shared::<u32>(DIGITS * GROUP_SIZE);
    for digit in 0..DIGITS {
        next[digit * GROUP_SIZE + group::local_id()] = starts[digit * (starts.len() / DIGITS) + global_id()];
    }

    for index in global_id() * RUN..keys.len().min((global_id() + 1) * RUN) {
        let slot = counter(keys[index], shift);
        moved_keys[next[slot] as usize] = keys[index];
        if HAS_VALUES {
            moved_values[next[slot] as usize] = values[index];
        }
        next[slot] += 1;
    }
}
