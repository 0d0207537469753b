#include "jobs/commands.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/file.h"
#include "compile/cache.h"
#include "compile/cpu_builder.h"
#include "compile/nvrtc.h"
#include "compile/program/host_compiler.h"
#include "compile/program/host_headers.h"
#include "device/gpu/gpu.h"
#include "engine/warm/registry.h"
#include "image/codec/libraries.h"
#include "image/codec/png_fast.h"
#include "jobs/exec_setup.h"

#include <unistd.h>

// The PTX that is shipped for the built-in kernels is NVRTC 11.8's.
enum { SHIPPED_DRIVER = 118, SHIPPED_ARCHITECTURE = 52 };

typedef struct {
    Job *job;
    Arena *arena;
    GpuList list;
    Record *gpus, *problems;
    NvrtcServers servers;
    Toolkit toolkit;
} Checkup;

// Gives what only the text shows of it.
static Record *add_problem(Checkup *c, const char *part, const Error *problem) {
    Record *object = record_object(c->problems, NULL);
    record_message(object, "message", problem->message);
    record_message(object, "remedy", problem->remedy);
    record_string(record_aside(object), "part", part);
    return record_aside(object);
}

static const char *version_name(const Checkup *c, int major, int minor) {
    return arena_printf(c->arena, "%d.%d", major, minor);
}

static void describe_gpu(Checkup *c, const Device *gpu) {
    const DeviceLimits *limits = &gpu->limits;
    Record *object = record_object(c->gpus, NULL), *aside = record_aside(object);
    record_string(object, "id", gpu->id);
    record_string(object, "name", gpu->name);
    record_string(object, "architecture", arena_printf(c->arena, "sm_%u", gpu->architecture));
    record_count(object, "memory", limits->memory);
    record_count(object, "linear_texels", limits->linear_texels);
    record_count(object, "shared_per_block", limits->shared_per_block);
    record_string(aside, "texture_2d", extent_name(limits->texture[GEOMETRY_2D]).text);
    record_string(aside, "texture_3d", extent_name(limits->texture[GEOMETRY_3D]).text);
}

static void check_driver(Checkup *c) {
    Record *result = c->job->result;
    Error problem = {0};
    bool absent;
    if (!gpu_list(c->arena, &c->list, &absent, &problem)) {
        add_problem(c, "driver", &problem);
        c->job->status = absent ? STATUS_OK : STATUS_SYSTEM;
    }
    if (c->list.major) {
        Record *driver = record_object(result, "driver");
        record_string(driver, "cuda_version", version_name(c, c->list.major, c->list.minor));
        record_string(driver, "path", c->list.path);
    } else {
        record_null(result, "driver");
    }
    c->gpus = record_array(result, "gpus");
    VEC_EACH (gpu, &c->list.devices)
        describe_gpu(c, gpu);
    record_count(result, "cpu_threads", budget_threads(NULL));
    record_bool(record_aside(result), "cpu_is_default", absent);
}

// `gpu` may be NULL.
static void add_lack_of_nvrtc(Checkup *c, const Error *problem, const Device *gpu) {
    bool reads_shipped = (!c->list.major || 10 * c->list.major + c->list.minor >= SHIPPED_DRIVER) &&
                         (!gpu || gpu->architecture >= SHIPPED_ARCHITECTURE);
    record_string(add_problem(c, "nvrtc", problem), "still_runs",
                  reads_shipped
                      ? "without it, PTX, binaries and the built-in kernels still run"
                      : arena_printf(c->arena,
                                     "PTX and binaries still run; the built-in kernels' own PTX "
                                     "needs sm_%d and a driver for CUDA %d.%d",
                                     SHIPPED_ARCHITECTURE, SHIPPED_DRIVER / 10,
                                     SHIPPED_DRIVER % 10));
    // Only the default card decides the status: another may be there just for a display.
    if (gpu == c->list.devices.items)
        c->job->status = STATUS_SYSTEM;
}

static bool knows(const Nvrtc *nvrtc, const Device *gpu) {
    return gpu->architecture >= (uint32_t)nvrtc->architectures[0];
}

