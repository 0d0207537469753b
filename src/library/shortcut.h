// The calls on a GPU's arrays that a pipeline has run, each with the launch that makes it again.
#pragma once

#include "engine/direct.h"

#include <ptxrun.h>

typedef struct Shortcut Shortcut;

// All zeroes is empty.
typedef struct {
    Shortcut *kept[16];
    size_t next; // the one to replace
} Shortcuts;

// After a run of that call, whose first inputs are its arguments' images in the order of `places`.
MUST_USE bool shortcuts_learn(Shortcuts *shortcuts, Pipeline *pipeline, const Run *run,
                              const ptxrun_call *call, const size_t *places, Error *err);
// One that is set up for the call; or NULL.
Shortcut *shortcuts_find(Shortcuts *shortcuts, const ptxrun_call *call);
MUST_USE bool shortcut_launch(Shortcut *shortcut, Queue *queue, Error *err);
void shortcuts_clear(Shortcuts *shortcuts);
