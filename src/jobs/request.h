// What a front asks for.
#pragma once

#include "engine/copy.h"
#include "image/codec/image_file.h"
#include "image/compare/compare.h"

#include <signal.h>

typedef enum { SWEEP_UNKNOWN, SWEEP_SETTING, SWEEP_ARGUMENT, SWEEP_MACRO } SweepKind;

// Values for `bench` to try in turn.
typedef struct {
    SweepKind kind;
    const char *name;
    Strings values;
    size_t stride; // combinations from one value to the next; the last sweep turns fastest
    bool matters;  // of a macro: it has changed some kernel's code
} Sweep;

// What this process was started with, before it changed any of that for its own ends.
typedef struct {
    sigset_t blocked, ignored;
    char **environment;
} Inheritance;

typedef struct {
    Strings sources; // none for a program that is built already
    Strings words;   // its arguments, after that program's name
    Strings library_folders, libraries;
    const char *log, *capture; // or NULL
    Strings only, swaps;
    const Inheritance *inheritance;
} ExecRequest;

// A file that a result is to match.
typedef struct {
    const char *name; // of the resource; or NULL
    const char *path;
} Expectation;

typedef struct {
    const char *command; // its name, for the result
    const char *kernel;  // as given, or NULL
    Strings inputs;      // images, or folders of them
    Results results;
    Chain chain; // always has a first stage
    const char *device, *architecture;
    bool has_timeout; // the chain's is not the default
    ExecRequest exec;

    const char *expect, *diff, *report, *junit;
    const char *expect_name;      // of the resource that `expect` is for; or NULL
    VEC(Expectation) also_expect; // after that one
    bool update;                  // those files, where they differ or are missing
    bool measures_channels;       // each, though nothing else asks for that
    bool is_case;                 // of a suite, which may be run just to see that it ends well
    bool measures_all;            // for a report that is not its own
    Strings filters;              // of a suite's names
    CompareOptions compare;
    VEC(Sweep) sweeps;
    Via via;
    bool explain, opaque, preview;
    ReadOptions reading;
    RawLayout raw_output;      // its format, where that is not the input's
    const char *output_ending; // without the dot; or NULL
    Strings input_endings;     // that a batch takes in place of its own, with the dot
    unsigned png_level, jpeg_quality;
    bool by_frame;
    double frame_rate; // or 0

    bool stop_warm;
    bool skip_existing;
    size_t shard, shards; // the latter is 0 for no sharding
    bool as_json, quiet, verbose;
} Request;
