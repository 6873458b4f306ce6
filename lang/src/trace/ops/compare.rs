//! The twins of `PartialEq`, `PartialOrd` and `Ord`.
//!
//! They take places, where the originals take references. A `#[device]` trait may extend them, so their methods have
//! names that no user's will.

use std::cmp::Ordering;

use crate::trace::control::check_reporting;
use crate::trace::methods::select;
use crate::trace::operators::scalars;
use crate::trace::{
    Fields, Val, Value, Variant, block, branch, check, constant, count, deref, enter_library, index_unchecked, leave,
    literal, rank, read, tag, unit, variable, write,
};
use crate::types::{Scalar, for_each_scalar, for_each_tuple};

/// The twin of `PartialEq`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot compare `{Self}`",
    note = "for a type of your own, put `#[device]` above `#[derive(PartialEq)]`, or on its `impl PartialEq`"
)]
pub trait Equal {
    #[track_caller]
    fn __equal(left: Val<Self>, right: Val<Self>) -> Val<bool>;

    #[track_caller]
    fn __not_equal(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        !Self::__equal(left, right)
    }

    /// Fails the launch unless `condition` holds, and reports the two sides if they are scalars.
    #[track_caller]
    fn __check(condition: Val<bool>, message: &str, _left: Val<Self>, _right: Val<Self>) {
        check(condition, message);
    }
}

/// The twin of `PartialOrd`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot order `{Self}`",
    note = "for a type of your own, put `#[device]` above `#[derive(PartialOrd)]`, or on its `impl PartialOrd`"
)]
pub trait Order: Equal {
    #[track_caller]
    fn __partial_cmp(left: Val<Self>, right: Val<Self>) -> Val<Option<Ordering>>;

    #[track_caller]
    fn __lt(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        is(Self::__partial_cmp(left, right), Ordering::Less)
    }

    #[track_caller]
    fn __le(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        let order = Self::__partial_cmp(left, right);
        is(order, Ordering::Less) | is(order, Ordering::Equal)
    }

    #[track_caller]
    fn __gt(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        is(Self::__partial_cmp(left, right), Ordering::Greater)
    }

    #[track_caller]
    fn __ge(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        let order = Self::__partial_cmp(left, right);
        is(order, Ordering::Greater) | is(order, Ordering::Equal)
    }
}

/// The twin of `Ord`.
#[diagnostic::on_unimplemented(
    message = "kernels have no total order on `{Self}`",
    note = "for a type of your own, put `#[device]` above `#[derive(Ord)]`, or on its `impl Ord`"
)]
pub trait TotalOrder: Order {
    #[track_caller]
    fn __cmp(left: Val<Self>, right: Val<Self>) -> Val<Ordering>;

    /// It takes values, as the next two do. Of two equal ones, it gives the first.
    #[track_caller]
    fn __min(left: Val<Self>, right: Val<Self>) -> Val<Self>
    where
        Self: Value + Sized,
    {
        branch(less(right, left), || right, || left)
    }

    /// Of two equal ones, it gives the second.
    #[track_caller]
    fn __max(left: Val<Self>, right: Val<Self>) -> Val<Self>
    where
        Self: Value + Sized,
    {
        branch(less(right, left), || left, || right)
    }

    #[track_caller]
    fn __clamp(value: Val<Self>, min: Val<Self>, max: Val<Self>) -> Val<Self>
    where
        Self: Value + Sized,
    {
        let _call = enter_library();
        check(less_or_equal(min, max), "`clamp` was given min > max");
        branch(less(value, min), || min, || branch(greater(value, max), || max, || value))
    }
}

macro_rules! operators {
    ($($name:ident $bound:ident $method:ident;)*) => {$(
        #[track_caller]
        pub fn $name<T: $bound + ?Sized>(left: Val<T>, right: Val<T>) -> Val<bool> {
            T::$method(left, right)
        }
    )*};
}

operators! {
    equal Equal __equal;
    not_equal Equal __not_equal;
    less Order __lt;
    less_or_equal Order __le;
    greater Order __gt;
    greater_or_equal Order __ge;
}

/// `order == Some(ordering)`.
#[track_caller]
fn is(order: Val<Option<Ordering>>, ordering: Ordering) -> Val<bool> {
    let some = Variant::at(1);
    some.is(order) & equal(some.part(order, 0), constant(&ordering))
}

