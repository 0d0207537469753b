#!/usr/bin/env bats
# Reading images, and what is said of bad ones.

load ../helpers

@test "each invalid PngSuite file gets exit 2, its name, its cause and no output" {
    needs_data pngsuite
    declare -A causes=(
        [xc1n0g08]="colour type 1" [xc9n2c08]="colour type 9" [xcrn0g04]="line endings"
        [xcsn0g01]="IDAT chunk fails its checksum" [xd0n2c08]="bit depth 0" [xd3n2c08]="bit depth 3"
        [xd9n2c08]="bit depth 99" [xdtn0g01]="no image data" [xhdn0g08]="IHDR chunk fails its checksum"
        [xlfn0g04]="line endings" [xs1n0g01]=signature [xs2n0g01]=signature [xs4n0g01]=signature
        [xs7n0g01]=signature
    )
    files=("$DATA"/pngsuite/x*.png)
    equal ${#files[@]} 14
    for file in "${files[@]}"; do
        PTXRUN_DRIVER=none exits 2 copy "$file" out.png
        says "$file" "${causes[$(basename "$file" .png)]}"
        [[ ! -e out.png ]]
    done
}

@test "a file that is cut short, empty or of another kind is told as such" {
    pngtool make whole.png 40x40 rgba8 random
    head -c 3000 whole.png >short.png
    exits 2 inspect short.png
    says short.png "cut short"
    : >empty.png
    exits 2 inspect empty.png
    says empty
    printf '\xff\xd8\xff\xe0\0\x10JFIF' >photo.png
    exits 2 inspect photo.png
    says "JPEG file"
    exits 2 inspect missing.png
    says "No such file"
}

@test "bytes after the end and a damaged ancillary chunk change no pixel" {
    pngtool make clean.png 9x9 rgb8 random
    { cat clean.png && echo a trailer; } >long.png
    exits 0 compare clean.png long.png
    says_nothing
    pngtool insert clean.png text.png tEXt 4100424344
    printf X | dd of=text.png bs=1 seek=43 conv=notrunc status=none
    exits 0 compare clean.png text.png
    says "damaged tEXt"
}

@test "an image over the pixel limit is refused, with the flag that raises it" {
    pngtool make in.png 20x10 r8 0
    exits 2 inspect in.png --limit pixels=199
    says "200 pixels" "--limit pixels=200"
    exits 0 inspect in.png --limit pixels=200
}

@test "inspect gives an image's format and statistics" {
    pngtool make in.png 2x1 rg16 10,65535,30,1
    exits 0 inspect in.png
    prints "2x1 rg16" "16-bit grey+alpha" "min 10  max 30  mean 20" "min 1  max 65535  mean 32768"
    exits 0 inspect - --json <in.png
    prints '"width":2,"height":1' '{"name":"grey","min":10,"max":30,"mean":20'
}

@test "an .npz and Apple's CgBI are told as such, with a remedy" {
    printf 'PK\3\4\x14\0\0\0arr_0.npy' | tee a.npz >renamed.npy
    for file in a.npz renamed.npy; do
        exits 2 inspect $file
        says "$file" "ZIP archive" numpy.save
    done
    pngtool make plain.png 1x1 r8 0
    { head -c 8 plain.png && printf '\0\0\0\4CgBI\x50\0\x20\x06\x2c\xb8\x77\x66' && tail -c +9 plain.png; } >ios.png
    exits 2 compare ios.png plain.png
    says ios.png CgBI pngcrush
}

@test "an index past the palette is opaque black" {
    pngtool make indices.png 3x1 r8 0,1,200
    pngtool retype indices.png bare.png 3
    pngtool insert bare.png in.png PLTE 0a141e
    pngtool make expected.png 3x1 rgb8 10,20,30,0,0,0,0,0,0
    exits 0 compare in.png expected.png
    says "in.png" "past the palette"
    pngtool insert bare.png clear.png tRNS 07
    pngtool insert clear.png in.png PLTE 0a141e28323c
    pngtool make expected.png 3x1 rgba8 10,20,30,7,40,50,60,255,0,0,0,255
    exits 0 compare in.png expected.png
}

@test "a (3, H, W) or (4, H, W) array gets a note, and --planes reads it as a picture" {
    npy rgb.npy u1 "3, 1" 5 '\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f'
    pngtool make rgb.png 5x1 rgb8 1,6,11,2,7,12,3,8,13,4,9,14,5,10,15
    exits 0 inspect rgb.npy
    prints "5x1x3 r8"
    says "rgb.npy" "(3, 1, 5)" --planes
    exits 0 inspect rgb.npy --planes
    prints "5x1 rgb8" "green  min 6  max 10"
    says_nothing
    exits 0 compare rgb.npy rgb.png --planes
    npy batch.npy u1 "1, 3, 1" 5 '\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f'
    exits 0 compare batch.npy rgb.png
    exits 0 compare batch.npy rgb.png --planes
    npy batch.npy u1 "3, 1, 1" 5 '\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f'
    exits 2 inspect batch.npy
    says --planes
    # In Fortran order, the first axis is the one whose samples are neighbours.
    npy rgba.npy u1 "4, 1" 5 "$(printf '\\1\\2\\3\\4%.0s' 1 2 3 4 5)"
    sed -i '1s/False/True /' rgba.npy
    pngtool make rgba.png 5x1 rgba8 1,2,3,4
    exits 1 compare rgba.npy rgba.png
    says --planes RGBA
    exits 0 compare rgba.npy rgba.png --planes
    npy volume.npy u1 "5, 1" 5 "$(printf '%25s' '')"
    exits 0 inspect volume.npy
    says_nothing
}
