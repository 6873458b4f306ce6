//! Structs, methods, references and operators, against the same Rust on the host.

use std::ops::{Add, AddAssign, Mul, Neg};

use vulp::prelude::*;
use vulp::{Data, ErrorKind};

use crate::common::{agrees_with_host, both, interpreter, options};

mod shapes {
    use vulp::prelude::*;

    #[device]
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(crate) struct Point<T> {
        pub x: T,
        pub y: T,
    }

    #[derive(Clone, Copy)]
    #[device]
    struct Hidden(i16);

    #[device]
    #[derive(Clone, Copy)]
    pub(crate) struct Rectangle {
        pub corners: [Point<i32>; 2],
        layer: Hidden,
    }

    #[device]
    impl Rectangle {
        pub(crate) const UNIT: Self = Self { corners: [Point { x: 0, y: 0 }, Point { x: 1, y: 1 }], layer: Hidden(-3) };

        pub(crate) fn new(width: i32, height: i32) -> Self {
            Self { corners: [Point::default(), Point { y: height, x: width }], ..Self::UNIT }
        }

        pub(crate) fn area(&self) -> i32 {
            let Self { corners: [low, Point { x, y }], .. } = self;
            (x - low.x) * (*y - low.y) + i32::from(self.layer.0)
        }

        pub(crate) fn grow(&mut self, by: i32) -> i32 {
            self.corners[1].x += by;
            self.layer.0 *= 2;
            self.area()
        }

        pub(crate) fn grown(mut self, by: i32) -> Self {
            self.grow(by);
            self
        }
    }
}

use shapes::{Point, Rectangle};

/// Not `Copy`, and with a method that has the name of a function's twin.
#[device]
struct Counter<const STEP: u8>(u8, u32);

#[device]
impl<const STEP: u8> Counter<STEP> {
    fn next(&mut self) -> usize {
        self.0 = self.0.wrapping_add(STEP);
        self.1 += 1;
        usize::from(self.0)
    }

    fn trace(self) -> u32 {
        let Self(.., calls) = self;
        calls
    }
}

#[test]
fn methods_copy_or_borrow_as_they_do_on_the_host() {
    agrees_with_host!(0..3, -1..3, |a: i32, b: i32| -> [i32; 8] {
        let mut shapes = [Rectangle::new(a, b), Rectangle::UNIT, shapes::Rectangle::new(5, 7)];
        let copy = shapes[0];
        let k = a as usize;
        let grown = shapes[k].grow(b);
        let mut one = copy;
        // A receiver is copied before the arguments are evaluated, or else borrowed.
        let early = one.grown(one.grow(10)).area();
        let late = one.grow(one.area());
        let temporary = Rectangle::new(2, 2).grow(a);
        shapes[2].corners[k % 2].y = 4;
        let by_path = Rectangle::grow(&mut one, 1) + Rectangle::area(&shapes[2]);
        [copy.area(), grown, shapes[0].area(), shapes[1].area(), early, late, temporary, by_path]
    });
}

#[test]
fn a_reference_is_the_place_that_it_was_taken_from() {
    #[device]
    fn exchange<T: Copy>(a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }

    #[device]
    fn last<const N: usize>(values: &mut [u8; N], k: &usize) -> u8 {
        values[*k] += 200;
        let copy = *values;
        copy[N - 1]
    }

    agrees_with_host!(0..3, [0, 100], |i: usize, b: u8| -> [u8; 8] {
        let mut bytes = [1, 2, b];
        let mut point = Point { x: 7, y: 9 };
        let mut k = i;
        let chosen = &mut bytes[k];
        k = 0;
        exchange(chosen, &mut point.y);
        *chosen += 1;
        let Point { x, y } = &mut point;
        *x += *y;
        let seen = &point;
        let &copied = &bytes[k];
        let twice = &seen;
        exchange(&mut [0, 1][k], &mut 5);
        let same = u8::from(*seen == Point { x: 8, y: 1 }) + u8::from(bytes != [10, 2, 0]) * 2;
        [bytes[0], bytes[1], bytes[2], twice.x, (**twice).y, copied, last(&mut [3, 4, 5], &i), same]
    });
}

