// When a kernel is compiled. Each step is taken only once the interpreter has spent several times
// what the step costs the launch, so short work pays nothing.
#include "compile/cpu_builder.h"
#include "device/cpu/native/loaded.h"
#include "device/cpu/native/native.h"

#include "base/checked.h"
#include "base/clock.h"
#include "device/cpu/native/source.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

// In processor seconds: before the cache is searched, with more for each byte of PTX that its key
// takes in; and before the compiler is started.
static const double BEFORE_LOOKING = 0.005, FOR_EACH_BYTE = 5e-8, BEFORE_BUILDING = 0.05;
// By the clock.
static const double BETWEEN_LOOKS = 0.01;

// A job is started again if it has died or had to wait for others, but not for ever.
enum { LOOKS_BETWEEN_STARTS = 25, MOST_LOOKS = 60000 };

struct Native {
    const Code *code;
    BlockShape shape; // of the launches that it serves
    Arena arena;      // until it is settled
    Builder builder;
    size_t ptx_size;
    DigestHex key;      // empty until the first look
    const char *source; // NULL until it is to be built
    Compilation compilation;
    void *library;
    Error problem;    // why it stays in the interpreter
    bool is_unsuited; // and that is the kernel's doing
    double spent;     // in the interpreter, before this launch
    double next_look;
    unsigned looks; // since it was worth building
};

static bool is_settled(const Native *native) {
    return native->library || native->problem.status != STATUS_OK;
}

// Of all that the source is made from, since writing it takes milliseconds. The constants have the
// variables' addresses.
static bool find_key(Native *native, const Module *module) {
    if (!builder_find(&native->arena, &native->builder, &native->problem))
        return false;
    const Code *code = native->code;
    const uint64_t numbers[] = {code->kernel->id, code->stack_size, native->shape.joins};
    Digest digest = digest_start();
    digest_add(&digest, module->program->ptx, native->ptx_size);
    digest_add(&digest, numbers, sizeof numbers);
    digest_add(&digest, native->shape.sides, sizeof native->shape.sides);
    VEC_EACH (constant, &code->constants)
        digest_add(&digest, (uint64_t[]){constant->reg, constant->value}, 2 * sizeof(uint64_t));
    native->key = builder_key(&native->builder, digest);
    return true;
}

static bool write_source(Native *native) {
    Arena scratch = arena_beside(&native->arena);
    const char *source, *refusal = source_write(&scratch, native->code, native->builder.lanes,
                                                native->shape, &source);
    native->source = refusal ? NULL : arena_strdup(&native->arena, source);
    native->is_unsuited = refusal;
    arena_free(&scratch);
    return refusal ? FAIL(&native->problem, STATUS_COMPILE, "%s", refusal)
                   : arena_check(&native->arena, &native->problem);
}

static void load(Native *native, const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL),
         *entry = library ? dlsym(library, NATIVE_ENTRY) : NULL;
    const Needs *needs = entry ? dlsym(library, NATIVE_NEEDS) : NULL;
    if (needs) {
        native->library = library;
        native->compilation.needs = *needs;
        memcpy(&native->compilation.run_warps, &entry, sizeof entry);
        return;
    }
    error_set(&native->problem, STATUS_SYSTEM, "%s" REMEDY "name a gcc or a clang with PTXRUN_CC",
              dlerror());
    if (library)
        dlclose(library);
}

static void advance(Native *native, const Module *module, bool may_build) {
    Arena scratch = arena_beside(&native->arena);
    const char *path = NULL;
    bool ok = (*native->key.text || find_key(native, module)) &&
              builder_collect(&scratch, &native->builder, native->key, &path, &native->problem);
    if (path)
        load(native, path);
    else if (ok && native->looks == MOST_LOOKS)
        error_set(&native->problem, STATUS_SYSTEM,
                  "%s has built nothing in ten minutes" REMEDY "name another with PTXRUN_CC",
                  native->builder.compiler);
    else if (ok && may_build && native->looks++ % LOOKS_BETWEEN_STARTS == 0 &&
             (native->source || write_source(native)))
        (void)!builder_start(&scratch, &native->builder, native->key, native->source,
                             module->is_programs, &native->problem);
    arena_free(&scratch);
    if (is_settled(native))
        arena_free(&native->arena);
}

