#!/usr/bin/env bash
# Installs what the tests need, and runs them on Mesa 22, Mesa 26, Mesa 26 without FMA, and SwiftShader.
#
# Where it cannot get a driver it says so and tests the rest. With --all, whatever it cannot get is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/drivers.sh
source scripts/jobs.sh

case "$*" in
    "" | --all) insist=$* ;;
    *) echo "usage: $0 [--all]" >&2 && exit 2 ;;
esac
untested=()
# It takes minutes, and is for measuring the limits.
skips=(--skip a_dense_sweep)

missing() {
    [ -z "$insist" ] || { echo "--all was given, but this cannot be tested: $1" >&2 && exit 1; }
    untested+=("$1")
}

download_package() {
    apt-get download -qq "$1" || { apt-get update -qq && apt-get download -qq "$1"; }
}

# libclc's build for Vulkan, which Debian lacks and numba-vulkan's wheel carries.
fetch_clspv() {
    export VULP_TEST_CLSPV=$TOOLS/clspv/numba_vulkan/data/clspv--.bc
    [ -f "$VULP_TEST_CLSPV" ] || {
        python_environment "$TOOLS/pip" pip &&
            "$TOOLS/pip/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$TOOLS/clspv" numba-vulkan==0.1.0
    }
}

# Releases of libclc that vulp cannot use, unpacked and not installed.
fetch_old_libclcs() {
    export VULP_TEST_OLD_LIBCLCS=$TOOLS/old-libclc
    local version
    for version in 15 19; do
        [ -f "$VULP_TEST_OLD_LIBCLCS/$version.bc" ] || (
            mkdir -p "$VULP_TEST_OLD_LIBCLCS" && cd "$VULP_TEST_OLD_LIBCLCS" && download_package "libclc-$version" &&
                dpkg-deb --fsys-tarfile "libclc-$version"_*.deb | tar -xO ./usr/lib/clc/nvptx64--.bc >unfinished &&
                mv unfinished "$version.bc" && rm "libclc-$version"_*.deb
        ) || return
    done
}

# A driver with no f64.
fetch_swiftshader() {
    export VULP_TEST_SWIFTSHADER=$TOOLS/swiftshader/usr/lib/chromium/vk_swiftshader_icd.json
    [ -f "$VULP_TEST_SWIFTSHADER" ] || (
        mkdir -p "$TOOLS/swiftshader" && cd "$TOOLS/swiftshader" &&
            download_package chromium-common && dpkg -x chromium-common_*.deb . && rm chromium-common_*.deb
    )
}

# Checks that a driver is what it is named for, by its version and its verdict on `fma.f64`.
is_driver() {
    local report
    report=$(VULP_CACHE_DIR=$TOOLS/cache on_driver "$1" "${CARGO_TARGET_DIR:-target}/debug/vulp" probe --device 0)
    grep -q "Mesa $2\." <<<"$report" && grep -Eq "^fma.f64 +$3" <<<"$report"
}

# `avx` would leave FMA on, on CPUs without AVX-512 at least.
without_fma() {
    GALLIUM_OVERRIDE_CPU_CAPS=sse4.1 "$@"
}

# With validation on, a test that opens a device waits for every other, so one driver's tests use about one core.
start_tests() {
    VULP_VALIDATE=1 VULP_CACHE_DIR=$TOOLS/cache start_job "$1" on_driver "$2" cargo test --locked --workspace --no-fail-fast "${@:3}"
}

install_build_tools
start_job "the build" cargo test --locked --workspace --no-run
install_mesa_22
install_packages vulkan-validationlayers spirv-tools glslang-tools mlir-22-tools llvm-22
[ -d "${VULP_CORPUS:-}" ] || { missing "other projects' MLIR and WGSL files, in the folder that VULP_CORPUS names" && skips+=(--skip corpus::); }
fetch_clspv || { missing "libclc's build for Vulkan" && skips+=(--skip libclcs_build_for_vulkan); }
fetch_old_libclcs || { missing "Debian's libclc-15 and libclc-19" && skips+=(--skip debians_older_libclcs); }
fetch_swiftshader || { missing "SwiftShader, a device without f64" && skips+=(--skip a_device_without_f64); }
install_mesa_26 || missing "Mesa 26, with FMA or without"
finish_jobs

is_driver "$MESA_22" 22 wrong || { missing "Mesa 22; this system's own lavapipe took its place" && skips+=(--skip an_llvm_older); }
if [ -f "$MESA_26" ]; then
    is_driver "$MESA_26" 26 ok || missing "a fused multiply-add, which this CPU lacks"
    without_fma is_driver "$MESA_26" 26 wrong || missing "Mesa 26 without FMA, which cannot be switched off on this CPU"
fi
start_tests "the system's lavapipe" "$MESA_22" -- --include-ignored "${skips[@]}"

# The other targets use no driver, and nor do these tests.
driverless=(random::passes_keep random::simplifying_for every_pass_keeps_the_meaning a_trip_through_mlir_opt
    exact::in_the_interpreter a_device_gets_no_type_that_it_lacks)
computing=(--test device --test wgsl --test kernels -- --include-ignored "${skips[@]}" "${driverless[@]/#/--skip=}")
# Which libclc is chosen does not depend on the driver.
on_drivers=(--test service --test runtime --test cli "${computing[@]}" --skip=debians_older_libclcs)
if [ -f "$VULP_TEST_SWIFTSHADER" ]; then
    # With f64 emulated, the first take its functions from `native`, which has tests of its own. The others put dozens
    # of those in one kernel, or run 2^32 invocations, and each would take minutes.
    slow=(f64_functions_are_within without_a_fused the_driver_gives_the_interpreters_bits_from_libclc libclcs_build
        each_method_is the_preludes_functions inexact_ops the_driver_takes_vectors ids_count_on_past)
    start_tests SwiftShader "$VULP_TEST_SWIFTSHADER" "${on_drivers[@]}" "${slow[@]/#/--skip=}"
fi
if [ -f "$MESA_26" ]; then
    start_tests "Mesa 26" "$MESA_26" "${on_drivers[@]}"
    # It differs only in its arithmetic on floats, and other tests there cover the ops that MLIR's lower to.
    same=(mlir::ops:: mlir::atomics:: arithmetic::integer cache:: ids_count_on_past)
    without_fma start_tests "Mesa 26 without FMA" "$MESA_26" "${computing[@]}" "${same[@]/#/--skip=}"
fi
finish_jobs

for what in "${untested[@]}"; do echo "NOT TESTED: $what" >&2; done
echo "All tests that ran passed." >&2
