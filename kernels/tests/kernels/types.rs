//! Every function in every type that it takes, at small sizes.

use half::{bf16, f16};
use vulp::{Buffer, Device, Element, Float, Number};
use vulp_kernels::*;

use crate::{GPU, INTERPRETER, assert_all, seeded};

/// It takes both widths of a reduction's pass, and both whole runs and a part of one in a scan.
const LEN: usize = 100;

/// The references compute in `i64`, and convert at the end. An integer wraps to the same result either way. For a
/// float, the sums are exact in f32, so a result must be the exact one rounded once.
trait Sample: Number {
    fn draw(rng: &mut fastrand::Rng) -> i64;
    fn of(whole: i64) -> Self;
}

fn upload<T: Sample>(gpu: &Device, wholes: &[i64]) -> Buffer<T> {
    gpu.upload(&Vec::from_iter(wholes.iter().map(|&whole| T::of(whole)))).unwrap()
}

fn total(terms: impl IntoIterator<Item = i64>) -> i64 {
    terms.into_iter().fold(0, i64::wrapping_add)
}

fn check_sums<T: Sample>(gpu: &Device) {
    let x = seeded(LEN, T::draw);
    let y = Vec::from_iter(x.iter().rev().copied());
    let on_device = upload::<T>(gpu, &x);
    assert_eq!(sum(gpu, &on_device).unwrap(), T::of(total(x.clone())));
    let products = x.iter().zip(&y).map(|(x, &y)| x.wrapping_mul(y));
    assert_eq!(dot(gpu, &on_device, &upload(gpu, &y)).unwrap(), T::of(total(products)));

    let mut sums = gpu.zeros(LEN).unwrap();
    let before = |end: usize| T::of(total(x[..end].iter().copied()));
    inclusive_scan(gpu, &on_device, &mut sums).unwrap();
    assert_all(&sums.to_vec().unwrap(), (1..=LEN).map(before));
    exclusive_scan(gpu, &on_device, &mut sums).unwrap();
    assert_all(&sums.to_vec().unwrap(), (0..LEN).map(before));
}

fn check_matmul<T: Sample>(gpu: &Device, [m, k, n]: [usize; 3]) {
    let a = seeded(m * k, T::draw);
    let b = seeded(k * n + 1, T::draw).split_off(1);
    let mut c = gpu.zeros::<T>(m * n).unwrap();
    matmul(gpu, &upload(gpu, &a), &upload(gpu, &b), [m, k, n], &mut c).unwrap();
    let element = |at: usize| total((0..k).map(|term| a[at / n * k + term].wrapping_mul(b[term * n + at % n])));
    assert_all(&c.to_vec().unwrap(), (0..m * n).map(|at| T::of(element(at))));
}

fn sorted<T: Number>(x: &[T]) -> Vec<T> {
    let mut sorted = x.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
    sorted
}

fn check_order<T: Number>(gpu: &Device, x: &[T]) {
    let on_device = gpu.upload(x).unwrap();
    let sorted = sorted(x);
    let least = sorted[0];
    let most = sorted[x.len() - 1];
    assert_eq!(min(gpu, &on_device).unwrap(), Some(least));
    assert_eq!(max(gpu, &on_device).unwrap(), Some(most));
    assert_eq!(argmin(gpu, &on_device).unwrap(), x.iter().position(|&x| x == least));
    assert_eq!(argmax(gpu, &on_device).unwrap(), x.iter().position(|&x| x == most));

    let [low, middle, high] = [1, 2, 3].map(|quarter| sorted[quarter * x.len() / 4]);
    let mut counts = gpu.zeros(2).unwrap();
    histogram(gpu, &on_device, &[low, middle, high], &mut counts).unwrap();
    let lower = x.iter().filter(|x| (low..middle).contains(x)).count();
    let upper = x.iter().filter(|x| (middle..=high).contains(x)).count();
    assert_eq!(counts.to_vec().unwrap(), [lower as u32, upper as u32]);
}

fn check_sorts<T: SortKey>(gpu: &Device, x: &[T]) {
    let mut keys = gpu.upload(x).unwrap();
    sort(gpu, &mut keys).unwrap();
    assert_all(&keys.to_vec().unwrap(), sorted(x));

    let mut pairs = Vec::from_iter(x.iter().copied().zip(x.iter().rev().copied()));
    let mut keys = gpu.upload(x).unwrap();
    let mut values = gpu.upload(&Vec::from_iter(pairs.iter().map(|pair| pair.1))).unwrap();
    sort_by_key(gpu, &mut keys, &mut values).unwrap();
    pairs.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
    assert_all(&Vec::from_iter(keys.to_vec().unwrap().into_iter().zip(values.to_vec().unwrap())), pairs);
}

/// `x` has [`LEN`] elements. One shape is too thin for tiles.
fn check_moves<T: Element + PartialEq + std::fmt::Debug>(gpu: &Device, x: &[T]) {
    let x = x.repeat(4);
    let on_device = gpu.upload(&x).unwrap();
    let mut y = gpu.zeros(x.len()).unwrap();
    gpu.launch(x.len(), copy(&on_device, &mut y)).unwrap();
    assert_eq!(y.to_vec().unwrap(), x);
    for [rows, columns] in [[4, 100], [16, 25]] {
        transpose(gpu, &on_device, [rows, columns], &mut y).unwrap();
        assert_all(&y.to_vec().unwrap(), (0..x.len()).map(|at| x[at % rows * columns + at / rows]));
    }
}

