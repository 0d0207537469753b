#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void put_quoted(Text *text, const char *at, size_t left) {
    text_putc(text, '"');
    while (left) {
        size_t length = utf8_length(at, left);
        if (!length)
            text_puts(text, "\\ufffd");
        else if (*at == '"' || *at == '\\')
            text_printf(text, "\\%c", *at);
        else if (*at == '\n')
            text_puts(text, "\\n");
        else if ((uint8_t)*at < 0x20 || *at == 0x7f)
            text_printf(text, "\\u%04x", (unsigned)*at);
        else
            text_append(text, at, length);
        length += !length;
        at += length;
        left -= length;
    }
    text_putc(text, '"');
}

static void begin_value(Json *json, const char *key) {
    if (json->follows_value)
        text_putc(&json->text, ',');
    json->follows_value = true;
    if (key) {
        put_quoted(&json->text, key, strlen(key));
        text_putc(&json->text, ':');
    }
}

void json_literal(Json *json, const char *key, const char *literal) {
    begin_value(json, key);
    text_puts(&json->text, literal);
}

void json_open_object(Json *json, const char *key) {
    json_literal(json, key, "{");
    json->follows_value = false;
}

void json_close_object(Json *json) {
    text_putc(&json->text, '}');
    json->follows_value = true;
}

void json_open_array(Json *json, const char *key) {
    json_literal(json, key, "[");
    json->follows_value = false;
}

void json_close_array(Json *json) {
    text_putc(&json->text, ']');
    json->follows_value = true;
}

void json_bytes(Json *json, const char *key, Bytes value) {
    begin_value(json, key);
    put_quoted(&json->text, (const char *)value.data, value.size);
}

void json_string(Json *json, const char *key, const char *value) {
    if (value)
        json_bytes(json, key, (Bytes){(const uint8_t *)value, strlen(value)});
    else
        json_literal(json, key, "null");
}

void json_strings(Json *json, const char *key, const Strings *values) {
    json_open_array(json, key);
    VEC_EACH (value, values)
        json_string(json, NULL, *value);
    json_close_array(json);
}

void json_uint(Json *json, const char *key, uint64_t value) {
    begin_value(json, key);
    text_printf(&json->text, "%" PRIu64, value);
}

void json_number(Json *json, const char *key, double value) {
    begin_value(json, key);
    if (isfinite(value))
        text_printf(&json->text, "%.10g", value);
    else
        text_puts(&json->text, "null");
}

void json_bool(Json *json, const char *key, bool value) {
    json_literal(json, key, value ? "true" : "false");
}
