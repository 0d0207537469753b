// Writes JSON on one line. `key` is NULL for the top value and for an array's elements.
#pragma once

#include "base/text.h"

typedef struct {
    Text text;
    bool follows_value;
} Json;

void json_open_object(Json *json, const char *key);
void json_close_object(Json *json);
void json_open_array(Json *json, const char *key);
void json_close_array(Json *json);

// NULL is null. Bytes that are not UTF-8 become U+FFFD.
void json_string(Json *json, const char *key, const char *value);
void json_bytes(Json *json, const char *key, Bytes value);
void json_strings(Json *json, const char *key, const Strings *values);
void json_uint(Json *json, const char *key, uint64_t value);
// Infinities and NaN are null.
void json_number(Json *json, const char *key, double value);
void json_bool(Json *json, const char *key, bool value);
// `literal` must be JSON already.
void json_literal(Json *json, const char *key, const char *literal);
