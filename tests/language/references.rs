//! References that are chosen, returned, reassigned and kept, against the same code on the host.

use std::ops::{Add, Index, IndexMut};

use vulp::prelude::*;
use vulp::{ErrorKind, Vector, atomic, group};

use crate::common::{agrees_with_host, both, both_anew};

const PLACES: [usize; 4] = [0, 1, 2, 5];
const TABLE: [i32; 24] = {
    let mut table = [0; 24];
    table[1] = 9;
    table[5] = -4;
    table
};

#[device]
fn row(matrix: &[i32], index: usize, width: usize) -> &[i32] {
    &matrix[index * width..][..width]
}

#[device]
fn larger<'a>(a: &'a mut i32, b: &'a mut i32) -> &'a mut i32 {
    if *a > *b {
        return a;
    }
    b
}

#[device]
fn total(mut rest: &[i32]) -> i32 {
    let mut sum = 0;
    while let [first, others @ ..] = rest {
        sum = sum % 1000 * 3 + first;
        rest = others;
    }
    sum
}

#[test]
fn references_are_chosen_returned_and_reassigned() {
    agrees_with_host!(PLACES, PLACES, |a: usize, b: usize| -> ([i32; 8], [i32; 20], [i32; 3]) {
        let short = [a as i32, 7, b as i32 * 2];
        let mut long = [1; 20];
        let mut other = [3, 4, 5];
        let mut x = 2;
        *larger(&mut long[a], &mut x) += 10;
        *larger(&mut other[b % 3], &mut long[b]) -= 1;

        let fixed = long;
        let chosen: &[i32] = match a {
            0 => &short,
            1 => &fixed[b..],
            2 => &TABLE,
            _ => &[],
        };
        let mut best = &short[0];
        for k in 0..b {
            if short[k % 3] > *best {
                best = &short[k % 3];
            } else if TABLE[k] < 0 || k == a {
                best = &TABLE[k + 1];
            }
        }
        let mut found = None;
        for value in &mut other {
            if *value as usize > a + 2 {
                found = Some(value);
                break;
            }
        }
        if let Some(value) = found {
            *value = 0;
        }

        // Three references go round, so each trace of the loop shows one more place for them.
        let (mut p, mut q, mut r) = (&mut [1, 2][..], &mut [3, 4, 5][..], &mut long[..4]);
        for k in 0..a + b {
            p[k % 2] += q[1] * r.len() as i32;
            (p, q, r) = (q, r, p);
        }
        let all = [&*p, &*q, chosen];
        let numbers =
            [x, total(chosen), *best, total(all[b % 3]), row(&TABLE, a, 4)[1], total(&&short[..]), p[0], r[1]];
        (numbers, long, other)
    });
}

#[device]
#[derive(Clone, Copy)]
struct Grid([[i32; 3]; 2], u32);

#[device]
impl Index<(usize, usize)> for Grid {
    type Output = i32;

    fn index(&self, (i, j): (usize, usize)) -> &i32 {
        &self.0[i][j]
    }
}

#[device]
impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut i32 {
        self.1 += 1;
        &mut self.0[i][j]
    }
}

#[device]
impl Add<&Grid> for &Grid {
    type Output = i32;

    fn add(self, other: &Grid) -> i32 {
        self[(0, 0)] + other[(1, 2)]
    }
}

#[device]
trait Halve {
    fn halve(&mut self);
}

#[device]
impl Halve for i32 {
    fn halve(&mut self) {
        *self /= 2;
    }
}

#[test]
fn an_index_of_ones_own_is_mutable_only_where_it_must_be() {
    agrees_with_host!([0, 1], [0, 1, 2], |i: usize, j: usize| -> ([[i32; 3]; 2], u32, i32) {
        let mut grid = Grid([[1, 2, 3], [4, 5, 6]], 0);
        grid[(i, j)] += grid[(1, 1)].pow(2);
        grid[(0, j)].halve();
        (grid.0, grid.1, &grid + &grid)
    });
}

#[device]
struct Csr<'a, T> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a [T],
    scale: T,
}

#[device]
impl<'a, T: Float> Csr<'a, T> {
    fn row(&self, index: usize) -> impl Iterator<Item = (usize, T)> {
        let range = self.starts[index] as usize..self.starts[index + 1] as usize;
        range.map(|k| (self.columns[k] as usize, self.values[k] * self.scale))
    }
}

#[device]
struct Totals<'a> {
    each: &'a mut [f32],
    counts: &'a mut [u32],
}

#[kernel]
fn multiply<T: Float>(matrix: Csr<'_, T>, x: &[T], shift: &T, mut totals: Totals) {
    let mut sum = *shift;
    for (column, value) in matrix.row(global_id()) {
        sum += value * x[column];
    }
    keep(&mut totals, sum.to_f32());
}

