// Where kernels run. Limits are checked here, once, before any back end is asked.
#pragma once

#include "analysis/signature.h"
#include "base/notes.h"
#include "image/image.h"

typedef enum { DEVICE_AUTO, DEVICE_GPU, DEVICE_CPU } DeviceKind;

typedef struct {
    DeviceKind kind;
    int index; // of a GPU
} DeviceChoice;

typedef struct {
    size_t memory; // bytes
    size_t linear_texels;
    Extent texture[GEOMETRIES], surface[GEOMETRIES]; // the largest arrays, by geometry
    Extent pitched, gather;

    uint32_t shared_per_block; // with the opt-in
} DeviceLimits;

typedef struct DeviceCalls DeviceCalls;

typedef struct {
    const DeviceCalls *calls;
    DeviceKind kind;
    char id[16];    // "gpu:0", "cpu"
    char name[128]; // "NVIDIA H100 80GB HBM3"
    uint32_t architecture;
    DeviceLimits limits;
} Device;

// One thread's way into a device, with modules and memory of its own. Its work is done in order,
// and overlaps that of the device's other queues.
typedef struct {
    Device *device;
    Budget *budget;   // or NULL
    bool timed_out;   // a launch did
    bool lost_device; // by a kernel that faulted or never ended; see queue_is_bystander
} Queue;

typedef struct Module Module;

typedef enum { MEMORY_LINEAR, MEMORY_PITCH, MEMORY_ARRAY, MEMORY_VARIABLE } MemoryKind;

typedef struct {
    const char *name; // for messages
    MemoryKind kind;
    Format format;
    Extent extent;  // layers and faces count as depth, or as height where they are 1D
    size_t pitch;   // bytes from row to row
    size_t padding; // bytes of linear memory after the last row
    Geometry geometry;
    uint32_t levels; // of a mipmapped array, each packed after the last; else 0
    bool for_surface, for_gather;
    bool will_be_filled; // so it need not be zeroed
    size_t room;         // bytes for a GPU to set aside, so that it can be used again
    // Packed pixels, aligned to 16 and outliving the memory, that the CPU device may use in place.
    uint8_t *lent;
    const char *symbol; // of a variable, with the place in it
    size_t offset;
} MemoryLayout;

typedef struct {
    MemoryLayout layout;
    uint64_t address; // means nothing to a kernel if it is an array
    void *own;        // the back end's
    void *own_levels; // likewise, of a mipmapped array, whose first level is then `own`
    bool exists;
} Memory;

typedef enum { FILTER_POINT, FILTER_LINEAR } Filter;
typedef enum { ADDRESS_CLAMP, ADDRESS_WRAP, ADDRESS_MIRROR, ADDRESS_BORDER } AddressMode;

typedef struct {
    Filter filter;
    AddressMode address;
    bool normalized; // coordinates run from 0 to 1
    bool read_float; // integer texels are read as floats from 0 to 1
} Sampler;

// What only a program's host code sets. All zeroes is a plain sampler.
typedef struct {
    bool has_axes; // y and z have these modes, and not the sampler's
    AddressMode address_y, address_z;
    uint32_t border[4]; // as a fetch gives it
    bool is_srgb, is_seamless;
    Filter level_filter;
    float level_bias, lowest_level, highest_level;
} SamplerExtras;

// A texture or a surface over some memory. A mipmap's levels are filtered as its texels are.
typedef struct {
    bool is_surface;
    Sampler sampler;
    const char *reference; // the symbol to bind; NULL makes an object
    uint64_t handle;       // of an object, once it exists
    bool exists;
    const SamplerExtras *extras; // or NULL
} View;

typedef enum {
    FAULT_OTHER, // a trap, a deadlock, or what only a check finds
    FAULT_ADDRESS,
    FAULT_ALIGNMENT,
    FAULT_HANDLE, // no texture or surface, or the wrong kind
    FAULT_ASSERT,
    FAULT_STACK,
} FaultKind;

typedef struct {
    FaultKind kind;
    uint64_t address; // or the handle
} Fault;

// Gives the words for the memory at or near that address, such as "'out'", or NULL. Several threads
// may ask at once.
typedef const char *MemoryNamer(Arena *arena, uint64_t address);

// What a launch has if a program's host code made it. Its remedies then speak of that code.
typedef struct {
    MemoryNamer *name_memory;
    bool is_cooperative;
    Fault fault; // takes the kind of the fault, if there is one
} HostLaunch;

typedef struct Observations Observations;

