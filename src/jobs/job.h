// One request being carried out: what it has to say, its result, and the files that it will write.
#pragma once

#include "base/output.h"
#include "image/codec/png.h"
#include "image/codec/series.h"
#include "jobs/request.h"
#include "report/record.h"

typedef struct Job Job;
typedef struct Kept Kept;

// What jobs need of whoever asked for them. A batch or a watch calls these in its worker process,
// on one thread at a time.
typedef struct {
    void *context;
    Speller *spell;
    // Adds the defaults in a compiled stage's comment, under the settings that it has already.
    bool (*read_defaults)(Job *job, Stage *stage, Error *err);
    // Gives a stage one more setting, over those that it has.
    bool (*apply)(Job *job, Stage *stage, const char *name, const char *value, Error *err);
    // Makes the request anew in an empty job, and lists the files that it was read from.
    bool (*reread)(Job *job, Strings *files, Error *err);
    // Makes the request of a run from an argument file, in an empty job.
    bool (*read_case)(Job *job, const char *path, Error *err);
    // Passes on the notes that are new.
    void (*tell)(Job *job);
    // Passes on the result or the error, commits the outputs if all is well, and gives the status.
    Status (*deliver)(Job *job, const Error *err);
    // With none done, it makes way for other output.
    void (*show_progress)(size_t done, size_t total, double seconds);
    // Passes on what is found in a running program; the record is as a line of its log.
    void (*diagnose)(Job *job, const Record *diagnostic);
} Front;

// An image that is ready to be written.
typedef struct {
    const char *path;
    Image image;
    PngKeep keep;
} ReadyImage;

typedef struct {
    Expectation file;
    size_t result; // its place among the run's
    Image *image;  // with no pixels, if an update is to make the file
} Golden;

struct Job {
    Arena arena;
    const Front *front;
    Request request;
    Kept *kept;          // in a warm worker; else NULL
    const char *subject; // in a batch, the file that it is about

    Notes notes;
    size_t notes_told;
    Record *result;
    Status status;        // of a job that has its result, and yet has not succeeded
    int program_code;     // the exit code of a program that it ran, which wins unless it is 0
    bool was_interrupted; // that program was ended by Ctrl-C
    VEC(Output) outputs;
    Record *lossy_outputs; // once there are any
    bool owns_heap;        // its budget's

    bool is_frame; // one of many, whose pictures another thread writes
    VEC(ReadyImage) pictures;
    const FileFormat *stream_format; // for a stream, where none is asked for; or NULL

    VEC(Series) series; // of a loop's frames

    Run run;
    Copy copy;
    Image expected; // the first golden's
    VEC(Golden) goldens;
    size_t updated; // of them
    Record *comparison;
    bool spends_inputs; // nothing reads their pixels once the outputs are ready to encode
};

// With the default request. It must stay in place. Lack of memory shows in arena_check.
void job_init(Job *job, const Front *front, Budget *budget);
// The same request, in lists of its own, with nothing compiled or said yet.
void job_branch(const Job *job, Budget *budget, Job *branch);
// Outputs that were committed stay, and the others go.
void job_free(Job *job);

// Stages a file, to be committed with the others. `contents` must live until job_write_streams.
MUST_USE bool job_stage(Job *job, const char *path, Bytes contents, Error *err);
// Stages the request's report, if it has one, with nothing in it but the profile.
MUST_USE bool job_stage_profile(Job *job, const Record *profile, Error *err);
// Call it once all is staged: what is written through cannot be taken back.
MUST_USE bool job_write_streams(Job *job, Error *err);
// Puts all the files in place, or none.
MUST_USE bool job_commit(Job *job, Error *err);
// Takes them back, even after that.
void job_discard(Job *job);

// A kind of job that works on images, in steps, so that a batch or a watch can take them many
// times.
typedef struct {
    const char *endings; // of the files that it takes from a folder
    // Lists the inputs and checks the outputs' places; the inputs are read next.
    bool (*gather)(Job *job, Error *err);
    // Work on the inputs that needs no device; may be NULL.
    bool (*prepare)(Job *job, Error *err);
    // All that needs the device; NULL if nothing does.
    bool (*launch)(Job *job, Pipeline *pipeline, Error *err);
    // Stages the outputs, and fills in the result.
    bool (*finish)(Job *job, Error *err);
} JobSteps;
