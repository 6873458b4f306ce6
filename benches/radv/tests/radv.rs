//! The comparison is fair, and the check for spills fails when it should.

use std::fs;
use std::path::Path;
use std::process::Command;

use vulp::prelude::*;
use vulp::{View, ViewMut, global_id_2d};
use vulp_radv::math::FUNCTIONS;
use vulp_radv::modules;
use vulp_radv::pairs::PAIRS;
use vulp_radv::shader::Shader;

/// Fused products and another order of the sums change the last few bits.
const TOLERANCE: f32 = 1e-5;

#[test]
fn both_sides_of_each_pair_compute_what_plain_rust_does() {
    let gpu = Device::options().validate(true).cache_dir(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).open();
    let gpu = gpu.unwrap();
    for pair in PAIRS {
        let right = (pair.in_rust)();
        assert!(right.iter().any(|&value| value != right[0]), "{} has a trivial result", pair.name);

        let shader = Shader(modules::of_glsl(pair).unwrap().words);
        for (side, got) in [("vulp", (pair.in_vulp)(&gpu).unwrap()), ("GLSL", (pair.in_glsl)(&shader).unwrap())] {
            assert_eq!(got.len(), right.len(), "{} in {side}", pair.name);
            for (i, (got, right)) in got.iter().zip(&right).enumerate() {
                let is_close = (got - right).abs() <= TOLERANCE * right.abs().max(1.0);
                assert!(is_close, "{} in {side} gives {got} at {i}, and not {right}", pair.name);
            }
        }
    }
}

/// What the program prints, or if it fails, its complaint.
fn run(arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_vulp-radv")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
fn assert_refused(arguments: &[&str], complaint: &str) {
    let errors = run(arguments).unwrap_err();
    assert!(errors.contains(complaint), "{errors}");
}

#[test]
fn each_pair_costs_about_what_its_glsl_does() {
    let table = run(&[]).unwrap();
    assert!(table.contains("NAVI21"), "{table}");
    let last_number = |line: &str| line.split(' ').next_back().unwrap().parse::<f64>().unwrap();

    let mut sum_of_logs = 0.0;
    for pair in PAIRS {
        let ratio = last_number(table.lines().find(|line| line.starts_with(pair.name)).unwrap());
        assert!(ratio <= 1.6, "{table}");
        sum_of_logs += ratio.ln();
    }
    let mean = (sum_of_logs / PAIRS.len() as f64).exp();
    assert!((last_number(table.trim_end()) / mean - 1.0).abs() < 0.02, "{table}");
    assert!(mean <= 1.25, "{table}");
}

#[test]
fn a_pair_is_disassembled_for_the_family_that_is_chosen() {
    let text = run(&["--assembly", "n_body", "--family", "vega20"]).unwrap();
    assert!(text.contains("VEGA20"), "{text}");
    let (vulp, glsl) = text.split_once("; GLSL").unwrap();
    assert!(vulp.contains("s_endpgm") && glsl.contains("v_rsq_f32"), "{text}");
}

#[test]
fn what_is_missing_is_an_error() {
    let empty = tempfile::tempdir().unwrap();
    assert_refused(&["--saved", empty.path().to_str().unwrap()], "has no `.spv` file");
    assert_refused(&["--driver", empty.path().join("radeon.json").to_str().unwrap()], "install RADV");
    assert_refused(&["--family", "abacus"], "the family `abacus`");
    assert_refused(&["--assembly", "abacus"], "there is no pair `abacus`");
}

/// All `N` sums of each of the three are live through the loop. An invocation has 256 registers.
#[kernel]
fn accumulate<const N: usize>(terms: &[f64], sums: &mut [([f64; N], [f64; N], [f64; N])]) {
    let (mut first, mut second, mut third) = sums[global_id()];
    for &term in terms {
        for k in 0..N {
            first[k] += term;
        }
        for k in 0..N {
            second[k] += term;
        }
        for k in 0..N {
            third[k] += term;
        }
    }
    sums[global_id()] = (first, second, third);
}

/// A computed index keeps an array of more than 16 in memory.
#[kernel]
fn count_bins<const N: usize>(bins: &[u32], counts: &mut [u32]) {
    let mut own = [0; N];
    for &bin in bins {
        own[bin as usize] += 1;
    }
    counts[global_id()] = own[global_id()];
}

#[test]
fn a_saved_kernel_fails_the_check_if_an_array_is_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let check = ["--saved", folder.path().to_str().unwrap()];
    let gpu = Device::options().device("interp").save_kernels(folder.path()).open().unwrap();
    let bins = gpu.zeros(1).unwrap();
    let mut counts = gpu.zeros(1).unwrap();

    gpu.launch(1, count_bins::<16>(&bins, &mut counts)).unwrap();
    assert!(run(&check).unwrap().ends_with("Kernels checked: 1\n"));
    gpu.launch(1, count_bins::<17>(&bins, &mut counts)).unwrap();
    assert_refused(&check, " bytes of scratch memory");
}

