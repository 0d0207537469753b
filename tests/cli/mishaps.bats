#!/usr/bin/env bats
# Outputs and the cache when the disk, a pipe, memory, another user or a signal gets in the way.

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # Machine code would be more entries in the cache.
    export PTXRUN_DEVICE=cpu PTXRUN_CPU=interpret PTXRUN_CACHE_DIR=$PWD/cache
    INVERT=$ROOT/ptx/invert.ptx
    # Larger than a pipe holds.
    pngtool make in.png 200x200 rgba8 random
    ptxrun run "$INVERT" in.png -o expected.png
    mkdir out
    echo old >out/kept.png
    echo '__global__ void k(int *p) { *p = VALUE; }' >k.cu
}

nothing_changed() {
    equal "$(cat out/kept.png && ls -A out)" $'old\nkept.png'
}

# builds VALUE HOW [OPTIONS]
builds() {
    exits 0 compile k.cu -D VALUE="$1" -o k.ptx -v "${@:3}"
    says "$2"
    grep -q "$1" k.ptx
}

# From here on, permissions bind ptxrun as they do an ordinary user.
heed_permissions() {
    ((EUID == 0)) || return 0
    local lesser=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    "${lesser[@]}" true || skip "root cannot give up its capabilities here"
    eval "ptxrun() { ${lesser[*]} ptxrun \"\$@\"; }"
}

give_away() {
    chown 54321 "$@" 2>/dev/null || skip "only root can give a file away"
}

@test "a full disk is exit 2, and no other output changes" {
    exits 2 run "$INVERT" in.png -o out/kept.png -o out=/dev/full
    says "/dev/full: cannot write: No space" "free some space"
    nothing_changed
    run bash -c 'ptxrun inspect in.png >/dev/full'
    contains "$status $output" "2 ptxrun: standard output: cannot write"
}

@test "a closed pipe is exit 2, and no other output changes" {
    ptxrun run "$INVERT" in.png -o out/kept.png -o out=- 2>said | true
    equal "${PIPESTATUS[0]}" 2
    contains "$(<said)" "Broken pipe"
    nothing_changed
}

# fails_to_print ARGUMENTS...: with standard output full, and then a pipe that has no reader.
fails_to_print() {
    local full reader closed stream
    [[ -p unread ]] || mkfifo unread
    # shellcheck disable=SC2094 # the reader is there only to let the writer open
    exec {full}>/dev/full {reader}<>unread {closed}>unread {reader}<&-
    for stream in "$full" "$closed"; do
        status=0
        ptxrun "$@" 2>said 1>&"$stream" || status=$?
        contains "$status $(<said)" "2 ptxrun: " "standard output: cannot write"
        nothing_changed
    done
    exec {full}>&- {closed}>&-
}

@test "a result that cannot be printed changes no file" {
    kernel loud.cu <<<'__global__ void k(unsigned char *out, int n) { if (I < n) out[I] = printf("x"); }'
    fails_to_print run "$INVERT" in.png -o out/kept.png -o out=out/new.png --print out
    fails_to_print run "$INVERT" in.png -o out/kept.png -o out=out/new.png --json
    fails_to_print run "$INVERT" in.png -o out/kept.png --print out --json
    fails_to_print run "$INVERT" in.png -o out/kept.png --expect expected.png --junit out/new.xml
    fails_to_print run loud.cu --size 2 --arg out.format=r8 -o out/kept.png
    fails_to_print copy in.png out/kept.png --json
    fails_to_print compare in.png expected.png --diff out/kept.png --report out/new.html
    fails_to_print compile k.cu -D VALUE=1 -o out/new.ptx --json
    fails_to_print bench "$INVERT" in.png -o out/kept.png
    mkdir in
    cp in.png in/kept.png
    fails_to_print copy in out
    fails_to_print copy in out --json
    fails_to_print run "$INVERT" in -o out --print out -q
}

@test "a reader that leaves, or a kill while it dawdles, changes no file" {
    mkfifo pipe
    for way in "leave -q" "leave --json" "TERM -q" "TERM --json" "KILL -q"; do
        ptxrun run "$INVERT" in.png -o out/kept.png --print out "${way#* }" >pipe 3>&- &
        exec {reader}<pipe
        read -r -N 1 -u "$reader"
        [[ $way == leave* ]] || kill "-${way% *}" $!
        exec {reader}<&-
        wait $! && return 1
        [[ $way != KILL* || $(stat -f -c %T .) =~ ext|xfs|btrfs|tmpfs|overlay ]] || rm -f out/.ptxrun-*
        nothing_changed
    done
}

@test "if the last output cannot take its place, the others are put back" {
    mkfifo pipe
    for flag in -q --json; do
        ptxrun run "$INVERT" in.png -o out/kept.png -o out=out/new.png -o out=late.png -o out=pipe \
            $flag >printed 2>said 3>&- &
        exec {reader}<pipe
        mkdir late.png
        cat <&"$reader" >/dev/null
        wait $! && return 1
        contains "$(<said)" "late.png: cannot write: Is a directory"
        nothing_changed
        rmdir late.png
    done
    contains "$(<printed)" '"ok":false,"exit_code":2' '"message":"late.png: cannot write'
}

