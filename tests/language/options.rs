//! The methods of `Option`, `Result`, `Ordering` and `bool`, and comparisons, against the same code on the host.

#![allow(clippy::clone_on_copy, clippy::iter_nth, reason = "those calls are what is tested")]

use std::cmp::Ordering;

use vulp::prelude::*;

use crate::common::{agrees_with_host, both_anew};

const OPTIONS: [Option<i32>; 4] = [None, Some(-3), Some(0), Some(8)];
const RESULTS: [Result<i32, u8>; 4] = [Err(0), Err(7), Ok(-3), Ok(8)];

#[test]
fn options_are_asked_and_combined() {
    agrees_with_host!(OPTIONS, OPTIONS, |a: Option<i32>, b: Option<i32>| -> ([Option<i32>; 12], [i32; 8], [bool; 4]) {
        let mut calls = 0;
        let (left, right) = a.zip(b).unzip();
        let options = [
            a.map(|x| x * 2).inspect(|x| calls += x),
            a.and(b),
            a.and_then(|x| b.map(|y| x - y)),
            a.filter(|&x| x > 0),
            a.or(b),
            a.or_else(|| {
                calls += 100;
                b
            }),
            a.xor(b),
            left,
            right.as_ref().copied(),
            a.map(|_| b).flatten(),
            a.is_none().then(|| calls).or(b.is_some().then_some(5)),
            a.max(b).min(Some(3)).as_ref().cloned(),
        ];
        let numbers = [
            a.unwrap_or(4),
            a.unwrap_or_else(|| b.unwrap_or_default()),
            a.map_or(7, |x| x + 1),
            a.map_or_else(|| 9, i32::abs),
            a.or(Some(1)).unwrap() + b.or(Some(2)).expect("it was just given"),
            a.iter().chain(&b).sum(),
            *a.as_ref().unwrap_or(&6) + b.into_iter().len() as i32,
            calls,
        ];
        (options, numbers, [a.is_some(), a.is_none(), a.is_some_and(|x| x < 0), a.is_none_or(|x| x > 0)])
    });
}

#[test]
fn options_change_in_place() {
    agrees_with_host!(OPTIONS, [-3, 5], |a: Option<i32>, b: i32| -> ([Option<i32>; 9], [Option<i32>; 4]) {
        let mut own = [a; 9];
        *own[0].insert(b) += 1;
        *own[1].get_or_insert(b) += 1;
        *own[2].get_or_insert_with(|| b * 2) += 1;
        *own[3].get_or_insert_default() += 1;
        if let Some(x) = own[4].as_mut() {
            *x *= b;
        }
        own[5].iter_mut().for_each(|x| *x -= b);
        let taken = own[8].take_if(|x| {
            *x += 1;
            *x > b
        });
        let old = [own[6].take(), own[7].replace(b), taken, own[0].as_mut().copied()];
        (own, old)
    });
}

#[test]
fn results_are_asked_and_combined() {
    type Outcome = Result<i32, u8>;
    agrees_with_host!(RESULTS, RESULTS, |a: Outcome, b: Outcome| -> ([Outcome; 11], [i32; 9], [bool; 4]) {
        let mut calls = 0;
        let mut own = a;
        match own.as_mut() {
            Ok(x) => *x += 1,
            Err(error) => *error += 2,
        }
        own.iter_mut().for_each(|x| *x *= 3);
        let results = [
            own,
            a.map(|x| x * 2).inspect(|x| calls += x),
            a.map_err(|error| error + 1).inspect_err(|&error| calls -= error as i32),
            a.and(b),
            a.and_then(|x| b.map(|y| x - y)),
            a.or(b),
            a.or_else(|error| b.map_err(|other| error * 2 + other)),
            a.ok().ok_or(9),
            a.ok().ok_or_else(|| b.err().unwrap_or(3)),
            a.as_ref().copied().map_err(|error| *error),
            a.map(|_| b.ok()).transpose().unwrap_or(Err(4)),
        ];
        let numbers = [
            a.unwrap_or(4),
            a.unwrap_or_else(i32::from),
            a.unwrap_or_default(),
            a.map_or(7, |x| x + 1),
            a.map_or_else(|error| error as i32, |x| -x),
            if a.is_ok() {
                a.unwrap() + a.expect("it is")
            } else {
                (a.unwrap_err() + a.expect_err("it is not")) as i32
            },
            a.iter().chain(&b).sum(),
            a.ok().map(|_| b).transpose().map_or(-1, |x| x.unwrap_or(-2)),
            calls,
        ];
        (results, numbers, [a.is_ok(), a.is_err(), a.is_ok_and(|x| x < 0), a.is_err_and(|error| error > 0)])
    });
}

