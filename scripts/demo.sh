#!/usr/bin/env bash
# Installs what vulp needs to run, builds it, and runs the demo.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_packages gcc libc6-dev libvulkan1 libclc-22 libllvm22 libmpfr-dev
cargo=(--release --locked --features vulp-cli/system-mpfr)
cargo build "${cargo[@]}"
if ! cargo run "${cargo[@]}" --quiet --bin vulp -- devices >/dev/null 2>&1; then
    echo "No Vulkan driver was found. Mesa's serve AMD and Intel GPUs, and include lavapipe, which runs on the CPU." >&2
    install_packages mesa-vulkan-drivers
fi
cargo run "${cargo[@]}" --example kepler
