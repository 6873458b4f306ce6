//! Tests that run kernels, on whichever driver the environment selects, under `spirv-val` and the validation layer.

mod accuracy;
mod angles;
mod arithmetic;
mod barriers;
mod branch_runs;
mod buffers;
mod bundles;
mod cache;
mod checks;
mod common;
mod control_flow;
mod exact;
#[cfg(feature = "export")]
mod export;
mod failures;
mod fast_math;
mod float64;
mod float64_speed;
#[cfg(all(feature = "export", feature = "wgsl"))]
mod front_ends;
mod groups;
mod integer_ops;
mod language;
mod large_kernels;
mod launches;
mod local_arrays;
mod mlir;
mod native;
mod pointwise;
mod precompile;
mod probes;
mod random_programs;
mod rare_paths;
mod real_devices;
mod samples;
mod saved_kernels;
mod short_floats;
mod short_memory;
mod software_fma;
mod special;
mod subgroups;
mod subnormals;
mod updates;
mod vectors;
mod wide_access;
mod worst_errors;
