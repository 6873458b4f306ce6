//! Seeded programs on buffers and shared arrays of short types, against plain Rust.
//!
//! A *slot* counts through the scalars of all the elements. Neighbouring invocations own neighbouring slots, so they
//! write the same words all the time.

use std::cell::RefCell;

use fastrand::Rng;
use half::{bf16, f16};
use vulp::__private::{self as trace, Val};
use vulp::prelude::*;
use vulp::{Call, group};
use vulp_runtime::Options;

use super::cells::{Cell, Mixed, Pixel, Small, random_cells};
use crate::common::{interpreter, options};
use crate::samples;

/// That of a kernel which states none.
const GROUP: usize = 128;
const INVOCATIONS: usize = 2 * GROUP;
/// How many slots of `own` each invocation has.
const ROWS: usize = 2;
const SLOTS: usize = ROWS * INVOCATIONS;
/// How many slots all invocations update together.
const BINS: usize = 23;

/// What each invocation does next. It has one variable, `x`.
#[derive(Clone, Copy)]
enum Statement {
    /// Mixes in the slot of the input that `x` picks.
    Gather,
    /// These three work on the invocation's own slot in this row.
    Load(usize),
    Store(usize),
    Update(usize),
    /// Updates the bin of a buffer that `x` picks.
    Count,
    /// Passes `x` through a shared array, from the invocation that is so far ahead.
    Exchange(usize),
    /// Updates a bin of a shared array, and then mixes in another.
    Tally,
}

fn generate(seed: u64) -> Vec<Statement> {
    let mut rng = Rng::with_seed(seed);
    let statement = |_| match rng.u8(..9) {
        0 => Statement::Gather,
        1 | 2 => Statement::Load(rng.usize(..ROWS)),
        3 | 4 => Statement::Store(rng.usize(..ROWS)),
        5 => Statement::Update(rng.usize(..ROWS)),
        6 => Statement::Count,
        7 => Statement::Exchange(rng.usize(..GROUP)),
        _ => Statement::Tally,
    };
    (0..7).map(statement).chain([Statement::Store(0)]).collect()
}

#[device]
fn mix(x: u32, other: u32) -> u32 {
    (x ^ other).wrapping_mul(0x9e37_79b9).rotate_left(13)
}

#[device]
fn load<T: Cell>(cells: &[T], slot: usize, x: u32) -> u32 {
    mix(x, cells[slot / T::SCALARS].get(slot % T::SCALARS))
}

/// One invocation in eight leaves its slot as it is.
#[device]
fn store<T: Cell>(cells: &mut [T], slot: usize, x: u32) {
    if x >> 29 != 0 {
        cells[slot / T::SCALARS].set(slot % T::SCALARS, x);
    }
}

#[device]
fn update<T: Cell>(cells: &mut [T], slot: usize, x: u32) {
    cells[slot / T::SCALARS].bump(slot % T::SCALARS, x);
}

#[device]
fn pick(x: u32, slots: usize) -> usize {
    (x >> 12) as usize % slots
}

/// Runs each statement for all invocations in turn, and returns their variables.
fn run_on_host<T: Cell>(program: &[Statement], input: &[T], own: &mut [T], bins: &mut [T]) -> Vec<u32> {
    let mut variables = Vec::from_iter((0..INVOCATIONS).map(|id| load(input, id, id as u32)));
    for (first, group) in (0..).step_by(GROUP).zip(variables.chunks_mut(GROUP)) {
        let mut tile = vec![T::default(); GROUP];
        let mut tallies = vec![T::default(); BINS];
        for &statement in program {
            for (local, x) in group.iter_mut().enumerate() {
                let own_slot = |row| row * INVOCATIONS + first + local;
                match statement {
                    Statement::Gather => *x = load(input, pick(*x, SLOTS), *x),
                    Statement::Load(row) => *x = load(own, own_slot(row), *x),
                    Statement::Store(row) => store(own, own_slot(row), *x),
                    Statement::Update(row) => update(own, own_slot(row), *x),
                    Statement::Count => update(bins, pick(*x, BINS), *x),
                    Statement::Exchange(_) => store(&mut tile, local, *x),
                    Statement::Tally => update(&mut tallies, pick(*x, BINS), *x),
                }
            }
            // What comes after the barrier.
            for (local, x) in group.iter_mut().enumerate() {
                match statement {
                    Statement::Exchange(distance) => *x = load(&tile, (local + distance) % GROUP, *x),
                    Statement::Tally => *x = load(&tallies, local % BINS, *x),
                    _ => {}
                }
            }
        }
    }
    variables
}