#[device]
impl<T: Add<Output = T>> Add for Point<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Point { x: self.x + other.x, y: self.y + other.y }
    }
}

/// Not what `+` does, to tell the two apart.
#[device]
impl AddAssign<usize> for Point<i32> {
    fn add_assign(&mut self, more: usize) {
        self.y = self.y * 3 + more as i32;
    }
}

#[device]
impl Mul<Point<i32>> for i32 {
    type Output = i64;

    fn mul(self, Point { x, y }: Point<i32>) -> i64 {
        i64::from(self * x) << 32 | i64::from(y)
    }
}

#[device]
impl Neg for Point<i32> {
    type Output = (i32, i32);

    fn neg(self) -> (i32, i32) {
        (-self.y, -self.x)
    }
}

#[device]
impl From<u8> for Point<i32> {
    fn from(both: u8) -> Self {
        Self { x: both.into(), y: both as i32 + 1 }
    }
}

#[device]
impl<const STEP: u8> PartialEq for Counter<STEP> {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 2 == other.0 % 2
    }
}

#[test]
fn operators_are_the_users_own_in_rusts_order() {
    #[device]
    fn generic_update<T: Float>(sums: &mut [T], counter: &mut Counter<1>) {
        sums[counter.next() % 2] += T::from_f64(counter.next() as f64);
    }

    agrees_with_host!(0..2, [0, 255], |a: i32, b: u8| -> [i64; 9] {
        let mut counter = Counter::<1>(b, 0);
        let mut points = [Point::from(b), Point { x: a, y: 2 } + 3.into_point()];
        let mut plain = [0, 0];
        let mut sums = [0.0_f32; 2];
        points[counter.next() % 2] += counter.next();
        plain[counter.next() % 2] += counter.next();
        generic_update(&mut sums, &mut counter);
        let written = Point { y: counter.next(), x: counter.next() };
        let same = counter != Counter(a as u8, 9);
        let negated = (-points[1]).0;
        let scalars = [plain[0], written.x * 1000 + written.y, sums[0] as usize, counter.trace() as usize];
        let [p, q, r, s] = [scalars[0] as i64, scalars[1] as i64, scalars[2] as i64, scalars[3] as i64];
        [2 * points[0], a * points[1], p, q, r, s, same.into(), negated.into(), plain[1] as i64]
    });
}

#[device]
trait IntoPoint: Sized {
    fn into_point(self) -> Point<i32>;
}

#[device]
impl IntoPoint for u8 {
    fn into_point(self) -> Point<i32> {
        self.into()
    }
}

/// Scalars of every width, so that a buffer holds it in 32-bit words.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Particle {
    alive: bool,
    mass: f64,
    at: Point<f32>,
    hits: [i8; 3],
    id: u64,
}

#[kernel]
fn collide(template: Particle, others: &[Point<f32>], particles: &mut [Particle]) {
    step(template, others, &mut particles[global_id()], global_id());
}

#[device]
fn step(template: Particle, others: &[Point<f32>], particle: &mut Particle, i: usize) {
    const KICKS: [Point<f32>; 2] = [Point { x: 0.5, y: -1.0 }, Point { x: 8.0, y: 0.0 }];
    if !particle.alive {
        *particle = Particle { id: particle.id << 33, ..template };
    }
    for other in &others[i..] {
        particle.at = particle.at + *other + KICKS[i % 2];
    }
    particle.hits[i % 3] -= 100;
    particle.mass *= f64::from(others[i].y);
}