fn samples<T: Sample>() -> Vec<T> {
    seeded(LEN, |rng| T::of(T::draw(rng)))
}

fn check_number<T: Sample>(gpu: &Device) {
    check_sums::<T>(gpu);
    check_matmul::<T>(gpu, [3, 11, 5]);
    check_order(gpu, &samples::<T>());
    check_moves(gpu, &samples::<T>());
}

macro_rules! numbers {
    ($($(#[$sorts:meta])? $test:ident $ty:ty: $range:expr, |$whole:ident| $value:expr;)*) => {$(
        impl Sample for $ty {
            fn draw(rng: &mut fastrand::Rng) -> i64 {
                rng.i64($range)
            }

            fn of($whole: i64) -> Self {
                $value
            }
        }

        #[test]
        fn $test() {
            for gpu in [&*GPU, &*INTERPRETER] {
                check_number::<$ty>(gpu);
            }
            // A pass of a sort takes the interpreter long.
            $(#[$sorts])?
            check_sorts(&GPU, &samples::<$ty>());
        }
    )*};
}

numbers! {
    in_u8 u8: .., |whole| whole as u8;
    in_i8 i8: .., |whole| whole as i8;
    in_u16 u16: .., |whole| whole as u16;
    in_i16 i16: .., |whole| whole as i16;
    in_u32 u32: .., |whole| whole as u32;
    in_i32 i32: .., |whole| whole as i32;
    in_u64 u64: .., |whole| whole as u64;
    in_i64 i64: .., |whole| whole;
    in_usize usize: .., |whole| whole as usize;
    in_isize isize: .., |whole| whole as isize;
    in_f32 f32: -200..400, |whole| whole as f32;
    in_f64 f64: -200..400, |whole| whole as f64;
    #[cfg(feature = "half")]
    in_f16 f16: -15..60, |whole| f16::from_f32(whole as f32);
    #[cfg(feature = "half")]
    in_bf16 bf16: -15..60, |whole| bf16::from_f32(whole as f32);
}

#[test]
fn in_bool() {
    let x = seeded(LEN, |rng| rng.bool());
    check_moves(&GPU, &x);
    let mut keys = GPU.upload(&Vec::from_iter((0..LEN as u8).rev())).unwrap();
    let mut values = GPU.upload(&x).unwrap();
    sort_by_key(&GPU, &mut keys, &mut values).unwrap();
    assert_all(&values.to_vec().unwrap(), x.into_iter().rev());
}

/// Softmax and layer norm have tests of their own in both types.
fn check_float<T: Float + Sample>(gpu: &Device) {
    let x = samples::<T>();
    let a = T::from_f64(0.1);
    let mut y = gpu.upload(&x).unwrap();
    gpu.launch(LEN, saxpy(a, &gpu.upload(&x).unwrap(), &mut y)).unwrap();
    assert_all(&y.to_vec().unwrap(), x.iter().map(|&x| a * x + x));
    gpu.launch(LEN, random::fill_uniform(7, &mut y)).unwrap();
    assert_all(&y.to_vec().unwrap(), (0..LEN as u64).map(|i| random::uniform(7, i)));
    gpu.launch(LEN, random::fill_normal(7, &mut y)).unwrap();
    assert_all(&y.to_vec().unwrap(), (0..LEN as u64).map(|i| random::normal(7, i)));
}

#[test]
fn the_plain_kernels_in_both_floats() {
    check_float::<f32>(&GPU);
    check_float::<f64>(&GPU);
}

#[test]
fn short_floats_are_added_in_f32_and_rounded_once() {
    for gpu in [&*GPU, &*INTERPRETER] {
        let swings = [[f16::from_f32(30_000.0); 8], [f16::from_f32(-30_000.0); 8]].concat();
        let on_device = gpu.upload(&swings).unwrap();
        assert_eq!(sum(gpu, &on_device).unwrap(), f16::ZERO);
        assert_eq!(dot(gpu, &on_device, &gpu.upload(&[f16::MAX; 16]).unwrap()).unwrap(), f16::ZERO);
        let mut sums = gpu.zeros(16).unwrap();
        inclusive_scan(gpu, &on_device, &mut sums).unwrap();
        assert_eq!(sums.read(12..).unwrap(), [f32::INFINITY, 60_000.0, 30_000.0, 0.0].map(f16::from_f32));

        for k in [8, 1024] {
            let ones = gpu.upload(&vec![bf16::ONE; k]).unwrap();
            let mut product = gpu.zeros(1).unwrap();
            matmul(gpu, &ones, &ones, [1, k, 1], &mut product).unwrap();
            assert_eq!(product.to_vec().unwrap(), [bf16::from_f32(k as f32)]);
        }
    }
    // The sums of three launches, and every method of multiplying.
    check_matmul::<bf16>(&GPU, [7, 2053, 9]);
    check_matmul::<f16>(&GPU, [128, 12, 136]);
}

#[test]
fn subnormals_are_put_in_order() {
    fn check<T: SortKey>(tiny: impl Fn(i64) -> T) {
        let x = seeded(LEN, |rng| tiny(rng.i64(-100..100)));
        check_order(&GPU, &x);
        check_sorts(&GPU, &x);
    }
    check(|whole| whole as f32 * f32::from_bits(1));
    check(|whole| whole as f64 * f64::from_bits(1));
    check_order(&GPU, &seeded(LEN, |rng| bf16::from_bits(rng.u16(..) & 0x807f)));
}
