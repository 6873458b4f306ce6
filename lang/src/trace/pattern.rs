//! `match`, and what patterns need.

use vulp_ir::{FloatPredicate, Flow, IntPredicate, OpKind, Type, Value};

use super::methods::select;
use super::node::Node;
use super::tracer::here;
use super::{Val, branch, constant, equal, less, literal, read, repeat_while, variable, write};
use crate::types::{Data, Shape};

/// Whether `value` fits a pattern that is a literal or a constant.
#[track_caller]
pub fn fits<T: Data>(value: Val<T>, constant: Val<T>) -> Val<bool> {
    here(|tracer| {
        let value = tracer.node(value.id());
        let constant = tracer.node(constant.id());
        let same = same(&mut tracer.flow, &value, &constant);
        tracer.add(Node::Scalar(same))
    })
}

/// Whether `value` fits `Name {}` or `Name { .. }`, as `pattern` tells on the host. It may name a struct or a variant.
#[track_caller]
pub fn fits_name<T: Data>(value: Val<T>, pattern: fn(&T) -> bool) -> Val<bool> {
    if let Shape::Group(_) = T::__shape() {
        return literal(true);
    }
    let mut variants = (0..).map(|number| T::__unflatten(&mut || number));
    let variant = variants.find(pattern).expect("the pattern names a variant");
    fits(value, constant(&variant))
}

fn same(b: &mut Flow, left: &Node, right: &Node) -> Value {
    if let Some(count) = left.part_count() {
        return (0..count).fold(b.constant(Type::I1, 1), |so_far, place| {
            let same = same(b, &left.part(place), &right.part(place));
            b.apply(OpKind::AndI, &[so_far, same])
        });
    }
    let left = left.scalar(b);
    let right = right.scalar(b);
    match b.ty(left) {
        ty if ty.is_float() => b.cmpf(FloatPredicate::OEQ, left, right),
        Type::I1 => {
            let differ = b.apply(OpKind::XorI, &[left, right]);
            b.not(differ)
        }
        _ => b.cmpi(IntPredicate::Eq, left, right),
    }
}

#[diagnostic::on_unimplemented(message = "kernels can match `[…]` only against arrays, not `{Self}`")]
pub trait Array {
    type Item;
    const LENGTH: usize;
}

impl<T, const N: usize> Array for [T; N] {
    type Item = T;
    const LENGTH: usize = N;
}

/// The element of an array that has `count` others before it, or else after it.
pub fn array_item<A: Array>(array: Val<A>, count: usize, from_end: bool) -> Val<A::Item> {
    array.part(if from_end { A::LENGTH - 1 - count } else { count })
}

/// Runs a guard up to `ways` times, until it holds. Rust runs it once for each way that the pattern fits.
#[track_caller]
pub fn guarded(ways: Val<u32>, guard: impl FnOnce() -> Val<bool>) -> Val<bool> {
    let ways_left = variable(ways);
    let holds = variable(literal(false));
    let goes_on = || less(literal(0), read(ways_left)) & !read(holds);
    repeat_while(goes_on, || {
        write(holds, guard());
        write(ways_left, read(ways_left) - literal(1))
    });
    read(holds)
}

/// A match of more arms is a tree, since a chain nests a level deeper for each.
const MAX_CHAIN: usize = 4;

type Part<'a, T> = &'a dyn Fn() -> Val<T>;

/// Runs the first arm whose test holds. The last is not tested, since a `match` is exhaustive.
#[track_caller]
pub fn first_match<T: Data>(tests: &[Part<'_, bool>], arms: &[Part<'_, T>]) -> Val<T> {
    match arms {
        [only] => only(),
        [first, rest @ ..] if arms.len() <= MAX_CHAIN => branch(tests[0](), first, || first_match(&tests[1..], rest)),
        _ => {
            let last = literal(arms.len() as u32 - 1);
            let chosen = (0..).zip(&tests[..arms.len() - 1]).fold(last, |chosen, (place, test)| {
                branch(equal(chosen, last), || select(test(), literal(place), last), || chosen)
            });
            bisect(chosen, 0, arms)
        }
    }
}

/// Runs the arm numbered `chosen`. `arms` are those from `first` on.
fn bisect<T: Data>(chosen: Val<u32>, first: u32, arms: &[Part<'_, T>]) -> Val<T> {
    if let [only] = arms {
        return only();
    }
    let (low, high) = arms.split_at(arms.len() / 2);
    let middle = first + low.len() as u32;
    branch(less(chosen, literal(middle)), || bisect(chosen, first, low), || bisect(chosen, middle, high))
}
