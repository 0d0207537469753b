#!/usr/bin/env bats
# The built-in kernels, judged by tests/tools/reference.c.

load ../helpers
load ../manual

# gives KERNEL SIZE NUMBER TOLERANCE ARGUMENTS...: `ptxrun run ARGUMENTS` agrees with the reference.
gives() {
    reference "$1" in.png expected.png "$2" "$3" >counts.txt
    rm -f out.png
    exits 0 run "${@:5}" -o out.png
    says_nothing
    pngtool same expected.png out.png "$4"
}

# The hardware rounds its weights to 8 bits, which between black and white is a step on each axis.
FILTERED=2

@test "invert and grey are exact" {
    for size in 1x1 131x67; do
        pngtool make in.png $size rgba8 random
        gives invert $size 0 0 invert in.png
        gives grey $size 0 0 grey in.png
    done
    equal "$(pngtool type out.png)" "131x67 grey-alpha 8"
}

@test "blur's two passes make a Gaussian, and one --arg sets both" {
    pngtool make in.png 1x3 rgb8 random
    gives blur 1x3 2 1 blur:rows in.png --then blur:columns
    pngtool make in.png 131x67 rgba16 random
    gives blur 131x67 0.8 1 blur:rows in.png --arg sigma=0.8 --then blur:columns
    equal "$(pngtool type out.png)" "131x67 rgba 16"
    exits 0 run blur:rows in.png --arg sigma=0 --then blur:columns -o out.png
    pngtool same in.png out.png
}

@test "sobel is right across tiles and at the edges" {
    pngtool make in.png 2x1 rgb8 random
    gives sobel 2x1 0.5 1 sobel in.png
    pngtool make in.png 131x67 rgba8 random
    gives sobel 131x67 0.3 1 sobel in.png --arg gain=0.3
}

@test "the tuned built-ins give what their plain versions do" {
    for size in 1x1 3x9 132x67 131x67; do
        pngtool make in.png $size rgba8 random
        for name in invert grey sobel histogram; do
            exits 0 run "$ROOT/ptx/examples/plain/$name.cu" in.png -o plain.npy
            exits 0 run $name in.png --expect plain.npy
        done
    done
}

@test "rotate turns anticlockwise, onto a canvas of any size" {
    pngtool make in.png 131x67 rgba8 random
    gives rotate 131x67 30 $FILTERED rotate in.png
    gives rotate 151x149 -110 $FILTERED rotate in.png --arg degrees=-110 --size 151x149
    pngtool make in.png 2x1 r8 10,20
    exits 0 run rotate in.png --arg degrees=90 --size height,width -o out.png
    holds out.png 20,20,20,255 10,10,10,255
}

@test "resize halves by default, and takes any size" {
    pngtool make in.png 1x1 rgb8 random
    gives resize 1x1 0 0 resize in.png
    pngtool make in.png 131x67 rgba8 random
    gives resize 66x34 0 $FILTERED resize in.png
    gives resize 307x41 0 $FILTERED resize in.png --size 307x41
}

@test "histogram counts every pixel once, and plot draws it" {
    pngtool make in.png 1x1 r8 255
    gives histogram 256x128 0 0 histogram in.png --then plot --print bins
    prints_exactly "$(cat counts.txt)"
    pngtool make in.png 131x67 rgb8 random
    gives histogram 301x53 0 0 histogram in.png --then plot --size 301x53 --print bins
    prints_exactly "$(cat counts.txt)"
}

@test "ripples needs no input" {
    gives ripples 384x256 32 1 ripples
    gives ripples 131x67 9.5 1 ripples --size 131x67 --arg wavelength=9.5
}

# Runs each command of the page with those options, and compares its picture with the page's.
run_the_page() {
    local command picture
    mkdir -p images/gallery
    cp "$ROOT/images/sample.png" images
    while read -r command; do
        succeeds "$command $*"
        prints_exactly ''
    done < <(
        snippet gallery 'run invert'
        snippet gallery 'run grey'
        snippet gallery 'run blur'
        snippet gallery 'run sobel'
        snippet gallery 'run rotate'
        snippet gallery 'run resize'
        snippet gallery 'run histogram'
        snippet gallery 'run ripples'
    )
    for picture in "$ROOT"/images/gallery/*.png; do
        pngtool same "$picture" "${picture#"$ROOT/"}" $FILTERED
    done
}

@test "the shipped PTX gives the pictures in the docs" {
    PTXRUN_NVRTC=none run_the_page
}

@test "--check finds nothing in the gallery" {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "--check always takes the CPU"
    run_the_page --check
}

@test "a block with a side that the kernel never reads is refused, or gets a warning" {
    pngtool make in.png 32x32 r8 random
    exits 2 run histogram in.png --block 16,16 --print bins
    says 'never reads threadIdx.y'
    exits 0 run "$ROOT/ptx/examples/plain/histogram.cu" in.png --block 16,16 --print bins
    says "repeat each other's work"
}
