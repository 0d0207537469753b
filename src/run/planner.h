// What the steps of planning share. Not for use outside them.
#pragma once

#include "base/checked.h"
#include "device/cpu/dry_run.h"
#include "kernel/pattern.h"
#include "run/expression.h"
#include "run/plan.h"
#include "run/size_names.h"

#define FILTER_WORDS "point linear"
#define ADDRESS_WORDS "clamp wrap mirror border"

// An output with one value for each of these, rather than for each pixel.
typedef enum { SUMMARY_NONE, SUMMARY_BLOCK, SUMMARY_ROW, SUMMARY_COLUMN } Summary;

// What is known of one slot so far.
typedef struct {
    const Slot *slot;
    Atom atom;
    Claim claims[PROPERTY_COUNT]; // the highest so far
    SizeName size;                // what its name proposes, unless its use denies that
    bool size_is_unconfirmed;
    Resource *resource; // or NULL
    Summary summary;
    bool may_transpose, looks_transposed;
    bool has_number, is_evaluating;
    Number number;
} Binding;

typedef struct {
    Arena *arena;
    const PlanRequest *request;
    const Signature *signature;
    size_t dimensions; // the axes that the kernel reads
    Plan *plan;
    VEC(Binding) bindings; // one for each slot
    AtomSet transposed;    // the outputs that this attempt takes to be so
    bool has_domain;
    bool is_elementwise, splits_planes; // a thread for each sample, of pixels or of planes
    bool misfits;                       // the kernel's accesses do not suit the images' shapes
    int64_t last[3];                    // the last thread along each axis that has work
    Names names;
    Notes notes;
    Error *err;
} Planner;

// These record an error that starts with the kernel's file, and are false.
#define PLAN_FAIL(...) (planner_fail(__VA_ARGS__), false)
#define BINDING_FAIL(...) (binding_fail(__VA_ARGS__), false)
// The remedy is to add the property's flag, with a value like `example`; or to leave it out.
#define ASK(p, binding, property, example, ...) \
    (binding_fail_on(p, binding, property, example, __VA_ARGS__), false)
#define REFUSE(p, binding, property, ...) ASK(p, binding, property, NULL, __VA_ARGS__)

// plan.c
PRINTF_LIKE(2) void planner_fail(Planner *p, const char *format, ...);
// The message goes on from "parameter 'name' (type) ".
PRINTF_LIKE(3) void binding_fail(Planner *p, const Binding *binding, const char *format, ...);
PRINTF_LIKE(5)
void binding_fail_on(Planner *p, const Binding *binding, Property property, const char *example,
                     const char *format, ...);
// Says which option a failed expression was in; always false.
bool planner_blame(Planner *p, const char *option);

// plan_claims.c
// False, changing nothing, if a higher source has spoken.
PRINTF_LIKE(5)
bool claim(Planner *p, Binding *binding, Property property, Source source, const char *why, ...);
// The same, with a value as a flag would spell it. `place` is the host code's line, or NULL.
void claim_stated(Planner *p, Binding *binding, Property property, Source source, const char *text,
                  const char *place);
// Adds a line of --explain about the launch. With a NULL `why`, the option was stated.
void planner_explain(Planner *p, const char *subject, const char *choice, Source source,
                     const char *why);
// Where a launch option's value came from.
Source option_source(const Planner *p, const char *value);
// Puts a line for each slot after the first.
void plan_explain_bindings(Planner *p);

// plan_arguments.c
MUST_USE bool plan_arguments(Planner *p);
// "--arg name.property", or "--arg name" for the value.
const char *binding_flag(Planner *p, const Binding *binding, Property property);
// Leaves `*choice` alone if the property was not stated. `words` is space-separated.
MUST_USE bool binding_choose(Planner *p, const Binding *binding, Property property,
                             const char *words, int *choice);
MUST_USE bool binding_flag_value(Planner *p, const Binding *binding, Property property,
                                 bool *value);

