#include "cuda/check/kernel_faults.h"

#include "cuda/check/allocation.h"
#include "cuda/check/session.h"

static struct {
    bool is_told;
    size_t launches; // since the last that is known to have ended well
    Origin origin;   // of the most suspect, or else the last
    char kernel[256], suspicion[2048];
} the_faults;

static _Thread_local bool the_launch_is_explained;

void faults_note_launch(const char *kernel, const char *suspicion, bool is_explained) {
    the_launch_is_explained = is_explained;
    the_faults.is_told |= is_explained && session()->is_gpu;
    if (the_faults.launches++ && *the_faults.suspicion)
        return;
    the_faults.origin = call_origin();
    string_copy(the_faults.kernel, sizeof the_faults.kernel, kernel);
    string_copy(the_faults.suspicion, sizeof the_faults.suspicion, suspicion ? suspicion : "");
}

void faults_note_success(void) {
    the_faults.launches = 0;
    the_faults.is_told = false;
}

void check_fault(const Error *err, const Fault *fault) {
    check_lock();
    the_faults.is_told = true;
    if (!the_launch_is_explained || fault->kind == FAULT_ASSERT)
        TELL(SEVERITY_ERROR, "fault", "%s" REMEDY "%s", err->message, err->remedy);
    check_unlock(CUDA_SUCCESS);
}

void check_sticky(CUresult result, const char *error_name) {
    check_lock();
    if (!the_faults.is_told && the_faults.launches) {
        Arena scratch = {0};
        bool has_cause = *the_faults.suspicion && result != CUDA_ERROR_ASSERT;
        tell_at(the_faults.origin, SEVERITY_ERROR, "fault",
                "'%s'%s faulted with %s, as " ORIGIN " found%s%s", the_faults.kernel,
                the_faults.launches > 1 && !has_cause
                    ? arena_printf(&scratch, ", or one of the %zu launched before it,",
                                   the_faults.launches - 1)
                    : "",
                error_name ? error_name : "an unknown error", ORIGIN_PARTS(call_origin()),
                has_cause ? "; the likely cause is that " : REMEDY,
                has_cause ? the_faults.suspicion
                          : "run it with " SETTING_TO("device", "cpu") ", which names the thread "
                                                                       "and the kernel's line");
        arena_free(&scratch);
        the_faults.is_told = true;
    }
    check_unlock(CUDA_SUCCESS);
}

const char *check_name_memory(Arena *arena, uint64_t address) {
    check_lock();
    const Allocation *memory = ledger_find(ENTRY_MEMORY, address);
    memory = memory ? memory : ledger_find(ENTRY_ARRAY, address);
    const char *name = memory ? allocation_name(arena, memory) : NULL;
    check_unlock(CUDA_SUCCESS);
    return name;
}
