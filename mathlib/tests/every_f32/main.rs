//! The `native` library's f32 functions against CORE-MATH and MPFR, bit for bit.
//!
//! It takes one f32 in 8,009, or all 2^32 with `VULP_TEST_STRIDE=1`. `scripts/every-f32.sh` does that in a build that
//! vectorises our side. `VULP_TEST_BITS` narrows the sweep to some ranges of bits.

mod devices;
#[path = "../common/normal.rs"]
mod normal;
mod references;
mod sweep;
mod through_f64;

// The paths in pairs: circular functions, and roots.
mod angles;

// Exponentials and logarithms.
mod exponentials;

// The error and gamma functions.
mod special;
