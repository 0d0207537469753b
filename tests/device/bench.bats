#!/usr/bin/env bats
# What bench reports. How fast anything is, is never tested.

load ../helpers

kernels() {
    kernel k.cu <<'EOF'
#ifndef STEP
#define STEP 1
#endif
__global__ void right(const unsigned char *in, unsigned char *out, int n, int add) { if (I < n) out[I] = in[I] + add * STEP; }
__global__ void also(const unsigned char *in, unsigned char *out, int n, int add) { if (I < n) out[I] = add + in[I]; }
__global__ void wrong(const unsigned char *in, unsigned char *out, int n, int add) { if (I < n) out[I] = in[I] + (I != 5) * add; }
__global__ void sampled(cudaTextureObject_t in, unsigned char *out, int w, int h) { if (X < w && Y < h) out[Y * w + X] = tex2D<unsigned char>(in, X, Y); }
EOF
    pngtool make in.png 61x7 r8 10
}

@test "a rival starts from the first kernel's options, and a wrong one cannot win" {
    kernels
    exits 0 bench k.cu:right in.png --arg add=3 --vs k.cu:also
    prints reference identical "best: k.cu:" MPixel/s
    pngtool make golden.png 61x7 r8 13
    exits 1 bench k.cu:wrong in.png --arg add=3 --vs k.cu:right --expect golden.png --json
    prints '"match":false,"different_pixels":1,"max_error":3' '"best":{"kernel":"k.cu:right"'
    exits 0 bench k.cu:right in.png --arg add=3 --vs k.cu:wrong --tolerance 3
    prints "close: 0 pixels off, max error 3"
}

@test "a sweep goes over every combination, and prints the best as flags" {
    kernels
    exits 1 bench k.cu:right in.png --arg add=1 --sweep block=64/2048 --sweep STEP=1/2
    prints "--block 64 -D STEP=1" "DIFFERS: 427 pixels off" "--block 2048 -D STEP=2" "over the limit of 1024" \
        "best: k.cu:right --block 64 -D STEP=1"
    exits 0 bench k.cu:right in.png --sweep 'add=2/(4/2)' --json
    prints '"flags":"--arg add=2"' "\"flags\":\"--arg 'add=(4/2)'\""
    exits 2 bench k.cu:right in.png --arg add=1 --sweep block=2048/4096
    says "2048 threads"
}

@test "case E: a sweep over kinds of memory shows what the layout buys" {
    kernels
    exits 0 bench k.cu:sampled in.png --sweep in.memory=array/pitch
    prints "--arg in.memory=array" "--arg in.memory=pitch" identical
}

@test "a GPU's figures are there on a GPU, and only there" {
    kernels
    exits 0 bench k.cu:right in.png --arg add=1 --json
    if [[ $PTXRUN_DEVICE == cpu ]]; then
        prints '"device":"cpu"' '"cold_ms":null' '"registers":null' '"copy_gb_per_second":null'
        exits 0 bench k.cu:right in.png --arg add=1
        prints "CPU ms" "say nothing about a GPU's"
    else
        lacks "${output//\"failure\":null/}" null
        prints '"shared":0' '"occupancy":'
    fi
}

several() {
    kernel m.cu <<'EOF'
typedef unsigned char u8;
__global__ void two(const u8 *in, u8 *a, u8 *b, int n) { if (I < n) a[I] = in[I], b[I] = 1; }
__global__ void swapped(const u8 *in, u8 *b, u8 *a, int n) { if (I < n) a[I] = in[I], b[I] = 1; }
__global__ void renamed(const u8 *in, u8 *c, u8 *d, int n) { if (I < n) c[I] = in[I], d[I] = 1; }
__global__ void wrong(const u8 *in, u8 *a, u8 *b, int n) { if (I < n) a[I] = in[I], b[I] = 2; }
__global__ void one(const u8 *in, u8 *a, int n) { if (I < n) a[I] = in[I]; }
__global__ void none(const u8 *in, int n) { if (I < n && in[I] == 7) printf("7"); }
EOF
    kernels
}

@test "every output is checked, by its name or else in order" {
    several
    exits 0 bench m.cu:two in.png --vs m.cu:swapped --vs m.cu:renamed
    exits 1 bench m.cu:two in.png --vs m.cu:one
    prints "DIFFERS: does not write 'b'" "best: m.cu:two"
    exits 1 bench m.cu:two in.png --vs m.cu:wrong --expect in.png
    prints "best: m.cu:two"
    exits 0 bench m.cu:none in.png --vs m.cu:one
    prints "nothing to compare"
    exits 2 bench m.cu:none in.png --expect in.png
    says "writes nothing"
}

