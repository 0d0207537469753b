// What a program's host code says of its samplers, as `// ptxrun-sampler` comments in its PTX.
#pragma once

#include "base/text.h"

typedef enum {
    SAMPLER_FILTER,
    SAMPLER_ADDRESS,
    SAMPLER_NORMALIZED,
    SAMPLER_READ,
    SAMPLER_SETTINGS
} SamplerSetting;

typedef struct {
    // As a flag spells it: point linear; clamp wrap mirror border; false true; element float. NULL
    // if the host code does not settle it.
    const char *value;
    // "file.cu:12", where it is set; with a NULL value, it is set there but not to one constant.
    // NULL if it is never set.
    const char *place;
} HostSetting;

typedef struct {
    // The host code that sets this sampler up was seen, so what it leaves unset is point, clamp,
    // false or element.
    bool is_known;
    HostSetting settings[SAMPLER_SETTINGS];
} HostSampler;

// `kernel` is its unqualified source name. `texture` is a reference's source name, or that of a
// texture object's parameter or variable. `parameter` is its index or -1. `axes` is 1, 2 or 3: the
// address modes that matter.
HostSampler sampler_facts_find(Arena *arena, const char *ptx, const char *kernel,
                               const char *texture, int parameter, size_t axes);

// The settings as host code has them, with an address mode for each axis.
typedef enum {
    SLOT_FILTER,
    SLOT_NORMALIZED,
    SLOT_READ,
    SLOT_ADDRESS,
    SLOT_COUNT = SLOT_ADDRESS + 3
} SamplerSlot;

// `owner` is a variable's name, "KERNEL:PARAMETER", or "*" for all texture objects. `value` is
// CUDA's number for it, or negative if it is not settled. `place` is NULL if it is never set.
void sampler_facts_write(Text *ptx, const char *owner, SamplerSlot slot, int value,
                         const char *place);
