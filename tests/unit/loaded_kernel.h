// PTX with one kernel, loaded on a CPU device of its own.
#pragma once

#include "unit.h"

#include "device/device.h"

typedef struct {
    Device *device;
    Queue *queue;
    Module *module;
    Program program;
    Signature signature;
} Loaded;

static inline void loaded_open(Loaded *loaded, const char *ptx) {
    *loaded = (Loaded){.program = {.name = "k.ptx", .ptx = ptx}};
    Kernel kernel;
    assert_ok(program_parse(&arena, &loaded->program, &err) &&
              program_find_kernel(&arena, &loaded->program, NULL, &kernel, &err) &&
              signature_build(&arena, &loaded->program, kernel, &loaded->signature, &err) &&
              device_open((DeviceChoice){DEVICE_CPU, 0}, NULL, NULL, &loaded->device, &err) &&
              queue_open(loaded->device, NULL, &loaded->queue, &err) &&
              module_load(loaded->queue, &loaded->program, &loaded->module, &err));
}

static inline void loaded_close(Loaded *loaded) {
    module_free(loaded->queue, &loaded->module);
    queue_close(&loaded->queue);
    device_close(&loaded->device);
}
