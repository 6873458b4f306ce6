//! Keeps one mistake to one error.
//!
//! A type that kernels lack fails a bound at each use. So it meets a *gate* where it enters a twin: in a signature, or as
//! a constant, a literal or the owner of a function. A gate is an inherent method that gives its value back in a tuple,
//! whose field the twin then takes. For any other type Rust falls back on a trait's method of that name, which has the
//! error, and a result whose type nothing decides. After an error, rustc marks a field of such a value as erroneous,
//! and says no more about it or about the result of any method on it. A function's result does not inherit that mark,
//! which is why what follows a gate is a method.

use std::marker::PhantomData;

use super::{Methods, Pointee, Val, Value, constant};

pub(super) fn never_compiled() -> ! {
    unreachable!("a call of this does not compile")
}

impl<T: Value> Val<T> {
    /// The gate for a struct literal.
    pub fn usable(self) -> (Self,) {
        (self,)
    }
}

impl<T: ?Sized> Val<T> {
    /// `value`, which was found from this variable. If that is erroneous, so is the result.
    pub fn leads_to<U: ?Sized>(self, value: Val<U>) -> Val<U> {
        value
    }
}

/// Stands for `T`, which a signature names.
pub struct Declared<T: ?Sized>(PhantomData<T>);

/// For the type `T`.
pub fn declared<T: ?Sized>() -> Declared<T> {
    Declared(PhantomData)
}

impl<T: Pointee + ?Sized> Declared<T> {
    /// The gate for a parameter or a result.
    pub fn usable(self) -> (Self,) {
        (self,)
    }
}

impl<T: Pointee + ?Sized> Methods<T> {
    /// The gate for `T::f()`.
    pub fn usable(self) -> (Self,) {
        (self,)
    }
}

/// A `const`, a `static` or a variant, as the host has it.
pub struct OnHost<'a, T>(pub &'a T);

impl<T: Value> OnHost<'_, T> {
    /// The gate for that.
    pub fn usable(self) -> (Val<T>,) {
        (constant(self.0),)
    }
}

/// What those gates fall back on.
pub trait Unusable<T: ?Sized>: Sized {
    fn usable<Erroneous>(self) -> Erroneous
    where
        T: Value,
    {
        never_compiled()
    }
}

impl<T: ?Sized> Unusable<T> for Val<T> {}
impl<T: ?Sized> Unusable<T> for Declared<T> {}
impl<T: ?Sized> Unusable<T> for Methods<T> {}
impl<T> Unusable<T> for OnHost<'_, T> {}

impl<T: Value> Declared<T> {
    /// The gate for a kernel's parameter.
    pub fn if_usable(self) -> (Self,) {
        (self,)
    }
}

/// What that falls back on. It has no error of its own, since the kernel's signature has one.
pub trait AlreadyRefused: Sized {
    fn if_usable<Erroneous>(self) -> Erroneous {
        never_compiled()
    }
}

impl<T> AlreadyRefused for Declared<T> {}

// Behind a gate that is shut, these keep the type from the code that uses it.
impl<T: ?Sized> Declared<T> {
    /// The value of a kernel's parameter in the twin.
    pub fn traced(self, value: Val<T>) -> Val<T> {
        value
    }

    /// Any `value` whose type has a `T` in it.
    pub fn pass<V>(self, value: V) -> V {
        value
    }
}

/// Holds of no type, so rustc takes it to hold only where it knows no type. That is so after an error.
#[diagnostic::on_unimplemented(message = "kernels must know the type of this here")]
pub trait Undecided {}

impl<T: Undecided + ?Sized> Undecided for &T {}
impl<T: Undecided + ?Sized> Undecided for &mut T {}

impl<T: Undecided> Val<T> {
    /// The gate for a method's receiver, which is shut where this applies. The search would guess at the type.
    pub fn decided(self) -> T {
        never_compiled()
    }
}

/// The same gate where it is open.
pub trait Decided: Sized {
    fn decided(self) -> (Self,) {
        (self,)
    }
}

impl<T: ?Sized> Decided for Val<T> {}

/// No type has this.
#[diagnostic::on_unimplemented(
    message = "kernels cannot call this function",
    label = "it has no `#[device]`",
    note = "if it is yours, put `#[device]` on it; a `#[kernel]` can only be launched",
    note = "the manual lists the functions of the standard library that kernels have"
)]
pub trait HasDeviceAttribute {}

/// Stands in for the type that holds a function's twin, where there is none.
pub struct HostFunction {}

impl HostFunction {
    pub const KERNELS_CANNOT_RECURSE: () = ();
}

// Without `for<…>`, the bound would be an error here.
impl HostFunction
where
    for<'any> Self: HasDeviceAttribute,
{
    pub fn __call() {}
}