#[device]
fn keep(totals: &mut Totals, sum: f32) {
    let mut set = |value| totals.each[global_id()] = value;
    set(sum);
    atomic::add(totals.counts, 0, 1);
}

#[test]
fn a_struct_of_slices_and_a_value_on_the_device_are_arguments() {
    for device in both() {
        let starts = device.upload(&[0, 2, 2, 3]).unwrap();
        let columns = device.upload(&[0, 2, 1]).unwrap();
        let values = device.upload(&[1.0_f32, 2.0, 3.0]).unwrap();
        let x = device.upload(&[10.0, 100.0, 1000.0]).unwrap();
        let mut each = device.zeros(3).unwrap();
        let mut counts = device.zeros(1).unwrap();
        let mut launch = |shift: &Buffer<f32>| {
            let matrix = CsrOnDevice { starts: &starts, columns: &columns, values: &values, scale: 2.0 };
            device.launch(3, multiply(matrix, &x, shift, TotalsOnDevice { each: &mut each, counts: &mut counts }))
        };
        launch(&values.slice(2..)).unwrap();
        let error = launch(&values).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().contains("has 3"), "{error}");
        assert_eq!(each.to_vec().unwrap(), [4023.0, 3.0, 603.0]);
        assert_eq!(counts.to_vec().unwrap(), [3]);
    }
}

#[kernel(group_size = 8)]
fn spread(rounds: u32, x: &mut [u32], even: &mut [u32], odd: &mut [u32]) {
    let (mut from, mut to) = (group::shared::<u32>(8), group::shared::<u32>(8));
    let own = group::local_id();
    from[own] = x[global_id()];
    group::barrier();
    for _ in 0..rounds {
        to[own] = from[own] + from[(own + 1) % 8];
        group::barrier();
        std::mem::swap(&mut from, &mut to);
    }
    x[global_id()] = from[own];

    let bins = if own.is_multiple_of(2) { even } else { odd };
    bins[from[own] as usize % 2] += 1;
    atomic::add(bins, 2, own as u32);
}

#[test]
fn arrays_are_swapped_and_an_update_of_a_chosen_one_is_atomic() {
    let mut right: Vec<u32> = (0..64).map(|k| k * k / 3).collect();
    let start = right.clone();
    for _ in 0..3 {
        right = (0..64).map(|k| right[k] + right[k / 8 * 8 + (k + 1) % 8]).collect();
    }
    let mut bins = [[0; 3]; 2];
    for (k, value) in right.iter().enumerate() {
        bins[k % 2][*value as usize % 2] += 1;
        bins[k % 2][2] += k as u32 % 8;
    }
    for device in both() {
        let mut x = device.upload(&start).unwrap();
        let [mut even, mut odd] = [0, 1].map(|_| device.zeros(3).unwrap());
        device.launch(64, spread(3, &mut x, &mut even, &mut odd)).unwrap();
        assert_eq!(x.to_vec().unwrap(), right);
        assert_eq!([even.to_vec().unwrap(), odd.to_vec().unwrap()], bins);
    }
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    flags: u8,
    low: u64,
    high: u64,
}

#[kernel]
#[allow(clippy::assign_op_pattern, reason = "that form is what is tested")]
fn tally(x: &[u32], a: &mut [f32], b: &mut [f32], c: &mut [f32], tallies: &mut [Tally], pairs: &mut [Vector<i32, 2>]) {
    let value = x[global_id()] as usize;
    let bins = match value % 3 {
        0 => a,
        1 => b,
        _ => c,
    };
    bins[value % 2] = bins[value % 2] + 1.0;
    let count = if value < 40 { &mut tallies[value % 2].low } else { &mut tallies[value % 3].high };
    *count = 3 + *count;
    let mut own = Vector([0, 0]);
    let pair = if value < 70 { &mut pairs[value % 2] } else { &mut own };
    *pair = *pair - Vector([1, 2]);
    if let Some(pair) = pairs.get_mut(value % 3) {
        *pair = *pair + Vector([5, 7]);
    }
}

