# What every bats file loads. Each test starts in an empty folder of its own.
# shellcheck disable=SC2034,SC2154 # bats sets status, output and stderr; the tests use the rest

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
KERNELS=$ROOT/tests/kernels
DATA=${PTXRUN_TEST_DATA:-$ROOT/../shared}
PATH=${BUILD:-$ROOT/build}:${BUILD:-$ROOT/build}/tests/tools:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    [[ $BATS_TEST_DIRNAME == */device ]] || return 0
    export PTXRUN_DEVICE=${DEVICE:-gpu}
    [[ $PTXRUN_DEVICE != gpu || -n ${HAS_GPU:-} ]] || skip "there is no GPU"
}

needs_data() {
    [[ -d $DATA/$1 ]] || skip "$DATA/$1 is missing; set PTXRUN_TEST_DATA"
}

needs_command() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

needs_compiler() {
    local compiler=${CXX:-c++}
    needs_command "${compiler%% *}"
}

# exits CODE ARGUMENTS...: runs ptxrun, leaving $output and $stderr.
exits() {
    local code=$1
    shift
    run --separate-stderr ptxrun "$@"
    [[ $status == "$code" ]] && return
    printf 'ptxrun %s\nexited with %s, not %s\n%s\n%s\n' "$*" "$status" "$code" "$output" "$stderr"
    return 1
}

contains() {
    local text=$1 part
    shift
    for part; do
        [[ $text == *"$part"* ]] && continue
        printf 'expected "%s" in:\n%s\n' "$part" "$text"
        return 1
    done
}

lacks() {
    [[ $1 != *"$2"* ]] && return
    printf 'did not expect "%s" in:\n%s\n' "$2" "$1"
    return 1
}

equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected:\n%s\ngot:\n%s\n' "$2" "$1"
    return 1
}

# What the last ptxrun put on standard error, and on standard output.
says() { contains "$stderr" "$@"; }
says_nothing() { equal "$stderr" ''; }
never_says() { lacks "$stderr" "$1"; }
prints() { contains "$output" "$@"; }
prints_exactly() { equal "$output" "$(printf '%s\n' "$@")"; }

# chose SUBJECT TEXT...: the line of --explain about SUBJECT has each TEXT.
chose() {
    local line
    line=$(grep -E "^  $1 " <<<"$output" | tr -s ' ')
    shift
    contains "${line:-$output}" "$@"
}

# holds FILE ROW...: the PNG has exactly these samples.
holds() {
    local file=$1
    shift
    equal "$(pngtool dump "$file")" "$(printf '%s\n' "$@")"
}

# kernel FILE: writes standard input to FILE, with X, Y and I as the thread's usual indices.
kernel() {
    sed -e 's/\bX\b/int(blockIdx.x * blockDim.x + threadIdx.x)/g' \
        -e 's/\bI\b/int(blockIdx.x * blockDim.x + threadIdx.x)/g' \
        -e 's/\bY\b/int(blockIdx.y * blockDim.y + threadIdx.y)/g' >"$1"
}

# npy FILE DTYPE ROWS COLUMNS BYTES: writes an array whose BYTES are spelt as for printf's %b.
npy() {
    printf '\x93NUMPY\1\0\x76\0%-117s\n%b' "{'descr': '<$2', 'fortran_order': False, 'shape': ($3, $4), }" "$5" >"$1"
}

# needs_filter NAME: an ffmpeg with that filter, which can run under exec.
needs_filter() {
    needs_command ffmpeg
    [[ ${CXX:-} != *-fsanitize* ]] || skip "ffmpeg cannot load sanitized libraries"
    ffmpeg -hide_banner -filters | grep -w "$1" >/dev/null || skip "this ffmpeg has no $1"
}

# needs_library jpeg|tiff
needs_library() {
    [[ $(ptxrun doctor --json) != *"\"$1\":null"* ]] || skip "this build has no $1 library"
}

# needs_python MODULES: sets PYTHON to one that has them, separated by commas.
needs_python() {
    for PYTHON in /usr/bin/python3 python3; do
        if "$PYTHON" -c "import importlib.util as u; assert all(map(u.find_spec, '$1'.split(',')))" 2>/dev/null; then return; fi
    done
    skip "Python lacks one of $1"
}
