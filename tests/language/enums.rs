//! Enums with fields, `Option`, `Result` and `?`, against the same code on the host.

use vulp::prelude::*;

use crate::common::agrees_with_host;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Status<T> {
    Idle,
    Done { steps: u32, last: T },
    Stiff(f32, u8),
}

#[device]
impl<T: Copy> Status<T> {
    fn bump(&mut self) {
        match self {
            Self::Done { steps, .. } => *steps += 1,
            Self::Stiff(.., tries @ 0..=2) => *tries *= 2,
            Self::Stiff(..) => *self = Self::Idle,
            Self::Idle => *self = Self::Stiff(0.5, 1),
        }
    }
}

const STATUSES: [Status<i64>; 6] = [
    Status::Idle,
    Status::Done { steps: 3, last: -1 << 40 },
    Status::Done { steps: 3, last: 7 },
    Status::Stiff(f32::NAN, 2),
    Status::Stiff(-0.0, 9),
    Status::Stiff(0.0, 9),
];

#[test]
fn variants_are_built_matched_compared_and_stored() {
    agrees_with_host!(STATUSES, STATUSES, |a: Status<i64>, b: Status<i64>| -> (Status<i64>, [bool; 5], i64) {
        let mut own = a;
        own.bump();
        if let Status::Done { ref mut last, .. } = own {
            *last -= 1;
        }
        let number = match (a, &b) {
            (Status::Done { last: 7, .. }, Status::Idle) => 1,
            (Status::Done { last, .. }, Status::Stiff(_, tries)) if *tries > 2 => last,
            (Status::Stiff(_, n), _) | (_, &Status::Stiff(_, n)) => n as i64,
            _ => -1,
        };
        (own, [a == b, a < b, a >= b, (a, 1) > (b, 0), b == STATUSES[2]], number)
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Negative = 7,
    Odd = 2,
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Report(Fault, bool);

#[device]
impl From<Fault> for Report {
    fn from(fault: Fault) -> Self {
        Self(fault, fault < Fault::Negative)
    }
}

#[device]
fn halve(x: i32) -> Result<i32, Fault> {
    if x < 0 {
        return Err(Fault::Negative);
    }
    if x % 2 == 0 { Ok(x / 2) } else { Err(Fault::Odd) }
}

#[device]
fn root(x: i32) -> Option<f32> {
    let Ok(half) = halve(x) else { return None };
    Some((half as f32).sqrt())
}

#[test]
fn a_question_mark_returns_early_and_converts() {
    const NUMBERS: [i32; 6] = [-4, 0, 3, 6, 8, 32];
    agrees_with_host!(NUMBERS, NUMBERS, |a: i32, b: i32| -> Result<i32, Report> {
        let mut sum = halve(halve(a)?)?;
        for k in 0..b {
            sum += halve(k * (k - 3))?;
        }
        Ok(sum)
    });
    agrees_with_host!(NUMBERS, NUMBERS, |a: i32, b: i32| -> Option<(f32, Option<i32>)> {
        let mut best = None;
        let mut seen = [None; 3];
        for k in 0..b {
            seen[k as usize % 3] = root(k);
            best = match best {
                Some((_, score)) if score >= k * a % 7 => best,
                _ => Some((k, k * a % 7)),
            };
        }
        Some((root(a)? + seen[1]?, if let Some((k, _)) = best { Some(k) } else { None }))
    });
}
