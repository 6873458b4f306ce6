//! How a twin finds a method or an associated function. [`proof`](super::proof) then shows that it is the host's.
//!
//! `#[device]` gives a function `f` of an `impl` or a trait two *selectors*, which call its twin. They sit beside `f`,
//! so they are visible and in scope exactly where it is, and Rust's own search chooses among them.
//!
//! - `x.f(a)` calls `f_in_kernel` on a dummy. Rust tries `self`, `&self` and `&mut self` in an order that depends on
//!   the receiver, so the selector mirrors how `f` takes it, with `&Self` in the place of `Self`. That leaves one later
//!   turn, in which a method that has no selector [gets its error](Unselected).
//! - `T::f(a)` calls `f_in_kernel_by_path` on a [`Methods<T>`]. Rust prefers an inherent function there whatever its
//!   `self`, so these selectors all take `&self`.
//!
//! Only the standard library can give a number an inherent method. So the selectors of those are on a [`Holder`] of the
//! number, which the search reaches just before the number itself.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::Float;
use super::methods::{EuclideanMethods, FloatFunctions, FloatMethods, OrderMethods, SignMethods};
use super::{Called, Iterate, Owned, Pointee, Sequence, Val, deref, read, refer};
use crate::Vector;
use crate::types::implement;

/// The traits that a twin needs in scope.
pub mod implicit {
    pub use super::super::constructor::{FunctionConstructor as _, NoConstructor as _};
    pub use super::super::gate::{AlreadyRefused as _, Decided as _, Unusable as _};
    pub use super::super::methods::{
        EuclideanMethods as _, FloatFunctions as _, FloatMethods as _, IntegerMethods as _, OrderMethods as _,
        SignMethods as _, SignedMethods as _, UnsignedMethods as _,
    };
    pub use super::super::ops::LeftFirst as _;
    #[cfg(feature = "half")]
    pub use super::super::short_floats::ShortFloatMethods as _;
    pub use super::super::standard::{
        BorrowedExtremes as _, CloneMethods as _, Extremes as _, IntoMethods as _, OrdMethods as _,
        PartialOrdMethods as _, StandardFunctions as _,
    };
    pub use super::super::{
        Borrowed as _, CalledInPlace as _, CalledOnce as _, Collapse as _, Loaded as _, NoOuterDecoy as _, Opaque as _,
        OuterDecoy as _, Single as _,
    };
    pub use super::{BorrowedReceiver as _, NoDummy as _, NotFloat as _, OtherReceiver as _, Owner as _};
    #[cfg(any(feature = "glam", feature = "num-complex"))]
    pub use crate::foreign::selectors::*;
    pub use crate::library::selectors::*;
}

/// What dereferences to a `Held`, and so comes just before that in Rust's search for a method.
pub trait Holder {
    type Held;
}

macro_rules! holders {
    ($($holder:ty),*) => {$(
        impl<T> Holder for $holder {
            type Held = T;
        }
    )*};
}

holders!(&&T, &mut &T, Box<&T>, Methods<T>);

/// A type on which the search for a selector ends. The macros give it one for each name, that returns a [`HostMethod`].
pub trait Unselected {}

impl<T: Owned> Unselected for T {}
impl<T> Unselected for [T] {}

/// No type has this.
#[diagnostic::on_unimplemented(
    message = "kernels cannot call this function of `{Self}`",
    label = "it has no `#[device]`",
    note = "if it is yours, put `#[device]` on its `impl`, and on its trait",
    note = "the manual lists those of the standard library that kernels have; none of them allocates or formats"
)]
pub trait DeviceMethod {}

/// What such a last resort returns in the place of a `Called`.
pub struct HostMethod<T: ?Sized, Erroneous>(PhantomData<Erroneous>, PhantomData<T>);

impl<T: ?Sized, Erroneous> HostMethod<T, Erroneous> {
    /// A gate that is always shut.
    pub fn selected(self) -> Erroneous
    where
        T: DeviceMethod,
    {
        super::gate::never_compiled()
    }
}

