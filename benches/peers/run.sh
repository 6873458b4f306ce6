#!/usr/bin/env bash
# Compares vulp with numba-vulkan on Mesa 22 and Mesa 26, or with --here on the device that vulp would pick.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/drivers.sh

python_environment "$TOOLS/peers" numba-vulkan==0.1.0
# The example is built with the tests' dependencies.
install_packages libmpfr-dev libgmp-dev
cargo build --release --locked --example vulp-side
compare=("$TOOLS/peers/bin/python" benches/peers/compare.py "${CARGO_TARGET_DIR:-target}/release/examples/vulp-side")

if [ "$*" = --here ]; then
    exec "${compare[@]}"
fi
install_mesa_22
install_mesa_26
status=0
for driver in "$MESA_22" "$MESA_26"; do
    on_driver "$driver" "${compare[@]}" || status=1
    echo
done
exit $status
