# Runs the manual's code as it stands there. cli/manual.bats fails on a piece that no test takes.
#
# A piece is one command of an indented, sh or console block, with the output shown below it; or the
# whole of a block in another language. A diagram or a synopsis goes in a text block, which has none.
# A test takes a piece by calling snippet, shown or watching with a PAGE and a 'PATTERN' in single quotes.
# shellcheck disable=SC2154 # bats sets status and output

PROPS=$ROOT/tests/programs/manual

page_file() { if [[ $1 == README ]]; then echo "$ROOT/README.md"; else echo "$ROOT/docs/$1.md"; fi; }

# pieces PAGE: each line of code, as "N code TEXT" or "N output TEXT". N is the line where its piece starts.
pieces() {
    awk '
        /^ *```/ { fenced = !fenced; language = substr($1, 4); start = 0; next }
        fenced && language == "text" { next }
        fenced && language != "sh" && language != "console" { print (start ? start : start = NR), "code", $0; next }
        /^$/ { if (!fenced) start = 0; next }
        !fenced && !sub(/^    /, "") { next }
        { prompt = sub(/^\$ /, "") }
        prompt || !start || (!prompted && /^[^ ]/) { start = NR; prompted = prompt; continued = 1 }
        { print start, (continued || !prompted ? "code" : "output"), $0; continued = continued && /[\\|]$/ }
    ' "$(page_file "$1")"
}

# piece_of PAGE PATTERN: where the one piece starts that has a line of code which matches.
piece_of() {
    local found
    found=$(pieces "$1" | PATTERN=$2 awk '{ start = $1 } sub(/^[0-9]+ code /, "") && $0 ~ ENVIRON["PATTERN"] { print start }' | uniq)
    [[ $found =~ ^[0-9]+$ ]] && echo "$found" && return
    echo "$1: '$2' matches $(wc -w <<<"$found") pieces, not 1" >&2
    return 1
}

# snippet PAGE PATTERN [output]: prints that piece, or what is shown below it.
snippet() {
    local start
    start=$(piece_of "$1" "$2") && pieces "$1" | sed -n "s/^$start ${3:-code} //p"
}

# mentioned PAGE PATTERN: prints the first `span` of the prose that matches.
mentioned() {
    # shellcheck disable=SC2016 # they are Markdown's
    grep -oE '`[^`]+`' "$(page_file "$1")" | tr -d '`' | grep -E -- "$2" | sed -n 1p | grep .
}

# succeeds COMMAND [CODE]: it exits with CODE, or 0. Both of its streams are left in $output.
succeeds() {
    [[ $1 ]] || return
    echo "\$ $1"
    run bash -e -o pipefail -c "$1" </dev/null
    [[ $status == "${2:-0}" ]] && return
    printf 'exited with %s, not %s\n%s\n' "$status" "${2:-0}" "$output"
    return 1
}

untimed() { sed -E 's,[0-9.]+ (ms|s|images/s)\b,N \1,g' <<<"$1"; }

# reads_as SHOWN PRINTED: they are the same but for times. In SHOWN, ... is any text in a line; alone, any lines.
reads_as() {
    local line pattern='' end=$'\n'
    while IFS= read -r line; do
        if [[ $line == '\.\.\.' ]]; then pattern+="(.*$end)?"; else pattern+=${line//'\.\.\.'/[^$end]*}$end; fi
    done < <(untimed "$1" | sed 's/[[\\.*+?(){|^$]/\\&/g')
    [[ $(untimed "$2")$end =~ ^$pattern$ ]] || equal "$2" "$1"
}

# shown PAGE PATTERN [CODE]: runs that command. One with a prompt must print just what the page shows.
shown() {
    local start
    start=$(piece_of "$1" "$2") || return
    succeeds "$(snippet "$1" "$2")" "${3:-0}" || return
    [[ $(sed -n "${start}p" "$(page_file "$1")") =~ ^\ *\$\  ]] || return 0
    reads_as "$(snippet "$1" "$2" output)" "$output"
}

# watching PAGE PATTERN: starts that watch, and waits for its first run.
watching() { watch_by "$(snippet "$1" "$2")"; }

watch_by() {
    stop_watching
    : >watched
    bash -c "exec $1" >watched 2>&1 </dev/null 3>&- &
    watch=$!
    watched 1
}

# watched N: waits for the line of that run, and leaves all that was printed in $output.
watched() {
    for _ in {1..1200}; do
        if grep -q "^\[$1] " watched || ! kill -0 "$watch"; then break; fi
        sleep 0.05
    done
    output=$(<watched)
    prints "[$1] "
}

stop_watching() {
    [[ ${watch:-} ]] || return 0
    kill "$watch" 2>/dev/null || true
    wait "$watch" || true
}

teardown() { stop_watching; }

# The part of a checkout that the pages' commands name.
in_checkout() {
    cp -r "$ROOT"/{images,ptx,scripts} .
    mkdir build
    ln -s "$(command -v ptxrun)" build/ptxrun
}

# The files that the pages take a reader to have. blur.cu makes golden.png of in.png.
with_props() {
    cp -r "$PROPS"/* .
    mkdir photos golden
    pngtool make in.png 8x6 rgb8 200,96,48,16,32,64
    pngtool make golden.png 8x6 rgb8 100,48,24,8,16,32
    cp in.png photos/a.png
    cp golden.png golden/a.png
}

# viewer NAME BYTES: builds a program that sends one pixel through blur, fetches BYTES of it and prints its red.
viewer() {
    ptxrun compile "$PROPS/blur.cu" -o blur.ptx
    ${CC:-cc} "$PROPS/viewer.c" "${BUILD:-$ROOT/build}/cuda/libcuda.so.1" -DBYTES="$2" -o "$1"
}

# blur.cu with two kernels, of which one has a macro to sweep.
two_blurs() {
    sed 's/void blur/void naive/' "$PROPS/blur.cu" >blur.cu
    echo $'#ifndef UNROLL\n#define UNROLL 1\n#endif' >>blur.cu
    sed 's/void blur/void tiled/; s,p.x / sigma,p.x * UNROLL / (sigma * UNROLL),' "$PROPS/blur.cu" >>blur.cu
}

# with_launcher FILE: blur.cu and its host code, for main.cpp.
with_launcher() {
    needs_compiler
    echo 'int main() {}' | ${CXX:-c++} -include png.h -x c++ - -lpng -o links || skip "libpng is not the system's"
    cat "$PROPS"/{blur.cu,launch.cuh} >"$1"
}

# untaken SUITE...: prints each piece that those files do not take.
untaken() {
    local page pattern taken=' '
    while IFS="'" read -r page pattern _; do
        page=${page#* } page=${page% }
        taken+="$page:$(piece_of "$page" "$pattern") " || return
    done < <(grep -hv '^ *#' "$@" | grep -oE "\b(snippet|shown|watching) [A-Za-z-]+ '[^']+'")
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        page=$(basename "$page" .md)
        pieces "$page" | awk -v page="$page" -v taken="$taken" \
            '!seen[$1]++ && !index(taken, " " page ":" $1 " ") { sub(/ code/, ":"); print page ".md:" $0 }'
    done
}
