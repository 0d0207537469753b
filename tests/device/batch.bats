#!/usr/bin/env bats
# Folders as inputs.
# shellcheck disable=SC2154 # bats sets stderr

load ../helpers

folder() {
    mkdir -p in/deep/er in/.hidden
    pngtool make in/a.png 1200x1000 rgba8 random
    pngtool make in/b.PNG 3x5 r16 random
    pngtool make 'in/deep/c d.png' 1300x900 rgb8 ramp
    pngtool make in/deep/er/e.png 1210x990 rgba8 ramp
    pngtool make in/.hidden/f.png 1x1 r8 0
    echo notes >in/notes.txt
    names=(a.png b.PNG 'deep/c d.png' deep/er/e.png)
}

files_in() { (cd "$1" && find . -type f | cut -c3- | LC_ALL=C sort); }

@test "a folder of mixed sizes and formats is mirrored" {
    folder
    for options in -j1 '-j3 --via texref'; do
        rm -rf out
        read -ra words <<<"$options"
        exits 0 copy in out/ "${words[@]}"
        prints "4 done in" images/s
        equal "$stderr" "ptxrun: warning: passed over 1 file not named .png: in/notes.txt
ptxrun: warning: passed over 1 hidden name: in/.hidden/"
        equal "$(files_in out)" "$(printf '%s\n' "${names[@]}")"
        for name in "${names[@]}"; do
            pngtool same "in/$name" "out/$name"
            equal "$(pngtool type "out/$name")" "$(pngtool type "in/$name")"
        done
    done
}

@test "a bad file is reported and the rest go on" {
    folder
    head -c 100 in/a.png >in/bad.png
    exits 2 copy in out --json
    equal "$(wc -l <<<"$output")" 6
    prints '"ok":false,"exit_code":2,"input":"in/bad.png"' '"summary":{"files":5,"done":4,"different":0,"failed":1,"skipped":0'
    says "in/bad.png: the file is cut short"
    equal "$(files_in out)" "$(printf '%s\n' "${names[@]}")"
}

@test "after a fault or a timeout, the other files are still done" {
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *in, unsigned char *out, int n) {
    for (long long start = clock64(); in[0] == 5 && clock64() - start < 8000000000LL;) {}
    if (I < n) out[I + (in[0] % 4 == 2 ? 1L << 36 : 0)] = in[I] + 100;
}
EOF
    mkdir in
    for i in {0..8}; do pngtool make "in/$i.png" 2x1 r8 "$i"; done
    exits 4 run k.cu in -o out --timeout 0.5
    says "in/2.png: k.cu:3: 'out' written out of bounds" "in/6.png: k.cu:3" "in/5.png: k.cu: kernel 'k' was still running"
    prints "6 done, 3 failed"
    equal "$(files_in out | xargs)" "0.png 1.png 3.png 4.png 7.png 8.png"
    holds out/8.png "108 108"
}

@test "folders pair up by name, a file is shared, and variables start afresh" {
    kernel k.cu <<'EOF'
__device__ int calls = 1;
__global__ void k(const unsigned char *a, const unsigned char *b, const unsigned char *c, unsigned char *out, int n) {
    if (I < n) out[I] = a[I] + b[I] + c[I] + atomicAdd(&calls, 1);
}
EOF
    mkdir a b golden
    pngtool make shared.png 1x1 r8 100
    for i in 1 2 3; do
        pngtool make "a/$i.png" 1x1 r8 "$i"
        pngtool make "b/$i.png" 1x1 r8 "${i}0"
        pngtool make "golden/$i.png" 1x1 r8 $((101 + 11 * i + i / 3))
    done
    exits 1 run k.cu a b shared.png --expect golden --diff diffs
    prints "a/1.png: match" "a/2.png: match" "a/3.png: differ" "2 done, 1 different"
    holds diffs/3.png 255,0,0
    rm a/2.png
    exits 2 run k.cu a b shared.png -o out
    says "a/2.png: cannot read"
    holds out/3.png 134
}

@test "shards split the files between them, and existing outputs can be skipped" {
    folder
    exits 0 copy in out --shard 1/3
    equal "$(files_in out)" b.PNG
    exits 0 copy in out --shard 0/3
    equal "$(files_in out | xargs)" "a.png b.PNG deep/er/e.png"
    echo kept >out/a.png
    exits 0 copy in out --skip-existing
    prints "1 done, 3 skipped"
    equal "$(cat out/a.png)" kept
    pngtool same 'in/deep/c d.png' 'out/deep/c d.png'
    exits 0 copy in out --shard 7/9
    prints "0 done"
}

