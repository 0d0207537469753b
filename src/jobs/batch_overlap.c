#include "jobs/batch_overlap.h"

#include "base/file.h"
#include "base/map.h"
#include "base/output.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Place *place;
    const char *name;
} Writer;

typedef struct {
    Arena arena;
    const Places *reads, *writes;
    VEC(Writer) writers;
    Map written;             // from a file's key to its writer
    Text folder, folder_key; // the latest that exists, which most files share
} Overlap;

const char *place_file(Arena *arena, const Place *place, const char *name) {
    if (!place->is_folder)
        return place->path;
    const char *dot = strrchr(path_name(name), '.');
    if (place->ending && dot)
        name = arena_printf(arena, "%.*s.%s", (int)(dot - name), name, place->ending);
    else if (place->is_diff && !string_ends(name, ".png"))
        name = arena_printf(arena, "%s.png", name);
    return path_join(arena, place->path, name);
}

static bool find_folder(Overlap *o, const char *path) {
    struct stat status;
    if (string_is(path, o->folder.data))
        return true;
    if (stat(path, &status) != 0)
        return false;
    o->folder.length = o->folder_key.length = 0;
    text_puts(&o->folder, path);
    text_printf(&o->folder_key, "%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return true;
}

// The same for every path to a file, which need not exist yet. Writing replaces a name in a folder,
// so hard links do not meet, and have different keys.
static void put_key(Overlap *o, Arena *scratch, const char *path, Text *key) {
    for (size_t steps = 0; steps < PATH_MAX; steps++) {
        path = output_target(scratch, path);
        if (*path_name(path) && !string_is(path_name(path), ".")) {
            text_puts(key, path_name(path));
            text_putc(key, '/');
        }
        path = path_folder(scratch, path);
        if (find_folder(o, path)) {
            text_puts(key, text_string(&o->folder_key));
            return;
        }
    }
}

// The caller may release it.
static char *file_key(Overlap *o, const Place *place, const char *name) {
    Arena scratch = arena_beside(&o->arena);
    Text key = {.arena = &o->arena};
    put_key(o, &scratch, place_file(&scratch, place, name), &key);
    o->arena.exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return key.data;
}

static const Writer *writer_of(const Overlap *o, const char *key) {
    size_t index;
    return key && map_get(&o->written, key, strlen(key), &index) ? &o->writers.items[index] : NULL;
}

static bool have_same_files(Overlap *o, const Places *places, const char *a, const char *b) {
    bool same = true;
    VEC_EACH (place, places) {
        char *first = file_key(o, place, a), *second = file_key(o, place, b);
        same &= string_is(first, second);
        arena_release(&o->arena, first);
        arena_release(&o->arena, second);
    }
    return same;
}

static bool claim(Overlap *o, const Place *place, const char *name, bool *is_repeat, Error *err) {
    const char *key = file_key(o, place, name);
    const Writer *other = writer_of(o, key);
    if (!other) {
        if (key && VEC_PUSH(&o->arena, &o->writers, (Writer){place, name}))
            map_put(&o->arena, &o->written, key, strlen(key), o->writers.count - 1);
        return arena_check(&o->arena, err);
    }
    const char *path = place_file(&o->arena, place, name);
    if (file_exists(path) && !file_is_regular(path))
        return true;
    *is_repeat = place->is_folder && other->name != name &&
                 have_same_files(o, o->writes, other->name, name) &&
                 have_same_files(o, o->reads, other->name, name);
    if (!*is_repeat && other->place == place &&
        string_is(place_file(&o->arena, place, other->name), path))
        return FAIL(err, STATUS_USAGE,
                    "%s and %s would both be written as %s" REMEDY
                    "rename one, or leave out " SETTING("output-format"),
                    other->name, name, path);
    return *is_repeat || FAIL(err, STATUS_USAGE,
                              "two outputs go to one file, as %s and as %s" REMEDY
                              "write to folders of their own, with no links in them",
                              place_file(&o->arena, other->place, other->name), path);
}

// `name` is "" for a file that all jobs share.
static bool check_survives(Overlap *o, const Place *place, const char *name, Error *err) {
    char *key = file_key(o, place, name);
    const Writer *writer = writer_of(o, key);
    arena_release(&o->arena, key);
    if (!writer)
        return true;
    const char *written = place_file(&o->arena, writer->place, writer->name),
               *read = place_file(&o->arena, place, name);
    const char *as = string_is(written, read) ? "" : arena_printf(&o->arena, " as %s", read);
    if (writer->place->is_diff || !writer->place->is_folder)
        return FAIL(err, STATUS_USAGE,
                    "this would overwrite %s, which is being read%s" REMEDY
                    "give " SETTING("diff") ", " SETTING("report") " and " SETTING(
                        "junit") " places of their own",
                    written, as);
    return writer->name == name || FAIL(err, STATUS_USAGE,
                                        "an output would overwrite %s, which is read for "
                                        "another%s" REMEDY "write to another folder",
                                        written, as);
}

static bool claim_all(Overlap *o, Arena *arena, Strings *names, Strings *repeats, Error *err) {
    size_t kept = 0;
    VEC_EACH (name, names) {
        bool is_repeat = false;
        VEC_EACH (place, o->writes)
            if (place->is_folder && !is_repeat && !claim(o, place, *name, &is_repeat, err))
                return false;
        if (is_repeat)
            VEC_ADD(arena, repeats, *name);
        else
            names->items[kept++] = *name;
    }
    names->count = kept;
    VEC_EACH (place, o->writes)
        if (!place->is_folder && !claim(o, place, "", &(bool){false}, err))
            return false;
    return true;
}

static bool check_all_survive(Overlap *o, const Strings *names, Error *err) {
    VEC_EACH (place, o->reads)
        for (size_t i = 0; i < (place->is_folder ? names->count : 1); i++)
            if (!check_survives(o, place, place->is_folder ? names->items[i] : "", err))
                return false;
    return true;
}

bool batch_overlap_resolve(Arena *arena, const Places *reads, const Places *writes, Strings *names,
                           Strings *repeats, Error *err) {
    Overlap o = {.arena = arena_beside(arena), .reads = reads, .writes = writes};
    o.folder.arena = o.folder_key.arena = &o.arena;
    bool ok = !writes->count || (claim_all(&o, arena, names, repeats, err) &&
                                 check_all_survive(&o, names, err) && arena_check(&o.arena, err));
    arena_free(&o.arena);
    return ok;
}
