//! Iterators' consumers and adapters, against the same code on the host.

use std::cmp::max;
use std::{array, cmp, iter, mem};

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

/// Adds `value` to a hash, in which the order of the values shows.
#[device]
fn note(log: &mut u32, value: i32) -> i32 {
    *log = log.wrapping_mul(31).wrapping_add(value as u32).wrapping_add(5);
    value
}

/// The hash of some items.
#[device]
fn digest(items: impl IntoIterator<Item = i32>) -> u32 {
    let mut log = 1;
    for item in items {
        note(&mut log, item);
    }
    log
}

/// The hash of what is taken from both ends of `items` in turn, and then of the rest from its end.
#[device]
fn from_both_ends(mut items: impl DoubleEndedIterator<Item = i32>, count: usize) -> u32 {
    let ends = [items.next(), items.next_back(), items.nth(count), items.nth_back(count), items.rfind(|&v| v != 3)];
    digest(ends.into_iter().map(|end| end.unwrap_or(99))) ^ digest(items.rev())
}

/// The same from the front only, by way of several consumers. It goes on after a `None`.
#[device]
fn in_stages(mut items: impl Iterator<Item = i32>, count: usize) -> u32 {
    let first = items.next().unwrap_or(99);
    let some = digest(items.by_ref().take(count)) as i32;
    let found = items.any(|v| v % 2 == 1) as i32;
    digest([first, some, found]) ^ digest(items)
}

#[device]
fn even_squares(x: &[i32], offset: i32) -> impl DoubleEndedIterator<Item = i32> {
    x.iter().filter(|&v| v % 2 == 0).map(move |v| v * v + offset)
}

const COUNTS: [usize; 5] = [0, 1, 2, 3, usize::MAX];

#[test]
fn closures_run_as_often_as_on_the_host() {
    agrees_with_host!(LENGTHS, COUNTS, |n: usize, count: usize| -> ([u32; 14], [u32; 14]) {
        let x = &VALUES[0][..n];
        let step = count.max(1);
        let mut logs = [0; 14];
        let results = [
            digest(x.iter().map(|&v| note(&mut logs[0], v)).skip(count)),
            digest(x.iter().map(|&v| note(&mut logs[1], v)).step_by(step).take(3)),
            digest(x.iter().map(|&v| note(&mut logs[2], v)).take(count)),
            digest(x.iter().map(|&v| note(&mut logs[3], v)).zip(&VALUES[1]).map(|(a, b)| a - b)),
            digest(x.iter().map(|&v| note(&mut logs[4], v)).chain(1..3).rev().take(count)),
            digest(x.iter().map(|&v| note(&mut logs[5], v)).skip(1).last()),
            x.iter().map(|&v| note(&mut logs[6], v)).count() as u32,
            digest(x.iter().map(|&v| note(&mut logs[7], v)).nth(count)),
            digest(x.iter().copied().filter(|&v| note(&mut logs[8], v) > 0).take(count).skip(1)),
            digest(x.iter().copied().take_while(|&v| note(&mut logs[9], v) != 7).chain(Some(5))),
            digest(x.iter().copied().skip_while(|&v| note(&mut logs[10], v) != 7)),
            digest(x.iter().flat_map(|&v| 0..note(&mut logs[11], v)).skip(2).step_by(step).take(5)),
            digest(iter::successors(Some(1), |&v| (note(&mut logs[12], v) < 20).then(|| v * 3)).take(count)),
            digest(x.iter().copied().inspect(|&v| _ = note(&mut logs[13], v)).min_by_key(|v| v.abs())),
        ];
        (results, logs)
    });
}