#[test]
fn a_saved_kernel_fails_the_check_if_it_spills_or_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let check = ["--saved", folder.path().to_str().unwrap()];
    let gpu = Device::options().device("interp").save_kernels(folder.path()).open().unwrap();
    let terms = gpu.zeros(1).unwrap();

    gpu.launch(1, accumulate::<2>(&terms, &mut gpu.zeros(1).unwrap())).unwrap();
    assert!(run(&check).unwrap().ends_with("Kernels checked: 1\n"));
    assert!(run(&[check[0], check[1], "--assembly", "accumulate"]).unwrap().contains("v_add_f64"));

    let damaged = folder.path().join("damaged.spv");
    fs::write(&damaged, "text").unwrap();
    assert_refused(&check, "damaged cannot be compiled: it is not SPIR-V");
    fs::remove_file(damaged).unwrap();

    gpu.launch(1, accumulate::<48>(&terms, &mut gpu.zeros(1).unwrap())).unwrap();
    assert_refused(&check, " spills ");
}

/// Each is a kernel with indices, and then the same with iterators or views.
mod loops {
    use super::*;

    #[kernel]
    pub(super) fn sparse_indexed(starts: &[u32], columns: &[u32], x: &[f32], y: &mut [f32]) {
        let mut sum = -0.0;
        for k in starts[global_id()] as usize..starts[global_id() + 1] as usize {
            sum += x[k] * x[columns[k] as usize];
        }
        y[global_id()] = sum;
    }

    #[kernel]
    pub(super) fn sparse_chained(starts: &[u32], columns: &[u32], x: &[f32], y: &mut [f32]) {
        let row = starts[global_id()] as usize..starts[global_id() + 1] as usize;
        y[global_id()] = row.map(|k| x[k] * x[columns[k] as usize]).sum();
    }

    #[kernel]
    pub(super) fn dense_indexed(matrix: &[u32], vector: &[u32], _: &[f32], y: &mut [f32]) {
        let mut sum = 0;
        for k in 0..vector.len() {
            let product = matrix[global_id() * vector.len() + k] * vector[k];
            if product > 3 {
                sum += product;
            }
        }
        y[global_id()] = sum as f32;
    }

    #[kernel]
    pub(super) fn dense_chained(matrix: &[u32], vector: &[u32], _: &[f32], y: &mut [f32]) {
        let row = &matrix[global_id() * vector.len()..][..vector.len()];
        y[global_id()] = row.iter().zip(vector).map(|(a, b)| a * b).filter(|&product| product > 3).sum::<u32>() as f32;
    }

    #[kernel]
    pub(super) fn search_indexed(keys: &[u32], wanted: &[u32], x: &[f32], y: &mut [f32]) {
        let own = wanted[global_id()];
        let mut found = 0.0;
        for k in 0..keys.len() {
            if keys[k] == own {
                if k < x.len() {
                    found = x[k];
                }
                break;
            }
        }
        y[global_id()] = found;
    }

    #[kernel]
    pub(super) fn search_chained(keys: &[u32], wanted: &[u32], x: &[f32], y: &mut [f32]) {
        let own = wanted[global_id()];
        y[global_id()] = keys.iter().position(|&key| key == own).and_then(|k| x.get(k)).copied().unwrap_or(0.0);
    }

    #[kernel]
    pub(super) fn product_indexed(a: &[f32], b: &[f32], c: &mut [f32], width: usize, depth: usize) {
        let (x, y) = global_id_2d();
        for k in 0..depth {
            c[y * width + x] += a[y * depth + k] * b[k * width + x];
        }
    }

    #[kernel]
    pub(super) fn product_viewed(a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
        let (x, y) = global_id_2d();
        for k in 0..a.shape()[1] {
            c[[y, x]] += a[[y, k]] * b.column(x)[k];
        }
    }