@test "a row names what sets it apart, with each option after its own stage" {
    kernels
    pngtool make golden.png 61x7 r8 12
    exits 1 bench k.cu:right in.png --arg add=1 --expect golden.png --vs k.cu:right -D STEP=2 --block 32
    prints "best: k.cu:right -D STEP=2 --block 32"
    exits 1 bench k.cu:right in.png --then k.cu:also --arg add=1 --sweep add=1/2 --expect golden.png
    prints "best: k.cu:right --arg add=1 --then k.cu:also"
}

@test "an argument goes to the kernels that have it" {
    several
    exits 0 bench k.cu:right in.png --arg add=0 --vs m.cu:one
    exits 2 bench k.cu:right in.png --arg add=0 --vs m.cu:one --arg add=0
    exits 1 bench m.cu:one in.png --vs k.cu:right --sweep add=0/1 --json
    equal "$(grep -o '"kernel":[^,]*,"flags":[^,]*' <<<"${output%%\"best\"*}" | tr -d '"' | xargs)" \
        "kernel:m.cu:one,flags: kernel:k.cu:right,flags:--arg add=0 kernel:k.cu:right,flags:--arg add=1"
    exits 1 bench m.cu:one in.png --then k.cu:right --sweep add=0/1
    prints "best: m.cu:one --then k.cu:right --arg add=0"
    exits 2 bench m.cu:one in.png --sweep inn.memory=linear/pitch
    says inn
    kernel n.cu <<<'namespace ns { __constant__ int add; } __global__ void k(const unsigned char *in, unsigned char *out, int n) { if (I < n) out[I] = in[I] + ns::add; }'
    exits 0 bench k.cu:right in.png --arg add=5 --vs n.cu --sweep add=3
}

@test "a macro with no default is told from an argument, and a misspelt name is pointed out" {
    kernel k.cu <<<'__global__ void k(const unsigned char *in, unsigned char *out, int n, int add) { if (I < n) out[I] = in[I] + add * STEP; }'
    pngtool make in.png 8x1 r8 ramp
    exits 0 bench k.cu in.png --sweep add=0 --sweep STEP=1/2
    prints "k.cu --arg add=0 -D STEP=2"
    says_nothing
    exits 0 bench k.cu in.png --arg add=0 -D STEP=1 --sweep blok=32/64
    says "'blok' was swept as a macro"
}

@test "-o and --print give the best row's results, and --explain launches nothing" {
    kernels
    pngtool make golden.png 61x7 r8 13
    exits 1 bench k.cu:wrong in.png --arg add=3 --vs k.cu:right --expect golden.png -o out.png --json
    prints '"outputs":[{"name":"out","path":"out.png"'
    pngtool same golden.png out.png
    exits 0 bench k.cu:right in.png --arg add=2 --print out --check
    prints "12 12"
    for command in bench watch; do
        exits 0 $command k.cu:right in.png --arg add=1 --explain
        chose add 1 given
    done
    exits 2 bench k.cu:right in.png --arg add=1 -o -
    says "cannot both go to standard output"
}

@test "outputs that are one flat value are said to show little" {
    kernel k.cu <<'EOF'
__global__ void a(const float *in, float *out, int n, float t) { if (I < n) out[I] = in[I] > t; }
__global__ void b(const float *in, float *out, int n, float t) { if (I < n) out[I] = !(in[I] <= t); }
EOF
    pngtool make in.png 9x7 r8 ramp
    exits 0 bench k.cu:a in.png --arg t=128 --vs k.cu:b
    says "'out' is one flat value, 0," "shows little"
    exits 0 bench k.cu:a in.png --sweep t=-1/-2
    says "one flat value, 1,"
    exits 0 bench k.cu:a in.png --arg t=128
    never_says flat
    exits 0 bench k.cu:a in.png --arg t=0.01 --vs k.cu:b
    never_says flat
}

@test "signed outputs are compared as numbers, by bench and by --expect" {
    echo '__global__ void k(T *out, int n, int v) { if (I < n) out[I] = v; }' | kernel k.cu
    exits 1 bench k.cu -DT=short --size 2 --arg out.format=r16i --sweep v=32767/-32768 --tolerance 1
    prints "max error 255"
    npy low.npy i1 1 2 '\x80\x80'
    for command in run bench; do
        exits 0 $command k.cu -DT='signed char' --size 2 --arg out.format=r8 --arg v=-128 --expect low.npy
        exits 1 $command k.cu -DT='signed char' --size 2 --arg out.format=r8 --arg v=127 --expect low.npy --tolerance 1
        exits 1 $command k.cu -DT='unsigned char' --size 2 --arg out.format=r8 --arg v=128 --expect low.npy
    done
}
