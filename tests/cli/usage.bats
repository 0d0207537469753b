#!/usr/bin/env bats
# The command line itself: help, mistakes, JSON, argument files and messages.

load ../helpers

@test "every command has help with examples" {
    exits 0 --help
    prints copy run compare compile inspect doctor
    for command in copy run compare compile inspect doctor; do
        exits 0 "$command" --help
        prints "Usage: ptxrun $command" "Examples:" --json
    done
}

@test "a mistyped command or option gets a suggestion" {
    exits 2 cpoy a.png b.png
    says "did you mean 'copy'?"
    exits 2 compare a.png b.png --tolerence 1
    says "did you mean --tolerance?"
    exits 2 compare a.png b.png --block 16
    says "--block is not an option of compare"
}

@test "missing and extra arguments show the usage" {
    exits 2
    exits 2 copy a.png
    says "usage: ptxrun copy IN OUT"
    exits 2 copy a.png b.png c.png
    says "does not expect 'c.png'"
    exits 2 run invert --block
    says "--block needs a value"
    exits 2 run in.png invert
    says "the kernel comes first"
}

@test "option values are checked" {
    exits 2 copy a.png b.png --via surface
    says "texobj or texref"
    exits 2 copy a.png b.png --device tpu
    says "'tpu' is not a device"
    exits 2 compare a.png b.png --tolerance -1
    says "out of range"
    exits 2 compare a.png b.png --tolerance 1,5
    says "decimal point"
    exits 2 run invert a.png --arg sigma
    says "NAME=VALUE"
    exits 2 run invert a.png --tolerance 1
    says "--expect"
}

@test "an error under --json is one valid object, wherever the flag stands" {
    needs_command python3
    exits 2 compare --nonsense $'a"\n\xff.png' --json
    python3 -c 'import json, sys; r = json.loads(sys.argv[1]); assert r["exit_code"] == 2 and not r["ok"] and "--nonsense" in r["error"]["message"]' "$output"
    exits 2 inspect $'a"\n\xff.png' --json
    python3 -c 'import json, sys; assert json.loads(sys.argv[1])["error"]["message"].startswith("a\"\n\ufffd.png")' "$output"
}

@test "control characters in a name do not reach the terminal" {
    exits 2 inspect $'\e[2Jgone.png'
    says '\x1b[2Jgone.png'
}

@test "@FILE reads arguments, with quotes, comments and Windows line ends" {
    pngtool make 'a b.png' 2x1 r8 1,2
    pngtool make c.png 2x1 r8 1,4
    printf '\xef\xbb\xbf# the pair\r\n"a b.png" c.png\r\n--tolerance 2 # generous\r\n' >args
    exits 0 compare @args
    echo @loop >loop
    exits 2 compare @loop
    says "nest"
}

@test "-- ends the options" {
    pngtool make ./-a.png 1x1 r8 1
    exits 0 compare -- -a.png -a.png
}

@test "clashes over standard output and input are refused" {
    pngtool make in.png 2x2 rgba8 random
    exits 2 copy in.png - --json
    exits 2 run invert in.png -o - --print out
    says "standard output"
    exits 2 compare - -
    says "standard input"
    exits 2 run invert in.png -o a.png -o ./a.png
    says "two outputs"
}

@test "an output that cannot be written is refused before any work" {
    pngtool make in.png 2x2 rgba8 random
    exits 2 copy in.png missing/out.png
    says "missing/out.png" "make its folder"
    exits 2 copy in.png out.gif
    says ".png or .npy"
}

@test "no driver is exit 5, with what to do" {
    pngtool make in.png 2x2 rgba8 random
    PTXRUN_DRIVER=none exits 5 copy in.png out.png --device gpu
    says "no NVIDIA driver" "install NVIDIA's driver"
    PTXRUN_DRIVER=/nowhere/libcuda.so.1 exits 5 copy in.png out.png
    says /nowhere/libcuda.so.1 PTXRUN_DRIVER
    [[ ! -e out.png ]]
}

@test "doctor says what it found and what to mend" {
    PTXRUN_DRIVER=none run ptxrun doctor
    prints "no NVIDIA driver" "to mend it" libnvrtc cache
    PTXRUN_NVRTC=none exits 5 doctor --json
    prints '"nvrtc":null' 'pip install'
}

@test "an extension that cannot be written, and an empty name, are refused by every command" {
    pngtool make in.png 2x2 rgba8 random
    for name in o.avif o.JXL o.png.gz o.npz o.txt o.safetensors o.pgn o.jpeg2000 o.WebP ''; do
        for command in "copy in.png" "run invert in.png -o" "watch invert in.png -o" "bench invert in.png -o" \
            "compare in.png in.png --diff" "inspect --array 8x8 -o" "compile invert -o"; do
            read -ra words <<<"$command"
            run timeout 20 ptxrun "${words[@]}" "$name"
            equal "$command $name: $status" "$command $name: 2"
            prints "${name:-empty}"
        done
    done
    exits 2 run invert in.png -o out=
    says empty
    equal "$(echo o.*)" 'o.*'
}

@test "an ending that is probably a label is written as PNG, with a warning" {
    pngtool make in.png 1x1 r8 0
    for name in out.v2 out.ref out.copy tmp.a1B9 o.npy.tmp; do
        exits 0 compare in.png in.png --diff $name
        says "$name is written as a PNG"
        holds $name 191,191,191
    done
}

@test "a report may have any ending, but needs a name" {
    pngtool make in.png 1x1 r8 0
    exits 0 compare in.png in.png --report r.txt --junit x.res
    says_nothing
    contains "$(<r.txt)" '<html'
    contains "$(<x.res)" '<testsuite'
    for option in --report --junit; do
        exits 2 compare in.png in.png $option ''
        says empty
    done
}

@test "a name that promises no format is written as PNG" {
    pngtool make in.png 1x1 r8 0
    for name in plain frame.0001 o.png.tmp tmp.Ab3dEf o.PNG .hidden; do
        exits 0 compare in.png in.png --diff $name
        holds $name 191,191,191
    done
    ln -s /dev/null sink.log
    for name in /dev/null sink.log; do
        exits 0 compare in.png in.png --diff $name
    done
    for name in - /dev/stdout; do
        ptxrun compare in.png in.png -q --diff $name | cat >piped.png
        holds piped.png 191,191,191
    done
}
