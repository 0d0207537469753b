// What a stage of a chain gets from the stages before it.
#pragma once

#include "engine/run.h"

#define FIRST_IMAGE "@input"

// The resource that NAME or STAGE.NAME means among the first `count` stages: the nearest that has
// one, or that stage's, from 1. NULL if there is none.
const Resource *run_find_resource(const Run *run, size_t count, const char *name, StageRun **stage);

// Adds what each @OTHER among its arguments names, and then the other outputs of the stage before,
// in order.
MUST_USE bool handoffs_add(Run *run, size_t index, Inputs *inputs, Error *err);
bool stage_takes_first_image(const Stage *stage);
// The extent of the last picture that a stage before that one made or worked on, or else the first
// image; zero if there is none.
Extent handoffs_picture(const Run *run, size_t index);
// "'out' of blur", with the stage's number where the kernel's name does not tell.
const char *buffer_label(const Run *run, StageBuffer place);
// Whether two names are the same, but for the words that say where a buffer is or which way it
// goes.
bool names_agree(Arena *arena, const char *a, const char *b);
// Warns where the order has crossed two buffers that both stages call by the same names.
void handoffs_check_names(const Run *run, size_t index);
