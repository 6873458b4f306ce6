//! Updates that many invocations may make to one element of a buffer or a shared array.
//!
//! Each returns what the element held before. None orders any other access to memory. On the host they are plain
//! updates.

use vulp_ir::Attr;
use vulp_ir::OpKind::{self, *};
use vulp_ir::eval::evaluate;

use crate::trace::{Val, by_type, deref, group};
use crate::types::{Data, implement};
use crate::{Float, Number, twin};

/// `f32`, `f64`, or an integer of 32 or 64 bits. Not every device has atomics of 64.
///
/// It cannot be implemented outside vulp.
#[diagnostic::on_unimplemented(
    message = "there are no atomics on `{Self}`",
    note = "they take numbers of 32 and 64 bits"
)]
pub trait Atomic: Number {}

/// The integers among those.
#[diagnostic::on_unimplemented(message = "this atomic takes an integer of 32 or 64 bits, not `{Self}`")]
pub trait AtomicInteger: Atomic {}

impl<T: Float> Atomic for T {}
implement!(Atomic for i32, u32, i64, u64, isize, usize);
implement!(AtomicInteger for i32, u32, i64, u64, isize, usize);

/// The update on the host. The IR's evaluator computes it, so it means what it does in a kernel.
fn update<T: Atomic>(element: &mut T, kind: OpKind, value: T) -> T {
    let mut operands = Vec::new();
    (*element, value).__flatten(&mut |bits| operands.push(bits));
    let new = evaluate(kind, &Attr::None, &operands, T::IR_TYPE, T::IR_TYPE).expect("the op is exact");
    std::mem::replace(element, T::__unflatten(&mut || new))
}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident $bound:ident: $float:ident $signed:ident $unsigned:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: $bound>(slice: &mut [T], index: usize, value: T) -> T {
            update(&mut slice[index], by_type::<T>($float, $signed, $unsigned), value)
        }

        twin!($name, <T: $bound>(slice: Val<&'static mut [T]>, index: Val<usize>, value: Val<T>) -> Val<T> {
            group::update(deref(slice), index, Some(by_type::<T>($float, $signed, $unsigned)), value)
        });
    )*};
}

updates! {
    /// Adds `value`. Integers wrap. Floats are added in no fixed order, so their sum may differ from run to run.
    add Atomic: AddF AddI AddI;
    /// Keeps the smaller. It skips a NaN, and puts −0 below +0.
    min Atomic: MinNumF MinSI MinUI;
    /// Keeps the larger, likewise.
    max Atomic: MaxNumF MaxSI MaxUI;
    /// Clears the bits that `value` lacks.
    and AtomicInteger: AndI AndI AndI;
    /// Sets the bits that `value` has.
    or AtomicInteger: OrI OrI OrI;
    /// Flips the bits that `value` has.
    xor AtomicInteger: XorI XorI XorI;
}

/// Stores `value`.
pub fn swap<T: Atomic>(slice: &mut [T], index: usize, value: T) -> T {
    std::mem::replace(&mut slice[index], value)
}

twin!(swap, <T: Atomic>(slice: Val<&'static mut [T]>, index: Val<usize>, value: Val<T>) -> Val<T> {
    group::update(deref(slice), index, None, value)
});

/// Stores `new` if the element equals `current`. It did if the result equals `current`.
pub fn compare_exchange<T: AtomicInteger>(slice: &mut [T], index: usize, current: T, new: T) -> T {
    let stored = if slice[index] == current { new } else { slice[index] };
    swap(slice, index, stored)
}

twin!(compare_exchange, <T: AtomicInteger>(slice: Val<&'static mut [T]>, index: Val<usize>, current: Val<T>, new: Val<T>) -> Val<T> {
    group::compare_exchange(deref(slice), index, current, new)
});
