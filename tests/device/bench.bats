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
