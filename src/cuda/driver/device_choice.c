#include "cuda/driver/device_choice.h"

#include "base/file.h"
#include "base/library.h"
#include "cuda/check/kernel_faults.h"
#include "cuda/cpu/driver.h"
#include "cuda/driver/call.h"

#include <stdio.h>
#include <stdlib.h>

static const Origin nowhere = {"", ""};

// The program's first device is the one that was chosen, counted among those that it may see.
static void show_only(int index) {
    Arena scratch = {0};
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    Strings names = string_split(&scratch, visible ? visible : "", ',');
    setenv("CUDA_VISIBLE_DEVICES",
           !visible                      ? arena_printf(&scratch, "%d", index)
           : (size_t)index < names.count ? names.items[index]
                                         : "",
           true);
    // Its children must not count again.
    ExecSettings settings = *call_settings();
    settings.device.index = 0;
    putenv(strdup(exec_settings_export(&scratch, &settings)));
    arena_free(&scratch);
}

static void gpu_open(const ExecSettings *settings, DriverApi *api) {
    static const struct {
        const char *symbol;
        size_t offset;
    } calls[] = {
#define ROW(symbol, ...) {#symbol, offsetof(DriverApi, symbol)},
        DRIVER_API(ROW)
#undef ROW
    };
    if (settings->device.index)
        show_only(settings->device.index);
    void *library = *settings->driver ? dlopen(settings->driver, RTLD_LAZY) : NULL;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        library_function(library, calls[i].symbol, (char *)api + calls[i].offset);
}

// Only starting the driver tells for sure, but that would hide a program's own want of cuInit, and
// keep its forks from the GPU. So a card's device file is taken on trust.
static bool has_card(const DriverApi *api) {
    int version;
    Arena scratch = {0};
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    bool is_shown =
        folder_glob(&scratch, "/dev", "nvidia[0-9]*").count && (!visible || visible[0] == '0');
    arena_free(&scratch);
    if (is_shown && api->cuDriverGetVersion && api->cuDriverGetVersion(&version) == CUDA_SUCCESS)
        return true;
    CUresult result = api->cuInit(0);
    return result != CUDA_ERROR_NO_DEVICE && result != CUDA_ERROR_STUB_LIBRARY;
}

// The driver prints through the program's own buffer too.
static void pass_on_output(Bytes output) {
    fwrite(output.data, 1, output.size, stdout);
}

static void explain_refusal(const Error *err) {
    ptxrun_call_explain("%s" REMEDY "%s", err->message, err->remedy);
}

// These are told once for their own text, since one launch may have several.
static void tell_passed(const Error *err) {
    Arena scratch = {0};
    TELL(SEVERITY_ERROR, arena_printf(&scratch, "fault::%s", err->message), "%s" REMEDY "%s",
         err->message, err->remedy);
    arena_free(&scratch);
}

static void tell_note(const Note *note) {
    Arena scratch = {0};
    if (note->level == NOTE_WARNING)
        TELL(SEVERITY_WARNING, arena_printf(&scratch, "kernel::%s", note->text), "%s", note->text);
    arena_free(&scratch);
}

bool device_choose(DriverApi *api) {
    static const CpuDriverHooks hooks = {explain_refusal, check_fault,    tell_passed,
                                         tell_note,       pass_on_output, check_name_memory};
    const ExecSettings *settings = call_settings();
    if (settings->device.kind != DEVICE_CPU) {
        gpu_open(settings, api);
        if (api->cuInit && (settings->device.kind == DEVICE_GPU || has_card(api)))
            return true;
        if (settings->device.kind == DEVICE_GPU)
            tell_at(nowhere, SEVERITY_ERROR, "device",
                    "%s is no NVIDIA driver, so the program runs on the CPU" REMEDY
                    "run 'ptxrun doctor'",
                    settings->driver);
        else
            tell_at(nowhere, SEVERITY_NOTICE, "device",
                    "no GPU was found, so kernels run on the CPU; " SETTING_TO(
                        "device", "cpu") " chooses that");
    }
    *api = (DriverApi){0};
    cpu_driver_open(settings, &hooks, api);
    return false;
}
