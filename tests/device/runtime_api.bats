#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets output and stderr
# The Runtime API, one program for each family of calls. The results that they expect are a
# card's, from tests/programs/record.sh.

load ../helpers

PROGRAMS=$ROOT/tests/programs/runtime

# behaves NAME [ARGUMENT...]: each makes mistakes on purpose, and so exits with 4.
behaves() {
    needs_compiler
    exits 4 exec "$PROGRAMS/$1.cu" "${@:2}"
    # With the headers of CUDA 12, a launch's bad shape has another code.
    diff -u "$PROGRAMS/$1.expected" - <<<"${output//): cudaErrorInvalidConfiguration/): cudaErrorInvalidValue}"
}

@test "devices, their properties and limits, and a reset" {
    behaves devices
}

@test "the last error is each thread's, and a fault stays" {
    behaves errors
}

@test "memory is allocated, set and freed, on the device and pinned" {
    behaves memory
    says 'cudaMalloc failed with cudaErrorInvalidValue: the place for the new pointer is NULL' \
        'the extent is 5 rows high, and a slice has 4'
}

@test "managed memory and variables are the host's and the device's" {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "managed memory is tested on the CPU device"
    behaves managed
}

@test "bytes, rows and slices are copied" {
    behaves copies
    says '7 is no direction of a copy' 'neither dstArray nor dstPtr is set'
}

@test "variables are copied to and from by their symbols" {
    behaves symbols
    says "8 bytes at offset 8 do not fit in 'weights', which has 12" 'not its address' \
        'the direction is cudaMemcpyDeviceToHost, but the destination is a variable'
}

@test "kernels are launched in every way, from several files, and tell their attributes" {
    behaves launches "$PROGRAMS/launches/other.cu"
}

@test "streams and events keep their order, with either kind of default stream" {
    behaves streams
    behaves streams -D CUDA_API_PER_THREAD_DEFAULT_STREAM
}

@test "graphs are captured, built, changed and launched" {
    behaves graphs
}

@test "arrays are made, and copied to and from" {
    behaves arrays
    says 'a texel has 1, 2 or 4 channels, not 3' \
        '42 bytes, from byte 0 of row 0, do not fit in an array of 5 x 4 texels of 2 bytes'
}

@test "texture and surface objects are made, used and described" {
    behaves objects
    says 'the filter is cudaFilterModeLinear, but the texels are 8-bit integers' \
        'takes integers of 8 or 16 bits, and these have 32'
}

@test "references are bound, and have the fields that they had at the launch" {
    behaves references
    says "texture 'line' is not bound" "starts 8 bytes past a texture's alignment"
}

@test "the calls and fields that CUDA took out are there" {
    behaves removed
}

@test "a launch is made in the steps that CUDA 10.1 took out" {
    needs_compiler
    cat >steps.cu <<'END'
#include "expect.h"
__global__ void add(char small, long long large, int *result) { *result = small + large + blockDim.x; }
int main() {
    int *out;
    cudaMalloc(&out, sizeof *out);
    OK(cudaConfigureCall(1, 3));
    OK(cudaSetupArgument((char)20, 0));
    OK(cudaSetupArgument(100LL, 8));
    OK(cudaSetupArgument(out, 16));
    OK(cudaLaunch(add));
    IS(123, at(out));
    GIVES(cudaErrorMissingConfiguration, cudaLaunch(add));
    return finish();
}
END
    exits 4 exec steps.cu -I "$PROGRAMS"
    prints 'at(out) = 123'
}

@test "a call that is not there fails, and is named once" {
    needs_compiler
    cat >window.cu <<'END'
#include <cstdio>
extern "C" cudaError_t cudaGLRegisterBufferObject(unsigned);
int main() {
    puts(cudaGetErrorName(cudaGLRegisterBufferObject(1)));
    puts(cudaGetErrorName(cudaGLRegisterBufferObject(2)));
}
END
    exits 4 exec window.cu
    prints_exactly cudaErrorNotSupported cudaErrorNotSupported
    says 'window.cu:4: cudaGLRegisterBufferObject' OpenGL
    never_says window.cu:5
}

@test "there is a libcudart with the ABI of CUDA 12, and one with that of 13" {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "managed memory is tested on the CPU device"
    local cuda=${BUILD:-$ROOT/build}/cuda
    for major in 12 13; do
        # The linker would otherwise take a real libcuda from LD_LIBRARY_PATH.
        ${CC:-cc} -D MAJOR=$major "$PROGRAMS/releases.c" "$cuda/libcudart.so.$major" -Wl,-rpath-link,"$cuda" -o program
        exits 0 exec -- ./program
        prints_exactly "CUDA $major, unified 1, opt-in right, ends 0 -1, on device 0"
    done
}
