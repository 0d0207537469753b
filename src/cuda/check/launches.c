#include "cuda/check/launches.h"

#include "base/checked.h"
#include "capture/swap.h"
#include "cuda/check/kernel_faults.h"
#include "cuda/check/waits.h"
#include "cuda/tap/wanted.h"

// The instructions that may be spent on trying threads, for each site and kernel.
enum { SITE_BUDGET = 600000, MOST_EXTRAS = 16, SMALLEST_PAGE = 4096, KNOWN_PAGES = 61 };

static struct {
    Arena arena;
    Map budgets, reviewed;
    uint64_t pages[KNOWN_PAGES];
} the_launches;

// Only the Driver API leaves it to the program to take each parameter's address. Asking about one
// takes a system call, and a loop's parameters stay on the same few pages.
static Problem value_problem(Arena *arena, const Signature *signature, size_t index,
                             const void *value) {
    uint64_t page = handle_of(value) / SMALLEST_PAGE + 1,
             *known = &the_launches.pages[page % KNOWN_PAGES];
    if (*known == page)
        return (Problem){0};
    const Allocation *memory = allocation_at(handle_of(value));
    bool is_itself = memory && !host_reaches(memory);
    if (value && !is_itself && !host_lacks(handle_of(value))) {
        *known = page;
        return (Problem){0};
    }
    return problem_printf(arena, "parameters",
                          "entry %zu of the parameters is %s, and '%s' takes %s" REMEDY
                          "give the address of each parameter, pointers too, as in {&out, "
                          "&size}",
                          index, is_itself ? "a device pointer itself" : "no address of the host's",
                          signature->kernel.label, parameters_name(arena, signature));
}

static Problem parameters_gather(const LaunchCall *call, Launching *launching) {
    const Signature *signature = launching->kernel->signature;
    const PtxFunction *function = signature->kernel.function;
    Arena *arena = &launching->arena;
    size_t size = function->parameter_size;
    // A struct of the parameters has padding at its end.
    if (!call->values && (call->buffer.size < size || call->buffer.size > size_round_up(size, 16)))
        return problem_printf(arena, "parameters",
                              "the parameters have %zu bytes, and '%s' takes %zu: %s" REMEDY
                              "pass each with its own type's size and alignment",
                              call->buffer.size, signature->kernel.label, size,
                              parameters_name(arena, signature));
    uint8_t *bytes = arena_alloc(arena, size + 1);
    launching->parameters = (Bytes){bytes, bytes ? size : 0};
    if (bytes && size && !call->values)
        memcpy(bytes, call->buffer.data, size);
    for (size_t i = 0; bytes && call->values && i < function->parameters.count; i++) {
        const PtxVariable *parameter = function->parameters.items[i];
        Problem problem = value_problem(arena, signature, i, call->values[i]);
        if (problem.text)
            return problem;
        memcpy(bytes + parameter->offset, call->values[i], parameter->size);
    }
    return (Problem){0};
}

static size_t recall(const Map *map, const uint64_t *key, size_t words, size_t otherwise) {
    size_t value;
    return map_get(map, (const char *)key, words * sizeof *key, &value) ? value : otherwise;
}

static void remember(Map *map, const uint64_t *key, size_t words, size_t value) {
    uint64_t *kept = arena_array(&the_launches.arena, words, sizeof *key);
    if (kept)
        map_put(&the_launches.arena, map, memcpy(kept, key, words * sizeof *key),
                words * sizeof *key, value);
}

// A loop's launches are alike, so each is reviewed once for its numbers and its memory, until the
// site's budget is spent. A bad argument is worth a look even then.
static void review(Launching *launching) {
    uint64_t key[] = {handle_of(call_origin().site), handle_of(launching->kernel->record), 0};
    bool has_problem = false;
    VEC_EACH (argument, &launching->arguments) {
        key[2] = key[2] * 31 + (argument->memory ? argument->memory->entry.serial : 0) +
                 (argument->view ? argument->view->sampler.flags : 0);
        has_problem |= argument->problem.text && argument->value;
    }
    size_t budget = recall(&the_launches.budgets, key, 2, SITE_BUDGET);
    key[2] = budget ? key[2] ^ launching->shape : 0;
    const char *suspicion = NULL;
    bool is_explained = false;
    if ((budget || has_problem) && !recall(&the_launches.reviewed, key, 3, false)) {
        size_t left = budget ? budget : SITE_BUDGET;
        footprint_trace(launching, &left);
        is_explained = launch_tell_problems(launching, &suspicion);
        remember(&the_launches.budgets, key, 2, MIN(budget, left));
        remember(&the_launches.reviewed, key, 3, true);
    }
    faults_note_launch(launching->kernel->signature->kernel.label, suspicion, is_explained);
}

static void list_host_writes(const Launching *launching, LaunchCheck *check) {
    VEC_EACH (argument, &launching->arguments) {
        const Allocation *memory = argument->memory;
        if (!memory || !host_reaches(memory) || !argument->reach.touched)
            continue;
        KernelAccess access = argument_access(launching, argument, true);
        if (access.start < access.end && access.end <= memory->size)
            VEC_ADD(&check->arena, &check->writes,
                    (HostWrite){memory->entry.start + access.start, access.end - access.start,
                                argument->slot->use.atomic});
    }
}

