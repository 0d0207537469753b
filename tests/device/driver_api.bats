#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets output and stderr
# The Driver API, one program for each family of calls. The results that they expect are a
# card's, from tests/programs/record.sh.

load ../helpers

PROGRAMS=$ROOT/tests/programs/driver

# behaves NAME: each makes mistakes on purpose, and so exits with 4.
behaves() {
    needs_compiler
    cp "$PROGRAMS/kernels.ptx" .
    exits 4 exec "$PROGRAMS/$1.c" -lcuda
    diff -u "$PROGRAMS/$1.expected" - <<<"$output"
}

# on_cpu CODE [ARGUMENT...]: runs standard input as the body of main, on the CPU device alone.
on_cpu() {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "this is the CPU device's own behaviour"
    needs_compiler
    cp "$PROGRAMS/kernels.ptx" .
    printf '#include "expect.h"\nint main(void) {\nstart();\n%s\nreturn finish();\n}\n' "$(cat)" >program.c
    exits "$1" exec -I "$PROGRAMS" program.c -lcuda "${@:2}"
    lacks "$output" WRONG
}

@test "the driver starts, and contexts are stacked, shared and ended" {
    behaves contexts
}

@test "modules and libraries are loaded and linked, and tell what is in them" {
    behaves modules
    says 'is not PTX, a cubin or a fatbin' '%nothing'
}

@test "kernels are launched in every way, the old one too" {
    behaves launches
}

@test "a fault shows at the next wait and stays, and the host cannot read the device's memory" {
    behaves faults
}

@test "memory is allocated, pinned, pooled and mapped" {
    behaves memory
}

@test "managed memory is the host's and the device's, and takes advice" {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "managed memory is tested on the CPU device"
    behaves managed
}

@test "lines, rectangles and boxes are copied and filled, in arrays too" {
    behaves copies
}

@test "references read as their settings say, and not as their types do" {
    behaves references
}

@test "texture and surface objects are made over every kind of memory" {
    behaves objects
}

@test "work keeps its order behind a host function that waits for the program" {
    behaves streams
}

@test "graphs are built, captured, updated and launched" {
    behaves graphs
}

@test "what the CPU device lacks is refused by name" {
    on_cpu 4 <<'END'
CUarray array;
CUDA_ARRAY_DESCRIPTOR video = {4, 4, CU_AD_FORMAT_NV12, 3};
CUlaunchAttribute pairs = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
CUlaunchConfig config = {2, 1, 1, 1, 1, 1, 0, NULL, &pairs, 1};
FAILS(NOT_SUPPORTED, cuArrayCreate(&array, &video));
FAILS(NOT_SUPPORTED, cuLaunchKernelEx(&config, function_in(load_kernels(), "greet"), NULL, NULL));
END
    says 'video formats of texels' 'no clusters of blocks'
}

@test "a stale handle matches nothing, even once its place is used again" {
    on_cpu 4 <<'END'
CUstream stale, fresh;
CUmodule module = load_kernels();
CUfunction function = function_in(module, "greet");
MUST(cuStreamCreate(&stale, 0));
MUST(cuStreamDestroy(stale));
MUST(cuStreamCreate(&fresh, 0));
FAILS(INVALID_HANDLE, cuStreamSynchronize(stale));
FAILS(INVALID_HANDLE, cuEventRecord((CUevent)fresh, fresh));
MUST(cuModuleUnload(module));
FAILS(INVALID_HANDLE, launch(function, 1, fresh, NULL));
END
    prints 'launch(function, 1, fresh, NULL): CUDA_ERROR_INVALID_HANDLE'
}

@test "what a kernel prints is not lost for want of a wait, and that is told" {
    on_cpu 0 <<<'MUST(launch(function_in(load_kernels(), "greet"), 1, NULL, NULL));'
    prints_exactly kernel
    says 'without waiting for a kernel that prints'
}

@test "a kernel that never ends times out" {
    on_cpu 4 --timeout 0.2 <<'END'
CUmodule module;
MUST(cuModuleLoadData(&module, ".version 7.8\n.target sm_52\n.address_size 64\n.entry spin() { top: bra top; }"));
OK(launch(function_in(module, "spin"), 1, NULL, NULL));
FAILS(LAUNCH_TIMEOUT, cuCtxSynchronize());
END
    says "'spin' was still running after 0.2 s"
}

@test "a cubin that the program makes with NVRTC runs" {
    needs_compiler
    exits 0 exec "$PROGRAMS/compiles.c" -lcuda
    diff -u "$PROGRAMS/compiles.expected" - <<<"$output"
    says_nothing
}

@test "any other cubin is refused, with the remedy" {
    ptxrun compile sobel --arch sm_90 -o kernels.cubin
    on_cpu 4 <<<'CUmodule module; FAILS(NO_BINARY_FOR_GPU, cuModuleLoad(&module, "kernels.cubin"));'
    says 'kernels.cubin holds machine code and no PTX' 'nvcc -ptx'
}

@test "PTX from before .address_size has the host's addresses" {
    on_cpu 0 <<'END'
CUmodule module;
CUdeviceptr out = counting(1);
MUST(cuModuleLoadData(&module, ".version 1.4\n.target sm_10\n.entry old(.param .u64 out) {"
    ".reg .u64 %a; ld.param.u64 %a, [out]; st.global.u32 [%a], 7; exit; }"));
MUST(launch(function_in(module, "old"), 1, NULL, WITH(&out)));
IS(7, integer_at(out, 0));
END
    prints_exactly 'integer_at(out, 0) = 7'
}
