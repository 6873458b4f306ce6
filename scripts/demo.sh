#!/usr/bin/env bash
# Installs what vulp needs to run, builds it, and runs the demo.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_packages gcc libc6-dev libvulkan1 libclc-22 libllvm22
demo=(--release --locked --package vulp-examples --example kepler)
cargo build "${demo[@]}"
output=$(cargo run "${demo[@]}" --quiet 2>&1) && echo "$output" && exit
# vulp names this package where it finds no driver.
if [[ $output != *mesa-vulkan-drivers* ]]; then
    echo "$output" >&2
    exit 1
fi
echo "No Vulkan driver was found. Mesa's serve AMD and Intel GPUs, and include lavapipe, which runs on the CPU." >&2
install_packages mesa-vulkan-drivers
cargo run "${demo[@]}" --quiet
