//! GPU compute kernels written in Rust, on any Vulkan device, with float64 math that you can trust.
//!
//! ```
//! use vulp::prelude::*;
//!
//! #[device]
//! fn envelope(t: f64, decay: f64) -> f64 {
//!     (-decay * t).exp()
//! }
//!
//! #[kernel]
//! fn damped_wave(t: &[f64], decay: f64, y: &mut [f64]) {
//!     let i = global_id();
//!     y[i] = envelope(t[i], decay) * t[i].sin();
//! }
//!
//! let gpu = Device::open()?;
//! let t = gpu.upload(&[0.0, 0.5, 1.0e3])?;
//! let mut y = gpu.zeros::<f64>(t.len())?;
//! gpu.launch(t.len(), damped_wave(&t, 0.25, &mut y))?;
//!
//! let on_the_host = envelope(0.5, 0.25) * 0.5_f64.sin();
//! assert!((y.to_vec()?[1] - on_the_host).abs() < 1e-15);
//! # Ok::<(), vulp::Error>(())
//! ```
//!
//! A kernel is compiled when it is first launched on a [`Device`], since only then are that device's features and
//! faults known. The result is cached on disk.

#![warn(missing_docs)]

mod backend;
mod buffer;
pub mod bundle;
mod cache;
mod call;
mod definition;
mod device;
mod error;
#[cfg(feature = "export")]
pub mod export;
mod float64;
mod info;
mod launch;
mod library;
mod listing;
mod loaded;
mod map;
pub mod math;
pub mod mlir;
mod operation;
mod options;
pub mod pdl;
pub mod pointwise;
mod probe;
mod recording;
mod signature;
mod slice;
mod tuning;
pub mod vulkan;
#[cfg(feature = "wgsl")]
pub mod wgsl;

#[doc(hidden)]
pub use vulp_lang::__private;
pub use vulp_lang::prelude::{Float, device, erf, erfc, global_id, kernel, lgamma, rsqrt, tgamma};
pub use vulp_lang::{
    Complex, Data, Element, Number, Vector, atomic, global_id_2d, global_id_3d, grid_size, group, map, subgroup,
};
pub use vulp_probes::{ProbeExample, ProbeStatus, Verdict};

pub use crate::buffer::Buffer;
pub use crate::call::Call;
pub use crate::definition::Definition;
pub use crate::device::Device;
pub use crate::error::{Error, ErrorKind};
pub use crate::float64::Float64;
pub use crate::info::{DeviceInfo, DeviceKind, devices};
pub use crate::library::Math;
pub use crate::listing::Listing;
#[doc(hidden)]
pub use crate::map::{Arguments as __Arguments, map as __map, map_into as __map_into};
pub use crate::operation::Operation;
pub use crate::options::DeviceOptions;
pub use crate::probe::{ProbeReport, ProbedDevice};
pub use crate::recording::{Recorder, Recording};
pub use crate::slice::{Slice, SliceMut};

/// What a program needs to write and launch kernels.
pub mod prelude {
    pub use vulp_lang::prelude::*;

    pub use crate::{Buffer, Device};
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// The manual's snippets run as tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}
        )*};
    }

    #[doc = include_str!("../README.md")]
    mod readme {}

    pages!(groups kernels language math mlir pdl pointwise runtime shipping types);
    #[cfg(feature = "wgsl")]
    pages!(wgsl);
}
