#include "cuda/check/check.h"

#include "cuda/check/contents.h"
#include "cuda/check/host_faults.h"
#include "cuda/check/waits.h"
#include "cuda/driver/site.h"

#include <fnmatch.h>
#include <unistd.h>

static pid_t the_process;

void check_note_unseen(const char *call) {
    if (string_starts(call, "cuCtxGet") || string_starts(call, "cuDevice"))
        return;
    bool hides_later_work = string_in(call, "cuGetExportTable cuStreamBeginCapture "
                                            "cuStreamBeginCaptureToGraph cuGraphCreate");
    if (!hides_later_work &&
        fnmatch("cu@(Ipc|Launch|Memcpy|Memset|StreamWaitV|StreamWrite|StreamBatch|"
                "TensorMap|Graph|*Semaphore|CtxRecord|CtxWait)*",
                call, FNM_EXTMATCH))
        return;
    // The runtime that nvcc links into a program asks for private tables too, but does its work
    // through the public calls. NVIDIA's other libraries may not.
    if (call_is_compilers() ||
        (string_is(call, "cuGetExportTable") && site_is_in_program(call_origin().site)))
        return;
    check_lock();
    contents_lose_track(hides_later_work);
    (hides_later_work ? waits_give_up : waits_end_all)();
    check_unlock(CUDA_SUCCESS);
}

// A child of a fork has only a copy of what its parent did.
__attribute__((destructor)) static void at_end(void) {
    if (the_process != getpid() || !lock_for_signal())
        return;
    waits_tell_unended(NULL);
    contents_tell_all();
    check_unlock(CUDA_SUCCESS);
}

void check_open(const DriverApi *device, bool is_gpu, DriverApi *checks) {
    session_start((Session){device, checks, is_gpu, waits_protect, host_fault_handle});
    if (!*call_settings()->socket)
        return;
    the_process = getpid();
    host_faults_catch(at_end);
    check_memory_calls(checks);
    check_array_calls(checks);
    check_copy_calls(checks);
    check_view_calls(checks);
    check_module_calls(checks);
    check_launch_calls(checks);
    check_old_launch_calls(checks);
    check_stream_calls(checks);
}
