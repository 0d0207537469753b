// From what a program hands over as code to parsed PTX, with the compiler's options and logs.
#include "cuda/calls.h"
#include "cuda/cpu/module.h"

#include "base/file.h"
#include "cuda/cpu/cubins.h"
#include "ptx/binary.h"

#include <elf.h>
#include <stdio.h>

enum { JIT_OPTIONS = 64 }; // more than any header has yet

CUresult emu_jit_check(JitOptions options) {
    TRY(valid_if(!options.count ||
                 (is_host_pointer(options.names) && is_host_pointer(options.values))));
    for (unsigned i = 0; i < options.count; i++)
        TRY(valid_if((unsigned)options.names[i] < JIT_OPTIONS));
    return CUDA_SUCCESS;
}

// NULL if it was not given.
static void **option_find(JitOptions options, CUjit_option name) {
    for (unsigned i = 0; i < options.count; i++)
        if (options.names[i] == name)
            return &options.values[i];
    return NULL;
}

// The room is replaced by the length that was used.
static void log_fill(void **buffer, void **room, const char *text) {
    size_t size = room ? (unsigned)(uintptr_t)*room : 0;
    if (!size || !buffer || !is_host_pointer(*buffer))
        return;
    snprintf(*buffer, size, "%s", text);
    *room = pointer_from(strlen(*buffer));
}

CUresult emu_jit_finish(JitOptions options, const Error *err, CUresult result) {
    void **time = option_find(options, CU_JIT_WALL_TIME);
    // Nothing is compiled until it is launched.
    if (time)
        *time = NULL;
    log_fill(option_find(options, CU_JIT_INFO_LOG_BUFFER),
             option_find(options, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES), "");
    log_fill(option_find(options, CU_JIT_ERROR_LOG_BUFFER),
             option_find(options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES), err ? err->message : "");
    return err ? emu_refuse(err, result) : CUDA_SUCCESS;
}

CUresult emu_image_read(Arena *arena, const char *path, Bytes *image) {
    Error err = {0};
    Text contents = {.arena = arena};
    TRY(valid_if(is_host_pointer(path)));
    if (path_is_stream(path) || !file_exists(path))
        return CUDA_ERROR_FILE_NOT_FOUND;
    if (!file_read(path, LIMIT_BINARY, &contents, &err))
        return emu_refuse(&err, CUDA_ERROR_INVALID_IMAGE);
    *image = text_bytes(&contents);
    return CUDA_SUCCESS;
}

static CUresult fail_machine_code(const char *name, Error *err) {
    error_set(err, STATUS_COMPILE,
              "%s holds machine code and no PTX, which the CPU device needs" REMEDY
              "load its PTX (nvcc -ptx, or nvrtcGetPTX), build it with code=compute_NN too, or "
              "use a GPU",
              name);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static CUresult ptx_extract(Arena *arena, Program *program, Bytes image, Error *err) {
    if (image.size >= SELFMAG && !memcmp(image.data, ELFMAG, SELFMAG))
        return (program->ptx = emu_ptx_of_cubin(image)) ? CUDA_SUCCESS
                                                        : fail_machine_code(program->name, err);
    if (binary_is(image)) {
        if (!binary_read(arena, program->name, image, &program->ptx, &program->module, err))
            return CUDA_ERROR_INVALID_IMAGE;
        return program->ptx ? CUDA_SUCCESS : fail_machine_code(program->name, err);
    }
    program->ptx = arena_strndup(arena, (const char *)image.data, image.size);
    if (!arena_check(arena, err) || strstr(program->ptx, ".version"))
        return err->status ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
    error_set(err, STATUS_COMPILE, NOT_CODE, program->name);
    return CUDA_ERROR_INVALID_IMAGE;
}

CUresult emu_source_parse(Source *source, const char *name, Bytes image, JitOptions options) {
    Error err = {0};
    Program *program = &source->program;
    source->arena.budget = &the_emulator.budget;
    program->name = arena_strdup(&source->arena, name);
    CUresult result = ptx_extract(&source->arena, program, image, &err);
    if (!result && !program_parse(&source->arena, program, &err))
        result = CUDA_ERROR_INVALID_PTX;
    return result ? emu_jit_finish(options, &err, result) : CUDA_SUCCESS;
}
