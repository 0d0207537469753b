// What a warm worker keeps from one job to the next: a GPU with its queue, and the host's buffers.
#pragma once

#include "engine/pool.h"
#include "jobs/job.h"

// Start with all zeroes. It must stay in place.
struct Kept {
    Budget budget;      // each job's in turn, since the queue points to it
    Device *gpu;        // once a job has opened one
    Pool pool;          // with the queue
    char device_id[16]; // of the last job that had a device
};

// Readies the budget for the next job, with nothing of the last one's but the heap.
void kept_renew(Kept *kept);
// Lends the pool to a job. Unless its kernels are known to stay within their buffers, it gets
// memory as a new process does: spare room would hide an overrun, and hold earlier jobs' pixels.
Pool kept_lend(Kept *kept, bool stays_in_bounds);
// Leaves the job an empty pool on the same queue.
void kept_take_back(Kept *kept, Pool *pool);
// Whether the next job would find the device as a new process does, after one that ended so.
bool kept_is_sound(const Kept *kept, Status status);
// Whether the device has lasted through the wait for this job.
bool kept_has_lasted(Kept *kept);