// plan_sizes.c: which numbers are sizes, and of what.
void plan_confirm_sizes(Planner *p);
// Once the resources are known.
void plan_settle_rivals(Planner *p);
// The image that a size describes; NULL for the domain.
const Resource *size_subject(const Planner *p, const Binding *binding);
bool resource_is_on_side(const Resource *r, Side side);
// The first number that is a size of that kind, or NULL.
const Binding *planner_size(const Planner *p, SizeKind kind);
// Whether the term has a height and a row's length.
bool term_is_area(const Planner *p, const Term *term);
// Whether the term grows with a size of that kind.
bool term_has_size(const Planner *p, const Term *term, SizeKind kind);
bool address_has_size(const Planner *p, const Slot *slot, SizeKind kind);

// plan_numbers.c: the planned numbers, put into the kernel's polynomials.
// Of the terms that all threads share, with a pointer as 0. NaN if some number is not known.
Number planner_evaluate(const Planner *p, const Poly *poly);
// How much `poly` grows with each step of `atom`, by the numbers known so far.
int64_t planner_slope(const Planner *p, const Poly *poly, Atom atom);
// As poly_coefficient, but through quotients: n has a share of 0.25 in n / 4. May be NaN.
Number planner_share(const Planner *p, const Poly *poly, Atom a, Atom b);
// How many threads of a 1D launch make a row, where the kernel divides its index; else 0.
int64_t planner_row_threads(const Planner *p);

// plan_roles.c: which slots are resources, which way their data goes, and which input each gets.
MUST_USE bool plan_roles(Planner *p);
// The first positional image that was bound, or else the first that an --arg names.
const Resource *planner_first_input(const Planner *p);

// plan_summaries.c
void plan_summaries(Planner *p);
// Whether each thread of a 1D launch goes down a column.
bool addresses_walk_columns(const Planner *p, const Polys *addresses);

MUST_USE bool plan_formats(Planner *p);
// plan_range.c: warns of floats in 0:1 that seem to be stored as bytes unscaled.
void plan_check_range(Planner *p);
// plan_memory.c: sizes, kinds of memory and first contents.
MUST_USE bool plan_memory(Planner *p);
// Works out the layout from the extent.
MUST_USE bool plan_lay_out(Planner *p, Binding *binding);
// plan_samplers.c: as they were stated, and then held against the coordinates that are fetched.
MUST_USE bool plan_samplers(Planner *p);
MUST_USE bool plan_check_samplers(Planner *p);
MUST_USE bool plan_scalars(Planner *p);
bool planner_lookup(void *planner, const char *name, Number *value, Error *err);
// Evaluates one number for a sample of `type`, and refuses what does not fit.
MUST_USE bool planner_sample(Planner *p, const Binding *binding, Property property,
                             const char *text, SampleType type, Number *value);
MUST_USE bool plan_launch(Planner *p);
// plan_fit.c: holds the images against where the threads go.
void plan_find_transposes(Planner *p);
MUST_USE bool plan_fit(Planner *p);

// plan_coverage.c: how far the launch must reach along one axis.
typedef struct {
    int64_t span, step; // in the same unit; the step is one block's
    int64_t unit;       // of one pixel or row
    const char *reason;
    Number blocks; // with work, fractions included, if a bounds check makes that fewer; else 0
} Coverage;

// The grid of the axes before `axis`, and the whole block, must be set.
Coverage plan_coverage(const Planner *p, size_t axis);

// plan_probe.c: single threads of the planned launch, on the CPU device.
typedef enum { PIXELS_REAL, PIXELS_NOISE, PIXELS_INVERSE_NOISE } ProbePixels;

typedef struct {
    const Planner *p;
    DryRun *run;
    ProbePixels pixels;
    bool lacked_contents; // a thread read what only an earlier stage's launch can tell
    void (*note)(void *context, const Resource *r, const DryAccess *access); // r may be NULL
    void *context;
} Probe;

// False if the CPU device cannot run the kernel. Close `run` after.
bool probe_open(Probe *probe);

// What a flag, a comment or the host code says, or NULL.
static inline const char *stated(const Binding *binding, Property property) {
    return binding->claims[property].text;
}

static inline Binding *binding_of(const Planner *p, const Slot *slot) {
    return &p->bindings.items[slot - p->signature->slots.items];
}

static inline bool launch_was_given(const Planner *p) {
    return p->request->options->grid || p->request->options->threads;
}
