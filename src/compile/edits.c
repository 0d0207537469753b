#include "compile/edits.h"

#include <stdlib.h>
#include <string.h>

static int by_place(const void *left, const void *right) {
    const Edit *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

// Copies the text between two places, and notes where its includes land.
static void copy_part(const SourceFile *from, size_t start, size_t end, size_t *next_include,
                      Text *out, SourceFile *to) {
    for (; *next_include < from->includes.count; ++*next_include) {
        Include include = from->includes.items[*next_include];
        if (include.end > end)
            break;
        if (include.start < start)
            continue;
        include.start = include.start - start + out->length;
        include.end = include.end - start + out->length;
        VEC_ADD(out->arena, &to->includes, include);
    }
    text_append(out, from->text + start, end - start);
}

static SourceFile file_edited(Arena *arena, const SourceFile *from, const Edit *edits,
                              size_t count) {
    SourceFile to = {.kind = from->kind, .path = from->path};
    Text out = {.arena = arena};
    size_t done = 0, next_include = 0;
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        if (edit->start < done)
            continue;
        copy_part(from, done, edit->start, &next_include, &out, &to);
        if (edit->text)
            text_puts(&out, edit->text);
        for (size_t i = edit->start; !edit->text && i < edit->end; i++)
            text_putc(&out, from->text[i] == '\n' ? '\n' : ' ');
        done = edit->end;
    }
    copy_part(from, done, strlen(from->text), &next_include, &out, &to);
    to.text = text_string(&out);
    return to;
}

Sources sources_edited(Arena *arena, const Sources *sources, Edits *edits) {
    Sources copy = *sources;
    copy.files.items = arena_array(arena, sources->files.count, sizeof(SourceFile));
    if (!copy.files.items)
        return *sources;
    copy.files.capacity = copy.files.count;
    if (edits->count)
        qsort(edits->items, edits->count, sizeof(Edit), by_place);
    for (size_t file = 0, next = 0; file < copy.files.count; file++) {
        const SourceFile *from = &sources->files.items[file];
        size_t first = next;
        while (next < edits->count && edits->items[next].file == file)
            next++;
        copy.files.items[file] =
            next == first ? *from : file_edited(arena, from, edits->items + first, next - first);
    }
    return copy;
}