impl<R: ?Sized, A, O, P> Called<R, A, O, P> {
    /// The same gate, which is open for any other selector.
    pub fn selected(self) -> (Self,) {
        (self,)
    }
}

/// The receiver of `T`'s selectors, for a call by path.
pub struct Methods<T: ?Sized>(OnceCell<Box<T>>);

impl<T: Pointee + ?Sized> Deref for Methods<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_or_init(T::boxed)
    }
}

impl<T: Pointee + ?Sized> DerefMut for Methods<T> {
    fn deref_mut(&mut self) -> &mut T {
        let _: &T = self;
        self.0.get_mut().expect("dereferencing filled it")
    }
}

/// Gives each type its [`Methods`]. It is a trait so that `Vector::__methods()` can leave out the type's arguments as
/// `Vector::splat(x)` does.
pub trait Owner {
    fn __methods() -> Methods<Self> {
        Methods(OnceCell::new())
    }
}

impl<T: ?Sized> Owner for T {}

/// The receiver of the selectors for `Float::f(x)`. It does not dereference, so `T` can be inferred from the call.
pub struct AnyFloat<T>(pub(crate) PhantomData<T>);

// It is no `Holder`, or while `T` is open it would have the selectors of `f16` too.
impl<T: Float> EuclideanMethods<T> for AnyFloat<T> {}
impl<T: Float> FloatFunctions<T> for AnyFloat<T> {}
impl<T: Float> FloatMethods<T> for AnyFloat<T> {}
impl<T: Float> OrderMethods<T> for AnyFloat<T> {}
impl<T: Float> SignMethods<T> for AnyFloat<T> {}

/// The macros cannot tell whether `Float` in a path is vulp's trait or a type, so both have `__float_methods`.
pub trait NotFloat {
    fn __float_methods() -> Methods<Self> {
        Methods(OnceCell::new())
    }
}

implement!(NotFloat for i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

/// How a method takes `self`, or what its receiver is.
pub trait Mode {
    /// A `T` in this mode.
    type Of<T: ?Sized + 'static>: ?Sized;
}

/// A mode that a receiver can have.
pub trait ReceiverMode: Mode {
    /// A `D` in this mode.
    type Dummy<'a, D: 'a>;

    /// A reference points into `slot`.
    fn dummy<D>(value: D, slot: &mut Option<D>) -> Self::Dummy<'_, D>;
}

/// `self`.
pub struct ByValue;
/// `&self`.
pub struct ByReference;
/// `&mut self`.
pub struct ByMutable;

macro_rules! modes {
    ($($mode:ident: $of:ty, $dummy:ty, |$value:ident, $slot:tt| $make:expr;)*) => {$(
        impl Mode for $mode {
            type Of<T: ?Sized + 'static> = $of;
        }

        impl ReceiverMode for $mode {
            type Dummy<'a, D: 'a> = $dummy;

            fn dummy<D>($value: D, $slot: &mut Option<D>) -> Self::Dummy<'_, D> {
                $make
            }
        }
    )*};
}

modes! {
    ByValue: T, Box<D>, |value, _| Box::new(value);
    ByReference: &'static T, &'a D, |value, slot| slot.insert(value);
    ByMutable: &'static mut T, &'a mut D, |value, slot| slot.insert(value);
}

/// The search for a method, on a receiver that is a `T` in the mode `M`. It owns the dummy, once there is one.
pub struct Lookup<T: ?Sized, M>(Option<Box<T>>, PhantomData<M>);

/// Takes its `T` from the receiver.
pub fn lookup<T: ?Sized, M>(_: Val<T>) -> Lookup<T, M> {
    Lookup(None, PhantomData)
}

impl<T: Pointee + ?Sized, M: ReceiverMode> Lookup<T, M> {
    /// What to call a selector on. It may point into `slot`.
    pub fn dummy<'a, 'b>(&'a mut self, slot: &'b mut Option<&'a T>) -> M::Dummy<'b, &'a T> {
        M::dummy(&**self.0.insert(T::boxed()), slot)
    }
}

