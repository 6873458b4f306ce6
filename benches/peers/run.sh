#!/usr/bin/env bash
# Compares vulp with its peers on Mesa 22 and Mesa 26, or with --here on the device that vulp would pick.
# Further arguments go to compare/main.py.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/drivers.sh

packages=(numba-vulkan==0.1.0)
if [ "${1:-}" = --here ] && command -v nvidia-smi >/dev/null; then
    packages+=("cupy-cuda12x[ctk]")
fi
python_environment "$TOOLS/peers" "${packages[@]}"
# The example is built with the tests' dependencies.
install_build_tools
install_packages glslang-tools
cargo build --release --locked --example vulp-side
for peer in wgpu cubecl; do
    cargo build --release --locked --manifest-path benches/peers/$peer/Cargo.toml --target-dir target/peers
done
compare=("$TOOLS/peers/bin/python" benches/peers/compare/main.py --peers target/peers/release
    --vulp "${CARGO_TARGET_DIR:-target}/release/examples/vulp-side")

if [ "${1:-}" = --here ]; then
    exec "${compare[@]}" "${@:2}"
fi
install_mesa_22
install_mesa_26
for driver in "$MESA_22" "$MESA_26"; do
    on_driver "$driver" "${compare[@]}" "$@"
    echo
done
