//! Makes rustc show that a twin calls what the host calls.
//!
//! The twin chooses only among functions with `#[device]` and built-in ones. The host also sees all others, and may
//! prefer one. So each call comes with a *proof*: code that is never run, and compiles only if the host does not.
//!
//! | The host might prefer | Ruled out by |
//! | --- | --- |
//! | Another function of the same path | [`SameFunction`], which compares the two functions' types |
//! | A method that takes `self` in a [`Mode`] that Rust tries earlier | A *decoy* in each such mode: see [`Earlier`] |
//! | A method of an array, to that of its slice | [`HasSliceDecoy`] |
//! | An inherent method, to that of a `#[device]` trait | [`Marked`] |
//! | An inherent `clone`, `into`, `cmp` or the like | [`witness`] |
//! | A trait's method, on a literal whose type is still open | [`ProofValues::number`] |

use std::marker::{PhantomData, PhantomPinned};

use super::{ByMutable, ByReference, ByValue, Lookup, Mode, Owned, Reference, Sequence, Val};
use crate::types::Number;

/// What a selector returns: the twin's result, and the types that the proof needs.
///
/// `A` says what the host's call [must return](Accepts), `O` is the [`Origin`], and `P` a [`SameFunction`] if the
/// function has a path.
pub struct Called<R: ?Sized, A, O, P = ()>(Val<R>, PhantomData<(A, O, P)>);

impl<R: ?Sized, A, O> Called<R, A, O> {
    /// For a call that needs no [`SameFunction`].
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

/// Holds only of a type and itself. It is a trait of its own for the sake of its message.
#[diagnostic::on_unimplemented(
    message = "the host calls a function here that has no `#[device]`",
    label = "a kernel would call another function of this name",
    note = "the host calls `{Self}`",
    note = "put `#[device]` on that function or its `impl`, or give the path of the other"
)]
pub trait IsTheFunction<F> {}

#[diagnostic::do_not_recommend]
impl<F> IsTheFunction<F> for F {}

impl<R: ?Sized, A, O, P> Called<R, A, O, P> {
    /// The result of the call. The bound on `P` is the check of a [`SameFunction`].
    pub fn result(self) -> Val<R>
    where
        P: Unpin,
    {
        self.0
    }
}

/// For two paths that must name one function.
pub fn same_function<F>(first: F, _second: F) -> F {
    first
}

/// What kind of function a selector stands for. Where a check does not apply, its type here is one that passes.
pub trait Origin {
    /// How it takes `self`.
    type Mode;
    /// [`Marked`] or [`Unmarked`].
    type Mark;
    /// The type of [`ProofValues::number`].
    type Number;
    /// What [`witness`] returns.
    type Witness<W>;
}

/// A function that Rust prefers to any other that takes `self` in its mode `M`, as it does an inherent one.
pub struct Preferred<M>(PhantomData<M>);
/// A function of a `#[device]` trait.
pub struct OfTrait<M>(PhantomData<M>);
/// A method of `Clone`, `Into`, `PartialOrd` or `Ord`.
pub struct OfPrelude<M>(PhantomData<M>);
/// An inherent method of the number `T`.
pub struct OfNumber<T>(PhantomData<T>);
/// A method of slices.
pub struct OfSlice<M>(PhantomData<M>);
/// A method of `Iterator`. No iterator that kernels have has another of the same name.
pub struct OfIterator<M>(PhantomData<M>);

macro_rules! origins {
    ($([$($parameters:tt)*] $origin:ty: $mode:ty, $mark:ty, $number:ty, $witness:ty;)*) => {$(
        impl<$($parameters)*> Origin for $origin {
            type Mode = $mode;
            type Mark = $mark;
            type Number = $number;
            type Witness<W> = $witness;
        }
    )*};
}

origins! {
    [M] Preferred<M>: M, Unmarked, u8, ();
    [M] OfTrait<M>: M, Marked, u8, ();
    [M] OfPrelude<M>: M, Unmarked, u8, W;
    [T: Number] OfNumber<T>: ByValue, Unmarked, T, ();
    [M] OfSlice<M>: Skip, Unmarked, u8, ();
    [M] OfIterator<M>: Skip, Unmarked, u8, ();
}

/// For an [`Origin`] and a receiver of type `T`, what the two [decoys for slices](HasSliceDecoy) are called on.
pub trait SliceDecoys<T: ?Sized> {
    /// The array.
    type Array: ?Sized;
    /// The kind of reference to the slice that the method does not take.
    type Slice: ?Sized;
}

macro_rules! slice_decoys {
    ($([$($parameters:tt)*] $origin:ty: $array:ty, $slice:ty;)*) => {$(
        impl<$($parameters)*> SliceDecoys<T> for $origin {
            type Array = $array;
            type Slice = $slice;
        }
    )*};
}

