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

// For the macros' output.
extern crate self as vulp;

// The groups are layers. No module uses one of a later group.

mod error;

mod cache;
mod library;
pub mod math;
pub mod pdl;
mod source;
mod targets;

mod kernel;

mod backend;

mod probe;

mod device;

mod buffer;

mod launch;

pub mod bundle;
mod compiled;
#[cfg(feature = "export")]
pub mod export;
mod map;
pub mod mlir;
mod operation;
pub mod pointwise;
mod recheck;
mod reproduce;
mod view;
pub mod vulkan;
#[cfg(feature = "wgsl")]
pub mod wgsl;

#[doc(hidden)]
pub use vulp_compiler::FAULT_NAMES as __FAULTS;
#[doc(hidden)]
pub use vulp_lang::on_device;
#[doc(hidden)]
pub use vulp_lang::on_device as __private;
pub use vulp_lang::prelude::{Float, device, erf, erfc, global_id, kernel, lgamma, rsqrt, tgamma};
pub use vulp_lang::{
    Complex, Data, Dual, Element, Matrix, Number, Real, RealConstants, Vector, atomic, global_id_2d, global_id_3d,
    grid_size, group, map, subgroup,
};
pub use vulp_probes::{ProbeExample, ProbeStatus, Verdict};

pub use crate::backend::{DeviceInfo, DeviceKind, UnreachableGpu, devices, unreachable_gpus};
pub use crate::buffer::{Buffer, Slice, SliceMut};
pub use crate::compiled::Compiled;
#[doc(hidden)]
pub use crate::device::Likeness as __Likeness;
pub use crate::device::{Device, DeviceOptions, Float64};
pub use crate::error::{Error, ErrorKind};
pub use crate::kernel::Definition;
#[doc(hidden)]
pub use crate::launch::Parameter as KernelParameter;
pub use crate::launch::{Argument, Call, Listing, Precompiling, Recorder, Recording};
pub use crate::library::Math;
#[doc(hidden)]
pub use crate::map::{
    Arguments as MapArguments, capture as __capture, gates as map_gates, map as __map, map_into as __map_into,
};
pub use crate::operation::Operation;
pub use crate::probe::{ProbeReport, ProbedDevice};
#[cfg(feature = "ndarray")]
pub use crate::view::DeviceArray;
pub use crate::view::{BufferView, BufferViewMut, OneMoreThan, View, ViewMut};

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

    pages!(groups kernels language math mlir pdl pointwise runtime shipping types views);
    #[cfg(feature = "wgsl")]
    pages!(wgsl);
}
