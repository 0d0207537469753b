#include "jobs/image_output.h"

#include "base/file.h"
#include "engine/results.h"
#include "image/codec/file_formats.h"
#include "image/codec/raw.h"

Encoding job_encoding(const Job *job, const char *path) {
    const Request *request = &job->request;
    const RawLayout *raw =
        raw_is_given(&request->raw_output) ? &request->raw_output : &request->reading.raw;
    const FileFormat *format = file_format_of_path(path);
    bool is_pipe = path_is_stream(path) || (!format && file_exists(path) && !file_is_regular(path));
    if (!format && path != request->diff)
        format = request->output_ending         ? file_format_of_word(request->output_ending)
                 : is_pipe && raw_is_given(raw) ? &file_formats[FILE_RAW]
                 : is_pipe                      ? job->stream_format
                                                : NULL;
    return (Encoding){.format = format ? format : &file_formats[FILE_PNG],
                      .level = request->png_level,
                      .quality = request->jpeg_quality,
                      .in_planes = request->reading.in_planes,
                      .raw = *raw};
}

// Structs that a kernel took are written as it took them.
static bool describe_file(Arena *arena, const Run *run, const Result *result, Image *image,
                          Error *err) {
    const Stored *input = run->inputs.count ? run->inputs.items->image.stored : NULL;
    const Records *records = result_records(result);
    if (!input && !records)
        return true;
    Stored *stored = arena_alloc(arena, sizeof *stored);
    if (!stored)
        return FAIL_MEMORY(err);
    if (records) {
        stored->records = *records;
        stored->records.extent = result->resource->extent;
    } else if (result->resource->is_image) {
        *stored = *input;
        stored->records = (Records){0};
    }
    image->stored = stored;
    return true;
}

bool job_result_image(const Job *job, const Result *result, Image *image, Error *err) {
    Encoding encoding = job_encoding(job, result->path);
    const Resource *r = result->resource;
    // A picture made of floats may have 8 bits, which would not fill such frames.
    bool is_deep = file_format_is(encoding.format, FILE_RAW) && sample_is_float(r->format.type) &&
                   encoding.raw.format.type == SAMPLE_U16;
    return result_image(&job->run, result,
                        is_deep || encoding_keeps_numbers(&encoding, r->format.type),
                        job->request.opaque, image, err) &&
           (!is_deep ||
            image_convert(job->run.arena, image, (Format){SAMPLE_U16, r->format.channels}, r->range,
                          image, NULL, err)) &&
           describe_file(job->run.arena, &job->run, result, image, err);
}

static void record_lossy(Job *job, const char *path) {
    if (!job->lossy_outputs)
        job->lossy_outputs = record_array(job->result, "lossy_outputs");
    record_string(job->lossy_outputs, NULL, path);
}

bool job_stage_image(Job *job, const char *path, const Image *image, PngKeep keep, Error *err) {
    if (job->is_frame)
        return VEC_PUSH(&job->arena, &job->pictures, (ReadyImage){path, *image, keep}) ||
               FAIL_MEMORY(err);
    Text file = {.arena = &job->arena};
    Encoding encoding = job_encoding(job, path);
    Image fitted = *image;
    bool is_lossy = false;
    encoding.keep = keep;
    if (!image_fit(&job->arena, path, &encoding, &job->notes, &fitted, &is_lossy, err))
        return false;
    if (!encoding.format->encode(&fitted, encoding, &file, err)) {
        error_prefix(err, path);
        return false;
    }
    if (is_lossy)
        record_lossy(job, path);
    return job_stage(job, path, text_bytes(&file), err);
}

Series job_series(Job *job, const char *path) {
    return (Series){.arena = &job->arena, .path = path, .encoding = job_encoding(job, path)};
}

bool job_stage_series(Job *job, Series *series, Error *err) {
    if (!series_finish(series, err))
        return false;
    if (series->is_lossy)
        record_lossy(job, series->path);
    if (series->output.target && !VEC_PUSH(&job->arena, &job->outputs, series->output))
        return FAIL_MEMORY(err);
    series->output = (Output){0};
    return true;
}

FrameTiming job_frame_timing(const Job *job, FrameTiming own) {
    double rate = job->request.frame_rate, scale = 1000;
    while (rate * scale > UINT16_MAX)
        scale /= 10;
    return rate > 0 ? (FrameTiming){{(uint16_t)scale, (uint16_t)(rate * scale + 0.5)}, own.plays}
                    : own;
}
