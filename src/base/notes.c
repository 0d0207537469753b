#include "base/notes.h"

#include "base/text.h"

void notes_add(Notes *notes, NoteLevel level, const char *format, ...) {
    if (!notes)
        return;
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(notes->arena, format, args);
    va_end(args);
    VEC_EACH (note, &notes->list)
        if (string_is(note->text, text)) {
            if (!notes->arena->exhausted)
                arena_release(notes->arena, (char *)text);
            return;
        }
    VEC_ADD(notes->arena, &notes->list, (Note){level, text});
}