#[test]
fn iterators_are_used_up_in_parts() {
    agrees_with_host!(LENGTHS, COUNTS, |n: usize, count: usize| -> [u32; 11] {
        let x = &VALUES[0][..n];
        let step = count.max(1);
        let chosen = if count == 1 { x.iter() } else { VALUES[1][1..].iter() };
        let mut range = -3..n as i32;
        [
            from_both_ends(&mut range, count) ^ digest(range),
            from_both_ends(i32::MAX - n as i32..=i32::MAX, count),
            from_both_ends((-9..n as i32 * 3).step_by(step).skip(1), count % 4),
            from_both_ends(chosen.copied().enumerate().map(|(k, v)| k as i32 * v), count),
            from_both_ends(even_squares(&VALUES[1], 1).chain(x.iter().copied()), count),
            from_both_ends(x.chunks(step).map(|chunk| digest(chunk.iter().copied()) as i32), 0),
            from_both_ends(x.rchunks(step).map(|chunk| digest(chunk.iter().copied()) as i32), 0),
            from_both_ends(x.windows(step).map(|window| window[0] - window[step - 1]), 1),
            from_both_ends(iter::zip(x, 2..8).map(|(a, b)| a * b).chain(iter::once(4)), count),
            from_both_ends(iter::repeat_n(2, n).chain(iter::empty()).chain(5..9).fuse(), count),
            from_both_ends(x.iter().rev().take(count).copied(), 0),
        ]
    });

    agrees_with_host!(LENGTHS, COUNTS, |n: usize, count: usize| -> [u32; 10] {
        let x = &VALUES[0][..n];
        let mut calls = 0;
        let numbered = x.iter().map(move |v| {
            calls += 1;
            v * calls
        });
        let running = |total: &mut i32, v: &i32| {
            *total += v;
            (*total != 10).then_some(*total)
        };
        let mut left = n as i32;
        let countdown = iter::from_fn(|| {
            left -= 1;
            (left > 0).then_some(left)
        });
        [
            in_stages(numbered.clone().skip(1), count) ^ digest(numbered),
            in_stages(even_squares(x, 3).enumerate().map(|(k, v)| k as i32 + v).step_by(2), count),
            in_stages(x.iter().scan(0, running), count),
            in_stages(x.iter().map_while(|&v| (v != -1).then_some(v)), count),
            in_stages(x.iter().map_while(|&v| (v != -1).then_some(v)).fuse(), count),
            in_stages(x.iter().copied().take_while(|&v| v != 0), count),
            in_stages(x.iter().copied().skip_while(|&v| v != 7).cycle().take(12), count),
            in_stages((5..).zip(even_squares(x, 0)).map(|(k, v)| k * v), count),
            in_stages(iter::repeat(3).take(n).peekable(), count),
            in_stages(countdown, count),
        ]
    });
}

#[test]
fn sources_and_free_functions_agree() {
    agrees_with_host!(VALUES, [1, 2, 3, 9], |all: [i32; 7],
                                             size: usize|
     -> ([u32; 6], [i32; 7], [i32; 11], [i32; 40]) {
        let mut own = all;
        own.rchunks_mut(size).for_each(|chunk| chunk[0] += 10);
        let mut whole_chunks = own.chunks_exact_mut(size);
        whole_chunks.by_ref().for_each(|chunk| chunk[size - 1] *= 2);
        whole_chunks.into_remainder().iter_mut().for_each(|v| *v -= 100);

        let mut runs = 0;
        let mut rest = all.iter().peekable();
        while let Some(&first) = rest.next() {
            let same = &mut rest;
            while same.next_if(|&&v| v == first).is_some() {}
            note(&mut runs, rest.peek().map_or(0, |&&next| next - first));
        }
        let references: [&i32; 3] = array::from_fn(|k| &all[k * 2]);
        let options: [Option<i32>; 5] = array::from_fn(|k| all.get(k * size).copied());
        let digests = [
            runs,
            digest(all.chunks_exact(size).remainder().iter().copied()),
            digest(references.into_iter().copied()),
            digest(options.into_iter().flatten()),
            digest(all.chunks(size).rev().flatten().copied()),
            digest(all.iter().rev().skip(size).copied().last()),
        ];

        let [mut a, mut b, ..] = all;
        let numbers = [
            mem::replace(&mut a, 5),
            mem::take(&mut b),
            a + b,
            cmp::min(all[0], 2) + max(all[1], 0),
            cmp::min_by((1, a), (1, b), |p, q| p.0.cmp(&q.0)).1,
            cmp::max_by((1, a), (1, b), |p, q| p.0.cmp(&q.0)).1,
            cmp::min_by_key(all[0], -4, |v| v.abs()),
            cmp::max_by_key(all[0], -4, |v| v.abs()),
            all.into_iter().fold(0, max),
            all.into_iter().reduce(cmp::min).unwrap(),
            options.iter().copied().filter(Option::is_some).count() as i32,
        ];
        (digests, own, numbers, array::from_fn(|k| all[k % 7] * k as i32))
    });
}

