//! Makes rustc show that a twin calls what the host calls.
//!
//! The twin chooses only among functions with `#[device]` and built-in ones. The host also sees all others, and may
//! prefer one. So each call comes with code that is never run, and that compiles only if the host does not:
//!
//! | The host might prefer | Ruled out by |
//! | --- | --- |
//! | Another function of the same path | [`SameFunction`], which compares the two functions' types |
//! | A method that takes `self` in a mode that Rust tries earlier | A *probe* in each such mode: see [`Earlier`] |
//! | A method of an array, to that of its slice | [`SliceProbe`] |
//! | An inherent method, to that of a `#[device]` trait | [`Marked`] |
//! | An inherent `clone` or `into` | [`witness`] |
//! | A trait's method, on a literal whose type is still open | [`Checks::number`] |

use std::marker::{PhantomData, PhantomPinned};

use super::{ByEither, ByMutable, ByReference, ByValue, Mode, Sequence, Subject, Val};
use crate::types::{Data, Number};

/// What a selector returns: the twin's result, and the types that the proof needs.
///
/// `A` is the tuple of the host's arguments, `O` the [`Origin`], and `P` a [`SameFunction`] if the function has a path.
pub struct Called<R: ?Sized, A, O, P = ()>(Val<R>, PhantomData<(A, O, P)>);

impl<R: ?Sized, A, O> Called<R, A, O> {
    pub fn new(result: Val<R>) -> Self {
        Self(result, PhantomData)
    }

    /// `result` is from the twin of `_original`, where the host calls `_host`.
    pub fn instead_of<H, F>(_host: H, _original: F, result: Val<R>) -> Called<R, A, O, SameFunction<H, F>> {
        Called(result, PhantomData)
    }
}

/// It is `Unpin` only if `H` and `F` are the same function.
///
/// A function's type has no name, so a selector can return this only as an `impl Sized`. Auto traits show through that.
pub struct SameFunction<H, F>(PhantomData<(H, F)>, PhantomPinned);

impl<H: IsTheFunction<F>, F> Unpin for SameFunction<H, F> {}

#[diagnostic::on_unimplemented(
    message = "the host calls a function here that has no `#[device]`",
    label = "a kernel would call another function of this name",
    note = "the host calls `{Self}`",
    note = "put `#[device]` on that function or its `impl`, or give the path of the other"
)]
pub trait IsTheFunction<F> {}

#[diagnostic::do_not_recommend]
impl<F> IsTheFunction<F> for F {}

/// The result of a call.
pub fn result<R: ?Sized, A, O, P: Unpin>(called: Called<R, A, O, P>) -> Val<R> {
    called.0
}

/// For two paths that must name one function.
pub fn same_function<F>(first: F, _second: F) -> F {
    first
}

/// What kind of function a selector stands for. Where a check does not apply, its type here is one that passes.
pub trait Origin {
    type Mode;
    type Mark;
    type Number;
    type Witness<W>;
    type Array: ?Sized;
    type Slice: ?Sized;
}

/// A function that no other beats, if none takes `self` in a mode before `M`. An inherent one is so.
pub struct Unbeaten<M>(PhantomData<M>);
/// A function of a `#[device]` trait.
pub struct OfTrait<M>(PhantomData<M>);
/// `Clone::clone` or `Into::into`.
pub struct OfPrelude<M>(PhantomData<M>);
/// An inherent method of the number `T`.
pub struct OfNumber<T>(PhantomData<T>);
/// A method of the slice of `S`. It does not take `self` in the mode `M`.
pub struct OfSlice<S: ?Sized, M>(PhantomData<(M, S)>);

macro_rules! origins {
    ($([$($parameters:tt)*] $origin:ty: $mode:ty, $mark:ty, $number:ty, $witness:ty, $array:ty, $slice:ty;)*) => {$(
        impl<$($parameters)*> Origin for $origin {
            type Mode = $mode;
            type Mark = $mark;
            type Number = $number;
            type Witness<W> = $witness;
            type Array = $array;
            type Slice = $slice;
        }
    )*};
}

origins! {
    [M] Unbeaten<M>: M, Unmarked, u8, (), Skip, Skip;
    [M] OfTrait<M>: M, Marked, u8, (), Skip, Skip;
    [M] OfPrelude<M>: M, Unmarked, u8, W, Skip, Skip;
    [T: Number] OfNumber<T>: ByValue, Unmarked, T, (), Skip, Skip;
    [S: Sequence + ?Sized, M: Mode] OfSlice<S, M>: Skip, Unmarked, u8, (), S::Whole, M::Of<[S::Item]>;
}

/// The host's call must be to a marked function.
///
/// No type tells an inherent method from a trait's that takes `self` the same way, but a lint can. `#[device]` marks each
/// function of a trait as deprecated at no set date, which only the lint `deprecated_in_future` reports, and that is off
/// by default. The proof `#[expect]`s it of the host's call.
pub struct Marked;

/// The host's call need not be to a marked function, so this meets the expectation itself.
pub struct Unmarked;

impl Marked {
    pub fn excuse(self) {}
}

impl Unmarked {
    #[deprecated(since = "TBD")]
    pub fn excuse(self) {}
}

/// The modes that Rust tries before `M`, for a receiver in this mode.
///
/// A probe is a call of the method's name on a value in such a mode, with a trait in scope that gives a method of that
/// name to each [`Probed`] type. Any other method there makes the call ambiguous, or gives it the wrong type.
pub trait Earlier<M> {
    type First: Mode;
    type Second: Mode;
}