@test "an output folder inside the input is not read back" {
    mkdir in
    pngtool make in/a.png 1x1 r8 1
    exits 0 copy in in/out
    says_nothing
    exits 0 copy in in/out
    says "passed over 1 folder of outputs or references: in/out/"
    equal "$(files_in in | xargs)" "a.png out/a.png"
}

@test "what would fail for every file is said once" {
    folder
    echo '__global__ void k() { oops; }' >k.cu
    exits 3 run k.cu in -o out
    equal "$(grep -c 'does not compile' <<<"$stderr")" 1
    exits 2 run invert in -o out --then rotate --arg degres=3
    equal "$(grep -c "has no parameter, reference or variable 'degres'" <<<"$stderr")" 1
    equal "$output" ""
    exits 2 copy in out.png
    says "is no folder"
    exits 2 copy in out --shard 3/3
    says "from 0 to 2"
    exits 2 copy in/a.png a.png --skip-existing
    says "is for a batch"
    mkdir empty
    exits 2 copy empty out
    says "no PNG under empty"
}

@test "a terminal gets a progress bar" {
    needs_command script
    folder
    run -0 env TERM=xterm script -qec 'ptxrun copy in out' /dev/null
    prints "[########################] 4/4" images/s left
}

@test "a constant that a later stage sets does not reach the next file" {
    mkdir in
    pngtool make in/a.png 8x8 rgba8 random
    cp in/a.png in/b.png
    exits 0 run blur:rows in --then blur:columns --arg sigma=1 -o out -j1
    pngtool same out/a.png out/b.png
}

@test "--skip-existing hides neither a difference nor the whole job" {
    mkdir in
    pngtool make in/a.png 1x1 r8 1
    for _ in 1 2; do exits 1 run invert in -o out --expect in --skip-existing; done
    exits 2 run invert in -o ./in/ --skip-existing
    says "would skip every file"
}

@test "a mistyped folder is named, and a locked one fails alone" {
    exits 2 run invert nowhere/ -o out/
    says "nowhere/: there is no such folder"
    mkdir -p in/locked
    pngtool make in/a.png 1x1 r8 1
    exits 2 run invert in -o out --expect nowhere
    says "--expect nowhere"
    chmod 0 in/locked
    [[ ! -r in/locked ]] || skip "root can read any folder"
    run ptxrun copy in out
    chmod 700 in/locked
    equal "$status" 2
    prints "in/locked: cannot read" "1 done, 1 failed"
}

@test "an output replaces its own input, but not one that other files read" {
    mkdir -p in/in out
    for file in in/a.png in/in/a.png out/a.png; do pngtool make "$file" 1x1 r8 1; done
    exits 2 copy in .
    says "would overwrite" in/a.png
    exits 2 run invert in -o out --expect out/a.png
    says "would overwrite out/a.png"
    holds out/a.png 1
    exits 0 copy in in
    rm -r in/in
    exits 0 copy in .
}

@test "the compiler's warnings are shown once, and are in each file's JSON" {
    kernel k.cu <<<'__global__ void k(unsigned char *p, int n) { int idle; if (I < n) p[I]++; }'
    mkdir in
    for name in a b; do pngtool make "in/$name.png" 1x1 r8 1; done
    exits 0 run k.cu in -o out --json
    equal "$(grep -c 'never referenced' <<<"$output") $(grep -c 'never referenced' <<<"$stderr")" "2 1"
}

@test "whatever is passed over is counted and named, by every command" {
    mkdir -p in/.cache golden
    pngtool make in/a.png 1x1 r8 1
    cp in/a.png in/.b.png
    touch in/b.gif in/c.jpg
    mkfifo in/pipe.png
    ln -s nowhere in/gone
    ln -s . in/loop
    for command in "copy in out" "run invert in -o out" "compare in out"; do
        read -ra words <<<"$command"
        [[ $command != compare* ]] || cp in/a.png out
        exits 0 "${words[@]}"
        prints "; 7 passed over"
        says "2 files not named .png" ": in/b.gif, in/c.jpg" "2 hidden names: in/.b.png, in/.cache/" \
            "1 broken link: in/gone" "1 FIFO, socket or device: in/pipe.png" "already listed: in/loop/"
        exits 0 "${words[@]}" --json -q
        prints '"passed_over":7},"passed_over":[{"reason":"format","count":2,"paths":["in/b.gif","in/c.jpg"]},' \
            '{"reason":"special","count":1,"paths":["in/pipe.png"]}'
    done
    cp in/a.png golden/orphan.png
    exits 0 run invert in -o golden -q
    exits 0 run invert in --expect golden
    says "passed over 1 reference with no input: golden/orphan.png"
    rm in/a.png
    exits 2 copy in out
    says "no PNG under in" in/b.gif
}

