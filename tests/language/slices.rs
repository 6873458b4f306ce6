//! The methods of slices and arrays, against the same code on the host.

use vulp::prelude::*;
use vulp::{Buffer, group};

use crate::common::{agrees_with_host, assert_same, both, both_anew, interpreter};

const PLACES: [usize; 7] = [0, 1, 2, 3, 5, 20, usize::MAX];
const TABLE: [i32; 20] = [-9, -4, 0, 1, 2, 3, 5, 8, 9, 11, 12, 15, 18, 20, 22, 23, 30, 31, 32, 40];
/// The length of a row of a buffer or a shared array.
const ROW: usize = 6;

/// A number that depends on each element and on their order.
#[device]
fn digest(values: &[i32]) -> i32 {
    let mut hash = 1_i32;
    for &value in values {
        hash = hash.wrapping_mul(31) ^ value;
    }
    hash
}

#[device]
fn element(found: Option<&i32>) -> i32 {
    if let Some(&value) = found { value } else { -100 }
}

#[device]
fn range(found: Option<&[i32]>) -> i32 {
    if let Some(values) = found { digest(values) } else { -100 }
}

type Findings = ([i32; 18], [bool; 6], usize);

/// What the methods that only read find in `x`.
#[device]
fn look(x: &[i32], a: usize, b: usize) -> Findings {
    let (head, tail) = x.split_at(a.min(x.len()));
    let mut exhausted = 0..=b % 4;
    for _ in exhausted.by_ref() {}
    let numbers = [
        element(x.get(a)),
        element(x.first()),
        element(x.last()),
        element(tail.get(b)),
        range(x.get(a..b)),
        range(x.get(a..=b)),
        range(x.get(a..)),
        range(x.get(..b)),
        range(x.get(..=b)),
        range(head.get(..)),
        range(x.get(exhausted)),
        if let Some((left, right)) = x.split_at_checked(b) { digest(left) ^ element(right.first()) } else { -1 },
        if let Some((first, rest)) = tail.split_first() { first ^ digest(rest) } else { -1 },
        if let Some((last, rest)) = head.split_last() { last ^ digest(rest) } else { -1 },
        if let Some(&[p, q]) = tail.first_chunk() { p * 100 + q } else { -1 },
        if let Some(chunk) = head.last_chunk::<3>() { chunk[b % 3] } else { -1 },
        if let Some((chunk, rest)) = tail.split_first_chunk::<17>() { digest(&{ *chunk }) ^ digest(rest) } else { -1 },
        if let Some((rest, chunk)) = x.split_last_chunk::<2>() { digest(&chunk[1..]) ^ digest(rest) } else { -1 },
    ];
    let truths = [
        x.contains(&(b as i32)),
        x.starts_with(tail),
        x.ends_with(head),
        x.is_sorted(),
        tail.is_sorted_by(|p, q| p > q),
        head.is_sorted_by_key(|p| p / 4),
    ];
    (numbers, truths, x.partition_point(|_| a < b))
}

/// Changes `x` by the method numbered `which`.
#[device]
fn change(x: &mut [i32], which: usize, a: usize) {
    let count = x.len();
    let middle = a.min(count);
    match which {
        0 => x.reverse(),
        1 => x.rotate_left(middle),
        2 => x.rotate_right(middle),
        3 => x.copy_within(middle.., 0),
        4 => x.copy_within(..count - middle, middle),
        5 => x.sort(),
        6 => x.sort_by(|p, q| (p / 4).cmp(&(q / 4)).reverse()),
        7 => x.sort_by_key(|p| p & 3),
        8 => {
            let (left, right) = x.split_at_mut(middle);
            let common = left.len().min(right.len());
            left[..common].swap_with_slice(&mut right[..common]);
            left.sort_unstable_by_key(|&p| -p);
        }
        9 => {
            if let Some((left, right)) = x.split_at_mut_checked(a) {
                let mut next = 0;
                left.fill_with(|| {
                    next += 3;
                    next
                });
                let common = left.len().min(right.len());
                right[..common].clone_from_slice(&left[..common]);
            }
        }
        10 => {
            if let Some(value) = x.get_mut(a) {
                *value += 50;
            }
            if let Some([_, second, ..]) = x.get_mut(a..) {
                *second = 7;
            }
            if let Some((first, rest)) = x.split_first_mut()
                && let Some(last) = rest.last_mut()
            {
                std::mem::swap(first, last);
            }
            if let Some((last, rest)) = x.split_last_mut()
                && let Some(first) = rest.first_mut()
            {
                *first -= *last;
            }
        }
        _ => {
            if let Some(chunk) = x[middle..].first_chunk_mut::<2>() {
                *chunk = [chunk[1], -chunk[0]];
            }
            if let Some(chunk) = x.last_chunk_mut::<17>() {
                *chunk = chunk.map(|value| value * 2);
            }
            if let Some((chunk, rest)) = x.split_first_chunk_mut::<2>()
                && let Some((_, end)) = rest.split_last_chunk_mut::<1>()
            {
                chunk[a % 2] += end[0];
            }
        }
    }
}

