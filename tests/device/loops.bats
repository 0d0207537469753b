#!/usr/bin/env bats
# Loops. With no GPU, each also goes the GPU's way, through a stand-in for NVIDIA's driver.
# shellcheck disable=SC2154 # bats sets output

load ../helpers

steps() {
    pngtool make in.png 4x1 r8 1,2,3,4
    kernel k.cu <<'END'
typedef unsigned char u8;
__global__ void add(const u8 *in, u8 *out, int n, int amount) { if (I < n) out[I] = in[I] + amount; }
__global__ void twice(u8 *data, int n) { if (I < n) data[I] *= 2; }
__global__ void passes(const u8 *in, u8 *out, int n, int iteration) { if (I < n) out[I] = 2 * in[I] + iteration; }
__global__ void inner(const u8 *in, u8 *out, int n) { if (I > 0 && I < n - 1) out[I] = in[I - 1] + in[I + 1]; }
__global__ void odd(const u8 *in, u8 *out, int n) { if (I < n && in[I] % 2) out[I] = in[I] + 1 + I / 2; }
__global__ void guided(const u8 *guide, const u8 *in, u8 *out, int n) { if (I < n) out[I] = in[I] + guide[I]; }
__global__ void cross(const u8 *u, const u8 *v, u8 *u_out, u8 *v_out, int n) { if (I < n) u_out[I] = v[I], v_out[I] = u[I] + v[I]; }
__global__ void wave(const u8 *before, const u8 *now, u8 *after, int n) { if (I < n) after[I] = before[I] + now[I]; }
__global__ void halve(const u8 *in, u8 *out, int *busy, int n) { if (I < n) { out[I] = in[I] / 2; if (out[I]) *busy = 1; } }
__device__ bool again = true;
__global__ void shrink(u8 *data, int n) { if (I < n && data[I] > 1) data[I]--, again = true; }
__global__ void tally(const u8 *in, u8 *out, unsigned *total, int n) { if (I < n) out[I] = in[I], atomicAdd(total, in[I]); }
__global__ void painted(cudaTextureObject_t in, cudaSurfaceObject_t out, int width, int height) {
    if (X < width && Y < height) surf2Dwrite<u8>(tex2D<u8>(in, X + 1, Y) + 1, out, X, Y); }
texture<u8, 1> line;
__global__ void fetched(u8 *out, int n) { if (I < n) out[I] = tex1Dfetch(line, I) + 1; }
__global__ void sampled(cudaTextureObject_t in, u8 *out, int width, int height) {
    if (X < width && Y < height) out[Y * width + X] = tex2D<u8>(in, X, Y) + 1; }
__constant__ int step;
__global__ void stepped(const u8 *in, u8 *out, int n) { if (I < n) out[I] = in[I] + step; }
__device__ unsigned whole;
__global__ void weigh(const u8 *in, u8 *out, int n) { if (I < n) out[I] = in[I], atomicAdd(&whole, in[I]); }
__global__ void heavier(const u8 *in, u8 *out, int n) { if (I < n) out[I] = in[I] + whole; }
__global__ void relax(const u8 *b, const u8 *x, u8 *xnew, int n) { if (I < n) xnew[I] = 2 * x[I] + b[I]; }
__global__ void say(const u8 *in, u8 *out, int n) { if (I < n) out[I] = in[I] + 1; if (I == 0) printf("%d\n", in[0]); }
__global__ void stray(const u8 *in, u8 *out, int n, int pass) { if (I < n) out[I + (pass == 5 ? 1LL << 40 : 0)] = in[I]; }
__global__ void stall(u8 *data, int n, int iteration) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (iteration == 3 && now - start < 2000000000);
    if (I < n) data[I]++;
}
__global__ void ever(u8 *data, int *busy, int n) { if (I < n) data[I]++, *busy = 1; }
END
}

# gives ROW ARGUMENTS...: the last stage's output, which is named last.
gives() {
    local expected=$1 name=${*: -1}
    set -- run "${@:2:$#-2}" --print "$name"
    exits 0 "$@"
    prints_exactly "$expected"
    [[ $PTXRUN_DEVICE == gpu ]] && return
    PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/stand_in_card.so exits 0 "$@" --device gpu
    prints_exactly "$expected"
}

