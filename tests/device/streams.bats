#!/usr/bin/env bats
# Runs on frames: raw ones, streams of images and animations, to pipes and to files.
# shellcheck disable=SC2154 # bats sets stderr

load ../helpers

bytes() { od -An -v -tu1 "$@" | xargs; }

# video FORMAT OPTION...: five frames of FFmpeg's test pattern, on standard output.
video() {
    ffmpeg -v error -f lavfi -i testsrc=s="${SIZE:-34x18}":r=10:d=0.5 -pix_fmt "$@" -
}

@test "raw frames keep their order, and come out in the format that went in" {
    needs_command ffmpeg
    for format in rgba rgb24 bgra; do
        video $format -f rawvideo >in.raw
        ptxrun run invert - -o - --raw 34x18:$format <in.raw >out.raw
        cmp out.raw <(ffmpeg -v error -f rawvideo -s 34x18 -pix_fmt $format -i in.raw -vf negate -f rawvideo -)
    done
    printf '\1\2\3\4\5\6' >in.raw
    exits 0 copy in.raw out.png --raw 2x1:bgr8
    holds out.png "3,2,1 6,5,4"
    exits 0 copy in.raw out.raw --raw 1x1:bgr8 --raw-output rgba8
    equal "$(bytes out.raw)" "3 2 1 255 6 5 4 255"
    # Pixels may look like a signature.
    printf 'P5 1 1 9 \1' >frames
    exits 0 run copy frames -o out.raw --raw 5x1:r8 --json
    prints '"frames":2'
    cmp frames out.raw
    exits 0 compare frames out.raw --raw 5x1:r8
    exits 2 inspect frames --raw 3x1:r8
    says "1 of the 3 bytes"
}

@test "the NV12 example between two ffmpeg commands is FFmpeg's own arithmetic" {
    needs_command ffmpeg
    luma='clip(5*p(X,Y)-p(max(X-1,0),Y)-p(min(X+1,W-1),Y)-p(X,max(Y-1,0))-p(X,min(Y+1,H-1)),0,255)'
    chroma='clip(2*p(X,Y)-128,0,255)'
    for SIZE in 34x18 33x17; do
        raw=(-v error -f rawvideo -s "$SIZE" -pix_fmt nv12 -i -)
        video nv12 -f rawvideo | tee in.yuv |
            ptxrun run "$ROOT/ptx/examples/nv12.cu" - -o - --raw "$SIZE:nv12" 2>said |
            ffmpeg "${raw[@]}" -pix_fmt yuv420p -f rawvideo - >out.yuv
        equal "$(<said)" ''
        ffmpeg "${raw[@]}" -vf "format=yuv420p,geq=lum='$luma':cb='$chroma':cr='$chroma':i=n" -f rawvideo - <in.yuv | cmp - out.yuv
        [[ $(stat -c %s out.yuv) == $(stat -c %s in.yuv) ]]
    done
}

@test "planes fill byte pointers in order, and outputs that are no planes are refused" {
    kernel k.cu <<'EOF'
typedef unsigned char u8;
__global__ void swap(const u8 *y, const u8 *u, const u8 *v, u8 *y2, u8 *u2, u8 *v2, int w, int h) {
    if (X >= w || Y >= h) return;
    y2[Y * w + X] = y[Y * w + X];
    if (X < w / 2 && Y < h / 2) u2[Y * (w / 2) + X] = v[Y * (w / 2) + X], v2[Y * (w / 2) + X] = u[Y * (w / 2) + X];
}
__global__ void join(const u8 *y, const u8 *uv, uchar3 *out, int w, int h) {
    if (X < w && Y < h) out[Y * w + X] = make_uchar3(y[Y * w + X], uv[Y / 2 * w + (X & ~1)], uv[Y / 2 * w + (X | 1)]);
}
__global__ void sum(const u8 *y, const u8 *uv, u8 *out, int w, int h) {
    if (X < w && Y < h) out[Y * w + X] = y[Y * w + X] + uv[Y / 2 * w + X];
}
EOF
    printf '\1\2\3\4\5\6' >in.yuv
    exits 0 run k.cu:swap in.yuv -o out.yuv --raw 2x2:yuv420p
    equal "$(bytes out.yuv)" "1 2 3 4 6 5"
    exits 0 run k.cu:swap in.yuv -o out.yuv --raw 2x2:yuv420p --explain
    chose u2 "1x1 r8"
    exits 0 run k.cu:join in.yuv -o out.raw --raw 2x2:nv12
    says "are 2x2 rgb8"
    equal "$(bytes out.raw)" "1 5 6 2 5 6 3 5 6 4 5 6"
    exits 2 run k.cu:sum in.yuv -o out.raw --raw 2x2:nv12
    says "has 2 planes" "--raw-output r8"
    exits 0 run k.cu:sum in.yuv -o out.raw --raw 2x2:nv12 --raw-output r8
    equal "$(bytes out.raw)" "6 8 8 10"
    exits 2 copy in.yuv out.raw --raw 2x2:nv12 --raw-output r8
    says "does not convert"
}

@test "a stream of PNG or PPM images comes out as one" {
    needs_command ffmpeg
    video rgb24 -vf format=rgb24,negate -f rawvideo >expected.raw
    for codec in png ppm; do
        video rgb24 -f image2pipe -c:v $codec | ptxrun run invert - -o - 2>said |
            ffmpeg -v error -f image2pipe -c:v $codec -i - -pix_fmt rgb24 -f rawvideo - | cmp - expected.raw
        equal "$(<said)" ''
    done
}

