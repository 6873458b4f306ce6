//! Seeded programs give the same result in the interpreter, after each pass that keeps values, and on the driver.

use vulp::Device;
use vulp::mlir::{Array, Module};
use vulp_ir::eval::{self, Argument};
use vulp_ir::{Function, passes};
use vulp_mlir::entry::{Entry, Variant, candidates};
use vulp_mlir::text;

use super::generator::{PARAMETERS, number, program};
use super::{optimized, parse};
use crate::common::{gpu, interpreter};
use crate::samples;

const ROWS: u64 = 48;

const PIPELINES: [&str; 7] = [
    "canonicalize",
    "cse",
    "inline",
    "int-range-optimizations",
    "math-sincos-fusion",
    "math-expand-ops{ops=ctlz,ceil,round,roundeven,clampf}",
    "inline,cse,int-range-optimizations,canonicalize,cse,int-range-optimizations",
];

fn inputs(seed: u64) -> [Array; 3] {
    let mut rng = fastrand::Rng::with_seed(seed);
    PARAMETERS.map(|ty| ty.array(&[ROWS], (0..ROWS).map(|_| number(&mut rng))))
}

fn run(device: &Device, module: &Module, seed: u64, wide: bool) -> Vec<u64> {
    let results =
        module.kernel("main").and_then(|kernel| kernel.use_64bit_index(wide).run(device, &mut inputs(seed), None));
    results.unwrap_or_else(|error| panic!("seed {seed} on {device:?}: {error}"))[0].bits().into()
}

#[track_caller]
fn assert_agree(got: &[u64], right: &[u64], what: &str, text: &str, seed: u64, wide: bool) {
    if let Some(row) = (0..right.len()).find(|&row| got[row] != right[row]) {
        let path = format!("{}/seed{seed}.mlir", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, text).unwrap();
        let arguments = inputs(seed).map(|array| array.bits()[row] as i64);
        panic!("{what} changes the result of {path} for {arguments:?}, 64-bit index: {wide}");
    }
}

#[test]
fn the_driver_gives_the_interpreters_result() {
    let interpreter = interpreter();
    for seed in 0..samples::count() as u64 / 1000 {
        let text = program(seed, false);
        let wide = seed % 2 == 1;
        let [got, right] = [gpu(), &interpreter].map(|device| run(device, &parse(&text), seed, wide));
        assert_agree(&got, &right, "the driver", &text, seed, wide);
    }
}

mod no_driver {
    use super::*;

    #[test]
    fn passes_keep_the_result() {
        let interpreter = interpreter();
        for seed in 0..samples::count() as u64 / 500 {
            let text = program(seed, seed % 8 == 0);
            let module = parse(&text);
            let right = [false, true].map(|wide| (wide, run(&interpreter, &module, seed, wide)));
            for passes in PIPELINES {
                // Reading it again verifies it.
                let after = parse(&optimized(&module, passes).to_string());
                for (wide, right) in &right {
                    assert_agree(&run(&interpreter, &after, seed, *wide), right, passes, &text, seed, *wide);
                }
            }
        }
    }

    /// The driver's test covers this too, but at a far higher cost for each seed.
    #[test]
    fn simplifying_for_a_device_keeps_the_result() {
        for seed in 0..samples::count() as u64 / 200 {
            let text = program(seed, false);
            let module = text::parse(&text, "test.mlir").unwrap();
            let entry = Entry::new(&module, candidates(&module)[0]).unwrap();
            let columns =
                inputs(seed).map(|array| array.bits().iter().flat_map(|bits| bits.to_le_bytes()).collect::<Vec<_>>());
            let interpret = |kernel: &Function| {
                let mut sums = vec![0; ROWS as usize];
                let [a, b, c] = columns.each_ref().map(|column| Argument::Read(column));
                let outcome =
                    eval::launch(kernel, ROWS, &mut [a, b, c, Argument::Write(bytemuck::cast_slice_mut(&mut sums))]);
                outcome.map(|()| sums).unwrap_or_else(|failure| panic!("seed {seed}: {failure:?}"))
            };
            for wide in [false, true] {
                let mut kernel = entry.kernel(&Variant { mapped: vec![true; 3], ..entry.plain_variant(wide) }).unwrap();
                let right: Vec<u64> = interpret(&kernel);
                for _ in 0..2 {
                    kernel = passes::dce(&passes::cse(&passes::simplify(&kernel).unwrap()).unwrap()).unwrap();
                }
                assert_agree(&interpret(&kernel), &right, "simplifying", &text, seed, wide);
            }
        }
    }
}
