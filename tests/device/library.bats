#!/usr/bin/env bats
# libptxrun, as a program outside the checkout gets it from an installation.

load ../helpers
load ../manual

# shellcheck disable=SC2046 # the flags are meant to split
setup_file() {
    command -v pkg-config >/dev/null || skip "pkg-config is not installed"
    export INSTALLED=$BATS_FILE_TMPDIR PKG_CONFIG_PATH=$BATS_FILE_TMPDIR/lib/pkgconfig
    PTXRUN_NVRTC=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    export PTXRUN_NVRTC
    DESTDIR='' PREFIX=$INSTALLED NO_NVRTC=1 "$ROOT/scripts/install.sh" install "${BUILD:-$ROOT/build}"
    cd "$INSTALLED" || return
    snippet library 'int main' >apply.c
    ${CC:-cc} apply.c $(pkg-config --cflags --libs ptxrun) -o apply
    ${CC:-cc} "$ROOT/tests/programs/library/host.c" \
        $(pkg-config --static --cflags --libs ptxrun | sed 's/-lptxrun/-l:libptxrun.a/') -o host
}

behaves() { equal "$("$INSTALLED/host" "$1" 2>&1)" "$1"; }

@test "the manual's program has at most 30 lines, and its commands work" {
    cp "$INSTALLED/apply.c" .
    (($(wc -l <apply.c) <= 30))
    in_checkout
    shown library 'pkg-config --cflags'
    shown library 'apply copy'
    pngtool same images/sample.png copy.png
    shown library 'compare copy.png'
    PTXRUN_CACHE_DIR=$PWD/cache shown library 'apply ptx/sobel.cu'
    reference sobel images/sample.png expected.png 384x256 0.5
    pngtool same expected.png edges.png 1
    shown library 'compare edges.png'
    shown library 'pkg-config --static'
    lacks "$(objdump -p apply)" libptxrun
    PTXRUN_CACHE_DIR=$PWD/cache shown library 'apply invert'
    pngtool same images/gallery/invert.png negative.png
}

@test "both libraries export the header's functions and nothing else, and it is C++ too" {
    declared=$(grep -v '^ *//' "$ROOT/include/ptxrun.h" | grep -oE 'ptxrun_[a-z_]+\(' | tr -d '(' | sort)
    equal "$(nm -D --defined-only "$INSTALLED/lib/libptxrun.so" | awk '{ print $3 }' | sort)" "$declared"
    equal "$(nm -g --defined-only "$INSTALLED/lib/libptxrun.a" | awk 'NF == 3 { print $3 }' | sort)" "$declared"
    contains "$(objdump -p "$INSTALLED/apply")" libptxrun.so.0
    equal "ptxrun $(pkg-config --modversion ptxrun)" "$(ptxrun --version)"
    needs_command c++
    c++ -fsyntax-only -Wall -Wextra -Werror -x c++ "$ROOT/include/ptxrun.h"
}

@test "C gives the command's pixels" {
    pngtool make in.png 37x21 rgba16 random
    while read -ra words; do
        for ending in png npy; do
            exits 0 run "${words[0]}" in.png -o command.$ending "${words[@]:1}"
            "$INSTALLED/apply" "${words[0]}" in.png library.$ending "${words[@]:1}"
        done
        pngtool same command.png library.png
        cmp command.npy library.npy
    done <<'END'
blur:rows --arg sigma=1.5 --then blur:columns
resize --size 9x50
invert --repeat 3
histogram --then plot
END
}

@test "C gives the command's errors" {
    pngtool make in.png 4x4 rgb8 random
    echo '__global__ void k(const uchar4 *in, uchar4 *out) { out[threadIdx.x] = in[-1]; }' >wild.cu
    echo '__global__ void k() { nonsense }' >broken.cu
    while read -ra words; do
        run "$INSTALLED/apply" "${words[1]}" "${words[2]}" out.png "${words[@]:3}"
        equal "$status" "${words[0]}"
        message=${lines[-2]} remedy=${lines[-1]}
        exits "${words[0]}" run "${words[@]:1}" -o out.png
        says "ptxrun: $message" "$remedy"
        [[ ! -e out.png ]]
    done <<'END'
2 invert in.png --arg absent=1
2 invert in.png --blok 4
2 invert absent.png
3 broken.cu in.png
4 wild.cu in.png --check --threads 16
END
}

@test "ten thousand calls leak no memory, descriptors or threads" { behaves leaks; }

@test "threads share a device, which lasts as long as their pipelines" { behaves threads; }

@test "compiling prints nothing, and leaves the program's children and signals alone" {
    cp "$ROOT/ptx/invert.cu" .
    PTXRUN_CACHE_DIR=$PWD/cache behaves manners
}

@test "running out of memory is an error, and the library goes on" {
    [[ $PTXRUN_DEVICE == cpu && ${CC:-} != *-fsanitize* ]] || skip "a driver or a sanitizer needs the address space"
    behaves shortage
}
