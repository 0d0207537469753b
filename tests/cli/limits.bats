#!/usr/bin/env bats
# The stated limits: each refusal names its flag, and costs little memory and time.

load ../helpers

export PTXRUN_DEVICE=cpu PTXRUN_DRIVER=none

# From here on, ptxrun has 200 MB of address space and 5 seconds of CPU time.
cap() {
    # shellcheck disable=SC2317 # exits calls it
    ptxrun() { (ulimit -v 200000 -t 5 && MALLOC_ARENA_MAX=1 command ptxrun "$@"); }
    ptxrun --version &>/dev/null || skip "a sanitized build cannot run under ulimit -v"
}

# claim FILE WIDTH HEIGHT INTERLACED: a tiny 16-bit RGBA PNG whose header says otherwise.
claim() {
    pngtool make tiny.png 1x1 rgba16 0
    pngtool insert tiny.png two.png IHDR "$(printf %08x%08x10060000%02x "$2" "$3" "$4")"
    { head -c 8 two.png && tail -c +34 two.png; } >"$1"
}

npy_header() {
    printf "\x93NUMPY\x01\x00\x76\x00%-117s\n" "{'descr': '<f8', 'fortran_order': False, 'shape': ($1), }"
}

# ptx BODY [DECLARATIONS]
ptx() {
    printf '.version 7.0\n.target sm_52\n.address_size 64\n%s\n.visible .entry k() { %s ret; }\n' "${2:-}" "$1"
}

repeat() {
    local blanks
    printf -v blanks '%*s' "$2" ''
    echo "${blanks// /$1}"
}

@test "doctor, --help and the manual list the same limits" {
    run ptxrun doctor --limit ptx=1234 --json
    prints '"limits":{"pixels":268435456,' '"ptx":1234,'
    run ptxrun doctor
    names=$(sed -n '/^limits/,$ s/^[a-z]* *\([a-z]*\)=[0-9].*/\1/p' <<<"$output")
    equal "$names" "$(sed -n 's/^| .\([a-z]*\). | [0-9].*/\1/p' "$ROOT/docs/limits.md")"
    exits 2 doctor --limit size=1
    says "${names//$'\n'/, }"
    exits 0 doctor --help
    for name in $names; do prints "$name"; done
    exits 2 doctor --limit nesting=1025
    says "from 1 to 1024"
    exits 2 doctor --limit ptx
}

@test "too many pixels are refused from the header, however long the file" {
    cap
    claim big.png 20000 20000 0
    npy_header '20000, 20000' >big.npy
    for size in +0 4G; do
        for file in big.png big.npy; do
            truncate -s $size $file
            exits 2 inspect $file
            says $file "--limit pixels=400000000"
            exits 2 inspect - < <(cat $file)
            says "--limit pixels=400000000"
        done
    done
    exits 2 compare /dev/zero tiny.png
    says "not a PNG"
}

@test "a tiny file that claims gigabytes within the limit is told as damaged" {
    cap
    for shape in '16384 16384 0' '16384 16384 1' '268435456 1 0' '1 268435456 1'; do
        # shellcheck disable=SC2086
        claim liar.png $shape
        exits 2 inspect liar.png
        says "cannot hold"
    done
    npy_header '16384, 16384, 4' >liar.npy
    exits 2 inspect liar.npy
    says "cut short"
}

