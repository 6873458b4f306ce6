//! The error and gamma functions, and their relatives. Each is built on a table of [`pieces`].

#[allow(clippy::approx_constant)]
mod coefficients;
mod erf;
mod erfc;
mod erfinv;
mod lgamma;
mod linear;
mod pieces;
mod reflection;
mod tgamma;

pub use self::erf::{erf_at_edges, erf_in_pairs};
pub use self::erfc::{erfc_at_edges, erfc_in_pairs, normcdf_at_edges, normcdf_in_pairs};
pub use self::erfinv::{
    erfcinv_at_edges, erfcinv_in_pairs, erfinv_at_edges, erfinv_in_pairs, normcdfinv_at_edges, normcdfinv_in_pairs,
};
pub use self::lgamma::{lgamma_at_edges, lgamma_in_pairs};
pub use self::tgamma::{tgamma_at_edges, tgamma_in_pairs};
