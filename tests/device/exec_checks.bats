#!/usr/bin/env bats
# The checker of calls: each mistake is told by its line, and its mended twin is right and silent.
# With no GPU, every case also goes the GPU's way, through a stand-in for NVIDIA's driver.
# shellcheck disable=SC2030,SC2031 # the functions run inside their tests

load ../helpers

CHECKS=$ROOT/tests/programs/checks
PROGRAMS=$ROOT/ptx/programs

# each_way COMMAND...
each_way() {
    needs_compiler
    "$@"
    [[ $PTXRUN_DEVICE == gpu ]] ||
        PTXRUN_DEVICE=gpu PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/stand_in_card.so "$@"
}

# line_of FILE TEXT: the place of the first statement that has the text, or follows it as a comment.
line_of() {
    awk -v text="$2" 'index($0 " ", text) { found = 1 }
        found && !/^ *\/\// { print FILENAME ":" FNR; exit }' "$1"
}

runs_case() {
    local code=$1 name=$2 version=$3
    exits "$code" exec "${SOURCE:-$CHECKS/runtime.cu}" --log log.jsonl -- "$name" "$version" ramp.ptx
}

is_fine() {
    runs_case 0 "$1" right
    says_nothing
    prints_exactly equal
}

# The first thing told is of that kind, at the marked line, with each text.
tells() {
    local name=$1 kind=$2 code=$3
    shift 3
    is_fine "$name"
    runs_case "$code" "$name" wrong
    contains "$(head -1 log.jsonl)" "\"kind\":\"$kind\"" "$@" \
        "\"place\":\"$(line_of "${SOURCE:-$CHECKS/runtime.cu}" "told $name ")\""
}

needs_plain_memory() {
    [[ ${CXX:-} != *-fsanitize* ]] || skip "a sanitizer has its own heap, and its own way to fault"
}

told() { each_way tells "$@"; }

@test "a launch that fails unnoticed" {
    told large_block call-failed 4 '3150 threads, and the limit is 1024'
    told swapped_with_block call-failed 4 'seem swapped'
    told empty_grid call-failed 4 'no side may be 0'
}

@test "a grid that does not cover its output" {
    told rounded_down grid 4 'x from 3072 to 3149' 'a grid of 13 covers it'
    told axes_swapped grid 4 'cover 48x80 of 70x45' 'x and y are swapped' '5x3'
    told gap_between_kernels grid 4 "'add_twice' reads"
    told tiles_with_halos grid 4 'the last tiles' 'a grid of 5x4'
    told tail_of_a_sum grid 4 'never reads x from 3072 to 3149'
    told block_with_no_y grid 4 "the block's y is 1"
}

@test "a grid that leaves part of managed memory out" {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "managed memory is tested on the CPU device"
    told managed_rounded_down grid 4 'x from 3072 to 3149'
}

@test "a size in elements" {
    told short_allocation call-failed 4 '12600 bytes do not fit' 'factor of 4'
    for name in output upload fetch memset width symbol; do
        told "short_$name" size 4 "short by the element's size, 4"
    done
    told short_binding size 4 "short by the texel's size, 4"
}

@test "the size of a pointer, for that of its bins" {
    needs_compiler
    echo '__global__ void count(const unsigned char *in, int *bins) { atomicAdd(bins + in[threadIdx.x], 1); }
        int main() { unsigned char *in; int *bins, back[256]; cudaMalloc(&in, 64); cudaMalloc(&bins, sizeof back);
            cudaMemset(in, 3, 64); cudaMemset(bins, 0, sizeof WHAT);
            count<<<1, 64>>>(in, bins); cudaMemcpy(back, bins, sizeof back, cudaMemcpyDeviceToHost); }' >bins.cu
    exits 0 exec bins.cu -D WHAT=bins
    says 'bins.cu:3: cudaMemset fills only 8 bytes'
    exits 0 exec bins.cu -D WHAT=back
    says_nothing
}

@test "a wrong pitch" {
    told width_for_pitch pitch 4 '280 bytes apart' 'its pitch is 512'
    told width_for_output_pitch pitch 4 '280 bytes apart' 'its pitch is 512'
    told flat_copy_of_rows pitch 4 'use a 2D copy'
    told pitch_in_bytes pitch 4 '512 elements apart'
    # A card takes this one, and the CPU device does not.
    is_fine short_pitch
    runs_case 4 short_pitch wrong
    says 'the pitch is 128 bytes, and a row of 70 texels has 280'
    told unaligned call-failed 4 '280 bytes, and must be a multiple of 32'
}

@test "the wrong kind of pointer" {
    told host_pointer pointer 4 "parameter 'in' is a pointer to the host's own memory"
    told pointer_address pointer 4 "the address of the host's pointer to"
    told symbol_as_pointer call-failed 4 "variable 'weights'" cudaMemcpyToSymbol
}

@test "a device pointer on the host" {
    needs_plain_memory
    told device_pointer_on_host pointer 139 "the host uses a device pointer, to 'out'"
}

@test "the size of the host's block tells a mistake from a part that is meant" {
    needs_plain_memory
    each_way overruns short_host 'the host allocated about'
    each_way is_fine first_quarter
}

