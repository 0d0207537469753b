// The library's exports. Each goes through its check, if it has one, to the device.
#include "cuda/check/check.h"
#include "cuda/driver/call.h"
#include "cuda/driver/device_choice.h"
#include "cuda/driver/loader.h"

#include <pthread.h>
#include <string.h>

static struct {
    pthread_once_t once;
    DriverApi device, checks;
    bool is_gpu;
} the_library = {.once = PTHREAD_ONCE_INIT};

// NULL for one that cannot be had.
static void *entry_for(const char *name, int version);

// A newer program may mean a newer ABI than these headers know, which only the driver can tell.
static CUresult find_entry(const char *name, void **entry, int version, cuuint64_t flags) {
    if (!name || !entry)
        return CUDA_ERROR_INVALID_VALUE;
    *entry = entry_for(name, version);
    if (!the_library.is_gpu)
        return *entry ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
    void *asked = NULL, *known = NULL;
    CUresult result = the_library.device.cuGetProcAddress(name, &asked, version, flags);
    if (version <= CUDA_VERSION)
        known = asked;
    else
        the_library.device.cuGetProcAddress(name, &known, CUDA_VERSION, flags);
    if (!*entry || !asked || asked != known)
        *entry = asked;
    return result;
}

#if CUDA_VERSION >= 12000
static CUresult find_entry_v2(const char *name, void **entry, int version, cuuint64_t flags,
                              CUdriverProcAddressQueryResult *status) {
    CUresult result = find_entry(name, entry, version, flags);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_FOUND)
        return result;
    if (status)
        *status = *entry                          ? CU_GET_PROC_ADDRESS_SUCCESS
                  : entry_for(name, CUDA_VERSION) ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                                  : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
#endif

static void open_library(void) {
    DriverApi *device = &the_library.device, *checks = &the_library.checks;
    the_library.is_gpu = device_choose(device);
    if (!the_library.is_gpu)
        device->cuGetProcAddress = find_entry;
    check_open(device, the_library.is_gpu, checks);
    checks->cuGetProcAddress = find_entry;
#if CUDA_VERSION >= 12000
    if (!the_library.is_gpu)
        device->cuGetProcAddress_v2 = find_entry_v2;
    checks->cuGetProcAddress_v2 = find_entry_v2;
#endif
}

static void begin(const char *name) {
    ptxrun_call_begin(name);
    pthread_once(&the_library.once, open_library);
}

static CUresult end(CUresult result) {
    const char *name = NULL;
    if (result != CUDA_SUCCESS)
        the_library.device.cuGetErrorName(result, &name);
    if (result_is_sticky(result))
        check_sticky(result, name);
    ptxrun_call_end((int)result, name ? name : "an unknown error");
    return result;
}

// Finding an entry needs nothing of the checker's, and the driver may load a library for it.
static bool takes_lock(const char *name) {
    return strcmp(name, "cuGetProcAddress") != 0;
}

#define ENTRY(symbol, name, since, parameters, arguments) \
    EXPORTED CUresult symbol parameters; \
    CUresult symbol parameters { \
        begin(name); \
        if (!the_library.device.symbol) \
            return end(CUDA_ERROR_NOT_SUPPORTED); \
        if (!the_library.checks.symbol) { \
            check_note_unseen(name); \
            return end(the_library.device.symbol arguments); \
        } \
        if (!takes_lock(name)) \
            return end(the_library.checks.symbol arguments); \
        loader_prepare(); \
        check_lock(); \
        return end(check_unlock(the_library.checks.symbol arguments)); \
    }
DRIVER_API(ENTRY)

// The legacy default stream orders all that a thread's own would, and more.
#define ALIAS(symbol, plain) \
    EXPORTED __typeof__(plain) own_##symbol __asm__(#symbol) __attribute__((alias(#plain)));
DRIVER_API_PER_THREAD(ALIAS)

static void *entry_for(const char *name, int version) {
    static const struct {
        const char *name;
        int since;
        void (*entry)(void);
    } entries[] = {
#define ROW(symbol, name, since, ...) {name, since, (void (*)(void))symbol},
        DRIVER_API(ROW)
#undef ROW
    };
    void *entry = NULL;
    int newest = -1;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (entries[i].since > newest && entries[i].since <= version &&
            string_is(entries[i].name, name)) {
            newest = entries[i].since;
            memcpy(&entry, &entries[i].entry, sizeof entry);
        }
    }
    return entry;
}