// As a compilation does, it tries the others when the first NVRTC has dropped the card.
static void check_card(Checkup *c, const Nvrtc *nvrtc, const Device *gpu, Record *object) {
    if (knows(nvrtc, gpu))
        return;
    Toolkits others = toolkit_others(c->arena, nvrtc->toolkit);
    VEC_EACH (toolkit, &others) {
        Nvrtc other;
        if (nvrtc_open(c->arena, &c->servers, toolkit, &other, &(Error){0}) && knows(&other, gpu)) {
            record_string(record_aside(object), "older_nvrtc", other.description);
            return;
        }
    }
    Error problem = {0};
    int older = gpu->architecture >= 50 ? 12 : 11;
    error_set(
        &problem, STATUS_SYSTEM,
        "no source can be compiled for %s: it is sm_%u, and NVRTC %d.%d starts at sm_%d" REMEDY
        "set PTXRUN_NVRTC to an NVRTC %d, such as that of 'pip install nvidia-cuda-nvrtc-cu%d'",
        gpu->id, gpu->architecture, nvrtc->major, nvrtc->minor, nvrtc->architectures[0], older,
        older);
    add_lack_of_nvrtc(c, &problem, gpu);
}

static void describe_nvrtc(Checkup *c, const Nvrtc *nvrtc) {
    const Toolkit *toolkit = nvrtc->toolkit;
    Record *object = record_object(c->job->result, "nvrtc"), *aside = record_aside(object);
    record_string(object, "version", version_name(c, nvrtc->major, nvrtc->minor));
    record_string(object, "path", toolkit->library);
    record_string(object, "found", toolkit->origin);
    record_strings(object, "include_folders", &toolkit->includes);
    record_string(aside, "description", nvrtc->description);
    record_count(aside, "oldest", (uint64_t)nvrtc->architectures[0]);
    record_count(aside, "newest", (uint64_t)nvrtc->architectures[nvrtc->architecture_count - 1]);
    VEC_EACH (folder, &toolkit->includes)
        if (file_exists(path_join(c->arena, *folder, "cuda_fp16.h")))
            return;
    record_message(aside, "lacks_headers",
                   "the toolkit's headers, such as cuda_fp16.h, are not beside it; a kernel that "
                   "includes them needs " SETTING("include"));
}

static void check_nvrtc(Checkup *c) {
    Nvrtc nvrtc;
    Error problem = {0};
    const GpuList *list = &c->list;
    if (!toolkit_find(c->arena, &c->toolkit, &problem) ||
        !nvrtc_open(c->arena, &c->servers, &c->toolkit, &nvrtc, &problem)) {
        record_null(c->job->result, "nvrtc");
        add_lack_of_nvrtc(c, &problem, list->devices.items);
        return;
    }
    describe_nvrtc(c, &nvrtc);
    if (list->major && nvrtc.major > list->major) {
        error_set(&problem, STATUS_SYSTEM,
                  "NVRTC %d.%d makes code that a CUDA %d.%d driver cannot load" REMEDY
                  "update the driver, or set PTXRUN_NVRTC to an NVRTC %d",
                  nvrtc.major, nvrtc.minor, list->major, list->minor, list->major);
        add_problem(c, "nvrtc", &problem);
        c->job->status = STATUS_SYSTEM;
    }
    Record *object = c->gpus ? c->gpus->first : NULL;
    for (size_t i = 0; object && i < list->devices.count; i++, object = object->next)
        check_card(c, &nvrtc, &list->devices.items[i], object);
}

// Gives what was found, or NULL.
static const char *record_part(Checkup *c, Record *exec, const char *key, const char *found,
                               Error *problem) {
    if (problem->status != STATUS_OK) {
        add_problem(c, "exec", problem);
        error_clear(problem);
        found = NULL;
    }
    record_string(exec, key, found);
    return found;
}

// Every other command works without these, so they do not decide the status.
static void check_exec(Checkup *c) {
    Record *exec = record_object(c->job->result, "exec");
    const char *compiler = NULL, *folder = NULL;
    Error problem = {0};
    (void)!host_compiler_describe(c->arena, &compiler, &problem);
    record_part(c, exec, "compiler", compiler, &problem);

    (void)!exec_find_libraries(c->arena, &folder, &problem);
    folder = record_part(c, exec, "libraries", folder, &problem);

    HostHeaders headers = {0};
    if (c->toolkit.library)
        (void)!host_headers_find(c->arena, &c->toolkit, folder, &headers, &problem);
    if (record_part(c, exec, "headers", headers.folder, &problem) && folder && !headers.runtime)
        error_set(&problem, STATUS_SYSTEM,
                  "there is no libcudart, so programs can use only the Driver API" REMEDY
                  "build ptxrun with the headers of CUDA 12 or later");
    record_part(c, exec, "runtime", headers.runtime ? path_name(headers.runtime) : NULL, &problem);
}

