//! The standard library's types and functions that kernels can use, in the kernel language.
//!
//! The host has the originals, so `#[library]` makes only twins. Each call's proof checks a twin's signature against
//! the original's. To add a method, write it in its type's `impl`; a slice's is also listed in the macros' `proof`.

mod intrinsics;
mod iterator;
mod slice;
mod types;

/// The twins of free functions, each under its own name. The macros' `call` lists them.
pub mod functions;

/// The traits that have the methods' selectors.
pub(crate) mod selectors {
    pub use super::iterator::{Adapters as _, Stepping as _};
    pub use super::slice::SliceMethods as _;
}
