// What the steps of planning share. Not for use outside them.
#pragma once

#include "run/expression.h"
#include "run/plan.h"
#include "run/size_names.h"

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
    PROPERTY_READ,
    PROPERTY_COUNT,
} Property;

#define FILTER_WORDS "point linear"
#define ADDRESS_WORDS "clamp wrap mirror border"

// An output with one value for each of these, rather than for each pixel.
typedef enum { SUMMARY_NONE, SUMMARY_BLOCK, SUMMARY_ROW, SUMMARY_COLUMN } Summary;

// What is known of one slot so far.
typedef struct {
    const Slot *slot;
    Atom atom;
    const char *given[PROPERTY_COUNT];
    bool is_default[PROPERTY_COUNT];
    SizeName size;
    Resource *resource; // or NULL
    Summary summary;
    bool has_number, is_evaluating;
    Number number;
    Text reasons;
} Binding;

typedef struct {
    Arena *arena;
    const PlanRequest *request;
    const Signature *signature;
    Plan *plan;
    VEC(Binding) bindings; // one for each slot
    bool has_domain, is_elementwise;
    Names names;
    Error *err;
} Planner;

// These record an error that starts with the kernel's file, and are false.
#define PLAN_FAIL(...) (planner_fail(__VA_ARGS__), false)
#define BINDING_FAIL(...) (binding_fail(__VA_ARGS__), false)

// plan.c
PRINTF_LIKE(2) void planner_fail(Planner *p, const char *format, ...);
// The message goes on from "parameter 'name' (type) ".
PRINTF_LIKE(3) void binding_fail(Planner *p, const Binding *binding, const char *format, ...);
// Says which option a failed expression was in; always false.
bool planner_blame(Planner *p, const char *option);
PRINTF_LIKE(2) void binding_explain(Binding *binding, const char *format, ...);
void planner_explain(Planner *p, const char *subject, const char *choice, const char *reason);
// Where a launch option's value came from, as a reason. `value` may be NULL.
const char *planner_origin(Planner *p, const char *option, const char *value);
Binding *binding_of(const Planner *p, const Slot *slot);
Binding *binding_of_atom(const Planner *p, Atom atom);
// Whether some factor of the term is a size of that kind.
bool term_has_size(const Planner *p, const Term *term, SizeKind kind);
// How many axes of the launch the kernel reads.
size_t planner_dimensions(const Planner *p);

// plan_arguments.c
MUST_USE bool plan_arguments(Planner *p);
const char *property_name(Property property);
// "--arg name.property", or "--arg name" for the value.
const char *binding_flag(Planner *p, const Binding *binding, Property property);
// Leaves `*choice` alone if the property was not given. `words` is space-separated.
MUST_USE bool binding_choose(Planner *p, const Binding *binding, Property property,
                             const char *words, int *choice);
MUST_USE bool binding_flag_value(Planner *p, const Binding *binding, Property property,
                                 bool *value);

// plan_roles.c: which slots are resources, which way their data goes, and which input each gets.
MUST_USE bool plan_roles(Planner *p);
// plan_bare.c: which sizes the integers of PTX with no names are taken for.
void plan_bare_sizes(Planner *p);

// plan_shapes.c
void plan_summaries(Planner *p);
bool resource_is_transposed(const Planner *p, const Resource *r);
// Whether they are made of indices and constants, with no size and nothing opaque.
bool addresses_are_flat(const Planner *p, const Polys *addresses);
// Whether each thread of a 1D launch goes down a column.
bool addresses_walk_columns(const Planner *p, const Polys *addresses);

// plan_formats.c
MUST_USE bool plan_formats(Planner *p);
// plan_range.c: warns of floats in 0:1 that seem to be stored as bytes unscaled.
void plan_check_range(Planner *p);
// plan_memory.c: sizes, kinds of memory, samplers and first contents.
MUST_USE bool plan_memory(Planner *p);
// Works out the layout from the extent.
MUST_USE bool plan_lay_out(Planner *p, Binding *binding);
// plan_scalars.c
MUST_USE bool plan_scalars(Planner *p);
bool planner_lookup(void *planner, const char *name, Number *value, Error *err);
// Evaluates one number for a sample of `type`, and refuses what does not fit.
MUST_USE bool planner_sample(Planner *p, const Binding *binding, Property property,
                             const char *text, SampleType type, Number *value);
// plan_launch.c
MUST_USE bool plan_launch(Planner *p);
// plan_fit.c
MUST_USE bool plan_fit(Planner *p);

// plan_probe.c

// How far into a buffer the launch goes, in bytes; it may go further where that cannot be followed.
typedef struct {
    Number start; // of the furthest access, less its constant offset
    Number end;
} Reach;

// `place` is a thread's index in the whole launch along each axis, or NULL. NaN if it is not known.
Number planner_evaluate(const Planner *p, const Poly *poly, const int64_t *place);
// What the atom stands for, if it is a quotient that all threads share.
const Derived *planner_quotient(const Planner *p, Atom atom);
// As poly_coefficient, but through quotients: n has a share of 0.25 in n / 4. May be NaN.
Number planner_share(const Planner *p, const Poly *poly, Atom a, Atom b);
// Whether some factor of the term is a fraction of a size of that kind.
bool term_divides_size(const Planner *p, const Term *term, SizeKind kind);
// One for each resource, or NULL. `on_bounds` takes in the threads that only a `<=` lets through.
const Reach *planner_reaches(const Planner *p, bool on_bounds);

// plan_coverage.c

// How far the launch must reach along one axis.
typedef struct {
    int64_t span, step; // in the same unit; the step is one block's
    int64_t unit;       // of one pixel or row
    const char *reason;
} Coverage;

// The grid of the axes before `axis`, and the whole block, must be set.
Coverage plan_coverage(const Planner *p, size_t axis);
// How much `poly` grows with each step of `atom`, by the values known so far.
int64_t planner_slope(const Planner *p, const Poly *poly, Atom atom);
// Refuses images whose rows are not as far apart as the kernel takes them to be.
MUST_USE bool plan_check_rows(Planner *p);

// A resource's addresses: first those of its stores, then those of its loads.
static inline size_t address_count(const Slot *slot) {
    return slot->use.stores.count + slot->use.loads.count;
}

static inline const Poly *address_at(const Slot *slot, size_t index) {
    const Use *use = &slot->use;
    return index < use->stores.count ? &use->stores.items[index]
                                     : &use->loads.items[index - use->stores.count];
}
