#!/usr/bin/env bats
# Where the order of a chain may surprise, it is kept, with a warning that gives another way.

load ../helpers

steps() {
    kernel k.cu <<'EOF'
__global__ void one(unsigned char *out, int n) { if (I < n) out[I] = 1; }
__global__ void two(const unsigned char *in, unsigned char *out, int n) { if (I < n) out[I] = in[I] + 1; }
__global__ void slopes(int *gx, int *gy, int n) { if (I < n) gx[I] = 10, gy[I] = 1; }
__global__ void crossed(const int *gy, const int *gx, int *out, int n) { if (I < n) out[I] = gx[I] - gy[I]; }
__global__ void shifted(const int *gy, const int *other, int *out, int n) { if (I < n) out[I] = other[I] - gy[I]; }
__global__ void renamed(const int *d_gy, const int *GxIn, int *out, int n) { if (I < n) out[I] = GxIn[I] - d_gy[I]; }
__global__ void straight(const int *gx, const int *gy, int *out, int n) { if (I < n) out[I] = gx[I] - gy[I]; }
__global__ void grey(const uchar4 *in, uchar4 *out, int n) { if (I < n) out[I] = in[I]; }
__global__ void sobel(const uchar4 *in, uchar4 *out, int n) { if (I < n) out[I] = in[I]; }
EOF
}

@test "an -o for each stage gets a warning that names the stage's own output" {
    steps
    for name in '' out=; do
        exits 0 run k.cu:one --size 2 --arg out.format=r8 -o "${name}a.png" --then k.cu:two -o "${name}b.png"
        says "a.png gets the output of kernel 'two'" "-o 1.out=a.png"
        holds a.png "2 2"
    done
    exits 0 run k.cu:one --size 2 --arg out.format=r8 -o 1.out=a.png --then k.cu:two -o b.png --print 1.out
    says_nothing
    prints_exactly "1 1"
    holds a.png "1 1"
    holds b.png "2 2"
    exits 0 run k.cu:one --size 2 --arg out.format=r8 -o a.png --then k.cu:two
    says_nothing
    exits 2 run k.cu:one --size 2 --arg out.format=r8 --then k.cu:two -o 3.out=a.png
    says "'3.out'"
}

@test "buffers that the order crosses get a warning that binds them by name" {
    steps
    exits 0 run k.cu:slopes --size 2 --then k.cu:crossed --print out
    says "'gx' goes to 'gy' and 'gy' goes to 'gx'" "--arg gx=@gx --arg gy=@gy"
    prints_exactly "-9 -9"
    exits 0 run k.cu:slopes --size 2 --then k.cu:shifted --print out
    says "'gy' goes to 'other'" "--arg gy=@gy"
    exits 0 run k.cu:slopes --size 2 --then k.cu:renamed --print out
    says "--arg GxIn=@gx --arg d_gy=@gy"
    for flags in 'crossed --arg gx=@gx --arg gy=@1.gy' 'shifted --arg gy=@gy' straight; do
        # shellcheck disable=SC2086 # several words
        exits 0 run k.cu:slopes --size 2 --then k.cu:$flags --print out
        says_nothing
        prints_exactly "9 9"
    done
    exits 2 run k.cu:slopes --size 2 --then k.cu:crossed --arg gx=@gz --print out
    says "@gz" "@1.gx, @1.gy"
}

@test "a built-in that hides a kernel of the chain's file gets a warning" {
    steps
    pngtool make in.png 5x4 rgba8 random
    exits 0 run k.cu:grey in.png --then sobel -o out.png
    says "'sobel' is the built-in" k.cu:sobel
    exits 0 run grey in.png --then k.cu:sobel -o out.png
    says "'grey' is the built-in" k.cu:grey
    exits 0 run k.cu:grey in.png --then invert -o out.png
    says_nothing
}
