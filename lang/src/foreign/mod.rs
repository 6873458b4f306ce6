//! The twins of other crates' types, each behind the cargo feature of that crate's name.
//!
//! A function has a twin only if that gives the crate's own bits on every host. So none has one that uses the host's
//! math library, or whose order of operations depends on the host's SIMD.

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;

/// The traits that have the methods' selectors.
pub(crate) mod selectors {
    #[cfg(feature = "num-complex")]
    pub use super::complex::{ComplexConstructor as _, ComplexMethods as _};
    #[cfg(feature = "glam")]
    pub use super::glam::selectors::*;
}
