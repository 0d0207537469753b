#include "jobs/file_checks.h"

#include "base/file.h"
#include "image/codec/file_formats.h"
#include "image/codec/png_frames.h"
#include "image/codec/sequence.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The same for every way of spelling a file that need not exist yet.
static const char *canonical(Arena *arena, const char *path) {
    if (file_exists(path))
        return path_resolve(arena, path);
    path = output_target(arena, path);
    return path_join(arena, path_resolve(arena, path_folder(arena, path)), path_name(path));
}

static bool check_stream(const Job *job, bool prints, Error *err) {
    if (job->request.as_json || prints)
        return FAIL(err, STATUS_USAGE,
                    "the image and %s cannot both go to standard output" REMEDY
                    "write the image to a file",
                    job->request.as_json ? "the JSON" : "the printed results");
    return !isatty(STDOUT_FILENO) ||
           FAIL(err, STATUS_USAGE,
                "standard output is a terminal, which an image would garble" REMEDY
                "redirect it, or name a file");
}

static bool check_report(Job *job, const char *option, const char *path, const Strings *others,
                         Error *err) {
    if (!path)
        return true;
    if (path_is_stream(path))
        return FAIL(err, STATUS_USAGE, "%s cannot go to standard output" REMEDY "name a file",
                    option);
    const char *file = canonical(&job->arena, path);
    VEC_EACH (other, others)
        if (*other && string_is(file, canonical(&job->arena, *other)) &&
            !string_is(file, "/dev/null"))
            return FAIL(err, STATUS_USAGE,
                        "%s would overwrite %s, which this command uses" REMEDY
                        "give it a file of its own",
                        option, *other);
    // These catch what is not listed yet: a batch's outputs, and the headers that a kernel
    // includes.
    const char *ending = strrchr(path_name(file), '.');
    if (path_is_image(file) && !path_is_image(path))
        return FAIL(err, STATUS_USAGE,
                    "%s would overwrite the image %s, to which %s links" REMEDY
                    "give it a file of its own",
                    option, file, path);
    if (path_is_image(file) || (ending && string_in(ending, ".cu .cuh .h .hpp .ptx")))
        return FAIL(err, STATUS_USAGE,
                    "%s names %s, which is an image's or a kernel's name" REMEDY
                    "end the name with %s",
                    option, path, path == job->request.report ? ".html" : ".xml");
    return output_check(&job->arena, path, err);
}

bool files_check_reports(Job *job, const Strings *others, Error *err) {
    return check_report(job, SETTING("report"), job->request.report, others, err) &&
           check_report(job, SETTING("junit"), job->request.junit, others, err) &&
           check_report(job, SETTING("junit"), job->request.junit,
                        &(Strings){&job->request.report, 1, 0}, err);
}

Strings files_written(Job *job) {
    Strings paths = {0};
    VEC_EACH (result, &job->request.results)
        if (result->path)
            VEC_ADD(&job->arena, &paths, result->path);
    if (job->request.diff)
        VEC_ADD(&job->arena, &paths, job->request.diff);
    return paths;
}

static bool is_same_file(Arena *arena, const char *a, const char *b) {
    return string_is(canonical(arena, a), canonical(arena, b));
}

static bool check_inputs(Job *job, const Strings *inputs, Error *err) {
    size_t streams = 0;
    VEC_EACH (path, inputs) {
        streams += path_is_stream(*path);
        if (string_ends(*path, "/") && !file_exists(*path))
            return FAIL(err, STATUS_USAGE, "%s: there is no such folder" REMEDY "check the path",
                        *path);
    }
    if (streams > 1)
        return FAIL(err, STATUS_USAGE,
                    "standard input ('-') is named %zu times, and can be read once" REMEDY
                    "put the others in files",
                    streams);
    const char *diff = job->request.diff;
    VEC_EACH (path, inputs)
        if (diff && file_is_regular(*path) && is_same_file(&job->arena, *path, diff))
            return FAIL(err, STATUS_USAGE,
                        SETTING("diff") " would overwrite %s, which is being read" REMEDY
                                        "give the picture a file of its own",
                        *path);
    return true;
}

