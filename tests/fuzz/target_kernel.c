// PTX and binaries, as far as they go without being run: facts, signatures, plans and decoding.
#include "fuzz.h"

#include "base/checked.h"
#include "device/cpu/code.h"
#include "kernel/binary.h"
#include "kernel/debug_facts.h"
#include "run/plan.h"

#include <string.h>

enum { MAX_KERNELS = 3, DEVICE_MEMORY = 1 << 20 };

static const char *any_source(void *context, const char *path) {
    (void)context, (void)path;
    return "// ptxrun: --block 8,8\n__global__ void a();\n\n// ptxrun: --arg n=1\nvoid b();\n";
}

static void read_debug_facts(Arena *arena, Program *program, Error *err) {
    Facts facts = {0};
    Text written = {.arena = arena};
    debug_facts_gather(arena, &program->module, any_source, NULL, &facts);
    facts_write(&facts, &written);
    fuzz_outcome(facts_read(arena, program->name, text_string(&written), &program->facts, err),
                 err);
}

static bool plan(Arena *arena, const Signature *signature, const LaunchOptions *options,
                 size_t input_count, Error *err) {
    static const Input image = {.label = "in.png",
                                .image = {.extent = {37, 21, 1}, .format = {SAMPLE_U8, 4}},
                                .is_positional = true};
    Notes notes = {.arena = arena};
    PlanRequest request = {.signature = signature,
                           .options = options,
                           .inputs = &image,
                           .input_count = input_count,
                           .pixel_limit = 1 << 20,
                           .notes = &notes};
    Plan made;
    return fuzz_outcome(plan_make(arena, &request, &made, err), err);
}

// First with an image and no options, and then with what a user would add when asked.
static void plan_somehow(Arena *arena, const Signature *signature, Error *err) {
    LaunchOptions options = {0};
    if (plan(arena, signature, &options, 1, err))
        return;
    VEC_EACH (slot, &signature->slots)
        if (slot->kind == SLOT_VALUE && slot->parameter >= 0)
            VEC_ADD(arena, &options.arguments, (Argument){.target = slot->name, .value = "21"});
    if (plan(arena, signature, &options, 1, err))
        return;
    options.size = "21x21";
    plan(arena, signature, &options, 0, err);
}

static void decode(const Program *program, const PtxFunction *kernel, Error *err) {
    Device *device;
    Module *module = NULL;
    const Code *code;
    PROMISE(device_open((DeviceChoice){.kind = DEVICE_CPU}, NULL, &device, err));
    device->limits.memory = DEVICE_MEMORY;
    fuzz_outcome(
        module_load(device, program, &module, err) && code_decode(module, kernel, &code, err), err);
    module_free(device, &module);
    device_close(&device);
}

static void explore_kernel(Arena *arena, const Program *program, Kernel kernel, Error *err) {
    Signature signature;
    Kernel found;
    fuzz_outcome(program_find_kernel(arena, program, kernel.name.name, &found, err), err);
    if (!fuzz_outcome(signature_build(arena, program, kernel, &signature, err), err))
        return;
    VEC_EACH (slot, &signature.slots)
        PROMISE(slot_describe_use(arena, &signature, slot));
    plan_somehow(arena, &signature, err);
    decode(program, kernel.function, err);
}

static bool explore(Arena *arena, Program *program, Error *err) {
    if (!program_parse(arena, program, err))
        return false;
    if (ptx_find_section(&program->module, ".debug_info"))
        read_debug_facts(arena, program, err);
    Kernels kernels = program_kernels(arena, program);
    for (size_t i = 0; i < MIN(kernels.count, MAX_KERNELS); i++)
        explore_kernel(arena, program, kernels.items[i], err);
    return true;
}

static bool run_ptx(Arena *arena, Bytes input, Error *err) {
    return explore(arena, &(Program){.name = "fuzz.ptx", .ptx = fuzz_string(arena, input)}, err);
}

static bool run_binary(Arena *arena, Bytes input, Error *err) {
    if (!binary_is(input))
        return FAIL(err, STATUS_COMPILE, "not a binary");
    return explore(arena, &(Program){.name = "fuzz.cubin", .binary = input}, err);
}

// A fatbin of one entry.
static Bytes fatbin_of(Arena *arena, uint64_t kind, uint64_t flags, Bytes data, size_t unpacked) {
    const uint64_t headers[] = {0x00100001ba55ed50,
                                64 + data.size,
                                (uint64_t)64 << 32 | kind,
                                data.size,
                                data.size,
                                (uint64_t)90 << 32,
                                0,
                                flags,
                                0,
                                unpacked};
    Text file = {.arena = arena};
    text_append(&file, headers, sizeof headers);
    text_append(&file, data.data, data.size);
    return text_bytes(&file);
}

#define SMALL_PTX ".version 7.8\n.target sm_75\n.address_size 64\n.entry k() { ret; }\n"

static void make_fatbins(Arena *arena, Samples *seeds) {
    // The same 64 bytes: plain, as LZ4's literals, and as a raw block of Zstandard.
    static const char plain[] = SMALL_PTX, lz4[] = "\xf0\x31" SMALL_PTX,
                      zstd[] = "\x28\xb5\x2f\xfd\x20\x40\x01\x02\x00" SMALL_PTX;
    _Static_assert(sizeof plain == 64 + 1, "the packed forms state this length");
    if (seeds->count) {
        Bytes wrapped = fatbin_of(arena, 2, 0, seeds->items[0], 0);
        VEC_ADD(arena, seeds, wrapped);
    }
    VEC_ADD(arena, seeds, fatbin_of(arena, 1, 0, (Bytes){(const uint8_t *)plain, 64}, 0));
    VEC_ADD(arena, seeds, fatbin_of(arena, 1, 0x2000, (Bytes){(const uint8_t *)lz4, 66}, 64));
    VEC_ADD(arena, seeds, fatbin_of(arena, 1, 0x8000, (Bytes){(const uint8_t *)zstd, 73}, 64));
}

const FuzzTarget ptx_target = {"ptx", run_ptx, "ptx/*.ptx", NULL};
const FuzzTarget binary_target = {"binary", run_binary, NULL, make_fatbins};
