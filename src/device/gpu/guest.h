// A GPU inside a program that uses it too, and has memory and streams of its own there.
#pragma once

#include "device/device.h"

// Makes its context the thread's current one, until gpu_leave puts the earlier one back. It must
// have been adopted once, or `is_first` be set.
MUST_USE bool gpu_enter(Device *device, bool is_first, void **earlier, Error *err);
void gpu_leave(Device *device, void *earlier);
// As device_close, and it leaves the current context as it was.
void gpu_close_as_guest(Device **device);
// Refuses a GPU that has been lost.
MUST_USE bool gpu_check_usable(const Queue *queue, Error *err);

void *gpu_stream_of(Queue *queue);
// For the work of every stream, which may still use a module that is to be unloaded.
void gpu_wait_for_all(Queue *queue);
// These three wait.
MUST_USE bool gpu_stream_wait(Queue *queue, void *stream, Error *err);
MUST_USE bool gpu_download(Queue *queue, void *to, uint64_t from, size_t size, Error *err);
MUST_USE bool gpu_upload(Queue *queue, uint64_t to, const void *from, size_t size, Error *err);

// These three do not. The launch is one for which gpu_launch_can_be_left holds.
MUST_USE bool gpu_stream_fill(Queue *queue, void *stream, uint64_t to, uint8_t byte, size_t size,
                              Error *err);
MUST_USE bool gpu_stream_copy(Queue *queue, void *stream, uint64_t to, uint64_t from, size_t size,
                              Error *err);
MUST_USE bool gpu_stream_launch(Queue *queue, void *stream, const Launch *launch, Error *err);

// Whether a launch that has been made has nothing to be set up before it, or collected after it.
bool gpu_launch_can_be_left(Queue *queue, Module *module, Launch *launch);