macro_rules! earlier {
    ($($receiver:ident: $($mode:ident => $first:ident $second:ident),*;)*) => {$(
        earlier!(@one $receiver Skip Skip Skip);
        $(earlier!(@one $receiver $mode $first $second);)*
    )*};
    (@one $receiver:ident $mode:ident $first:ident $second:ident) => {
        impl Earlier<$mode> for $receiver {
            type First = $first;
            type Second = $second;
        }
    };
}

earlier! {
    ByValue: ByValue => Skip Skip, ByReference => ByValue Skip, ByMutable => ByValue ByReference;
    ByReference: ByReference => Skip Skip, ByValue => ByReference Skip, ByMutable => ByReference ByValue;
    ByMutable: ByMutable => Skip Skip, ByValue => ByMutable Skip, ByReference => ByMutable ByValue;
    ByEither: ByValue => ByReference ByMutable, ByReference => ByMutable ByValue, ByMutable => ByReference ByValue;
}

/// Where a probe in the mode `M` ends. For a reference, that is after the methods that borrow the reference itself.
pub trait Probed<M> {}

impl<T: Data> Probed<ByValue> for T {}
impl<T: ?Sized> Probed<ByReference> for &mut &T {}
impl<T: ?Sized> Probed<ByMutable> for &mut &mut T {}
impl Probed<Skip> for Skip {}

/// What a probe returns. An error shows its name.
pub struct NoMethodWithoutDeviceComesFirst;

/// Takes the place of a probe that is not needed. It implements as few traits as a type can.
pub struct Skip(PhantomData<*mut ()>);

impl Mode for Skip {
    type Of<T: ?Sized + 'static> = Skip;
}

macro_rules! probes {
    ($($visibility:vis fn $name:ident;)*) => {$(
        $visibility fn $name(self) -> NoMethodWithoutDeviceComesFirst {
            NoMethodWithoutDeviceComesFirst
        }
    )*};
}

// Every type has these from the prelude, which would make the probe ambiguous.
impl Skip {
    probes! { pub fn into; pub fn try_into; }
}

/// The probe for the methods of slices. It ends at the last place that Rust tries before those.
#[allow(clippy::wrong_self_convention, reason = "the names are those of slices' methods")]
pub trait SliceProbe: Sized {
    probes! { fn len; fn is_empty; fn swap; fn fill; fn copy_from_slice; fn iter; fn iter_mut; }
}

impl<T, const N: usize> SliceProbe for &mut [T; N] {}
impl<T> SliceProbe for &mut &[T] {}
impl<T> SliceProbe for &mut &mut [T] {}
impl SliceProbe for Skip {}

/// The values that a method call's proof is written with.
pub struct Checks<T: ?Sized + 'static, M: Mode + Earlier<O::Mode>, O: Origin> {
    pub owner: Box<T>,
    pub receiver: Box<M::Of<T>>,
    pub first_probe: Box<<M::First as Mode>::Of<T>>,
    pub second_probe: Box<<M::Second as Mode>::Of<T>>,
    /// On a literal whose type is still open, Rust sees no inherent method. Calling one on this shows that it does.
    pub number: O::Number,
}

fn never_called() -> ! {
    unreachable!("a proof is never run")
}

pub fn checks<T: ?Sized, M: Mode + Earlier<O::Mode>, R: ?Sized, A, O: Origin>(
    _: Subject<T, M>,
    _: &Called<R, A, O>,
) -> Checks<T, M, O> {
    never_called()
}

/// The arguments of the host's call, what takes its result, and the mark.
pub fn host_call<R, A, O: Origin, P>(_: &Called<R, A, O, P>) -> (A, fn(R), O::Mark) {
    never_called()
}

/// The receivers for [`SliceProbe`].
pub fn slice_probes<R: ?Sized, A, O: Origin>(_: &Called<R, A, O>) -> (Box<O::Array>, Box<O::Slice>) {
    never_called()
}

/// Stands for `sequence.iter()` or `sequence.iter_mut()`, which does not take `self` in the mode `M`.
pub fn iterated<M, S: ?Sized>(_sequence: Val<S>) -> Called<(), (), OfSlice<S, M>> {
    never_called()
}

/// The proof of a `clone` or an `into` imports its trait, denies `unused_imports`, and calls the method on this too.
///
/// That uses the import, unless this is a [`Bystander`]. Then only the host's call can, by being to the trait's method.
pub fn witness<R: ?Sized, A, O: Origin, W>(_: &Called<R, A, O>, _: W) -> O::Witness<W> {
    never_called()
}

pub struct Bystander;

#[allow(clippy::should_implement_trait, reason = "these are here to keep the traits from being used")]
impl Bystander {
    pub fn clone(self) {}
    pub fn into(self) {}
}

/// A supertrait of `Data`. A type parameter has no inherent methods, and gets those of its bounds without an import.
pub trait Parameter {
    fn __witness(&self) {}
}

impl<T: ?Sized> Parameter for T {}

/// What any other type gets instead, as [`Parameter`] is never in scope.
pub trait Concrete {
    fn __witness(&self) -> Bystander {
        Bystander
    }
}

impl<T: ?Sized> Concrete for T {}

/// With these imported by a glob, a macro of the same name from an outer scope is ambiguous unless it is the same one.
pub mod standard_macros {
    pub use std::cmp::PartialEq;
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, matches, print, println,
    };
}