thread_local! {
    static PROGRAM: RefCell<Vec<Statement>> = const { RefCell::new(Vec::new()) };
}

/// The same as a kernel, through the calls that `#[kernel]` would make.
fn twin<T: Cell>() {
    let [input, own, bins] = [(); 3].map(|()| trace::refer_mut(trace::buffer_parameter::<T>()));
    let variables = trace::buffer_parameter::<u32>();
    let [tile, tallies] =
        [GROUP, BINS].map(|slots| group::shared::trace::<T>(trace::literal(slots.div_ceil(T::SCALARS))));
    let id = global_id::trace();
    let local = group::local_id::trace();
    let own_slot = |row: usize| trace::literal(row * INVOCATIONS) + id;
    let picked = |x, slots: usize| pick::trace(x, trace::literal(slots));
    let load = |cells: Val<&'static mut [T]>, slot, x| load::trace(trace::refer(trace::deref(cells)), slot, x);
    let load_between_barriers = |cells, slot, x| {
        group::barrier::trace();
        let mixed = load(cells, slot, x);
        group::barrier::trace();
        mixed
    };

    let mut x = load(input, id, id.cast_to());
    for statement in PROGRAM.with_borrow(Vec::clone) {
        match statement {
            Statement::Gather => x = load(input, picked(x, SLOTS), x),
            Statement::Load(row) => x = load(own, own_slot(row), x),
            Statement::Store(row) => _ = store::trace(own, own_slot(row), x),
            Statement::Update(row) => _ = update::trace(own, own_slot(row), x),
            Statement::Count => _ = update::trace(bins, picked(x, BINS), x),
            Statement::Exchange(distance) => {
                store::trace(tile, local, x);
                x = load_between_barriers(tile, (local + trace::literal(distance)) % trace::literal(GROUP), x);
            }
            Statement::Tally => {
                update::trace(tallies, picked(x, BINS), x);
                x = load_between_barriers(tallies, local % trace::literal(BINS), x);
            }
        }
    }
    trace::write(trace::index(variables, id), x);
}

/// The driver as it is, without short types, and with each of those when its buffers are too large to bind.
fn driver(seed: u64, buffer_bytes: usize) -> Device {
    let is_oversized = seed % 4 >= 2;
    let switches = Options {
        no_short_types: seed % 2 == 1,
        max_binding_bytes: is_oversized.then(|| (buffer_bytes.next_power_of_two() as u64 / 2).max(256)),
        no_addresses: seed % 8 >= 4,
        ..Options::default()
    };
    options().__switches(switches).open().unwrap()
}

fn check<T: Cell>(seed: u64) {
    let program = generate(seed);
    let count = SLOTS.div_ceil(T::SCALARS);
    // The slices start anywhere, and `own` and `bins` are neighbours in one buffer.
    let start = seed as usize % 5;
    let input = random_cells::<T>(start + count, seed);
    let mut written = random_cells::<T>(start + count + BINS + 2, !seed);
    written[start + count..][..BINS].fill(T::default());

    let mut right = written.clone();
    let (own, bins) = right[start..].split_at_mut(count);
    let right_variables = run_on_host(&program, &input[start..], own, bins);

    PROGRAM.set(program);
    // A device knows a kernel by its twin, so each program needs new ones.
    for device in [driver(seed, count * size_of::<T>()), interpreter()] {
        let input = device.upload(&input).unwrap();
        let written = device.upload(&written).unwrap();
        let variables = device.zeros::<u32>(INVOCATIONS).unwrap();
        let slices = [input.slice(start..), written.slice(start..start + count), written.slice(start + count..)];
        let mut call = Call::__new("random", twin::<T>);
        slices.iter().for_each(|slice| call.__buffer(slice));
        call.__buffer(&variables);
        device.launch(INVOCATIONS, call).unwrap();
        assert_eq!(variables.to_vec().unwrap(), right_variables, "seed {seed} on {device:?}");
        assert_eq!(written.to_vec().unwrap(), right, "seed {seed} on {device:?}");
    }
}

#[test]
fn the_driver_and_the_interpreter_agree_with_rust() {
    // The number of types has no factor in common with those of the drivers and the starts.
    let checks = [check::<u8>, check::<f16>, check::<Mixed>, check::<i16>, check::<Small>, check::<Pixel>];
    let others = [check::<bool>, check::<bf16>];
    for seed in 0..samples::count() as u64 / 1400 {
        match checks.get(seed as usize % 7) {
            Some(check) => check(seed),
            None => others[seed as usize / 7 % 2](seed),
        }
    }
}
