#include "library/device.h"

#include "device/gpu/guest.h"
#include "jobs/startup.h"
#include "library/session.h"

#include <stdlib.h>

bool device_enter(const ptxrun_device *device, void **earlier, Error *err) {
    return device->gpu < 0 || gpu_enter(device->device, false, earlier, err);
}

void device_leave(const ptxrun_device *device, void *earlier) {
    if (device->gpu >= 0)
        gpu_leave(device->device, earlier);
}

static bool start(ptxrun_device *own, const char *name, Error *err) {
    DeviceChoice choice;
    if (!startup_choose_device(&(Request){.device = name}, &choice, err) ||
        !device_open(choice, NULL, NULL, &own->device, err))
        return false;
    string_copy(own->asked, sizeof own->asked, name ? name : "");
    if (own->device->kind != DEVICE_GPU)
        return true;
    void *earlier;
    if (!gpu_enter(own->device, true, &earlier, err))
        return false;
    gpu_leave(own->device, earlier);
    own->gpu = choice.index;
    return true;
}

ptxrun_status ptxrun_device_open(const char *name, ptxrun_device **device,
                                 const ptxrun_error **error) {
    Error err = {0};
    ptxrun_device *own = malloc(sizeof *own);
    if (own)
        *own = (ptxrun_device){.gpu = -1, .users = 1};
    if (own ? start(own, name, &err) : FAIL_MEMORY(&err))
        *device = own;
    else
        ptxrun_device_free(own);
    return error_publish(&err, error);
}

const char *ptxrun_device_name(const ptxrun_device *device) {
    return device->device->id;
}

void ptxrun_device_free(ptxrun_device *device) {
    if (!device || atomic_fetch_sub(&device->users, 1) > 1)
        return;
    if (device->gpu >= 0)
        gpu_close_as_guest(&device->device);
    device_close(&device->device);
    free(device);
}
