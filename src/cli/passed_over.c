#include "cli/passed_over.h"

#include "base/checked.h"

enum { NAMES_IN_WORDS = 3, NAMES_IN_JSON = 100 };

static const struct {
    const char *key, *one, *many;
} reasons[PASSED_REASON_COUNT] = {
    [PASSED_OTHER_FORMAT] = {"format", "file not named .png", "files not named .png"},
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

Strings passed_over_lines(Cli *cli, const PassedOver *passed) {
    Strings lines = {0};
    for (size_t i = 0; i < PASSED_REASON_COUNT; i++) {
        const Strings *paths = &passed->paths[i];
        size_t shown = cli->verbose ? paths->count : MIN(paths->count, NAMES_IN_WORDS);
        if (!shown)
            continue;
        Text line = {.arena = &cli->arena};
        text_printf(&line, "passed over %zu %s%s", paths->count,
                    paths->count == 1 ? reasons[i].one : reasons[i].many,
                    i == PASSED_OTHER_FORMAT && cli->command->bit == COMMAND_COMPARE ? " or .npy"
                                                                                     : "");
        for (size_t j = 0; j < shown; j++)
            text_printf(&line, "%s %s", j ? "," : ":", paths->items[j]);
        if (shown < paths->count)
            text_printf(&line, " and %zu more; -v names them all", paths->count - shown);
        VEC_ADD(&cli->arena, &lines, text_string(&line));
    }
    return lines;
}

void passed_over_put_json(Cli *cli, const PassedOver *passed) {
    Json *json = &cli->json;
    json_open_array(json, "passed_over");
    for (size_t i = 0; i < PASSED_REASON_COUNT; i++) {
        Strings paths = passed->paths[i];
        if (!paths.count)
            continue;
        json_open_object(json, NULL);
        json_string(json, "reason", reasons[i].key);
        json_uint(json, "count", paths.count);
        paths.count = cli->verbose ? paths.count : MIN(paths.count, NAMES_IN_JSON);
        json_strings(json, "paths", &paths);
        json_close_object(json);
    }
    json_close_array(json);
}
