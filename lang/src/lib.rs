//! vulp's kernel language.
//!
//! `#[device]` and `#[kernel]` give a function a twin in which each value of type `T` is a [`Val<T>`](__private::Val).
//! Calling the twin builds IR. The macros rewrite only syntax; rustc infers the twin's types as it does the original's.
//!
//! `types` has the Rust types that buffers can hold, `trace` what twins call, and `library` the twins of the standard
//! library. `foreign` has those of other crates. The other modules are vulp's own library for kernels.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

extern crate self as vulp;

pub mod atomic;
mod complex;
mod dual;
#[doc(hidden)]
pub mod exact;
mod foreign;
mod functions;
pub mod group;
mod library;
mod matrix;
mod number;
mod real;
pub mod subgroup;
mod trace;
mod types;
mod vector;

pub use complex::Complex;
pub use dual::Dual;
pub use functions::{global_id_2d, global_id_3d, grid_size};
pub use matrix::Matrix;
pub use number::Number;
pub use real::{Real, RealConstants};
pub use trace::Float;
pub use types::{Data, Element};
pub use vector::Vector;
pub use vulp_macros::map;

/// What kernels are written with.
pub mod prelude {
    pub use vulp_macros::{device, kernel};

    pub use crate::Float;
    pub use crate::functions::{erf, erfc, global_id, lgamma, rsqrt, tgamma};
}

/// What the macros' output calls. rustc's notes show this name, as in "the trait `vulp::on_device::ops::Add`".
#[doc(hidden)]
pub mod on_device {
    pub use vulp_macros::library;

    pub use crate::__argument_text as argument_text;
    pub use crate::exact;
    pub use crate::functions::{float_op, native};
    pub use crate::library::functions as standard_functions;
    pub use crate::trace::*;
    pub use crate::types::{Data, Layout, Scalar, Shape, Storage, decode, decode_into, encode};
}

#[doc(hidden)]
pub use on_device as __private;
