#include "jobs/frame_source.h"

#include "image/codec/file_formats.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Between two streams an animated PNG is one image, unless its frames are asked for.
static bool plays_animations(const Request *request) {
    bool plays = request->by_frame;
    VEC_EACH (result, &request->results)
        plays |= result->path && !path_is_stream(result->path);
    return plays;
}

bool frame_source_open(FrameSource *s, const Job *job, Error *err) {
    const Inputs *inputs = &job->run.inputs;
    Arena *arena = &s->pattern.arena;
    *s = (FrameSource){.stop = eventfd(0, EFD_CLOEXEC)};
    job_branch(job, job->arena.budget, &s->pattern);
    s->pattern.run.inputs = *inputs;
    s->pattern.run.results = job->run.results;
    s->readers = arena_array(arena, inputs->count, sizeof *s->readers);
    s->firsts = arena_array(arena, inputs->count, sizeof *s->firsts);
    for (size_t i = 0; s->readers && i < inputs->count; i++)
        s->readers[i] = (FrameReader){.arena = arena_beside(arena),
                                      .path = inputs->items[i].label,
                                      .options = job->request.reading,
                                      .plays = plays_animations(&job->request),
                                      .stop = s->stop};
    return arena_check(arena, err) &&
           (s->stop >= 0 ||
            FAIL(err, STATUS_SYSTEM, "too many files are open" REMEDY "raise ulimit -n"));
}

void frame_source_stop(FrameSource *s) {
    eventfd_write(s->stop, 1);
}

// A stream of PPM images, say, comes out as one.
static void follow_stream(const FrameReader *reader, const Image *image, Job *item) {
    if (path_is_stream(reader->path) && file_format_is_netpbm(reader->format) &&
        !string_is(image->stored->format, "PBM"))
        item->stream_format = string_in(image->stored->format, "PGM PPM")
                                  ? &file_formats[FILE_PNM]
                                  : file_format_of_word(image->stored->format);
}

// The inputs of several pictures go in step. False with no error at their end.
static bool read_inputs(FrameSource *s, Frame *frame) {
    const Inputs *inputs = &s->pattern.run.inputs;
    Job *item = &frame->job;
    const char *ended = NULL, *going = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        FrameReader *reader = &s->readers[i];
        Input input = inputs->items[i];
        Arena *owner = !s->count && inputs->count > 1 ? &s->pattern.arena : &item->arena;
        if (reader->count == s->count &&
            !frame_reader_next(reader, owner, &item->notes, &input.image, &frame->err))
            return false;
        if (!s->count)
            s->firsts[i] = input.image;
        if (input.image.pixels)
            going = path_shown(input.label);
        else if (reader->count > 1)
            ended = path_shown(input.label);
        else
            input.image = s->firsts[i];
        if (reader->count > s->count)
            follow_stream(reader, &input.image, item);
        frame->timing = frame->timing.delay[1] ? frame->timing : reader->timing;
        VEC_ADD(&item->arena, &item->run.inputs, input);
    }
    if (ended && going)
        return FAIL(&frame->err, STATUS_USAGE,
                    "%s ends after %zu frames, and %s has more" REMEDY
                    "give inputs of one length, or of one picture",
                    ended, s->count, going);
    return (going || !s->count) && arena_check(&item->arena, &frame->err);
}

Frame *frame_source_next(FrameSource *s) {
    Frame *frame = calloc(1, sizeof *frame);
    if (!frame) {
        s->pattern.arena.budget->is_short = true;
        return NULL;
    }
    Job *item = &frame->job;
    job_branch(&s->pattern, s->pattern.arena.budget, item);
    item->is_frame = true;
    item->run.repeats_last = s->count > 0;
    VEC_EACH (result, &s->pattern.run.results)
        VEC_ADD(&item->arena, &item->run.results, *result);
    frame->is_unread = !read_inputs(s, frame);
    frame->number = ++s->count;
    if (frame->is_unread && frame->err.status == STATUS_OK)
        frame_free(&frame);
    return frame;
}

void frame_source_close(FrameSource *s) {
    for (size_t i = 0; s->readers && i < s->pattern.run.inputs.count; i++)
        frame_reader_close(&s->readers[i]);
    job_free(&s->pattern);
    if (s->stop >= 0)
        close(s->stop);
}

void frame_free(Frame **frame) {
    if (*frame)
        job_free(&(*frame)->job);
    free(*frame);
    *frame = NULL;
}
