//! Tests that run kernels, on whichever driver the environment selects, under `spirv-val` and the validation layer.

mod accuracy;
mod common;
mod samples;
