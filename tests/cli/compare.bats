#!/usr/bin/env bats

load ../helpers

# near KEY TOLERANCE VALUE...: the JSON's numbers of that name, the whole image's and then each channel's.
near() {
    grep -oP "\"$1\":\\K[^,}]+" <<<"$output" | awk -v within="$2" -v want="${*:3}" '
        BEGIN { count = split(want, wanted) }
        ($1 - wanted[NR]) ^ 2 > within ^ 2 { print $1, "is not", wanted[NR]; bad = 1 }
        END { exit bad || NR != count }'
}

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

@test "each channel has its own figures, under -v and in JSON" {
    pngtool make a.png 2x2 rgba8 0
    pngtool make b.png 2x2 rgba8 2,0,0,0,0,0,0,0,0,0,0,0,2,0,0,6
    exits 1 compare a.png b.png -v
    prints "red    2 off; max error 2, RMSE 1.414, PSNR 45.12 dB" "green  identical" \
        "alpha  1 off; max error 6, RMSE 3, PSNR 38.59 dB" "the worst pixel is at 1,1"
    exits 1 compare a.png b.png --json --tolerance 2
    prints '"ssim":null,"bounds"' '"worst":{"x":1,"y":1}' \
        '{"name":"red","different_pixels":0,"max_error":2,' \
        '{"name":"alpha","different_pixels":1,"max_error":6,"rmse":3,'
    pngtool make a.png 1x1 rg8 0
    pngtool make b.png 1x1 r16 257
    exits 1 compare a.png b.png -v
    prints "grey   1 off; max error 1," "alpha  1 off; max error 255,"
}

# The values are scikit-image 0.26's, with data_range as white and channel_axis=2.
@test "SSIM and PSNR are those of scikit-image" {
    pngtool make a.png 41x150 rgb8 10,200,35,90,140,250,0
    pngtool make b.png 41x150 rgb8 12,190,35,99,140,255,7
    exits 1 compare a.png b.png --ssim --json
    near ssim 1e-9 0.997726165 0.997726165 0.997726165 0.997726165
    near psnr 1e-7 32.4487864 32.4490536 32.4480803 32.4492254
    pngtool make a.png 41x150 rg16 1000,60000,35000,9,14000
    pngtool make b.png 41x150 rg16 1500,52000,35001,900,20000
    exits 1 compare a.png b.png --ssim --json
    near ssim 1e-9 0.977811270 0.977811270 0.977811270
    near psnr 1e-7 23.2740659 23.2740659 23.2740659
    pngtool make a.png 300x150 rgba8 ramp
    pngtool make b.png 300x150 rgba8 random
    exits 1 compare a.png b.png --ssim --json
    near ssim 1e-9 0.008345025 0.008369788 0.008065503 0.008124700 0.008820108
    near psnr 1e-7 7.7342402 7.4003435 8.0754735 8.0945911 7.4190491
}

@test "NaNs agree with each other, and with nothing else" {
    local nan='\0\0\xc0\x7f' other_nan='\1\0\xc0\xff' inf='\0\0\x80\x7f' one='\0\0\x80\x3f' half='\0\0\0\x3f'
    npy a.npy f4 1 3 "$nan$inf$one"
    npy b.npy f4 1 3 "$other_nan$inf$one"
    exits 0 compare a.npy b.npy
    npy b.npy f4 1 3 "$other_nan$inf$half"
    # Windows of one pixel: (1 + 1 + (2 * 0.5 + 0.0001) / (1.25 + 0.0001)) / 3
    exits 0 compare a.npy b.npy --min-ssim 0.9 --json
    prints '"max_error":127.5,' '"ssim":0.93333866' '"non_finite_pixels":0'
    npy b.npy f4 1 3 "$nan$nan$nan"
    exits 1 compare a.npy b.npy --tolerance 1e30
    prints "a NaN or an infinity meets another value in 2, first at 1,0"
    exits 1 compare a.npy b.npy --min-psnr 0
    exits 1 compare a.npy b.npy --min-ssim 0
    exits 0 compare a.npy b.npy --allow 2 --json
    prints '"max_error":null' '"non_finite_pixels":2'
}

@test "signed integers and booleans are compared as numbers" {
    npy high.npy i2 1 1 '\xff\x7f'
    npy low.npy i2 1 1 '\0\x80'
    exits 1 compare high.npy low.npy --tolerance 254.9
    prints "max error 255,"
    npy minus.npy i1 1 2 '\xff\1'
    npy bits.npy u1 1 2 '\xff\1'
    npy wide.npy i4 1 2 '\xff\xff\xff\xff\1\0\0\0'
    exits 1 compare minus.npy bits.npy
    exits 0 compare minus.npy wide.npy
    npy mask.npy b1 1 2 '\0\1'
    npy none.npy b1 1 2 '\0\0'
    npy numbers.npy u1 1 2 '\0\1'
    pngtool make mask.png 2x1 r8 0,255
    exits 1 compare mask.npy none.npy --tolerance 254
    exits 0 compare mask.npy numbers.npy
    exits 0 compare mask.npy mask.png
}

