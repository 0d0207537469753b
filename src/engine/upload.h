// Gives a resource its first contents, in its own format, and says what that loses.
#pragma once

#include "plan/plan.h"

// An input as it was last put on a device, for a later run. Its owner frees the memory.
struct Resident {
    Queue *queue;
    Memory memory;
    Format format;
    Range range;
    bool planar;
};

typedef struct {
    Arena *arena;
    Notes *notes;
    Queue *queue;
    const Resource *resource;
    Memory *memory;
    const char *label; // of what it is filled from, or NULL
} Upload;

// Whether the resource gets its input's bytes as they are.
bool upload_is_plain(const Resource *resource);
// From its file, its list or its fill, whichever it has.
MUST_USE bool upload_contents(const Upload *upload, Error *err);
// From an image whose floats have that range.
MUST_USE bool upload_image(const Upload *upload, const Image *source, Range range, Error *err);
