// A call's arguments, as the settings of a pipeline's stages and the inputs of a run.
#pragma once

#include "library/pipeline.h"

// Gives the stages the call's arguments, over those that they were loaded with. The plans are kept
// if the last call had the same.
MUST_USE bool arguments_apply(ptxrun_pipeline *pipeline, Arena *scratch, const ptxrun_call *call,
                              Error *err);
// Lists the call's images with no pixels, and then reads the files that arguments name. `places`
// gets the place of each argument's image among them.
MUST_USE bool arguments_list_inputs(const ptxrun_pipeline *pipeline, Job *job,
                                    const ptxrun_call *call, size_t *places, Error *err);
