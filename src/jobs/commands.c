// The commands that take an image or a folder of them.
#include "jobs/commands.h"

#include "base/file.h"
#include "image/codec/raw.h"
#include "jobs/batch.h"
#include "jobs/batch_files.h"
#include "jobs/compare.h"
#include "jobs/copy.h"
#include "jobs/frames.h"
#include "jobs/run.h"
#include "jobs/startup.h"

static bool run_once_or_batch(Job *job, const JobSteps *steps, Error *err) {
    const Request *request = &job->request;
    if (batch_is_wanted(request) && request->report && request->chain.observing.profile)
        return FAIL(err, STATUS_USAGE,
                    "a report has room for the profile of one image, and this is a batch" REMEDY
                    "give one image, or leave out " SETTING("report") " or " SETTING("profile"));
    if (batch_is_wanted(request) && (request->by_frame || raw_is_given(&request->reading.raw)))
        return FAIL(err, STATUS_USAGE,
                    "%s is for files and streams, and an input is a folder" REMEDY
                    "give one file, or join them with cat and give -",
                    request->by_frame ? SETTING("frames") : SETTING("raw"));
    if (batch_is_wanted(request) && request->also_expect.count)
        return FAIL(err, STATUS_USAGE,
                    "a batch compares one output, and " SETTING("expect") " is given twice" REMEDY
                                                                          "run it once for each");
    if (batch_is_wanted(request))
        return batch_run(job, steps, err);
    if (request->shards || request->skip_existing || request->input_endings.count)
        return FAIL(err, STATUS_USAGE,
                    "%s is for a batch, and no input is a folder" REMEDY
                    "leave it out, or give a folder",
                    request->shards          ? SETTING("shard")
                    : request->skip_existing ? SETTING("skip-existing")
                                             : SETTING("input-formats"));
    return (steps->launch && frames_are_wanted(request) ? frames_run : job_run_once)(job, steps,
                                                                                     err);
}

bool job_run(Job *job, Error *err) {
    return run_once_or_batch(job, &run_steps, err);
}

bool job_copy(Job *job, Error *err) {
    Request *request = &job->request;
    Stage *stage = request->chain.stages.items;
    stage->spec = request->kernel ? kernel_spec_parse(&job->arena, request->kernel)
                                  : (KernelSpec){copy_builtin(request->via), NULL};
    VEC_EACH (argument, &stage->options.arguments)
        if (argument_is_file(argument))
            return FAIL(err, STATUS_USAGE,
                        "copy reads one image, so " SETTING(
                            "arg") " cannot name %s" REMEDY
                                   "use 'ptxrun run' for a kernel with several inputs",
                        argument->value);
    return run_once_or_batch(job, &copy_steps, err);
}

bool job_compare(Job *job, Error *err) {
    const char *const *both = job->request.inputs.items;
    bool first_is_folder = file_is_folder(both[0]);
    if (first_is_folder != file_is_folder(both[1]))
        return FAIL(err, STATUS_USAGE,
                    "%s is a folder, and %s %s" REMEDY "give two images or two folders",
                    both[!first_is_folder], path_shown(both[first_is_folder]),
                    file_is_missing(both[first_is_folder]) ? "does not exist" : "is not");
    return run_once_or_batch(job, &compare_steps, err);
}