# What becomes of the program then is not defined.
overruns() {
    is_fine "$1"
    run --separate-stderr ptxrun exec "$CHECKS/runtime.cu" -- "$1" wrong
    ((status != 0))
    says "$(line_of "$CHECKS/runtime.cu" "told $1 ")" "$2"
}

@test "a copy that overruns the host's memory" {
    each_way overruns fetch_to_pointer 'the address of a pointer'
}

@test "a copy the wrong way, and a result that is lost" {
    told wrong_kind call-failed 4 'cudaMemcpyDeviceToHost'
    told upload_reversed direction 4 'before anything has written it'
    told overwritten never-read 4 'is never read'
    told never_fetched never-read 0 '"severity":"warning"' 'never read'
    told never_fetched_then_assert never-read 134 'never read'
    told input_fetched never-read 4 "fetches what 'twice' read"
    told never_uploaded never-written 0 'nothing has written'
}

@test "a texture that disagrees with its fetch" {
    told unbound texture 4 "'plane' is bound to nothing" cudaBindTexture
    told linear_as_2d texture 4 'only tex1Dfetch'
    told read_mode read-mode 4 cudaReadModeNormalizedFloat
    told narrow_texel texture 4 'used as r8' 'format r16'
    told normalized texture 4 'as if in texels'
    told unzeroed descriptor 4 'zero the'
}

@test "a use after a free" {
    told destroyed handle 4 cudaCreateTextureObject cudaDestroyTextureObject
    told freed_array texture 4 cudaMallocArray cudaFreeArray
    told freed pointer 4 cudaMalloc cudaFree
    told freed_twice call-failed 4 'freed it'
}

@test "too little dynamic shared memory" {
    told no_shared shared 4 'none is asked for' 'third argument'
    told shared_in_elements shared 4 'at least 1024 bytes' '256 are asked for'
}

@test "a result that is not waited for" {
    told copy_not_awaited missing-wait 4 cudaMemcpyAsync cudaStreamSynchronize
    told launch_not_awaited missing-wait 4 'the launch' cudaDeviceSynchronize
    told source_changed missing-wait 4 'may still be reading it'
    told written_too_soon missing-wait 4 'Bad address'
}

@test "what only looks like a mistake is not told" {
    for name in probes optional_pointer grid_stride chunks_backwards chunks_in_streams warm_up \
        chunks_with_previews packed_in_pitched table_of_pointers; do
        each_way is_fine "$name"
    done
}

@test "the Driver API's own mistakes" {
    SOURCE=$CHECKS/driver.c
    exits 0 compile "$CHECKS/ramp.cu" -o ramp.ptx
    told no_context call-failed 4 cuCtxSetCurrent
    told mangled call-failed 4 _Z5plainPf 'extern \"C\"'
    told misspelt call-failed 4 "found none named 'rump'"
    told short_buffer parameters 4 'have 12 bytes' 'takes 16' 'float step at byte 12'
    told narrow_pointer parameters 4 'float *out at byte 0' 'given (4 bytes at byte 0'
    needs_compiler
    run --separate-stderr ptxrun exec "$SOURCE" -- no_ampersand wrong ramp.ptx
    ((status != 0))
    says 'entry 0 of the parameters is a device pointer itself'
}

copy_ppm() {
    local source=$PROGRAMS/copy_ppm.c picture=$ROOT/images/stripes.ppm
    exits 0 compile "$ROOT/ptx/examples/old_copy.cu" -o old_copy.ptx
    exits 4 exec "$source" -- old_copy.ptx "$picture" out.ppm
    says "$(line_of "$source" cuLaunchGrid)" "$(line_of "$source" cuTexRefSetAddress)" \
        'cuTexRefSetFormat(reference, CU_AD_FORMAT_UNSIGNED_INT8, 4)' CU_TRSF_READ_AS_INTEGER \
        'x from 1024 to 1499' 'a grid of 3'
    run ! cmp -s "$picture" out.ppm
    exits 0 exec "$source" -D MENDED -- old_copy.ptx "$picture" out.ppm
    says_nothing
    cmp "$picture" out.ppm
}

@test "A: a copy with no format, no flag and a grid rounded down" { each_way copy_ppm; }

fill_surface() {
    local source=$PROGRAMS/fill_surface.cu
    # Where the copy is made, it overwrites the stack.
    run --separate-stderr ptxrun exec "$source"
    [[ $status == 4 || $status == 139 ]]
    says "$(line_of "$source" 'sheet, x, y')" 'x is in bytes' \
        "$(line_of "$source" '100, 0,')" 'is 1D' \
        "$(line_of "$source" '(&values')" 'the address of a pointer'
    exits 0 exec "$source" -D MENDED
    says_nothing
    equal "$(tr ' ' '\n' <<<"$output" | uniq -c | xargs)" '100 100'
}

@test "B: a surface in elements, an array of one row, and a pointer's address" { each_way fill_surface; }

