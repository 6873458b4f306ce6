//! Operations on references, enums and iterators that live from one statement of a program to the next.

use std::iter::{Enumerate, Rev};
use std::ops::Range;
use std::slice::Iter;

use vulp::__private::Val;
use vulp::prelude::*;

const PRIMES: [u64; 18] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61];

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Point,
    Line(u64),
    Box { width: u8, height: i32 },
}

/// What a [`Held`] borrows: two arrays that it changes, and one that it does not.
pub(super) type Memory = ([u64; 3], [u64; 20], [u64; 4]);

#[device]
pub(super) fn first_memory(seed: u64) -> Memory {
    ([seed, 1, 2], [seed >> 7; 20], [seed >> 3, !seed, 5, seed >> 50])
}

#[device]
pub(super) struct Held<'a> {
    input: &'a [u64],
    fixed: &'a [u64; 4],
    front: &'a mut [u64],
    back: &'a mut [u64],
    window: &'a [u64],
    pointer: &'a u64,
    found: Option<&'a u64>,
    shape: Shape,
    outcome: Result<u64, Shape>,
    items: Enumerate<Rev<Iter<'a, u64>>>,
    range: Range<u32>,
}

#[device]
pub(super) fn first_held<'a>(input: &'a [u64], (front, back, fixed): &'a mut Memory) -> Held<'a> {
    Held {
        input,
        fixed,
        front,
        back,
        window: input,
        pointer: &input[0],
        found: None,
        shape: Shape::Point,
        outcome: Ok(1),
        items: input.iter().rev().enumerate(),
        range: 2..9,
    }
}

#[device]
fn mix(sum: u64, x: u64) -> u64 {
    sum.rotate_left(7) ^ x
}

#[device]
fn hash<'a>(values: impl IntoIterator<Item = &'a u64>) -> u64 {
    values.into_iter().copied().fold(1, mix)
}

#[device]
fn shape_of(bits: u64) -> Shape {
    match bits % 3 {
        0 => Shape::Point,
        1 => Shape::Line(bits >> 60),
        _ => Shape::Box { width: bits as u8 & 3, height: bits as i32 >> 29 },
    }
}

#[device]
fn area(shape: &Shape) -> Option<u64> {
    match *shape {
        Shape::Point => None,
        Shape::Line(length) => Some(length),
        Shape::Box { width, height } => Some(width as u64 * height.unsigned_abs() as u64),
    }
}

#[device]
fn halved(x: u64) -> Result<u64, Shape> {
    if x & 1 == 0 { Ok(x / 2) } else { Err(shape_of(x)) }
}

#[device]
fn adding(mut total: u64) -> impl FnMut(u64) -> u64 {
    move |x| {
        total = total.wrapping_add(x);
        total
    }
}

type Operation =
    (fn(&mut Held<'_>, u64, u64) -> u64, fn(Val<&'static mut Held<'static>>, Val<u64>, Val<u64>) -> Val<u64>);

macro_rules! operations {
    ($s:ident, $a:ident, $b:ident: $($body:block)*) => {
        &[$({
            #[device]
            #[allow(unused_variables)]
            fn operation($s: &mut Held, $a: u64, $b: u64) -> u64 $body
            (operation, operation::trace)
        }),*]
    };
}

/// The first [`HASHES`] read a part of it whole, and so can end a program.
pub(super) const OPERATIONS: &[Operation] = operations! { s, a, b:
    { hash(&*s.front) ^ hash(s.back.iter()) << 1 }
    { hash(s.window) ^ s.pointer ^ s.found.map_or(9, |x| !x) }
    { area(&s.shape).unwrap_or(77) ^ s.outcome.unwrap_or_else(|shape| area(&shape).unwrap_or(5)) << 8 }
    { s.items.len() as u64 ^ (s.range.len() as u64) << 16 }

    // References that change their targets.
    { s.window = if a & 1 == 1 { &s.input[a as usize % 50..] } else { s.fixed }; b }
    { s.window = [&PRIMES[b as usize % 9..], &s.fixed[..2], s.window][a as usize % 3]; s.window.len() as u64 }
    { if let [first, rest @ ..] = s.window { s.pointer = first; s.window = rest; } *s.pointer }
    { s.pointer = match a % 3 { 0 => &PRIMES[b as usize % 18], 1 => &s.fixed[b as usize % 4], _ => s.pointer }; a }
    { s.found = s.window.get(a as usize % 8).or(s.found.filter(|&&x| x > b)); b }
    { if let Some(other) = s.found.replace(s.pointer) { s.pointer = other; } *s.pointer }
    { s.found = s.window.iter().max_by_key(|&&x| x % 5); s.found.copied().unwrap_or(a) }
    { std::mem::swap(&mut s.front, &mut s.back); s.front.len() as u64 }
    { let side = if a < b { &mut *s.front } else { &mut *s.back }; side[a as usize % 3] ^= b; side[1] }
    { let (low, high) = s.front.split_at_mut(1 + a as usize % 2); low[0] ^= high[0].wrapping_add(b); low[0] }

    // Enums.
    { s.shape = shape_of(a); (s.shape < shape_of(b)) as u64 }
    { match &mut s.shape { Shape::Line(length) => *length ^= a & 7, Shape::Box { width, .. } => *width ^= 1, own => *own = shape_of(b) } a }
    { s.outcome = s.outcome.and_then(halved).or_else(|shape| if shape == s.shape { Ok(a) } else { halved(b) }); b }
    { let both = |x| -> Result<u64, Shape> { Ok(halved(x)? ^ halved(s.outcome?)?) }; s.outcome = both(a).or(both(b)); s.outcome.is_ok() as u64 }

    // Iterators that are partly consumed, and chains.
    { s.items.next().map_or(a, |(k, x)| x ^ k as u64) }
    { s.items.next_back().map_or(b, |(k, x)| x ^ k as u64) }
    { s.items = s.window.iter().rev().enumerate(); a }
    { s.items.by_ref().take(a as usize % 4).map(|(k, x)| x >> k).fold(b, mix) }
    { s.range.find(|&k| a >> k & 1 == 1).unwrap_or(99) as u64 }
    { s.range = a as u32 % 5..b as u32 % 12; s.range.clone().rev().step_by(2).map(u64::from).sum() }
    { s.window.iter().copied().map(adding(a)).skip(b as usize % 3).step_by(2).take(4).fold(0, mix) }
    { s.window.windows(2).position(|pair| pair[0] % 3 == pair[1] % 3).unwrap_or(70) as u64 }
    { s.back.chunks(1 + a as usize % 4).filter(|chunk| chunk[0] != b).map(hash).fold(0, mix) }
    { s.front.iter_mut().zip(s.window.iter().chain(&PRIMES).filter(|x| *x & 4 == a & 4)).for_each(|(x, y)| *x ^= y); b }
};

pub(super) const HASHES: usize = 4;