slice_decoys! {
    [T: ?Sized, M] Preferred<M>: Skip, Skip;
    [T: ?Sized, M] OfTrait<M>: Skip, Skip;
    [T: ?Sized, M] OfPrelude<M>: Skip, Skip;
    [T: ?Sized, M] OfNumber<M>: Skip, Skip;
    [T: ?Sized, M] OfIterator<M>: Skip, Skip;
    [T: Sequence + ?Sized] OfSlice<ByReference>: T::Whole, &'static mut [T::Item];
    [T: Sequence + ?Sized] OfSlice<ByMutable>: T::Whole, &'static [T::Item];
}

/// The host's call must be to a marked function.
///
/// No type tells an inherent method from a trait's that takes `self` the same way, but a lint can. `#[device]` marks
/// each function of a trait as deprecated at no set date, which only the lint `deprecated_in_future` reports, and that
/// is off by default. The proof `#[expect]`s it of the host's call.
pub struct Marked;

/// The host's call need not be to a marked function, so this meets the expectation itself.
pub struct Unmarked;

impl Marked {
    /// Leaves that to the host's call.
    pub fn meet_expectation(self) {}
}

impl Unmarked {
    #[deprecated(since = "TBD")]
    pub fn meet_expectation(self) {}
}

/// For a receiver in the mode `Self`, the modes that Rust tries before `M`. [`Skip`] fills in where there are fewer.
///
/// To show that the host has no method in such a mode, the proof calls the method's name on a value in that mode. A
/// trait in scope gives each [`HasDecoy`] type a *decoy*, a method of that name. Any real method that is found no later
/// makes the call ambiguous, or gives it the wrong type.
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

// Each row is a receiver, then each mode that a method may have, with the two before it.
earlier! {
    ByValue: ByValue => Skip Skip, ByReference => ByValue Skip, ByMutable => ByValue ByReference;
    ByReference: ByReference => Skip Skip, ByValue => ByReference Skip, ByMutable => ByReference ByValue;
    ByMutable: ByMutable => Skip Skip, ByValue => ByMutable Skip, ByReference => ByMutable ByValue;
}

/// The `self` of the decoy for the mode `M`. For a reference, Rust finds it after the methods that borrow the
/// reference itself.
pub trait HasDecoy<M> {}

impl<T: Owned> HasDecoy<ByValue> for T {}
impl<T: ?Sized> HasDecoy<ByReference> for &mut &T {}
impl<T: ?Sized> HasDecoy<ByMutable> for &mut &mut T {}
impl HasDecoy<Skip> for Skip {}

/// The receiver of the decoy for a shared reference to a reference, whose outer one the search for a selector skips.
pub trait OuterDecoy<R> {
    fn outer_decoy(self) -> Box<R>;
}

impl<R: Reference> OuterDecoy<&'static R> for Val<&'static R> {
    fn outer_decoy(self) -> Box<&'static R> {
        never_called()
    }
}

/// The same for any other receiver. It takes `&self`, which Rust tries later.
pub trait NoOuterDecoy {
    fn outer_decoy(&self) -> Box<Skip> {
        never_called()
    }
}

impl<T: ?Sized> NoOuterDecoy for Val<T> {}

/// What a decoy returns.
pub struct Decoy;

/// Holds only of that.
#[diagnostic::on_unimplemented(
    message = "the host calls a method here that has no `#[device]`",
    label = "a kernel would call another method of this name",
    note = "put `#[device]` on the host's method's `impl` and trait, or give the path of the other"
)]
pub trait IsTheKernelsMethod {}

#[diagnostic::do_not_recommend]
impl IsTheKernelsMethod for Decoy {}

/// Takes the result of a call that must have gone to a decoy.
pub fn same_method(_: impl IsTheKernelsMethod) {}

/// The receiver of a decoy call that is not needed. It implements as few traits as a type can.
pub struct Skip(PhantomData<*mut ()>);

impl Mode for Skip {
    type Of<T: ?Sized + 'static> = Skip;
}

macro_rules! decoys {
    ($($visibility:vis fn $name:ident;)*) => {$(
        $visibility fn $name(self) -> Decoy {
            Decoy
        }
    )*};
}

// Every type has these from the prelude, which would make the call ambiguous.
impl Skip {
    decoys! { pub fn into; pub fn try_into; }
}

/// The `self` of the decoy for a method of slices: the last receiver that Rust tries before the slice.
pub trait HasSliceDecoy {}

