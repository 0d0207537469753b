#include "jobs/frame_sink.h"

#include "base/checked.h"
#include "image/codec/file_formats.h"
#include "image/codec/raw.h"
#include "jobs/file_checks.h"

// Warnings with a frame's own figures in them would otherwise never end.
enum { MOST_NOTES = 100 };

// A raw frame does not say what it is, so its reader must be told.
static void note_raw_shape(const Job *job, const Series *series, const Image *image, Notes *notes) {
    const Encoding *encoding = &series->encoding;
    RawLayout shape = encoding->raw;
    bool keeps_own = !raw_is_given(&shape) || (shape.planes && format_has_colour(image->format));
    if (keeps_own)
        shape = (RawLayout){.format = raw_fit(image->format, encoding)};
    bool is_copy = string_is(job->request.command, "copy");
    if (file_format_is(encoding->format, FILE_RAW) &&
        (keeps_own || (!is_copy && raw_is_given(&job->request.reading.raw) &&
                       !extent_equal(image->extent, job->request.reading.raw.extent))))
        notes_add(notes, NOTE_NOTICE, "the frames written to %s are %s %s",
                  path_is_stream(series->path) ? "standard output" : series->path,
                  extent_name(image->extent).text, raw_format_name(&shape).text);
}

static Series *series_for(FrameSink *s, Frame *frame, const ReadyImage *picture) {
    VEC_EACH (series, &s->series)
        if (string_is(series->path, picture->path))
            return series;
    Series series = job_series(s->job, picture->path);
    series.encoding = job_encoding(&frame->job, picture->path);
    note_raw_shape(s->job, &series, &picture->image, &frame->job.notes);
    return VEC_PUSH(&s->job->arena, &s->series, series) ? &s->series.items[s->series.count - 1]
                                                        : NULL;
}

static bool write_pictures(FrameSink *s, Frame *frame, Error *err) {
    FrameTiming timing = job_frame_timing(s->job, frame->timing);
    VEC_EACH (picture, &frame->job.pictures) {
        Series *series = series_for(s, frame, picture);
        if (!series)
            return FAIL_MEMORY(err);
        series->encoding.keep = picture->keep;
        if (!series_add(series, &picture->image, timing, &frame->job.notes, err))
            return false;
    }
    return true;
}

static void take_notes(Job *job, Frame *frame) {
    VEC_EACH (note, &frame->job.notes.list) {
        bool is_told = note->level == NOTE_VERBOSE && frame->number > 1;
        VEC_EACH (told, &job->notes.list)
            is_told |= string_is(told->text, note->text);
        if (!is_told && job->notes.list.count < MOST_NOTES)
            notes_add(&job->notes, note->level, "%s", note->text);
    }
    if (job->notes.list.count == MOST_NOTES)
        notes_add(&job->notes, NOTE_WARNING, "further warnings, from frame %zu on, are not shown",
                  frame->number);
    frame->job.notes_told = frame->job.notes.list.count;
    job->front->tell(job);
}

// What a frame has printed is passed on once it is known not to be the last.
static bool retire_last(FrameSink *s, Error *err) {
    Job *item = s->last ? &s->last->job : NULL;
    bool ok = true;
    if (item && (item->run.printed.length || record_first(record_get(item->result, "tables")) ||
                 record_first(record_get(item->result, "faults")))) {
        record_count(item->result, "frame", s->last->number);
        record_bool(record_aside(item->result), "streams_image",
                    record_get_bool(s->job->result, "streams_image"));
        ok = item->front->deliver(item, &(Error){0}) == item->status ||
             FAIL(err, STATUS_USAGE,
                  "the results of frame %zu could not be printed" REMEDY
                  "check the command that reads them",
                  s->last->number);
    }
    frame_free(&s->last);
    return ok;
}

bool frame_sink_take(FrameSink *s, Frame *frame, Error *err) {
    Job *job = s->job;
    bool ok = frame->is_unread || retire_last(s, err);
    if (ok && frame->err.status != STATUS_OK) {
        *err = frame->err;
        if (frame->number > 1 && !frame->is_unread)
            error_prefix(err, arena_printf(&job->arena, "frame %zu", frame->number));
        s->is_torn = frame->is_unread && s->count && err->status == STATUS_USAGE;
        ok = false;
    }
    // Strings and lists may have come out short.
    ok = ok && (!job->arena.budget->is_short || FAIL_MEMORY(err)) && write_pictures(s, frame, err);
    s->count += ok;
    take_notes(job, frame);
    job->status = MAX(job->status, frame->job.status);
    if (frame->is_unread)
        frame_free(&frame);
    else
        s->last = frame;
    return ok;
}

// The job fails, so it would keep no file. One that would replace an input is not kept.
static void keep_whole_frames(FrameSink *s) {
    Job *job = s->job;
    Error ignored = {0};
    VEC_EACH (series, &s->series) {
        bool is_input = false;
        VEC_EACH (input, &job->run.inputs)
            is_input |= files_would_replace(series->path, input->label);
        if (is_input || !series_finish(series, &ignored) ||
            (series->output.target && !output_commit(&series->output, &ignored)))
            continue;
        output_keep(&series->output);
        notes_add(&job->notes, NOTE_NOTICE, "wrote %zu whole frame%s to %s", s->count,
                  plural(s->count),
                  path_is_stream(series->path) ? "standard output" : series->path);
    }
}

bool frame_sink_finish(FrameSink *s, Error *err) {
    Job *job = s->job;
    if (s->last && job->result) {
        // It has the device too.
        job->result->first = job->result->last = NULL;
        record_include(job->result, s->last->job.result);
        job->run.printed = s->last->job.run.printed;
        arena_adopt(&job->arena, &s->last->job.arena);
    } else {
        record_string(job->result, "printf", "");
    }
    record_count(job->result, "frames", s->count);
    if (s->is_torn)
        keep_whole_frames(s);
    bool ok = err->status == STATUS_OK;
    VEC_EACH (series, &s->series) {
        ok = ok && job_stage_series(job, series, err);
        series_close(series);
    }
    frame_free(&s->last);
    return ok;
}
