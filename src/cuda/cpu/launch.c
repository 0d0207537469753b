// Launches. A kernel's fault and its printf wait, as on a card, for the host to synchronise.
#include "cuda/cpu/module.h"
#include "cuda/cpu/turn.h"

static CUresult shape_check(const Function *function, const KernelWork *kernel) {
    Error err = {0};
    const PtxFunction *code = function->signature.kernel.function;
    const uint32_t *grid = kernel->grid, *block = kernel->block;
    int most_shared, resident;
    TRY(valid_if(grid[0] && grid[1] && grid[2] && block[0] && block[1] && block[2]));
    if (!launch_check_shape(code, grid, block, &err)) {
        // No attribute tells a checker of this.
        const uint32_t *required = code->required_block;
        if (!*required)
            return CUDA_ERROR_INVALID_VALUE;
        error_clear(&err);
        error_set(&err, STATUS_USAGE,
                  "the kernel requires blocks of %u x %u x %u threads" REMEDY
                  "launch it with those",
                  required[0], required[1], required[2]);
        return emu_refuse(&err, CUDA_ERROR_INVALID_VALUE);
    }
    TRY(emu_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               &most_shared));
    TRY(valid_if(kernel->shared <= (uint32_t)most_shared));
    if (!kernel->is_cooperative)
        return CUDA_SUCCESS;
    TRY(emu_resident_blocks(function, (size_t)block[0] * block[1] * block[2], kernel->shared,
                            &resident));
    return (uint64_t)grid[0] * grid[1] * grid[2] <= (uint64_t)resident * MULTIPROCESSORS
               ? CUDA_SUCCESS
               : CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
}

static CUresult result_of(FaultKind kind) {
    switch (kind) {
    case FAULT_ADDRESS:
    case FAULT_HANDLE:
    case FAULT_STACK: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case FAULT_ALIGNMENT: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case FAULT_ASSERT: return CUDA_ERROR_ASSERT;
    default: return CUDA_ERROR_LAUNCH_FAILED;
    }
}

// A card fixes the heap's size at the first launch that may use it.
static void limits_apply(Context *context, const Function *function) {
    size_t *chosen = the_emulator.budget.limits.chosen;
    context->has_heap |= function->allocates;
    chosen[LIMIT_HEAP] = MAX(context->limits[CU_LIMIT_MALLOC_HEAP_SIZE], 1);
    if (context->limits[CU_LIMIT_STACK_SIZE] > limit_get(&the_emulator.budget, LIMIT_STACK))
        chosen[LIMIT_STACK] = context->limits[CU_LIMIT_STACK_SIZE];
}

static void tell_observations(Emulator *self) {
    Observations *all = &self->observations;
    VEC_EACH (passed, &all->faults) {
        Error err = {0};
        error_set(&err, STATUS_FAULT, "%s" REMEDY "%s", passed->message, passed->remedy);
        self->hooks->passed(&err);
    }
    all->faults.count = 0;
    VEC_EACH (line, &all->profile) {
        if (line->counts.instructions)
            profile_line_send(self->settings, line);
        line->counts = (Counts){0};
    }
}

static CUresult run(const Function *function, const KernelWork *kernel) {
    Emulator *self = &the_emulator;
    Arena scratch = {0};
    Error err = {0};
    Notes notes = {.arena = &scratch};
    HostLaunch host = {self->hooks->name_memory, kernel->is_cooperative, {0}};
    Launch launch = {.signature = &function->signature,
                     .shared = kernel->shared,
                     .parameters = kernel->parameters,
                     .timeout = self->settings->timeout,
                     .check = self->settings->check,
                     .printed = &self->printed,
                     .notes = &notes,
                     .host = &host,
                     .observations = &self->observations};
    self->observations.arena = &self->arena;
    self->observations.wants = self->settings->observing;
    memcpy(launch.grid, kernel->grid, sizeof launch.grid);
    memcpy(launch.block, kernel->block, sizeof launch.block);
    Context *context = (Context *)function->module->object.owner;
    size_t printed_before = self->printed.length;
    double seconds;
    limits_apply(context, function);
    emu_kernel_begin();
    bool has_run = queue_launch(self->queue, function->module->loaded, &launch, &seconds, &err);
    context->has_printed |= self->printed.length > printed_before;
    VEC_EACH (note, &notes.list)
        self->hooks->noted(note);
    arena_free(&scratch);
    tell_observations(self);
    if (!has_run || self->printed.length > context->limits[CU_LIMIT_PRINTF_FIFO_SIZE])
        emu_flush_printed();
    if (!has_run && err.status == STATUS_FAULT)
        self->hooks->faulted(&err, &host.fault);
    emu_kernel_end();
    if (has_run)
        return CUDA_SUCCESS;
    if (err.status != STATUS_FAULT)
        return emu_refuse(&err, CUDA_ERROR_NOT_SUPPORTED);
    self->fault = self->queue->timed_out ? CUDA_ERROR_LAUNCH_TIMEOUT : result_of(host.fault.kind);
    return CUDA_SUCCESS;
}

// A check needs it, and so does joining narrow blocks, which only a large launch repays.
static bool needs_study(const KernelWork *kernel) {
    enum { WARP = 32, LARGE_LAUNCH = 1 << 16 };
    double threads = 1;
    for (size_t i = 0; i < 3; i++)
        threads *= (double)kernel->grid[i] * kernel->block[i];
    return the_emulator.settings->check || (kernel->block[0] % WARP && threads >= LARGE_LAUNCH);
}

