#!/usr/bin/env bash
# Runs the unit tests, the command-line tests, and the device tests once for each device.
# Usage: tests/run.sh BUILD_FOLDER [PATTERN]; only suites whose name matches PATTERN run.
#
# PTXRUN_TEST_DATA is the folder that holds pngsuite/ and photos/; the default is ../shared.
# PTXRUN_TEST_DEVICES narrows the devices.
set -euo pipefail
cd "$(dirname "$0")/.."
BUILD=$(realpath "$1")
PTXRUN_TEST_DATA=$(realpath -m "${PTXRUN_TEST_DATA:-../shared}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export BUILD PTXRUN_TEST_DATA work PATH="$PATH:$PWD/.deps/root/usr/bin" PTXRUN_CACHE_DIR=$work/cache
export PTXRUN_WARM_DIR=$work/warm
unset PTXRUN_DEVICE PTXRUN_KEEP_WARM
# Background compiles would slow every suite. PTXRUN_CPU=compile runs them all on compiled code.
export PTXRUN_CPU=${PTXRUN_CPU:-interpret}
# The leak check can crash on what gcc 12's sanitizer guesses about a loaded library's TLS.
export ASAN_OPTIONS=suppressions=$PWD/tests/asan.supp:intercept_tls_get_addr=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
# A worker that has done its files is not failed by its exit code, so a race must end it at once.
export TSAN_OPTIONS=suppressions=$PWD/tests/tsan.supp:halt_on_error=1${TSAN_OPTIONS:+:$TSAN_OPTIONS}

# A program must be sanitized to load sanitized libraries. Its leaks and crashes are its own affair.
sanitizers=$(sed -n 's/^# //p' "$BUILD/found.mk" | { grep -oE -- '-f(no-)?sanitize[^ ]*' || true; } | paste -sd' ')
if [[ $sanitizers ]]; then
    printf 'const char *__%s_default_options(void) { return "handle_segv=0:%s"; }\n' asan detect_leaks=0 tsan '' |
        cc -x c -fPIC -c - -o "$work/options.o"
    export CC="cc $sanitizers -Wl,$work/options.o" CXX="c++ $sanitizers -Wl,$work/options.o"
fi

report=$("$BUILD/ptxrun" doctor --json || true)
export HAS_GPU=
[[ $report != *'"gpus":[{'* ]] || HAS_GPU=yes

suites() {
    local file device
    for file in tests/device/*.bats; do
        for device in ${PTXRUN_TEST_DEVICES:-gpu cpu}; do
            # A file for one device alone is named after it.
            [[ $file == */[cg]pu.bats && $file != */$device.bats ]] || echo "$file:$device"
        done
    done
    for file in tests/cli/*.bats tests/unit/*.c; do echo "$file:"; done
}

# Prints a suite's results in one piece. One that ends badly with no failed test has crashed.
run_suite() {
    local file=${1%:*} device=${1#*:} log=$work/${1//\//-}.tap status=0
    if [[ $file == *.bats ]]; then
        DEVICE=$device bats --tap "$file" >"$log" 2>&1 </dev/null || status=$?
    else
        CMOCKA_MESSAGE_OUTPUT=TAP "$BUILD/${file%.c}" >"$log" 2>&1 || status=$?
    fi
    [[ $status == 0 ]] || grep -q '^not ok' "$log" || echo "not ok - exit code $status" >>"$log"
    grep -qE '^(not )?ok' "$log" || echo 'not ok - no test ran' >>"$log"
    printf '%s\n%s\n' "== $file${device:+ on $device}" "$(grep -v '^1\.\.' "$log")"
}
export -f run_suite

# shellcheck disable=SC2016 # the inner shell expands it
suites | grep -E "${2:-.}" | xargs -P "$(nproc)" -n 1 bash -c 'run_suite "$1"' -

# cmocka reports a skipped test as "not ok ... # SKIP".
cat "$work"/*.tap | awk '
    /^(not )?ok/ && tolower($0) ~ /# skip/ { skipped++; next }
    /^ok/ { passed++ }
    /^not ok/ { failed++; print }
    END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed > 0 }'
