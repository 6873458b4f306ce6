//! Measures the error of vulp's math functions, on a device or on the host, against MPFR and CORE-MATH.
//!
//! ```
//! use vulp::{Device, Math};
//! use vulp_accuracy::{FloatType, Function, Inputs, Subject, measure};
//!
//! let gpu = Device::options().math(Math::Native).open()?;
//! let exp = Function::named("exp")[0];
//! let found = measure(Subject::Device(&gpu), exp, FloatType::F64, Inputs::Samples(1000), |_| ())?;
//! assert!(found.is_within_limit() && found.largest < 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod format;
mod functions;
mod inverses;
mod judge;
mod measurement;
mod patterns;
mod samples;
mod subject;
mod sweep;

pub use crate::format::FloatType;
pub use crate::functions::Function;
pub use crate::measurement::{Band, Case, Measurement};
pub use crate::subject::Subject;
pub use crate::sweep::{Error, Inputs, measure};
