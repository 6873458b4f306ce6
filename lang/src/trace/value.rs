//! Values and places: constants, variables, tuples, arrays and slices.

use std::marker::PhantomData;
use std::rc::Rc;

use vulp_compiler::ir::Type;

use super::equal;
use super::node::Node;
use super::tracer::{NodeId, here, with};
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
        let place = Node::variables(&mut tracer.flow, &T::shape());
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
    with(|tracer| tracer.add(zeros(&T::shape())))
}

fn zeros(shape: &Shape) -> Node {
    Node::from_shape(shape, &mut |ty| Node::Constant(ty, 0))
}

fn constant_node<T: Data>(value: &T) -> Node {
    let mut bits = Vec::new();
    value.flatten(&mut |scalar| bits.push(scalar));
    let mut bits = bits.into_iter();
    Node::from_shape(&T::shape(), &mut |ty| Node::Constant(ty, bits.next().unwrap_or(0)))
}

/// Unlike [`constant`], this lets the literal's type be inferred from how the result is used.
pub fn literal<T: Scalar>(value: T) -> Val<T> {
    with(|tracer| tracer.add(constant_node(&value)))
}

/// The types that a `const` or `static` may have.
#[diagnostic::on_unimplemented(
    message = "a constant of type `{Self}` cannot be used in a kernel",
    note = "constants can be floats, integers of up to 64 bits, `bool`, and tuples, arrays and slices of them"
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
    type Traced = [T];

    fn lift(&self) -> Val<[T]> {
        self.as_slice().lift()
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
    };
}

for_each_tuple!(tuples);

pub fn tuple<T: Tuple>(fields: T) -> Val<T::Joined> {
    fields.join()
}

pub fn field<const PLACE: usize, T: Field<PLACE>>(tuple: Val<T>) -> Val<T::Type> {
    with(|tracer| tracer.add(tracer.node(tuple.0).part(PLACE)))
}

pub fn array<T: Data, const N: usize>(items: [Val<T>; N]) -> Val<[T; N]> {
    group(&items.map(Val::id))
}

/// `[item; N]`.
pub fn filled<T: Data, const N: usize>(item: Val<T>, _length: [(); N]) -> Val<[T; N]> {
    const { assert!(size_of::<[T; N]>() <= 1 << 15, "a local array in a kernel can have at most 32 KiB") };
    group(&[item.0; N])
}

#[diagnostic::on_unimplemented(
    message = "kernels can index and borrow only slices and arrays, not `{Self}`",
    note = "pass other values by value, and return several as a tuple"
)]
pub trait Sequence {
    type Item: Data;
}

impl<T: Data> Sequence for [T] {
    type Item = T;
}

impl<T: Data, const N: usize> Sequence for [T; N] {
    type Item = T;
}

/// The place of an element. The launch fails if there is none.
#[track_caller]
pub fn index<S: Sequence + ?Sized>(sequence: Val<S>, index: Val<usize>) -> Val<S::Item> {
    here(|tracer| {
        let index = tracer.node(index.0);
        let element = tracer.node(sequence.0).element(&mut tracer.flow, &index);
        tracer.add(element.unwrap_or_else(|| zeros(&S::Item::shape())))
    })
}

pub fn borrow<S: Sequence + ?Sized>(sequence: Val<S>) -> Val<[S::Item]> {
    with(|tracer| match tracer.node(sequence.0) {
        Node::Buffer(..) | Node::Borrowed(_) => Val::new(sequence.0),
        array => tracer.add(Node::Borrowed(Rc::new(array))),
    })
}

impl<S: Sequence + ?Sized> Val<S> {
    #[track_caller]
    pub fn len(self) -> Val<usize> {
        here(|tracer| {
            let length = tracer.node(self.0).length(&mut tracer.flow);
            let length = tracer.flow.resize(length, Type::I64, false);
            tracer.add(Node::Scalar(length))
        })
    }

    #[track_caller]
    pub fn is_empty(self) -> Val<bool> {
        equal(self.len(), literal(0))
    }
}