static void check_launch(const LaunchCall *call, bool captures, LaunchCheck *check) {
    captures = captures && capturing_prepare(call);
    check->problem = (Problem){"launch", shape_problem(&check->arena, call), .may_work = true};
    if (check->problem.text)
        return;
    Launching launching = {.kernel = kernel_analyse(call->function), .shared = call->shared};
    memcpy(launching.grid, call->grid, sizeof launching.grid);
    memcpy(launching.block, call->block, sizeof launching.block);
    Problem problem = launching.kernel ? parameters_gather(call, &launching) : (Problem){0};
    // The driver may not survive them.
    if (problem.text) {
        problem_settle(problem, CUDA_SUCCESS);
        call_excuse();
    }
    if (!launching.kernel || launching.kernel->signature->is_binary || problem.text) {
        contents_lose_track(false);
        faults_note_launch(launching.kernel ? launching.kernel->signature->kernel.label
                                            : "a kernel",
                           NULL, problem.text);
    } else {
        arguments_resolve(&launching);
        review(&launching);
        arguments_follow(&launching);
        list_host_writes(&launching, check);
    }
    if (captures && launching.kernel && !problem.text)
        check->recording = capturing_begin(&launching, call);
    arena_free(&launching.arena);
}

// A swap takes the parameters as one block, which outlasts the old kernel's part in the launch.
static void pack_parameters(LaunchCall *call, Arena *arena) {
    Launching launching = {.kernel = kernel_analyse(call->function)};
    Problem problem = launching.kernel ? parameters_gather(call, &launching) : (Problem){0};
    problem_settle(problem, CUDA_SUCCESS);
    call->values = NULL;
    call->buffer = problem.text ? (Bytes){0} : launching.parameters;
    arena_adopt(arena, &launching.arena);
}

bool launch_before(LaunchCall *call, LaunchCheck *check, CUresult *result) {
    *check = (LaunchCheck){0};
    Wanted wanted = tap_wanted(call->function);
    Swapped swapped = {0};
    // A shape that no device takes fails as it would have.
    if (!wanted.swap || shape_problem(&check->arena, call)) {
        check_launch(call, wanted.captures, check);
        return true;
    }
    pack_parameters(call, &check->arena);
    *result = CUDA_ERROR_INVALID_VALUE;
    if (swap_prepare(&check->arena, wanted.swap, call, &swapped)) {
        check_launch(call, wanted.captures, check);
        *result = swap_launch(&check->arena, call, &swapped);
    }
    return false;
}

static void explain_failure(CUresult result, const LaunchCall *call, Arena *arena) {
    const char *lookup = kernel_lookup_problem(arena);
    handle_explain(result, ENTRY_FUNCTION, handle_of(call->function));
    if (!stream_is_default(call->stream))
        handle_explain(result, ENTRY_STREAM, handle_of(call->stream));
    if (ledger_find_live(ENTRY_FUNCTION, handle_of(call->function)))
        limits_explain(call);
    else if (lookup)
        ptxrun_call_explain("it is given %s", lookup);
}

CUresult launch_after(CUresult result, const LaunchCall *call, LaunchCheck *check) {
    if (check->recording)
        capturing_end(check->recording, result);
    problem_settle(check->problem, result);
    if (result != CUDA_SUCCESS && !result_is_sticky(result))
        explain_failure(result, call, &check->arena);
    waits_note_work(call->stream);
    VEC_EACH (write, &check->writes) {
        const Allocation *memory = allocation_at(write->start);
        if (result == CUDA_SUCCESS && memory)
            waits_begin(memory, write->start, write->size, call->stream,
                        write->is_atomic ? WAIT_ATOMIC : WAIT_RESULT);
    }
    arena_free(&check->arena);
    return result;
}

static Bytes buffer_among(void *const *extra) {
    Bytes buffer = {0};
    for (size_t i = 0; extra && i < MOST_EXTRAS && extra[i] != CU_LAUNCH_PARAM_END; i += 2) {
        if (extra[i] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer.data = extra[i + 1];
        if (extra[i] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[i + 1])
            memcpy(&buffer.size, extra[i + 1], sizeof buffer.size);
    }
    return buffer.data ? buffer : (Bytes){0};
}

#define SHAPE \
    CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
        unsigned shared, CUstream s, void **values
#define SHAPE_NAMES f, gx, gy, gz, bx, by, bz, shared, s, values
#define CALL_WITH(extra, cooperates) \
    ((LaunchCall){ \
        f, {gx, gy, gz}, {bx, by, bz}, shared, s, values, buffer_among(extra), cooperates})

#if CUDA_VERSION >= 11080
static LaunchCall call_from(const CUlaunchConfig *c, CUfunction function, void **values,
                            void **extra) {
    bool cooperates = false;
    for (unsigned i = 0; c && c->attrs && i < c->numAttrs; i++)
        cooperates |=
            c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && c->attrs[i].value.cooperative;
    return !c ? (LaunchCall){0}
              : (LaunchCall){function,
                             {c->gridDimX, c->gridDimY, c->gridDimZ},
                             {c->blockDimX, c->blockDimY, c->blockDimZ},
                             c->sharedMemBytes,
                             c->hStream,
                             values,
                             buffer_among(extra),
                             cooperates};
}
#define CALLS_OF_11_8(X) \
    X(cuLaunchKernelEx, (const CUlaunchConfig *c, CUfunction f, void **values, void **extra), \
      (c, f, values, extra), call_from(c, f, values, extra))
#else
#define CALLS_OF_11_8(X)
#endif

#define LAUNCH_CALLS(X) \
    X(cuLaunchKernel, (SHAPE, void **extra), (SHAPE_NAMES, extra), CALL_WITH(extra, false)) \
    X(cuLaunchCooperativeKernel, (SHAPE), (SHAPE_NAMES), CALL_WITH(NULL, true)) \
    CALLS_OF_11_8(X)
LAUNCH_CALLS(CHECK_LAUNCH)

void check_launch_calls(DriverApi *checks) {
    LAUNCH_CALLS(INSTALL)
}
