//! Closures and functions as values, against the same code on the host.

use vulp::prelude::*;

use crate::common::agrees_with_host;

const NUMBERS: [i32; 4] = [-3, 0, 2, 9];

#[device]
fn twice<T>(f: impl Fn(T) -> T, x: T) -> T {
    f(f(x))
}

#[device]
fn repeat<F>(times: i32, mut f: F)
where
    F: FnMut(i32),
{
    for k in 0..times {
        f(k);
    }
}

#[device]
fn once<R>(f: impl FnOnce() -> R) -> R {
    f()
}

#[device]
fn negated(x: i32) -> i32 {
    1 - x
}

#[device]
fn polynomial(coefficients: [i32; 3]) -> impl Fn(i32) -> i32 + Copy {
    move |x| coefficients[0] + x * (coefficients[1] + x * coefficients[2])
}

#[device]
fn counter(start: i32) -> impl FnMut() -> i32 + Copy {
    let mut next = start;
    move || {
        next += 2;
        next
    }
}

#[allow(non_upper_case_globals)]
const offset: i32 = 5;

#[test]
fn closures_capture_and_are_passed_and_returned() {
    agrees_with_host!(NUMBERS, NUMBERS, |a: i32, b: i32| -> [i32; 9] {
        let mut sum = 0;
        repeat(b, |k| sum += k * a);
        let mut own = a;
        let mut moved = move || {
            own += 1;
            own
        };
        let clamped = |x: i32| {
            if x > b {
                return b;
            }
            x
        };
        let mut count = counter(a);
        let mut copy = count;
        repeat(b, |_| sum += count());
        let chosen = if a < b { negated(a) } else { twice(negated, b) };
        let scaled = |factor: i32| move |x: i32| x * factor;
        let _ = scaled;
        [
            sum,
            moved() * 100 + moved() * 10 + own,
            twice(|x| x.abs() - offset, a),
            twice(&clamped, a) + clamped(1),
            twice(polynomial([a, b, 1]), 2),
            count() * 100 + copy(),
            chosen,
            twice(i32::abs, a),
            once(move || {
                sum += 1;
                sum
            }),
        ]
    });
}

#[device]
struct System<F: Fn(&[f32], &mut [f32])> {
    slope: F,
    step: f32,
}

#[device]
impl<F: Fn(&[f32], &mut [f32])> System<F> {
    fn advance<const N: usize>(&self, state: &mut [f32; N]) {
        let mut change = [0.0; N];
        (self.slope)(state, &mut change);
        for (y, dy) in state.iter_mut().zip(&change) {
            *y += self.step * dy;
        }
    }
}

#[test]
fn a_struct_holds_a_closure_on_slices() {
    agrees_with_host!([0.5_f32, -2.0], [0_u32, 3], |stiffness: f32, steps: u32| -> [f32; 2] {
        let system = System {
            slope: |y, dy| {
                dy[0] = y[1];
                dy[1] = -stiffness * y[0];
            },
            step: 0.25,
        };
        let mut state = [1.0, 0.0];
        for _ in 0..steps {
            system.advance(&mut state);
        }
        state
    });
}

#[device]
struct Token([i32; 2]);

#[device]
impl Token {
    fn spend(self) -> i32 {
        self.0[1]
    }
}

#[device]
fn on_copies(f: impl FnOnce() -> i32 + Copy) -> i32 {
    f() * 100 + f()
}

#[device]
#[derive(Clone, Copy)]
struct Holder<F: FnMut() -> i32>(F);

#[test]
fn a_closure_keeps_what_it_captured_when_the_variable_changes() {
    agrees_with_host!(NUMBERS, NUMBERS, |a: i32, b: i32| -> [i32; 6] {
        let (first, second) = ([a, 1], [b, 2]);
        let mut slice = &first[..];
        let read = |k: usize| slice[k];
        slice = &second;

        let (mut x, mut y) = (a, b);
        let mut target = &mut x;
        let mut bump = || *target += 10;
        target = &mut y;
        bump();
        *target += 1;

        let mut token = Token(first);
        let spend = || token.spend();
        token = Token(second);

        let mut long = [a; 40];
        let count = move || {
            long[b as usize % 40] += 1;
            long[0] + long[2]
        };
        let mut kept = None;
        let mut sum = 0;
        for _ in 0..b {
            match &mut kept {
                Some(Holder(count)) => sum += call(count),
                None => kept = Some(Holder(count)),
            }
        }
        [read(0) * 100 + slice[0], x, y, spend() * 100 + token.spend(), on_copies(count), sum]
    });
}

#[device]
fn call(f: &mut impl FnMut() -> i32) -> i32 {
    f()
}

#[device]
struct Cursor<'a> {
    rest: &'a [i32],
}

#[device]
impl Cursor<'_> {
    fn advance(&mut self) -> i32 {
        let at = |k: usize| self.rest[k];
        self.rest = &self.rest[1..];
        at(0)
    }
}

#[test]
fn a_closure_keeps_a_reference_that_it_found_behind_another() {
    agrees_with_host!(NUMBERS, NUMBERS, |a: i32, b: i32| -> [i32; 2] {
        let mut cursor = Cursor { rest: &[a, b, 7] };
        [cursor.advance(), cursor.advance()]
    });
}

#[kernel]
fn spend_late(y: &mut [i32]) {
    let mut token = Token([1, 2]);
    let spend = || {
        token.0[1] += 10;
        token.spend()
    };
    token = Token([3, 4]);
    y[global_id()] = spend() * 100 + token.spend();
}

#[test]
fn a_closure_that_may_own_what_it_writes_is_refused() {
    let device = crate::common::interpreter();
    let error = device.launch(1, spend_late(&mut device.zeros(1).unwrap())).unwrap_err();
    assert!(error.to_string().ends_with("make it later, or write `move`"), "{error}");
}

#[device]
struct Once<F: FnOnce() -> i32>(F);

/// Each iteration has a `token` of its own, and the first one's is spent.
macro_rules! keeps_the_first {
    ($name:ident, $($keyword:tt)?) => {
        #[kernel]
        fn $name(y: &mut [i32]) {
            let mut kept = None;
            for k in 0..y.len() as i32 {
                let mut token = Token([0, 5]);
                token.0[1] += k;
                if k == 0 {
                    kept = Some(Once($($keyword)? || token.spend()));
                }
            }
            y[global_id()] = kept.map_or(0, |Once(spend)| spend());
        }
    };
}

keeps_the_first!(keep_plain,);
keeps_the_first!(keep_moved, move);

#[test]
fn a_closure_that_outlasts_its_iteration_needs_move() {
    let device = crate::common::interpreter();
    let mut y = device.zeros(3).unwrap();
    device.launch(1, keep_moved(&mut y)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [5, 0, 0]);
    let error = device.launch(1, keep_plain(&mut y)).unwrap_err();
    assert!(error.to_string().ends_with("write `move` before it"), "{error}");
}
