//! Ready-made kernels.
//!
//! Most are functions that take the device and queue their own launches. They return an error if a launch does, or if a
//! buffer has the wrong length. [`copy`], [`saxpy`] and those of [`random`] are plain kernels: launch one with the
//! length of its output.
//!
//! ```
//! use vulp::Device;
//!
//! let gpu = Device::open()?;
//! let x = gpu.upload(&[1.0, 2.0])?;
//! let mut y = gpu.upload(&[10.0, 20.0])?;
//! gpu.launch(y.len(), vulp_kernels::saxpy(3.0, &x, &mut y))?;
//! assert_eq!(y.to_vec()?, [13.0, 26.0]);
//! assert_eq!(vulp_kernels::dot(&gpu, &x, &y)?, 65.0);
//! # Ok::<(), vulp::Error>(())
//! ```

#![warn(missing_docs)]

mod accumulator;
mod histogram;
mod layer_norm;
mod matmul;
pub mod random;
mod reduce;
mod scan;
mod shape;
mod softmax;
mod sort;
mod transpose;
mod tree;

use vulp::Element;
use vulp::prelude::*;

pub use crate::histogram::histogram;
pub use crate::layer_norm::layer_norm;
pub use crate::matmul::matmul;
pub use crate::reduce::{argmax, argmin, dot, max, min, sum};
pub use crate::scan::{exclusive_scan, inclusive_scan};
pub use crate::softmax::softmax;
pub use crate::sort::{SortKey, sort, sort_by_key};
pub use crate::transpose::transpose;

type Result<T> = std::result::Result<T, vulp::Error>;

/// `to[i] = from[i]`.
#[kernel]
pub fn copy<T: Element>(from: &[T], to: &mut [T]) {
    let i = global_id();
    to[i] = from[i];
}

/// `y[i] = a * x[i] + y[i]`, with the product rounded before it is added.
#[kernel]
pub fn saxpy<T: Float>(a: T, x: &[T], y: &mut [T]) {
    let i = global_id();
    y[i] += a * x[i];
}
