//! Seeded programs with nested control flow, mixed types, local arrays and references, against the same programs in plain Rust.

mod arrays;
mod held;
mod program;

use vulp::{Call, Device};

use self::program::{FIRST_SEED_WITH_ARRAYS, FIRST_SEED_WITH_REFERENCES, Host, Twin, VARIABLES, generate};
use super::samples::seeded;
use crate::check::case::{Case, Checked, expect_equal};

/// More than a workgroup, and no multiple of a subgroup.
const INVOCATIONS: usize = 141;

/// A device knows a kernel by its function, so each seed gets a closure of its own.
macro_rules! programs {
    ($kind:literal from $first:expr; $($number:literal)*) => {
        [$(Case::new(concat!("programs.", $kind, ".", $number), |gpu| {
            const SEED: u64 = $first + $number;
            compare(gpu, SEED, || Twin::trace(&generate(SEED)))
        })),*]
    };
}

pub(super) fn cases() -> Vec<Case> {
    let with_arrays = programs!("arrays" from FIRST_SEED_WITH_ARRAYS - 1; 1 2 3 4);
    let with_references = programs!("references" from FIRST_SEED_WITH_REFERENCES - 1; 1 2);
    let plain = programs!("plain" from 1; 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24);
    with_arrays.into_iter().chain(with_references).chain(plain).collect()
}

/// `trace` builds the kernel of the program with this seed.
fn compare(gpu: &Device, seed: u64, trace: fn()) -> Checked {
    let program = generate(seed);
    let input = seeded(seed, 53, |rng| rng.u64(..) >> [0, 32, 60][rng.usize(..3)]);
    let right: Vec<_> = (0..INVOCATIONS).map(|id| Host::run(&program, id, &input)).collect();

    let input = gpu.upload(&input)?;
    let output = gpu.zeros::<u64>(INVOCATIONS * VARIABLES)?;
    let mut call = Call::__new("seeded_program", trace);
    call.__buffer(&input);
    call.__buffer(&output);
    gpu.launch(INVOCATIONS, call)?;
    expect_equal("the output", &output.to_vec()?, right.as_flattened())
}
