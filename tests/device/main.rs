//! Tests that run kernels, on whichever driver the environment selects, under `spirv-val` and the validation layer.

mod accuracy;
mod arithmetic;
mod barriers;
mod buffers;
mod bundles;
mod cache;
mod common;
mod control_flow;
mod exact;
#[cfg(feature = "export")]
mod export;
mod failures;
mod float64;
mod groups;
mod integer_ops;
mod iteration;
mod language;
mod launches;
mod map;
mod matching;
mod mlir;
mod native;
mod pointwise;
mod printing;
mod probes;
mod races;
mod random_programs;
mod rules;
mod samples;
mod short_floats;
mod structs;
mod subgroups;
mod traits;
mod updates;
mod vectors;
mod wide_access;
