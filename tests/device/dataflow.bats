#!/usr/bin/env bats
# What a stage takes from earlier ones: buffers, the first image and numbers; and that tables set no sizes.

load ../helpers

steps() {
    pngtool make in.png 3x2 r8 10,20,30,40,50,60
    kernel k.cu <<'END'
typedef unsigned char u8;
__global__ void add(const u8 *in, u8 *out, int n, int amount) { if (I < n) out[I] = in[I] + amount; }
__global__ void less(const u8 *a, const u8 *b, u8 *out, int n) { if (I < n) out[I] = a[I] - b[I]; }
__global__ void shadow(const u8 *input, u8 *out, int n) { if (I < n) out[I] = input[I] + 1; }
__global__ void sum(const u8 *in, unsigned *total, int n) { if (I < n) atomicAdd(total, in[I]); }
// ptxrun: --arg ends.size=2 --arg ends.fill=0
__global__ void ends(const u8 *in, int *ends, int n) { if (I < n) atomicMax(ends, 255 - in[I]), atomicMax(ends + 1, in[I]); }
__device__ int most;
__global__ void top(const u8 *in, int n) { if (I < n) atomicMax(&most, in[I]); }
__global__ void scale(const u8 *in, float *out, int n, float by) { if (I < n) out[I] = in[I] * by; }
__global__ void pair(float *out, float2 both) { out[0] = both.x, out[1] = both.y; }
__constant__ float gain;
__global__ void gained(const u8 *in, float *out, int n) { if (I < n) out[I] = in[I] * gain; }

// ptxrun: --arg bins.size=4
__global__ void count(const u8 *in, unsigned *bins, int n) { if (I < n) atomicAdd(bins + in[I] / 20, 1); }
__global__ void share(const unsigned *bins, float *shares, int pixels) { shares[threadIdx.x] = 6.0f * bins[threadIdx.x] / pixels; }
__global__ void part(const unsigned *bins, float *shares, int n, float whole) { if (I < n) shares[I] = 6 * bins[I] / whole; }
__global__ void bars(const unsigned *bins, u8 *out, int width, int height) {
    if (X < width && Y < height) out[Y * width + X] = bins[X] + 10 * Y; }
__global__ void flood(const unsigned *total, float *out, int n) { if (I < n) out[I] = *total; }
// ptxrun: --arg state.size=4*pixels
__global__ void start(const u8 *in, float *state, u8 *out, int n) {
    if (I < n) { out[I] = in[I]; state[I] = I; } }
__global__ void use(const float *state, const u8 *in, float *out, int n) { if (I < n) out[I] = in[I] + state[I]; }
__global__ void seed(unsigned *state, int n) { if (I < n) state[I] = I; }
__global__ void noise(unsigned *state, const u8 *in, u8 *out, int n) { if (I < n) out[I] = in[I] + state[I]++; }
__global__ void least(const u8 *in, unsigned *low, int n) { if (I < n) atomicMin(low, in[I]); }
// ptxrun: --arg bins.size=4
__global__ void both(const u8 *in, u8 *out, unsigned *bins, int n) { if (I < n) out[I] = in[I], atomicAdd(bins + in[I] / 20, 1); }
__global__ void look(const unsigned *bins, const u8 *in, u8 *out, int n) { if (I < n) out[I] = bins[in[I] / 20]; }
END
}

@test "a stage reads the first image, whatever an earlier one calls its own" {
    steps
    exits 0 run k.cu:add in.png --arg amount=5 --then k.cu:shadow --then k.cu:less --arg b=@input --print out
    says_nothing
    prints_exactly '6 6 6' '6 6 6'
    exits 0 run k.cu:less in.png --arg a=@input --print out
    prints_exactly '0 0 0' '0 0 0'
    exits 2 run k.cu:less --size 2 --arg a=@input
    says 'none is given'
}