impl<T, const N: usize> HasSliceDecoy for &mut [T; N] {}
impl<T> HasSliceDecoy for &mut &[T] {}
impl<T> HasSliceDecoy for &mut &mut [T] {}
impl HasSliceDecoy for Skip {}

/// The values that a method call's proof is written with.
pub struct ProofValues<T: ?Sized + 'static, M: Mode + Earlier<O::Mode>, O: Origin> {
    /// The receiver, without its reference.
    pub owner: Box<T>,
    /// The receiver as the host has it.
    pub receiver: Box<M::Of<T>>,
    /// The receiver in the two [`Earlier`] modes.
    pub first_decoy: Box<<M::First as Mode>::Of<T>>,
    pub second_decoy: Box<<M::Second as Mode>::Of<T>>,
    /// On a literal whose type is still open, Rust sees no inherent method. The proof calls one on this,
    /// which compiles only if the type is known.
    pub number: O::Number,
}

fn never_called() -> ! {
    unreachable!("a proof is never run")
}

impl<R: ?Sized, A, O: Origin> Called<R, A, O> {
    /// For the method that `Lookup` found. It is a method so that a call which has an error gets no more from its proof.
    pub fn proof_values<T: ?Sized, M: Mode + Earlier<O::Mode>>(&self, _: Lookup<T, M>) -> ProofValues<T, M, O> {
        never_called()
    }
}

/// Holds if a call whose twin gives an `R` may give the host an `H`. For `()`, those are the same.
pub trait Accepts<R, H> {}

impl<R> Accepts<R, R> for () {}

/// The function returns an `impl Trait`, which is another type than its twin's.
pub struct Unnamed;

impl<R, H> Accepts<R, H> for Unnamed {}

/// Takes what the host's call returns.
pub fn accept<R, A: Accepts<R, H>, O, P, H>(_: &Called<R, A, O, P>, _result: H) {}

/// The mark that the host's call must meet.
pub fn mark_of<R, A, O: Origin, P>(_: &Called<R, A, O, P>) -> O::Mark {
    never_called()
}

/// The receivers of the decoys for slices.
pub fn slice_decoys<T: ?Sized, R, A, O: SliceDecoys<T>>(_: &T, _: &Called<R, A, O>) -> (Box<O::Array>, Box<O::Slice>) {
    never_called()
}

/// For the proof that a `clone`, a `cmp` or the like is the prelude's.
///
/// The proof imports the trait and denies `unused_imports`, so it compiles only if something calls the trait's method.
/// On a concrete type, that must be the host's call. A type parameter has no inherent methods, but gets those of its
/// bounds without an import. So the proof also calls the method on this value, which is a [`NoTraits`] where the host's
/// call must use the import, and otherwise a `()`, which uses it.
pub fn witness<R: ?Sized, A, O: Origin, W>(_: &Called<R, A, O>, _: W) -> O::Witness<W> {
    never_called()
}

/// Has those methods itself, so they use no import.
pub struct NoTraits;

#[allow(clippy::should_implement_trait, reason = "these are here to keep the traits from being used")]
impl NoTraits {
    pub fn clone(self) {}
    pub fn into(self) {}
    pub fn cmp(self, _: &()) {}
    pub fn partial_cmp(self, _: &()) {}
    pub fn min(self, (): ()) {}
    pub fn max(self, (): ()) {}
    pub fn clamp(self, (): (), (): ()) {}
}

/// For what `__witness` returns, the receiver of the first decoy of a prelude's method that takes `&self`.
///
/// A slice cannot be taken by value. A type parameter is not known to be [`Owned`], and so has no decoy.
pub trait FirstDecoy<D: ?Sized> {
    type Receiver;
}

impl<D: ?Sized> FirstDecoy<D> for () {
    type Receiver = Skip;
}

impl<D> FirstDecoy<D> for NoTraits {
    type Receiver = D;
}

impl<T> FirstDecoy<[T]> for NoTraits {
    type Receiver = Skip;
}

/// That receiver, where other methods have a `D`.
pub fn first_decoy<W: FirstDecoy<D>, D: ?Sized>(_: W, _: &D) -> Box<W::Receiver> {
    never_called()
}

/// The `__witness` of any type but a type parameter, which gets that of `Parameter`.
pub trait Concrete {
    fn __witness(&self) -> NoTraits {
        NoTraits
    }
}

impl<T: ?Sized> Concrete for T {}

/// With these imported by a glob, a macro of the same name from an outer scope is ambiguous unless it is the same one.
pub mod standard_macros {
    pub use std::cmp::{Ord, PartialEq, PartialOrd};
    pub use std::{
        assert, assert_eq, assert_ne, cfg, dbg, debug_assert, debug_assert_eq, debug_assert_ne, eprint, eprintln,
        matches, print, println,
    };
}
