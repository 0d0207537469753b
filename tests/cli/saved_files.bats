#!/usr/bin/env bats
# Files as people save them give the same result as clean ones.

load ../helpers

export PTXRUN_DEVICE=cpu

# Each way of saving the text in $1 goes to $2, and then the rest of the arguments run.
for_each_encoding() {
    local from=$1 to=$2 encoding ending mark
    shift 2
    for encoding in UTF-8:BOM LATIN1: UTF-16LE:BOM UTF-16BE:BOM; do
        for ending in '\r\n' '\r'; do
            mark=${encoding#*:}
            { printf %s "${mark:+$'\xef\xbb\xbf'}" && sed -z "s/\n/$ending/g" "$from"; } |
                iconv -f UTF-8 -t "${encoding%:*}" >"$to"
            echo "$encoding $ending"
            "$@"
        done
    done
}

gives() {
    local expected=$1
    shift
    exits 0 "$@"
    prints_exactly "$expected"
    says_nothing
}

write_scale() {
    kernel "$1" <<'END'
// café
#define TIMES(x) \
    ((x) * gain)
// ptxrun: --arg gain=1.5 --size 2 --block 2
extern "C" __global__ void k(float *out, float gain) { out[I] = TIMES(I + 0.5f); }
END
}

@test "sources, headers, PTX and argument files may be in any usual encoding" {
    write_scale clean.cu
    echo '#include "k.cuh"' >outer.cu
    exits 0 compile clean.cu -o clean.ptx
    printf '# café\nclean.ptx \\\n--print "out"\n' >clean.txt
    for_each_encoding clean.cu k.cu gives '0.75 2.25' run k.cu --print out
    for_each_encoding clean.cu k.cuh gives '0.75 2.25' run outer.cu --print out
    for_each_encoding clean.ptx k.ptx gives '0.75 2.25' run k.ptx --print out
    for_each_encoding clean.txt args gives '0.75 2.25' run @args
}

@test "UTF-16 with no byte-order mark is refused, as is UTF-32" {
    write_scale clean.cu
    echo '#include "k.cuh"' >outer.cu
    for encoding in UTF-16LE UTF-16BE UTF-32; do
        iconv -f UTF-8 -t $encoding clean.cu | tee k.cu k.cuh k.ptx >args
        for file in k.cu outer.cu k.ptx @args; do
            exits 2 run $file --print out
            says "UTF-32, or UTF-16 with no byte-order mark" "save it as UTF-8"
        done
    done
}

@test "a stray last byte after UTF-16 is ignored" {
    { echo '__global__ void named(int *out) {}' | iconv -t UTF-16 && echo; } >k.cu
    { printf '\xfe\xff' && echo k.cu | iconv -t UTF-16BE && printf '\x1a'; } >args
    exits 0 inspect @args
    prints named
}

@test "damaged UTF-16 is refused, with the place" {
    printf '\xff\xfea\0\x34\xd8' >halved
    printf '\xfe\xff\0a\xd8\x34\0b' >unpaired
    for file in halved unpaired; do
        exits 2 inspect @$file
        says "$file: it is marked as UTF-16" "at byte 4" "as UTF-8"
    done
}

@test "extensions may be in upper case" {
    write_scale K.CU
    exits 0 compile K.CU -o K.PTX
    exits 0 compile K.CU -o K.CUBIN
    contains "$(head -c 4 K.CUBIN)" ELF
    exits 0 inspect K.CUBIN
    exits 0 run K.PTX -o OUT.NPY
    contains "$(head -c 6 OUT.NPY)" NUMPY
    mkdir in
    pngtool make in/A.PNG 2x1 r8 1,2
    exits 0 copy in out
    holds out/A.PNG '1 2'
    exits 0 run invert --arg in=in/A.PNG -o B.PNG
    exits 2 copy in/A.PNG B.GIF
}

@test "names may have spaces, accents, leading dashes and the like" {
    pngtool make in.png 3x2 rgba8 random
    exits 0 run invert in.png -o expected.png
    for name in 'a b' café $'caf\xe9' -dash --json 'a=b' 'a:b' "it's" 'a[1]*' '100%s' '@at'; do
        mkdir -- "$name"
        cp -- in.png "$name.png"
        cp -- in.png "$name/$name.png"
        cp -- "$ROOT/ptx/examples/plain/invert.cu" "$name.cu"
        PTXRUN_CACHE_DIR=$name.cache exits 0 run -o "./$name-out.png" -- "$name.cu" "$name.png"
        cmp -- expected.png "$name-out.png"
        exits 0 copy -- "$name" "$name-copy"
        pngtool same in.png "$name-copy/$name.png"
    done
}

@test "a name with accents is found from an argument file in UTF-16" {
    pngtool make 'café 𝄞.png' 1x1 r8 1
    echo '"café 𝄞.png"' | iconv -f UTF-8 -t UTF-16 >args
    exits 0 inspect @args
}

@test "trailing bytes, damaged chunks and bad profiles change no pixel, on either PNG path" {
    # Over 64 KiB, so that the header is judged first. tRNS sends a file to libpng.
    pngtool make fast.png 200x150 rgb8 random
    pngtool insert fast.png slow.png tRNS 000100020003
    for clean in fast.png slow.png; do
        cat $clean $clean >0.png
        pngtool insert $clean 1.png iCCP 780000deadbeef
        pngtool insert $clean 2.png iCCP 780000789c030000000001
        pngtool insert $clean 3.png gAMA 00
        pngtool insert $clean 4.png zTXt 410000ffff
        pngtool insert $clean 5.png sRGB 09
        pngtool insert $clean 6.png prVt 00
        pngtool insert $clean 7.png pHYs 000000010000000100
        printf X | dd of=7.png bs=1 seek=43 conv=notrunc status=none
        { head -c -12 $clean && printf '\0\0\0\1tEXtA\0\0\0\0' && tail -c 12 $clean; } >8.png
        PTXRUN_NVRTC=none exits 0 copy $clean expected.npy
        for file in [0-8].png; do
            PTXRUN_NVRTC=none exits 0 copy "$file" out.npy
            cmp expected.npy out.npy
            PTXRUN_NVRTC=none exits 0 copy "$file" out.png
            pngtool same $clean out.png
        done
    done
}

@test "an NPY may be in either byte order, and in C or Fortran order" {
    npy() {
        printf "\x93NUMPY\x01\x00\x76\x00%-117s\n" "{'descr': '$1u2', 'fortran_order': $2, 'shape': (2, 3, 2), }"
        local n
        for n in $3; do
            if [[ $1 == '<' ]]; then printf '%b' "\\x$n\\x01"; else printf '%b' "\\x01\\x$n"; fi
        done
    }
    pngtool make expected.png 3x2 rg16 256,257,258,259,260,261,262,263,264,265,266,267
    for order in '<' '>'; do
        npy "$order" False '0 1 2 3 4 5 6 7 8 9 a b' >c.npy
        npy "$order" True '0 6 2 8 4 a 1 7 3 9 5 b' >fortran.npy
        exits 0 compare expected.png c.npy
        exits 0 compare expected.png fortran.npy
    done
}

@test "a WebP or a GIF named .png is told as such, whatever its size" {
    printf 'RIFF\x10\0\0\0WEBPVP8 ' >WebP.png
    printf GIF89a >GIF.png
    for size in 100 1M; do
        for kind in WebP GIF; do
            truncate -s $size $kind.png
            exits 2 copy $kind.png out.png
            says "$kind.png: this is a $kind file"
        done
    done
}

@test "a locale with a decimal comma changes no result" {
    needs_command localedef
    localedef -i de_DE -f UTF-8 "$PWD/de_DE.UTF-8" || skip "the locale sources are not installed"
    german=(env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8)
    equal "$("${german[@]}" printf %.1f 1)" 1,0
    write_scale k.cu
    sed -i 's/{ out/{ if (!threadIdx.x) printf("%.2f\\n", gain); out/' k.cu
    equal "$("${german[@]}" ptxrun run k.cu --no-cache --arg gain=2.5 --print out)" $'2.50\n1.25 3.75'
    pngtool make a.png 2x1 r8 0,1
    contains "$("${german[@]}" ptxrun inspect a.png --json)" '"mean":0.5'
    run "${german[@]}" ptxrun run k.cu --arg gain=2,5
    contains "$status $output" "2 ptxrun:" "decimal point"
}
