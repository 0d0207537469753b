// Spreads a launch's blocks over the cores. They are taken in order, and the fault that is reported
// is that of the first block with one, so it is the same on every run.
//
// A host thread, or runner, has one block under way for as long as blocks end. When all of its own
// are waiting, it takes more and runs them by turns, up to as many as a card would hold.
#include "device/cpu/observer.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/threads.h"
#include "device/cpu/native/native.h"
#include "device/printf_format.h"

#include <sched.h>
#include <stdlib.h>

enum { THREADS_IN_A_TURN = 4096, COMPILED_IN_A_TURN = 1 << 16, CACHE_LINE = 64 };

// In seconds: with no block ending, before more are started; and with nothing done at all, before
// that is taken for a deadlock.
static const double SHORT_WAIT = 0.01, LONG_WAIT = 3;

typedef struct {
    Grid *grid;
    pthread_mutex_t lock; // for the rest
    VEC(Worker *) workers;
    Arena arena;
    uint64_t room;             // for blocks, beyond the first of each runner
    uint64_t actions;          // rounds in which some runner's blocks did something
    unsigned runners, stalled; // the latter have found nothing to do since the last action
    atomic_bool is_stuck;
} Schedule;

typedef struct {
    Schedule *schedule;
    Arena arena;
    VEC(Worker *) workers;
    uint64_t next_block, actions; // as last seen
    double next_block_since, actions_since;
    bool is_stalled;
} Runner;

uint8_t *worker_bytes(Worker *worker, size_t size) {
    uint8_t *bytes = arena_alloc(&worker->arena, size_add(size, CACHE_LINE));
    return bytes ? bytes + (0 - (uintptr_t)bytes) % CACHE_LINE : NULL;
}

bool worker_prepare(Worker *worker) {
    const Grid *grid = worker->grid;
    const Code *code = grid->code;
    worker->output.arena = &worker->arena;
    for (uint32_t i = 0; i < grid->warps; i++) {
        Warp *warp = &worker->warps[i];
        bool shares = i && !code->warps_interleave;
        *warp = (Warp){.worker = worker, .grid = grid, .index = i};
        warp->file = shares ? worker->warps->file : worker_bytes(worker, code->file_size);
        warp->stacks = shares ? worker->warps->stacks
                              : worker_bytes(worker, size_mul(code->stack_size, LANES));
        if (!warp->file || !warp->stacks)
            return false;
        for (size_t j = 0; !shares && j < code->constants.count; j++)
            reg_fill(warp, code->constants.items[j].reg, warp->alive,
                     code->constants.items[j].value);
    }
    uint8_t *room =
        worker_bytes(worker, code->shared_size + grid->launch->shared + (size_t)2 * SHARED_MARGIN);
    worker->shared = room ? room + SHARED_MARGIN : NULL;
    return worker->shared && (!grid->observer || observer_prepare(worker));
}

static void note_failure(Worker *worker) {
    if (worker->arena.exhausted)
        (void)FAIL_MEMORY(&worker->err);
    uint_fast64_t known = UINT64_MAX;
    while (worker->err.status != STATUS_OK && worker->block < known &&
           !atomic_compare_exchange_weak(&worker->grid->first_failure, &known, worker->block))
        continue;
}

// False if there is no memory, which ends the launch.
static bool add_worker(Runner *runner) {
    Schedule *schedule = runner->schedule;
    pthread_mutex_lock(&schedule->lock);
    Worker *worker = arena_alloc(&schedule->arena, sizeof *worker);
    bool ok = worker && VEC_PUSH(&schedule->arena, &schedule->workers, worker);
    pthread_mutex_unlock(&schedule->lock);
    if (ok) {
        worker->grid = schedule->grid;
        worker->arena = arena_beside(&runner->arena);
        ok = (worker_prepare(worker) && VEC_PUSH(&runner->arena, &runner->workers, worker)) ||
             FAIL_MEMORY(&worker->err);
    }
    if (!ok)
        schedule->grid->first_failure = 0;
    return ok;
}

// Blocks that cannot wait are taken several at a time. False if none is to be started.
static bool take_block(Worker *worker) {
    Grid *grid = worker->grid;
    if (++worker->block >= worker->turn_end) {
        uint64_t threads = !grid->code->warps_interleave && !grid->compilation ? THREADS_IN_A_TURN
                           : !grid->code->warps_interleave || native_never_waits(grid)
                               ? COMPILED_IN_A_TURN
                               : 0;
        uint64_t turn = MAX(MIN(threads / grid->threads, grid->blocks / 256), 1),
                 joined = native_blocks_joined(grid);
        turn = size_div_up(turn, joined) * joined;
        if (grid->next_block >= grid->blocks)
            return false;
        worker->block = atomic_fetch_add(&grid->next_block, turn);
        worker->turn_end = MIN(worker->block + turn, grid->blocks);
        worker->patience = 0;
    }
    return worker->block < worker->turn_end && worker_may_go_on(worker);
}

static void run_straight(Worker *worker) {
    while (take_block(worker)) {
        block_start(worker);
        if (block_run(worker) != BLOCK_DONE)
            return;
    }
}

