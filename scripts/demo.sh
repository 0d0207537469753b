#!/bin/sh
# Copies the sample image, runs a second kernel, and compares. Usage: demo.sh BUILD_FOLDER
set -eu
ptxrun=$1/ptxrun
out=$1/demo
mkdir -p "$out"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show "$ptxrun" copy images/sample.png "$out/copy.png"
show "$ptxrun" compare images/sample.png "$out/copy.png"
show "$ptxrun" run ptx/invert.cu images/sample.png -o "$out/negative.png"

# These two should differ, which is exit code 1.
status=0
show "$ptxrun" compare images/sample.png "$out/negative.png" --diff "$out/diff.png" || status=$?
[ $status -eq 1 ]

show "$ptxrun" run invert "$out/negative.png" --expect images/sample.png
printf '\nThe pictures are in %s.\n' "$out"