@test "two outputs cannot meet through a link to a file that is yet to be made" {
    ln -s out/new.png link.png
    exits 2 run "$INVERT" in.png -o out/new.png -o in=link.png
    says "two outputs go to link.png"
    nothing_changed
}

# ends_well STATUS: the run wrote what it does with plenty of memory, or else said why it did not.
ends_well() {
    local last
    last=$(tail -n 1 printed)
    contains "$last" "\"exit_code\":$1,"
    if (($1 == 0)); then
        pngtool same plenty.png out/kept.png
        echo old >out/kept.png
    else
        contains "$1 $(<printed)" '5 {' '"error":{"message":'
        [[ -s said ]]
    fi
    nothing_changed
}

@test "whichever allocation fails, there is JSON, a message and exit 5" {
    local short=(env "LD_PRELOAD=${BUILD:-$ROOT/build}/tests/libraries/short_of_memory.so" PTXRUN_NVRTC=none)
    ! grep -qa '__[at]san_init' "$(type -P ptxrun)" || skip "a sanitizer has its own malloc"
    pngtool make in.png 3x2 rgba8 random
    for command in "copy in.png out/kept.png" "run $INVERT in.png -o out/kept.png --print out" \
        "compare in.png in.png --diff out/kept.png"; do
        read -ra words <<<"$command --json"
        "${short[@]}" SHORT_COUNT=calls ptxrun "${words[@]}" >printed
        mv out/kept.png plenty.png
        echo old >out/kept.png
        failures=0
        for ((call = $(<calls); call > 0; call -= 1 + call / 6)); do
            for how in AT FROM; do
                status=0
                "${short[@]}" "SHORT_$how=$call" ptxrun "${words[@]}" >printed 2>said || status=$?
                ends_well $status
                ((status == 0)) || contains "$(<said)" memory
                failures=$((failures + (status != 0)))
            done
        done
        ((failures > 20))
    done
}

@test "under any limit on memory, a run ends with JSON" {
    (ulimit -v 40000 && ptxrun --version) &>/dev/null || skip "a sanitized build cannot run under ulimit -v"
    export PTXRUN_NVRTC=none
    pngtool make in.png 1500x1000 rgba8 ramp
    ptxrun copy in.png plenty.png
    local codes=
    for megabytes in {12..52..4} 1000; do
        status=0
        (ulimit -v $((megabytes * 1000)) && ptxrun copy in.png out/kept.png --json >printed 2>said) || status=$?
        ends_well $status
        codes+=$status
    done
    [[ $codes == 5*0 ]]
}

@test "a library that aborts for want of memory is exit 5, and any other crash stays one" {
    (ulimit -v 40000 && ptxrun --version) &>/dev/null || skip "a sanitized build cannot run under ulimit -v"
    mkfifo slow.png
    for limit in 20000 unlimited; do
        (ulimit -c 0 -v $limit && exec ptxrun inspect slow.png --json >printed 2>said) 3>&- &
        exec {writer}>slow.png
        kill -ABRT $!
        wait $! || endings+=" $?"
        exec {writer}>&-
        [[ $limit == unlimited ]] || ends_well 5
    done
    equal "$endings" " 5 134"
}

@test "an output that is the input is replaced only by a whole result" {
    cp in.png own.png
    run bash -c 'ulimit -f 64; ptxrun run "$0" own.png -o own.png' "$INVERT"
    equal "$status" 2
    cmp in.png own.png
    exits 0 run "$INVERT" own.png -o own.png
    cmp expected.png own.png
}

@test "a kill in mid-write leaves the old file, and nothing else" {
    mkfifo pipe
    for signal in KILL TERM; do
        ptxrun run "$INVERT" in.png -o out/kept.png -o out=pipe 3>&- &
        # Once the pipe has a byte, the file is written but has no name yet.
        exec {reader}<pipe
        read -r -N 1 -u "$reader"
        kill -$signal $!
        wait $! || equal $? $((128 + $(kill -l $signal)))
        exec {reader}<&-
        # Where files cannot start nameless, nothing can clean up after SIGKILL.
        [[ $signal == TERM || $(stat -f -c %T .) =~ ext|xfs|btrfs|tmpfs|overlay ]] || rm -f out/.ptxrun-*
        nothing_changed
    done
}

@test "links, FIFOs and open descriptors are written through" {
    ln -s ../second.png out/first.png
    ln -s out/new.png second.png
    mkfifo pipe.png
    cat pipe.png >piped.png 3>&- &
    exits 0 run "$INVERT" in.png -o out/first.png -o out=pipe.png
    wait $!
    [[ -L out/first.png && -L second.png && -p pipe.png ]]
    cmp expected.png out/new.png
    cmp expected.png piped.png
    # The second name shows whether the open file got the bytes, or was replaced.
    truncate -s 1M open.png
    ln open.png same.png
    ptxrun run "$INVERT" in.png -o /dev/fd/7 7<>open.png
    cmp expected.png same.png
    ln -s loop.png loop.png
    exits 2 run "$INVERT" in.png -o loop.png
}

