//! PyTorch's pointwise operators as data, and expressions of them that run as one kernel.
//!
//! ```
//! use vulp::Device;
//! use vulp::pointwise::Expr;
//!
//! let gpu = Device::open()?;
//! let x = gpu.upload(&[-2.0_f32, 0.5, 9.0])?;
//! let bias = gpu.upload(&[1.0_f32; 3])?;
//! let mut y = gpu.zeros::<f32>(3)?;
//! let layer = (Expr::from(&x) * 2.0 + &bias).relu().clamp_max(6.0);
//! gpu.launch(y.len(), layer.call(&mut y)?)?;
//! assert_eq!(y.to_vec()?, [0.0, 2.0, 6.0]);
//! # Ok::<(), vulp::Error>(())
//! ```

// An `Expr` is a graph of nodes, whose types are checked as it is built. Its `call` flattens that to a `Plan`, whose hash
// finds the kernel. If there is none yet, `semantics` builds the IR of each of the plan's operators.
mod expression;
mod methods;
mod number;
mod operator;
mod plan;
mod semantics;

pub use expression::Expr;
pub use operator::{DivRounding, GeluApproximation, Operator};