print_texture() {
    local source=$PROGRAMS/print_texture.cu
    for _ in first cached; do
        exits 4 exec "$source"
        says "$(line_of "$source" 'x %d')" 'expects int'
    done
    exits 0 exec "$source" -D MENDED
    says_nothing
    equal "$(sort <<<"$output")" "$(awk 'BEGIN { for (x = 0; x < 3; x++) for (y = 0; y < 3; y++)
        printf "x %d, y %d: %d, then %d\n", x, y, 3 * y + x + 1, x < 2 ? 3 * y + x + 2 : 0 }')"
}

@test "C: a printf of 64-bit indices as ints" { each_way print_texture; }

fill_volume() {
    local source=$PROGRAMS/fill_volume.cu
    exits 4 exec "$source"
    says "$(line_of "$source" '>>>(for_reading')" "$(line_of "$source" cudaCreateTextureObject)" \
        'is a texture object' 'a surface object is needed'
    exits 0 exec "$source" -D MENDED
    says_nothing
    prints_exactly '1000 of 1000 voxels are right'
}

@test "D: a texture's handle for a surface" { each_way fill_volume; }

read_array() {
    local source=$PROGRAMS/read_array.cu
    exits 4 exec "$source"
    says "$(line_of "$source" 'cudaMemcpy(back')" "$(line_of "$source" '(const int *)array')" \
        "$(line_of "$source" cudaMallocArray)" 'the source is an array' "'texels' is an array"
    exits 0 exec "$source" -D MENDED
    says_nothing
    prints_exactly 'the host reads 7' 'the kernel reads 7'
}

@test "E: an array's handle for its memory" { each_way read_array; }

reported() {
    local source=$DATA/mistakes/$1.cu
    exits 4 exec "$source"
    says "$source:$2:" "$3"
    exits 0 exec "$source" -D FIXED
    says_nothing
    prints_exactly "$(sed -n 's|^// FIXED PRINTS: ||p' "$source")"
}

@test "mistakes from public reports" {
    needs_data mistakes
    each_way reported block-over-1024 26 '35x45 = 1575 threads'
    each_way reported channel-desc-mismatch 25 'channel descriptor'
    each_way reported grid-rounded-down 27 'a grid of 5x3'
    each_way reported memcpy-wrong-way 26 'never read'
    each_way reported width-passed-as-pitch 28 'its pitch is 512'
}

@test "a kernel with an intricate name runs, and the program has no child for it" {
    needs_compiler
    cat >nested.cu <<'END'
#include <signal.h>
#include <stdio.h>
template <class A, class B> struct Pair {};
template <int N> struct Nest { typedef Pair<typename Nest<N - 1>::Type, Nest<N - 1>> Type; };
template <> struct Nest<0> { typedef int Type; };
template <class T> __global__ void fill(int *out) { out[threadIdx.x] = 7; }
static volatile sig_atomic_t children;
int main() {
    int *out, back[4];
    cudaMalloc(&out, sizeof back);
    signal(SIGCHLD, [](int) { children = 1; });
    fill<Nest<16>::Type><<<1, 4>>>(out);
    cudaMemcpy(back, out, sizeof back, cudaMemcpyDeviceToHost);
    printf("%d, %d children\n", back[3], (int)children);
}
END
    run -0 timeout 60 ptxrun exec --only fill --capture cap nested.cu
    prints '7, 0 children'
    contains "$(ls cap)" 0001-fill
}

@test "a library's constructor may call in while another thread's calls are checked" {
    needs_compiler
    [[ ${CC:-} != *sanitize=thread* ]] || skip "ThreadSanitizer waits for the loader itself"
    echo 'extern void (*meanwhile)(void); __attribute__((constructor)) static void start(void) { meanwhile(); }' >plugin.c
    cat >program.cu <<'END'
#include <atomic>
#include <dlfcn.h>
#include <stdio.h>
#include <thread>
template <class T> __global__ void fill(T *out) { out[threadIdx.x] = 7; }
static int *out, back[4];
template <class T> void work() {
    cudaMalloc(&out, sizeof back);
    fill<<<1, 4>>>((T *)out);
    cudaMemcpy(back, out, sizeof back, cudaMemcpyDeviceToHost);
}
static std::atomic<int> stage;
// It holds the loader's lock until the other thread's calls are over.
static void meanwhile() {
    for (stage = 1; stage != 2;)
        std::this_thread::yield();
    cudaFree(out);
}
int main() {
    work<int>();
    std::thread other([] {
        while (!stage)
            std::this_thread::yield();
        work<unsigned>();
        stage = 2;
    });
    void **hook = (void **)dlsym(dlopen("./hook.so", RTLD_NOW | RTLD_GLOBAL), "meanwhile");
    *hook = (void *)meanwhile;
    bool is_loaded = dlopen("./plugin.so", RTLD_NOW);
    other.join();
    printf("%d %d\n", is_loaded, back[3]);
}
END
    echo 'void (*meanwhile)(void);' | cc -shared -fPIC -xc - -o hook.so
    cc -shared -fPIC plugin.c -o plugin.so
    PTXRUN_CPU=interpret run -0 timeout 60 ptxrun exec program.cu
    prints '1 7'
}
