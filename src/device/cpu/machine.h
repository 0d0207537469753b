// The CPU device's memory, textures and modules.
//
// The device's addresses lie above all of the host's. They are cut into windows of 2^40 bytes, with
// each buffer or variable in the middle of a window of its own: so an access that misses by any
// likely distance, either way, is still known to have been meant for that buffer.
#pragma once

#include "device/backend.h"

enum { WINDOW_BITS = 40 };

typedef enum {
    WINDOW_SHARED = 256, // the low 32 bits are an address in shared memory
    WINDOW_LOCAL,        // or on the thread's stack
    WINDOW_PARAMETERS,
    WINDOW_FUNCTIONS,  // plus a function's id
    WINDOW_REFERENCES, // plus a variable's id: the handle of a texture or surface reference
    WINDOW_REGIONS = 272,
    WINDOW_HEAP = 3 << 21, // up to the last address that is not negative
} Window;

// Shared memory has smaller windows, one for each variable, and the stack is one such window.
enum { SHARED_WINDOW_BITS = 20, STACK_START = 1 << 30 };

static inline uint64_t window_start(size_t window) {
    return (uint64_t)window << WINDOW_BITS;
}

static inline uint64_t window_middle(size_t window) {
    return window_start(window) + ((uint64_t)1 << (WINDOW_BITS - 1));
}

static inline bool is_host_address(uint64_t address) {
    return address < window_start(WINDOW_SHARED);
}

static inline bool is_global_address(uint64_t address) {
    return is_host_address(address) || address >= window_start(WINDOW_REGIONS);
}

static inline uint64_t shared_window_middle(size_t variable) {
    return ((uint64_t)(variable + 1) << SHARED_WINDOW_BITS) + (1U << (SHARED_WINDOW_BITS - 1));
}

static inline bool bytes_overlap(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size) {
    return (uintptr_t)bytes < (uintptr_t)other + other_size &&
           (uintptr_t)other < (uintptr_t)bytes + size;
}

typedef struct {
    uint8_t *bytes; // NULL if the window is free
    uint64_t start;
    size_t size;
    MemoryLayout layout;
    bool is_constant, is_filled;
    uint8_t *written; // under --check, a flag for each byte of memory that was not filled
    uint64_t serial;  // tells it from an earlier region in the same window
} Region;

typedef struct {
    bool exists, is_surface;
    Sampler sampler;
    SamplerExtras extras;
    uint64_t address, serial; // of its first texel, and of the region that was there
    MemoryLayout layout;
} CpuView;

// The free places of a list. The one that has been free for longest is taken first.
typedef struct {
    VEC(uint32_t) places;
    size_t taken;
    size_t resting; // so many are never taken, so that a stale address or handle faults
} Vacancies;

typedef struct DeviceHeap DeviceHeap;

// A queue is a machine of its own.
typedef struct {
    Queue queue;
    Arena arena;
    VEC(Region) regions;     // from WINDOW_REGIONS on
    VEC(Region) host_ranges; // mapped at the host's own addresses, in their order
    VEC(CpuView) views;      // an object's handle is its place, plus 1
    Vacancies free_regions, free_views;
    DeviceHeap *heap;         // NULL until a kernel needs it
    uint64_t serial, tracked; // the latter, when every region last had its writes tracked
    bool serves_program;
} Cpu;

typedef struct Code Code;
typedef struct Native Native;

struct Module {
    Arena arena;
    const Program *program;
    uint64_t serial;       // tells it from those that have been freed
    bool is_programs;      // its queue serves a program
    uint64_t *addresses;   // by variable id; 0 unless it is global or constant
    CpuView *references;   // by variable id
    VEC(Code *) kernels;   // those decoded so far
    VEC(Native *) natives; // and their compiled code
    const bool *left_out;  // in a dry run, by the kernel's instructions; or NULL
};

static inline Cpu *cpu_of(Queue *queue) {
    return (Cpu *)queue;
}

// NULL if nothing is in that address's window.
static inline Region *region_at(const Cpu *cpu, uint64_t address) {
    uint64_t index = (address >> WINDOW_BITS) - WINDOW_REGIONS;
    return index < cpu->regions.count && cpu->regions.items[index].bytes
               ? &cpu->regions.items[index]
               : NULL;
}

// regions.c
bool vacancy_take(Vacancies *vacancies, size_t *index);
void vacancy_add(Arena *arena, Vacancies *vacancies, size_t index);
// Gives it a window, and bytes unless they are lent.
MUST_USE bool region_create(Cpu *cpu, Region region, uint64_t *address, Error *err);
// The bytes stay their owner's.
MUST_USE bool host_range_add(Cpu *cpu, Region region, Error *err);
// How many start at or below the address.
size_t host_ranges_up_to(const Cpu *cpu, uint64_t address);
Region *host_range_at(const Cpu *cpu, uint64_t address);
// Of either kind.
void region_free(Cpu *cpu, uint64_t address);
// Gives it `written`, unless it is filled. False if there is no room.
MUST_USE bool region_track_writes(Cpu *cpu, Region *region);
MUST_USE bool view_add(Cpu *cpu, const CpuView *view, uint64_t *handle, Error *err);
void view_remove(Cpu *cpu, uint64_t handle);

// The region of that window, or the host's range that holds the address; or NULL.
static inline Region *region_find(const Cpu *cpu, uint64_t address) {
    return is_host_address(address) ? host_range_at(cpu, address) : region_at(cpu, address);
}

// heap.c
MUST_USE bool device_heap_open(Cpu *cpu, Error *err);
void device_heap_close(Cpu *cpu);

// launch.c
bool cpu_launch(Queue *queue, Module *module, const Launch *launch, double *seconds, Error *err);
