#include "plan/plan.h"

#include "base/checked.h"
#include "image/codec/image_file.h"

#include <string.h>

bool resource_is_output(const Resource *resource) {
    return resource->kind != SLOT_VALUE &&
           (resource->role == ROLE_OUT || resource->role == ROLE_INOUT);
}

bool resources_hold_alike(const Resource *a, const Resource *b) {
    return format_equal(a->format, b->format) && a->planar == b->planar && a->is_bgr == b->is_bgr &&
           extent_equal(a->layout.extent, b->layout.extent);
}

size_t resource_sampled_axes(const Resource *r) {
    return r->kind == SLOT_TEXTURE && r->layout.kind != MEMORY_LINEAR
               ? geometry_axes(r->layout.geometry)
               : 0;
}

bool argument_is_file(const Argument *argument) {
    return path_is_image(argument->value) || string_is(argument->value, "-");
}

size_t reference_length(const char *text) {
    size_t length = 1;
    while (char_is_word(text[length]) || (text[length] && strchr(".:[]", text[length])))
        length++;
    return length;
}

bool plan_is_steered_late(const Plan *plan) {
    bool found = atoms_meet(&plan->late, &plan->signature->steers);
    VEC_EACH (r, &plan->resources)
        found |= atoms_meet(&plan->late, &r->slot->use.depends);
    return found;
}

const Resource *plan_find_resource(const Plan *plan, const char *name) {
    for (int as_member = 0; as_member < 2; as_member++)
        VEC_EACH (resource, &plan->resources)
            if (slot_answers_to(resource->slot, name, as_member))
                return resource;
    return NULL;
}

size_t plan_memory_cost(const Plan *plan) {
    size_t total = 0;
    VEC_EACH (r, &plan->resources)
        total = size_add(total, memory_cost(&r->layout));
    return total;
}

Launch plan_as_launch(const Plan *plan) {
    Launch launch = {
        .signature = plan->signature,
        .shared = plan->shared,
        .parameters = {plan->parameters, plan->signature->kernel.function->parameter_size}};
    memcpy(launch.grid, plan->grid, sizeof plan->grid);
    memcpy(launch.block, plan->block, sizeof plan->block);
    return launch;
}