#[test]
fn an_update_of_a_chosen_place_is_atomic_when_it_is_written_out() {
    let x = Vec::from_iter((0..500).map(|k| k * k % 101));
    let mut bins = [[0.0; 2]; 3];
    let mut tallies = [Tally::default(); 3];
    let mut pairs = [Vector([0, 0]); 2];
    for value in x.iter().map(|&value| value as usize) {
        bins[value % 3][value % 2] += 1.0;
        *if value < 40 { &mut tallies[value % 2].low } else { &mut tallies[value % 3].high } += 3;
        pairs[value % 2] -= Vector([1, 2]) * i32::from(value < 70);
        if let Some(pair) = pairs.get_mut(value % 3) {
            *pair += Vector([5, 7]);
        }
    }
    for device in both() {
        let x = device.upload(&x).unwrap();
        let [mut a, mut b, mut c] = [0; 3].map(|_| device.zeros(2).unwrap());
        let (mut own_tallies, mut own_pairs) = (device.zeros(3).unwrap(), device.zeros(2).unwrap());
        device.launch(500, tally(&x, &mut a, &mut b, &mut c, &mut own_tallies, &mut own_pairs)).unwrap();
        assert_eq!([a, b, c].map(|own| own.to_vec().unwrap()), bins);
        assert_eq!(own_tallies.to_vec().unwrap(), tallies);
        assert_eq!(own_pairs.to_vec().unwrap(), pairs);
    }
}

#[kernel]
fn read_chosen(short: &[u32], long: &[u32], y: &mut [u32]) {
    let chosen = if global_id() == 0 { long } else { short };
    y[global_id()] = chosen[2];
}

#[test]
fn an_index_is_checked_against_the_slice_that_was_chosen() {
    for device in both_anew() {
        let [short, long] = [0, 3].map(|length| device.zeros(length).unwrap());
        let mut y = device.zeros(2).unwrap();
        device.launch(2, read_chosen(&short, &long, &mut y)).unwrap();
        let error = y.to_vec().unwrap_err().to_string();
        assert!(error.ends_with("invocation 1, index 2, length 0: index out of bounds"), "{error}");
    }
}

#[device]
#[derive(Clone, Copy)]
enum List<'a> {
    Link(i32, &'a List<'a>),
    End,
}

#[test]
fn references_into_temporaries_and_branches_stay_apart() {
    agrees_with_host!(PLACES, PLACES, |a: usize, b: usize| -> [i32; 4] {
        let copies = &mut [(&a, [b as i32; 40]); 2];
        copies[0].1[a] = 50;
        let nested = if a < b { &mut (&[a as i32; 40], 0) } else { &mut (&[-(b as i32); 40], 1) };

        let mut rest: &mut [i32] = &mut [1, 2];
        let mut lengths = 0;
        for _ in 0..a {
            lengths += rest.len() as i32;
            rest = &mut [];
        }
        let mut list = &List::Link(a as i32, &List::Link(b as i32, &List::End));
        let mut digits = 0;
        while let List::Link(digit, next) = list {
            digits = digits * 10 + digit;
            list = next;
        }
        [copies[1].1[a], nested.0[b], lengths, digits]
    });
}

#[kernel]
fn keep_shared(y: &mut [u32]) {
    let mut last: Option<&mut [u32]> = None;
    for _ in 0..2 {
        if let Some(earlier) = &last {
            y[global_id()] = earlier[0];
        }
        last = Some(group::shared(4));
    }
}

#[test]
fn an_array_of_an_earlier_iteration_is_a_failure() {
    for device in both_anew() {
        let mut y = device.zeros(128).unwrap();
        device.launch(128, keep_shared(&mut y)).unwrap();
        assert!(y.to_vec().unwrap_err().to_string().ends_with("make that before the loop"));
    }
}

#[device]
fn squared<T: ?Sized, U>(_: &T, x: &U, scale: impl Into<f32>) -> f32
where
    for<'a> &'a U: std::ops::Mul<&'a U, Output = f32>,
{
    x * x * scale.into()
}

#[device]
fn visit(values: &[f32], each: &mut impl FnMut(f32), map: &impl Fn(f32) -> f32) {
    values.iter().for_each(|&value| each(map(value)));
}

#[device]
fn doubled(x: f32) -> f32 {
    x + x
}

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Ok,
    Err,
}

#[test]
fn types_are_inferred_through_references() {
    agrees_with_host!([0.5_f32, -3.0], [1_u8, 2], |x: f32, n: u8| -> [f32; 4] {
        let mut norm = 0.0;
        for weight in &[0.25, 0.5] {
            norm = norm + weight * weight;
        }
        let mut sum = 0.0;
        visit(&[x, 2.0], &mut |value| sum += value.abs(), &doubled);
        let pairs = [&(x, 1.0_f32), &(2.0, x)];
        let positive = pairs.iter().filter(|pair| pair.0.is_sign_positive()).count();
        let verdict = std::cmp::max_by_key(Verdict::Ok, Verdict::Err, |own| (*own == Verdict::Ok) == (n > 1));
        [norm * x, sum, positive as f32 + verdict as u8 as f32, squared(&[x][..], &x, n)]
    });
}
