#!/usr/bin/env bats
# Each case must give what an H100 gave; tests/conformance has the kernels and the recordings.

load ../helpers
load ../conformance/cases

@test "conforms: integers" { check_case integers; }
@test "conforms: logic" { check_case logic; }
@test "conforms: simd" { check_case simd; }
@test "conforms: video" { check_case video; }
@test "conforms: singles" { check_case singles; }
@test "conforms: doubles" { check_case doubles; }
@test "conforms: halves" { check_case halves; }
@test "conforms: conversions" { check_case conversions; }
@test "conforms: approximate" { check_case approximate; }
@test "conforms: library" { check_case library; }
@test "conforms: spaces" { check_case spaces; }
@test "conforms: control" { check_case control; }
@test "conforms: warps" { check_case warps; }
@test "conforms: atomics" { check_case atomics; }
@test "conforms: indices" { check_case indices; }
@test "conforms: formats" { check_case formats; }
@test "conforms: samplers-1d" { check_case samplers-1d; }
@test "conforms: samplers-2d" { check_case samplers-2d; }
@test "conforms: samplers-pitch" { check_case samplers-pitch; }
@test "conforms: samplers-bytes" { check_case samplers-bytes; }
@test "conforms: samplers-3d" { check_case samplers-3d; }
@test "conforms: samplers-a1d" { check_case samplers-a1d; }
@test "conforms: samplers-a2d" { check_case samplers-a2d; }
@test "conforms: samplers-gather" { check_case samplers-gather; }
@test "conforms: texels-linear" { check_case texels-linear; }
@test "conforms: texels-pitch" { check_case texels-pitch; }
@test "conforms: texels-array" { check_case texels-array; }
@test "conforms: filtered" { check_case filtered; }
@test "conforms: weights" { check_case weights; }
@test "conforms: long_ramps" { check_case long_ramps; }
@test "conforms: surface_reads" { check_case surface_reads; }
@test "conforms: surface_writes" { check_case surface_writes; }
@test "conforms: references" { check_case references; }

@test "every case has a test" {
    equal "$(sed -n 's/^@test "conforms: .* check_case \(.*\); }$/\1/p' "$BATS_TEST_FILENAME")" \
        "$(printf '%s\n' "${CASES[@]}")"
}

@test "agree passes one ulp only in a bounded row" {
    local recorded=$CONFORMANCE/recorded/singles
    gzip -dc "$recorded.npy.gz" >changed.npy
    # The last row is spare, and all zeroes.
    printf '\1' | dd of=changed.npy bs=1 seek=$(($(wc -c <changed.npy) - 8)) conv=notrunc status=none
    run -1 agree /dev/null "$recorded.txt.gz" "$recorded.npy.gz" changed.npy
    prints 'column 319' 'expected 0, got 1'
    run -0 agree <(echo 'f32 1 0 unnamed') "$recorded.txt.gz" "$recorded.npy.gz" changed.npy
    run -1 agree <(echo 'f32 0 1e-46 unnamed') "$recorded.txt.gz" "$recorded.npy.gz" changed.npy
}