typedef struct {
    const Signature *signature;
    uint32_t grid[3], block[3];
    uint32_t shared; // dynamic bytes
    Bytes parameters;
    double timeout;   // seconds
    unsigned repeats; // further launches, for timing
    bool cold;        // the GPU's L2 cache is emptied first
    bool check;       // every check that the device can make
    Text *printed;    // takes the kernel's printf; may be NULL
    Notes *notes;
    HostLaunch *host;           // or NULL
    Observations *observations; // or NULL; only the CPU device adds to them
    // What a back end has learnt of it, for queue_launch_again.
    void *own;
    bool must_wait;
} Launch;

// "auto", "gpu", "gpu:N" or "cpu".
MUST_USE bool device_choice_parse(const char *text, DeviceChoice *choice, Error *err);
// DEVICE_AUTO takes the CPU only on a machine with no GPU, and says so.
// Its description can be read at once, while it goes on starting. The CPU's name tells the budget's
// threads.
MUST_USE bool device_open(DeviceChoice choice, const Budget *budget, Notes *notes, Device **device,
                          Error *err);
// Says which device it is, as opening it does.
void device_note(const Device *device, Notes *notes);
// Waits until it has started, and lets the calling thread use it.
MUST_USE bool device_adopt(Device *device, Error *err);
void device_close(Device **device);

// The calling thread must have adopted the device. The budget must outlive the queue.
MUST_USE bool queue_open(Device *device, Budget *budget, Queue **queue, Error *err);
void queue_close(Queue **queue);
// Whether another queue has lost the device, so that this one's failures say nothing of its work.
// Only a new process gets a lost GPU back, and until then any call on it may never return.
bool queue_is_bystander(Queue *queue);

// The program must outlive the module.
MUST_USE bool module_load(Queue *queue, const Program *program, Module **module, Error *err);
void module_free(Queue *queue, Module **module);

// Refuses the total that what has that name brings the memory in use to, if the limit or the device
// has no room.
MUST_USE bool memory_check_room(const Queue *queue, const char *name, size_t total, Error *err);
// New memory is zero. A variable keeps its contents.
MUST_USE bool memory_create(Queue *queue, Module *module, const MemoryLayout *layout,
                            Memory *memory, Error *err);
// Whether memory that is done with could stand for new memory of that layout.
bool memory_can_hold(const Memory *memory, const MemoryLayout *layout);
MUST_USE bool memory_reuse(Queue *queue, const MemoryLayout *layout, Memory *memory, Error *err);
MUST_USE bool memory_clear(Queue *queue, Memory *memory, Error *err);
void memory_free(Queue *queue, Memory *memory);
// The host's side is tightly packed.
MUST_USE bool memory_write(Queue *queue, Memory *memory, const void *from, Error *err);
MUST_USE bool memory_read(Queue *queue, const Memory *memory, void *to, Error *err);
// The two must have the same extent and pixel size.
MUST_USE bool memory_copy(Queue *queue, Memory *to, const Memory *from, Error *err);
size_t memory_size(const MemoryLayout *layout);
// One level of a mipmapped array as an array of its own, with the byte at which it starts.
MemoryLayout memory_level(const MemoryLayout *layout, uint32_t level, size_t *offset);
// Down to one texel.
uint32_t memory_most_levels(const MemoryLayout *layout);
// Writes, reads and copies reach only an array's first level; this gives another to them. It is
// not to be freed.
MUST_USE bool memory_get_level(Queue *queue, const Memory *memory, uint32_t level, Memory *own,
                               Error *err);
// What creating it adds to the memory in use: nothing, for a variable.
size_t memory_cost(const MemoryLayout *layout);
const char *memory_kind_name(MemoryKind kind);

MUST_USE bool view_create(Queue *queue, Module *module, const Memory *memory, View *view,
                          Error *err);
void view_free(Queue *queue, View *view);

enum { MAX_BLOCK_THREADS = 1024 };

// These limits are the same on every device, so a plan can be held to them with none.
MUST_USE bool launch_check_shape(const PtxFunction *kernel, const uint32_t *grid,
                                 const uint32_t *block, Error *err);
// Whether what the kernel prints can only be caught from the process's standard output, which no
// other thread may then use during its launch.
bool launch_takes_stdout(const Device *device, const Signature *signature);
// Waits for the kernel, and gives the device's time for one launch. A GPU runs one queue's kernel
// at a time, so that a fault is known to be its own.
MUST_USE bool queue_launch(Queue *queue, Module *module, const Launch *launch, double *seconds,
                           Error *err);
// Makes a launch again, which took that long before; only its parameters may differ. A GPU may
// leave it running, and must then be settled before anything but a launch, a view, or a copy, a
// read, a write or a clearing of its memory. The launch must last until then.
MUST_USE bool queue_launch_again(Queue *queue, Module *module, Launch *launch, double seconds,
                                 Error *err);
// Waits for any such launches.
MUST_USE bool queue_settle(Queue *queue, Error *err);
