// What decides whether a warm worker can stand in for this process.
#pragma once

#include "base/digest.h"
#include "device/device.h"

typedef struct {
    // Of all that a process cannot change for one command: the device and the driver's variables,
    // groups, limits, cores and namespaces. Each setting has a worker of its own.
    DigestHex setting;
    // Of the code that is loaded. A worker makes way for a caller with another.
    DigestHex build;
} WarmIdentity;

// False if /proc does not tell it.
MUST_USE bool warm_identify(DeviceChoice device, WarmIdentity *identity);