#[test]
fn buffers_and_parameters_hold_structs() {
    let particle =
        |k: u64| Particle { alive: k != 1, mass: 0.1 * k as f64, hits: [1, -2, 3], id: k, ..Default::default() };
    let template = Particle { alive: true, mass: -1e300, ..particle(9) };
    let others = [1.0, 2.0, 3.0, 4.0].map(|x| Point { x, y: x * x });
    let mut right = [7, 0, 1, 2, 3].map(particle);
    (0..4).for_each(|i| step(template, &others, &mut right[i + 1], i));
    for device in both() {
        let mut particles = device.upload(&[7, 0, 1, 2, 3].map(particle)).unwrap();
        device.launch(4, collide(template, &device.upload(&others).unwrap(), &mut particles.slice_mut(1..))).unwrap();
        assert_eq!((particles.len(), particles.to_vec().unwrap()), (5, right.to_vec()));
    }
}

fn check_transfers<T: Data + Copy + Default + PartialEq + std::fmt::Debug>(a: T, b: T) {
    for device in both() {
        let mut buffer = device.zeros::<T>(9).unwrap();
        let zero = T::default();
        buffer.fill(1..8, a).unwrap();
        buffer.fill(3..3, b).unwrap();
        buffer.write(2, &[b]).unwrap();
        buffer.copy_from(4, &device.upload(&[a, b, b]).unwrap(), 1..).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [zero, a, b, a, b, b, a, a, zero]);
        assert_eq!(buffer.slice(1..).read(1..3).unwrap(), [b, a]);
        assert_eq!(device.zeros::<T>(1 << 31).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn buffers_of_any_data_are_written_filled_copied_and_read() {
    check_transfers(
        Particle { mass: 2.5, id: u64::MAX, ..Default::default() },
        Particle { hits: [-1; 3], ..Default::default() },
    );
    check_transfers((true, -2_i16), (false, 7));
    check_transfers([1.5, -0.25, 3.0], [f64::MAX; 3]);
    check_transfers((), ());
}

#[test]
fn invocations_may_write_different_parts_of_one_element() {
    #[kernel]
    fn number(rows: &mut [[u32; 5]]) {
        rows[global_id() / 5][global_id() % 5] = global_id() as u32;
    }

    for device in [options().open().unwrap(), interpreter()] {
        let mut rows = device.zeros(3).unwrap();
        device.launch(15, number(&mut rows)).unwrap();
        assert_eq!(rows.to_vec().unwrap().concat(), (0..15).collect::<Vec<_>>());

        rows.fill(.., [99; 5]).unwrap();
        device.launch(6, number(&mut rows.slice_mut(1..2))).unwrap();
        let message = device.sync().unwrap_err().to_string();
        assert!(message.ends_with("invocation 5, index 1, length 1: index out of bounds"), "{message}");
        assert_eq!(rows.to_vec().unwrap(), [[99; 5], [0, 1, 2, 3, 4], [99; 5]]);
    }
}

#[test]
fn atomics_reach_into_elements() {
    #[kernel]
    fn tally<T: vulp::atomic::Atomic>(one: T, tallies: &mut [(T, [T; 2])], mixed: &mut [(u64, [T; 2])]) {
        let k = global_id();
        let mut own = [one; 2];
        vulp::atomic::add(&mut own, k % 2, one);
        vulp::atomic::add(&mut tallies[k % 2].1, k % 3 / 2, own[0]);
        vulp::atomic::add(&mut mixed[0].1[1..], 0, one);
    }

    for device in both() {
        let mut tallies = device.zeros(2).unwrap();
        let mut mixed = device.zeros(1).unwrap();
        device.launch(600, tally(1_u32, &mut tallies, &mut mixed)).unwrap();
        assert_eq!(tallies.to_vec().unwrap(), [(0, [400, 200]), (0, [200, 100])]);
        assert_eq!(mixed.to_vec().unwrap(), [(0, [0, 600])]);

        let mut tallies = device.zeros(2).unwrap();
        let mut mixed = device.zeros(1).unwrap();
        let message = device.launch(1, tally(1.0_f32, &mut tallies, &mut mixed)).unwrap_err().to_string();
        assert!(message.contains("atomics take only 32-bit integers"), "{message}");
    }
}