static bool check_output(Job *job, const char *path, bool prints, Strings *seen, Error *err) {
    const char *ending = job->request.output_ending;
    const FileFormat *named = file_format_of_path(path);
    if (ending && named && path != job->request.diff && named != file_format_of_word(ending))
        return FAIL(err, STATUS_USAGE,
                    "%s is named as a %s, which contradicts " SETTING_TO("output-format", "%s")
                        REMEDY "leave that out: the name chooses",
                    path, named->name, ending);
    bool is_chosen = ending && path != job->request.diff;
    if ((!is_chosen && !image_check_output_name(path, &job->notes, err)) ||
        !output_check(&job->arena, path, err) ||
        (path_is_stream(path) && !check_stream(job, prints, err)))
        return false;
    if (path_is_stream(path))
        record_bool(record_aside(job->result), "streams_image", true);
    const char *file = path_is_stream(path) ? path : canonical(&job->arena, path);
    if (string_index(file, seen->items, seen->count) >= 0 && !string_is(file, "/dev/null"))
        return FAIL(err, STATUS_USAGE, "two outputs go to %s" REMEDY "give each a file of its own",
                    path_is_stream(path) ? "standard output" : path);
    VEC_ADD(&job->arena, seen, file);
    return true;
}

// A batch has checked its folders, and where their files meet.
bool files_check(Job *job, const Strings *inputs, bool prints, Error *err) {
    Strings outputs = files_written(job), seen = {0};
    if (!check_inputs(job, inputs, err))
        return false;
    VEC_EACH (path, &outputs) {
        if (!job->subject && !check_output(job, *path, prints, &seen, err))
            return false;
        VEC_EACH (golden, &job->goldens)
            if ((file_is_regular(golden->file.path) || job->request.update) &&
                !path_is_stream(*path) && is_same_file(&job->arena, *path, golden->file.path))
                return FAIL(err, STATUS_USAGE,
                            "%s is both an output and what " SETTING(
                                "expect") " compares it with" REMEDY
                                          "to replace it, leave out " SETTING("expect"),
                            *path);
    }
    return job->subject ||
           (files_check_reports(job, inputs, err) && files_check_reports(job, &outputs, err));
}

bool files_would_replace(const char *output, const char *input) {
    struct stat a, b;
    return !path_is_stream(output) && stat(output, &a) == 0 && S_ISREG(a.st_mode) &&
           (path_is_stream(input) ? fstat(STDIN_FILENO, &b) : stat(input, &b)) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// `holds` says what the file has, and `used` which part of that is used.
static bool drop(Job *job, const Input *input, const char *holds, const char *used, Error *err) {
    const char *name = path_shown(input->label);
    Strings outputs = files_written(job);
    bool can_take_all =
        !job->subject && !job->request.expect && string_in(job->request.command, "run copy");
    VEC_EACH (output, &outputs)
        if (files_would_replace(*output, input->label))
            return FAIL(err, STATUS_USAGE,
                        "%s %s, and writing %s over it would lose all but %s" REMEDY
                        "write to another file",
                        name, holds, *output, used);
    notes_add(&job->notes, NOTE_WARNING, "%s %s: only %s is used, and the rest is dropped%s", name,
              holds, used, can_take_all ? "; " SETTING("frames") " takes them all" : "");
    return true;
}

bool files_check_dropped(Job *job, bool keeps_frames, Error *err) {
    Arena *arena = &job->arena;
    VEC_EACH (input, &job->run.inputs) {
        Length length = sequence_length(&input->image);
        if (length.images > 1 &&
            !drop(job, input,
                  arena_printf(arena, "holds %zu images, one after another", length.images),
                  "the first image", err))
            return false;
        if (sequence_is_animated(&input->image) && !keeps_frames &&
            !drop(job, input,
                  arena_printf(arena, "is an animated PNG of %u frame%s", length.frames,
                               plural(length.frames)),
                  png_still_is_a_frame(input->image.origin) ? "the first frame" : "its still image",
                  err))
            return false;
    }
    return true;
}
