// Streams, events, host functions, and calls from several threads.
#include "expect.h"

#include <pthread.h>
#include <semaphore.h>

static CUcontext context;
static CUfunction scale;

static void settings(void) {
    CUstream stream;
    CUcontext owner;
    unsigned flags;
    int priority, least, greatest;
    FAILS(INVALID_VALUE, cuStreamCreate(&stream, 2));
    OK(cuCtxGetStreamPriorityRange(&least, &greatest));
    OK(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, -99));
    OK(cuStreamGetPriority(stream, &priority));
    HOLDS(priority == greatest);
    OK(cuStreamGetFlags(stream, &flags));
    IS(CU_STREAM_NON_BLOCKING, flags);
    OK(cuStreamGetCtx(stream, &owner));
    HOLDS(owner == context);
    CUdeviceptr data = counting(2);
    MUST(cuCtxSynchronize());
    OK(cuStreamWriteValue64(stream, data, 0x500000006, 0));
    OK(cuStreamSynchronize(stream));
    HOLDS(integer_at(data, 0) == 6 && integer_at(data, 1) == 5);
    OK(cuStreamDestroy(stream));
    FAILS(INVALID_HANDLE, cuStreamDestroy(NULL));
}

static void events(void) {
    CUevent first, second, untimed;
    float milliseconds = -1;
    FAILS(INVALID_VALUE, cuEventCreate(&first, 64));
    OK(cuEventCreate(&first, 0));
    OK(cuEventCreate(&second, CU_EVENT_BLOCKING_SYNC));
    OK(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
    OK(cuEventQuery(first));
    OK(cuEventRecord(first, NULL));
    FAILS(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, first, second));
    OK(cuEventRecord(untimed, NULL));
    OK(cuEventRecord(second, NULL));
    OK(cuStreamWaitEvent(CU_STREAM_PER_THREAD, second, 0));
    OK(cuEventSynchronize(second));
    OK(cuEventElapsedTime(&milliseconds, first, second));
    HOLDS(milliseconds >= 0);
    FAILS(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, first, untimed));
    OK(cuEventDestroy(first));
}

static sem_t gate;
static int steps;
static CUresult inside;

static void held(void *unused) {
    CUdeviceptr address;
    sem_wait(&gate);
    inside = cuMemAlloc(&address, 4);
    steps = 10 * steps + 1;
}

static void called_back(CUstream stream, CUresult status, void *digit) {
    steps = 10 * steps + (status ? 0 : *(int *)digit);
}

// While the host function is held, the program goes on, and gives the stream more to do.
static void host_functions(void) {
    CUstream stream;
    CUevent event;
    CUdeviceptr data = counting(2);
    int factor = 4;
    sem_init(&gate, 0, 0);
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cuEventCreate(&event, 0));
    OK(cuLaunchHostFunc(stream, held, NULL));
    FAILS(NOT_READY, cuStreamQuery(stream));
    OK(launch(scale, 2, stream, WITH(&data, &factor)));
    OK(cuEventRecord(event, stream));
    FAILS(NOT_READY, cuEventQuery(event));
    OK(cuStreamAddCallback(stream, called_back, &(int){2}, 0));
    factor = 0;
    sem_post(&gate);
    OK(cuStreamSynchronize(stream));
    OK(cuEventQuery(event));
    IS(12, steps);
    IS(4, integer_at(data, 1));
    FAILS(NOT_PERMITTED, inside);
    FAILS(INVALID_VALUE, cuStreamAddCallback(stream, called_back, NULL, 1));
}

static void *doubles(void *result) {
    int factor = 2;
    MUST(cuCtxSetCurrent(context));
    CUdeviceptr data = counting(2);
    for (int i = 0; i < 20; i++)
        MUST(launch(scale, 2, CU_STREAM_PER_THREAD, WITH(&data, &factor)));
    *(int *)result = integer_at(data, 1);
    MUST(cuMemFree(data));
    return NULL;
}

static void threads(void) {
    pthread_t all[4];
    int results[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, doubles, &results[i]);
    for (int i = 0; i < 4; i++) {
        pthread_join(all[i], NULL);
        IS(1 << 20, results[i]);
    }
}

static void at_exit(void) {
    OK(cuCtxSynchronize());
}

int main(void) {
    context = start();
    scale = function_in(load_kernels(), "scale");
    atexit(at_exit);
    settings();
    events();
    host_functions();
    threads();
    return finish();
}
