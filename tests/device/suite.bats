#!/usr/bin/env bats
# `ptxrun test`, and the several --expect that its cases use.

load ../helpers

# Each expected picture is worked out by hand from in.png.
suite() {
    mkdir -p s/deep
    pngtool make s/in.png 2x1 rgba8 10,20,30,255,40,50,60,255
    pngtool make s/negative.png 2x1 rgba8 245,235,225,255,215,205,195,255
    echo 'invert in.png --expect negative.png' >s/invert.args
    echo 'copy ../in.png --expect ../in.png # in its own folder' >s/deep/copy.args
}

two_outputs() {
    pngtool make in.png 2x1 r8 10,20
    pngtool make more.png 2x1 r8 11,21
    pngtool make less.png 2x1 r8 9,19
    kernel two.cu <<'END'
__global__ void two(const unsigned char *in, unsigned char *up, unsigned char *down, int n) {
    if (I < n) up[I] = in[I] + 1, down[I] = in[I] - 1;
}
END
}

@test "--expect takes names, or the outputs in order, and any one can fail the run" {
    two_outputs
    exits 0 run two.cu in.png --expect down=less.png --expect up=more.png
    exits 0 run two.cu in.png --expect more.png --expect less.png
    exits 0 run two.cu in.png --expect less.png --expect up=more.png
    exits 0 run two.cu in.png --expect down=less.png
    exits 1 run two.cu in.png --expect up=more.png --expect down=more.png --junit j.xml
    prints 'more.png: match' 'more.png: differ: 2 of 2'
    contains "$(cat j.xml)" 'failures="1"'
    exits 1 run two.cu in.png --expect less.png --expect less.png
    exits 2 run two.cu in.png --expect sideways=less.png
    says "'sideways'" 'up, down'
    exits 2 run two.cu in.png -o up=less.png --expect up=more.png --expect down=less.png
    holds less.png '9 19'
    mkdir folder
    exits 2 run two.cu folder --expect up=more.png --expect down=less.png
    says 'a batch compares one output'
}

@test "an expected file may still have = in its name" {
    suite
    cp s/negative.png sigma=2.png
    exits 0 run invert s/in.png --expect sigma=2.png
}

@test "each case runs once, in its own folder, and --filter narrows them" {
    suite
    exits 0 test s s/invert.args
    prints 'passed    s/invert.args' 'passed    s/deep/copy.args' '2 passed'
    says_nothing
    cd s
    exits 0 test --filter deep/
    prints 'passed    deep/copy.args' '1 passed'
    exits 0 test -q
    prints_exactly
}

@test "finding no case is an error" {
    exits 2 test
    says 'no .args file under .'
    suite
    exits 2 test s -k invert -k absent
    says "'absent'"
    exits 2 test s nowhere
    says 'nowhere does not exist'
    exits 2 test s/in.png
}

@test "a difference, a fault, a hang or a bad file spares the other cases, and reaches both reports" {
    suite
    kernel s/k.cu <<'END'
__global__ void wild(const uchar4 *in, uchar4 *out, int n) { if (I < n) out[I + (in[I].x << 24)] = in[I]; }
__global__ void stuck(volatile int *flag) { while (!*flag); *flag = 2; }
END
    echo 'k.cu:wild in.png -o out.png' >s/a_wild.args
    echo 'k.cu:stuck --arg flag=0 --threads 1 --timeout 0.2' >s/a_stuck.args
    echo 'invert in.png --expect in.png --tolerance 3' >'s/<b>&.args'
    echo 'invert in.png --help' >s/help.args
    echo 'invert in.png -o -' >s/stream.args
    echo 'invert in.png' >s/plain.args
    ln -s gone s/link.args
    exits 4 test s -j 3 --junit j.xml --report r.html
    prints '3 passed, 1 different, 5 failed' 'different s/<b>&.args: differ: 2 of 2' \
        'passed    s/plain.args (nothing is compared)' 'failed    s/link.args'
    says 's/a_wild.args: k.cu:1' 'still running after 0.2 s' 'cannot ask for help' 'no standard input'
    never_says 'is not kept'
    contains "$(cat j.xml)" 'tests="9" failures="1" errors="5"' 'name="s/&#60;b&#62;&#38;.args"'
    contains "$(cat r.html)" '"tolerance":3' 's/\u003cb>&.args' 'class="pictures"'
}

@test "a case whose process dies has failed" {
    suite
    mkfifo s/never.png
    echo 'invert never.png' >s/dies.args
    ptxrun test s -j 1 -k dies -k invert >out 2>err &
    # Opening it waits for the case to do so.
    exec 7>s/never.png
    kill -KILL "$(tr -d ' ' <"/proc/$!/task/$!/children")"
    exec 7>&-
    wait $! || code=$?
    equal "$code" 5
    contains "$(cat out err)" '1 passed, 1 failed' 's/dies.args: its process died (Killed)'
}

@test "--update writes what differs or is missing, and leaves what matches" {
    two_outputs
    cp in.png wrong.png
    cp in.png near.png
    echo 'two.cu in.png --expect up=new/up.png --expect down=wrong.png' >both.args
    echo 'two.cu in.png --expect up=near.png --tolerance 1' >near.args
    exits 2 test
    [[ ! -e new ]]
    exits 0 test --update
    prints 'updated   both.args' 'passed    near.args' '2 passed, 1 updated'
    pngtool same new/up.png more.png
    pngtool same wrong.png less.png
    cmp near.png in.png
}

@test "--update replaces no input, and does not pass cases that disagree on one file" {
    suite
    cp s/in.png before.png
    echo 'invert in.png --expect in.png' >s/self.args
    exits 1 test s/self.args --update
    says 'in.png is an input too'
    cmp s/in.png before.png
    echo 'copy in.png --expect negative.png' >s/rival.args
    exits 1 test s/invert.args s/rival.args --update -j 1
    prints 'different s/invert.args'
}

@test "a case may be a batch" {
    suite
    mkdir -p b/inputs/sub
    cp s/in.png b/inputs/one.png
    cp s/in.png b/inputs/sub/two.png
    echo 'invert inputs/ --expect golden/' >b/all.args
    exits 0 test b --update
    pngtool same b/golden/sub/two.png s/negative.png
    cp s/in.png b/golden/one.png
    exits 1 test b --junit j.xml
    prints 'different b/all.args: inputs/one.png: differ' '0 passed, 1 different'
    contains "$(cat j.xml)" 'tests="1" failures="1"'
}

@test "--check reaches every case" {
    pngtool make in.png 64x1 r8 random
    kernel race.cu <<'END'
__global__ void race(const unsigned char *in, unsigned char *out, int n) { if (I < n) out[I / 2] = in[I]; }
END
    echo 'race.cu in.png --arg out.size=32x1 --threads 64 -o out.png' >race.args
    exits 0 test
    exits 4 test --check
    says 'race.args: race.cu:1'
}

@test "the gallery is a suite" {
    exits 0 test "$ROOT/images/gallery"
    prints "$(find "$ROOT/images/gallery" -name '*.png' | wc -l) passed"
    lacks "$output" 'nothing is compared'
}