CUresult emu_kernel_work(const KernelWork *kernel, bool runs) {
    Function *function;
    TRY(emu_function_find(kernel->function, &function));
    TRY(shape_check(function, kernel));
    if (runs && needs_study(kernel))
        emu_function_study(function);
    return runs ? run(function, kernel) : CUDA_SUCCESS;
}

static CUresult buffer_find(void **extra, Bytes *buffer) {
    TRY(valid_if(is_host_pointer(extra)));
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        TRY(valid_if(is_host_pointer(extra[1])));
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer->data = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            buffer->size = *(const size_t *)extra[1];
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    return valid_if(buffer->data || !buffer->size);
}

CUresult emu_parameters_pack(Arena *arena, KernelWork *kernel, void **values, void **extra) {
    Function *function;
    Bytes buffer = {0};
    TRY(emu_function_find(kernel->function, &function));
    const PtxFunction *code = function->signature.kernel.function;
    uint8_t *block = arena_alloc(arena, code->parameter_size);
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    kernel->function = function->object.handle;
    kernel->parameters = (Bytes){block, code->parameter_size};
    if (extra) {
        TRY(valid_if(!values));
        TRY(buffer_find(extra, &buffer));
        TRY(valid_if(buffer.size <= MOST_PARAMETER_BYTES &&
                     (buffer.size || !code->parameter_size)));
        if (buffer.size)
            memcpy(block, buffer.data, MIN(buffer.size, code->parameter_size));
        return CUDA_SUCCESS;
    }
    for (size_t i = 0; i < code->parameters.count; i++) {
        const PtxVariable *parameter = code->parameters.items[i];
        TRY(valid_if(is_host_pointer(values) && is_host_pointer(values[i])));
        memcpy(block + parameter->offset, values[i], parameter->size);
    }
    return CUDA_SUCCESS;
}

// A function can be launched only in its own context.
static CUresult context_check(CUfunction handle, CUstream stream) {
    Context *context;
    Function *function;
    TRY(emu_stream_context(stream, &context));
    TRY(emu_function_find(handle, &function));
    return function->module->object.owner == &context->object ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_HANDLE;
}

CUresult emu_launch(KernelWork kernel, CUstream stream, void **values, void **extra) {
    Arena scratch = {0};
    TRY(context_check(kernel.function, stream));
    CUresult result = emu_parameters_pack(&scratch, &kernel, values, extra);
    if (!result)
        result = emu_submit(stream, &(Work){CU_GRAPH_NODE_TYPE_KERNEL, .kernel = kernel});
    arena_free(&scratch);
    return result;
}

static CUresult launch(CUfunction function, unsigned width, unsigned height, unsigned depth,
                       unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream,
                       void **values, void **extra) {
    return emu_launch((KernelWork){function, {width, height, depth}, {x, y, z}, .shared = shared},
                      stream, values, extra);
}

static CUresult launch_together(CUfunction function, unsigned width, unsigned height,
                                unsigned depth, unsigned x, unsigned y, unsigned z, unsigned shared,
                                CUstream stream, void **values) {
    return emu_launch(
        (KernelWork){function, {width, height, depth}, {x, y, z}, shared, .is_cooperative = true},
        stream, values, NULL);
}

#if CUDA_VERSION >= 11080
// By number, since old headers lack the later ones.
enum { COMPLETION_EVENT = 12, UPDATABLE_NODE = 13, LAST_ATTRIBUTE = 16 };

// The rest are hints on scheduling and caches.
static CUresult attribute_apply(const CUlaunchAttribute *attribute, KernelWork *kernel) {
    const CUlaunchAttributeValue *value = &attribute->value;
    switch ((unsigned)attribute->id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: kernel->is_cooperative = value->cooperative; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        if (value->clusterDim.x > 1 || value->clusterDim.y > 1 || value->clusterDim.z > 1)
            return emu_lack("clusters of blocks");
        break;
    case UPDATABLE_NODE: return emu_lack("graphs that kernels update");
    default: break;
    }
    return valid_if((unsigned)attribute->id <= LAST_ATTRIBUTE);
}

static CUresult launch_configured(const CUlaunchConfig *config, CUfunction function, void **values,
                                  void **extra) {
    TRY(valid_if(is_host_pointer(config) && (!config->numAttrs || is_host_pointer(config->attrs))));
    KernelWork kernel = {function,
                         {config->gridDimX, config->gridDimY, config->gridDimZ},
                         {config->blockDimX, config->blockDimY, config->blockDimZ},
                         .shared = config->sharedMemBytes};
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(attribute_apply(&config->attrs[i], &kernel));
    TRY(emu_launch(kernel, config->hStream, values, extra));
    // Both kinds have their event first.
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            (unsigned)config->attrs[i].id == COMPLETION_EVENT)
            TRY(emu_event_record(config->attrs[i].value.programmaticEvent.event, config->hStream));
    return CUDA_SUCCESS;
}
#endif

void emu_serve_launches(Calls *calls) {
    SERVE(cuLaunchKernel, launch, NEEDS_TURN);
    SERVE(cuLaunchCooperativeKernel, launch_together, NEEDS_TURN);
#if CUDA_VERSION >= 11080
    SERVE(cuLaunchKernelEx, launch_configured, NEEDS_TURN);
#endif
}
