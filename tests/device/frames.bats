#!/usr/bin/env bats
# What copy, run and bench do with files of several pictures.

load ../helpers

animation() {
    pngtool make first.png 4x3 "${1:-rgb8}" random
    pngtool make patch.png 2x2 "${1:-rgb8}" 5,6,7
    pngtool animate in.png first.png:0,0,0,0 patch.png:1,1,1,0 patch.png:2,0,0,1
    cp in.png kept.png
}

@test "copy keeps the frames of an animated PNG, onto itself too" {
    for type in rgb8 rg16; do
        animation $type
        exits 0 copy in.png in.png
        says_nothing
        pngtool same in.png first.png
        equal "$(pngtool chunks in.png)" "$(pngtool chunks kept.png)"
        exits 0 compare in.png kept.png
    done
}

@test "copy keeps frames that are interlaced or have a palette" {
    needs_data pngsuite
    for name in basi2c08 basi3p02 tbbn3p08 basn0g04 tbrn2c08; do
        ln -sf "$DATA/pngsuite/$name.png" frame.png
        pngtool animate in.png frame.png:0,0,0,0 frame.png:0,0,0,0
        exits 0 copy in.png out.png
        pngtool same frame.png out.png
        exits 0 compare in.png out.png
        prints "all 2 frames"
    done
}

@test "frames that are dropped get a warning, and are never written over" {
    animation
    ln -s in.png link.png
    for command in "run invert in.png -o" "bench invert in.png -o" "copy --opaque in.png" "copy --kernel copy in.png"; do
        read -ra words <<<"$command"
        exits 0 "${words[@]}" out.png
        says warning "in.png is an animated PNG of 3 frames: only the first frame is used"
        equal "$(pngtool chunks out.png)" ''
        exits 2 "${words[@]}" link.png
        says "would lose" "write to another file"
    done
    exits 2 run invert - -o link.png <in.png
    cmp in.png kept.png
    pngtool insert first.png broken.png acTL 0000000300000000
    exits 0 copy broken.png out.png
    says warning "animated PNG of 3 frames"
    mkdir folder
    cp in.png first.png folder
    exits 2 run invert folder -o folder
    cmp folder/in.png kept.png
}

@test "one picture never matches a reference of several, and only the reference's count" {
    animation
    cat first.png first.png >twice.png
    for reference in in.png twice.png; do
        exits 1 run copy first.png --expect $reference
        prints "differ in length"
        says_nothing
        exits 1 bench copy first.png --expect $reference
        says "$reference holds several"
        exits 0 run copy $reference --expect first.png
    done
}

@test "a second image on a stream or in a file is counted, and never written over" {
    pngtool make a.png 2x1 r8 1,2
    npy a.npy u1 1 2 '\1\2'
    for type in png npy; do
        exits 0 copy - out.png < <(cat a.$type a.png a.npy)
        says warning "standard input holds 3 images"
        holds out.png "1 2"
        cat a.$type a.$type | tee two.$type >kept
        exits 0 run invert two.$type -o out.png
        says warning "two.$type holds 2 images"
        exits 2 copy two.$type two.$type
        exits 2 run invert two.$type -o two.$type
        cmp two.$type kept
    done
}
