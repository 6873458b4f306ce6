//! Scans, sorts and histograms.

use vulp_kernels::{exclusive_scan, histogram, inclusive_scan, sort, sort_by_key};

use crate::{GPU, INTERPRETER, assert_all, cases, seeded, short_cases};

#[test]
fn scans_of_integers_are_exact() {
    for (gpu, len) in cases() {
        let x = seeded(len, |rng| rng.u32(..));
        let running = || x.iter().scan(0, |sum: &mut u32, &x| Some(std::mem::replace(sum, sum.wrapping_add(x))));
        let on_device = gpu.upload(&x).unwrap();
        let mut sums = gpu.zeros(len).unwrap();
        exclusive_scan(gpu, &on_device, &mut sums).unwrap();
        assert_all(&sums.to_vec().unwrap(), running());
        inclusive_scan(gpu, &on_device, &mut sums).unwrap();
        assert_all(&sums.to_vec().unwrap(), running().zip(&x).map(|(sum, &x)| sum.wrapping_add(x)));
    }
}

#[test]
fn a_scan_of_floats_has_the_same_bits_at_any_length_and_on_any_device() {
    let x = seeded(70_001, |rng| rng.f32());
    let [long, short] = [(&*GPU, x.len()), (&*INTERPRETER, 4099)].map(|(gpu, len)| {
        let mut sums = gpu.zeros(len).unwrap();
        inclusive_scan(gpu, &gpu.upload(&x[..len]).unwrap(), &mut sums).unwrap();
        sums.to_vec().unwrap()
    });
    assert_all(&long[..short.len()], short);
    let mut exact = 0.0;
    for (&x, sum) in x.iter().zip(long) {
        exact += f64::from(x);
        assert!((f64::from(sum) - exact).abs() <= 4.0 * f64::from(f32::EPSILON) * exact);
    }
}

#[test]
fn a_sort_is_stable() {
    for (gpu, len) in cases() {
        // Each 4 bits of a key take a pass, so the longest case has short ones.
        let keys = seeded(len, |rng| rng.i8(..));
        let mut sorted = gpu.upload(&keys).unwrap();
        let mut places = gpu.upload(&Vec::from_iter(0..len as u32)).unwrap();
        sort_by_key(gpu, &mut sorted, &mut places).unwrap();
        let mut buckets = vec![Vec::new(); 256];
        (0..).zip(&keys).for_each(|(place, &key)| buckets[(i32::from(key) + 128) as usize].push(place));
        let right: Vec<u32> = buckets.concat();
        assert_all(&sorted.to_vec().unwrap(), right.iter().map(|&place| keys[place as usize]));
        assert_all(&places.to_vec().unwrap(), right);
    }
}

#[test]
fn floats_and_wide_integers_are_sorted_by_all_their_bits() {
    for (gpu, len) in short_cases().filter(|&(_, len)| len < 5000) {
        let mut floats = seeded(len, |rng| rng.choice([rng.clone().u32(..), 0, 1 << 31]).map(f32::from_bits).unwrap());
        let mut keys = gpu.upload(&floats).unwrap();
        sort(gpu, &mut keys).unwrap();
        floats.sort_by(f32::total_cmp);
        let bits = |floats: Vec<f32>| floats.into_iter().map(f32::to_bits);
        assert_all(&Vec::from_iter(bits(keys.to_vec().unwrap())), bits(floats));
    }
    let mut integers = seeded(4099, |rng| rng.i64(..) >> rng.u32(..64));
    let mut floats = Vec::from_iter(integers.iter().map(|&integer| integer as f64));
    let mut keys = (GPU.upload(&integers).unwrap(), GPU.upload(&floats).unwrap());
    sort(&GPU, &mut keys.0).and(sort(&GPU, &mut keys.1)).unwrap();
    integers.sort_unstable();
    floats.sort_by(f64::total_cmp);
    assert_all(&keys.0.to_vec().unwrap(), integers);
    assert_all(&keys.1.to_vec().unwrap(), floats);
}

#[test]
fn a_histogram_counts_between_its_edges() {
    for (gpu, len) in cases() {
        // Bins of two, and either few of them or more than a workgroup counts itself.
        let bins = if len == 65_537 { 1500 } else { 5 };
        let x = seeded(len, |rng| rng.i32(-2..2 * bins + 3));
        let mut right = vec![0; bins as usize];
        x.iter().filter(|x| (0..=2 * bins).contains(x)).for_each(|x| right[(x / 2).min(bins - 1) as usize] += 1);
        let edges = Vec::from_iter((0..=bins).map(|k| 2 * k));
        let mut counts = gpu.upload(&vec![9; right.len()]).unwrap();
        histogram(gpu, &gpu.upload(&x).unwrap(), &edges, &mut counts).unwrap();
        assert_all(&counts.to_vec().unwrap(), right);
    }
    let x = GPU.upload(&[f32::NAN, -0.0, 0.1, 0.099_999_994, f32::INFINITY, -1.0]).unwrap();
    let mut counts = GPU.zeros(3).unwrap();
    histogram(&GPU, &x, &[0.0, 0.1, 0.1, f32::INFINITY], &mut counts).unwrap();
    assert_eq!(counts.to_vec().unwrap(), [2, 0, 2]);
}
