#!/usr/bin/env bats

load ../helpers

@test "16384x16384 comes back, through both bindings" {
    [[ -n ${PTXRUN_TEST_LARGE:-} ]] || skip "it takes 10 GB of memory; set PTXRUN_TEST_LARGE=1"
    pngtool make in.png 16384x16384 rgba8 ramp
    # shellcheck disable=SC2016 # the inner shell expands them
    printf '%s\n' texobj texref |
        xargs -P 2 -n 1 sh -c 'ptxrun copy in.png "$1.png" --via "$1" && pngtool same in.png "$1.png"' -
}
