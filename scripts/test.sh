#!/usr/bin/env bash
# Installs what the tests need, and runs them on Mesa 22, Mesa 26, Mesa 26 without FMA, and SwiftShader.
# `.config/nextest.toml` says which run where. It also compiles the examples and the ready-made kernels through RADV.
#
#   --quick       Runs most of them, on the system's lavapipe alone.
#   --all         Fails if it cannot get a driver or a tool. Otherwise it says so, and tests the rest.
#   --everywhere  The same, and runs each test on every driver that can take it.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/drivers.sh
source scripts/jobs.sh
source scripts/tools.sh

case "$*" in
    "" | --quick | --all | --everywhere) mode=$* ;;
    *) echo "usage: $0 [--quick | --all | --everywhere]" >&2 && exit 2 ;;
esac
export VULP_VALIDATE=1 VULP_CACHE_DIR=$TOOLS/cache
untested=()
# A nextest filter for the tests that cannot run here.
impossible="none()"

# Notes that $1 cannot be tested. $2 is the module of the tests that need it.
missing() {
    [ -z "$mode" ] || { echo "$mode was given, but this cannot be tested: $1" >&2 && exit 1; }
    untested+=("$1")
    [ $# = 1 ] || impossible+=" | test(/(^|::)$2::/)"
}

# Checks that a driver is what it is named for, by its version and its verdict on `fma.f64`.
is_driver() {
    local report
    report=$(on_driver "$1" "${CARGO_TARGET_DIR:-target}/debug/vulp" probe --device 0)
    grep -q "Mesa $2\." <<<"$report" && grep -Eq "^fma.f64 +$3" <<<"$report"
}

# `avx` would leave FMA on, on CPUs without AVX-512 at least.
without_fma() {
    GALLIUM_OVERRIDE_CPU_CAPS=sse4.1 "$@"
}

# Runs the profile $3 on the driver named $1, whose manifest is $2. $4 is a filter for further tests to leave out.
run_tests() {
    local profile=$3
    [ "$mode" != --everywhere ] || profile=default
    echo "== $1" >&2
    on_driver "$2" cargo nextest run --locked --workspace --profile "$profile" --run-ignored all \
        --status-level slow --filterset "not ($impossible | ${4:-none()})" || failed+=("$1")
}

install_build_tools
start_job "the build" cargo test --locked --workspace --no-run
install_mesa_22
install_packages vulkan-validationlayers spirv-tools glslang-tools mlir-22-tools llvm-22
install_nextest
if [ "$mode" = --quick ]; then
    finish_jobs
    on_driver "$MESA_22" cargo nextest run --locked --workspace --profile quick --status-level slow
    exit
fi
[ -d "${VULP_CORPUS:-}" ] || missing "other projects' MLIR and WGSL files, in the folder that VULP_CORPUS names" corpus
fetch_clspv || missing "libclc's build for Vulkan" needs_clspv
fetch_old_libclcs || missing "Debian's libclc-15 and libclc-19" needs_old_libclcs
fetch_swiftshader || missing "SwiftShader, a device without f64" needs_swiftshader
install_mesa_26 || missing "Mesa 26, with FMA or without"
finish_jobs

is_driver "$MESA_22" 22 wrong || missing "Mesa 22; this system's own lavapipe took its place" needs_llvm_15
if [ -f "$MESA_26" ]; then
    is_driver "$MESA_26" 26 ok || missing "a fused multiply-add, which this CPU lacks"
    without_fma is_driver "$MESA_26" 26 wrong || missing "Mesa 26 without FMA, which cannot be switched off on this CPU"
fi

failed=()
first=default
[ ! -f "$MESA_26" ] || first=first
# The tests of these run apart, to save each kernel that they launch as a GPU would get it.
shipped="package(vulp-kernels) | package(vulp-examples)"
saved=$TOOLS/saved-kernels
rm -rf "$saved"
run_tests "the system's lavapipe" "$MESA_22" "$first" "$shipped"
VULP_SAVE_KERNELS=$saved run_tests "the examples and the ready-made kernels" "$MESA_22" default "not ($shipped)"
echo "== RADV" >&2
scripts/spills.sh "$saved" || failed+=(RADV)
# nextest does not run these.
on_driver "$MESA_22" cargo test --locked --workspace --doc --no-fail-fast --quiet || failed+=("the manual's programs")
if [ -f "$MESA_26" ]; then
    run_tests "Mesa 26" "$MESA_26" driver
    without_fma run_tests "Mesa 26 without FMA" "$MESA_26" floats
fi
if [ -f "$VULP_TEST_SWIFTSHADER" ]; then
    # It has no 8-bit storage for the GLSL that RADV's figures are compared with.
    run_tests SwiftShader "$VULP_TEST_SWIFTSHADER" emulated \
        "test(/(^|::)needs_(f64|clspv)::/) | test(check::language::each_injected_fault) | package(vulp-radv)"
fi

for what in "${untested[@]}"; do echo "NOT TESTED: $what" >&2; done
for what in "${failed[@]}"; do echo "FAILED: $what" >&2; done
[ ${#failed[@]} = 0 ] && echo "All tests that ran passed." >&2