const CHANGES: usize = 12;

#[test]
fn a_slice_that_is_chosen_among_arrays_and_constants_is_read() {
    let kinds = [0, 1, 2, 3].into_iter().flat_map(|kind| PLACES.map(|a| (kind, a)));
    agrees_with_host!(kinds, PLACES, |choice: (u32, usize), b: usize| -> Findings {
        let (kind, a) = choice;
        let short = [b as i32 % 7, 3, 3];
        let long = TABLE.map(|value| value ^ a as i32 & 7);
        let x: &[i32] = match kind {
            0 => &short,
            1 => &long[1..],
            2 => &TABLE,
            _ => &[],
        };
        look(x, a, b)
    });
}

#[test]
fn a_slice_that_is_chosen_among_arrays_is_changed() {
    let changes = (0..CHANGES).flat_map(|which| [(which, false), (which, true)]);
    agrees_with_host!(changes, PLACES, |choice: (usize, bool), a: usize| -> ([i32; 4], [i32; 20]) {
        let (which, is_short) = choice;
        let mut short = [9, a as i32 % 8, -2, 5];
        let mut long = TABLE.map(|value| value * 7 % 23);
        change(if is_short { short.as_mut_slice() } else { &mut long[1..] }, which, a);
        (short, long)
    });
}

#[kernel(group_size = 4)]
fn in_memory(rows: &mut [i32], copies: &mut [[i32; ROW]], found: &mut [Findings]) {
    let id = global_id();
    let own = &mut group::shared::<i32>(4 * ROW)[group::local_id() * ROW..][..ROW];
    let row = &mut rows[id * ROW..][..ROW];
    own.copy_from_slice(row);
    change(own, id % CHANGES, id / CHANGES);
    change(row, (id + 5) % CHANGES, id / CHANGES);
    copies[id].copy_from_slice(own);
    found[id] = look(row, id % 8, id / CHANGES);
}

#[test]
fn slices_of_buffers_and_of_shared_arrays_are_read_and_changed() {
    let count = CHANGES * 8;
    let mut random = fastrand::Rng::with_seed(1);
    let start: Vec<i32> = (0..count * ROW).map(|_| random.i32(-3..14)).collect();
    let mut right_rows = start.clone();
    let mut right_copies = Vec::new();
    let mut right_found = Vec::new();
    for (id, row) in right_rows.chunks_mut(ROW).enumerate() {
        let mut own: [i32; ROW] = row.try_into().unwrap();
        change(&mut own, id % CHANGES, id / CHANGES);
        change(row, (id + 5) % CHANGES, id / CHANGES);
        right_copies.push(own);
        right_found.push(look(row, id % 8, id / CHANGES));
    }
    for device in both() {
        let mut rows = device.upload(&start).unwrap();
        let mut copies = device.zeros(count).unwrap();
        let mut found = device.zeros(count).unwrap();
        device.launch(count, in_memory(&mut rows, &mut copies, &mut found)).unwrap();
        assert_eq!(rows.to_vec().unwrap(), right_rows);
        assert_eq!(copies.to_vec().unwrap(), right_copies);
        assert_same(&found.to_vec().unwrap(), &right_found, |id| format!("row {id} on {device:?}"));
    }
}

type Place = Result<usize, usize>;