// Runs blocks until one waits or there are none left. True if any did something.
static bool take_turn(Worker *worker) {
    Grid *grid = worker->grid;
    for (bool has_acted = false;; has_acted = true) {
        if (!worker->is_under_way) {
            if (worker->err.status != STATUS_OK || !take_block(worker))
                return has_acted;
            block_start(worker);
        }
        BlockState state = block_run(worker);
        // It may be waiting for the block that has failed.
        worker->is_under_way =
            state == BLOCK_WAITS && grid->first_failure == UINT64_MAX && !grid->timed_out;
        if (state != BLOCK_DONE) {
            // The rest of its turn must not follow a block that was given up.
            worker->turn_end = worker->is_under_way ? worker->turn_end : 0;
            note_failure(worker);
            return has_acted || worker->has_acted;
        }
    }
}

// Doubles the runner's workers, if blocks have been kept from starting for long enough.
static void start_more(Runner *runner, double now) {
    Schedule *schedule = runner->schedule;
    uint64_t next = schedule->grid->next_block;
    if (next != runner->next_block)
        runner->next_block = next, runner->next_block_since = now;
    if (next >= schedule->grid->blocks ||
        (!schedule->grid->workspace && now - runner->next_block_since < SHORT_WAIT))
        return;
    pthread_mutex_lock(&schedule->lock);
    uint64_t more = MIN(MIN(runner->workers.count, schedule->room), schedule->grid->blocks - next);
    schedule->room -= more;
    pthread_mutex_unlock(&schedule->lock);
    while (more && add_worker(runner))
        more--;
}

// Each runner must find for itself that it has nothing to do, since one may be deep in a block.
static void watch_for_deadlock(Runner *runner, bool has_acted, double now) {
    Schedule *schedule = runner->schedule;
    pthread_mutex_lock(&schedule->lock);
    if (has_acted)
        schedule->actions++, schedule->stalled = 0;
    if (schedule->actions != runner->actions) {
        runner->actions = schedule->actions;
        runner->actions_since = now;
        runner->is_stalled = false;
    } else if (!runner->is_stalled && now - runner->actions_since > LONG_WAIT) {
        runner->is_stalled = true;
        schedule->is_stuck = ++schedule->stalled == schedule->runners;
    }
    pthread_mutex_unlock(&schedule->lock);
}

static void count_runner(Schedule *schedule, bool joins) {
    pthread_mutex_lock(&schedule->lock);
    schedule->runners = joins ? schedule->runners + 1 : schedule->runners - 1;
    schedule->actions++;
    schedule->stalled = 0;
    pthread_mutex_unlock(&schedule->lock);
}

static void run_by_turns(Runner *runner) {
    Schedule *schedule = runner->schedule;
    count_runner(schedule, true);
    while (!schedule->is_stuck) {
        bool has_acted = false, any_waits = false;
        VEC_EACH (worker, &runner->workers) {
            has_acted |= take_turn(*worker);
            any_waits |= (*worker)->is_under_way;
        }
        if (!any_waits)
            break;
        double now = clock_seconds();
        if (grid_must_end(schedule->grid, now))
            schedule->grid->timed_out = true;
        start_more(runner, now);
        watch_for_deadlock(runner, has_acted, now);
        if (!has_acted)
            sched_yield();
    }
    count_runner(schedule, false);
}

static void runner_run(void *context, size_t index) {
    (void)index;
    Runner runner = {.schedule = context};
    const Grid *grid = runner.schedule->grid;
    runner.arena = arena_beside(&grid->cpu->arena);
    if (add_worker(&runner)) {
        if (grid->code->warps_interleave)
            run_by_turns(&runner);
        else
            run_straight(runner.workers.items[0]);
        note_failure(runner.workers.items[0]);
    }
    VEC_EACH (worker, &runner.workers)
        native_worker_end(*worker);
    arena_free(&runner.arena);
}

// The first block that failed; else, in a deadlock, the first that waits. NULL if all went well.
static Worker *find_failure(const Schedule *schedule) {
    Worker *failed = NULL, *waiting = NULL;
    VEC_EACH (each, &schedule->workers) {
        Worker *worker = *each;
        if (worker->err.status != STATUS_OK && (!failed || worker->block < failed->block))
            failed = worker;
        if (schedule->is_stuck && worker->is_under_way &&
            (!waiting || worker->block < waiting->block))
            waiting = worker;
    }
    if (failed || !waiting)
        return failed;
    fault_stuck(waiting, LONG_WAIT);
    return waiting;
}

bool grid_run(Grid *grid, Error *err) {
    const Launch *launch = grid->launch;
    size_t runners = MIN(grid->has_one_runner ? 1 : budget_threads(grid->cpu->arena.budget),
                         MIN(grid->blocks, grid->resident));
    Schedule schedule = {.grid = grid,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .arena = arena_beside(&grid->cpu->arena),
                         .room = grid->resident - runners};
    grid->next_block = 0;
    threads_for(runners, (unsigned)runners, runner_run, &schedule);
    const Worker *failed = find_failure(&schedule);
    if (failed) {
        *err = failed->err;
        if (launch->host)
            launch->host->fault = failed->fault;
    }
    if (schedule.arena.exhausted ||
        (launch->printed && !printings_merge(schedule.workers.items, schedule.workers.count,
                                             schedule.is_stuck ? NULL : failed, launch->printed)))
        (void)FAIL_MEMORY(err);
    if (grid->observer && !schedule.arena.exhausted)
        observer_gather(grid, schedule.workers.items, schedule.workers.count);
    if (grid->lost_output)
        printf_warn_of_dropped(launch->notes);
    VEC_EACH (worker, &schedule.workers) {
        grid->compiled_blocks += (*worker)->compiled_blocks;
        arena_free(&(*worker)->arena);
    }
    arena_free(&schedule.arena);
    return err->status == STATUS_OK && !grid->timed_out;
}