/// What that falls back on, as in the module `gate`.
pub trait NoDummy<T: ?Sized> {
    fn dummy<Erroneous>(&mut self, _slot: &mut Option<()>) -> Erroneous
    where
        T: Pointee,
    {
        super::gate::never_compiled()
    }
}

impl<T: ?Sized, M> NoDummy<T> for Lookup<T, M> {}

/// The search for a method on a receiver that may be a reference, and the place that the method is called on.
type Search<T, M> = (Lookup<T, M>, Val<T>);

impl<I: Iterate> Val<&'static mut I> {
    /// A reference to an iterator is an iterator itself, so Rust takes it as it is. This comes before the next two.
    pub fn start_search(self) -> Search<&'static mut I, ByValue> {
        (lookup(self), self)
    }
}

/// Starts that search on any other reference.
pub trait BorrowedReceiver<T: ?Sized, M> {
    #[track_caller]
    fn start_search(self) -> Search<T, M>;
}

macro_rules! borrowed_receivers {
    ($($reference:ty: $mode:ident),*) => {$(
        impl<T: ?Sized> BorrowedReceiver<T, $mode> for Val<$reference> {
            fn start_search(self) -> Search<T, $mode> {
                (Lookup(None, PhantomData), deref(self))
            }
        }
    )*};
}

borrowed_receivers!(&T: ByReference, &mut T: ByMutable);

impl<T: ?Sized> Val<T> {
    /// Starts it on what is known to be no reference.
    pub fn search_by_value(self) -> Search<T, ByValue> {
        (lookup(self), self)
    }
}

/// Starts it on what turns out to be none. It takes `&self`, which Rust tries last.
pub trait OtherReceiver<T: ?Sized> {
    fn start_search(&self) -> Search<T, ByValue>;
}

impl<T: ?Sized> OtherReceiver<T> for Val<T> {
    fn start_search(&self) -> Search<T, ByValue> {
        self.search_by_value()
    }
}

/// Rust's auto-ref: passes a receiver to a method whose `self` is an `As`.
pub trait Receiver<As> {
    /// The [`Mode`] of that.
    type Mode;

    /// A method that takes `&mut self` makes a temporary [`writable`](super::writable) itself. `#[device]` adds that.
    #[track_caller]
    fn pass(place: Val<Self>) -> Val<As>;
}

impl<T> Receiver<T> for T {
    type Mode = ByValue;

    fn pass(place: Val<T>) -> Val<T> {
        read(place)
    }
}

macro_rules! borrowing_receivers {
    ($($reference:ty, $slice:ty: $mode:ident;)*) => {$(
        borrowing_receivers!(@impl [T: ?Sized] T => $reference, $mode, |place| place);
        borrowing_receivers!(@impl [T: super::Value, const N: usize] [T; N] => $slice, $mode, |place| place);
        borrowing_receivers!(@impl [T: super::Value, const N: usize] Vector<T, N> => $slice, $mode, |place| Sequence::as_slice(place));
    )*};
    (@impl [$($parameters:tt)*] $from:ty => $to:ty, $mode:ident, |$place:ident| $pointee:expr) => {
        impl<$($parameters)*> Receiver<$to> for $from
        where
            Self: 'static,
        {
            type Mode = $mode;

            fn pass($place: Val<Self>) -> Val<$to> {
                refer($pointee).relabel()
            }
        }
    };
}

borrowing_receivers! {
    &'static T, &'static [T]: ByReference;
    &'static mut T, &'static mut [T]: ByMutable;
}

/// Reads or borrows `place`, whichever the method asks for. That is before its other arguments are evaluated.
///
/// `_mode` tells any index in the receiver how it is used.
#[track_caller]
pub fn receiver<T: Receiver<As> + ?Sized, As>(_mode: PhantomData<T::Mode>, place: Val<T>) -> Val<As> {
    T::pass(place)
}
