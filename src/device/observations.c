#include "device/observations.h"

#include "base/checked.h"
#include "base/file.h"
#include "compile/assets.h"

#include <string.h>

void counts_add(Counts *sum, const Counts *more) {
#define ADD(name) sum->name += more->name;
    PROFILE_COUNTS(ADD)
#undef ADD
}

void profile_add(Observations *observations, const ProfileLine *line) {
    Arena *arena = observations->arena;
    Text key = {.arena = arena};
    text_printf(&key, "%u %s %s %s", line->place.line, line->kernel, line->program,
                line->place.file);
    size_t index = observations->profile.count;
    if (map_get(&observations->profiled, text_string(&key), key.length, &index)) {
        counts_add(&observations->profile.items[index].counts, &line->counts);
        arena_release(arena, key.data);
        return;
    }
    ProfileLine own = {arena_strdup(arena, line->kernel),
                       arena_strdup(arena, line->program),
                       {arena_strdup(arena, line->place.file), line->place.line},
                       line->counts};
    if (VEC_PUSH(arena, &observations->profile, own))
        map_put(arena, &observations->profiled, text_string(&key), key.length, index);
}

// PTX may name any file, and what is read here ends up in reports.
static const char *read_source(Arena *arena, const char *path) {
    const char *ending = strrchr(path_name(path), '.');
    Text text = {.arena = arena};
    if (!ending || !string_in(ending, ".cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .inl .inc .ptx"))
        return NULL;
    if (!file_is_regular(path))
        return asset_text(path);
    return file_read_text(path, LIMIT_SOURCE, &text, &(Error){0}) ? text_string(&text) : NULL;
}

static const SourceText *source_of(Observations *observations, const char *path) {
    Arena *arena = observations->arena;
    VEC_EACH (known, &observations->sources)
        if (string_is(known->path, path))
            return known;
    const char *text = read_source(arena, path);
    SourceText source = {arena_strdup(arena, path),
                         text ? string_split(arena, text, '\n') : (Strings){0}};
    return VEC_PUSH(arena, &observations->sources, source)
               ? &observations->sources.items[observations->sources.count - 1]
               : NULL;
}

const char *source_text(Observations *observations, SourcePlace place) {
    const SourceText *source =
        place.file && !observations->hides_source ? source_of(observations, place.file) : NULL;
    return source && place.line - 1 < source->lines.count ? source->lines.items[place.line - 1]
                                                          : NULL;
}

static size_t row_size(const Picture *picture) {
    return picture->layout.extent.width * format_size(picture->layout.format);
}

size_t picture_step(const Picture *picture) {
    return picture->planar ? sample_size(picture->format.type) : format_size(picture->format);
}

uint64_t picture_address(const Picture *picture, uint32_t x, uint32_t y) {
    size_t byte = ((size_t)y * picture->extent.width + x) * picture_step(picture),
           row = row_size(picture);
    return picture->address + byte / row * MAX(picture->layout.pitch, row) + byte % row;
}

const Picture *picture_at(Arena *arena, const Observations *observations, uint64_t address,
                          size_t size, const char **at) {
    VEC_EACH (picture, &observations->pictures) {
        size_t row = row_size(picture), pitch = MAX(picture->layout.pitch, row),
               offset = address - picture->address, count = extent_count(picture->extent),
               step = picture_step(picture), channels = picture->format.channels;
        if (!step || !count || !row || offset >= memory_size(&picture->layout) ||
            offset % pitch >= row)
            continue;
        size_t byte = offset / pitch * row + offset % pitch, pixel = byte / step % count,
               channel = picture->planar ? byte / step / count
                                         : byte % step / sample_size(picture->format.type);
        if (byte >= count * format_size(picture->format))
            continue;
        Text words = {.arena = arena};
        text_printf(&words, "%zu", pixel % picture->extent.width);
        if (count > picture->extent.width)
            text_printf(&words, ",%zu", pixel / picture->extent.width);
        if (channels > 4)
            text_printf(&words, "+%zu", channel);
        else if (channels > 1 && (picture->planar || size < step))
            text_printf(&words, ":%c", (channels > 2 ? "rgba" : "xy")[channel]);
        *at = text_string(&words);
        return picture;
    }
    return NULL;
}