@test "huge doubles differ by a finite error, and no tolerance admits a NaN" {
    npy a.npy f8 1 1 '\0\0\0\0\0\0\xe0\x7f'
    npy b.npy f8 1 1 '\0\0\0\0\0\0\xd0\x7f'
    npy nan.npy f8 1 1 '\0\0\0\0\0\0\xf8\x7f'
    exits 1 compare a.npy b.npy --json
    prints '"max_error":1e+308' '"non_finite_pixels":0'
    exits 0 compare a.npy b.npy --tolerance inf
    exits 1 compare a.npy nan.npy --tolerance inf
}

folders() {
    mkdir -p a/deep b/deep
    pngtool make a/same.png 2x1 r8 1
    pngtool make a/deep/off.png 2x1 r8 1
    npy a/n.npy u1 1 2 '\1\2'
    cp -r a/. b
}

@test "in folders, a changed, missing or extra file is a difference" {
    folders
    exits 0 compare a b
    prints "3 matching in"
    lacks "$output" same.png
    exits 0 compare a b -v
    prints "a/same.png: match"
    mv b/same.png b/extra.png
    exits 1 compare a/ b/
    prints "b/same.png is missing" "a/extra.png is missing" "2 matching, 2 different"
    mv b/extra.png b/same.png
    pngtool make b/deep/off.png 2x1 r8 1,3
    exits 1 compare a b -j1
    prints "a/deep/off.png: differ: 1 of 2 pixels"
    PTXRUN_DEVICE=gpu PTXRUN_DRIVER=none PTXRUN_NVRTC=none exits 0 compare a b --tolerance 2 -q
    prints_exactly
    says_nothing
}

@test "in folders, an unreadable file is exit 2, and JSON has a line for each and a summary" {
    folders
    echo junk >b/same.png
    ln -s nowhere a/link.png
    cp a/same.png b/link.png
    rm a/n.npy
    exits 2 compare a b --json -j3
    equal "$(wc -l <<<"$output")" 5
    prints '"exit_code":2,"input":"a/same.png"' '"exit_code":2,"input":"a/link.png"' \
        '"exit_code":1,"input":"a/n.npy","match":false' '"missing":"a"' \
        '"exit_code":0,"input":"a/deep/off.png","match":true'
    contains "${lines[4]}" '"exit_code":2,"summary":{"files":4,"done":1,"different":1,"failed":2'
    exits 2 compare a b/link.png
    says "a is a folder, and b/link.png is not"
    exits 2 compare typo b
    says "b is a folder, and typo does not exist"
}

@test "--diff takes a folder, and never overwrites a file of either side" {
    folders
    npy b/n.npy u1 1 2 '\1\3'
    exits 1 compare a b --diff diffs
    holds diffs/n.npy.png "191,191,191 255,0,0"
    holds diffs/deep/off.png "191,191,191 191,191,191"
    exits 2 compare a b --diff b
    says "would overwrite b/"
    # The picture for off.png would land on an input of another pair.
    cp a/same.png a/off.png
    cp a/same.png b/off.png
    exits 2 compare a b --diff a/deep
    says "would overwrite a/deep/off.png"
    holds a/deep/off.png "1 1"
}

@test "a run never overwrites the image that it is held against" {
    pngtool make in.png 1x1 r8 1
    pngtool make golden.png 1x1 r8 2
    exits 2 run invert in.png -o golden.png --expect ./golden.png
    says "leave out --expect"
    holds golden.png 2
}

@test "only a PNG matches a volume as its stacked slices" {
    npy volume.npy u1 "2, 1" 5 '\1\2\3\4\5\6\7\1\2\3'
    npy flat.npy u1 2 5 '\1\2\3\4\5\6\7\1\2\3'
    exits 1 compare volume.npy flat.npy
    prints "differ in size"
    exits 1 compare flat.npy volume.npy
    exits 0 copy flat.npy flat.png --device cpu
    exits 0 compare volume.npy flat.png
    exits 0 compare flat.png volume.npy
}

@test "--expect warns when the first output is not the last stage's" {
    pngtool make in.png 3x3 rgba8 random
    exits 0 run invert in.png --device cpu -o inverse.png
    exits 0 run invert in.png --device cpu -o 1.out=first.png --then invert -o last.png --expect inverse.png
    says "--expect compares the first -o, first.png"
    exits 0 run invert in.png --device cpu -o in=seen.png -o out=last.png --expect in.png
    says "--expect compares the first -o, seen.png, which is 'in'"
    exits 0 run invert in.png --device cpu --then invert -o last.png -o 1.out=first.png --expect in.png
    says_nothing
}

@test "--explain has the fields of --expect, as null" {
    pngtool make in.png 3x3 rgba8 random
    local keys='import json, sys; print(sorted(json.load(sys.stdin)))' real
    exits 1 run invert in.png --device cpu --expect in.png --json
    real=$(python3 -c "$keys" <<<"$output")
    exits 0 run invert in.png --device cpu --expect in.png --json --explain
    equal "$(python3 -c "$keys" <<<"$output")" "$real"
    prints '"match":null'
}
