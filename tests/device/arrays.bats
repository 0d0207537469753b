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

@test "a batch of one picture in planes is read and written so, with no flag" {
    npy in.npy u1 "1, 3, 1" 5 '\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f'
    exits 0 run invert in.npy -o negative.npy
    contains "$(head -c 100 negative.npy | tail -c 90)" "(1, 4, 1, 5)"
    equal "$(od -An -tu1 -j128 -N6 negative.npy | xargs)" "254 253 252 251 250 249"
    exits 0 copy in.npy out.png
    holds out.png "1,6,11 2,7,12 3,8,13 4,9,14 5,10,15"
    exits 0 copy in.npy out.npy
    cmp -i 64 in.npy out.npy
}

@test "a bgr8 or bgra8 buffer has blue first, and its files do not" {
    echo '__global__ void k(const T *in, T *out, int n) { if (I < n) { T p = in[I]; p.x += 100; out[I] = p; } }' | kernel k.cu
    pngtool make in.png 1x1 rgb8 1,2,3
    exits 0 run k.cu in.png -DT=uchar3 --arg in.format=bgr8 --arg out.format=bgr8 -o out.png
    holds out.png 1,2,103
    exits 0 run k.cu in.png -DT=uchar4 --arg in.format=bgra8 -o out.png
    holds out.png 103,2,1,255
    exits 0 run k.cu in.png -DT=uchar4 --arg out.format=bgra8 --then invert -o out.png
    holds out.png 252,253,154,255
    exits 0 run k.cu in.png -DT=uchar4 --arg in.format=bgra8 --explain
    chose in bgra8
}

@test "arrays of structs go in and come out as NumPy has them" {
    needs_python numpy
    kernel k.cu <<'EOF'
struct Body { float x; int id; double mass; short age; };
__global__ void move(const Body *in, Body *out, int n) { if (I < n) { Body b = in[I]; b.x += b.mass; b.id *= 2; out[I] = b; } }
__global__ void grow(Body *bodies, int n) { if (I < n) bodies[I].age++; }
__global__ void turn(const float2 *in, float2 *out, int n) { if (I < n) out[I] = make_float2(in[I].y, in[I].x); }
EOF
    "$PYTHON" - <<'END'
import numpy
members = [("x", "f4"), ("id", "i4"), ("mass", "f8"), ("age", "i2")]
for name, align in ("bodies", True), ("packed", False):
    numpy.save(name, numpy.array([(1, 7, 0.5, -3), (2, 8, 4, 9)], numpy.dtype(members, align=align)))
numpy.save("pairs", numpy.array([(1, 2), (3, 4)], [("shape", "f4"), ("descr", "f4")]))
END
    exits 0 run k.cu:move bodies.npy --then k.cu:grow -o moved.npy
    says_nothing
    exits 0 run k.cu:turn pairs.npy -o turned.npy
    equal "$("$PYTHON" -c 'import numpy
for a in map(numpy.load, ["moved.npy", "turned.npy"]): print(*a.dtype.names, a.tolist())')" \
        $'x id mass age [(1.5, 14, 0.5, -2), (6.0, 16, 4.0, 10)]\nshape descr [(2.0, 1.0), (4.0, 3.0)]'
    exits 1 run k.cu:grow bodies.npy --expect bodies.npy
    prints "2 of 48"
    exits 2 run k.cu:move packed.npy -o out.npy
    says "structs of 24 bytes" "have 18" align=True
    exits 2 run k.cu:turn bodies.npy -o out.npy
    says "other members"
    exits 2 run k.cu:move bodies.npy -o out.png
    says "no picture"
}
