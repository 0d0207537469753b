#include "jobs/copy.h"

#include "base/file.h"
#include "image/codec/file_formats.h"
#include "image/codec/png_frames.h"
#include "image/codec/sequence.h"
#include "jobs/file_checks.h"
#include "jobs/image_output.h"
#include "report/describe.h"

static bool gather(Job *job, Error *err) {
    const char *read[] = {job->request.inputs.items[0], job->request.chain.stages.items->spec.file};
    return (VEC_PUSH(&job->arena, &job->run.inputs,
                     (Input){.label = read[0], .is_positional = true}) ||
            FAIL_MEMORY(err)) &&
           files_check(job, &(Strings){read, COUNT_OF(read), 0}, false, err);
}

static bool check_planes(const Job *job, const Encoding *encoding, Error *err) {
    const Input *input = job->run.inputs.items;
    RawPlanes from = input->image.stored->is_in_yuv_planes ? job->request.reading.raw.planes
                                                           : RAW_PACKED,
              to = file_format_is(encoding->format, FILE_RAW) ? encoding->raw.planes : RAW_PACKED;
    return from == to || FAIL(err, STATUS_USAGE,
                              "copy does not convert to or from frames in planes" REMEDY
                              "give the output the input's format, or run a kernel that converts");
}

static bool prepare(Job *job, Error *err) {
    const Request *request = &job->request;
    Copy *copy = &job->copy;
    Encoding encoding = job_encoding(job, request->results.items->path);
    const FileFormat *format = encoding.format;
    *copy = (Copy){.via = request->via,
                   .is_builtin = !request->kernel,
                   .opaque = request->opaque,
                   .keeps_numbers = file_format_is(format, FILE_NPY),
                   .holds_samples =
                       encoding_keeps_numbers(&encoding, job->run.inputs.items->image.format.type),
                   .input = job->run.inputs.items[0]};
    copy->input.label = path_shown(copy->input.label);
    // The built-in kernel changes nothing, so the frames that it does not see go with its result.
    copy->keeps_frames = sequence_is_animated(&copy->input.image) && copy->is_builtin &&
                         !copy->opaque && file_format_is(format, FILE_PNG) &&
                         png_frames_check(&copy->input.image, &(Error){0});
    return check_planes(job, &encoding, err) && files_check_dropped(job, copy->keeps_frames, err) &&
           copy_widen(copy, &job->run, err);
}

static bool launch(Job *job, Pipeline *pipeline, Error *err) {
    return copy_launch(&job->copy, pipeline, &job->run, err);
}

static bool finish(Job *job, Error *err) {
    Copy *copy = &job->copy;
    const Image *image = &copy->input.image;
    const char *path = job->request.results.items->path;
    if (!copy_narrow(copy, &job->run, err) ||
        !job_stage_image(job, path, image, copy->keeps_frames ? PNG_KEEP_FRAMES : PNG_KEEP_ALL,
                         err) ||
        !job_write_streams(job, err))
        return false;
    Record *result = job->result;
    record_string(result, "kernel", job->run.chain->stages.items->signature.kernel.name.name);
    record_string(result, "via", copy->via == VIA_REFERENCE ? "texref" : "texobj");
    record_count(result, "pieces", copy->pieces);
    record_number(result, "kernel_ms", copy->seconds * 1e3);
    record_string(result, "output", path);
    describe_shape(result, image->extent, image->format);
    notes_add(&job->notes, NOTE_VERBOSE, "wrote %s: %s %s, through a texture %s in %zu piece%s",
              path, extent_name(image->extent).text, format_name(image->format).text,
              copy->via == VIA_REFERENCE ? "reference" : "object", copy->pieces,
              plural(copy->pieces));
    return true;
}

const JobSteps copy_steps = {".png", gather, prepare, launch, finish};
