// Choosing a device, and opening it and its queues.
#include "device/backend.h"

#include "base/checked.h"
#include "device/cpu/cpu.h"
#include "device/gpu/gpu.h"

#include <stdlib.h>

bool device_choice_parse(const char *text, DeviceChoice *choice, Error *err) {
    static const char *const names[] = {"auto", "gpu", "cpu"};
    int kind = string_index(text, names, COUNT_OF(names));
    *choice = (DeviceChoice){kind < 0 ? DEVICE_GPU : (DeviceKind)kind, 0};
    if (kind >= 0)
        return true;
    if (string_starts(text, "gpu:") && char_is_digit(text[4])) {
        char *end;
        long index = strtol(text + 4, &end, 10);
        choice->index = (int)MIN(index, INT32_MAX);
        if (!*end)
            return true;
    }
    return FAIL(err, STATUS_USAGE, "'%s' is not a device" REMEDY "use auto, gpu, gpu:N or cpu",
                text);
}

bool device_open(DeviceChoice choice, const Budget *budget, Notes *notes, Device **device,
                 Error *err) {
    bool absent = false;
    if (choice.kind != DEVICE_CPU && !gpu_open(choice.index, device, &absent, err)) {
        if (choice.kind != DEVICE_AUTO || !absent)
            return false;
        error_clear(err);
        notes_add(notes, NOTE_NOTICE,
                  "no GPU was found, so kernels run on the CPU; " SETTING_TO(
                      "device", "cpu") " chooses that");
    }
    if ((choice.kind == DEVICE_CPU || absent) && !cpu_open(budget, device, err))
        return false;
    device_note(*device, notes);
    return true;
}

void device_note(const Device *device, Notes *notes) {
    notes_add(notes, NOTE_VERBOSE, "device %s: %s, sm_%u", device->id, device->name,
              device->architecture);
}

bool device_adopt(Device *device, Error *err) {
    return device->calls->adopt(device, err);
}

void device_close(Device **device) {
    if (*device)
        (*device)->calls->close(*device);
    *device = NULL;
}

bool queue_open(Device *device, Budget *budget, Queue **queue, Error *err) {
    return device->calls->queue_open(device, budget, queue, err);
}

void queue_close(Queue **queue) {
    if (*queue)
        (*queue)->device->calls->queue_close(*queue);
    *queue = NULL;
}

bool queue_is_bystander(Queue *queue) {
    return queue->device->calls->queue_is_bystander(queue);
}
