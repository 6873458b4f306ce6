#!/usr/bin/env bash
# Builds the README's program, and the same under wgpu and CubeCL, from cold and again after its kernel is edited.
set -euo pipefail
cd "$(dirname "$0")/../../.."
crates=$(mktemp -d)
trap 'rm -rf "$crates"' EXIT
TIMEFORMAT='%1R s'

# Takes a name, a lock file and the lines of the dependencies. The program is on standard input.
measure() (
    mkdir -p "$crates/$1/src" && cp "$2" "$crates/$1" && cd "$crates/$1"
    cat >src/main.rs
    printf '%s\n' '[package]' 'name = "hello"' 'edition = "2024"' '[dependencies]' "${@:3}" >Cargo.toml
    export CARGO_TARGET_DIR=$PWD/target
    cargo fetch --quiet
    count=$(cargo tree --edges normal,build --prefix none | cut -d' ' -f1,2 | sort -u | grep -vc '^hello ')
    cold=$({ time cargo build --quiet; } 2>&1)
    sed -i 's/\(t\[[^]]*\]\)\.sin()/\1.cos()/; s/sin(t/cos(t/' src/main.rs
    again=$({ time cargo build --quiet; } 2>&1)
    echo "$1: $count crates, $cold from cold, $again after an edit. It prints $(target/debug/hello)"
)

awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' README.md |
    measure vulp Cargo.lock "vulp.path = '$PWD'"
measure wgpu benches/peers/wgpu/Cargo.lock "$(grep -E '^(wgpu|pollster) ' benches/peers/wgpu/Cargo.toml)" <benches/peers/builds/wgpu.rs
measure CubeCL benches/peers/cubecl/Cargo.lock "$(grep '^cubecl ' benches/peers/cubecl/Cargo.toml)" <benches/peers/builds/cubecl.rs
