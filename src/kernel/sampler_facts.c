#include "kernel/sampler_facts.h"

#include <string.h>

#define MARK "// ptxrun-sampler "

enum { MAX_VALUES = 4 };

static const struct {
    const char *name;
    SamplerSetting setting;
    const char *values[MAX_VALUES]; // in CUDA's order
} slots[SLOT_COUNT] = {
    {"filter", SAMPLER_FILTER, {"point", "linear"}},
    {"normalized", SAMPLER_NORMALIZED, {"false", "true"}},
    {"read", SAMPLER_READ, {"element", "float"}},
    {"address-x", SAMPLER_ADDRESS, {"wrap", "clamp", "mirror", "border"}},
    {"address-y", SAMPLER_ADDRESS, {"wrap", "clamp", "mirror", "border"}},
    {"address-z", SAMPLER_ADDRESS, {"wrap", "clamp", "mirror", "border"}},
};

void sampler_facts_write(Text *ptx, const char *owner, SamplerSlot slot, int value,
                         const char *place) {
    const char *word = value >= 0 && value < MAX_VALUES ? slots[slot].values[value] : NULL;
    text_printf(ptx, MARK "%s %s %s%s", owner, slots[slot].name, word ? word : "?",
                place ? " " : "");
    for (const char *c = place; c && *c; c++)
        text_putc(ptx, (char)((unsigned char)*c < ' ' ? '?' : *c));
    text_putc(ptx, '\n');
}

// False if there is no such line.
static bool read_slot(Arena *arena, const char *ptx, const char *owner, size_t slot,
                      HostSetting *setting) {
    const char *start = arena_printf(arena, "\n" MARK "%s %s ", owner, slots[slot].name);
    const char *at = *start ? strstr(ptx, start) : NULL;
    if (!at)
        return false;
    at += strlen(start);
    size_t length = strcspn(at, " \r\n"), rest = strcspn(at + length, "\r\n");
    int value = string_index(arena_strndup(arena, at, length), slots[slot].values, MAX_VALUES);
    *setting = (HostSetting){value < 0 ? NULL : slots[slot].values[value],
                             rest > 1 ? arena_strndup(arena, at + length + 1, rest - 1) : NULL};
    return setting->value || setting->place;
}

static HostSampler read_sampler(Arena *arena, const char *ptx, const char *owner, size_t axes) {
    HostSampler sampler = {.is_known = true};
    for (size_t slot = 0; slot < SLOT_COUNT && slot < SLOT_ADDRESS + axes; slot++) {
        HostSetting next, *setting = &sampler.settings[slots[slot].setting];
        if (!read_slot(arena, ptx, owner, slot, &next))
            return (HostSampler){0};
        bool agrees =
            slot <= SLOT_ADDRESS || (setting->value && string_is(setting->value, next.value));
        setting->value = agrees ? next.value : NULL;
        setting->place = setting->place ? setting->place : next.place;
    }
    for (size_t i = 0; i < SAMPLER_SETTINGS; i++)
        if (!sampler.settings[i].place)
            sampler.settings[i].value = NULL;
    return sampler;
}

HostSampler sampler_facts_find(Arena *arena, const char *ptx, const char *kernel,
                               const char *texture, int parameter, size_t axes) {
    ptx = ptx ? strstr(ptx, "\n" MARK) : NULL;
    if (!ptx)
        return (HostSampler){0};
    if (parameter < 0)
        return read_sampler(arena, ptx, texture, axes);
    HostSampler traced =
        read_sampler(arena, ptx, arena_printf(arena, "%s:%d", kernel, parameter), axes);
    return traced.is_known ? traced : read_sampler(arena, ptx, "*", axes);
}
