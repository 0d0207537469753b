#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under ASan and UBSan.
# Usage: tests/fuzz/run.sh BUILD_FOLDER [TARGET...]
#
# FUZZ_SECONDS is the time for each target (default 300), and FUZZ_TARGETS narrows them, as in
# `make fuzz FUZZ_TARGETS=ptx`. Corpora and logs stay in BUILD_FOLDER/fuzz, so runs add up.
# Once a finding is mended, keep its input in tests/fuzz/findings/TARGET, where `make test` runs it.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=${1:?usage: tests/fuzz/run.sh BUILD_FOLDER [TARGET...]}
shift
out=$build/fuzz
clang=${FUZZ_CC:-clang}
declare -A longest=([png]=4096 [inflate]=4096 [npy]=512 [ptx]=32768 [binary]=16384 [source]=8192
    [expression]=512 [arguments]=1024 [capture]=4096 [netpbm]=512 [jpeg]=2048 [tiff]=2048 [stream]=2048)
read -ra targets <<<"${*:-${FUZZ_TARGETS:-${!longest[*]}}}"

fail() {
    printf 'fuzz: %s\n  %s\n' "$1" "$2" >&2
    exit 2
}

check_tools() {
    command -v "$clang" >/dev/null ||
        fail "$clang is not installed, and libFuzzer comes with it" \
            'install clang and libclang-rt-dev, or name one in FUZZ_CC'
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        "$clang" -fsanitize=fuzzer,address,undefined -x c - -o "$out/probe" 2>/dev/null ||
        fail "$clang cannot link libFuzzer and the sanitizers" 'install libclang-rt-dev'
}

# Small kernels that between them have each instruction on registers that is in the PTX on standard input.
deal_instructions() {
    local operand='[{!]?(%(p|rs|r|rd|f|fd)[0-9]+|-?[0-9][0-9A-Fa-f]*)}?'
    grep -E "^\s*[a-z][a-z0-9.]*\s+(${operand}[,|] ?)*$operand;" |
        sed -E 's/(%[a-z]+)[0-9]*([0-9])/\1\2/g; s/;.*/;/' | awk -v folder="$1" '
        !seen[$1]++ { i = int(count / 12); count++; lines[i] = lines[i] $0 "\n" }
        END {
            for (i in lines)
                print ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() {\n" \
                    ".reg .pred %p<10>; .reg .b16 %rs<10>; .reg .b32 %r<10>, %f<10>;\n" \
                    ".reg .b64 %rd<10>, %fd<10>;\n" \
                    "mov.b32 %r1, -1; mov.b32 %r2, 2147483648; mov.b32 %r3, 63;\n" \
                    "mov.b64 %rd1, -1; mov.b64 %rd2, 9223372036854775808;\n" \
                    "mov.b32 %f1, 0f7FC00000; mov.f32 %f2, 1e38; mov.f64 %fd1, 1e300;\n" \
                    lines[i] "}" >(folder "/instructions-" i)
        }'
}

# These need NVRTC, and are passed over without it.
add_compiled_seeds() {
    local source
    for source in ptx/examples/*.cu; do
        "$build/ptxrun" compile "$source" -o "$1/$(basename "$source" .cu).ptx" &>/dev/null || return 0
    done
    for source in tests/conformance/{floats,integers,programs}.cu; do
        "$build/ptxrun" compile "$source" --arch sm_90 -o "$out/whole.ptx" &>/dev/null && cat "$out/whole.ptx"
    done | deal_instructions "$1" || true
}

# Keywords are compared in ways that libFuzzer cannot follow, so it is given the code's own strings.
words() {
    local files=(src/plan/expression.c)
    case $1 in
    png | inflate | npy) files=(src/image/codec/{png_chunks,npy,npy_members}.c) ;;
    netpbm | jpeg | tiff | stream) files=(src/image/codec/{png_chunks,netpbm_read,jpeg_markers,metadata}.c) ;;
    ptx | binary) files=(src/{ptx,analysis}/*.c src/device/cpu/{decode*,scalar*}.c) ;;
    source) files=(src/compile/{lexer,sources,directive_trace,host_code/{macros,declarations}}.c) ;;
    capture) files=(src/capture/manifest.c src/image/format.c) ;;
    arguments) files+=(src/cli/option{s,_values}.c src/plan/plan_arguments.c src/image/format.c) ;;
    esac
    grep -hv '^#include' "${files[@]}" | grep -o '"[^"]*"' | grep -oE '[-[:alnum:]_.]{2,40}' |
        sort -u | sed 's/.*/"&"/'
}

fuzz() {
    local target=$1 corpus=$out/corpus/$1 log=$out/$1.log status=0
    mkdir -p "$corpus" "$out/findings"
    [[ $target != ptx ]] || add_compiled_seeds "$corpus"
    words "$target" >"$out/$target.dict"
    FUZZ_TARGET=$target FUZZ_CORPUS=$corpus UBSAN_OPTIONS=print_stacktrace=1 "$out/fuzzer" \
        -max_total_time="${FUZZ_SECONDS:-300}" -max_len="${longest[$target]}" -timeout=10 \
        -rss_limit_mb=2048 -malloc_limit_mb=512 -artifact_prefix="$out/findings/$target-" \
        -dict="$out/$target.dict" "$corpus" &>"$log" || status=$?
    if ((status)); then
        grep -vE '^#[0-9]+\s' "$log" | tail -n 60
        echo "$target: FAILED; repeat it with FUZZ_TARGET=$target $out/fuzzer FILE"
    else
        echo "$target: $(grep '^Done' "$log")"
    fi
    return "$status"
}

for target in "${targets[@]}"; do
    [[ -v longest[$target] ]] || fail "there is no target '$target'" "name some of: ${!longest[*]}"
done
mkdir -p "$out"
check_tools
make -s -j"$(nproc)" BUILD="$out" CC="$clang" "$out/fuzzer" \
    CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

failed=0
for target in "${targets[@]}"; do
    fuzz "$target" || failed=1
done
exit "$failed"
