//! `for` over slices, arrays and adapters, and sub-slices, against the same Rust on the host.

use vulp::prelude::*;

use crate::common::{agrees_with_host, both, interpreter, options};

/// Depends on the order of the items.
#[device]
fn mix(hash: &mut u32, item: usize) {
    *hash = hash.wrapping_mul(31).wrapping_add(item as u32 + 1);
}

#[test]
fn adapters_compose_in_any_order() {
    const TABLE: [usize; 7] = [3, 1, 4, 1, 5, 9, 2];

    agrees_with_host!([0, 1, 3, 7, usize::MAX], [1, 2, 5, usize::MAX], |n: usize, step: usize| -> [u32; 6] {
        let mut hashes = [0; 6];
        let part = &TABLE[..n.min(7)];
        for (k, x) in part.iter().enumerate().rev().step_by(step) {
            mix(&mut hashes[0], k * 10 + x);
        }
        for (k, &x) in TABLE.iter().skip(n).step_by(step).rev().enumerate() {
            mix(&mut hashes[1], k * 10 + x);
        }
        for ((x, y), z) in part.iter().copied().zip(&TABLE[2..]).zip(TABLE).rev().take(step) {
            mix(&mut hashes[2], x * 100 + *y * 10 + z);
        }
        for pair in (-2..=i8::MAX).rev().skip(n).zip(part).take(4) {
            mix(&mut hashes[3], pair.0 as usize ^ pair.1);
        }
        for (k, x) in (n as u64..=u64::MAX).enumerate().skip(1) {
            if k > 3 {
                break;
            }
            mix(&mut hashes[4], x as usize >> 1);
        }
        for (x, k) in (5..n.min(9)).into_iter().zip(250_u8..).step_by(step) {
            mix(&mut hashes[5], x + usize::from(k));
        }
        hashes
    });
}

#[test]
fn loops_write_through_their_items() {
    agrees_with_host!(0..3, [1, -300], |k: usize, b: i16| -> [[i16; 3]; 3] {
        let mut rows = [[1, 2, 3], [4, 5, 6], [7, 8, b]];
        // An array that is taken by value is copied first.
        for x in rows[k] {
            rows[k][2] += x;
        }
        for row in &mut rows[1..] {
            for (x, weight) in row.iter_mut().zip(&[2, -1, 3]) {
                *x *= weight;
                *x += -weight * weight + weight.abs();
            }
            row.swap(0, k);
        }
        let [first, _, last] = &mut rows;
        first[k..].copy_from_slice(&last[..=2 - k]);
        last[1..][..k].fill(b);
        rows
    });
}

#[device]
fn normalise_row(matrix: &[f32], width: usize, row: usize, out: &mut [f32]) {
    let values = row * width;
    let mut largest = 0.0;
    let values = &matrix[values..values + width];
    for x in values {
        if x > &largest {
            largest = *x;
        }
    }
    for (y, x) in out[row * width..][..width].iter_mut().zip(values) {
        *y = x / largest;
    }
}

#[test]
fn an_invocation_iterates_over_its_row_of_a_buffer() {
    #[kernel]
    fn normalise(matrix: &[f32], width: usize, out: &mut [f32]) {
        normalise_row(matrix, width, global_id(), out);
    }

    let matrix: Vec<f32> = (1..=15).map(|k| (k * 7 % 11) as f32).collect();
    let mut right = [0.0; 15];
    (0..5).for_each(|row| normalise_row(&matrix, 3, row, &mut right));
    for device in both() {
        let mut out = device.zeros(15).unwrap();
        device.launch(5, normalise(&device.upload(&matrix).unwrap(), 3, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), right);
    }
}

#[test]
fn a_range_fails_where_rust_panics() {
    #[kernel]
    fn cut(y: &mut [u32], start: usize, end: usize, is_inclusive: bool, k: usize) {
        if is_inclusive {
            y[start..=end].fill(1);
        } else {
            y[start..end][k] = 1;
        }
    }

    let cases = [
        (1, 3, false, 1, Ok([0, 0, 1, 0])),
        (2, 3, true, 0, Ok([0, 0, 1, 1])),
        (4, 3, true, 0, Ok([0; 4])),
        (1, 3, false, 2, Err("index 2, length 2: index out of bounds")),
        (3, 2, false, 0, Err("start 3, end 2, length 4: range out of bounds")),
        (0, 1 << 32, false, 0, Err("start 0, end 4294967296, length 4: range out of bounds")),
        (0, 4, true, 0, Err("start 0, end 4, length 4: range out of bounds")),
        (0, usize::MAX, true, 0, Err("end 18446744073709551615, length 4: range out of bounds")),
    ];
    for device in [options().open().unwrap(), interpreter()] {
        for (start, end, is_inclusive, k, right) in cases {
            let mut y = device.zeros(4).unwrap();
            device.launch(1, cut(&mut y, start, end, is_inclusive, k)).unwrap();
            match (device.sync(), right) {
                (Err(error), Err(ending)) => assert!(error.to_string().ends_with(ending), "{error}"),
                (outcome, right) => assert!(outcome.is_ok() && right.is_ok(), "{start}, {end}: {outcome:?}"),
            }
            assert_eq!(y.to_vec().unwrap(), right.unwrap_or([0; 4]));
        }
    }
}

#[test]
fn iterating_needs_no_checks_and_no_wide_integers() {
    #[kernel]
    fn correlate(a: &[f32], b: &[f32], y: &mut [f32]) {
        let mut sum = 0.0;
        for (k, (a, b)) in a.iter().zip(b.iter().rev()).enumerate() {
            sum += a * b * k as f32;
        }
        y[global_id()] = sum;
    }

    #[kernel]
    fn count(a: &[f32], y: &mut [f32]) {
        let mut sum = 0.0;
        for k in 0..a.len() {
            sum += a[k] * k as f32;
        }
        y[global_id()] = sum;
    }

    // A driver that flushes subnormals would add a loop for those. The interpreter's code has no repairs.
    let device = interpreter();
    let a = device.zeros(4).unwrap();
    let mut y = device.zeros(4).unwrap();
    let listings = [device.inspect(correlate(&a, &a, &mut y)).unwrap(), device.inspect(count(&a, &mut y)).unwrap()];
    let [iterated, counted] = listings.map(|listing| listing.spirv);
    for costly in ["OpAtomic", "OpTypeInt 64", "OpLoopMerge"] {
        assert_eq!(iterated.matches(costly).count(), counted.matches(costly).count(), "{costly} in {iterated}");
    }
}