@test "a stage's outputs are its next inputs, in order" {
    steps
    gives '2 3 4 5' k.cu:add in.png --arg amount=1 --repeat 1 out
    gives '201 202 203 204' k.cu:add in.png --arg amount=1 --repeat 200 out
    says_nothing
    gives '5 6 7 8' k.cu:add in.png --arg amount=1 --repeat width out
    gives '8 16 24 32' k.cu:twice in.png --repeat 3 data
    gives '13 26 39 52' k.cu:cross in.png in.png --repeat 5 v_out
    exits 0 run k.cu:add in.png --arg amount=1 --repeat 7 --explain
    chose loop '7 passes'
    chose 'next pass' "'in' of add gets 'out' of add"
}

@test "textures, references and surfaces go round too" {
    steps
    gives '7 7 7 7' k.cu:painted in.png --address clamp --repeat 3 out
    gives '6 7 8 9' k.cu:fetched in.png --repeat 5 out
    gives '5 6 7 8' k.cu:sampled in.png --repeat 4 out
}

@test "what a pass leaves unwritten is zero, as in a run of its own" {
    steps
    gives '0 4 6 0' k.cu:inner in.png --repeat 3 out
    says 'left 2 of the 4 pixels'
    gives '0 6 4 0' k.cu:inner in.png --repeat 4 out
    gives '9 22 24 9' k.cu:inner in.png --arg out.fill=9 --repeat 3 out
    gives '0 0 9 0' k.cu:odd in.png --repeat 3 out
}

@test "iteration counts passes, in a number, a variable and a parameter of that name" {
    steps
    gives '13 14 15 16' k.cu:add in.png --arg 'amount=2*iteration' --repeat 4 out
    gives '7 8 9 10' k.cu:stepped in.png --arg step=iteration --repeat 4 out
    gives '12 20 28 36' k.cu:passes in.png --repeat 3 out
    gives '1 2 3 4' k.cu:add in.png --arg amount=iteration out
    exits 2 run k.cu:add in.png --arg amount=1 --threads 1+iteration --repeat 4
    says "'iteration' is not known until the launch"
}

@test "an input that is not fed stays, and next says which is fed" {
    steps
    gives '4 8 12 16' k.cu:guided in.png --arg guide=@input --repeat 3 out
    gives '4 8 12 16' k.cu:guided in.png in.png --repeat 3 out
    gives '3 4 5 6' k.cu:add in.png --arg amount=iteration --arg in.next=in --repeat 3 out
    gives '13 26 39 52' k.cu:wave in.png in.png --arg now.next=after --arg before.next=now --repeat 5 after
    exits 2 run k.cu:wave in.png in.png --arg now.next=before --arg before.next=now --repeat 2
    says 'would each overwrite'
    exits 2 run k.cu:wave in.png in.png --arg now.next=later --repeat 2
    says 'names no buffer of its loop'
    gives '7 14 21 28' k.cu:relax in.png in.png --repeat 2 xnew
    says_nothing
    gives '4 5 6 7' k.cu:add in.png --arg amount=0 -o 1.out=unused.png --then k.cu:add --arg in=@input --arg amount=1 --repeat 3 out
    exits 0 run k.cu:wave in.png in.png --repeat 2 -o out.png
    says "'after' fills 'before'" 'now.next=after'
    exits 0 run k.cu:add in.png --arg amount=1 --arg in.next=in --repeat 2 -o out.png
    says 'every pass gives the same'
    exits 2 run resize "$ROOT/images/sample.png" --repeat 2
    says 'is 192x128' 'which is 384x256'
}

@test "a loop goes on while its flag is set, in a buffer or a variable" {
    steps
    gives '0 0 0 0' k.cu:halve in.png --while busy out
    says_nothing
    exits 0 run k.cu:halve in.png --while busy -o out.png --json
    prints '"launches":3'
    gives '1 1 1 1' k.cu:shrink in.png --while again data
    gives '1 1 1 2' k.cu:shrink in.png --while again --repeat 2 data
    says "'again' was still set after the 2 passes"
    exits 2 run k.cu:halve in.png --while bussy --arg busy.size=1
    says 'it writes: out, busy'
    exits 4 run k.cu:ever in.png --while busy --timeout 0.2 -o never.png
    says 'the loop had not ended'
    [[ ! -e never.png ]]
}