// Not the clock's, so that a busy machine does not make short work look long.
static double own_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// The launching thread stands for all.
static double spent_by(const Grid *grid) {
    size_t threads = MIN(budget_threads(grid->cpu->arena.budget), grid->blocks);
    return grid->native->spent + (own_seconds() - grid->start) * (double)threads;
}

// Only the thread that launched may load a library: it may hold the loader's lock.
void native_look(Grid *grid, double now) {
    Native *native = grid->native;
    if (!native || !pthread_equal(pthread_self(), grid->launcher) || is_settled(native) ||
        now < native->next_look)
        return;
    native->next_look = now + BETWEEN_LOOKS / 10;
    double spent = spent_by(grid);
    if (spent < BEFORE_LOOKING + FOR_EACH_BYTE * (double)native->ptx_size)
        return;
    advance(native, grid->module, spent >= BEFORE_BUILDING);
    native->next_look = clock_seconds() + BETWEEN_LOOKS;
    if (native->library)
        grid->compilation = &native->compilation;
}

static Native *native_of(Module *module, const Code *code, BlockShape shape) {
    VEC_EACH (known, &module->natives)
        if ((*known)->code == code && (*known)->shape.joins == shape.joins &&
            !memcmp((*known)->shape.sides, shape.sides, sizeof shape.sides))
            return *known;
    Native *native = arena_alloc(&module->arena, sizeof *native);
    if (!native || !VEC_PUSH(&module->arena, &module->natives, native))
        return NULL;
    native->code = code;
    native->shape = shape;
    native->ptx_size = strlen(module->program->ptx);
    native->arena = arena_beside(&module->arena);
    if (module->program->avoids_cache) {
        native->is_unsuited = true;
        error_set(&native->problem, STATUS_USAGE, "it would be built in the cache");
    }
    return native;
}

bool native_launch_begin(Module *module, Grid *grid, Error *err) {
    CpuMode mode;
    if (!cpu_mode_get(&mode, err))
        return false;
    if (mode == CPU_INTERPRET || grid->observer)
        return true;
    const uint32_t *block = grid->launch->block;
    BlockShape shape = {{block[0], block[1], block[2]}, grid_may_join(grid)};
    Native *native = grid->native = native_of(module, grid->code, shape);
    if (!native)
        return FAIL_MEMORY(err);
    while (mode == CPU_COMPILE && !is_settled(native)) {
        if (native->looks)
            usleep((useconds_t)(BETWEEN_LOOKS * 1e6));
        advance(native, module, true);
    }
    grid->launcher = pthread_self();
    grid->start = is_settled(native) ? 0 : own_seconds();
    grid->compilation = native->library ? &native->compilation : NULL;
    return mode != CPU_COMPILE || native->library || native->is_unsuited ||
           FAIL(err, STATUS_SYSTEM, "PTXRUN_CPU is compile, but %s" REMEDY "%s",
                native->problem.message, native->problem.remedy);
}

void native_launch_end(Grid *grid) {
    Native *native = grid->native;
    const char *name = grid->launch->signature->kernel.name.name;
    if (!native)
        return;
    if (grid->compiled_blocks)
        notes_add(grid->launch->notes, NOTE_VERBOSE, "kernel '%s' ran compiled%s", name,
                  native->compilation.needs.joins ? ", with its blocks joined" : "");
    else if (native->problem.status != STATUS_OK && !grid->module->program->avoids_cache)
        notes_add(grid->launch->notes, NOTE_VERBOSE, "kernel '%s' is interpreted, since %s", name,
                  native->problem.message);
    if (!is_settled(native))
        native->spent = spent_by(grid);
}

void native_free(Native *native) {
    if (native->library)
        dlclose(native->library);
    arena_free(&native->arena);
}
