/*
 * Writes JSON as it goes. Text comes out as valid UTF-8 with nothing that could steer a terminal or
 * end a <script>, which general JSON libraries do not promise.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with only `out` set. A `key` is NULL at the top and inside a list. */
struct json {
    FILE *out;
    unsigned depth;
    unsigned one_line_from; /* the depth of the list item being written, or 0 */
    bool has_items;
};

void json_open_object(struct json *json, const char *key);
void json_close_object(struct json *json);
void json_open_list(struct json *json, const char *key);
void json_close_list(struct json *json);

void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, uint64_t number);
void json_signed(struct json *json, const char *key, int64_t number);
void json_real(struct json *json, const char *key, double finite);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

/* As hexadecimal text, since most readers of JSON round numbers above 2^53. */
void json_address(struct json *json, const char *key, uint64_t address);
