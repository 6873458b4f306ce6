use vulp::Number;
use vulp_kernels::{argmax, argmin, dot, max, min, sum};

use crate::{GPU, cases, seeded, short_cases};

/// Adds neighbours first. The length is a power of two.
fn pairwise<T: Number>(x: &[T]) -> T {
    if let [only] = *x { only } else { pairwise(&x[..x.len() / 2]) + pairwise(&x[x.len() / 2..]) }
}

fn pass<T: Number>(x: &[T], width: usize) -> Vec<T> {
    let chunks = Vec::from_iter(x.chunks_exact(width).map(pairwise));
    let line = chunks.len().div_ceil(16).min(256);
    let column = |block: &[T], column: usize| {
        pairwise(&std::array::from_fn::<_, 16, _>(|k| block.get(column + k * line).copied().unwrap_or_default()))
    };
    chunks.chunks(16 * line).flat_map(|block| (0..line.min(block.len())).map(|k| column(block, k))).collect()
}

/// The tree as the manual describes it.
fn by_the_tree<T: Number>(x: &[T]) -> T {
    match (x.len(), x.len() % 4) {
        (0, _) => T::default(),
        (1, _) => x[0],
        (_, 0) => by_the_tree(&pass(x, 4)),
        (len @ 4097.., rest) => by_the_tree(&[pass(x, 4), pass(&x[len - rest..], 1)].concat()),
        _ => by_the_tree(&pass(x, 1)),
    }
}

#[test]
fn a_float_sum_has_the_bits_of_its_tree_and_a_small_error() {
    for (gpu, len) in cases() {
        let x = seeded(len, |rng| rng.f32() + 0.5);
        let on_device = gpu.upload(&x).unwrap();
        let exact = x.iter().map(|&x| f64::from(x)).sum::<f64>();
        let total = sum(gpu, &on_device).unwrap();
        assert_eq!(total, by_the_tree(&x), "{len}");
        assert!((f64::from(total) - exact).abs() <= 2.0 * f64::from(f32::EPSILON) * exact, "{len}");
        let products = Vec::from_iter(x.iter().skip(1).zip(&x).map(|(a, b)| a * b));
        let later = on_device.slice(len.min(1)..);
        let earlier = on_device.slice(..products.len());
        assert_eq!(dot(gpu, &later, &earlier).unwrap(), by_the_tree(&products), "{len}");
    }
}

#[test]
fn sums_of_other_types() {
    for (gpu, len) in short_cases() {
        let wide = seeded(len, |rng| rng.f64() - 0.5);
        let narrow = seeded(len, |rng| rng.i16(..));
        assert_eq!(sum(gpu, &gpu.upload(&wide).unwrap()).unwrap(), by_the_tree(&wide));
        assert_eq!(sum(gpu, &gpu.upload(&narrow).unwrap()).unwrap(), narrow.into_iter().fold(0, i16::wrapping_add));
    }
}

#[test]
fn the_first_of_the_extremes_is_found() {
    for (gpu, len) in cases() {
        // Each value comes about eight times.
        let x = seeded(len, |rng| rng.i32(-(len as i32) / 16..=len as i32 / 16));
        let on_device = gpu.upload(&x).unwrap();
        let least = x.iter().min().copied();
        let most = x.iter().max().copied();
        assert_eq!(argmax(gpu, &on_device).unwrap(), x.iter().position(|&x| Some(x) == most), "{len}");
        assert_eq!(argmin(gpu, &on_device).unwrap(), x.iter().position(|&x| Some(x) == least), "{len}");
        assert_eq!((min(gpu, &on_device).unwrap(), max(gpu, &on_device).unwrap()), (least, most));
    }
}

#[test]
fn a_nan_is_the_extreme() {
    let mut x = seeded(5003, |rng| rng.f32());
    (x[7], x[4100], x[300]) = (f32::INFINITY, f32::NAN, f32::NAN);
    let x = GPU.upload(&x).unwrap();
    assert_eq!(argmax(&GPU, &x).unwrap(), Some(300));
    assert!(max(&GPU, &x).unwrap().unwrap().is_nan());
}
