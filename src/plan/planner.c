// The steps of planning, in their order.
#include "plan/planner.h"

#include "plan/replay_plan.h"

#include <string.h>

void planner_fail(Planner *p, const Binding *binding, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(p->arena, format, args), *split = strrchr(text, REMEDY[0]);
    va_end(args);
    const Slot *slot = binding ? binding->slot : NULL;
    const char *subject =
        !slot ? ""
        : slot_is_reference(slot)
            ? arena_printf(p->arena, "%s '%s' ", slot_noun(slot), slot->name)
            : arena_printf(p->arena, "%s '%s' (%s) ", slot_noun(slot), slot->name, slot->spelling);
    error_set(p->err, STATUS_USAGE, "%s: %s%.*s" REMEDY "%s", p->signature->program->name, subject,
              (int)(split ? (size_t)(split - text) : strlen(text)), text, split ? split + 1 : "");
}

bool planner_blame(Planner *p, const char *option) {
    if (!string_starts(p->err->message, p->signature->program->name))
        error_prefix(p->err, arena_printf(p->arena, "%s: %s", p->signature->program->name, option));
    return false;
}

static bool planner_start(Planner *p, Arena *arena, const PlanRequest *request, Plan *plan,
                          Error *err) {
    const Signature *signature = request->signature;
    *plan = (Plan){.signature = signature};
    *p = (Planner){.arena = arena,
                   .request = request,
                   .signature = signature,
                   .dimensions = pattern_dimensions(signature),
                   .plan = plan,
                   .names = {planner_lookup, p,
                             "width, height, depth, pixels, NAME.width, NAME.height, "
                             "NAME.channels, NAME.pitch, iteration and the kernel's scalars"},
                   .notes.arena = arena,
                   .err = err};
    VEC_EACH (slot, &signature->slots)
        VEC_ADD(arena, &p->bindings,
                (Binding){.slot = slot, .size = size_name_read(signature, slot)});
    // Bindings point into the list of resources, so it must never move.
    plan->resources.items = arena_array(arena, signature->slots.count, sizeof(Resource));
    plan->parameters = arena_alloc(arena, signature->kernel.function->parameter_size);
    if (!arena_check(arena, err) || !plan_arguments(p))
        return false;
    plan_loop_defaults(p);
    return true;
}

static bool attempt(Planner *p) {
    if (!plan_roles(p) || !plan_formats(p) || !plan_memory(p) || !plan_samplers(p) ||
        !plan_scalars(p))
        return false;
    plan_find_transposes(p);
    return plan_launch(p) && plan_fit(p);
}

// An output's shape goes into its sizes and the launch, so a transpose is planned anew.
bool plan_make(Arena *arena, const PlanRequest *request, Plan *plan, Error *err) {
    if (request->capture)
        return replay_plan(arena, request, plan, err);
    Planner first, second, *p = &first;
    Plan other;
    Error passed_over = {0};
    bool ok = planner_start(p, arena, request, plan, err) && attempt(p);
    bool may_transpose = false;
    VEC_EACH (binding, &p->bindings)
        may_transpose |= binding->looks_transposed;
    if (may_transpose && planner_start(&second, arena, request, &other, &passed_over)) {
        VEC_EACH (binding, &second.bindings)
            binding->is_transposed = binding_of(&first, binding->slot)->looks_transposed;
        if (attempt(&second) && !second.misfits) {
            error_clear(err);
            *plan = other;
            p = &second;
            p->plan = plan;
            p->err = err;
            ok = true;
        } else if (!ok && !plan->grid[2] && !other.grid[2]) {
            // No grid divides the work, and the multiple to name is the transpose's.
            *err = passed_over;
        }
    }
    if (ok) {
        plan_check_range(p);
        plan_check_tables(p);
        plan_explain_bindings(p);
    }
    VEC_EACH (note, &p->notes.list)
        notes_add(request->notes, note->level, "%s", note->text);
    Planner *kept = ok ? arena_alloc(arena, sizeof *kept) : NULL;
    PlanRequest *kept_request = ok ? arena_alloc(arena, sizeof *kept_request) : NULL;
    if (kept && kept_request) {
        *kept = *p;
        *kept_request = *request;
        kept->request = kept_request;
    }
    plan->planner = kept;
    return ok && arena_check(arena, err);
}

bool plan_check_pixels(Arena *arena, const Plan *plan, Notes *notes, Error *err) {
    const Planner *maker = plan->planner;
    if (!maker)
        return true;
    Planner p = {.arena = arena,
                 .signature = maker->signature,
                 .plan = maker->plan,
                 .bindings = maker->bindings,
                 .notes.arena = arena,
                 .err = err};
    bool ok = plan_check_samplers(&p);
    VEC_EACH (note, &p.notes.list)
        notes_add(notes, note->level, "%s", note->text);
    return ok && arena_check(arena, err);
}
