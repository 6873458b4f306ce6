#!/usr/bin/env bash
# Builds and runs the README's program in a crate outside the checkout, which takes the last commit by its git URL.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/drivers.sh
install_mesa_22

crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT
mkdir "$crate/src"
cat >"$crate/Cargo.toml" <<MANIFEST
[package]
name = "dependent"
edition = "2021"

[dependencies]
vulp = { git = "file://$PWD", rev = "$(git rev-parse HEAD)" }
MANIFEST
# The versions that the project is tested with.
cp Cargo.lock "$crate"
{
    echo '#![forbid(unsafe_code)] #![deny(warnings)]'
    awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' README.md
} >"$crate/src/main.rs"

cd "$crate"
export CARGO_TARGET_DIR=$crate/target
# A build that looked for LLVM would fail here.
LLVM_SYS_221_PREFIX=$crate/no-llvm cargo build --quiet
if ldd target/debug/dependent | grep -Ei 'llvm|vulkan'; then
    echo "The program must load these at run time, and not link them." >&2
    exit 1
fi
printed=$(VULP_CACHE_DIR=$crate/cache on_driver "$MESA_22" target/debug/dependent)
echo "$printed"
# From mpmath: exp(-t / 4) sin t at 0, 0.5 and 1000.
[[ $printed == "[0.0, 0.42309155283816"*", 2.2070987790192"*"e-109]" ]]
