#include "jobs/suite_cases.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/map.h"

#include <string.h>

#define CASE_ENDING ".args"

static bool add_below(Job *job, const char *folder, Strings *found, Error *err) {
    FolderEntries entries = {0};
    if (!folder_list(&job->arena, folder, CASE_ENDING, &(Strings){0}, &entries, err))
        return false;
    VEC_EACH (entry, &entries) {
        const char *path =
            string_is(folder, ".") ? entry->name : path_join(&job->arena, folder, entry->name);
        bool is_case = string_ends(path, CASE_ENDING);
        // A case that cannot be read must fail, and not drop out of the suite.
        if (entry->kind == ENTRY_WANTED || (entry->kind == ENTRY_BROKEN_LINK && is_case))
            VEC_ADD(&job->arena, found, path);
        else if (is_case && entry->kind == ENTRY_SPECIAL)
            notes_add(&job->notes, NOTE_WARNING, "%s is no regular file, and is not run", path);
    }
    return true;
}

static bool add_path(Job *job, const char *path, Strings *found, Error *err) {
    if (file_is_folder(path))
        return add_below(job, path, found, err);
    if (!file_is_regular(path) || !string_ends(path, CASE_ENDING))
        return FAIL(err, STATUS_USAGE,
                    "%s %s" REMEDY "give a folder, or a file whose name ends with " CASE_ENDING,
                    path, file_is_missing(path) ? "does not exist" : "is no argument file");
    VEC_ADD(&job->arena, found, path);
    return true;
}

// A link to an argument file is a case of its own, since it runs in another folder.
static const char *identity_of(Arena *arena, const char *path) {
    return path_join(arena, path_resolve(arena, path_folder(arena, path)), path_name(path));
}

static bool check_filters(const Strings *filters, const Strings *found, Error *err) {
    VEC_EACH (filter, filters) {
        bool is_used = false;
        VEC_EACH (path, found)
            is_used |= strstr(*path, *filter) != NULL;
        if (!is_used)
            return FAIL(err, STATUS_USAGE,
                        "none of the %zu cases has '%s' in its name" REMEDY
                        "give " SETTING("filter") " a part of a name, such as %s",
                        found->count, *filter, found->items[0]);
    }
    return true;
}

bool suite_find_cases(Job *job, Strings *cases, Error *err) {
    const Request *request = &job->request;
    Strings found = {0};
    VEC_EACH (path, &request->inputs)
        if (!add_path(job, *path, &found, err))
            return false;
    if (!found.count)
        return FAIL(err, STATUS_USAGE,
                    "there is no " CASE_ENDING " file under %s%s" REMEDY
                    "put the arguments of a run in a file such as blur" CASE_ENDING,
                    request->inputs.items[0], request->inputs.count > 1 ? " or the others" : "");
    Map seen = {0};
    VEC_EACH (path, &found) {
        const char *identity = identity_of(&job->arena, *path);
        bool is_kept = !request->filters.count;
        VEC_EACH (filter, &request->filters)
            is_kept |= strstr(*path, *filter) != NULL;
        if (!is_kept || map_get(&seen, identity, strlen(identity), &(size_t){0}))
            continue;
        map_put(&job->arena, &seen, identity, strlen(identity), 0);
        VEC_ADD(&job->arena, cases, *path);
    }
    return check_filters(&request->filters, &found, err) && arena_check(&job->arena, err);
}
