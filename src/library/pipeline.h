#pragma once

#include "base/digest.h"
#include "library/device.h"
#include "library/session.h"
#include "library/shortcut.h"

struct ptxrun_pipeline {
    Session loaded; // with the compiled chain
    ptxrun_device *device;
    Pipeline pipeline;
    Shortcuts shortcuts;

    LaunchOptions *stated; // each stage's, as it was loaded
    Job settings;          // owns the stages' present arguments
    const char *spelt;     // the call that those are from; or NULL
    Digest checked;        // the plans of the last run that went well; or zero
    bool is_like_last;     // that run had these arguments

    Arena said;
    const char *warnings, *printed;
};

// Keeps what a job has said, in place of what the last one did.
void pipeline_keep_words(ptxrun_pipeline *pipeline, const Job *job, const char *printed);
