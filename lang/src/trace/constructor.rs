//! `Name(a, b)`, which by its spelling may be a tuple struct, an imported variant, or a capitalised function.
//!
//! `Name { .. }` is a pattern in each case, since a `#[device]` function has a struct of its name. That gives a type,
//! which says what to do.

use std::any::TypeId;

use super::gate::never_compiled;
use super::tracer::{NodeId, at_caller};
use super::{Called, Fields, Val, Value, Variant, never};
use crate::types::for_each_tuple;

/// A name whose pattern matches a `T`.
pub struct Capitalised<T>(std::marker::PhantomData<T>);

/// For the name that `_pattern` has.
pub fn capitalised<T>(_pattern: fn(&T)) -> Capitalised<T> {
    Capitalised(std::marker::PhantomData)
}

impl<T: Value> Capitalised<T> {
    /// Leads to what has the call's twin. The module `gate` says why in a tuple.
    pub fn constructor(self) -> (Self,) {
        (self,)
    }

    /// The value that `host` makes of `fields`.
    #[track_caller]
    pub fn __construct<H: 'static, F: Arguments<H, T>>(self, _host: H, fields: F) -> Called<T, (), ()>
    where
        T: Fields,
    {
        let host = Some(TypeId::of::<H>());
        Called::new(match T::__constructors().iter().position(|&own| own == host) {
            Some(index) => Variant::at(index).build(&fields.with_keys(), None),
            None => {
                let why = "the host calls a function here that has no `#[device]`, and the name of a struct or variant";
                at_caller(|tracer| tracer.refuse(why.to_owned()));
                never()
            }
        })
    }
}

/// The struct of a capitalised function. It has a `__construct` that calls the twin.
pub trait CapitalisedFunction {
    const HOLDER: Self;
}

/// The gate for such a function.
pub trait FunctionConstructor<T> {
    fn constructor(self) -> (T,);
}

impl<T: CapitalisedFunction> FunctionConstructor<T> for Capitalised<T> {
    fn constructor(self) -> (T,) {
        (T::HOLDER,)
    }
}

/// What both fall back on. It takes `&self`, which Rust tries later.
pub trait NoConstructor<T> {
    fn constructor<Erroneous>(&self) -> Erroneous
    where
        T: Value,
    {
        never_compiled()
    }
}

impl<T> NoConstructor<T> for Capitalised<T> {}

/// A tuple of the `Val`s from which the host's function `H` makes a `T`.
pub trait Arguments<H, T> {
    /// Each, with the key of its field.
    fn with_keys(self) -> Vec<(u64, NodeId)>;
}

macro_rules! arguments {
    ($(($index:tt $ty:ident))*) => {
        impl<Host: Fn($($ty),*) -> T, T, $($ty),*> Arguments<Host, T> for ($(Val<$ty>,)*) {
            fn with_keys(self) -> Vec<(u64, NodeId)> {
                vec![$(($index, self.$index.id())),*]
            }
        }
    };
}

for_each_tuple!(arguments);