/// How two values compare: an `Option<Ordering>`, or under `Ord` an `Ordering`. It lets both be built alike.
pub trait Outcome: Value + Sized {
    fn of(ordering: Val<Ordering>) -> Val<Self>;
    #[track_caller]
    fn is_equal(outcome: Val<Self>) -> Val<bool>;

    fn equal() -> Val<Self> {
        Self::of(constant(&Ordering::Equal))
    }
}

impl Outcome for Ordering {
    fn of(ordering: Val<Self>) -> Val<Self> {
        ordering
    }

    fn is_equal(outcome: Val<Self>) -> Val<bool> {
        equal(outcome, Self::equal())
    }
}

impl Outcome for Option<Ordering> {
    fn of(ordering: Val<Ordering>) -> Val<Self> {
        Variant::at(1).build(&[(0, ordering.id())], None)
    }

    fn is_equal(outcome: Val<Self>) -> Val<bool> {
        is(outcome, Ordering::Equal)
    }
}

/// `so_far`, unless that is equality. Then what `next` finds.
pub fn then<O: Outcome>(so_far: Val<O>, next: impl FnOnce() -> Val<O>) -> Val<O> {
    branch(O::is_equal(so_far), next, || so_far)
}

/// `so_far && next()`.
pub fn and(so_far: Val<bool>, next: impl FnOnce() -> Val<bool>) -> Val<bool> {
    branch(so_far, next, || literal(false))
}

/// What `compare` finds of a field if the value `is_in_variant` that has it, and otherwise `neutral`.
pub fn of_field<T: Value>(is_in_variant: Val<bool>, compare: impl FnOnce() -> Val<T>, neutral: Val<T>) -> Val<T> {
    if is_in_variant.constant_bits() == Some(1) { compare() } else { branch(is_in_variant, compare, || neutral) }
}

/// How the variants of two enums with a derived order compare, whatever their fields.
pub fn order_of_variants<E: Fields + PartialOrd, O: Outcome>(left: Val<E>, right: Val<E>) -> Val<O> {
    if E::KEYS.iter().all(|keys| keys.is_empty()) {
        return O::of(ordering(rank(left), rank(right)));
    }
    O::of(ordering(tag(left), tag(right)))
}

/// How two scalars compare. It is `Less` if they have no order.
#[track_caller]
fn ordering<T: Scalar>(left: Val<T>, right: Val<T>) -> Val<Ordering> {
    let at_least = scalars::greater_or_equal(left, right).cast_to::<u32>();
    (at_least + scalars::greater(left, right).cast_to()).relabel()
}

#[track_caller]
fn partial_ordering<T: Scalar>(left: Val<T>, right: Val<T>) -> Val<Option<Ordering>> {
    let order = Option::of(ordering(left, right));
    if !T::IR_TYPE.is_float() {
        return order;
    }
    // `None` is all zeros, and so is `Less`.
    let has_order = scalars::less(left, right) | scalars::greater_or_equal(left, right);
    let index = select(has_order, literal(1_u32), literal(0));
    crate::trace::tuple((index, order.part::<()>(1), order.part::<()>(2))).relabel()
}

macro_rules! on_scalars {
    ($($ty:ty),*) => {$(
        impl Equal for $ty {
            on_scalars!(@methods __equal equal, __not_equal not_equal);

            fn __check(condition: Val<bool>, message: &str, left: Val<Self>, right: Val<Self>) {
                check_reporting(condition, message, [("left", left), ("right", right)]);
            }
        }

        impl Order for $ty {
            on_scalars!(@methods __lt less, __le less_or_equal, __gt greater, __ge greater_or_equal);

            fn __partial_cmp(left: Val<Self>, right: Val<Self>) -> Val<Option<Ordering>> {
                partial_ordering(left, right)
            }
        }
    )*};
    (@methods $($method:ident $function:ident),*) => {$(
        #[inline]
        fn $method(left: Val<Self>, right: Val<Self>) -> Val<bool> {
            scalars::$function(left, right)
        }
    )*};
}

for_each_scalar!(on_scalars);

impl TotalOrder for bool {
    fn __cmp(left: Val<Self>, right: Val<Self>) -> Val<Ordering> {
        ordering(left, right)
    }
}

