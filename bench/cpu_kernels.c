// Times the kernels of bench/cpu on the CPU device, compiled, beside plain C on the same threads
// and beside OpenCL on PoCL, and checks that all three agree. Run it from the repository's root.
// Usage: cpu_kernels [NAME...]
#include "bench.h"
#include "cpu/opencl.h"
#include "cpu/plain.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/threads.h"
#include "compile/compile.h"
#include "device/cpu/direct.h"

#include <math.h>
#include <stdio.h>

enum { WIDTH = 3840, HEIGHT = 2160, SIZE = WIDTH * HEIGHT * 4, BAND = 16, ROUNDS = 5, SECONDS = 1 };

typedef enum { BY_C, BY_DEVICE, BY_OPENCL, RUNNERS } Runner;

typedef struct {
    Arena arena;
    Device *device;
    Queue *queue;
    Program program;
    Module *module;
    OpenCl cl;
    bool has_opencl;

    uint8_t *in, *out, *expected;
    uint64_t device_in[READINGS], device_out;
    void *cl_in, *cl_out, *cl_image;

    const Work *work;
    Signature signature;
    void *cl_kernel;
    uint32_t grid[3];
    double logs[RUNNERS], worst; // of the ratios to plain C
    unsigned count;
} Race;

// Slopes with some noise, as in a photo.
static void paint(uint8_t *pixels) {
    fill_random(&(Image){.pixels = pixels, .extent = {WIDTH, HEIGHT, 1}, .format = FORMAT_RGBA8});
    for (size_t i = 0; i < SIZE; i++)
        pixels[i] = (uint8_t)(i % ((size_t)4 * WIDTH) / 80 + i / WIDTH / 200 + pixels[i] % 16);
}

static bool memory_add(Race *race, MemoryKind kind, uint8_t *bytes, Memory *memory, Error *err) {
    MemoryLayout layout = {.name = "pixels",
                           .kind = kind,
                           .format = FORMAT_RGBA8,
                           .extent = {WIDTH, HEIGHT, 1},
                           .pitch = (size_t)4 * WIDTH,
                           .geometry = GEOMETRY_2D,
                           .lent = bytes};
    return memory_create(race->queue, race->module, &layout, memory, err);
}

static bool open_device(Race *race, Error *err) {
    Memory in, out, array;
    View nearest = {0}, linear = {.sampler = {.filter = FILTER_LINEAR, .read_float = true}};
    if (!device_open((DeviceChoice){DEVICE_CPU, 0}, NULL, NULL, &race->device, err) ||
        !queue_open(race->device, NULL, &race->queue, err) ||
        !program_load(&race->arena, "bench/cpu/kernels.cu", &(Strings){0}, &(CompilerFlags){0},
                      (Target){.architecture = race->device->architecture}, NULL, &race->program,
                      err) ||
        !module_load(race->queue, &race->program, &race->module, err) ||
        !memory_add(race, MEMORY_LINEAR, race->in, &in, err) ||
        !memory_add(race, MEMORY_LINEAR, race->out, &out, err) ||
        !memory_add(race, MEMORY_ARRAY, race->in, &array, err) ||
        !view_create(race->queue, race->module, &array, &nearest, err) ||
        !view_create(race->queue, race->module, &array, &linear, err))
        return false;
    race->device_in[BY_POINTER] = in.address;
    race->device_in[BY_NEAREST_TEXEL] = nearest.handle;
    race->device_in[BY_LINEAR_FILTER] = linear.handle;
    race->device_out = out.address;
    return true;
}

// It works in the same memory as the others, so no copy is timed.
static bool open_opencl(Race *race, Error *err) {
    OpenCl *cl = &race->cl;
    Text start = {.arena = &race->arena}, kernels = {.arena = &race->arena};
    if (!file_read_text("bench/cpu/opencl.cl", LIMIT_PTX, &start, err) ||
        !file_read_text("bench/cpu/kernels.cu", LIMIT_PTX, &kernels, err))
        return false;
    race->has_opencl = opencl_open(cl, (const char *[]){start.data, kernels.data}, 2);
    if (!race->has_opencl)
        return true;
    race->cl_in = cl->CreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, SIZE, race->in, NULL);
    race->cl_out = cl->CreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, SIZE, race->out, NULL);
    race->cl_image =
        cl->CreateImage2D(cl->context, CL_MEM_USE_HOST_PTR, (unsigned[]){CL_RGBA, CL_UNORM_INT8},
                          WIDTH, HEIGHT, 0, race->in, NULL);
    return cl->program || FAIL(err, STATUS_COMPILE, "PoCL refuses the kernels");
}

static void run_band(void *context, size_t band) {
    const Race *race = context;
    race->work->plain(race->in, race->out, WIDTH, HEIGHT, (int)band * BAND, (int)(band + 1) * BAND);
}

static bool run_on_device(Race *race, Error *err) {
    const Work *work = race->work;
    const struct {
        uint64_t in, out;
        int32_t width, height;
    } given = {race->device_in[work->reading], race->device_out, WIDTH, HEIGHT};
    Launch launch = {.signature = &race->signature,
                     .grid = {race->grid[0], race->grid[1], 1},
                     .block = {work->block[0], work->block[1], 1},
                     .parameters = {(const uint8_t *)&given, sizeof given},
                     .timeout = 120};
    return queue_launch(race->queue, race->module, &launch, &(double){0}, err);
}

