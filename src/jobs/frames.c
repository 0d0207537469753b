// One thread reads, the caller's has the device, and a third writes, so that the three overlap.
#include "jobs/frames.h"

#include "base/checked.h"
#include "base/handover.h"
#include "image/codec/raw.h"
#include "jobs/frame_sink.h"
#include "jobs/startup.h"
#include "report/describe.h"

typedef struct {
    Job *job;
    Device *device;
    Pipeline pipeline;
    FrameSource source;
    FrameSink sink;
    Handover to_device, to_writer;
    pthread_t reader, writer;
    Error writing;
    Frame *unwanted; // the reader's last, which may own what earlier frames share
    // Some kernels' printing is caught from standard output, which is then no place for a frame.
    bool takes_stdout;
    pthread_mutex_t stdout_lock;
} Flow;

// The setting that is about one picture, or NULL.
static const char *setting_for_one(const Request *request) {
    return request->expect ? SETTING("expect")

           : request->preview                 ? SETTING("preview")
           : request->chain.traces            ? SETTING("trace")
           : request->chain.observing.profile ? SETTING("profile")
           : request->report                  ? SETTING("report")
           : request->junit                   ? SETTING("junit")
           : request->diff                    ? SETTING("diff")
                                              : NULL;
}

static bool has_numbered_output(const Request *request) {
    VEC_EACH (result, &request->results)
        if (result->path && series_is_numbered(result->path))
            return true;
    return false;
}

bool frames_are_wanted(const Request *request) {
    bool from_stream = false, from_animation = false;
    bool is_implied = raw_is_given(&request->reading.raw) || raw_is_given(&request->raw_output);
    VEC_EACH (result, &request->results)
        VEC_EACH (input, &request->inputs) {
            from_stream |= result->path && path_is_stream(result->path) && path_is_stream(*input);
            from_animation |= result->path && string_ends(result->path, ".apng") &&
                              request->kernel && file_holds_animation(*input);
        }
    is_implied |= from_stream || from_animation;
    return !request->explain &&
           (request->by_frame ||
            (has_numbered_output(request) && !chain_has_frames(&request->chain)) ||
            (is_implied && !setting_for_one(request)));
}

static void stop_reading(Flow *flow) {
    handover_refuse(&flow->to_device);
    frame_source_stop(&flow->source);
}

static void *read_frames(void *context) {
    Flow *flow = context;
    for (bool goes_on = true; goes_on;) {
        Frame *frame = frame_source_next(&flow->source);
        goes_on = frame && !frame->is_unread;
        if (frame && !handover_give(&flow->to_device, frame)) {
            flow->unwanted = frame;
            break;
        }
    }
    handover_end(&flow->to_device);
    return NULL;
}

static void share_stdout(Flow *flow, int (*change)(pthread_mutex_t *)) {
    if (flow->takes_stdout)
        change(&flow->stdout_lock);
}

static void *write_frames(void *context) {
    Flow *flow = context;
    for (Frame *frame; (frame = handover_take(&flow->to_writer));) {
        share_stdout(flow, pthread_mutex_lock);
        if (!frame_sink_take(&flow->sink, frame, &flow->writing)) {
            handover_refuse(&flow->to_writer);
            stop_reading(flow);
        }
        share_stdout(flow, pthread_mutex_unlock);
    }
    return NULL;
}

// The last step reads the plans, which the next frame changes, so it is taken here too.
static void launch_frames(Flow *flow, const JobSteps *steps) {
    bool ok = true;
    for (Frame *frame; ok && (frame = handover_take(&flow->to_device));) {
        Job *item = &frame->job;
        describe_device(item->result, flow->device);
        share_stdout(flow, pthread_mutex_lock);
        ok = !frame->is_unread && (!steps->prepare || steps->prepare(item, &frame->err)) &&
             job_launch(item, steps, &flow->pipeline, &frame->err) &&
             steps->finish(item, &frame->err);
        share_stdout(flow, pthread_mutex_unlock);
        if (!handover_give(&flow->to_writer, frame)) {
            frame_free(&frame);
            ok = false;
        }
    }
    handover_end(&flow->to_writer);
}

static bool start_thread(pthread_t *thread, void *(*work)(void *), Flow *flow, Error *err) {
    return pthread_create(thread, NULL, work, flow) == 0 ||
           FAIL(err, STATUS_SYSTEM,
                "cannot start a thread for the frames" REMEDY
                "raise ulimit -u, or free some memory");
}

static bool start_device(Flow *flow, Error *err) {
    Job *job = flow->job;
    if (!startup_device(job, &flow->device, err) || !startup_compile(job, flow->device, err))
        return false;
    job->front->tell(job);
    VEC_EACH (stage, &job->request.chain.stages)
        flow->takes_stdout |= launch_takes_stdout(flow->device, &stage->signature);
    Pool *pool = &flow->pipeline.pool;
    pool->allowance =
        MIN(limit_get(job->arena.budget, LIMIT_MEMORY), flow->device->limits.memory / 4);
    return startup_queue(job, flow->device, &pool->queue, err);
}

// The device starts as the first frame is read, and closes as the last is written.
static bool flow_frames(Flow *flow, const JobSteps *steps, Error *err) {
    if (!start_thread(&flow->reader, read_frames, flow, err))
        return false;
    bool has_started =
        start_device(flow, err) && start_thread(&flow->writer, write_frames, flow, err);
    if (has_started)
        launch_frames(flow, steps);
    stop_reading(flow);
    pthread_join(flow->reader, NULL);
    pipeline_unload(&flow->pipeline);
    queue_close(&flow->pipeline.pool.queue);
    device_close(&flow->device);
    if (has_started) {
        pthread_join(flow->writer, NULL);
        *err = flow->writing;
    }
    pipeline_close(&flow->pipeline);
    frame_free(&flow->unwanted);
    frame_free(&(Frame *){flow->to_device.item});
    frame_free(&(Frame *){flow->to_writer.item});
    if (flow->job->arena.budget->is_short)
        (void)FAIL_MEMORY(err);
    return frame_sink_finish(&flow->sink, err);
}

bool frames_run(Job *job, const JobSteps *steps, Error *err) {
    if (setting_for_one(&job->request))
        return FAIL(err, STATUS_USAGE,
                    "%s is for one picture, and this run takes frames" REMEDY
                    "leave it out; 'ptxrun compare' compares files of many",
                    setting_for_one(&job->request));
    if (!steps->gather(job, err) || !startup_choose_device(&job->request, &(DeviceChoice){0}, err))
        return false;
    // Pixels in its blocks are pinned once, and serve frame after frame.
    job->arena.budget->heap = heap_open();
    job->owns_heap = true;
    Flow flow = {.job = job,
                 .pipeline.chain = &job->request.chain,
                 .sink.job = job,
                 .stdout_lock = PTHREAD_MUTEX_INITIALIZER,
                 .to_device = HANDOVER_START,
                 .to_writer = HANDOVER_START};
    bool ok = frame_source_open(&flow.source, job, err) && flow_frames(&flow, steps, err);
    frame_source_close(&flow.source);
    return ok;
}
