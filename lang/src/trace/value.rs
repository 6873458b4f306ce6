//! Values and places: constants, variables, tuples and arrays.

use std::marker::PhantomData;
use std::rc::Rc;

use super::node::Node;
use super::tracer::{NodeId, here, with};
use super::{Member, Ref};
use crate::types::{Data, Scalar, Shape, for_each_tuple};

/// A `T` in the function being traced, or a place that holds one. A `Val<[T]>` stands for a reference to a slice.
pub struct Val<T: ?Sized>(NodeId, PhantomData<fn(&T)>);

impl<T: ?Sized> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Val<T> {}

impl<T: ?Sized> Val<T> {
    pub(super) fn new(id: NodeId) -> Self {
        Self(id, PhantomData)
    }

    pub(crate) fn id(self) -> NodeId {
        self.0
    }

    /// A field or element, which the caller knows to be a `P`.
    pub(crate) fn part<P>(self, place: usize) -> Val<P> {
        with(|tracer| tracer.add(tracer.node(self.0).part(place)))
    }
}

/// What `place` holds now.
#[track_caller]
pub fn read<T: ?Sized>(place: Val<T>) -> Val<T> {
    here(|tracer| {
        let value = tracer.node(place.0).read(&mut tracer.flow);
        tracer.add(value)
    })
}

#[track_caller]
pub fn write<T: Data>(place: Val<T>, value: Val<T>) -> Val<()> {
    here(|tracer| {
        let value = tracer.node(value.0);
        tracer.node(place.0).write(&mut tracer.flow, &value);
    });
    unit()
}

/// A place that has not been written yet.
pub fn unassigned<T: Data>() -> Val<T> {
    with(|tracer| {
        let place = Node::variables(&mut tracer.flow, &T::__shape());
        tracer.add(place)
    })
}

#[track_caller]
pub fn variable<T: Data>(initial: Val<T>) -> Val<T> {
    let place = unassigned();
    write(place, initial);
    place
}

pub fn unit() -> Val<()> {
    never()
}

/// Stands for the value of code that is not reached.
pub fn never<T: Data>() -> Val<T> {
    with(|tracer| tracer.add(zeros(&T::__shape())))
}

pub(super) fn zeros(shape: &Shape) -> Node {
    Node::from_shape(shape, &mut |ty| Node::Constant(ty, 0))
}

fn constant_node<T: Data>(value: &T) -> Node {
    let mut bits = Vec::new();
    value.__flatten(&mut |scalar| bits.push(scalar));
    let mut bits = bits.into_iter();
    Node::from_shape(&T::__shape(), &mut |ty| Node::Constant(ty, bits.next().unwrap_or(0)))
}

/// Unlike [`constant`], this lets the literal's type be inferred from how the result is used.
pub fn literal<T: Scalar>(value: T) -> Val<T> {
    with(|tracer| tracer.add(constant_node(&value)))
}

/// The types that a literal of type `L` may have, when it is cast to `Self`. `K` is `u8` for an integer, and `f32` for a float.
pub trait CastOfLiteral<K, L> {}

macro_rules! casts_of_literals {
    ($own:ty, $other:ty: $($ty:ty)*) => {$(
        impl CastOfLiteral<$own, $ty> for $ty {}
        impl<L> CastOfLiteral<$other, L> for $ty {}
    )*};
}

casts_of_literals!(u8, f32: i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
casts_of_literals!(f32, u8: f32 f64);

/// A literal that is then cast to `T`. It has that type itself, if both are integers or both are floats.
pub fn literal_for_cast<K, T: CastOfLiteral<K, L>, L: Scalar>(_cast: PhantomData<T>, value: L) -> Val<L> {
    literal(value)
}

/// The types that a `const` or `static` may have.
#[diagnostic::on_unimplemented(
    message = "a constant of type `{Self}` cannot be used in a kernel",
    note = "constants can be numbers, `bool`, structs and enums with `#[device]`, and tuples, arrays and slices of them"
)]
pub trait Constant {
    type Traced: ?Sized;

    fn lift(&self) -> Val<Self::Traced>;
}

impl<T: Data> Constant for T {
    type Traced = T;

    fn lift(&self) -> Val<T> {
        with(|tracer| tracer.add(constant_node(self)))
    }
}

impl<T: Data> Constant for &[T] {
    type Traced = [T];

    fn lift(&self) -> Val<[T]> {
        with(|tracer| tracer.add(Node::Borrowed(Rc::new(Node::Group(self.iter().map(constant_node).collect())))))
    }
}

impl<T: Data, const N: usize> Constant for &[T; N] {
    type Traced = Ref<[T; N]>;

    fn lift(&self) -> Val<Self::Traced> {
        Val::new(self.as_slice().lift().0)
    }
}

pub fn constant<T: Constant>(value: &T) -> Val<T::Traced> {
    value.lift()
}

fn group<T>(parts: &[NodeId]) -> Val<T> {
    with(|tracer| tracer.add(Node::Group(parts.iter().map(|&part| tracer.node(part)).collect())))
}

#[diagnostic::on_unimplemented(message = "a tuple in a kernel can have at most 12 fields, and cannot hold slices")]
pub trait Tuple {
    type Joined;

    fn join(self) -> Val<Self::Joined>;
}

#[diagnostic::on_unimplemented(message = "kernels can take fields only from tuples, and `{Self}` has no such field")]
pub trait Field<const PLACE: usize> {
    type Type;
}

macro_rules! tuples {
    ($(($place:tt $ty:ident))*) => {
        impl<$($ty),*> Tuple for ($(Val<$ty>,)*) {
            type Joined = ($($ty,)*);

            fn join(self) -> Val<Self::Joined> {
                group(&[$(self.$place.0),*])
            }
        }

        tuples!(@fields [$($ty)*] $(($place $ty))*);
    };
    (@fields $all:tt $($field:tt)*) => {
        $(tuples!(@field $all $field);)*
    };
    (@field [$($all:ident)*] ($place:tt $ty:ident)) => {
        impl<$($all),*> Field<$place> for ($($all,)*) {
            type Type = $ty;
        }

        impl<$($all),*> Member<$place> for ($($all,)*) {
            const PLACE: usize = $place;
        }
    };
}

for_each_tuple!(tuples);

pub fn tuple<T: Tuple>(fields: T) -> Val<T::Joined> {
    fields.join()
}

pub fn field<const PLACE: usize, T: Field<PLACE>>(tuple: Val<T>) -> Val<T::Type> {
    tuple.part(PLACE)
}

pub fn array<T: Data, const N: usize>(items: [Val<T>; N]) -> Val<[T; N]> {
    group(&items.map(Val::id))
}

/// `[item; N]`.
pub fn filled<T: Data, const N: usize>(item: Val<T>, _length: [(); N]) -> Val<[T; N]> {
    const { assert!(size_of::<[T; N]>() <= 1 << 15, "a local array in a kernel can have at most 32 KiB") };
    group(&[item.0; N])
}