@test "non-blocking standard streams are waited for" {
    needs_command python3
    python3 - "$INVERT" <<'END' >got.png
import array, fcntl, os, subprocess, sys, termios
def held(pipe):
    count = array.array("i", [0])
    fcntl.ioctl(pipe, termios.FIONREAD, count)
    return count[0]
(its_in, feed), (drain, its_out) = os.pipe(), os.pipe()
for end in its_in, its_out:
    os.set_blocking(end, False)
child = subprocess.Popen(["ptxrun", "run", sys.argv[1], "-", "-o", "-"], stdin=its_in, stdout=its_out)
os.close(its_in), os.close(its_out)
with open(feed, "wb") as pipe:
    pipe.write(open("in.png", "rb").read())
while child.poll() is None and not held(drain):
    os.sched_yield()
sys.stdout.buffer.write(open(drain, "rb").read())
sys.exit(child.wait())
END
    cmp expected.png got.png
}

@test "a read-only output is refused" {
    heed_permissions
    chmod 444 out/kept.png
    exits 2 run "$INVERT" in.png -o out/kept.png
    says "Permission denied"
    nothing_changed
}

@test "a file that root replaces keeps its owner" {
    give_away out/kept.png
    exits 0 run "$INVERT" in.png -o out/kept.png
    equal "$(stat -c %u out/kept.png)" 54321
}

@test "a read-only cache still gives hits, and a full one keeps nothing partial" {
    builds 1111 "compiled by"
    before=$(ls -A cache)
    run bash -c 'ulimit -f 0; ptxrun compile k.cu -D VALUE=2222 -o - -v 2>&1 | cat'
    prints "not cached" 2222
    heed_permissions
    chmod 500 cache
    builds 1111 "from the cache"
    builds 2222 "not cached"
    chmod 700 cache
    equal "$(ls -A cache)" "$before"
}

@test "whatever stands in an entry's place is compiled again, and not written through" {
    builds 2222 "compiled by"
    mv cache/* other
    builds 1111 "compiled by"
    entry=$(echo cache/*)
    cp "$entry" good
    for damage in "truncate -s 0" "truncate -s -1" "truncate -s +1" "truncate -s 1G" "cp other" "chmod 666"; do
        $damage "$entry"
        builds 1111 "compiled by"
    done
    for stranger in mkfifo "ln -s ../good" "ln -s ../out/kept.png"; do
        rm "$entry"
        $stranger "$entry"
        builds 1111 "compiled by"
        builds 1111 "from the cache"
    done
    nothing_changed
    rm "$entry"
    mkdir "$entry"
    builds 1111 "not cached"
}

@test "the cache is private, whatever the umask" {
    umask 0
    builds 1111 "compiled by"
    equal "$(stat -c %a cache cache/*)" $'700\n600'
}

@test "another user's entry or folder is not used" {
    builds 1111 "compiled by"
    give_away cache/*
    builds 1111 "compiled by"
    builds 1111 "from the cache"
    chmod 777 cache
    give_away cache
    before=$(ls -Ai cache)
    builds 1111 "belongs to another user"
    equal "$(ls -Ai cache)" "$before"
    run ptxrun doctor
    prints "belongs to another user"
}

@test "the cache drops what was used longest ago, and only its own files" {
    builds 1111 "compiled by"
    limit=(--limit "cache=$(($(stat -c %s cache/*) * 5 / 2))")
    builds 2222 "compiled by" "${limit[@]}"
    touch -d 2001-01-01 cache/* cache/notes.txt cache/.ptxrun-1-0-1.tmp
    touch cache/.ptxrun-2-0-1.tmp
    builds 1111 "from the cache"
    builds 3333 "compiled by" "${limit[@]}"
    [[ -e cache/notes.txt && -e cache/.ptxrun-2-0-1.tmp && ! -e cache/.ptxrun-1-0-1.tmp ]]
    builds 4444 "not cached" --limit cache=10
    builds 1111 "from the cache"
    builds 3333 "from the cache"
    builds 2222 "compiled by"
}

@test "runs that evict each other's entries all get their own kernel" {
    builds 1111 "compiled by"
    room=$(($(stat -c %s cache/*) * 5 / 2))
    printf '%s\n' 7770{1..4}-{a..d} | xargs -P 8 -I N bash -c \
        "n=N; ptxrun compile k.cu -D VALUE=\${n%-*} -o N.ptx --limit cache=$room"
    for name in 7770{1..4}-{a..d}; do grep -q "${name%-*}" "$name.ptx"; done
    (($(cat cache/* | wc -c) <= room))
    [[ -z $(find cache -name '.*') ]]
}
