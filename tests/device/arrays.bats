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

@test "integers that the kernel's type cannot hold are clamped, with a warning" {
    echo '__global__ void k(const T *in, int *out, int n) { if (I < n) out[I] = in[I]; }' | kernel k.cu
    while IFS=: read -r from bytes type numbers warning; do
        npy in.npy "$from" 1 2 "$bytes"
        exits 0 run k.cu in.npy -DT="$type" --print out
        equal "$from to $type: $(xargs <<<"$output")" "$from to $type: $numbers"
        if [[ $warning ]]; then says out-of-range "$warning"; else says_nothing; fi
    done <<'EOF'
i4:\x40\x9c\0\0\xfb\xff\xff\xff:short:32767 -5:clamped
i4:\xc8\0\0\0\xfb\xff\xff\xff:signed char:127 -5:clamped
i4:\x7f\0\0\0\xfb\xff\xff\xff:char:127 -5:
i4:\x40\x9c\0\0\xfb\xff\xff\xff:unsigned:40000 0:loses
u4:\0\0\0\x80\1\0\0\0:int:2147483647 1:loses
u2:\x40\x9c\1\0:short:32767 1:clamped
i2:\xfb\xff\1\0:unsigned short:0 1:clamped
i2:\x2c\1\1\0:unsigned char:255 1:clamped
i1:\xfb\1:unsigned char:0 1:clamped
i1:\xfb\1:short:-5 1:
i1:\xfb\1:char:-5 1:
u1:\xc8\1:char:-56 1:picture's bits
EOF
    pngtool make in.png 1x1 r16 40000
    exits 0 run k.cu in.png -DT=short --print out
    prints_exactly -25536
    says_nothing
}

@test "a type that is refused gets its true reason" {
    npy in.npy i2 1 1 '\0\0'
    exits 2 copy in.npy out.npy
    says "only unsigned"
    npy in.npy f16 1 1 ''
    exits 2 copy in.npy out.npy
    says "up to 64 bits"
}
