// What the steps of planning share. Not for use outside them.
#pragma once

#include "analysis/pattern.h"
#include "base/checked.h"
#include "plan/expression.h"
#include "plan/probe.h"
#include "plan/size_names.h"

#define FILTER_WORDS "point linear"
#define ADDRESS_WORDS "clamp wrap mirror border"

// An output with one value for each of these, rather than for each pixel.
typedef enum { SUMMARY_NONE, SUMMARY_BLOCK, SUMMARY_ROW, SUMMARY_COLUMN } Summary;

// What is known of one slot so far.
typedef struct {
    const Slot *slot;
    Claim claims[PROPERTY_COUNT]; // the highest so far
    SizeName size;                // what its name proposes, unless its use denies that
    bool size_is_unconfirmed, size_is_denied;
    Resource *resource; // or NULL
    Summary summary;
    bool looks_transposed;
    bool is_transposed; // in the second attempt, if it looked so in the first
    bool has_number, is_evaluating;
    bool is_late; // its number is then NaN, but while a moment is being set
    Number number;
} Binding;

typedef struct Planner {
    Arena *arena;
    const PlanRequest *request;
    const Signature *signature;
    size_t dimensions; // the axes that the kernel reads
    Plan *plan;
    VEC(Binding) bindings; // one for each slot
    bool has_domain;
    bool is_elementwise, splits_planes; // a thread for each sample, of pixels or of planes
    bool misfits;                       // the kernel's accesses do not suit the images' shapes
    Names names;
    Binding *valued;      // the one whose value is being worked out, or NULL
    const Moment *moment; // NULL while it plans
    Notes notes;
    Error *err;
} Planner;

// These record an error that starts with the kernel's file, and are false. With a binding, the
// message goes on from "parameter 'name' (type) ".
#define BINDING_FAIL(p, binding, ...) (planner_fail(p, binding, __VA_ARGS__), false)
#define PLAN_FAIL(p, ...) BINDING_FAIL(p, NULL, __VA_ARGS__)
// The remedy is to leave out the property's setting; or to add it. `example` is a value, which a
// comma or a semicolon and more words may follow.
#define REFUSE(p, binding, property, ...) \
    BINDING_FAIL(p, binding, "%s" REMEDY "leave out %s", arena_printf((p)->arena, __VA_ARGS__), \
                 binding_setting(p, binding, property))
#define ASK(p, binding, property, example, ...) \
    (planner_ask(p, binding, property, example, arena_printf((p)->arena, __VA_ARGS__)), false)

// planner.c
PRINTF_LIKE(3) void planner_fail(Planner *p, const Binding *binding, const char *format, ...);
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
void plan_explain_bindings(Planner *p);

// plan_arguments.c
MUST_USE bool plan_arguments(Planner *p);
// For a message: the setting of "name.property=value". The value may be NULL.
const char *binding_setting_to(Planner *p, const Binding *binding, Property property,
                               const char *value);
void planner_ask(Planner *p, const Binding *binding, Property property, const char *example,
                 const char *why);
// Leaves `*choice` alone if the property was not stated. `words` is space-separated.
MUST_USE bool binding_choose(Planner *p, const Binding *binding, Property property,
                             const char *words, int *choice);
MUST_USE bool binding_boolean(Planner *p, const Binding *binding, Property property, bool *value);

// plan_sizes.c: which numbers are sizes, and of what.
void plan_confirm_sizes(Planner *p);
// Once the resources are known.
void plan_settle_rivals(Planner *p);
// The image that a size describes; NULL for the domain.
const Resource *size_subject(const Planner *p, const Binding *binding);
bool resource_is_on_side(const Resource *r, Side side);
// Whether an input or --size has a depth.
bool planner_has_volume(const Planner *p);
// The first number that is a size of that kind, or NULL.
const Binding *planner_size(const Planner *p, SizeKind kind);
// Whether the term has a height and a row's length.
bool term_is_area(const Planner *p, const Term *term);
// Whether the term grows with a size of that kind.
bool term_has_size(const Planner *p, const Term *term, SizeKind kind);

// plan_numbers.c: the planned numbers, put into the kernel's polynomials.
// Of the terms that all threads share, with a pointer as 0. NaN if some number is not known.
Number planner_evaluate(const Planner *p, const Poly *poly);
// The same for one thread, given by its index in the whole launch.
Number planner_evaluate_at(const Planner *p, const Poly *poly, const int64_t place[3]);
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

// plan_tables.c: warns of tables that cannot hold what is meant.
void plan_check_tables(Planner *p);
// Tells a kernel that works on a table from one that only consults it.
void plan_tables(Planner *p);
// Whether the number is about the picture that the tables came from, and not about them.
bool size_is_pictures(const Planner *p, const Binding *binding);

// plan_late.c: values that follow the pass, or an earlier stage's result.
// Gives a loop's flags their role, and a parameter called `iteration` its value.
void plan_loop_defaults(Planner *p);
// As planner_lookup, for `iteration` and @NAME.
bool planner_lookup_late(Planner *p, const char *name, Number *value, Error *err);
// Marks the value that is being worked out as late; or refuses the name, if it is anything else.
MUST_USE bool planner_turn_late(Planner *p, const char *name, Error *err);
MUST_USE bool planner_evaluate_late(Planner *p, Binding *binding);

// plan_summaries.c
void plan_summaries(Planner *p);
// Whether each thread of a 1D launch goes down a column.
bool addresses_walk_columns(const Planner *p, const Polys *addresses);

MUST_USE bool plan_formats(Planner *p);
// Gives a buffer of structs their format, which then is settled, and refuses them for any other.
MUST_USE bool plan_structs(Planner *p, Binding *binding, bool *is_settled);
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
// plan_values.c
bool planner_lookup(void *planner, const char *name, Number *value, Error *err);
// Stores `count` samples, repeating the values as needed. `to` may be NULL, for want of memory.
MUST_USE bool planner_store(Planner *p, Binding *binding, Property property, const Strings *values,
                            size_t count, SampleType type, void *to);
// Of a parameter that is a number, or several.
MUST_USE bool planner_evaluate_stated(Planner *p, Binding *binding);
MUST_USE bool plan_launch(Planner *p);
// plan_shapes.c
void plan_find_transposes(Planner *p);
MUST_USE bool plan_shapes(Planner *p, const Footprint *prints);
// Whether the threads have rows and columns in it, where they might only be numbered through.
bool threads_form_rows(const Planner *p, const Resource *r);
// plan_fit.c: holds the images against where the threads go.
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

// What a flag, a comment or the host code says, or NULL.
static inline const char *stated(const Binding *binding, Property property) {
    return binding->claims[property].text;
}

static inline const char *binding_setting(Planner *p, const Binding *binding, Property property) {
    return binding_setting_to(p, binding, property, NULL);
}

static inline Binding *binding_of(const Planner *p, const Slot *slot) {
    return &p->bindings.items[slot - p->signature->slots.items];
}

static inline bool launch_was_given(const Planner *p) {
    return p->request->options->grid || p->request->options->threads;
}
