//! `match`, and what patterns need.

use vulp_ir::{FloatPredicate, IntPredicate, OpKind, Type};

use super::methods::select;
use super::node::{Code, Node};
use super::sequence::{index_unchecked, subslice_unchecked};
use super::tracer::at_caller;
use super::{Val, Value, branch, equal, greater_or_equal, less, literal, read, variable, while_loop, write};

/// Whether `value` matches a pattern that is a literal or a constant.
#[track_caller]
pub fn matches_constant<T>(value: Val<T>, constant: Val<T>) -> Val<bool> {
    at_caller(|tracer| {
        let value = tracer.node(value.id());
        let constant = tracer.node(constant.id());
        match structurally_equal(&mut tracer.flow, &value, &constant) {
            Some(same) => tracer.add(Node::Scalar(same)),
            None => {
                tracer.refuse("a constant that holds a reference cannot be a pattern; compare with `==`".to_owned());
                tracer.add(Node::Constant(Type::I1, 0))
            }
        }
    })
}

/// Compares scalar by scalar, as a pattern does, and calls no `PartialEq`. `None` if `constant` has a reference.
fn structurally_equal(b: &mut Code, value: &Node, constant: &Node) -> Option<vulp_ir::Value> {
    match constant {
        Node::Borrowed(_) => return None,
        Node::Blank(_) => return Some(b.constant(Type::I1, 1)),
        _ => {}
    }
    if let Some(count) = constant.part_count() {
        let mut so_far = b.constant(Type::I1, 1);
        for index in 0..count {
            let same = structurally_equal(b, &value.part(index), &constant.part(index))?;
            so_far = b.apply(OpKind::AndI, &[so_far, same]);
        }
        return Some(so_far);
    }

    let left = value.scalar(b);
    let right = constant.scalar(b);
    Some(match b.ty(left) {
        ty if ty.is_float() => b.cmpf(FloatPredicate::OEQ, left, right),
        Type::I1 => {
            let differ = b.apply(OpKind::XorI, &[left, right]);
            b.not(differ)
        }
        _ => b.cmpi(IntPredicate::Eq, left, right),
    })
}

impl<T> Val<T> {
    /// Whether it matches a path, which is a constant or a variant without fields.
    #[track_caller]
    pub fn matches_path(self, path: &T) -> Val<bool>
    where
        T: Value,
    {
        let constant = super::constant(path);
        // Only the index of such a variant counts.
        if path.__is_unit_variant() {
            return equal::<u32>(self.part(0), constant.part(0));
        }
        matches_constant(self, constant)
    }
}

/// What `rest` finds if `condition` holds, and otherwise false or 0. So a pattern looks at fields only in their variant.
#[track_caller]
pub fn gated<T: crate::types::Scalar>(condition: Val<bool>, rest: impl FnOnce() -> Val<T>) -> Val<T> {
    if condition.constant_bits() == Some(1) { rest() } else { branch(condition, rest, super::never) }
}

/// What a pattern `[…]` can match.
#[diagnostic::on_unimplemented(message = "kernels can match `[…]` only against arrays and slices, not `{Self}`")]
pub trait Listed {
    type Item;

    /// Whether it has `count` elements, or with `or_more` at least those.
    #[track_caller]
    fn has_length(_list: Val<Self>, _count: usize, _or_more: bool) -> Val<bool> {
        literal(true)
    }

    /// The element that has `count` others before it, or with `from_end` after it. It must be there.
    fn item(list: Val<Self>, count: usize, from_end: bool) -> Val<Self::Item>;
}

impl<T, const N: usize> Listed for [T; N] {
    type Item = T;

    fn item(array: Val<Self>, count: usize, from_end: bool) -> Val<T> {
        array.part(if from_end { N - 1 - count } else { count })
    }
}

impl<T: Value> Listed for [T] {
    type Item = T;

    fn has_length(slice: Val<Self>, count: usize, or_more: bool) -> Val<bool> {
        if or_more { greater_or_equal(slice.len(), literal(count)) } else { equal(slice.len(), literal(count)) }
    }

    fn item(slice: Val<Self>, count: usize, from_end: bool) -> Val<T> {
        index_unchecked(slice, if from_end { slice.len() - literal(count + 1) } else { literal(count) })
    }
}

/// What may have `N` elements.
pub trait MayHave<const N: usize> {}

impl<T, const N: usize> MayHave<N> for [T; N] {}
impl<T, const N: usize> MayHave<N> for [T] {}

/// Lets rustc take an array's length from a pattern, as it does on the host.
pub fn infer_length<const N: usize, L: MayHave<N> + ?Sized>(_list: Val<L>) {}

/// A slice, whose rest a pattern can name.
#[diagnostic::on_unimplemented(
    message = "kernels cannot name the rest of `{Self}` in a pattern",
    note = "match a slice of it, as in `match &array[..]`"
)]
pub trait HasRest {
    /// All but so many elements at each end, which must be there.
    fn rest(slice: Val<Self>, before: usize, after: usize) -> Val<Self>;
}

impl<T: Value> HasRest for [T] {
    fn rest(slice: Val<Self>, before: usize, after: usize) -> Val<Self> {
        subslice_unchecked(slice, literal(before), slice.len() - literal(before + after))
    }
}

/// Runs a guard up to `ways` times, until it holds. Rust runs it once for each way that the pattern matches.
#[track_caller]
pub fn guarded(ways: Val<u32>, guard: impl Fn() -> Val<bool>) -> Val<bool> {
    let ways_left = variable(ways);
    let holds = variable(literal(false));
    let goes_on = || less(literal(0), read(ways_left)) & !read(holds);
    while_loop(goes_on, || {
        write(holds, guard());
        write(ways_left, read(ways_left) - literal(1))
    });
    read(holds)
}

/// The most arms that become a chain of `if`s. More become a binary search, since each `if` nests deeper.
const MAX_CHAIN: usize = 4;

/// Traces a test or an arm.
type Thunk<'a, T> = &'a dyn Fn() -> Val<T>;

/// Runs the first arm whose test holds. The last is not tested, since a `match` is exhaustive.
#[track_caller]
pub fn first_match<T: Value>(tests: &[Thunk<'_, bool>], arms: &[Thunk<'_, T>]) -> Val<T> {
    match arms {
        [only] => only(),
        [first, rest @ ..] if arms.len() <= MAX_CHAIN => branch(tests[0](), first, || first_match(&tests[1..], rest)),
        _ => {
            let last = literal(arms.len() as u32 - 1);
            // The index of the first arm whose test holds. It stays `last` until one does, and no test runs after that.
            let mut chosen = last;
            for (index, test) in (0..).zip(&tests[..arms.len() - 1]) {
                chosen = branch(equal(chosen, last), || select(test(), literal(index), last), || chosen);
            }
            bisect(chosen, 0, arms)
        }
    }
}

/// Runs the arm numbered `chosen`. `arms` are those from `first` on.
fn bisect<T: Value>(chosen: Val<u32>, first: u32, arms: &[Thunk<'_, T>]) -> Val<T> {
    if let [only] = arms {
        return only();
    }
    let (low, high) = arms.split_at(arms.len() / 2);
    let middle = first + low.len() as u32;
    branch(less(chosen, literal(middle)), || bisect(chosen, first, low), || bisect(chosen, middle, high))
}