/// Its order looks only at the key, so that a tie shows which one was taken.
#[device]
#[derive(Clone, Copy, Debug, Eq)]
struct Keyed(i32, u8);

#[device]
impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[device]
impl PartialOrd for Keyed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Keyed {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[device]
#[allow(clippy::clone_on_copy)]
fn generic<T: Ord + Copy>(a: T, b: T) -> (T, Ordering, Option<Ordering>) {
    (a.clone().max(b), a.cmp(&b), a.partial_cmp(&b))
}

#[test]
fn values_and_references_are_compared() {
    agrees_with_host!([-3, 0, 2], [-3, 0, 2], |a: i32, b: i32| -> ([Ordering; 7], [bool; 6], [Keyed; 6], [i32; 3]) {
        let order = a.cmp(&b);
        let (x, y) = (Keyed(a, 1), Keyed(b, 2));
        let (greater, of_keys, partial) = generic(x, y);
        let orders = [
            order,
            order.reverse(),
            order.then(b.cmp(&0)),
            (a, 1).cmp(&(b, 0)).then_with(|| Ord::cmp(&a, &0)),
            of_keys,
            partial.unwrap(),
            [a, b][..].cmp(&[b, a, 1]),
        ];
        let tests = [order.is_eq(), order.is_ne(), order.is_lt(), order.is_gt(), order.is_le(), order.is_ge()];
        let keyed = [greater, x.min(y), x.max(y), *(&x).max(&y), Ord::min(x, y), x.clamp(Keyed(1, 3), Keyed(0, 4))];
        (orders, tests, keyed, [*(&a).min(&b), *generic(&a, &b).0, (a < b).max(a < 0) as i32])
    });

    const FLOATS: [f64; 7] = [-f64::NAN, -2.0, -1.0, -0.0, 0.0, f64::INFINITY, f64::NAN];
    agrees_with_host!(FLOATS, FLOATS, |a: f64, b: f64| -> ([Option<Ordering>; 2], [Ordering; 2]) {
        let short = [f32::from_bits((a.to_bits() >> 32) as u32), f32::from_bits((b.to_bits() >> 32) as u32)];
        ([a.partial_cmp(&b), (&&a).partial_cmp(&&b)], [a.total_cmp(&b), f32::total_cmp(&short[0], &short[1])])
    });
}

#[test]
fn unwrapping_fails_the_launch_at_the_call() {
    const LINE: u32 = line!();
    #[kernel]
    fn unwraps(case: u32, x: &[i32], out: &mut [i32]) {
        let result: Result<i32, i32> = if case == 4 { Ok(1) } else { Err(1) };
        out[0] = match case {
            0 => *x.get(1 << 20).unwrap(),
            1 => *x.iter().find(|&&x| x > 5).expect("no {large} élément"),
            2 => result.unwrap(),
            3 => result.expect("it should have worked"),
            _ => result.unwrap_err(),
        };
    }

    let messages = [
        "called `Option::unwrap()` on a `None` value",
        "no {large} élément",
        "called `Result::unwrap()` on an `Err` value",
        "it should have worked",
        "called `Result::unwrap_err()` on an `Ok` value",
    ];
    for device in both_anew() {
        let x = device.upload(&[1, 2]).unwrap();
        for (case, message) in (0..).zip(messages) {
            let mut out = device.zeros(1).unwrap();
            let outcome = device.launch(1, unwraps(case, &x, &mut out)).and_then(|_| out.to_vec());
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
            assert!(error.contains(&format!("options.rs:{}:", LINE + 5 + case)), "{error}");
        }
    }
}
