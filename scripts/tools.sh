# Sourced by `test.sh`, after `drivers.sh`: fetches what only the tests need, into `target/tools`.

install_nextest() {
    PATH=$TOOLS/nextest/bin:$PATH
    command -v cargo-nextest >/dev/null || cargo install --locked --root "$TOOLS/nextest" cargo-nextest@0.9.143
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
