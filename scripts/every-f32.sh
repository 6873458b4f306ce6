#!/usr/bin/env bash
# Checks the native library's f32 functions against CORE-MATH on all 2^32 arguments. Arguments go to the test harness.
# VULP_TEST_BITS=3f800000-3fffffff,… takes only those ranges of bits.
set -euo pipefail
cd "$(dirname "$0")/.."

# Inlined whole, the functions are vectorised.
export RUSTFLAGS="-Ctarget-cpu=native -Cllvm-args=-inline-threshold=10000 -Cllvm-args=-import-instr-limit=100000"
export CARGO_PROFILE_RELEASE_LTO=thin TARGET_CPU=native VULP_TEST_STRIDE=1
cargo test --release --locked --target-dir target/every-f32 -p vulp-mathlib --test every_f32 --test division -- --nocapture "$@"
