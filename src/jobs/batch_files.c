#include "jobs/batch_files.h"

#include "base/checked.h"
#include "base/file.h"
#include "base/folder.h"
#include "image/codec/file_formats.h"
#include "jobs/file_checks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool batch_is_wanted(const Request *request) {
    VEC_EACH (path, &request->inputs)
        if (file_is_folder(*path))
            return true;
    return false;
}

static bool check_options(Job *job, const Strings *inputs, const Strings *outputs, Error *err) {
    if (job->request.preview)
        return FAIL(err, STATUS_USAGE,
                    SETTING("preview") " shows one image, and the input is a folder" REMEDY
                                       "use " SETTING("report") " to see many");
    if (job->request.expect && !file_exists(job->request.expect))
        return FAIL(err, STATUS_USAGE,
                    SETTING_TO("expect", "%s") ": there is no such file or folder" REMEDY
                                               "check the path",
                    job->request.expect);
    VEC_EACH (output, outputs)
        VEC_EACH (input, inputs)
            if (job->request.skip_existing &&
                string_is(path_resolve(&job->arena, *output), path_resolve(&job->arena, *input)))
                return FAIL(
                    err, STATUS_USAGE,
                    SETTING("skip-existing") " would skip every file, since %s is both input and "
                                             "output" REMEDY "write to another folder",
                    *output);
    // A file that differed before must not pass by being skipped.
    if (job->request.skip_existing && job->request.expect)
        notes_add(&job->notes, NOTE_NOTICE,
                  "with " SETTING("expect") ", every file is compared and none is skipped");
    job->request.skip_existing &= !job->request.expect;
    return true;
}

// A folder may well be called out.jpg or out.raw.
static bool is_named_as_image(const char *path) {
    const FileFormat *format = file_format_of_path(path);
    return format ? format->is_unmistakable : path_is_image(path);
}

static bool check_folders(const Places *reads, const Strings *outputs, Error *err) {
    VEC_EACH (each, outputs) {
        const char *folder = *each;
        if (path_is_stream(folder) ||
            (!file_is_folder(folder) && (file_exists(folder) || is_named_as_image(folder))))
            return FAIL(err, STATUS_USAGE,
                        "%s is no folder, and the input is one" REMEDY
                        "name a folder for the outputs",
                        folder);
    }
    VEC_EACH (place, reads)
        if (path_is_stream(place->path))
            return FAIL(err, STATUS_USAGE,
                        "a batch cannot read standard input" REMEDY "put it in a file");
    return true;
}

static bool make_folders(const Job *job, const Strings *outputs, Error *err) {
    VEC_EACH (folder, outputs)
        if (!job->request.explain && (!folder_make(*folder, 0777) || access(*folder, W_OK) != 0))
            return FAIL(err, STATUS_USAGE,
                        "%s: cannot make or write the folder: %s" REMEDY
                        "choose another place for the outputs",
                        *folder, strerror(errno));
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// `folder` is the request's own string.
static Place place_written(const Request *request, const char *folder) {
    bool is_diff = folder == request->diff;
    return (Place){folder, true, is_diff, is_diff ? NULL : request->output_ending};
}

static bool all_exist(const Request *request, const Strings *outputs, const char *name) {
    Arena scratch = {0};
    bool exist = outputs->count;
    VEC_EACH (folder, outputs) {
        Place place = place_written(request, *folder);
        exist &= file_exists(place_file(&scratch, &place, name));
    }
    arena_free(&scratch);
    return exist;
}

static bool is_among(const Strings *sorted, const char *name) {
    return sorted->count && bsearch(&name, sorted->items, sorted->count, sizeof name, by_name);
}

// By bytes, so that every machine cuts the same shards.
static void sort_unique(Strings *names) {
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, by_name);
    size_t kept = 0;
    VEC_EACH (name, names)
        if (!kept || !string_is(*name, names->items[kept - 1]))
            names->items[kept++] = *name;
    names->count = kept;
}

typedef struct {
    Job *job;
    Strings inputs, outputs;
    const char *endings;
    Strings names;
    bool diff_is_inside; // an input, or is one
    PassedOver *passed;
} Search;

static void pass_over(Search *s, PassedReason reason, const char *folder, const char *name) {
    Arena *arena = &s->job->arena;
    VEC_ADD(arena, &s->passed->paths[reason], path_join(arena, folder, name));
}

static bool is_diff_folder(Job *job, const char *path) {
    return job->request.diff &&
           string_is(path_resolve(&job->arena, path), path_resolve(&job->arena, job->request.diff));
}

