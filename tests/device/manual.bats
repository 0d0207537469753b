#!/usr/bin/env bats
# The manual's first pages on each device, and its commands that need a card.
# shellcheck disable=SC2154 # bats sets output

load ../helpers
load ../manual
load ../pictures

needs_card() { [[ $PTXRUN_DEVICE == gpu ]] || skip "it needs a card"; }

@test "README: an image is copied, a kernel swapped in, and both compared" {
    in_checkout
    shown README 'ptxrun copy'
    pngtool same images/sample.png out.png
    shown README 'compare .* out.png'
    shown README 'sobel.cu'
    reference sobel images/sample.png expected.png 384x256 0.5
    pngtool same expected.png edges.png 1
    shown README '--diff' 1
    contains "$(pngtool type diff.png)" 384x256
}

@test "README: a program's mistake is reported, and mended" {
    needs_compiler
    in_checkout
    # A card may let the wrong handle work, and then counts other voxels.
    PTXRUN_DEVICE=cpu shown README 'fill_volume.cu$' 4
    shown README 'MENDED'
}

# vignetted FILE STRENGTH: it is the tutorial's formula, to within a float's rounding.
vignetted() {
    cp images/sample.png in.png
    cp "$1" out.png
    local light="max(0, 1 - $2 * ((2 * x / w - 1) ^ 2 + (2 * y / h - 1) ^ 2) / 2)"
    shows 384 256 "c == 3 ? 255 : min(max(got[c + 1], int((v = at(x, y, c) * $light) - 0.001)), int(v + 0.001))"
}

@test "tutorial: the vignette is written, compared, broken, timed and watched" {
    in_checkout
    snippet tutorial 'void vignette' >vignette.cu
    shown tutorial '-o dark.png'
    vignetted dark.png 1
    shown tutorial '-o darker.png'
    vignetted darker.png 1.8
    shown tutorial '--explain'
    shown tutorial '--diff' 1
    contains "$(pngtool type diff.png)" 384x256
    shown tutorial '--expect'
    shown tutorial '^sed'
    shown tutorial '--check' 4
    [[ ! -e broken.png ]]
    shown tutorial 'bench'
    prints '--block 16,16' '--block 32,8' '--block 64,4' identical
    mv dark.png first.png
    watch_by "$(mentioned tutorial '^ptxrun watch')"
    pngtool same first.png dark.png
}

@test "suites: the gallery passes, and a case is made, recorded and checked" {
    in_checkout
    shown suites 'test images/gallery'
    shown suites 'mkdir'
    shown suites '^echo'
    shown suites '--update'
    reference sobel images/sample.png expected.png 384x256 0.5
    pngtool same expected.png suite/golden/edges.png 1
    shown suites '--junit'
    contains "$(<junit.xml)" 'tests="1"' 'failures="0"'
    contains "$(<report.html)" edges.args
    shown suites '-o bins.npy'
    equal "$(tail -c 1024 bins.npy | od -An -v -tu4 | xargs)" "$(reference histogram images/sample.png plot.png 256x128 0)"
    shown suites '--expect 1.bins'
}

@test "tuning: compute-sanitizer passes a kernel, and names a broken one's line" {
    needs_card
    needs_command compute-sanitizer
    with_props
    shown tuning 'compute-sanitizer'
    prints 'ERROR SUMMARY: 0 errors'
    pngtool same golden.png out.png
    sed -i 's/p = in\[y/p = in[(y + 1)/' blur.cu
    run bash -c "$(snippet tuning 'compute-sanitizer')"
    prints 'Invalid __global__ read' "blur.cu:$(grep -n 'p = in' blur.cu | cut -d: -f1)"
}

@test "tuning: Nsight Compute's profile has the kernel's source" {
    needs_card
    needs_command ncu
    with_props
    shown tuning '^ncu'
    pngtool same golden.png out.png
    rm blur.cu
    succeeds 'ncu --import profile.ncu-rep --page source --print-source cuda'
    prints 'uchar4 p = in'
}

@test "arguments: a cubin is bound by index" {
    needs_card
    pngtool make in.png 64x48 rgba8 random
    exits 0 compile copy -o copy.cubin --arch "$(ptxrun doctor --json | grep -o 'sm_[0-9]*' | head -1)"
    shown arguments 'copy.cubin'
    pngtool same in.png out.png
}

@test "options: an array's tiles are drawn" {
    needs_card
    shown options '--array'
    prints 'left to right'
    equal "$(pngtool type tiles.png)" '256x256 rgb 8'
}

@test "performance: a variant of the copy kernel is timed" {
    needs_card
    ln -s "${BUILD:-$ROOT/build}" build
    cp "$ROOT/ptx/copy.cu" my_copy.cu
    succeeds "$(mentioned performance '^build/bench/copy_bandwidth ')"
    equal "$(grep -c ' ratio ' <<<"$output")" 3
}