@test "thousands that are passed over take one line, unless -v asks for them" {
    mkdir in
    pngtool make in/a.png 1x1 r8 1
    touch in/{1000..2999}.jpg
    exits 0 copy in out --json
    equal "$stderr" "ptxrun: warning: passed over 2000 files not named .png: in/1000.jpg, in/1001.jpg, in/1002.jpg and 1997 more; -v names them all
ptxrun: --input-formats all would take 2000 of them"
    prints '"count":2000' '"in/1099.jpg"]'
    exits 0 copy in out --json -v
    says in/2999.jpg
    prints '"in/2999.jpg"]'
}

@test "a FIFO that pairs with an image fails, and is not waited for" {
    mkdir a b
    pngtool make a/x.png 1x1 r8 1
    mkfifo b/x.png
    exits 2 compare a b
    says "b/x.png is a FIFO"
    exits 2 run invert a --expect b
    says "b/x.png is a FIFO"
}

@test "in place, a file with many names is done once" {
    for options in -j1 -j3 '--shard 0/2'; do
        rm -rf in
        mkdir -p in/real
        pngtool make in/real/a.png 1x1 r8 10
        ln -s real/a.png in/soft.png
        ln -s soft.png in/softer.png
        ln -s real in/view
        ln in/real/a.png in/hard.png
        read -ra words <<<"$options"
        exits 0 run invert in -o in "${words[@]}"
        [[ $options != --shard* ]] || exits 0 run invert in -o in --shard 1/2
        says "3 further names for files that are done once: in/soft.png, in/softer.png, in/view/a.png"
        for name in real/a soft softer hard; do holds in/$name.png 245,245,245,255; done
        [[ -L in/soft.png ]]
    done
}

@test "links that bring different files together are refused" {
    mkdir in out other
    pngtool make in/a.png 1x1 r8 1
    pngtool make in/b.png 1x1 r8 2
    ln -s a.png out/b.png
    exits 2 copy in out
    says "two outputs go to one file, as out/a.png and as out/b.png"
    ln -sf ../in/a.png out/b.png
    exits 2 copy in out
    says "would overwrite out/b.png, which is read for another as in/a.png"
    rm out/b.png
    # An input that would come to exist as the batch goes.
    ln -s ../out/a.png in/c.png
    exits 2 copy in out
    says "would overwrite out/a.png" in/c.png
    # One file in place, with two different partners.
    ln -sf a.png in/c.png
    for name in a b c; do cp in/b.png other/$name.png; done
    exits 2 run invert in -o in --expect other
    says "as in/a.png and as in/c.png"
    mkdir in/sub
    cp in/b.png in/sub/a.png
    ln -s . out/sub
    exits 2 copy in out
    says "as out/a.png and as out/sub/a.png"
    holds in/a.png 1
    equal "$(files_in out)" ""
}

@test "a linked folder is mirrored under each name, unless the links multiply" {
    mkdir -p in/v2
    pngtool make in/v2/a.png 1x1 r8 1
    ln -s v2 in/latest
    exits 0 copy in out
    says_nothing
    equal "$(files_in out | xargs)" "latest/a.png v2/a.png"
    # 14! paths, and then 2^30 with no loop among them.
    mkdir -p mesh/{10..24} ladder/{10..40}
    for i in {10..24}; do
        cp in/v2/a.png "mesh/$i"
        ln -s ../{10..24} "mesh/$i"
    done
    ln -s ../in/v2 mesh/outside
    exits 0 copy mesh mesh-out
    says "225 links to folders that are already listed"
    equal "$(files_in mesh-out | xargs)" "$(echo {10..24}/a.png outside/a.png)"
    for i in {10..39}; do
        for side in left right; do ln -s "../$((i + 1))" "ladder/$i/$side"; done
    done
    cp in/v2/a.png ladder/40
    exits 0 compare ladder ladder
    prints "1 matching"
}

@test "--diff among the inputs cannot hide an image" {
    mkdir -p a/sub b
    pngtool make a/x.png 1x1 r8 1
    npy a/n.npy u1 1 1 '\1'
    cp a/x.png a/n.npy b
    for _ in 1 2; do exits 0 compare a b --diff a/diffs; done
    says "passed over 1 folder of outputs or references: a/diffs/"
    rm -r a/diffs
    cp a/x.png a/sub/extra.png
    exits 2 compare a b --diff a/sub
    says "would hide a/sub/extra.png"
    exits 2 run invert a --expect b --diff a/sub
    says "would hide a/sub/extra.png"
    rm -r a/sub {a,b}/x.png
    exits 2 compare a b --diff b
    equal "$(files_in b)" n.npy
}