// Only files of their formats need them, so they do not decide the status.
static void check_libraries(Checkup *c) {
    static const char *const keys[] = {[LIBRARY_JPEG] = "jpeg", [LIBRARY_TIFF] = "tiff"};
    Record *libraries = record_object(c->job->result, "image_libraries");
    for (CodecLibrary library = 0; library < LIBRARY_COUNT; library++) {
        Error problem = {0};
        record_string(libraries, keys[library], codec_library_path(library, &problem));
        if (problem.status != STATUS_OK)
            add_problem(c, keys[library], &problem);
    }
}

// The interpreter runs every kernel, so this does not decide the status.
static void check_cpu_compiler(Checkup *c) {
    Record *object = record_object(c->job->result, "cpu_compiler");
    Error problem = {0};
    Builder builder;
    CpuMode mode;
    bool is_used = cpu_mode_get(&mode, &problem) &&
                   (mode != CPU_INTERPRET ||
                    FAIL(&problem, STATUS_USAGE, "PTXRUN_CPU is interpret" REMEDY "unset it")) &&
                   builder_find(c->arena, &builder, &problem);
    record_string(object, "path", is_used ? builder.compiler : NULL);
    record_string(object, "vectors", is_used ? builder.vectors : NULL);
    record_string(object, "why_not", is_used ? NULL : arena_strdup(c->arena, problem.message));
    record_message(record_aside(object), "remedy", problem.remedy);
}

static void check_cache(Checkup *c) {
    const char *folder = cache_folder(c->arena);
    CacheUsage usage = cache_usage(c->arena);
    bool exists = folder && folder_make(folder, 0700), is_own = exists && cache_is_own(folder);
    bool writable =
        is_own && output_check(c->arena, path_join(c->arena, folder, "entry"), &(Error){0});
    if (!writable) {
        Error problem = {0};
        error_set(&problem, STATUS_SYSTEM,
                  "%s %s" REMEDY "set PTXRUN_CACHE_DIR to a folder of your own",
                  folder ? folder : "~/.cache",
                  exists && !is_own ? "belongs to another user, so every run compiles"
                                    : "cannot be written, so nothing new is kept");
        add_problem(c, "cache", &problem);
    }
    Record *cache = record_object(c->job->result, "cache");
    record_string(cache, "path", folder);
    record_bool(cache, "writable", writable);
    record_count(cache, "entries", usage.entries);
    record_count(cache, "bytes", usage.bytes);
}

static void check_worker(Checkup *c, const WarmEntry *entry, Record *workers) {
    WarmState state;
    Error problem = {0};
    pid_t id = registry_read(entry, &state);
    bool is_stopped = c->job->request.stop_warm && registry_stop(entry, &problem);
    if (problem.status != STATUS_OK) {
        add_problem(c, "warm", &problem);
        c->job->status = STATUS_SYSTEM;
    }
    if (!id)
        return;
    double left = state.is_busy ? state.stays : state.since + state.stays - clock_seconds();
    Record *worker = record_object(workers, NULL);
    record_count(worker, "pid", (uint64_t)id);
    record_string(worker, "device", *state.device ? state.device : NULL);
    record_count(worker, "commands", state.commands);
    record_string(worker, "state", is_stopped ? "stopped" : state.is_busy ? "busy" : "idle");
    record_number(worker, "seconds_left", is_stopped ? 0 : MAX(left, 0));
}

// Commands run without a worker, so its folder does not decide the status.
static void check_warm(Checkup *c) {
    Record *workers = record_array(c->job->result, "warm");
    Error problem = {0};
    int folder;
    if (!registry_open(c->arena, false, &folder, &problem))
        add_problem(c, "warm", &problem);
    if (folder < 0)
        return;
    WarmEntries entries = registry_list(c->arena, folder);
    VEC_EACH (entry, &entries)
        check_worker(c, entry, workers);
    close(folder);
}

bool job_doctor(Job *job, Error *err) {
    Record *last = record_new(&job->arena, job->front->spell);
    Checkup c = {.job = job, .arena = &job->arena, .problems = record_array(last, "problems")};
    check_driver(&c);
    check_nvrtc(&c);
    nvrtc_servers_stop(&c.servers);
    check_exec(&c);
    check_cache(&c);
    check_warm(&c);
    record_bool(job->result, "fast_png", PNG_HAS_FAST_PATH);
    check_libraries(&c);
    check_cpu_compiler(&c);
    Record *limits = record_object(job->result, "limits");
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        record_count(limits, limit_rule(limit)->name, limit_get(job->arena.budget, limit));
    record_message(record_aside(limits), "how_to_change",
                   arena_printf(c.arena,
                                SETTING_TO("limit", "NAME=N") " changes these, and " SETTING(
                                    "timeout") " the %g "
                                               "s for a launch",
                                job->request.chain.timeout));
    record_include(job->result, last);
    return arena_check(c.arena, err);
}
