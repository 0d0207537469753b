#!/usr/bin/env bats
# --keep-going, --trace and --profile.
# shellcheck disable=SC2154 # bats sets stderr

load ../helpers

export PTXRUN_DEVICE=cpu

# field EXPRESSION: prints what Python makes of it, with the last JSON as j.
field() {
    python3 -c 'import json, sys; j = json.load(sys.stdin); print(eval(sys.argv[1]))' "$1" <<<"$output"
}

overrun() {
    pngtool make in.png 2x2 r8 1,2,3,4
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *in, unsigned char *out, int w, int h) {
    if (X >= w || Y >= h) return;
    int below = in[(Y + 1) * w + X];
    out[Y * w + X] = below + 10;
    if (Y == h - 1) out[w * h + X] = 99;
}
EOF
}

@test "--keep-going tells each line once, reads 0, drops the write, and keeps the picture" {
    needs_command python3
    overrun
    exits 4 run k.cu in.png -o out.png
    [[ ! -e out.png ]]
    exits 4 run k.cu in.png -o out.png --keep-going
    equal "$(grep -c '^ptxrun:' <<<"$stderr")" 2
    says "k.cu:3: 'in' read out of bounds" "k.cu:5: 'out' written out of bounds" "(thread 0,1,0 of block 0,0,0)"
    holds out.png '13 14' '10 10'
    exits 4 run k.cu in.png --expect in.png --keep-going --json
    equal "$(field '[f["message"][:6] for f in j["faults"]], j["ok"], j["match"]')" "(['k.cu:3', 'k.cu:5'], False, False)"
    exits 0 run invert in.png -o out.png --keep-going
    says_nothing
}

@test "--keep-going goes through a batch and past a surface's edge, and stops at a trap" {
    overrun
    mkdir in
    cp in.png in/a.png
    cp in.png in/b.png
    exits 4 run k.cu in -o out --keep-going
    says "in/a.png: k.cu:3" "in/b.png: k.cu:3"
    holds out/b.png '13 14' '10 10'
    kernel s.cu <<<'__global__ void k(cudaSurfaceObject_t s) { surf2Dwrite(X + 1, s, 4 * X, 0); }'
    exits 4 run s.cu --size 2x1 --block 4 --grid 1 --keep-going --print s
    prints_exactly '1 2'
    sed -i 's/= 99;/= 99, __trap();/' k.cu
    exits 4 run k.cu in.png -o trapped.png --keep-going
    says "k.cu:3: 'in' read out of bounds" "reached a trap"
    [[ ! -e trapped.png ]]
}

@test "each of them refuses a GPU by name" {
    pngtool make in.png 2x2 r8 1,2,3,4
    local option
    for option in --keep-going --profile --trace=0,0; do
        exits 2 run invert in.png -o out.png "$option" --device gpu
        says "${option%=*} runs on the CPU"
    done
}

sum_of_row() {
    pngtool make in.png 40x2 r8 "$(seq -s, 1 80)"
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *in, float *out, int w, int h, int n) {
    if (X >= w || Y >= h || X == 7) return;
    float sum = 0;
    for (int d = 0; d < n; d++)
        sum += in[Y * w + min(X + d, w - 1)];
    out[Y * w + X] = sum / 2;
}
EOF
}

@test "--trace shows the thread, its lines, its reads as pixels, and its store" {
    sum_of_row
    exits 0 run k.cu in.png --arg n=3 --arg out.fill=0 --block 16,1 --trace 20,1 -o out.npy
    prints "out[20,1] = 93 (r32f), from thread 4,0,0 of block 1,1,0 of 'k'" "k.cu:5  sum += in[" \
        "read    in[20,1] = 61  in[21,1] = 62  in[22,1] = 63" "gives   186 (f32)" "write   out[20,1] = 93"
    exits 0 run k.cu in.png --arg n=3 --arg out.fill=0 --expect out.npy
}

