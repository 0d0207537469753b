// What the parts of the GPU back end share.
#pragma once

#include "base/threads.h"
#include "device/backend.h"
#include "device/gpu/driver.h"
#include "ptx/ptx_needs.h"

// Bytes for each thread; 0 until a kernel needs them.
typedef struct {
    size_t default_room;
    size_t room, size; // beyond a kernel's own frame, and with it
} Stack;

typedef struct {
    size_t size;       // 0 until a module needs it
    uint64_t *refused; // where a kernel leaves the size of a request that got null
} KernelHeap;

typedef struct {
    CUmodule handle;
    bool reports_refusals; // its allocators write to KernelHeap.refused
    bool uses_log;         // for its printf
    CUdeviceptr log;       // the variable that tells it where
} GpuModule;

typedef struct {
    Device device;
    Driver driver;
    CUdevice card;
    CUcontext context;
    Task starting; // makes the context
    Error start_error;
    atomic_bool is_lost; // only leaving the process frees anything
    // Held while a kernel runs, and for the members below.
    pthread_mutex_t lock;
    bool can_print; // through the driver
    uint64_t *log;  // of printf; zero between launches
    Stack stack;
    KernelHeap heap;
} Gpu;

typedef struct {
    Queue queue;
    CUstream stream;
    CUevent start, stop;
    Memory eraser; // written to empty the L2 cache
    Pinner pinner;
    // The launches that were left running. While there are any, the queue holds the GPU's lock.
    const Launch *last_left;
    unsigned left_count;
    double left_seconds; // that they are expected to take
} GpuQueue;

static inline Gpu *gpu_of(const Queue *queue) {
    return (Gpu *)queue->device;
}

static inline GpuQueue *gpu_queue_of(Queue *queue) {
    return (GpuQueue *)queue;
}

static inline GpuModule *gpu_module_of(Module *module) {
    return (GpuModule *)module;
}

static inline CUmodule module_handle(Module *module) {
    return gpu_module_of(module)->handle;
}

#define GPU(gpu, err, ...) DRIVER(&(gpu)->driver, err, __VA_ARGS__)

// A call that goes into the queue's stream.
#define ENQUEUE(queue, err, ...) GPU(gpu_of(queue), err, __VA_ARGS__, gpu_queue_of(queue)->stream)

// queue.c
bool gpu_queue_open(Device *device, Budget *budget, Queue **queue, Error *err);
void gpu_queue_close(Queue *queue);
bool gpu_queue_is_bystander(Queue *queue);
// Pins the host's memory, if the queue's heap keeps it.
void gpu_pin(Queue *queue, const void *inside);

// module.c
bool gpu_module_load(Queue *queue, const Program *program, Module **module, Error *err);
void gpu_module_free(Queue *queue, Module *module);
// Whether the program will use the log, if it prints.
bool gpu_will_log(const Device *device, const Program *program);

// reserves.c
MUST_USE bool gpu_reserve_stack(Queue *queue, CUfunction function, Error *err);
// Must come before the first module that allocates is loaded.
MUST_USE bool gpu_reserve_heap(Queue *queue, Error *err);
// The module is one that ptx_watch_heap made.
MUST_USE bool gpu_watch_heap(Queue *queue, CUmodule module, Error *err);

// printf.c. These need the lock.
MUST_USE bool gpu_log_attach(Gpu *gpu, GpuModule *module, Error *err);
MUST_USE bool gpu_log_start(Queue *queue, const GpuModule *module, Error *err);
// Gives the launch what it has printed, and empties the log. False if memory ran out.
MUST_USE bool gpu_log_finish(Gpu *gpu, const Launch *launch, bool has_ended_well);

// memory.c
bool gpu_memory_create(Queue *queue, Module *module, Memory *memory, Error *err);
bool gpu_memory_clear(Queue *queue, Memory *memory, Error *err);
void gpu_memory_free(Queue *queue, Memory *memory);
bool gpu_memory_write(Queue *queue, Memory *memory, const void *from, Error *err);
bool gpu_memory_read(Queue *queue, const Memory *memory, void *to, Error *err);
bool gpu_memory_copy(Queue *queue, Memory *to, const Memory *from, Error *err);
bool gpu_memory_get_level(Queue *queue, const Memory *memory, uint32_t level, Memory *own,
                          Error *err);
CUarray_format gpu_array_format(SampleType type);

// view.c
bool gpu_view_create(Queue *queue, Module *module, const Memory *memory, View *view, Error *err);
void gpu_view_free(Queue *queue, View *view);

// fault.c
MUST_USE bool gpu_check_not_lost(const Queue *queue, Error *err);
bool gpu_is_fault(CUresult result);
// Always false.
bool gpu_fail_fault(Gpu *gpu, const Launch *launch, const PtxNeeds *needs, CUresult result,
                    Error *err);
// If a request of the last launch's was refused.
void gpu_warn_of_heap(const Gpu *gpu, const Launch *launch);
MUST_USE bool gpu_check_printf(const Launch *launch, const PtxNeeds *needs, Error *err);

// launch.c
bool gpu_launch(Queue *queue, Module *module, const Launch *launch, double *seconds, Error *err);
bool gpu_launch_again(Queue *queue, Module *module, Launch *launch, double seconds, Error *err);
// Sets the launch's `own` and `must_wait`.
MUST_USE bool gpu_learn(Queue *queue, Module *module, Launch *launch, Error *err);
CUresult gpu_start_on(Queue *queue, CUstream stream, CUfunction function, const Launch *launch);
bool gpu_settle(Queue *queue, Error *err);