    #[kernel]
    pub(super) fn stencil_indexed(plate: &[f32], next: &mut [f32], width: usize, height: usize) {
        let (x, y) = global_id_2d();
        let at = |y: usize, x: usize| plate[y * width + x];
        if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
            next[y * width + x] = at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1);
        }
    }

    #[kernel]
    pub(super) fn stencil_viewed(plate: View<f32, 2>, mut next: ViewMut<f32, 2>) {
        let (x, y) = global_id_2d();
        let [height, width] = plate.shape();
        if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
            next[[y, x]] = plate[[y - 1, x]] + plate[[y + 1, x]] + plate[[y, x - 1]] + plate[[y, x + 1]];
        }
    }
}

#[test]
fn an_iterator_chain_or_a_view_costs_what_the_indexed_loop_does() -> Result<(), vulp::Error> {
    use loops::*;
    let folder = tempfile::tempdir().unwrap();
    let gpu = Device::options().device("interp").save_kernels(folder.path()).open().unwrap();
    let words = gpu.upload(&[0, 1]).unwrap();
    let x = gpu.upload(&[1.0, 2.0]).unwrap();
    let mut y = gpu.zeros(1).unwrap();
    macro_rules! launch {
        ($($kernel:ident)*) => { $(gpu.launch(1, $kernel(&words, &words, &x, &mut y)).unwrap();)* };
    }
    launch!(sparse_indexed sparse_chained dense_indexed dense_chained search_indexed search_chained);

    let plate = gpu.zeros(400)?;
    let square = plate.view([20, 20])?;
    let mut next = gpu.zeros(400)?;
    gpu.launch_grid([20, 20], product_indexed(&plate, &plate, &mut next, 20, 20))?;
    gpu.launch_grid([20, 20], product_viewed(square, square, next.view_mut([20, 20])?))?;
    gpu.launch_grid([20, 20], stencil_indexed(&plate, &mut next, 20, 20))?;
    gpu.launch_grid([20, 20], stencil_viewed(square, next.view_mut([20, 20])?))?;

    let table = run(&["--saved", folder.path().to_str().unwrap()]).unwrap();
    println!("{table}");
    let cost = |name: &str| -> f64 {
        let row = table.lines().find(|line| line.starts_with(name)).unwrap();
        row.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    for name in ["sparse_chained", "dense_chained", "search_chained", "product_viewed", "stencil_viewed"] {
        let (job, _) = name.split_once('_').unwrap();
        assert!(cost(name) <= 1.1 * cost(&format!("{job}_indexed")), "{name}");
    }
    Ok(())
}

/// The first number in each of the last four cells of the row that starts so.
fn figures(table: &str, start: &str) -> [f64; 4] {
    let row = table.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{table}"));
    let cells = row.split('|').skip(3).take(4);
    let numbers = cells.map(|cell| cell.split_whitespace().next().unwrap().trim_end_matches('+').parse().unwrap());
    Vec::from_iter(numbers).try_into().unwrap()
}

#[test]
fn a_math_functions_slots_are_those_of_its_common_path() {
    let text = run(&["--math", "--assembly", "rsqrt", "--target", "faultless"]).unwrap();
    let single = text.split("; native f32").next().unwrap();
    // The whole function has branches for zero, infinity and subnormals, all behind one test.
    assert!(single.contains("v_rsq_f32") && single.matches("v_cmp_").count() == 1, "{single}");
    // The estimate takes four, and so does the step that refines it. The test takes two, and two selects the rest.
    assert!(single.contains("; libclc f32: 12 slots"), "{single}");
    assert_refused(&["--math", "abacus"], "there is no function `abacus`");
}

#[test]
fn math_costs_about_what_amds_own_does() {
    let compared = Vec::from_iter(FUNCTIONS.iter().filter(|function| function.ocml.is_some()));
    let names = compared.iter().map(|function| function.name());
    let table = run(&Vec::from_iter(["--math"].into_iter().chain(names))).unwrap();

    let [libclc_f32, native_f32, libclc_f64, native_f64] = figures(&table, "| Slots over");
    assert!(libclc_f32 <= 1.5 && libclc_f64 <= 1.0, "{table}");
    assert!(native_f32 <= 3.0 && native_f64 <= 1.2, "{table}");
    for function in compared {
        let [_, native_f32, ..] = figures(&table, &format!("| `{}`", function.name()));
        assert!(native_f32 <= 6.0 * f64::from(function.ocml.unwrap()[0]), "{table}");
    }
}