@test "several stages go round, and loops nest" {
    steps
    gives '22 30 38 46' k.cu:add in.png --arg amount=1 --then k.cu:twice --loop-from 1 --repeat 3 data
    gives '24 28 32 36' k.cu:add in.png --arg amount=2 --then k.cu:add --arg amount=1 --repeat 2 --then k.cu:twice \
        --loop-from 2 --repeat 2 data
    gives '0 0 0 0' k.cu:halve in.png --then k.cu:twice --then k.cu:halve --loop-from 1 --while 1.busy out
    gives '34 35 36 37' k.cu:stepped in.png --arg step=1 --then k.cu:stepped --arg step=10 --loop-from 1 --repeat 3 out
    gives '7 8 9 10' k.cu:fetched in.png --then k.cu:fetched --loop-from 1 --repeat 3 out
    local two=(run k.cu:twice in.png --then k.cu:twice)
    exits 2 "${two[@]}" --loop-from 3 --repeat 2
    exits 2 "${two[@]}" --loop-from 1
    says 'ends none'
    exits 2 "${two[@]}" --loop-from 1 --repeat 2 --then k.cu:twice --loop-from 2 --repeat 2
    says 'overlap'
    exits 2 "${two[@]}" --repeat 0
}

@test "a sum is state, unless a stage of the loop takes it" {
    steps
    gives 30 k.cu:tally in.png --repeat 3 total
    gives 10 k.cu:tally in.png --arg total.role=out --repeat 3 total
    gives '61 62 63 64' k.cu:tally in.png --then k.cu:add --arg amount=@total --loop-from 1 --repeat 2 out
    gives '61 62 63 64' k.cu:weigh in.png --then k.cu:heavier --loop-from 1 --repeat 2 out
}

@test "every pass prints, and a fault names its pass and its line" {
    steps
    exits 0 run k.cu:say in.png --repeat 3 -o out.png
    prints_exactly 1 2 3
    exits 4 run k.cu:stray in.png --arg pass=iteration --repeat 9 -o never.png
    says 'iteration 5' 'k.cu:'
    exits 4 run k.cu:stall in.png --repeat 2000 --timeout 0.3 -o never.png
    says "'stall' was still running after 0.3 s"
}

@test "frames are written every so many passes and after the last, through the later stages" {
    steps
    local loop=(run k.cu:add in.png --arg amount=1 --repeat 7 --every 3 --then k.cu:twice)
    exits 0 "${loop[@]}" -o 'frame%02d.png' -o '1.out=state%d.png'
    equal "$(echo frame*)" 'frame01.png frame02.png frame03.png'
    holds frame01.png '8 10 12 14'
    holds frame02.png '14 16 18 20'
    holds frame03.png '16 18 20 22'
    holds state2.png '7 8 9 10'
    exits 0 "${loop[@]}" -o all.png --expect frame03.png
    pngtool animate expected.png frame0{1,2,3}.png:0,0,0,0
    exits 0 compare all.png expected.png
    prints 'in all 3 frames'
    equal "$(printf '\1\12' | ptxrun run k.cu:add - -o - --raw 1x1:r8 --arg amount=1 --repeat 4 --every 2 | od -An -tu1 | xargs)" '3 5 12 14'
}

@test "a loop works in a batch, an argument file, bench and watch" {
    steps
    mkdir in
    pngtool make in/a.png 2x1 r8 1,2
    pngtool make in/b.png 2x1 r8 3,9
    echo 'k.cu:shrink --while again --then k.cu:twice --repeat 2 --every 1' >loop.args
    exits 0 run @loop.args in -j 1 -o out
    holds out/b.png '2 2'
    exits 0 inspect out/b.png
    prints '2 frames'
    exits 0 bench k.cu:twice in.png --repeat 2 --vs k.cu:passes --arg iteration=0 -o best.png
    holds best.png '4 8 12 16'
    exits 1 bench k.cu:twice in.png --repeat 2 --vs k.cu:twice --repeat 3
    prints '--repeat 3'
    ptxrun watch @loop.args in.png -o watched.png 3>&- &
    until [[ -e watched.png ]]; do
        kill -0 $!
        sleep 0.1
    done
    kill $!
    exits 0 compare watched.png watched.png
    prints 'in all 2 frames'
}
