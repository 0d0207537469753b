// Plans a chain's loops: which stages each holds, when it ends, and what a pass starts with.
#pragma once

#include "engine/run.h"

// Gives each loop its stages, before any is planned.
MUST_USE bool loops_outline(Run *run, Error *err);
// Whether a stage may be launched more than once.
bool loops_repeat(const Run *run, size_t index);
// The names by which the loops around a stage would find their flags in it.
Strings loops_flags(const Run *run, size_t index);
// Once that stage is planned, plans the loop that ends there, if one does.
MUST_USE bool loops_plan(Run *run, size_t index, Error *err);
// Once all are.
MUST_USE bool loops_complete(Run *run, Error *err);

// The largest loop that starts at `first` and ends before `end`, or NULL.
const Loop *loop_starting(const Run *run, size_t first, size_t end);
// The one that gives frames, or NULL.
const Loop *loop_with_frames(const Run *run);
// Whether a buffer that is read as well as written starts anew in each pass, and keeps no state.
bool loop_restarts(const Loop *loop, StageBuffer place);
