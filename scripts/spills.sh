#!/usr/bin/env bash
# Compiles every example and ready-made kernel through RADV, and fails on a spill, scratch memory or an error.
#
# $1 is the folder in which their tests have saved them, through VULP_SAVE_KERNELS. `test.sh` runs those, and then this.
set -euo pipefail
[ $# = 1 ] || { echo "usage: $0 FOLDER" >&2 && exit 2; }
saved=$(realpath "$1")
cd "$(dirname "$0")/.."

# The name of the function after each `#[kernel]`.
names=$(grep -rhoPz --include='*.rs' '(?m)^ *#\[(vulp::)?kernel\b[^{]*?\bfn \K\w+' kernels/src examples/*.rs | tr '\0' '\n' | sort)
for name in $(uniq -d <<<"$names"); do
    echo "Two kernels are named \`$name\`, so one could be missed. Rename one." >&2 && exit 1
done
for name in $names; do
    compgen -G "$saved/$name-*.spv" >/dev/null || { echo "No test has launched the kernel \`$name\`." >&2 && exit 1; }
done

# The last line is the count, or the kernel on which RADV crashed.
"${CARGO_TARGET_DIR:-target}/debug/vulp-radv" --saved "$saved" | tee "$saved/figures.txt" | tail -n 1
