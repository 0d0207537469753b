// The plan of one launch: a pure function of a kernel's signature, its options and the shapes of
// its inputs. docs/binding.md has the rules.
#pragma once

#include "capture/capture.h"
#include "image/convert.h"

typedef struct {
    const char *target; // NAME or NAME.PROPERTY; "*.filter" stands for --filter
    const char *value;
    bool is_default; // from a `// ptxrun:` comment
} Argument;

// As typed, or NULL.
typedef struct {
    const char *size, *block, *grid, *threads, *shared;
    Strings defaults; // those of them that a `// ptxrun:` comment gave
    VEC(Argument) arguments;
} LaunchOptions;

typedef struct Handoff Handoff;
typedef struct Resident Resident;
typedef struct Replay Replay;

typedef struct {
    const char *label;                    // a path, or which stage's output it is
    Image image;                          // with no pixels, if they are on the device
    bool is_positional;                   // else an --arg names it: by `key`, or else by its label
    bool varies;                          // it is another picture in each run of a batch
    bool has_structs, has_opaque_structs; // for pixels; the latter's bytes are their channels
    // Of what an earlier stage hands on:
    bool is_table;    // or state: no picture, and so no measure of the work
    bool is_resized;  // its stage gave it a size of its own
    bool is_optional; // something else takes it by name
    size_t samples;   // as the kernel saw them
    const char *key;
    const Handoff *handoff; // where the pixels are, if they are on the device
    uint64_t address;       // or where they lie packed in the caller's memory there; else 0
    Resident *resident;     // where to keep them on the device for later runs, or NULL
} Input;

typedef enum { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH } Role;

// Memory that a slot is bound to.
typedef struct Resource {
    const Slot *slot;
    SlotKind kind; // SLOT_VALUE for a variable's own memory
    Role role;
    bool is_image; // indexed by position, where a table is indexed by data or by constants
    Extent extent; // as an image
    Format format; // as an image; layout.format has the same size, and is what the kernel sees
    bool packed_by_default; // an `unsigned` taken as RGBA, so its numbers are still the words
    bool format_was_asked_for, range_was_asked_for, planar;
    bool role_was_asked_for, size_was_asked_for;
    bool is_aside;        // a table that was handed to a kernel which works on a picture
    bool is_late;         // its list is worked out before each launch
    const char *next;     // the buffer that is stated to fill it for a loop's next pass, or NULL
    bool is_bgr;          // in memory; as an image it is RGB
    const Input *structs; // the one whose type of struct it holds, or NULL
    Range range;
    MemoryLayout layout;
    Sampler sampler;
    // Its first contents: at most one of these.
    const Input *input;
    Bytes listed;
    const uint8_t *fill;              // one pixel
    const struct Resource *inherited; // a variable that an earlier stage set
} Resource;

typedef VEC(const Resource *) Resources;

typedef enum {
    PROPERTY_VALUE, // NAME=VALUE itself
    PROPERTY_ROLE,
    PROPERTY_KIND,
    PROPERTY_TYPE,
    PROPERTY_MEMORY,
    PROPERTY_FORMAT,
    PROPERTY_PLANAR,
    PROPERTY_SIZE,
    PROPERTY_FILL,
    PROPERTY_RANGE,
    PROPERTY_FILTER,
    PROPERTY_ADDRESS,
    PROPERTY_NORMALIZED,
    PROPERTY_LEVELS,
    PROPERTY_READ,
    PROPERTY_NEXT,
    PROPERTY_COUNT,
} Property;

// In rising rank.
typedef enum {
    FROM_DEFAULT,
    FROM_NAME,
    FROM_USE,
    FROM_TYPE,
    FROM_HOST,
    FROM_CAPTURE,
    FROM_COMMENT,
    FROM_FLAG,
} Source;

extern const char *const property_names[PROPERTY_COUNT], *const source_names[];

// One fact about an argument or the launch.
typedef struct {
    Source source;
    const char *text;   // its value, where a flag, a comment or the host code states it
    const char *reason; // NULL if nothing has been claimed
} Claim;

// One line of --explain.
typedef struct {
    const char *subject, *choice;
    const Resource *resource; // if set, it is the choice
    Claim claims[PROPERTY_COUNT];
    const Input *input; // if set, the reason ends with its label, which changes from run to run
} Choice;

typedef struct {
    const struct Planner *planner; // what made it; or else:
    Replay *replay;
    const Signature *signature;
    Extent domain;
    bool works_on_table; // so its domain is no picture's
    bool follows_iteration;
    AtomSet late; // the slots whose values are worked out before each launch
    uint32_t grid[3], block[3], shared;
    int64_t last[3];     // the last thread along each axis that has work
    uint8_t *parameters; // with zeroes where addresses and handles go
    VEC(Resource) resources;
    VEC(Choice) choices, arguments; // of the domain and then the launch; and of each slot
} Plan;

typedef struct {
    const Signature *signature;
    const LaunchOptions *options;
    const Input *inputs;
    size_t input_count;
    Resources variables_set; // by earlier stages of the same module
    Extent picture;          // of the last that an earlier stage worked on; zero if there is none
    bool is_repeated;        // so `iteration` changes
    Strings flags;           // the names of those that keep its loops going
    size_t pixel_limit;
    Notes *notes;
    const Capture *capture;    // or NULL
    const Signature *captured; // its own kernel, which `signature` may stand in for
} PlanRequest;

MUST_USE bool plan_make(Arena *arena, const PlanRequest *request, Plan *plan, Error *err);
// Holds the samplers against where threads fetch, which may follow the inputs' present pixels.
MUST_USE bool plan_check_pixels(Arena *arena, const Plan *plan, Notes *notes, Error *err);

// What only the time of a launch can tell.
typedef struct {
    size_t iteration;
    // One sample of an earlier stage's buffer.
    bool (*read)(Arena *arena, const Handoff *handoff, size_t index, Number *value, Error *err);
} Moment;

// Works out the late values, into the parameters and the resources' lists.
MUST_USE bool plan_set_moment(Arena *arena, const Plan *plan, const Moment *moment, Error *err);
// Whether late values bear on where the threads go.
bool plan_is_steered_late(const Plan *plan);
// A whole number from 1, in arithmetic over the plan. `option` is for the error.
MUST_USE bool plan_count(Arena *arena, const Plan *plan, const char *text, const char *option,
                         size_t *count, Error *err);

// The branch by which the kernel itself passes over that pixel of an output; NULL if a larger
// launch would write it, or that cannot be told.
const PtxInstruction *plan_skipping_test(Arena *arena, const Plan *plan, const Resource *output,
                                         size_t pixel);

// By a slot's name or index, or that of the struct that holds it. NULL if there is none.
const Resource *plan_find_resource(const Plan *plan, const char *name);
// Whether it is what -o writes and the next stage gets, when no name is given.
bool resource_is_output(const Resource *resource);
// Whether one's bytes can be copied to the other as they are.
bool resources_hold_alike(const Resource *a, const Resource *b);
// How many coordinates go through its sampler: none, unless it is a texture outside linear memory.
size_t resource_sampled_axes(const Resource *resource);
size_t plan_memory_cost(const Plan *plan);
Launch plan_as_launch(const Plan *plan);
// Whether an argument's value is a file to read.
bool argument_is_file(const Argument *argument);
// The length of the @NAME that the text starts with.
size_t reference_length(const char *text);
