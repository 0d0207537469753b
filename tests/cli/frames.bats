#!/usr/bin/env bats
# Comparing files of several pictures: animated PNGs, and images one after another.

load ../helpers

WHOLE=0,0,0,0

greys() {
    for value in 1 2 3 9; do pngtool make $value.png 2x1 r8 $value; done
}

@test "every frame is compared, and the one that differs is named and drawn" {
    greys
    pngtool animate a.png {1,2,3}.png:$WHOLE
    pngtool animate b.png {1,2,9}.png:$WHOLE
    exits 0 compare a.png a.png
    prints_exactly "match: all 2x1 pixels are identical in all 3 frames"
    says_nothing
    exits 1 compare a.png b.png --diff diff.png --junit r.xml
    prints "differ: in frame 3 of 3, 2 of 2 pixels" "max error 6,"
    holds diff.png "255,5,0 255,5,0"
    contains "$(cat r.xml)" "in frame 3 of 3"
    pngtool animate b.png {2,9,3}.png:$WHOLE
    exits 1 compare a.png b.png --tolerance 6
    prints "in frame 2 of 3"
    exits 0 compare a.png b.png --tolerance 7 --json
    prints '"max_error":7,' '"sequence":{"image":1,"frame":2,"a_images":1,"a_frames":3'
    exits 0 inspect a.png
    prints "animated PNG of 3 frames"
}

@test "the number of frames counts, and so does a still image that is no frame" {
    greys
    pngtool animate two.png {1,2}.png:$WHOLE
    pngtool animate three.png {1,2,2}.png:$WHOLE
    exits 1 compare two.png three.png --allow 100%
    prints "two.png has 2 frames, three.png has 3"
    exits 1 compare 1.png two.png
    prints "1.png has 1 frame, two.png has 2"
    pngtool animate hidden.png 9.png {1,2}.png:$WHOLE
    exits 1 compare two.png hidden.png
    prints "in the still image"
    pngtool animate hidden.png 1.png {1,2}.png:$WHOLE
    exits 0 compare two.png hidden.png
    pngtool animate single.png 1.png 2.png:$WHOLE
    exits 1 compare 1.png single.png
    pngtool animate single.png 1.png:$WHOLE
    exits 0 compare 1.png single.png
}

# shows ANIMATION TYPE FRAME...: it matches an animation of those whole 3x1 frames.
shows() {
    local file=$1 type=$2 frames=() values
    for values in "${@:3}"; do
        pngtool make "whole${#frames[@]}.png" 3x1 "$type" "$values"
        frames+=("whole${#frames[@]}.png:$WHOLE")
    done
    pngtool animate whole.png "${frames[@]}"
    exits 0 compare "$file" whole.png
}

@test "frames are placed, disposed of and blended as the specification says" {
    pngtool make base.png 3x1 r8 10,20,30
    pngtool make dot.png 1x1 r8 99
    pngtool animate a.png base.png:$WHOLE dot.png:0,0,2,0 dot.png:1,0,1,1 dot.png:2,0,0,0
    shows a.png rg8 10,255,20,255,30,255 99,255,20,255,30,255 10,255,99,255,30,255 10,255,0,0,99,255
    # Going back from the first frame clears the canvas.
    pngtool animate a.png base.png:0,0,2,0 dot.png:1,0,0,0
    shows a.png rg8 10,255,20,255,30,255 0,0,99,255,0,0
    # A fifth of 200 over 100 is 120. Over a fifth of 100, alpha is 0.36 and grey (40 + 16) / 0.36.
    pngtool make base.png 3x1 rg8 100,255,100,51,7,9
    pngtool make veil.png 3x1 rg8 200,51,200,51,200,0
    pngtool animate a.png base.png:$WHOLE veil.png:0,0,2,1 veil.png:$WHOLE
    shows a.png rg8 100,255,100,51,7,9 120,255,156,92,7,9 200,51,200,51,200,0
    pngtool make base.png 3x1 rgba16 1000,2000,60000,65535
    pngtool make veil.png 3x1 rgba16 6000,2000,0,13107
    pngtool animate a.png base.png:$WHOLE veil.png:0,0,0,1
    shows a.png rgba16 1000,2000,60000,65535 2000,2000,48000,65535
}

@test "an animation that is damaged or too long is refused, and never matches" {
    greys
    pngtool animate a.png {1,2}.png:$WHOLE
    exits 2 compare a.png a.png --limit pixels=3
    says "2 frames of 2x1" "--limit pixels=4"
    pngtool animate outside.png 1.png:$WHOLE 2.png:1,0,0,0
    exits 2 compare a.png outside.png
    says "outside.png: the animation is damaged" "does not fit"
    pngtool insert 1.png empty.png acTL 0000000200000000
    exits 2 compare empty.png a.png
    says "empty.png: the animation is damaged"
    cp a.png flipped.png
    printf X | dd of=flipped.png bs=1 seek=$(($(stat -c %s a.png) - 20)) conv=notrunc status=none
    exits 2 compare a.png flipped.png
    says checksum
}

@test "images one after another are all compared, in PNG and in NPY" {
    greys
    for value in 1 2 9; do npy $value.npy u1 1 2 "\\x0$value\\x0$value"; done
    for type in png npy; do
        cat {1,2}.$type >a.$type
        { cat 1.$type && echo && cat 9.$type; } >b.$type
        exits 1 compare 1.$type - <a.$type
        prints "1.$type holds 1 image" "holds 2"
        exits 1 compare a.$type b.$type
        prints "differ: in image 2 of 2," "max error 7,"
        exits 0 inspect b.$type --json
        prints '"images":2'
    done
    exits 0 compare a.png a.npy
    prints "all 2 images are identical"
    pngtool animate moving.png {2,3}.png:$WHOLE
    cat 1.png moving.png >c.png
    exits 1 compare a.png c.png
    prints "in image 2 of 2, a.png has 1 frame, c.png has 2"
    head -c -5 a.png >short.png
    exits 2 compare a.png short.png
    says "short.png: image 2: the file is cut short"
    printf '\xff\xd8\xff\xe0' | cat 1.png - >photo.png
    exits 1 compare 1.png photo.png
}
