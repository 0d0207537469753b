#!/usr/bin/env bats
# NPY arrays of booleans, and in planes, as kernels get them.

load ../helpers

@test "True is 1.0 as a float, 1 as an integer, and white in a picture" {
    echo '__global__ void k(const T *in, T *out, int n) { if (I < n) out[I] = in[I]; }' | kernel k.cu
    npy mask.npy b1 1 3 '\1\0\7'
    for type in float double bool 'unsigned char' 'unsigned short' 'long long'; do
        exits 0 run k.cu mask.npy -DT="$type" --print out
        prints_exactly "1 0 1"
    done
    exits 0 run k.cu mask.npy -DT='unsigned char' --arg in.range=0:255 --print out
    prints_exactly "255 0 255"
    exits 0 run invert mask.npy -o out.png
    holds out.png "0,0,0,255 255,255,255,255 0,0,0,255"
    exits 0 copy mask.npy out.png
    holds out.png "255 0 255"
    exits 0 copy mask.npy out.npy
    contains "$(head -c 60 out.npy | tail -c 50)" "'|b1'"
    equal "$(tail -c 3 out.npy | od -An -tu1 | xargs)" "1 0 1"
}

@test "True is 1.0 from a texture that scales its integers" {
    kernel k.cu <<'EOF'
texture<T, 2, cudaReadModeNormalizedFloat> in;
__global__ void k(float *out, int w, int h) { if (X < w && Y < h) out[Y * w + X] = tex2D(in, X, Y); }
EOF
    npy mask.npy b1 1 3 '\1\0\1'
    for type in 'unsigned char' short; do
        exits 0 run k.cu mask.npy -DT="$type" --print out
        prints_exactly "1 0 1"
    done
}

@test "--planes reads and writes a picture in planes" {
    npy in.npy u1 "3, 1" 5 '\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f'
    exits 0 copy in.npy out.png --planes
    holds out.png "1,6,11 2,7,12 3,8,13 4,9,14 5,10,15"
    exits 0 copy out.png back.npy --planes
    contains "$(head -c 100 back.npy | tail -c 90)" "(3, 1, 5)"
    cmp <(tail -c 15 in.npy) <(tail -c 15 back.npy)
    exits 0 run invert in.npy -o out.png --planes
    holds out.png "254,249,244,255 253,248,243,255 252,247,242,255 251,246,241,255 250,245,240,255"
    says_nothing
    exits 0 copy in.npy out.png
    says --planes
}