static Strings own_folders(Search *s) {
    Strings folders = {0};
    VEC_EACH (output, &s->outputs)
        VEC_ADD(&s->job->arena, &folders, *output);
    if (s->job->request.expect)
        VEC_ADD(&s->job->arena, &folders, s->job->request.expect);
    return folders;
}

static bool list_input(Search *s, const char *folder, Error *err) {
    static const PassedReason reasons[] = {
        [ENTRY_OTHER_FORMAT] = PASSED_OTHER_FORMAT, [ENTRY_HIDDEN] = PASSED_HIDDEN,
        [ENTRY_BROKEN_LINK] = PASSED_BROKEN_LINK,   [ENTRY_SPECIAL] = PASSED_SPECIAL,
        [ENTRY_REPEATED] = PASSED_REPEATED_FOLDER,  [ENTRY_EXCLUDED] = PASSED_OWN_FOLDER};
    Arena *arena = &s->job->arena;
    Strings excluded = own_folders(s);
    FolderEntries entries = {0};
    if (!folder_list(arena, folder, s->endings, &excluded, &entries, err))
        return false;
    s->diff_is_inside |= is_diff_folder(s->job, folder);
    VEC_EACH (entry, &entries) {
        if (entry->kind == ENTRY_WANTED)
            VEC_ADD(arena, &s->names, entry->name);
        else
            pass_over(s, reasons[entry->kind], folder, entry->name);
        s->diff_is_inside |= entry->kind == ENTRY_EXCLUDED &&
                             is_diff_folder(s->job, path_join(arena, folder, entry->name));
    }
    arena_release(arena, entries.items);
    return true;
}

static bool list_inputs(Search *s, Error *err) {
    VEC_EACH (folder, &s->inputs)
        if (!list_input(s, *folder, err))
            return false;
    if (!s->names.count)
        return FAIL(err, STATUS_USAGE, "there is no %s under %s" REMEDY "check the folder's name",
                    s->job->request.input_endings.count ? "image of those formats" : "PNG",
                    s->inputs.count ? s->inputs.items[0] : "it");
    sort_unique(&s->names);
    return arena_check(&s->job->arena, err);
}

static bool find_unused_references(Search *s, Error *err) {
    Job *job = s->job;
    if (!job->request.expect || !file_is_folder(job->request.expect) ||
        access(job->request.expect, R_OK) != 0)
        return true;
    Strings excluded = own_folders(s);
    VEC_EACH (input, &s->inputs)
        VEC_ADD(&job->arena, &excluded, *input);
    FolderEntries entries = {0};
    const char *ending = job->request.output_ending,
               *endings =
                   arena_printf(&job->arena, "%s .npy .%s", s->endings, ending ? ending : "png");
    if (!folder_list(&job->arena, job->request.expect, endings, &excluded, &entries, err))
        return false;
    Strings used = {0};
    VEC_EACH (name, &s->names)
        VEC_ADD(&job->arena, &used,
                place_file(&job->arena, &(Place){".", true, false, ending}, *name));
    sort_unique(&used);
    VEC_EACH (entry, &entries)
        if (entry->kind == ENTRY_WANTED && !is_among(&used, entry->name))
            pass_over(s, PASSED_UNUSED_REFERENCE, job->request.expect, entry->name);
    return true;
}

// The folder of --diff is passed over, which is safe only if it holds an earlier run's pictures.
static bool check_diff_hides_nothing(Search *s, Error *err) {
    Job *job = s->job;
    FolderEntries entries = {0};
    if (s->diff_is_inside &&
        !folder_list(&job->arena, job->request.diff, s->endings, &(Strings){0}, &entries, err))
        return false;
    VEC_EACH (entry, &entries) {
        const char *name = entry->name;
        bool is_picture = string_ends(name, ".png");
        if (is_picture && !is_among(&s->names, name))
            name = arena_strndup(&job->arena, name, strlen(name) - strlen(".png"));
        if (entry->kind == ENTRY_WANTED && (!is_picture || !is_among(&s->names, name)))
            return FAIL(
                err, STATUS_USAGE,
                SETTING_TO(
                    "diff",
                    "%s") " lies among the inputs, and would hide %s from the comparison" REMEDY
                          "give " SETTING("diff") " a folder outside them, or an empty one",
                job->request.diff, path_join(&job->arena, job->request.diff, entry->name));
    }
    return true;
}

static void add_read(Job *job, Places *reads, const char *path) {
    if (path)
        VEC_ADD(&job->arena, reads, (Place){.path = path, .is_folder = file_is_folder(path)});
}

