//! Tests that run kernels, on whichever driver the environment selects, under `spirv-val` and the validation layer.

mod accuracy;
mod arithmetic;
mod buffers;
mod cache;
mod common;
mod control_flow;
mod exact;
mod failures;
mod float64;
mod groups;
mod integer_ops;
mod language;
mod launches;
mod mlir;
mod native;
mod printing;
mod probes;
mod races;
mod random_programs;
mod rules;
mod samples;
mod short_floats;
mod subgroups;
