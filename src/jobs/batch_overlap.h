// Where a batch's files meet, by nested folders or by links. A job checks only its own files, yet
// what one writes could be what another reads or writes.
#pragma once

#include "base/arena.h"

typedef struct {
    const char *path;
    bool is_folder; // in which each job has a file of its own
    bool is_diff;
    const char *ending; // that replaces each name's, without the dot; or NULL
} Place;

typedef VEC(Place) Places;

// The path of the file that the job called `name` has in the place.
const char *place_file(Arena *arena, const Place *place, const char *name);

// Moves to `repeats` those of the `names` that read and write the very files of an earlier one.
// Beyond that, only an output may replace a file that is used, and only its own job's input.
MUST_USE bool batch_overlap_resolve(Arena *arena, const Places *reads, const Places *writes,
                                    Strings *names, Strings *repeats, Error *err);