@test "--trace folds a long loop, and says when nothing writes the pixel" {
    sum_of_row
    exits 0 run k.cu in.png --arg n=5000 --arg out.fill=0 --trace 0,0
    prints "in[0,0] = 1" "(4990 more)  in[39,0] = 40"
    (($(wc -l <<<"$output") < 20))
    exits 0 run k.cu in.png --arg n=1 --arg out.fill=0 --trace 7,0
    prints_exactly "out[7,0] = 0 (r32f), and no thread of 'k' writes it"
    exits 2 run k.cu in.png --arg n=1 --trace 40,0
    says "--trace 40,0 is outside 'out', which is 40x2"
    exits 2 run k.cu in.png --arg n=1 --trace 4
    says "X,Y"
}

@test "--trace leaves a kernel that works in place, prints or counts with one launch's result" {
    pngtool make in.png 2x1 rgb8 1,2,3,4,5,6
    kernel k.cu <<'EOF'
__device__ int calls;
__global__ void k(uchar3 *image, int n) {
    if (I == 1) printf("call %d\n", calls++);
    if (I < n) image[I].y += 10;
}
EOF
    exits 0 run k.cu in.png --trace 1,0 -o out.png
    holds out.png '1,12,3 4,15,6'
    equal "$(grep -c '^call' <<<"$output")" 1
    prints "call 0" "read    image[1:g] = 5" "write   image[1:g] = 15"
}

@test "--trace follows a chain's last stage through a texture and a surface" {
    pngtool make in.png 2x2 r8 1,2,3,4
    kernel k.cu <<<'__global__ void k(cudaTextureObject_t in, cudaSurfaceObject_t out, int w, int h) {
        if (X < w && Y < h) surf2Dwrite(tex2D<uchar4>(in, 1.5f - X, Y + 0.5f), out, 4 * X, Y); }'
    exits 0 run invert in.png --then k.cu --trace 0,1
    prints "fetch   in(1.5,1.5) = 251,251,251,255" "write   out[0,1] = 251,251,251,255"
}

@test "a mismatch names the trace of its worst pixel" {
    pngtool make in.png 2x2 r8 1,2,3,4
    pngtool make other.png 2x2 r8 1,3,90,4
    exits 1 run copy in.png --expect other.png
    says "--trace 0,1"
}

# The sectors and bank conflicts of each of 32 warps, by Nsight Compute on the card.
nsight_counts() {
    local sectors=l1tex__t_sectors_pipe_lsu_mem_global_op waves=memory_l1_wavefronts_shared
    ncu --clock-control none --launch-count 1 --csv --log-file ncu.csv \
        --metrics "${sectors}_ld.sum,${sectors}_st.sum,$waves,${waves}_ideal" ptxrun "$@" >/dev/null
    awk -F '","' '{ count = $NF; gsub(/[",]/, "", count) }
        /_sectors_/ { sectors += count } /_shared"/ { waves += count } /_ideal"/ { waves -= count }
        END { print sectors / 32, waves / 32 }' ncu.csv
}

# counted BODY SECTORS NEEDED CONFLICTS: of a block of 32x32 threads, with t and r for its column
# and its row. The figures are for one warp, worked out by hand.
counted() {
    cat >k.cu <<EOF
__global__ void k(const float *in, float *out) {
    __shared__ volatile float tile[32][32], padded[32][33];
    __shared__ volatile double wide[2048];
    int t = threadIdx.x, r = threadIdx.y;
    $1
}
EOF
    local flags=(--block '32,32' --grid 1 --arg in.size=40000 --arg in.fill=1 --arg out.size=40000 --arg out.fill=0
        --arg in.format=r32f --arg out.format=r32f)
    exits 0 run k.cu "${flags[@]}" --profile --json
    equal "$1 $(field '[j["profile"][0]["total"][k] / 32 for k in ("sectors", "sectors_needed", "bank_conflicts")]')" \
        "$1 [$2.0, $3.0, $4.0]"
    [[ ${HAS_GPU:-} ]] && command -v ncu >/dev/null || return 0
    equal "$1 $(nsight_counts run k.cu "${flags[@]}" --device gpu)" "$1 $2 $4"
}