#[test]
fn ranges_are_asked_and_huge_ones_are_jumped_over() {
    const BOUNDS: [u64; 4] = [0, 5, 1 << 40, u64::MAX];
    agrees_with_host!(BOUNDS, BOUNDS, |a: u64, b: u64| -> ([bool; 8], [Option<u64>; 11], usize) {
        let mut closed = a..=b;
        let jumped = closed.nth(1 << 39);
        let [mut front, mut back] = [a..b, a..b];
        front.nth(7);
        back.nth_back(7);
        let mut single = a..=a;
        single.next();
        let tests = [
            (a..b).contains(&5),
            (a..=b).contains(&5),
            (a..).contains(&b) == (..a).contains(&b) || (..=a).contains(&b),
            (a..b).is_empty(),
            closed.is_empty(),
            single.contains(&a),
            (0.0..a as f64).contains(&(b as f64)),
            (0.0..=f64::NAN).is_empty(),
        ];
        let items = [
            jumped,
            Some(closed.start() ^ closed.end()),
            Some(front.start ^ front.end.rotate_left(1)),
            Some(back.start ^ back.end.rotate_left(1)),
            (a..=b).last(),
            (a..b).nth_back(1 << 39),
            (a..b).skip(1 << 39).nth(3),
            (a..=b).rev().step_by(1 << 39).nth(1),
            (a..b).chain(0..5).next_back(),
            (0..5).chain(a..=b).nth_back(2),
            (0..2).chain(a..=b).take(5).last(),
        ];
        (tests, items, (a..b).count())
    });
}

#[test]
fn a_failure_in_a_chain_is_at_the_users_line() {
    const LINE: u32 = line!();
    #[kernel]
    fn fails(case: u32, size: usize, x: &[i32], out: &mut [i32]) {
        out[0] = match case {
            0 => (0..5).map(|k| x[k]).sum(),
            1 => x.iter().step_by(size).sum(),
            2 => x.chunks_exact(size).remainder().len() as i32,
            3 => x.rchunks(size).count() as i32,
            _ => *x.iter().max_by_key(|&&v| 1 / (v - 2)).unwrap(),
        };
    }

    let messages = ["out of bounds", "step != 0", "chunk size must be", "chunk size must be", "by zero"];
    for device in both_anew() {
        let x = device.upload(&[1, 2]).unwrap();
        for (case, message) in (0..).zip(messages) {
            let mut out = device.zeros(1).unwrap();
            let outcome = device.launch(1, fails(case, 0, &x, &mut out)).and_then(|_| out.to_vec());
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
            assert!(error.contains(&format!("iterators.rs:{}:", LINE + 4 + case)), "{error}");
            assert!(!error.contains("lang/src"), "{error}");
        }
    }
}

#[device]
struct Stream {
    seed: i32,
}

impl Clone for Stream {
    fn clone(&self) -> Self {
        Self { seed: self.seed + 1 }
    }
}

#[kernel]
fn cycles_borrowed(out: &mut [i32]) {
    let stream = Stream { seed: out[0] };
    let step = out[1];
    out[0] = (0..2).map(|k| k + stream.seed).map(move |v| v * step).cycle().take(3).sum();
}

#[kernel]
fn clones_moved(out: &mut [i32]) {
    let streams = (1, Stream { seed: out[0] });
    let items = (0..2).map(move |k| k + streams.1.seed);
    out[0] = items.clone().sum::<i32>() + items.sum::<i32>();
}

#[kernel]
fn cycles_state(out: &mut [i32]) {
    out[0] = (0..2).scan(const { Stream { seed: 1 } }, |stream, k| Some(k + stream.seed)).cycle().take(3).sum();
}

#[test]
fn an_iterator_is_not_cloned_where_that_is_more_than_a_copy() {
    let device = crate::common::interpreter();
    let mut out = device.upload(&[10, 2]).unwrap();
    device.launch(1, cycles_borrowed(&mut out)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [62, 2]);
    for outcome in [device.launch(1, clones_moved(&mut out)), device.launch(1, cycles_state(&mut out))] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains("iterators.rs:") && error.contains("Stream`, which this iterator may own"), "{error}");
    }
}
