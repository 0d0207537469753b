#!/usr/bin/env bats
# The round trip, judged by libpng.

load ../helpers

# The same samples, colour type and depth, and the same chunks but for the advisory hIST and PLTE.
round_trip() {
    local in=$1 out
    shift
    out=$(mktemp -p . --suffix .png)
    chunks() { pngtool chunks "$1" | grep -vE '^(hIST|PLTE)' | sort; }
    ptxrun copy "$in" "$out" "$@" && pngtool same "$in" "$out" &&
        [[ $(pngtool type "$in") == "$(pngtool type "$out")" && $(chunks "$in") == "$(chunks "$out")" ]] &&
        return
    echo "$in did not come back with $*"
    return 1
}

round_trip_all() {
    export -f round_trip
    for via in texobj texref; do
        # shellcheck disable=SC2016 # the inner shell expands them
        printf '%s\0' "$@" | xargs -0 -P 6 -I FILE bash -c 'round_trip "$1" --via "$2"' - FILE $via
    done
}

@test "all 161 valid PngSuite files come back, through both bindings" {
    needs_data pngsuite
    files=("$DATA"/pngsuite/[!xP]*.png)
    [[ ! -e $DATA/pngsuite/PngSuite.png ]] || files+=("$DATA/pngsuite/PngSuite.png")
    ((${#files[@]} >= 161))
    round_trip_all "${files[@]}"
}

@test "the photos come back, through both bindings" {
    needs_data photos
    round_trip_all "$DATA"/photos/*.png
}

@test "1x1 and prime sizes come back, through both bindings" {
    pngtool make a.png 1x1 rgba8 random
    pngtool make b.png 1x2053 rgb16 random
    pngtool make c.png 2053x1 rg8 random
    pngtool make d.png 1009x701 rgba8 random
    pngtool make e.png 257x131 rgba16 random
    round_trip_all ./?.png
}

@test "an image over the linear-texture limit goes in pieces" {
    pngtool make in.png 101x37 rgba16 random
    round_trip in.png --limit texels=1000 --via texref
    exits 0 copy in.png out.png --limit texels=1000 --json
    prints '"pieces":10'
    pngtool same in.png out.png
    pngtool make wide.png 301x2 rgb16 random
    round_trip wide.png --limit texels=255
}

@test "without NVRTC the shipped PTX does the copy" {
    pngtool make in.png 67x31 rgba8 random
    for via in texobj texref; do
        PTXRUN_NVRTC=none exits 0 copy in.png $via.png --via $via -v --json
        says "shipped PTX"
        prints "\"via\":\"$via\""
        pngtool same in.png $via.png
    done
}

@test "--kernel swaps in an edited kernel, and the type widens only as needed" {
    pngtool make in.png 2x1 r8 10,20
    edit() { sed "s/= texels\[i\];/= $1;/" "$ROOT/ptx/copy.cu" >edited.cu; }
    edit 'make_uchar4(texels[i].x + 1, texels[i].y + 1, texels[i].z + 1, 255)'
    exits 0 copy in.png out.png --kernel edited.cu
    holds out.png "11 21"
    edit 'make_uchar4(texels[i].x, 0, 3, 255)'
    exits 0 copy in.png out.png --kernel edited.cu
    holds out.png "10,0,3 20,0,3"
    exits 2 copy in.png out.png --kernel invert
    says "tex1Dfetch" "ptxrun run"
    exits 2 copy in.png out.png --kernel edited.cu --via texref
    says "contradicts --via"
}

@test "standard streams, links and the input's own name all work as outputs" {
    pngtool make in.png 9x9 rgba8 random
    ptxrun copy - - <in.png >piped.png
    pngtool same in.png piped.png
    ln -s piped.png link.png
    chmod 640 piped.png
    exits 0 copy link.png link.png
    [[ -L link.png && $(stat -c %a piped.png) == 640 ]]
    pngtool same in.png piped.png
}

@test "a write that fails leaves the old file, and nothing else" {
    mkdir out
    pngtool make in.png 200x200 rgba8 random
    echo old >out/kept.png
    exits 0 copy in.png /dev/null
    run bash -c 'ulimit -f 64; ptxrun copy in.png out/kept.png'
    equal "$status" 2
    prints "out/kept.png: cannot write"
    equal "$(cat out/kept.png; ls -A out)" $'old\nkept.png'
}

@test "floats are copied bit for bit, to a format that holds them" {
    npy in.npy f4 1 3 '\x00\x00\x80\x3f\x01\x00\xc0\x7f\x00\x00\x00\x80'
    exits 0 copy in.npy out.npy
    cmp <(tail -c 12 in.npy) <(tail -c 12 out.npy)
    exits 2 copy in.npy out.png
    says 'only unsigned'
}
