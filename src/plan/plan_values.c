// Numbers as a flag or a comment spells them: arithmetic over the plan, held to the declared type.
#include "plan/planner.h"

#include <math.h>
#include <string.h>

static bool extent_property(Extent extent, const char *name, Number *value) {
    static const char *const names[] = {"width", "height", "depth", "pixels"};
    const size_t values[] = {extent.width, extent.height, extent.depth, extent_count(extent)};
    int index = string_index(name, names, COUNT_OF(names));
    *value = index < 0 ? 0 : values[index];
    return index >= 0;
}

static bool resource_property(const Resource *r, const char *name, Number *value, Error *err) {
    bool is_pitch = string_is(name, "pitch");
    if (string_is(name, "channels"))
        *value = r->format.channels;
    else if (is_pitch)
        *value = r->layout.pitch;
    else if (!extent_property(r->extent, name, value))
        return false;
    return (r->extent.width && *value > 0) ||
           FAIL(err, STATUS_USAGE,
                "the %s of '%s' is not known yet at that point" REMEDY
                "use the size of an input, or a number",
                name, r->slot->name);
}

bool planner_lookup(void *planner, const char *name, Number *value, Error *err) {
    Planner *p = planner;
    if (size_is_pictures(p, p->valued) && extent_property(p->request->picture, name, value))
        return true;
    if (extent_property(p->plan->domain, name, value))
        return p->has_domain || FAIL(err, STATUS_USAGE,
                                     "there is no input to take '%s' from" REMEDY
                                     "add " SETTING_TO("size", "WIDTHxHEIGHT"),
                                     name);
    const char *dot = *name == '@' ? NULL : strrchr(name, '.');
    const Resource *r =
        dot ? plan_find_resource(p->plan, arena_strndup(p->arena, name, (size_t)(dot - name)))
            : NULL;
    if (r && resource_property(r, dot + 1, value, err))
        return true;
    VEC_EACH (binding, &p->bindings) {
        if (!string_is(binding->slot->name, name) || binding->is_evaluating ||
            err->status != STATUS_OK)
            continue;
        if (!binding->has_number && !binding->resource && stated(binding, PROPERTY_VALUE) &&
            !planner_evaluate_stated(p, binding))
            return false;
        if (binding->is_late &&
            !(planner_turn_late(p, name, err) && (!p->moment || planner_evaluate_late(p, binding))))
            return false;
        *value = binding->number;
        return binding->has_number;
    }
    return err->status == STATUS_OK && planner_lookup_late(p, name, value, err);
}

static const char *spelt(Planner *p, const Binding *binding, const char *text, Number value) {
    return binding->is_late ? arena_printf(p->arena, "%s = %Lg", text, value) : text;
}

static bool read_sample(Planner *p, const Binding *binding, Property property, const char *text,
                        SampleType type, Number *value) {
    bool is_float = sample_is_float(type);
    if (!expression_evaluate(p->arena->budget, text, &p->names,
                             is_float ? DIVIDE_EXACTLY : DIVIDE_DOWN, value, p->err))
        return planner_blame(p, binding_setting(p, binding, property));
    if (binding->is_late && !p->moment)
        return true;
    // PTX does not say whether an integer is signed.
    bool either_sign = !binding->slot->named && !stated(binding, PROPERTY_TYPE) && !is_float;
    Number lowest = sample_lowest(either_sign ? sample_integer(sample_size(type), true) : type);
    Number highest = slot_is_bool(binding->slot) ? 1 : sample_highest(type);
    if (!is_float && *value != truncl(*value))
        return BINDING_FAIL(p, binding,
                            "takes whole numbers, and '%s' is not one" REMEDY
                            "round it, or make the type a float",
                            spelt(p, binding, text, *value));
    // The spelling of the largest float, rounded to nine digits, lies just above it.
    Number slack = is_float ? highest * 0x1p-26L : 0;
    return (is_float && !isfinite(*value)) ||
           (*value >= lowest - slack && *value <= highest + slack) ||
           BINDING_FAIL(p, binding, "cannot hold %s" REMEDY "give a value from %s to %s",
                        spelt(p, binding, text, *value), sample_spell(type, lowest).text,
                        sample_spell(type, highest).text);
}

bool planner_store(Planner *p, Binding *binding, Property property, const Strings *values,
                   size_t count, SampleType type, void *to) {
    Number value = 0;
    Binding *outer = p->valued;
    p->valued = property == PROPERTY_VALUE ? binding : NULL;
    for (size_t i = 0; to && i < count; i++) {
        if (!read_sample(p, binding, property, values->items[i % values->count], type, &value))
            return false;
        bool is_known = p->moment || !binding->is_late || property != PROPERTY_VALUE;
        sample_store(type, (uint8_t *)to + i * sample_size(type), is_known ? value : 0);
    }
    p->valued = outer;
    binding->number = property == PROPERTY_VALUE ? value : binding->number;
    return to || FAIL_MEMORY(p->err);
}

bool planner_evaluate_stated(Planner *p, Binding *binding) {
    const Slot *slot = binding->slot;
    const char *named_type = stated(binding, PROPERTY_TYPE);
    SampleType type = named_type ? sample_parse(named_type) : slot->format.type;
    if (type == SAMPLE_NONE)
        return BINDING_FAIL(
            p, binding,
            "%s" REMEDY "give %s one of u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64",
            named_type ? "is given a type that does not exist" : "has no known type",
            binding_setting(p, binding, PROPERTY_TYPE));
    size_t size = sample_size(type), count = slot->size / size;
    if (slot->size % size ||
        (slot->named && slot->format.type != SAMPLE_NONE && type != slot->format.type))
        return BINDING_FAIL(p, binding, "cannot be %s" REMEDY "check %s", sample_name(type),
                            binding_setting(p, binding, PROPERTY_TYPE));
    Strings values = string_split(p->arena, stated(binding, PROPERTY_VALUE), ',');
    if (values.count != count)
        return BINDING_FAIL(p, binding, "takes %zu value%s, and '%s' is %zu" REMEDY "%s", count,
                            plural(count), stated(binding, PROPERTY_VALUE), values.count,
                            count == 1 && values.count == 2
                                ? "a comma separates values: for a fraction, write a decimal point"
                                : "give that many, with commas between");
    binding->is_evaluating = true;
    if (!planner_store(p, binding, PROPERTY_VALUE, &values, count, type,
                       p->plan->parameters + slot->offset))
        return false;
    binding->is_evaluating = false;
    binding->has_number = count == 1;
    return true;
}
