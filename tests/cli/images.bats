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
    cat clean.png clean.png >long.png
    exits 0 compare clean.png long.png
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
