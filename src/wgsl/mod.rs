//! Compute shaders in WGSL, with vulp's math functions and driver workarounds. This needs the cargo feature `wgsl`.
//!
//! ```
//! use vulp::Device;
//! use vulp::wgsl::Module;
//!
//! let text = "
//!     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
//!
//!     @compute @workgroup_size(64)
//!     fn sines(@builtin(global_invocation_id) id: vec3u) {
//!         x[id.x] = sin(x[id.x]);
//!     }";
//! let sines = Module::parse(text, "sines.wgsl")?.kernel("sines")?;
//!
//! let gpu = Device::open()?;
//! let mut x = gpu.upload(&[0.0_f32, 1.0e6])?;
//! gpu.launch_groups([1, 1, 1], sines.call([(&mut x).into()])?)?;
//! assert!((x.to_vec()?[1] - 1.0e6_f32.sin()).abs() < 1e-6);
//! # Ok::<(), vulp::Error>(())
//! ```

mod module;

#[doc(inline)]
pub use vulp_wgsl::Binding;

pub use self::module::Module;
#[doc(no_inline)]
pub use crate::mlir::{Compiled, Kernel};
