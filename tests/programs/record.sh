#!/usr/bin/env bash
# Records what programs print on NVIDIA's own driver and runtime, with no ptxrun. It needs a GPU and
# nvcc. Each FOLDER/NAME.expected is replaced, so that `git diff` shows where the card disagrees. The
# program is NAME.cu or NAME.c, with any .cu files in NAME/; one that nvcc refuses is left as it is.
# So are those on managed memory, which can hang a card that others share.
# Usage: tests/programs/record.sh FOLDER...
set -euo pipefail
shopt -s nullglob
: "${1:?give a folder of programs}"
card=$(nvidia-smi --id=0 --query-gpu=name,driver_version --format=csv,noheader)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

record() {
    local name=$1 status=0
    nvcc -w -arch=native "$name".[c] "$name".c[u] "$name"/*.cu -lcuda -lnvrtc -o "$work/program" || return
    timeout 60 "$work/program" >"$work/printed" || status=$?
    # 1 is the program's own way of saying that it expected something else.
    ((status <= 1)) && cp "$work/printed" "$name.expected"
}

for folder; do (
    cd "$folder"
    recorded=()
    for expected in *.expected; do
        [[ $expected != managed.* ]] || continue
        if record "${expected%.*}"; then recorded+=("${expected%.*}"); else echo "$folder/$expected is not recorded" >&2; fi
    done
    printf '%s\n' "$card" "$(nvcc --version | grep release)" "${recorded[*]}" >recorded-on.txt
); done
