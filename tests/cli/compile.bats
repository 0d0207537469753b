#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets its own environment
# Compiling, finding NVRTC, the cache, and inspect.

load ../helpers

nvrtc_path() {
    ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p'
}

@test "a compile error is exit 3 and points at the user's own file and line" {
    mkdir sub
    printf '// one\n__device__ int helper() { return oops; }\n' >sub/helper.h
    printf 'texture<float, 1> t;\n#include "sub/helper.h"\n__global__ void k() {\n  missing();\n}\n' >bad.cu
    exits 3 compile bad.cu -o bad.ptx
    says 'sub/helper.h:2: error' 'bad.cu:4: error' "bad.cu does not compile"
    [[ ! -e bad.ptx ]]
}

@test "a wrong kernel name lists the right ones, and several need a name" {
    echo 'namespace ns { __global__ void blur(float *) {} } __global__ void sharpen(float *) {}' >two.cu
    exits 3 inspect two.cu:blurr
    says "no kernel named 'blurr'" ns::blur sharpen
    exits 2 run two.cu --explain
    says "2 kernels" "two.cu:ns::blur"
    exits 0 inspect two.cu:blur
    prints "kernel ns::blur"
    exits 2 inspect nonesuch
    says "built-in" invert
}

@test "templates and overloads go by their source names" {
    echo 'template <class T, int N> __global__ void scale(T *p) { *p *= N; }' >t.cu
    exits 3 inspect t.cu
    says "name an instance"
    exits 0 inspect 't.cu:scale<unsigned, 2>'
    prints "unsigned int *"
    exits 3 inspect 't.cu:scael<float, 2>'
    says "scael<float, 2>"
    echo '__global__ void k(float *a) { *a = 1; } __global__ void k(int *b) { *b = 1; }' >o.cu
    exits 2 inspect o.cu:k
    says "k(float*), k(int*)"
    exits 0 inspect 'o.cu:k(int *)'
    prints " b "
}

@test "no NVRTC is exit 5, with what to do" {
    echo '__global__ void k() {}' >k.cu
    PTXRUN_NVRTC=none exits 5 compile k.cu -o k.ptx
    says k.cu "NVRTC" "pip install"
    PTXRUN_NVRTC=/nowhere exits 5 inspect copy
    says "PTXRUN_NVRTC=/nowhere"
    echo junk >libnvrtc.so.12
    PTXRUN_NVRTC=$PWD exits 5 compile k.cu -o k.ptx
    says "cannot be loaded"
}

@test "NVRTC is sought in the documented order" {
    library=$(nvrtc_path)
    mkdir -p bin toolkit/lib64 conda/lib venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib loader
    cp "$(command -v ptxrun)" bin/
    for folder in toolkit/lib64 conda/lib venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib loader; do
        ln -s "$library" "$folder/libnvrtc.so.99"
    done
    unset PTXRUN_NVRTC CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV
    found() { contains "$(bin/ptxrun doctor)" "(found $1)"; }
    export LD_LIBRARY_PATH=$PWD/loader:${LD_LIBRARY_PATH:-}
    found "on the loader's path"
    CONDA_PREFIX=conda found "in the active conda or Python environment"
    export VIRTUAL_ENV=venv
    found "in the active conda or Python environment"
    export CUDA_HOME=toolkit
    found "in CUDA_HOME"
    mkdir .deps && cp -R conda .deps/cuda
    found "beside ptxrun"
    PTXRUN_NVRTC=loader found "through PTXRUN_NVRTC"
}

@test "a toolkit laid out as apt's is found, with its headers among the host's" {
    library=$(nvrtc_path)
    mkdir -p usr/{lib/x86_64-linux-gnu,include}
    cp -L "$library" usr/lib/x86_64-linux-gnu/libnvrtc.so.99
    ln -s "${library%/*}"/libnvrtc-builtins.so.* usr/lib/x86_64-linux-gnu
    echo '#define SEVEN 7' >usr/include/cuda_fp16.h
    echo '#error the stand-in comes first' >usr/include/stdio.h
    echo '#include <bits/missing.h>' >usr/include/host.h
    printf '%s\n' '#include <'{stdio,cuda_fp16,host}'.h>' '__global__ void k() { printf("%d", SEVEN); }' >k.cu
    PTXRUN_NVRTC=$PWD/usr exits 0 run k.cu --grid 1 --block 1 --device cpu
    prints_exactly 7
}

