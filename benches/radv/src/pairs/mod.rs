//! Everyday kernels, each written three times with one algorithm and one layout of its data.
//!
//! vulp's side is plain Rust under `fast_math`, with its bounds checks. The GLSL has none, and gives its workgroups the
//! best shape. RADV counts a loop as a fixed number of rounds, so both sides have the same loops.
//!
//! The sizes are small, and no multiple of a workgroup's. Each buffer is as long as the launch, or shorter, just as at
//! full size, so the launch proves the same checks.

mod byte_filter;
mod dense_product;
mod n_body;
mod sparse_product;
mod stencil_2d;
mod stencil_3d;
mod transpose;
mod tree_walk;

use vulp::Device;

use crate::Result;
use crate::shader::Shader;

/// One kernel. Each function runs it on the same inputs, and gives its output.
pub struct Pair {
    pub name: &'static str,
    pub glsl: &'static str,
    pub in_vulp: fn(&Device) -> Result<Vec<f32>>,
    pub in_glsl: fn(&Shader) -> Result<Vec<f32>>,
    pub in_rust: fn() -> Vec<f32>,
}

/// Every pair.
pub const PAIRS: &[Pair] = &[
    stencil_2d::PAIR,
    stencil_3d::PAIR,
    sparse_product::PAIR,
    dense_product::PAIR,
    n_body::PAIR,
    tree_walk::PAIR,
    transpose::PAIR,
    byte_filter::PAIR,
];

/// Numbers between 0 and 1, which only their count decides.
fn seeded(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.f32()).collect()
}
