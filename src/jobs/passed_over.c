#include "jobs/passed_over.h"

#include "base/checked.h"
#include "image/codec/file_formats.h"

enum { NAMES_IN_WORDS = 3, NAMES_IN_JSON = 100 };

static const struct {
    const char *key, *one, *many;
} reasons[PASSED_REASON_COUNT] = {
    [PASSED_OTHER_FORMAT] = {"format", "file not named", "files not named"},
    [PASSED_HIDDEN] = {"hidden", "hidden name", "hidden names"},
    [PASSED_BROKEN_LINK] = {"broken_link", "broken link", "broken links"},
    [PASSED_SPECIAL] = {"special", "FIFO, socket or device", "FIFOs, sockets or devices"},
    [PASSED_REPEATED_FOLDER] = {"repeated_folder", "link to a folder that is already listed",
                                "links to folders that are already listed"},
    [PASSED_OWN_FOLDER] = {"own_folder", "folder of outputs or references",
                           "folders of outputs or references"},
    [PASSED_SAME_FILE] = {"same_file", "further name for a file that is done once",
                          "further names for files that are done once"},
    [PASSED_UNUSED_REFERENCE] = {"unused_reference", "reference with no input",
                                 "references with no input"},
};

size_t passed_over_count(const PassedOver *passed) {
    size_t count = 0;
    for (size_t i = 0; i < PASSED_REASON_COUNT; i++)
        count += passed->paths[i].count;
    return count;
}

static void put_endings(Text *line, const char *endings) {
    Strings list = string_split(line->arena, endings, ' ');
    for (size_t i = 0; i < list.count; i++)
        text_printf(line, "%s %s", !i ? "" : i + 1 < list.count ? "," : " or", list.items[i]);
}

static void offer_formats(Job *job, const Strings *paths) {
    size_t count = 0;
    VEC_EACH (path, paths) {
        const FileFormat *format = file_format_of_path(*path);
        count += format && format->recognise;
    }
    if (count)
        notes_add(&job->notes, NOTE_NOTICE,
                  SETTING_TO("input-formats", "all") " would take %zu of them", count);
}

void passed_over_warn(Job *job, const PassedOver *passed, const char *endings) {
    for (size_t i = 0; i < PASSED_REASON_COUNT; i++) {
        const Strings *paths = &passed->paths[i];
        size_t shown = job->request.verbose ? paths->count : MIN(paths->count, NAMES_IN_WORDS);
        if (!shown)
            continue;
        Text line = {.arena = &job->arena};
        text_printf(&line, "passed over %zu %s", paths->count,
                    paths->count == 1 ? reasons[i].one : reasons[i].many);
        if (i == PASSED_OTHER_FORMAT)
            put_endings(&line, endings);
        for (size_t j = 0; j < shown; j++)
            text_printf(&line, "%s %s", j ? "," : ":", paths->items[j]);
        if (shown < paths->count)
            text_printf(&line, " and %zu more; " SETTING("verbose") " names them all",
                        paths->count - shown);
        notes_add(&job->notes, NOTE_WARNING, "%s", text_string(&line));
        if (i == PASSED_OTHER_FORMAT && !job->request.input_endings.count)
            offer_formats(job, paths);
    }
}

void passed_over_describe(Job *job, const PassedOver *passed) {
    Record *list = record_array(job->result, "passed_over");
    for (size_t i = 0; i < PASSED_REASON_COUNT; i++) {
        Strings paths = passed->paths[i];
        if (!paths.count)
            continue;
        Record *object = record_object(list, NULL);
        record_string(object, "reason", reasons[i].key);
        record_count(object, "count", paths.count);
        paths.count = job->request.verbose ? paths.count : MIN(paths.count, NAMES_IN_JSON);
        record_strings(object, "paths", &paths);
    }
}