@test "the old texture syntax compiles to a real reference on every NVRTC here" {
    for nvrtc in "$(nvrtc_path)" "$ROOT"/.deps/nvrtc-*/lib; do
        [[ -e $nvrtc ]] || continue
        export PTXRUN_NVRTC=$nvrtc
        exits 0 compile "$ROOT/ptx/examples/old_copy.cu" -o old.cubin
        says_nothing
        exits 0 compile "$ROOT/ptx/examples/old_copy.cu" -o old.ptx
        grep -q '^\.global \.texref source;' old.ptx
        exits 0 inspect old.ptx
        prints "read as a 1D texture of rgba8" "char *"
    done
}

@test "the shipped PTX was made from the sources as they are now" {
    for source in "$ROOT"/ptx/*.cu; do
        exits 0 compile "$(basename "$source" .cu)" -o fresh.ptx
        equal "$(grep '^// ptxrun-source' "${source%.cu}.ptx")" "$(grep '^// ptxrun-source' fresh.ptx)"
    done
}

@test "the shipped PTX is exactly what 'make ptx' writes" {
    export PTXRUN_NVRTC=$ROOT/.deps/nvrtc-11.8
    [[ -d $PTXRUN_NVRTC ]] || skip "NVRTC 11.8 is missing; 'make ptx' fetches it"
    for source in "$ROOT"/ptx/*.cu; do
        exits 0 compile "$(basename "$source" .cu)" --arch sm_52 -o fresh.ptx
        diff "${source%.cu}.ptx" fresh.ptx
    done
}

@test "--arch is checked against what NVRTC knows" {
    exits 2 compile invert -o k.cubin --arch sm_11
    says "cannot compile for sm_11" sm_90
    exits 2 compile invert -o k.txt
    says ".ptx or .cubin"
}

@test "the cache key covers the source, headers, options, architecture and compiler" {
    export PTXRUN_CACHE_DIR=$PWD/cache
    mkdir early late
    echo '#include "value.h"' >late/outer.h
    echo '#define VALUE 1111' >late/value.h
    printf '#include <outer.h>\n__global__ void k(int *p) { *p = VALUE; }\n' >k.cu
    builds() {
        local how=$1
        shift
        exits 0 compile k.cu -I early -I late -o k.ptx -v "$@"
        says "$how"
    }
    builds "compiled by"
    builds "from the cache"
    builds "compiled by" --no-cache
    builds "compiled by" -D UNUSED
    builds "compiled by" --nvrtc-option --use_fast_math
    builds "compiled by" --arch sm_80
    # The same size and time, so only the contents tell.
    touch -r late/value.h stamp
    echo '#define VALUE 2222' >late/value.h
    touch -r stamp late/value.h
    builds "compiled by"
    grep -q 2222 k.ptx
    echo '#define VALUE 3333' >early/outer.h
    builds "compiled by"
    grep -q 3333 k.ptx
    mkdir other
    cp "$(nvrtc_path)" other/libnvrtc.so
    ln -s "$(dirname "$(nvrtc_path)")"/libnvrtc-builtins.so.* other/
    PTXRUN_NVRTC=other builds "compiled by"
}

@test "a header named by a macro is never served stale" {
    printf '#include HEADER\n__global__ void k(int *p) { *p = VALUE; }\n' >k.cu
    for value in 1111 2222; do
        echo "#define VALUE $value" >v.h
        exits 0 compile k.cu -D 'HEADER="v.h"' -o k.ptx
        grep -q $value k.ptx
    done
}

@test "a hit never loads NVRTC, and repeats its warnings" {
    export PTXRUN_CACHE_DIR=$PWD/cache
    printf '__global__ void k() {\n  int unused;\n}\n' >k.cu
    for run in miss hit; do
        LD_DEBUG=files LD_DEBUG_OUTPUT=$run exits 0 inspect k.cu
        says "k.cu:2: warning"
    done
    contains "$(cat miss.*)" libnvrtc
    lacks "$(cat miss.*)" libcuda.so
    lacks "$(cat hit.*)" libnvrtc
}

@test "many runs at once share a cache, and a damaged entry is compiled again" {
    export PTXRUN_CACHE_DIR=$PWD/cache
    seq 8 | xargs -P 8 -I N ptxrun compile invert -o N.ptx
    for n in 2 3 4 5 6 7 8; do cmp 1.ptx $n.ptx; done
    entries=(cache/* cache/.[!.]*)
    equal "${entries[1]}" 'cache/.[!.]*'
    printf damage | dd of="${entries[0]}" bs=1 seek=900 conv=notrunc status=none
    exits 0 compile invert -o again.ptx -v
    says "compiled by"
    cmp 1.ptx again.ptx
    PTXRUN_CACHE_DIR=1.ptx/cache exits 0 compile invert -o again.ptx
}

@test "a source with a BOM, CRLF or in UTF-16 compiles the same" {
    printf '// caf\xe9\n__global__ void k(int *p) { *p = 7; }\n' >k.cu
    exits 0 inspect k.cu
    clean=$output
    printf '\xef\xbb\xbf__global__ void k(int *p) \\\r\n{ *p = 7; }\r\n' >k.cu
    exits 0 inspect k.cu
    prints_exactly "$clean"
    echo '__global__ void k(int *p) { *p = 7; }' | iconv -t UTF-16 >k.cu
    exits 0 inspect k.cu
    prints_exactly "$clean"
}

@test "inspect tells each parameter's use, and PTX from compile keeps the names" {
    kernel k.cu <<'EOF'
struct Box { float gain; int2 corner; };
__constant__ float taps[3];
__noinline__ __device__ void put(float *p, float v) { *p = v; }
__global__ void k(float *a, float *b, float *c, unsigned *d, cudaTextureObject_t t, Box box, int spare) {
    put(a + I, b[I] * box.gain + taps[I % 3]);
    c[I] += tex1Dfetch<ushort2>(t, I).y;
    atomicAdd(d, 1);
}
EOF
    exits 0 inspect k.cu
    from_source=$output
    contains "$(tr -s ' ' <<<"$output")" "0 a float * written" "1 b float * read" "2 c float * read and written" \
        "3 d unsigned int * updated atomically" "read as a 1D texture of rg16" "5 box.gain float read" \
        "5 box.corner.y int2 not used" "6 spare int not used" "taps float[3] read"
    exits 0 compile k.cu -o k.ptx
    PTXRUN_NVRTC=none exits 0 inspect k.ptx
    prints_exactly "$from_source"
}

@test "damaged PTX and binaries are exit 3, not a crash" {
    exits 0 compile invert -o k.ptx
    exits 0 compile invert -o k.cubin
    head -c 900 k.ptx >short.ptx
    exits 3 inspect short.ptx
    says short.ptx:
    head -c 2000 k.cubin >short.cubin
    exits 3 inspect short.cubin
    says "cut short"
    sed 's/ptxrun-facts 1/ptxrun-facts 99/' k.ptx >future.ptx
    exits 3 inspect future.ptx
    says "newer ptxrun"
}

# follows HEADER OPTIONS...: src/k.cu sees each new VALUE that is written to that file.
follows() {
    local header=$1 value
    shift
    mkdir -p "$(dirname "$header")"
    for value in $((++serial))111 $((++serial))222; do
        echo "#define VALUE $value" >"$header"
        exits 0 compile src/k.cu -o k.ptx "$@"
        grep -qw "$value" k.ptx
    done
}

uses_value() {
    mkdir -p src inc
    printf '%s\n' "$@" '#ifndef VALUE' '#define VALUE 0' '#endif' '__global__ void k(int *p) { *p = VALUE; }' >src/k.cu
}

@test "the cache follows a header in the working folder, and each that comes to shadow it" {
    uses_value '#include "outer.h"'
    echo '#include "deep/inner.h"' >inc/outer.h
    mkdir inc/deep early
    echo '#include "v.h"' >inc/deep/inner.h
    for header in v.h inc/v.h early/v.h inc/deep/v.h src/outer.h; do
        follows $header -I early -I inc
    done
    exits 0 compile src/k.cu -o k.ptx -I early -I inc -v
    says "from the cache"
}

@test "the cache follows absolute paths, links, __has_include and #include_next" {
    uses_value "#include <$PWD/absolute.h>"
    follows absolute.h
    uses_value '#include "link/v.h"'
    for folder in one two; do
        ln -sfn "../$folder" src/link
        follows $folder/v.h
    done
    uses_value '#include "sub/a.h"'
    mkdir src/sub
    printf '#if __has_include("v.h")\n#include "v.h"\n#endif\n' >src/sub/a.h
    exits 0 compile src/k.cu -o k.ptx
    follows src/sub/v.h
    exits 0 compile src/k.cu -o k.ptx -v
    says "from the cache"
    uses_value '#include <v.h>'
    echo '#include_next <v.h>' >inc/v.h
    follows late/v.h -I inc --nvrtc-option -I --nvrtc-option late
}

@test "the cache follows the toolkit's headers, and what shadows those that they include" {
    library=$(nvrtc_path)
    mkdir -p kit/{lib,include}
    cp "$library" kit/lib/libnvrtc.so
    ln -s "${library%/*}"/libnvrtc-builtins.so.* kit/lib
    export PTXRUN_NVRTC=kit
    uses_value '#include "a.h"'
    echo '#include "library.h"' >src/a.h
    echo '#include <part.h>' >kit/include/library.h
    echo '#error the toolkit comes before the working folder' >library.h
    follows kit/include/part.h -I inc
    follows inc/part.h -I inc
}

@test "a header named by a macro is sought beside its includer, and may hold host code" {
    uses_value '#define QUOTE(name) #name' '#include "sub/a.h"'
    mkdir src/sub
    echo '#include QUOTE(b.h)' >src/sub/a.h
    printf '#define NEXT "c.h"\n#include NEXT\nint host() { return 0; }\n' >src/sub/b.h
    follows src/sub/c.h
    # The same line names two files.
    uses_value '#define NAME "one.h"' '#include "pick.h"' '#undef NAME' '#define NAME "two.h"' '#include "pick.h"'
    echo '#include NAME' >src/pick.h
    echo 'typedef int once;' >src/one.h
    follows src/two.h
}

@test "comments and source lines hold in any folder" {
    local folder
    mkdir real
    ln -s real link
    for folder in größe 'a b' "it's \"here\"" 'back\slash' $'tab\there' $'\x95\x5c' link; do
        mkdir -p "$folder"
        printf '%s\n' '// ptxrun: --arg v=7' '__global__ void k(int *out, int v) { out[v == 7 ? 0 : 1 << 20] = v; }' >"$folder/k.cu"
        exits 0 run "$folder/k.cu" --device cpu --size 1 --block 1 --grid 1 --print out
        prints_exactly 7
        exits 0 inspect "$PWD/$folder/k.cu"
        prints "defaults: --arg v=7"
        cd "$folder"
        exits 0 run k.cu --device cpu --size 1 --block 1 --grid 1 --print out --no-cache
        prints_exactly 7
        exits 4 run k.cu --device cpu --size 1 --block 1 --grid 1 --arg v=0
        says "ptxrun: k.cu:2: "
        cd "$BATS_TEST_TMPDIR"
    done
    exits 4 run größe/k.cu --device cpu --size 1 --block 1 --grid 1 --arg v=0
    says "ptxrun: größe/k.cu:2: "
}

@test "only a comment in live code gives defaults" {
    cat >k.cu <<'EOF'
#if 0
// ptxrun: --arg a=1
#endif
/* 1'000
// ptxrun: --arg b=1
*/
#define TEXT R"(
// ptxrun: --arg c=1
)"
#ifdef FAST
// ptxrun: --arg d=1
#elif __CUDA_ARCH__ > 100
// ptxrun: --arg d=2
#else
// ptxrun: --arg d=3
#endif
// Neither does this open a comment: /*
// ptxrun: --arg e=1
#ifndef FAST
__global__ void k(int a, int b, int c, int d, int e) {}
#else
__global__ void k(long a, int b, int c, int d, int e) {}
#endif
EOF
    exits 0 inspect k.cu --json
    prints '"defaults":"--arg d=2 --arg e=1"'
    echo 'int main() {}' >>k.cu
    exits 0 inspect k.cu -D FAST --json
    prints '"defaults":"--arg d=1 --arg e=1"'
    printf '%s\n' .version\ 7.0 .target\ sm_52 .address_size\ 64 '/*' '// ptxrun: --block 1' '*/' \
        '// ptxrun: --block 2' '.entry k() { ret; }' >k.ptx
    exits 0 inspect k.ptx --json
    prints '"defaults":"--block 2"'
}

@test "a crash inside NVRTC is an error like any other" {
    { printf '__global__ void k(int *p, int n) { *p = n' && printf '+n%.0s' {1..8000} && echo '; }'; } >k.cu
    mkdir in
    pngtool make in/a.png 1x1 r8 0
    ulimit -s 256
    exits 3 compile k.cu -o k.ptx
    says "crashed while it compiled k.cu" "ulimit -s"
    for input in in/a.png in; do
        exits 3 run k.cu $input --device cpu --json
        prints '"exit_code":3' "crashed while it compiled"
    done
}
