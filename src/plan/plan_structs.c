// Buffers of structs. Those that are no pixels have a byte for a channel, and nothing converts
// them.
#include "plan/planner.h"

#include <stdlib.h>

static const char *without_const(const char *spelling) {
    return string_starts(spelling, "const ") ? spelling + sizeof "const" : spelling;
}

// The input that is given to this pointer, or else to one of the same type.
static const Input *structs_for(const Planner *p, const Resource *r) {
    if (r->input || r->kind != SLOT_POINTER || !r->slot->named)
        return r->input && r->input->has_structs ? r->input : NULL;
    VEC_EACH (other, &p->plan->resources)
        if (other->input && other->input->has_structs &&
            string_is(without_const(other->slot->spelling), without_const(r->slot->spelling)))
            return other->input;
    return NULL;
}

// The least step of an index; 0 if there is none. That of a loop may be over a member.
static uint64_t stride_of(const Slot *slot) {
    uint64_t stride = 0;
    EACH_ADDRESS (address, slot)
        EACH_TERM (term, address)
            if (term_varies(term))
                stride = gcd_u64(stride, (uint64_t)llabs(term->coefficient));
    return stride;
}

static bool check_stride(Planner *p, Binding *binding) {
    const Resource *r = binding->resource;
    uint64_t stride = r->is_image ? stride_of(r->slot) : 0, size = format_size(r->format);
    if (stride % size && (stride > size || size % stride))
        return BINDING_FAIL(
            p, binding,
            "has structs of %ju bytes, and those of %s have %ju" REMEDY
            "give NumPy the same members, with dtype(..., align=True) for C's padding",
            (uintmax_t)stride, r->structs->label, (uintmax_t)size);
    if (stride > size)
        notes_add(&p->notes, NOTE_WARNING,
                  "'%s' is indexed %ju bytes at a time, and the structs of %s have %ju",
                  r->slot->name, (uintmax_t)stride, r->structs->label, (uintmax_t)size);
    return true;
}

bool plan_structs(Planner *p, Binding *binding, bool *is_settled) {
    Resource *r = binding->resource;
    const Input *input = structs_for(p, r);
    *is_settled = false;
    if (!input)
        return true;
    Format own = input->image.format, declared = r->slot->format;
    bool is_struct = r->kind != SLOT_TEXTURE && r->kind != SLOT_SURFACE &&
                     declared.type == SAMPLE_NONE && !stated(binding, PROPERTY_FORMAT);
    r->structs = is_struct || format_equal(own, declared) ? input : NULL;
    if (!is_struct && r->input &&
        (input->has_opaque_structs || (declared.channels > 1 && declared.channels != own.channels)))
        return BINDING_FAIL(p, binding,
                            "cannot take %s, whose structs of %zu bytes have other members" REMEDY
                            "save the array with the kernel's own members",
                            input->label, format_size(own));
    if (!is_struct)
        return true;
    if (stated(binding, PROPERTY_PLANAR) || stated(binding, PROPERTY_FILL))
        return BINDING_FAIL(p, binding, "holds structs" REMEDY "leave out its planar and its fill");
    r->format = own;
    *is_settled = true;
    claim(p, binding, PROPERTY_FORMAT, FROM_TYPE, "it holds the array's structs");
    return check_stride(p, binding);
}