@test "--profile counts sectors as worked out by hand" {
    needs_command python3
    counted 'out[32 * r + t] = in[32 * r + t];' 8 8 0
    counted 'out[32 * r + t] = in[32 * r + t + 1];' 9 8 0
    counted 'out[32 * r + t] = in[64 * r + 2 * t];' 12 8 0
    counted 'out[32 * t + r] = in[32 * r + t];' 36 8 0
    counted 'out[32 * r + t] = in[r];' 5 5 0
    counted '((float4 *)out)[32 * r + t] = ((const float4 *)in)[32 * r + t];' 32 32 0
    counted 'if (t % 2) out[32 * r + t] = in[32 * r + t];' 8 4 0
}

@test "--profile counts bank conflicts as worked out by hand" {
    needs_command python3
    local copy='= in[32 * r + t]; __syncthreads(); out[32 * r + t] ='
    counted "tile[r][t] $copy tile[t][r];" 8 8 31
    counted "padded[r][t] $copy padded[t][r];" 8 8 0
    counted "tile[r][t] $copy tile[r][0];" 8 8 0
    counted "tile[r][t] $copy tile[t / 16][2 * t % 32];" 8 8 1
    counted "wide[32 * r + t] $copy wide[32 * r + t];" 8 8 0
    counted "wide[32 * r + t] $copy wide[2 * t];" 8 8 2
}

slow_kernel() {
    cat >k.cu <<'EOF'
__global__ void k(float *out) {
    int t = threadIdx.x;
    out[32 * t] = t; // </script><b>
    if (t < 8)
        for (int i = 1; i < 20; i++) out[32 * t + i] = sinf(out[32 * t + i - 1]);
}
EOF
    SLOW=(k.cu --block 32 --grid 1 --arg out.format=r32f --arg out.size=1024 --arg out.fill=0 --profile)
}

@test "--profile is a table beside the source, and names the lines that matter" {
    slow_kernel
    exits 0 run "${SLOW[@]}"
    says_nothing
    prints "these are not times" "k.cu:5 runs with 25% of its lanes" "k.cu:3 asks for 8.0 times the sectors"
    [[ $output =~ k.cu:3\ +[0-9]+\ +100%\ +32\ +4\ +out\[32 ]]
}

@test "the report has the profile, alone or beside a comparison" {
    needs_command chromium
    needs_command python3
    slow_kernel
    exits 0 run "${SLOW[@]}" --report alone.html -o out.npy
    output=$(python3 -X utf8 "$ROOT/tests/tools/browser.py" alone.html <<<'text #profile li, #profile .named')
    prints "k.cu:5 runs with 25% of its lanes" "100% 32 4 out[32 * t] = t; // </script><b>"
    exits 0 run "${SLOW[@]}" --report both.html --expect out.npy
    local look='eval getComputedStyle(document.querySelector("#profile")).display'
    output=$(printf '%s\n' "$look" 'click .5 .5 nav a' "$look" 'click .5 .5 #profile a' "$look" |
        python3 -X utf8 "$ROOT/tests/tools/browser.py" both.html)
    prints_exactly none block none
}

@test "a program's profile sums its launches, and its capture gives one of them" {
    needs_compiler
    needs_command python3
    cat >p.cu <<'EOF'
__global__ void k(int *out) { out[threadIdx.x * 2] = out[threadIdx.x * 2 + 1] = 5; }
int main() {
    int *out, host[64];
    cudaMalloc(&out, sizeof host);
    for (int i = 0; i < 3; i++) k<<<1, 32>>>(out);
    return cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
}
EOF
    exits 0 exec p.cu --profile --log log.jsonl --report r.html --capture kept
    prints_exactly ''
    says "k: counts on the CPU device" "p.cu:1 asks for 2.0 times"
    output=$(grep '"kind":"profile"' log.jsonl)
    equal "$(field 'j["profile"][0]["total"]["sectors"]')" 48
    grep -q 'class="profile"' r.html
    local captures=(kept/*/)
    exits 0 run "${captures[0]}" --profile --trace 3,0 --json
    equal "$(field 'j["profile"][0]["total"]["sectors"], j["trace"]["thread"], j["trace"]["lines"][0]["source"]')" "(16, [1, 0, 0], None)"
}