@test "an output that only a later stage names passes the next one by" {
    steps
    local branches=(run k.cu:add in.png --arg amount=7 --then k.cu:add --arg in=@input --arg amount=3)
    exits 0 "${branches[@]}" --then k.cu:less --arg a=@1.out --print out
    says_nothing
    prints_exactly '4 4 4' '4 4 4'
    exits 0 "${branches[@]}" --then k.cu:less --arg a=@1.out --explain
    chose a "from 'out' of add at stage 1"
    exits 0 "${branches[@]}" -o 1.out=first.png
    holds first.png '17 27 37' '47 57 67'
    exits 2 "${branches[@]}" --print out
    says 'reads 0 images, and is given 1'
}

@test "a number comes from a reduction, in a buffer or a variable, and through arithmetic" {
    steps
    exits 0 run k.cu:sum in.png --then k.cu:scale --arg in=@input --arg 'by=pixels*7/@total' --print out
    says_nothing
    prints_exactly '2 4 6' '8 10 12'
    exits 0 run k.cu:top in.png --then k.cu:add --arg in=@input --arg amount=@most --print out
    prints_exactly '70 80 90' '100 110 120'
    exits 0 run k.cu:top in.png --then k.cu:gained --arg in=@input --arg gain=@1.most --print out
    prints_exactly '600 1200 1800' '2400 3000 3600'
    exits 0 run k.cu:ends in.png --then k.cu:pair --arg 'both=@ends[1],255-@ends[0]' --arg out.size=2 --print out
    prints_exactly '60 10'
}

@test "a number that is not one, or comes too late, is refused" {
    steps
    exits 2 run k.cu:ends in.png --then k.cu:add --arg in=@input --arg amount=@ends
    says 'holds 2 numbers' '@ends[0] to @ends[1]'
    exits 2 run k.cu:ends in.png --then k.cu:add --arg in=@input --arg 'amount=@ends[2]'
    exits 2 run k.cu:add in.png --arg amount=@input
    says 'is a picture'
    exits 2 run k.cu:sum in.png --then k.cu:add --arg in=@input --arg amount=@total --arg out.size=amount
    says 'not known until the launch'
    exits 2 run k.cu:sum in.png --then k.cu:add --arg in=@input --arg 'amount=@total*0.01' -o out.png
    says 'takes whole numbers' '= 2.1'
    [[ ! -e out.png ]]
}

@test "a table sets neither the count of pixels nor a picture's size" {
    steps
    exits 0 run k.cu:count in.png --then k.cu:share --print shares
    prints_exactly '1 2 2 1'
    exits 0 run k.cu:count in.png --then k.cu:part --arg whole=pixels --print shares
    prints_exactly '1 2 2 1'
    exits 0 run k.cu:count in.png --then k.cu:bars --print out
    prints_exactly '1 2 2' '11 12 12'
    exits 0 run k.cu:sum in.png --then k.cu:flood --print out
    prints_exactly '210 210 210' '210 210 210'
}

@test "state sets no size, and a table goes to a table wherever it stands" {
    steps
    for naming in '' '--arg state=@state'; do
        # shellcheck disable=SC2086 # no word, or two
        exits 0 run k.cu:start in.png --then k.cu:use $naming --print out
        prints_exactly '10 21 32' '43 54 65'
    done
    exits 0 run k.cu:both in.png --then k.cu:look --print out
    says_nothing
    prints_exactly '1 2 2' '2 2 1'
}

@test "each file of a batch has its own numbers and its own first image" {
    steps
    mkdir in
    pngtool make in/a.png 2x1 r8 1,2
    pngtool make in/b.png 2x1 r8 10,30
    exits 0 run k.cu:sum in -j 1 --then k.cu:add --arg in=@input --arg amount=@total -o out
    holds out/a.png '4 5'
    holds out/b.png '50 70'
}

@test "a chain may start with a generator, whose state sets no size" {
    steps
    for size in 10 4x4 pixels; do
        exits 0 run k.cu:seed in.png --size $size --then k.cu:noise --arg in=@input --print out
        prints_exactly '10 21 32' '43 54 65'
    done
}

@test "a minimum that starts from zero gets a warning" {
    steps
    exits 0 run k.cu:least in.png --print low
    says 'starts as zeroes' 'low.fill=4294967295'
    exits 0 run k.cu:least in.png --arg low.fill=255 --print low
    says_nothing
    prints_exactly 10
}
