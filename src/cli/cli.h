// A command line, as it is read into a job's request.
#pragma once

#include "jobs/job.h"

#define PTXRUN_VERSION "0.1.0"

typedef enum {
    COMMAND_COPY = 1,
    COMMAND_RUN = 2,
    COMMAND_COMPARE = 4,
    COMMAND_COMPILE = 8,
    COMMAND_INSPECT = 16,
    COMMAND_DOCTOR = 32,
    COMMAND_BENCH = 64,
    COMMAND_WATCH = 128,
    COMMAND_EXEC = 256,
    COMMAND_TEST = 512,
} CommandBit;

typedef struct Cli Cli;
typedef struct Option Option;

typedef struct {
    const char *name;
    CommandBit bit;
    size_t least, most; // operands
    const char *usage, *summary, *description, *examples;
    // Puts the operands into the request; may be NULL.
    bool (*take)(Cli *cli, Error *err);
    bool (*run)(Cli *cli, Error *err);
} Command;

struct Cli {
    Job *job;
    Front front;
    const Command *command; // or NULL
    Strings words;          // without the program's name
    Strings argument_files, operands;
    // For the library, which takes only some of a command's options; or NULL.
    bool (*admits)(const Option *option);
    size_t trailing; // how many of the operands came after --
    const char *array;
    double keep_warm; // seconds
    bool has_keep_warm, help, version;
};

extern const Command commands[];
extern const size_t command_count;
