// IEEE binary16 in software.
#pragma once

#include <stdint.h>

float half_to_float(uint16_t half);
// Rounds to nearest, ties to even.
uint16_t half_from_double(double value);
