//! Values and places: constants, variables, tuples and arrays.

use std::marker::PhantomData;

use super::node::{Form, Node};
use super::tracer::{NodeId, at_caller, with_tracer};
use super::{Fields, HasField, Value};
use crate::types::{Scalar, for_each_tuple};

/// A `T` in the function being traced, or a place that holds one. `T` is the host's type, with each lifetime `'static`.
pub struct Val<T: ?Sized>(NodeId, PhantomData<fn(&T) -> &T>);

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

    pub fn id(self) -> NodeId {
        self.0
    }

    /// A field or element, which the caller knows to be a `P`.
    pub fn part<P: ?Sized>(self, index: usize) -> Val<P> {
        Val::new(self.0.part(index))
    }

    /// The same node, as a type that is represented alike.
    pub(crate) fn relabel<U: ?Sized>(self) -> Val<U> {
        Val::new(self.0)
    }
}

/// The work of the functions below, which is compiled once here and not for each `T`.
impl NodeId {
    pub(super) fn part(self, index: usize) -> Self {
        with_tracer(|tracer| tracer.push(tracer.node(self).part(index)))
    }

    #[track_caller]
    pub(super) fn read(self) -> Self {
        at_caller(|tracer| {
            let value = tracer.node(self).read(&mut tracer.flow);
            tracer.push(value)
        })
    }

    #[track_caller]
    fn write(self, value: Self) {
        at_caller(|tracer| {
            let value = tracer.node(value);
            tracer.node(self).write(&mut tracer.flow, &value);
            if let Some(why) = tracer.flow.refusal {
                tracer.refuse(why.to_owned());
            }
        });
    }

    #[track_caller]
    fn to_variable(self) -> Self {
        at_caller(|tracer| {
            let variable = tracer.node(self).to_variable(&mut tracer.flow);
            tracer.push(variable)
        })
    }

    #[track_caller]
    pub(super) fn unassigned(form: &Form) -> Self {
        at_caller(|tracer| {
            let variable = form.variable(&mut tracer.flow);
            tracer.push(variable)
        })
    }

    pub(super) fn aggregate(parts: &[Self]) -> Self {
        with_tracer(|tracer| tracer.push(Node::Aggregate(parts.iter().map(|&part| tracer.node(part)).collect())))
    }

    #[track_caller]
    fn array(items: &[Self]) -> Self {
        at_caller(|tracer| {
            let items = items.iter().map(|&item| tracer.node(item)).collect();
            let array = Node::array_of(&mut tracer.flow, items);
            tracer.push(array)
        })
    }

    #[track_caller]
    fn repeated(self, count: usize) -> Self {
        at_caller(|tracer| {
            let array = tracer.node(self).repeated(&mut tracer.flow, count);
            tracer.push(array)
        })
    }
}

impl Node {
    pub(super) fn into_id(self) -> NodeId {
        with_tracer(|tracer| tracer.push(self))
    }

    /// Hands this to the tracer, as a `T`.
    pub(super) fn into_val<T: ?Sized>(self) -> Val<T> {
        Val::new(self.into_id())
    }
}

/// What `place` holds now. A slice stays a place.
#[track_caller]
pub fn read<T: ?Sized>(place: Val<T>) -> Val<T> {
    // Only a pointer to a slice is wider than one to a byte.
    if size_of::<*const T>() > size_of::<*const u8>() {
        return place;
    }
    Val::new(place.0.read())
}

/// `place = value`.
#[track_caller]
pub fn write<T>(place: Val<T>, value: Val<T>) -> Val<()> {
    place.0.write(value.0);
    unit()
}

/// A place that has not been written yet.
#[track_caller]
pub fn unassigned<T: Value>() -> Val<T> {
    Val::new(NodeId::unassigned(&T::__form()))
}

/// `let mut place = initial`.
#[track_caller]
pub fn variable<T>(initial: Val<T>) -> Val<T> {
    Val::new(initial.0.to_variable())
}

/// `()`.
pub fn unit() -> Val<()> {
    never()
}

/// Stands for the value of code that is not reached.
pub fn never<T: Value>() -> Val<T> {
    T::__form().zeros().into_val()
}

/// A `const`, a `static` or a variant, which the host evaluates.
pub fn constant<T: Value>(value: &T) -> Val<T> {
    value.__constant().0.into_val()
}

/// A literal. Unlike [`constant`], this lets the literal's type be inferred from how the result is used.
pub fn literal<T: Scalar>(value: T) -> Val<T> {
    constant(&value)
}

/// Holds if the literal of `literal as Self` may have the type `L`. `K` is the literal's kind: `u8` for an integer, and
/// `f32` for a float. Rust gives it the type `Self` if that is of its own kind, and otherwise leaves it to inference.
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

/// A tuple of `Val`s.
#[diagnostic::on_unimplemented(message = "a tuple in a kernel can have at most 12 fields")]
pub trait Tuple {
    type Joined;

    fn join(self) -> Val<Self::Joined>;
}

/// A tuple that has a field at `INDEX`.
#[diagnostic::on_unimplemented(message = "kernels can take fields only from tuples, and `{Self}` has no such field")]
pub trait Field<const INDEX: usize> {
    type Type;
}

macro_rules! tuples {
    ($(($index:tt $ty:ident))*) => {
        impl<$($ty),*> Tuple for ($(Val<$ty>,)*) {
            type Joined = ($($ty,)*);

            fn join(self) -> Val<Self::Joined> {
                Val::new(NodeId::aggregate(&[$(self.$index.0),*]))
            }
        }

        impl<$($ty),*> Fields for ($($ty,)*) {
            const KEYS: &[&[u64]] = &[&[$($index),*]];
        }

        tuples!(@fields [$($ty)*] $(($index $ty))*);
    };
    (@fields $all:tt $($field:tt)*) => {
        $(tuples!(@field $all $field);)*
    };
    (@field [$($all:ident)*] ($index:tt $ty:ident)) => {
        impl<$($all),*> Field<$index> for ($($all,)*) {
            type Type = $ty;
        }

        #[diagnostic::do_not_recommend]
        impl<$($all),*> HasField<$index> for ($($all,)*) {
            const POSITION: usize = $index;
        }
    };
}

for_each_tuple!(tuples);

/// `(a, b, …)`.
pub fn tuple<T: Tuple>(fields: T) -> Val<T::Joined> {
    fields.join()
}

/// The place of a tuple's field, for a pattern.
pub fn field<const INDEX: usize, T: Field<INDEX>>(tuple: Val<T>) -> Val<T::Type> {
    tuple.part(INDEX)
}

/// `[a, b, …]`.
#[track_caller]
pub fn array<T, const N: usize>(items: [Val<T>; N]) -> Val<[T; N]> {
    Val::new(NodeId::array(&items.map(Val::id)))
}

/// `[item; N]`.
#[track_caller]
pub fn filled<T, const N: usize>(item: Val<T>, _length: [(); N]) -> Val<[T; N]> {
    const { assert!(size_of::<[T; N]>() <= 1 << 15, "a local array in a kernel can have at most 32 KiB") };
    Val::new(item.0.repeated(N))
}
