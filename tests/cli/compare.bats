#!/usr/bin/env bats

load ../helpers

@test "equal pixels match whatever the colour types" {
    pngtool make grey.png 2x1 r8 7,200
    pngtool make rgba.png 2x1 rgba8 7,7,7,255,200,200,200,255
    pngtool make deep.png 2x1 rgb16 1799,1799,1799,51400,51400,51400
    exits 0 compare grey.png rgba.png
    exits 0 compare deep.png grey.png --json
    prints '"match":true' '"different_pixels":0,"max_error":0,"rmse":0,"psnr":null' '"bounds":null'
}

@test "alpha, the low byte, colour under alpha 0 and size are each a difference" {
    pngtool make a.png 1x1 rgba8 1,2,3,255
    pngtool make b.png 1x1 rgba8 1,2,3,254
    exits 1 compare a.png b.png
    exits 0 compare a.png b.png --ignore-alpha
    pngtool make a.png 1x1 r16 4096
    pngtool make b.png 1x1 r16 4097
    exits 1 compare a.png b.png
    pngtool make a.png 1x1 rgba8 1,2,3,0
    pngtool make b.png 1x1 rgba8 9,2,3,0
    exits 1 compare a.png b.png
    pngtool make a.png 2x3 r8 0
    pngtool make b.png 3x2 r8 0
    exits 1 compare a.png b.png --tolerance 255 --allow 100%
    prints "differ in size" 2x3 3x2
}

@test "the figures are those worked out by hand" {
    pngtool make a.png 4x2 r8 0
    pngtool make b.png 4x2 r8 0,0,0,0,0,4,0,2
    # The mean square is 20/8, so the RMSE is 1.5811 and the PSNR 20 log10(255/1.5811).
    exits 1 compare a.png b.png --json
    prints '"different_pixels":2,"max_error":4,"rmse":1.58113883,"psnr":44.15140352' \
        '"bounds":{"x":1,"y":1,"width":3,"height":1}'
}

@test "each tolerance holds up to its limit and no further" {
    pngtool make a.png 4x2 r8 0
    pngtool make b.png 4x2 r8 0,0,0,0,0,4,0,2
    exits 0 compare a.png b.png --tolerance 4
    exits 1 compare a.png b.png --tolerance 3.9
    exits 0 compare a.png b.png --tolerance 2 --allow 1
    exits 1 compare a.png b.png --allow 1
    exits 0 compare a.png b.png --allow 25%
    exits 1 compare a.png b.png --allow 24.9%
    exits 0 compare a.png b.png --min-psnr 44
    exits 1 compare a.png b.png --min-psnr 44.2
    exits 1 compare a.png b.png --min-psnr 44 --allow 1
}

@test "SSIM of two flat images is their luminance term" {
    pngtool make a.png 9x9 r8 100
    pngtool make b.png 9x9 r8 50
    # (2 * 100 * 50 + 2.55^2) / (100^2 + 50^2 + 2.55^2)
    exits 0 compare a.png b.png --min-ssim 0.8 --json
    prints '"ssim":0.80010398'
    exits 1 compare a.png b.png --min-ssim 0.81
}

@test "the diff is opaque, and a difference of 1 is plain to see" {
    pngtool make a.png 2x1 rgba8 0,0,0,0
    pngtool make b.png 2x1 rgba8 0,0,0,0,0,1,0,0
    exits 1 compare a.png b.png --diff diff.png
    holds diff.png "191,191,191 255,0,0"
    pngtool make b.png 3x1 rgba8 0
    exits 1 compare a.png b.png --diff diff.png
    holds diff.png "191,191,191 191,191,191 255,0,255"
}

@test "-q leaves only the exit code, and no driver or compiler is needed" {
    pngtool make a.png 1x1 r8 1
    pngtool make b.png 1x1 r8 2
    PTXRUN_DRIVER=none PTXRUN_NVRTC=none exits 1 compare a.png - -q <b.png
    prints_exactly
    says_nothing
}

@test "64-bit integers are compared whole, and signed bytes by their bits" {
    echo '__global__ void k(T *out, T v) { *out = v; }' >k.cu
    save() { ptxrun run k.cu --device cpu --size 1x1 -DT="$2" --arg v="$3" --arg out.format="$4" -o "$1"; }
    save a.npy 'long long' 9007199254740992 r64i
    save b.npy 'long long' 9007199254740993 r64i
    exits 1 compare a.npy b.npy --json
    prints '"max_error":1,'
    save c.npy 'signed char' -1 r8i
    pngtool make c.png 1x1 r8 255
    exits 0 compare c.npy c.png
}

@test "--diff never overwrites what is being compared" {
    pngtool make a.png 1x1 r8 1
    pngtool make b.png 1x1 r8 2
    exits 2 compare a.png b.png --diff ./b.png
    says "would overwrite b.png"
    holds b.png 2
}