static bool run_on_opencl(Race *race, Error *err) {
    const OpenCl *cl = &race->cl;
    const Work *work = race->work;
    const size_t block[] = {work->block[0], work->block[1]},
                 all[] = {race->grid[0] * block[0], race->grid[1] * block[1]};
    void *kernel = race->cl_kernel;
    return !(cl->SetKernelArg(kernel, 0, sizeof(void *),
                              work->reading != BY_POINTER ? &race->cl_image : &race->cl_in) ||
             cl->SetKernelArg(kernel, 1, sizeof(void *), &race->cl_out) ||
             cl->SetKernelArg(kernel, 2, sizeof(int), &(int){WIDTH}) ||
             cl->SetKernelArg(kernel, 3, sizeof(int), &(int){HEIGHT}) ||
             cl->EnqueueNDRangeKernel(cl->queue, kernel, 2, NULL, all, block, 0, NULL, NULL) ||
             cl->Finish(cl->queue)) ||
           FAIL(err, STATUS_SYSTEM, "PoCL cannot run %s", work->name);
}

static bool run(Race *race, Runner runner, Error *err) {
    if (runner != BY_C)
        return runner == BY_DEVICE ? run_on_device(race, err) : run_on_opencl(race, err);
    threads_for(HEIGHT / BAND, budget_threads(NULL), run_band, race);
    return true;
}

static bool check(Race *race, Runner runner, Error *err) {
    memset(race->out, 0, SIZE);
    if (!run(race, runner, err))
        return false;
    if (runner == BY_C)
        memcpy(race->expected, race->out, SIZE);
    size_t wrong = 0, written = 0;
    for (size_t i = 0; i < SIZE; i++) {
        wrong += abs(race->out[i] - race->expected[i]) > !race->work->is_exact;
        written += race->expected[i] != 0;
    }
    return (written && wrong <= (race->work->is_exact ? 0 : written / 100)) ||
           FAIL(err, STATUS_DIFFERENT, "%s: %zu bytes from %s differ from plain C's",
                race->work->name, wrong, runner == BY_DEVICE ? "the CPU device" : "PoCL");
}

static bool prepare(Race *race, const Work *work, Error *err) {
    Kernel kernel;
    race->work = work;
    race->grid[0] = (uint32_t)size_div_up(size_div_up(WIDTH, work->shrink[0]), work->block[0]);
    race->grid[1] = (uint32_t)size_div_up(size_div_up(HEIGHT, work->shrink[1]), work->block[1]);
    if (race->has_opencl)
        race->cl_kernel = race->cl.CreateKernel(race->cl.program, work->name, NULL);
    return program_find_kernel(&race->arena, &race->program, work->name, &kernel, err) &&
           signature_build(&race->arena, &race->program, kernel, &race->signature, err);
}

static bool time_work(Race *race, const Work *work, Error *err) {
    Runner runners = race->has_opencl ? RUNNERS : BY_OPENCL;
    double best[RUNNERS] = {INFINITY, INFINITY, INFINITY};
    if (!prepare(race, work, err))
        return false;
    for (Runner runner = BY_C; runner < runners; runner++)
        if (!check(race, runner, err))
            return false;
    double end = clock_seconds() + SECONDS;
    for (unsigned i = 0; i < ROUNDS * runners || clock_seconds() < end; i++) {
        double start = clock_seconds();
        if (!run(race, i % runners, err))
            return false;
        best[i % runners] = fmin(best[i % runners], clock_seconds() - start);
    }
    printf("%-11s %-29s %7.2f", work->name, work->temperament, best[BY_C] * 1e3);
    for (Runner runner = BY_DEVICE; runner < runners; runner++) {
        printf(" %9.2f %5.2fx", best[runner] * 1e3, best[runner] / best[BY_C]);
        race->logs[runner] += log(best[runner] / best[BY_C]);
    }
    printf("\n");
    fflush(stdout);
    race->worst = fmax(race->worst, best[BY_DEVICE] / best[BY_C]);
    race->count++;
    return true;
}

static bool time_all(Race *race, const char *const *names, size_t count, Error *err) {
    printf("%dx%d on %s; in ms, the best of %d rounds or more, taken in turns\n%s\n%41s %7s %16s "
           "%16s\n",
           WIDTH, HEIGHT, race->device->name, ROUNDS,
           race->has_opencl ? race->cl.version : "PoCL is not installed, and is left out", "",
           "plain C", "CPU device", "PoCL");
    for (const Work *work = works; work < works + work_count; work++)
        if ((!count || string_index(work->name, names, count) >= 0) && !time_work(race, work, err))
            return false;
    if (!race->count)
        return FAIL(err, STATUS_USAGE, "bench/cpu/plain.c has no such kernel");
    printf("geometric mean: the CPU device %.2fx (at worst %.2fx)",
           exp(race->logs[BY_DEVICE] / race->count), race->worst);
    if (race->has_opencl)
        printf(", PoCL %.2fx", exp(race->logs[BY_OPENCL] / race->count));
    printf("\n");
    return true;
}

int main(int argc, char **argv) {
    Race race = {0};
    Error err = {0};
    setenv("PTXRUN_CPU", "compile", 0);
    uint8_t *pixels = race.in = arena_pixels(&race.arena, (size_t)3 * SIZE, false);
    if (pixels) {
        race.out = pixels + SIZE, race.expected = race.out + SIZE;
        paint(race.in);
    }
    bool ok = (pixels || FAIL_MEMORY(&err)) && open_device(&race, &err) &&
              open_opencl(&race, &err) &&
              time_all(&race, (const char *const *)argv + 1, (size_t)argc - 1, &err);
    if (!ok)
        fprintf(stderr, "%s\ncpu_kernels: %s\n", err.detail, err.message);
    module_free(race.queue, &race.module);
    queue_close(&race.queue);
    device_close(&race.device);
    arena_free(&race.arena);
    return (int)err.status;
}
