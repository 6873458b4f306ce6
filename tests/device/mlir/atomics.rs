//! Each kind of `memref.atomic_rmw`, with many invocations on one element, against plain Rust.

use vulp::mlir::Grid;

use super::numbers::Ty::{self, Index, Int};
use super::numbers::{BF16, Binary, EXTREMES, F16, F32, F64};
use super::parse;
use crate::common::both;

const INTEGER_KINDS: &str = "assign addi muli andi ori xori maxs maxu mins minu";
const FLOAT_KINDS: &str = "assign addf mulf maximumf minimumf maxnumf minnumf";
const GROUP: usize = 64;
const THREADS: usize = 32 * GROUP;

fn combined(ty: Ty, kind: &str, old: u64, new: u64) -> u64 {
    let float = |f: Binary| ty.nearest(f(ty.value(old), ty.value(new)));
    let bits = match kind {
        "assign" => new,
        "addi" => old.wrapping_add(new),
        "muli" => old.wrapping_mul(new),
        "andi" => old & new,
        "ori" => old | new,
        "xori" => old ^ new,
        "maxs" => ty.signed(old).max(ty.signed(new)) as u64,
        "mins" => ty.signed(old).min(ty.signed(new)) as u64,
        "maxu" => old.max(new),
        "minu" => old.min(new),
        "addf" => float(|x, y| x + y),
        "mulf" => float(|x, y| x * y),
        _ => float(EXTREMES.iter().find(|extreme| extreme.0 == kind).unwrap().1),
    };
    bits & ty.mask()
}

/// An operand that leaves the element interesting for long. Sums and products of floats stay exact in any order.
fn operand(ty: Ty, kind: &str, thread: usize, rng: &mut fastrand::Rng) -> u64 {
    let rare_bit = u64::from(rng.usize(..THREADS) < ty.bits() as usize) << rng.u32(..ty.bits());
    let bits = match kind {
        "addf" if ty.is_short_float() && !thread.is_multiple_of(8) => 0,
        "addf" => ty.nearest([1.0, -1.0, 1.0][rng.usize(..3)]),
        "mulf" => ty.nearest(if thread.is_multiple_of(200) { 2.0 } else { [1.0, -1.0][rng.usize(..2)] }),
        _ if ty.is_float() => ty.nearest(if thread == 700 { f64::NAN } else { rng.f64() * 200.0 - 100.0 }),
        "andi" => !rare_bit,
        "ori" => rare_bit,
        "muli" => rng.u64(..) | 1,
        _ => rng.u64(..),
    };
    bits & ty.mask()
}

/// Each invocation applies every kind to that kind's cell, or to its workgroup's copy of it, and records what it found.
fn text(ty: Ty, kinds: &[&str], is_shared: bool) -> String {
    let table = format!("memref<?x?x{ty}>");
    let tile = format!("memref<1x10x{ty}, #gpu.address_space<workgroup>>");
    let (target, target_type) = if is_shared { ("%tile", &tile) } else { ("%cells", &table) };
    let step = |(k, kind): (usize, &&str)| {
        let copy = |line: String| {
            if is_shared { format!("gpu.barrier\nscf.if %is_first {{\n{line}\n}}\ngpu.barrier") } else { String::new() }
        };
        let start = copy(format!(
            "%x = memref.load %cells[%group, %k{k}] : {table}\nmemref.store %x, %tile[%c0, %k{k}] : {tile}"
        ));
        let end = copy(format!(
            "%x = memref.load %tile[%c0, %k{k}] : {tile}\nmemref.store %x, %cells[%group, %k{k}] : {table}"
        ));
        format!(
            "%k{k} = index.constant {k}
            %new{k} = memref.load %operands[%i, %k{k}] : {table}
            {start}
            %old{k} = memref.atomic_rmw {kind} %new{k}, {target}[%c0, %k{k}] : ({ty}, {target_type}) -> {ty}
            {end}
            memref.store %old{k}, %found[%i, %k{k}] : {table}\n"
        )
    };
    format!(
        "gpu.module @atomics {{
          gpu.func @main(%cells: {table}, %operands: {table}, %found: {table}) workgroup(%tile: {tile}) kernel {{
            %c0 = index.constant 0
            %i = gpu.global_id x
            %group = gpu.block_id x
            %thread = gpu.thread_id x
            %is_first = index.cmp eq(%thread, %c0)
            {}
            gpu.return
          }}
        }}",
        kinds.iter().enumerate().map(step).collect::<String>()
    )
}

fn check(ty: Ty, is_shared: bool) {
    let kinds: Vec<_> = if ty.is_float() { FLOAT_KINDS } else { INTEGER_KINDS }.split(' ').collect();
    let width = kinds.len();
    let together = if is_shared { GROUP } else { THREADS };
    let mut rng = fastrand::Rng::with_seed(3);
    let mut table = |rows: usize| -> Vec<u64> {
        (0..rows * width).map(|place| operand(ty, kinds[place % width], place / width, &mut rng)).collect()
    };
    let starts = table(THREADS / together);
    let operands = table(THREADS);
    let kernel = parse(&text(ty, &kinds, is_shared)).main_kernel().unwrap().use_64bit_index(ty == Index(64));
    // Every NaN alike.
    let plain = |bits: u64| if ty.is_float() && ty.value(bits).is_nan() { u64::MAX } else { bits & ty.mask() };
    // Those of 64 bits cannot be emulated.
    for device in both().into_iter().filter(|device| device.info().int64 || ty.bits() <= 32) {
        let mut arguments = [&starts, &operands, &operands]
            .map(|bits| ty.array(&[(bits.len() / width) as u64, width as u64], bits.clone()));
        kernel.run(&device, &mut arguments, Some(Grid::Threads(THREADS))).unwrap_or_else(|error| panic!("{error}"));
        for (cell, (&start, &end)) in starts.iter().zip(arguments[0].bits()).enumerate() {
            let kind = kinds[cell % width];
            let first = cell / width * together;
            let own = (first..first + together).map(|thread| thread * width + cell % width);
            let updates: Vec<_> = own.map(|place| (arguments[2].bits()[place] & ty.mask(), operands[place])).collect();
            let context = format!("{kind} on {ty}, shared: {is_shared}, {device:?}");
            if kind != "assign" {
                let right = updates.iter().fold(start, |old, &(_, new)| combined(ty, kind, old, new));
                assert_eq!(plain(end), plain(right), "{context}");
            }
            // Each value that the cell held was found by the next update, unless it was the last.
            let mut held: Vec<_> =
                updates.iter().map(|&(old, new)| combined(ty, kind, old, new)).chain([start]).map(plain).collect();
            let mut found: Vec<_> = updates.iter().map(|update| update.0).chain([end]).map(plain).collect();
            held.sort_unstable();
            found.sort_unstable();
            assert!(held == found, "an update was lost in {context}");
        }
    }
}

#[test]
fn in_a_buffer() {
    [Int(1), Int(8), Int(32), Int(48), Int(64), Index(32), F16, BF16, F32, F64]
        .into_iter()
        .for_each(|ty| check(ty, false));
}

#[test]
fn in_workgroup_memory() {
    [Int(16), Int(32), Index(64), F32, F64].into_iter().for_each(|ty| check(ty, true));
}
