//! The types whose values a kernel can hold: [`Data`](crate::Data), and what has references or closures in it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;

use vulp_ir::Type;

use super::node::{Form, Node};
use super::tracer::{MAX_CALL_DEPTH, with_tracer};
use crate::types::for_each_tuple;

/// A type that a kernel's variables can have.
// Each method has `Self: Sized`, so that a `#[device]` trait, which extends this one, can be `dyn` on the host.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use the type `{Self}`",
    note = "if it is a struct or enum of yours, put `#[device]` on it; if it is a type parameter, bind it by `vulp::Data`",
    note = "kernels cannot allocate, so take a slice or use an array for a `Vec` or a `Box`; they have no strings, and no \
            integers of over 64 bits"
)]
pub trait Value: Parameter + 'static {
    #[doc(hidden)]
    fn __form() -> Form
    where
        Self: Sized;

    /// The host's value, in a kernel.
    #[doc(hidden)]
    fn __constant(&self) -> Constant
    where
        Self: Sized;

    /// Whether it is a variant without fields, of an enum that has some.
    #[doc(hidden)]
    fn __is_unit_variant(&self) -> bool
    where
        Self: Sized,
    {
        false
    }

    /// Any value, which is there only to have selectors called on it or patterns tried on it.
    #[doc(hidden)]
    fn __dummy() -> Self
    where
        Self: Sized;

    /// The same on the heap, since a table may be too large for the stack.
    #[doc(hidden)]
    fn __boxed() -> Box<Self>
    where
        Self: Sized,
    {
        Box::new(Self::__dummy())
    }
}

/// A supertrait of [`Value`], by which `witness` tells a type parameter from a concrete type. It is never imported, so
/// only a type parameter has this method, through its bounds.
pub trait Parameter {
    fn __witness(&self) {}
}

impl<T: ?Sized> Parameter for T {}

/// A type that is known not to be a reference.
#[diagnostic::on_unimplemented(
    message = "kernels must know here that this is `{Self}`",
    note = "write its type where the variable or the closure's parameter is declared"
)]
pub trait Owned {}

/// A value that the host has computed.
pub struct Constant(pub(super) Node);

impl Constant {
    pub(crate) fn scalar(ty: Type, bits: u64) -> Self {
        Self(Node::Constant(ty, bits))
    }

    /// A tuple or a struct.
    pub fn of_fields(fields: Vec<Self>) -> Self {
        Self(Node::Aggregate(fields.into_iter().map(|field| field.0).collect()))
    }

    /// The variant at `index` of an enum that has fields.
    pub fn of_variant<E: Value>(index: usize, fields: Vec<Self>) -> Self {
        Self(super::structure::variant_node(&E::__form(), index, Self::of_fields(fields).0))
    }

    /// Refuses a closure or an iterator, which has this `form`.
    pub fn refused(form: &Form) -> Self {
        let why = "a kernel cannot use a constant that holds a closure or an iterator";
        with_tracer(|tracer| tracer.refuse(why.to_owned()));
        Self(form.zeros())
    }

    fn of_reference<T: Pointee + ?Sized>(pointee: &T) -> Self {
        let goes_on = with_tracer(|tracer| {
            tracer.call_depth += 1;
            if tracer.call_depth >= MAX_CALL_DEPTH {
                tracer.refuse("the references of a constant form a cycle, or too long a chain".to_owned());
            }
            tracer.is_within_limits()
        });
        let node = if goes_on { pointee.constant().0.borrowed() } else { Node::Blank(T::form) };
        with_tracer(|tracer| tracer.call_depth -= 1);
        Self(node)
    }

    fn of_items<T: Value>(items: &[T]) -> Self {
        let nodes = items.iter().map(|item| item.__constant().0).collect();
        Self(if let Form::Data(_) = T::__form() { Node::Array(nodes) } else { Node::Aggregate(nodes) })
    }
}

/// What a reference in a kernel can refer to: a [`Value`], or a slice of them.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use the type `{Self}`",
    note = "if it is a struct or enum of yours, put `#[device]` on it; if it is a type parameter, bind it by `vulp::Data`",
    note = "kernels cannot allocate, so take a slice or use an array for a `Vec` or a `Box`; they have no strings, and no \
            integers of over 64 bits"
)]
pub trait Pointee: 'static {
    /// For a slice, that of an empty one.
    fn form() -> Form;
    fn constant(&self) -> Constant;
    fn boxed() -> Box<Self>;
}

impl<T: Value> Pointee for T {
    fn form() -> Form {
        T::__form()
    }

    fn constant(&self) -> Constant {
        self.__constant()
    }

    fn boxed() -> Box<T> {
        T::__boxed()
    }
}

impl<T: Value> Pointee for [T] {
    fn form() -> Form {
        Form::empty()
    }

    fn constant(&self) -> Constant {
        Constant::of_items(self)
    }

    fn boxed() -> Box<[T]> {
        Box::default()
    }
}

thread_local! {
    /// A `&'static T` for each `T` that has needed one.
    static SHARED_DUMMIES: RefCell<HashMap<TypeId, Box<dyn Any>>> = RefCell::default();
}

impl<T: Pointee + ?Sized> Value for &'static T {
    fn __form() -> Form {
        Form::Opaque(T::form)
    }

    fn __constant(&self) -> Constant {
        Constant::of_reference::<T>(self)
    }

    fn __dummy() -> Self {
        let key = TypeId::of::<T>();
        let known = SHARED_DUMMIES.with_borrow(|dummies| dummies.get(&key)?.downcast_ref::<Self>().copied());
        known.unwrap_or_else(|| {
            let dummy: Self = Box::leak(T::boxed());
            SHARED_DUMMIES.with_borrow_mut(|dummies| dummies.insert(key, Box::new(dummy)));
            dummy
        })
    }
}

impl<T: Pointee + ?Sized> Value for &'static mut T {
    fn __form() -> Form {
        Form::Opaque(T::form)
    }

    fn __constant(&self) -> Constant {
        Constant::of_reference::<T>(self)
    }

    /// Safe Rust has no other way to a `&'static mut`. A slice's takes no memory.
    fn __dummy() -> Self {
        Box::leak(T::boxed())
    }
}

impl<T, const N: usize> Owned for [T; N] {}

impl<T: Value, const N: usize> Value for [T; N] {
    fn __form() -> Form {
        Form::of_items(T::__form(), N)
    }

    fn __constant(&self) -> Constant {
        Constant::of_items(self)
    }

    fn __dummy() -> Self {
        std::array::from_fn(|_| T::__dummy())
    }

    fn __boxed() -> Box<Self> {
        let items: Box<[T]> = (0..N).map(|_| T::__dummy()).collect();
        items.try_into().ok().expect("there are `N` items")
    }
}

macro_rules! tuple_values {
    ($(($index:tt $ty:ident))*) => {
        impl<$($ty),*> Owned for ($($ty,)*) {}

        impl<$($ty: Value),*> Value for ($($ty,)*) {
            fn __form() -> Form {
                Form::of_fields(vec![$($ty::__form()),*])
            }

            fn __constant(&self) -> Constant {
                Constant::of_fields(vec![$(self.$index.__constant()),*])
            }

            #[allow(clippy::unused_unit, reason = "the tuple may have no fields")]
            fn __dummy() -> Self {
                ($($ty::__dummy(),)*)
            }
        }
    };
}

for_each_tuple!(tuple_values);