@test "a torn last frame is an error, after the whole ones are written" {
    printf '\1\2\3\4\5' >in.raw
    exits 2 run invert in.raw -o out.raw --raw 2x1:r8
    says "frame 3" "1 of the 2 bytes" "wrote 2 whole frames"
    equal "$(bytes out.raw)" "254 253 252 251"
    exits 2 run invert in.raw -o in.raw --raw 2x1:r8
    equal "$(bytes in.raw)" "1 2 3 4 5"
    exits 2 copy - - --raw 2x1:r8 </dev/null
    printf 'P5\n2 1\n255\nab' >one.pgm
    pngtool make one.png 2x1 r8 97,98
    for file in one.pgm one.png; do
        for length in 1 5 12; do
            exits 2 copy - - --output-format pgm < <(cat $file $file && head -c $length $file)
            says "frame 3" "cut short"
            equal "$output" "$(cat one.pgm one.pgm)"
        done
    done
    exits 2 copy - - < <(cat one.pgm one.pgm && echo a message)
    says "are no image"
}

@test "a frame comes out before the next goes in, and a fault does not wait for more" {
    mkfifo in out
    kernel k.cu <<<'__global__ void k(const unsigned char *in, unsigned char *out, int n) { if (I < n) { if (in[I] == 33) __trap(); out[I] = in[I] + 1; } }'
    timeout 60 ptxrun run k.cu - -o - --raw 2x1:r8 <in >out 2>said 3>&- &
    exec {to}>in {from}<out
    for frame in ab:bc xy:yz; do
        printf %s "${frame%:*}" >&"$to"
        read -rN2 -t 60 -u "$from" got
        equal "$got" "${frame#*:}"
    done
    printf '!!' >&"$to"
    wait $! || code=$?
    equal "$code" 4
    contains "$(<said)" "frame 3"
}

@test "memory does not grow with the frames" {
    [[ $(<"${BUILD:-$ROOT/build}/found.mk") != *-fsanitize* ]] || skip "a sanitizer holds freed memory back"
    peak() {
        "${BUILD:-$ROOT/build}/bench/tools/measure" bash -c "head -c $1M /dev/zero | ptxrun copy - /dev/null --raw 256x256:rgba8" | cut -d' ' -f1,3
    }
    read -r code few < <(peak 8)
    read -r later many < <(peak 200)
    equal "$code $later" "0 0"
    ((many < 2 * few))
}

@test "a reader that leaves ends the run" {
    # shellcheck disable=SC2016 # the inner shell expands it
    run bash -c 'ptxrun copy - - --raw 256x256:rgba8 </dev/zero | head -c 1 >/dev/null; exit "${PIPESTATUS[0]}"'
    equal "$status" 2
    prints "Broken pipe"
}

@test "an animation's frames are run as they are shown, and keep their delays" {
    needs_command ffmpeg
    needs_python PIL
    video rgb24 -f image2pipe -c:v ppm | ptxrun copy - 'in%d.png'
    "$PYTHON" -c 'from PIL import Image
first, *rest = (Image.open(f"in{i}.png") for i in range(1, 6))
first.save("in.png", save_all=True, append_images=rest, duration=[10, 20, 30, 40, 500], loop=3)'
    exits 0 run invert in.png -o out.png --frames
    says_nothing
    exits 0 run invert in.png -o out.apng
    cmp out.png out.apng
    exits 0 run invert in.png -o 'frame%03d.png'
    exits 0 run invert in.png -o fast.png --frames --fps 50
    video rgba -vf format=rgb24,negate -f rawvideo >expected.raw
    for input in out.png 'frame%03d.png'; do
        ffmpeg -v error -i "$input" -vsync passthrough -f rawvideo - | cmp - expected.raw
    done
    equal "$("$PYTHON" -c 'from PIL import Image, ImageSequence
for name in "out.png", "fast.png":
    print(Image.open(name).info["loop"], *(round(f.info["duration"]) for f in ImageSequence.Iterator(Image.open(name))))')" \
        $'3 10 20 30 40 500\n3 20 20 20 20 20'
    # Between two streams it is one image, whose frames a copy keeps.
    ptxrun copy - - <in.png >copy.png
    exits 0 compare in.png copy.png
}

@test "inputs go in step, one picture serves every frame, and each frame prints" {
    echo '__global__ void k(const unsigned char *a, const unsigned char *b, unsigned char *out, int n) { if (I < n) out[I] = a[I] + b[I]; }' | kernel k.cu
    printf '\1\2\3' >a.raw
    printf '\x10\x20\x30' >b.raw
    pngtool make still.png 1x1 r8 100
    exits 0 run k.cu a.raw b.raw --raw 1x1:r8 --print out
    prints_exactly 17 34 51
    exits 0 run k.cu still.png a.raw --raw 1x1:r8 -o out.npy
    contains "$(head -c 100 out.npy | tail -c 90)" "(3, 1, 1, 1)"
    equal "$(bytes -j128 out.npy)" "101 102 103"
    exits 2 run k.cu a.raw <(head -c 2 b.raw) --raw 1x1:r8 --print out
    says "ends after 2 frames, and a.raw has more"
    exits 2 run k.cu a.raw b.raw --raw 1x1:r8 --frames --expect still.png
    says "--expect is for one picture"
}

@test "a file that cannot hold the frames is refused, and not made" {
    printf 'P2 1 1 9 1\nP2 2 1 9 1 2\n' >in.pgm
    for name in out.png out.raw out.npy; do
        exits 2 copy in.pgm $name --frames
        says "frame 2 is 2x1 r8, and the first is 1x1 r8" "frame%03d.png"
        [[ ! -e $name ]]
    done
}

@test "a per cent sign that is no frame's number stays in the name" {
    pngtool make in.png 1x1 r8 7
    for name in 100%done.png my%20d.png; do
        exits 0 copy in.png $name
        holds $name 7
    done
}