@test "an image that packs as tightly as deflate can is still read" {
    needs_command python3
    # pngtool packs more loosely than this.
    data=$(python3 -c 'import zlib; print(zlib.compress(bytes(4000 * 4001), 9).hex())')
    pngtool make loose.png 4000x4000 r8 0
    pngtool insert loose.png both.png IDAT "$data"
    { head -c $((33 + 12 + ${#data} / 2)) both.png && tail -c 12 both.png; } >flat.png
    (($(stat -c %s flat.png) * 1000 < 4000 * 4000))
    exits 0 inspect flat.png
}

@test "a chunk over the limit is refused, and the flag admits it" {
    pngtool make clean.png 90x90 rgb8 random
    pngtool insert clean.png text.png tEXt "4100$(repeat 42 998)"
    exits 2 inspect text.png --limit chunk=999
    says text.png "tEXt chunk is 1000 bytes" "--limit chunk=1000"
    exits 0 inspect text.png --limit chunk=1000
    cp clean.png long.png
    truncate -s 3M long.png
    exits 2 inspect long.png --limit chunk=1000
    # shellcheck disable=SC2154 # bats sets it
    exits 0 inspect long.png --limit "${stderr##*--limit }"
}

@test "a huge chunk is refused before it is read" {
    cap
    pngtool make clean.png 9x9 rgb8 random
    { head -c 33 clean.png && printf '\x70\0\0\0tEXt'; } >huge.png
    truncate -s 2G huge.png
    exits 2 inspect huge.png
    says huge.png "--limit chunk="
    exits 2 inspect - --limit chunk=1000000 < <(cat huge.png)
    says "--limit chunk=N"
}

@test "huge kernels, headers and argument files are refused before they are read" {
    cap
    truncate -s 1500M big.cu big.ptx big.cubin big.h big.txt
    echo '#include "big.h"' >k.cu
    for pair in big.cu:source k.cu:source @big.txt:source big.ptx:ptx big.cubin:binary; do
        exits 2 inspect "${pair%:*}"
        says "--limit ${pair#*:}=1572864000"
    done
    exits 2 run - < <(yes)
    says "standard input" "--limit source=N"
}

@test "the limits on source, included files and PTX hold to the unit" {
    echo '// twenty bytes....' | tee a.h >b.h
    printf '#include "a.h"\n#include "b.h"\n__global__ void k() {}\n' >k.cu
    size=$(cat k.cu a.h b.h | wc -c)
    exits 2 compile k.cu -o k.ptx --limit source=$((size - 1))
    says "k.cu with its headers" "--limit source=N"
    exits 2 compile k.cu -o k.ptx --limit files=1
    says "--limit files=N"
    exits 0 compile k.cu -o k.ptx --limit source="$size" --limit files=2
    size=$(wc -c <k.ptx)
    for file in k.cu k.ptx; do
        exits 2 inspect $file --limit ptx=100
        says "--limit ptx="
    done
    exits 2 inspect k.ptx --limit ptx=$((size - 1))
    exits 0 inspect k.ptx --limit ptx="$size"
}

@test "nesting is bounded, and the highest limit fits the stack" {
    open=$(repeat '(' 1000) close=$(repeat ')' 1000)
    ptx "$(repeat '{' 1000) $(repeat '}' 1000)" >blocks.ptx
    ptx ".reg .b32 %r; mov.b32 %r, ${open}1$close;" >constant.ptx
    ptx '' ".global .u32 v = ${open}1$close;" >initial.ptx
    for file in blocks.ptx constant.ptx initial.ptx; do
        exits 3 inspect $file
        says "$file:" "--limit nesting=N"
    done
    exits 0 run blocks.ptx --grid 1 --block 1 --limit nesting=1024
    exits 0 run initial.ptx --grid 1 --block 1 --limit nesting=1024
    ptx '' >k.ptx
    exits 2 run k.ptx --grid "${open}1$close" --block 1
    says "--limit nesting=N"
    exits 0 run k.ptx --grid "${open}1$close" --block 1 --limit nesting=1024
    echo @loop >loop
    exits 2 inspect --limit nesting=1024 @loop
    says "1024 deep" "--limit nesting=N"
}

@test "long lists in PTX take work in proportion: values, registers, variables and section data" {
    values=$(seq -s , 500000)
    ptx '' ".global .u32 table[] = {$values};" >values.ptx
    ptx '' ".section .debug_info { .b32 $values }" >section.ptx
    ptx "$(seq -f '.reg .b32 v%.0fx;' 100000; yes 'mov.b32 v1x, v2x;' | head -n 30000)" >registers.ptx
    ptx ".reg .b32 r<9>; $(yes '.reg .b32 r<1>;' | head -n 100000; yes 'mov.b32 r7, r8;' | head -n 30000)" >runs.ptx
    ptx ".reg .b64 a; $(seq -f '.local .b8 v%.0fx;' 100000; yes 'mov.b64 a, 0;' | head -n 50000)" >locals.ptx
    cap
    for file in values section registers runs locals; do
        exits 0 inspect $file.ptx
    done
}

@test "a mangled name that doubles at each step stays as it is, and a long plain one is read" {
    # doubling STEPS: each pair's two members are the pair before.
    doubling() {
        local digits=({0..9} {A..Z}) i pair=1PIiiE
        for ((i = 0; i < $1; i++)); do pair+="S_IS$((i / 36))${digits[i % 36]}_S$((i / 36))${digits[i % 36]}_E"; done
        echo "$pair"
    }
    names=("_Z1k$(doubling 60)" "_Z1k$(doubling 12)")
    for n in {10..99}; do names+=("_Z3k$n$(doubling 35)"); done
    cap
    ptx '' "$(printf '.entry %s() { ret; }\n' "${names[@]}")" >doubles.ptx
    exits 0 inspect doubles.ptx
    prints "${names[0]}" "${names[1]}" "${names[91]}"
    ptx "st.global.u32 [${names[0]}], 1;" ".global .u32 ${names[0]};" >variable.ptx
    exits 0 inspect variable.ptx
    prints "${names[0]}"
    ptx '' ".entry _Z4manyPf$(repeat S_ 30)() { ret; }" >plain.ptx
    exits 0 inspect "plain.ptx:many($(repeat 'float*,' 30)float*)"
}

@test "argument files that multiply are stopped" {
    cap
    for n in {1..40}; do echo "@$((n + 1)) @$((n + 1))" >"$n"; done
    touch 41
    exits 2 inspect @1
    says "--limit files=N"
}

@test "device memory is limited in all, not for each buffer" {
    export PTXRUN_NVRTC=none
    mkdir in
    for name in a b c; do pngtool make in/$name.png 64x64 rgba8 random; done
    exits 2 run invert in/a.png -o out.png --limit memory=20000
    says "--limit memory=32768"
    [[ ! -e out.png ]]
    exits 2 run invert in/a.png --then invert -o out.png --limit memory=32768
    says "--limit memory="
    exits 2 copy in/a.png out.png --limit memory=20000
    says "--limit memory="
    exits 0 run invert in -o out --limit memory=32768
}

@test "too much device memory is refused before any is taken" {
    kernel k.cu <<<'__global__ void k(double4 *a, double4 *b, double4 *c, double4 *d, double4 *e, int n) { if (I < n) a[I] = b[I] = c[I] = d[I] = e[I] = double4{}; }'
    exits 0 compile k.cu -o k.ptx
    ptx '' '.global .b8 vast[100000000000];' >variable.ptx
    cap
    exits 2 run k.ptx --size 16384x16384 -o a=a.npy
    says "--limit memory=42949672960"
    exits 2 run variable.ptx --grid 1 --block 1
    says "--limit memory=100000000000"
}
