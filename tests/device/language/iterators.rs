//! Iterators' consumers and adapters, against the same code on the host.

use vulp::prelude::*;

use crate::common::{agrees_with_host, both_anew};

const VALUES: [[i32; 7]; 2] = [[4, -1, 7, 7, -1, 0, 3], [0, 1, 1, 2, 6, 8, 9]];
const LENGTHS: [usize; 4] = [0, 1, 4, 7];

#[test]
fn consumers_agree() {
    agrees_with_host!(VALUES, LENGTHS, |all: [i32; 7], n: usize| -> ([i32; 6], [Option<i32>; 9], [Option<usize>; 6]) {
        let x = &all[..n];
        let mut seen = 0;
        x.iter().for_each(|v| seen = seen * 2 + v);
        let numbers = [
            x.iter().sum(),
            x.iter().map(|v| v + 2).product::<i32>(),
            x.iter().fold(1, |total, v| total * 3 + v),
            x.iter().rfold(1, |total, v| total * 3 + v),
            x.iter().copied().fold(-5, i32::max),
            seen,
        ];
        let items = [
            x.iter().copied().reduce(|a, b| a * 2 - b),
            x.iter().last().copied(),
            x.iter().filter(|&&v| v < 2).nth(1).copied(),
            x.iter().find(|&&v| v > 4).copied(),
            x.iter().rfind(|&&v| v < 2).copied(),
            x.iter().find_map(|&v| (v > 1).then_some(v * 2)),
            x.iter().min().copied(),
            x.iter().copied().max(),
            x.iter().try_fold(0, |total, &v| (v != 0).then(|| total + v)),
        ];
        let places = [
            x.iter().position(|&v| v == 7),
            x.iter().rposition(|&v| v == -1),
            x.iter().enumerate().min_by_key(|&(_, v)| v / 2).map(|(k, _)| k),
            (0..n).max_by_key(|&k| x[k] / 2),
            (0..n).min_by(|&j, &k| x[j].cmp(&x[k])),
            (0..n).try_for_each(|k| if x[k] > 6 { Err(k) } else { Ok(()) }).err(),
        ];
        (numbers, items, places)
    });

    agrees_with_host!(VALUES, LENGTHS, |all: [i32; 7], n: usize| -> ([bool; 8], [Option<f64>; 2], f64, usize) {
        let x = &all[..n];
        let tests = [
            x.iter().any(|&v| v == 7),
            x.iter().all(|&v| v >= 0),
            x.iter().eq(&all[..4]),
            x.iter().ne(x.iter().rev()),
            x.iter().is_sorted(),
            x.iter().is_sorted_by(|a, b| a < b),
            x.iter().is_sorted_by_key(|v| v.abs()),
            x.iter().flat_map(|&v| 0..v).any(|k| k == 7),
        ];
        let floats = [0.0, -0.0, all[0] as f64 - 4.0, -2.5, -2.5, 1.5, 0.25];
        let y = &floats[..n];
        let greatest = y.iter().max_by(|a, b| a.partial_cmp(b).unwrap());
        let least = y.iter().copied().min_by(f64::total_cmp);
        (tests, [greatest.copied(), least], y.iter().sum(), x.iter().filter(|&&v| v > 0).count())
    });
}