static Places places_read(Job *job) {
    Places reads = {0};
    VEC_EACH (path, &job->request.inputs)
        add_read(job, &reads, *path);
    add_read(job, &reads, job->request.expect);
    // References are named as outputs are.
    if (job->request.expect && reads.count)
        reads.items[reads.count - 1].ending = job->request.output_ending;
    VEC_EACH (stage, &job->request.chain.stages) {
        if (stage->spec.file)
            VEC_ADD(&job->arena, &reads, (Place){.path = stage->spec.file});
        VEC_EACH (argument, &stage->options.arguments)
            add_read(job, &reads, argument_is_file(argument) ? argument->value : NULL);
    }
    return reads;
}

static bool resolve_overlap(Search *s, const Places *reads, Error *err) {
    Job *job = s->job;
    Strings read = {0}, repeats = {0};
    Places writes = {0};
    VEC_EACH (place, reads)
        VEC_ADD(&job->arena, &read, place->path);
    VEC_EACH (output, &s->outputs)
        VEC_ADD(&job->arena, &writes, place_written(&job->request, *output));
    if (job->request.report)
        VEC_ADD(&job->arena, &writes, (Place){.path = job->request.report});
    if (job->request.junit)
        VEC_ADD(&job->arena, &writes, (Place){.path = job->request.junit});
    if (!arena_check(&job->arena, err) || !files_check_reports(job, &read, err) ||
        !batch_overlap_resolve(&job->arena, reads, &writes, &s->names, &repeats, err))
        return false;
    VEC_EACH (name, &repeats)
        pass_over(s, PASSED_SAME_FILE, s->inputs.items[0], *name);
    return true;
}

static void choose_files(const Search *s, BatchFiles *files) {
    Job *job = s->job;
    for (size_t i = job->request.shard; i < s->names.count;
         i = size_add(i, MAX(job->request.shards, 1)))
        if (job->request.skip_existing && all_exist(&job->request, &s->outputs, s->names.items[i]))
            files->skipped++;
        else
            VEC_ADD(&job->arena, &files->names, s->names.items[i]);
}

bool batch_files_find(Job *job, const char *endings, BatchFiles *files, Error *err) {
    Search s = {.job = job,
                .outputs = files_written(job),
                .endings = endings,
                .passed = &files->passed_over};
    files->reads = places_read(job);
    for (size_t i = 0; i < job->request.inputs.count && i < files->reads.count; i++)
        if (files->reads.items[i].is_folder)
            VEC_ADD(&job->arena, &s.inputs, files->reads.items[i].path);
    if (!check_options(job, &s.inputs, &s.outputs, err) ||
        !check_folders(&files->reads, &s.outputs, err) || !list_inputs(&s, err) ||
        !find_unused_references(&s, err) || !make_folders(job, &s.outputs, err) ||
        !resolve_overlap(&s, &files->reads, err) || !check_diff_hides_nothing(&s, err))
        return false;
    choose_files(&s, files);
    return arena_check(&job->arena, err);
}

bool batch_files_check_kinds(const BatchFiles *files, const Job *item, Error *err) {
    const Strings *inputs = &item->request.inputs;
    // A lone folder's list has only files.
    for (size_t i = inputs->count == 1; i < inputs->count + (item->request.expect != NULL); i++) {
        const char *own = i < inputs->count ? inputs->items[i] : item->request.expect;
        if (files->reads.items[i].is_folder && file_exists(own) && !file_is_regular(own) &&
            !file_is_folder(own))
            return FAIL(err, STATUS_USAGE,
                        "%s is a FIFO, a socket or a device, which a batch does not read" REMEDY
                        "put the image in a file",
                        own);
    }
    return true;
}

static void place_output(Job *item, const char **path, const char *name) {
    Arena *arena = &item->arena;
    if (!*path)
        return;
    Place place = place_written(&item->request, *path);
    *path = place_file(arena, &place, name);
    if (strchr(name, '/') && !item->request.explain && !arena->exhausted &&
        !folder_make(path_folder(arena, *path), 0777))
        notes_add(&item->notes, NOTE_WARNING, "cannot make the folder of %s: %s", *path,
                  strerror(errno));
}

const char *batch_files_apply(const BatchFiles *files, Job *item, const char *name) {
    Request *request = &item->request;
    const char *first = NULL;
    const Place *place = files->reads.items;
    VEC_EACH (path, &request->inputs) {
        *path = place_file(&item->arena, place, name);
        first = first || !place->is_folder ? first : *path;
        place++;
    }
    if (request->expect)
        request->expect = place_file(&item->arena, place, name);
    VEC_EACH (result, &request->results)
        place_output(item, &result->path, name);
    place_output(item, &request->diff, name);
    return first;
}