#[test]
fn sorted_slices_are_searched() {
    agrees_with_host!(-10..42, [0, 1, 2, 7, 20], |wanted: i32, count: usize| -> ([Place; 3], usize, [(i32, u8); 3]) {
        let mut pairs = [(wanted, 2), (3, count as u8), (20, 1)];
        pairs.sort_unstable();
        let table = &TABLE[..count];
        let places = [
            table.binary_search(&wanted),
            table.binary_search_by(|&value| (value * 2).cmp(&wanted)),
            pairs[..count.min(3)].binary_search_by_key(&&(20, 1), |pair| pair),
        ];
        let before = table.partition_point(|&value| value < wanted);
        pairs[1..].sort_unstable_by(|p, q| q.cmp(p));
        (places, before, pairs)
    });
}

/// Subtracts row `k` from those below it.
#[device]
fn eliminate(matrix: &mut [[i32; 2]; 3], k: usize) {
    let (top, rest) = matrix.split_at_mut(k + 1);
    for row in rest {
        row[0] -= top[k][0];
    }
}

#[test]
fn arrays_are_mapped_and_borrowed_by_element() {
    agrees_with_host!(0..3, [-4, 6], |a: usize, b: i32| -> ([f32; 3], [i32; 20], [[i32; 2]; 3], [i32; 4]) {
        let mut total = b;
        let sums = TABLE.map(|value| {
            total += value;
            total
        });
        let mut short = [b, 2, 5];
        let [first, _, last] = short.each_mut();
        std::mem::swap(first, last);
        *short.each_mut()[a] += 10;

        let mut matrix = short.map(|value| [value, -value]);
        eliminate(&mut matrix, a);
        let mut borrowed = short.each_ref();
        borrowed.sort();
        let pair = if let Some(&[p, q]) = borrowed[a..].first_chunk() { p * 100 + q } else { 0 };
        let empty: [i32; 0] = [];
        let none = digest(&empty.map(|value| value + 1)) + range(short.get(3..));
        (
            short.map(|value| value as f32 / 2.0),
            sums,
            matrix,
            [*sums.each_ref()[a], digest(short.as_slice()), pair, none],
        )
    });
}

#[kernel]
fn misuse(which: u32, far: usize, x: &mut [i32], y: &mut [i32]) {
    let mut local = [1, 2, 3];
    let x = if which < 7 { x } else { &mut local };
    match which % 7 {
        0 => x.split_at_mut(far).1.fill(1),
        1 => x.rotate_left(far),
        2 => x.rotate_right(far),
        3 => x.copy_within(1..far, 0),
        4 => x.copy_within(..2, far),
        5 => x.swap_with_slice(y),
        _ => x.clone_from_slice(y),
    }
    x.reverse();
    y[0] = digest(x);
}

/// The interpreter would report an access outside a buffer in place of these.
#[test]
fn what_panics_on_the_host_fails_the_launch_at_the_call() {
    let lengths = "slices have different lengths";
    let causes =
        ["mid > len", "mid <= self.len()", "k <= self.len()", "range out of bounds", "dest is out", lengths, lengths];
    for device in both_anew() {
        for (which, cause) in (0..14).zip(causes.iter().cycle()) {
            for far in [4, usize::MAX] {
                let [mut x, mut y] = [3, 5].map(|length| device.zeros(length).unwrap());
                device.launch(1, misuse(which, far, &mut x, &mut y)).unwrap();
                let error = y.to_vec().unwrap_err().to_string();
                assert!(error.contains(cause) && error.contains("slices.rs"), "{which}: {error}");
            }
        }
    }
}

#[kernel]
fn by_get(x: &[f32], y: &mut f32) {
    *y = x.get(global_id() + 1).copied().unwrap_or(0.0);
}

#[kernel]
fn by_hand(x: &[f32], y: &mut f32) {
    let i = global_id() + 1;
    *y = if i < x.len() { x[i] } else { 0.0 };
}

#[test]
fn get_costs_what_a_test_of_the_index_does() {
    let device = interpreter();
    let got = device.inspect(by_get(&Buffer::placeholder(), &mut Buffer::placeholder())).unwrap();
    let plain = device.inspect(by_hand(&Buffer::placeholder(), &mut Buffer::placeholder())).unwrap();
    assert_eq!(got.mlir.matches("index out of bounds").count(), 1, "only `y` is checked in {}", got.mlir);
    assert!(got.spirv.lines().count() <= plain.spirv.lines().count(), "{}\n{}", got.spirv, plain.spirv);
}