macro_rules! on_integers {
    ($($ty:ty),*) => {$(
        impl TotalOrder for $ty {
            fn __cmp(left: Val<Self>, right: Val<Self>) -> Val<Ordering> {
                ordering(left, right)
            }

            on_integers!(@method __min min(other));
            on_integers!(@method __max max(other));
            on_integers!(@method __clamp clamp(min, max));
        }
    )*};
    (@method $name:ident $method:ident($($parameter:ident),*)) => {
        #[inline]
        fn $name(value: Val<Self>, $($parameter: Val<Self>),*) -> Val<Self> {
            value.$method($($parameter),*)
        }
    };
}

on_integers!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

macro_rules! on_references {
    ($($reference:ty),*) => {$(
        on_references!(@impl Equal for $reference: __equal bool, __not_equal bool);
        on_references!(@impl Order for $reference: __partial_cmp Option<Ordering>, __lt bool, __le bool, __gt bool, __ge bool);
        on_references!(@impl TotalOrder for $reference: __cmp Ordering);
    )*};
    (@impl $name:ident for $reference:ty: $($method:ident $result:ty),*) => {
        #[diagnostic::do_not_recommend]
        impl<T: $name + ?Sized> $name for $reference {$(
            fn $method(left: Val<Self>, right: Val<Self>) -> Val<$result> {
                T::$method(deref(left), deref(right))
            }
        )*}
    };
}

on_references!(&T, &mut T);

impl<T: Equal + Value> Equal for [T] {
    fn __equal(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        let length = left.len();
        let so_far = variable(equal(length, right.len()));
        count(literal(0), length, |k| {
            write(so_far, and(read(so_far), || equal(index_unchecked(left, k), index_unchecked(right, k))))
        });
        read(so_far)
    }
}

impl<T: Equal + Value, const N: usize> Equal for [T; N] {
    fn __equal(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        if N as u64 > vulp_ir::SHORT_ARRAY {
            return equal::<[T]>(left.relabel(), right.relabel());
        }
        (0..N).fold(literal(true), |so_far, k| and(so_far, || equal::<T>(left.part(k), right.part(k))))
    }
}

/// How two slices compare: as their first elements that differ, or else as their lengths.
fn in_dictionary<T: Value, O: Outcome>(
    left: Val<[T]>,
    right: Val<[T]>,
    compare: fn(Val<T>, Val<T>) -> Val<O>,
) -> Val<O> {
    block(|decided| {
        count(literal(0), left.len().min(right.len()), |k| {
            let outcome = compare(index_unchecked(left, k), index_unchecked(right, k));
            branch(O::is_equal(outcome), unit, || {
                leave(decided, outcome);
                unit()
            })
        });
        O::of(ordering(left.len(), right.len()))
    })
}

macro_rules! on_sequences {
    ($($name:ident $method:ident $result:ty;)*) => {$(
        impl<T: $name + Value> $name for [T] {
            fn $method(left: Val<Self>, right: Val<Self>) -> Val<$result> {
                in_dictionary(left, right, T::$method)
            }
        }

        impl<T: $name + Value, const N: usize> $name for [T; N] {
            fn $method(left: Val<Self>, right: Val<Self>) -> Val<$result> {
                in_dictionary(left.relabel(), right.relabel(), T::$method)
            }
        }
    )*};
}

on_sequences! {
    Order __partial_cmp Option<Ordering>;
    TotalOrder __cmp Ordering;
}

macro_rules! on_tuples {
    (@impl $name:ident $method:ident $result:ty, $start:expr, $join:ident; $(($index:tt $ty:ident))*) => {
        #[diagnostic::do_not_recommend]
        impl<$($ty: $name),*> $name for ($($ty,)*) {
            fn $method(_left: Val<Self>, _right: Val<Self>) -> Val<$result> {
                let so_far = $start;
                $(let so_far = $join(so_far, || $ty::$method(_left.part($index), _right.part($index)));)*
                so_far
            }
        }
    };
    ($($fields:tt)*) => {
        on_tuples!(@impl Equal __equal bool, literal(true), and; $($fields)*);
        on_tuples!(@impl Order __partial_cmp Option<Ordering>, Outcome::equal(), then; $($fields)*);
        on_tuples!(@impl TotalOrder __cmp Ordering, Outcome::equal(), then; $($fields)*);
    };
}

for_each_tuple!(on_tuples);
