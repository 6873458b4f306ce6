//! MLIR text: reading it, running passes on it, launching its functions and compiling them to SPIR-V.
//!
//! ```
//! use vulp::Device;
//! use vulp::mlir::Module;
//!
//! let text = "
//!     func.func @scaled_sine(%x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
//!       %sine = math.sin %x : tensor<?xf64>
//!       %product = arith.mulf %sine, %y : tensor<?xf64>
//!       return %product : tensor<?xf64>
//!     }";
//! let kernel = Module::parse(text, "scaled_sine.mlir")?.kernel("scaled_sine")?;
//!
//! let gpu = Device::open()?;
//! let (x, y) = (gpu.upload(&[0.0, 1.0e22])?, gpu.upload(&[1.0, 2.0])?);
//! let mut products = gpu.zeros::<f64>(2)?;
//! gpu.launch(2, kernel.call([(&x).into(), (&y).into(), (&mut products).into()])?)?;
//! assert!((products.to_vec()?[1] - 2.0 * 1.0e22_f64.sin()).abs() < 1e-15);
//! # Ok::<(), vulp::Error>(())
//! ```

mod array;
mod instance;
mod kernel;
mod module;
mod rules;
mod run;

pub use self::array::{Array, NumberType};
pub use self::kernel::{Grid, Kernel, Parameter};
pub use self::module::{Module, Pass, Printed};
#[doc(no_inline)]
pub use crate::{Argument, Compiled};
