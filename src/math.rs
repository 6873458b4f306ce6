//! The `native` library by name. Each function gives the same bits on the host and in a kernel on any device,
//! whichever [library](crate::Math) that device uses for `x.sin()` and the like.
//!
//! An f64 result is within 1 ulp. An f32 result is correctly rounded.
//!
//! ```
//! use vulp::math;
//! use vulp::prelude::*;
//!
//! #[kernel]
//! fn quantiles(p: &mut [f64]) {
//!     p[global_id()] = math::normcdfinv(p[global_id()]);
//! }
//!
//! let gpu = Device::open()?;
//! let mut p = gpu.upload(&[0.975, 1e-300])?;
//! gpu.launch(2, quantiles(&mut p))?;
//! assert_eq!(p.to_vec()?, [0.975, 1e-300].map(math::normcdfinv));
//! # Ok::<(), vulp::Error>(())
//! ```

pub use vulp_mathlib::math::{
    acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, cospi, erf, erfc, erfcinv, erfinv, exp, exp2, exp10,
    expm1, frexp, hypot, ldexp, lgamma, log, log1p, log2, log10, nextafter, normcdf, normcdfinv, pow, remainder, rsqrt,
    sin, sincos, sinh, sinpi, tan, tanh, tgamma,
};
