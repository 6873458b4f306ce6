//! Each ready-made kernel against plain Rust: on the driver at every length, and at the short ones in the interpreter,
//! which also looks for races.

mod matrices;
mod random;
mod recordings;
mod reductions;
mod rows;
mod sequences;
mod tuning;
mod types;

use std::fmt::Debug;
use std::path::Path;
use std::sync::LazyLock;

use vulp::{Device, DeviceOptions};

/// A prime past 2^24.
const LONG: usize = 16_777_259;

fn options() -> DeviceOptions {
    Device::options().validate(true).cache_dir(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
}

static GPU: LazyLock<Device> = LazyLock::new(|| options().open().unwrap());
static INTERPRETER: LazyLock<Device> = LazyLock::new(|| options().device("interp").open().unwrap());

/// 0, 1, a power of two, and primes on both sides of the sizes of runs, tiles and blocks.
fn short_cases() -> impl Iterator<Item = (&'static Device, usize)> {
    let on_driver = [0, 1, 2, 17, 257, 1021, 1024, 4093, 4099, 65_537].map(|len| (&*GPU, len));
    on_driver.into_iter().chain([0, 1, 1031].map(|len| (&*INTERPRETER, len)))
}

fn cases() -> impl Iterator<Item = (&'static Device, usize)> {
    short_cases().chain([(&*GPU, LONG)])
}

fn seeded<T>(len: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| draw(&mut rng)).collect()
}

/// Names the first difference, and does not print millions of elements.
#[track_caller]
fn assert_all<T: Debug + PartialEq>(got: &[T], right: impl IntoIterator<Item = T>) {
    let mut count = 0;
    for right in right {
        assert_eq!(got[count], right, "at {count} of {}", got.len());
        count += 1;
    }
    assert_eq!(got.len(), count);
}

#[test]
fn a_wrong_length_is_refused_by_name() {
    use vulp_kernels::*;
    let gpu = &*GPU;
    let x = GPU.zeros::<f32>(6).unwrap();
    let mut y = GPU.zeros(6).unwrap();
    for (outcome, message) in [
        (dot(gpu, &x, &y.slice(1..)).map(drop), "`dot` needs 6 elements in `y`, which has 5"),
        (sum(gpu, &x.slice(..7)).map(drop), "the range 0..7 is not inside a buffer of 6 elements"),
        (argmax(gpu, &x.slice(..7)).map(drop), "the range 0..7 is not inside a buffer of 6 elements"),
        (inclusive_scan(gpu, &x.slice(1..), &mut y), "`inclusive_scan` needs 5 elements in `sums`, which has 6"),
        (softmax(gpu, &x, 4, &mut y), "`softmax` cannot cut 6 elements into rows of 4"),
        (softmax(gpu, &x.slice(..8), 4, &mut y.slice_mut(..0)), "the range 0..8 is not inside a buffer of 6 elements"),
        (sort(gpu, &mut y.slice_mut(..8)), "the range 0..8 is not inside a buffer of 6 elements"),
        (softmax(gpu, &x, 0, &mut y), "`softmax` cannot cut 6 elements into rows of 0"),
        (transpose(gpu, &x, [2, 4], &mut y), "`transpose` needs 2 × 4 elements in `x`, which has 6"),
        (matmul(gpu, &x, &x, [2, 3, 2], &mut y), "`matmul` needs 2 × 2 elements in `c`, which has 6"),
        (
            histogram(gpu, &x, &[0.0, f32::NAN], &mut gpu.zeros(1).unwrap()),
            "`histogram` needs edges in order, but 0 comes before NaN",
        ),
    ] {
        assert_eq!(outcome.unwrap_err().to_string(), message);
    }
}
