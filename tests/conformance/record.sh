#!/usr/bin/env bash
# Records every conformance case on the GPU. Nothing is replaced unless all of them run.
# Usage: tests/conformance/record.sh BUILD_FOLDER [DESTINATION]
set -euo pipefail
# shellcheck source=tests/conformance/cases.bash
source "$(dirname "$0")/cases.bash"
PATH=$(realpath "${1:?give the build folder}"):$PATH
destination=$(realpath -m "${2:-$CONFORMANCE/recorded}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for name in "${CASES[@]}"; do run_case "$name" --device gpu; done
gzip -9n ./*.npy ./*.txt
ptxrun doctor | grep -E '^(driver|gpu|nvrtc)' | sed -E 's| (at\|from) /.*||' >device.txt
mkdir -p "$destination"
rm -f "$destination"/*.{npy,txt}.gz
cp ./* "$destination"
