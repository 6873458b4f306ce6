//! The standard library's types and functions that kernels can use, in the kernel language.
//!
//! The host has the originals, so `#[library]` makes only twins. Each call's proof checks a twin's signature against
//! the original's. To add a method, write it in its type's `impl`; a slice's is also listed in the macros' `proof`.

mod array;
mod bytes;
mod consumers;
mod float;
mod integer;
mod intrinsics;
mod iterator;
mod option;
mod ordering;
mod range;
mod result;
mod slice;
mod sorting;
mod types;

/// The twins of free functions, each under its own name. The macros' `call` lists them.
pub mod functions;

/// The traits that have the methods' selectors.
pub(crate) mod selectors {
    pub use super::array::ArrayMethods as _;
    pub use super::bytes::ByteMethods as _;
    pub use super::consumers::{Comparisons as _, Folds as _, Searches as _};
    pub use super::float::FloatBits as _;
    pub use super::integer::{Arithmetic as _, BitMethods as _, OfSigned as _, OfUnsigned as _, Roots as _};
    pub use super::iterator::{
        Adapters as _, MutableRemainder as _, Peeking as _, PeekingThrough as _, Remainder as _, Stepping as _,
    };
    pub use super::option::{
        OptionMethods as _, OptionOfMutable as _, OptionOfOption as _, OptionOfPair as _, OptionOfReference as _,
        OptionOfResult as _,
    };
    pub use super::ordering::{BoolMethods as _, DoubleOrder as _, OrderingMethods as _, SingleOrder as _};
    pub use super::range::{OfFrom as _, OfInclusive as _, OfRange as _, OfTo as _, OfToInclusive as _};
    pub use super::result::{
        ResultMethods as _, ResultOfMutable as _, ResultOfOption as _, ResultOfReference as _, ResultOfResult as _,
    };
    pub use super::slice::{SliceMethods as _, SliceParts as _, SliceUpdates as _};
    pub use super::sorting::{Searching as _, Sorting as _};
}
