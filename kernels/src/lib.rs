//! Ready-made kernels. They use only what `vulp` offers to every program.
//!
//! Each handles one element in each invocation, so launch it with the length of its output.
//!
//! ```
//! use vulp::Device;
//!
//! let gpu = Device::open()?;
//! let (x, mut y) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[10.0, 20.0])?);
//! gpu.launch(y.len(), vulp_kernels::saxpy(3.0, &x, &mut y))?;
//! assert_eq!(y.to_vec()?, [13.0, 26.0]);
//! # Ok::<(), vulp::Error>(())
//! ```

#![warn(missing_docs)]

use vulp::Element;
use vulp::prelude::*;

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
