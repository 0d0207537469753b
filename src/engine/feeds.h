// Which output of a loop becomes which input of its next pass.
#pragma once

#include "engine/run.h"

// The loop's stages must be planned, and its flags found.
MUST_USE bool feeds_find(Run *run, Loop *loop, Error *err);
// Once every loop has its feeds.
void feeds_find_swaps(Run *run);
// NULL if the loop has none for that resource.
const Feed *feed_into(const Loop *loop, const Resource *resource);
