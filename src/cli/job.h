// One `run` or `copy`, in steps, so that a batch or a watch can take them many times.
#pragma once

#include "cli/verdict.h"

typedef struct {
    Cli *cli;
    Inputs inputs;      // positional ones, then those of --arg, then that of --expect
    bool spends_inputs; // nothing reads their pixels once the outputs are ready to encode
    Strings files;      // the outputs
    Run run;
    Copy copy;
    Outputs outputs;
    Image judged; // what --expect is compared with
    Verdict verdict;
} Job;

typedef struct {
    // Lists the inputs and checks the outputs' places; the inputs are read next.
    bool (*gather)(Job *job, Error *err);
    // Work on the inputs that needs no device; may be NULL.
    bool (*prepare)(Job *job, Error *err);
    // All that needs the device, of which it leaves nothing in use.
    bool (*launch)(Job *job, Error *err);
    // Writes the outputs, and puts the result into the Cli.
    bool (*finish)(Job *job, Error *err);
} JobSteps;

extern const JobSteps run_steps;

Job job_start(Cli *cli);
MUST_USE bool job_prepare(Job *job, const JobSteps *steps, Error *err);
// With the preview, if one is asked for.
MUST_USE bool job_finish(Job *job, const JobSteps *steps, Error *err);
// Passes on what the kernel printed. Call it after the launch, even a failed one.
void job_pass_on_printed(Job *job);
// The whole of it, with the device starting as the inputs are read, and closing as the outputs are
// written.
MUST_USE bool job_run_once(Cli *cli, const JobSteps *steps, Error *err);

// job_run.c
// Checks the operands of `run`, `watch` or `bench`, and takes the kernel from them.
MUST_USE bool job_take_kernel(Cli *cli, Error *err);
// A result as it would be written: as numbers for NPY, else as a picture.
MUST_USE bool job_result_image(const Job *job, const Result *result, bool as_numbers, Image *image,
                               Error *err);
// The first result that has a file, or NULL. With `add`, the kernel's output is one.
Result *job_main_result(Cli *cli, bool add);
