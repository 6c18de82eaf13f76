/*
 * A whole JSON text as a flat array of values, in the order of the text, of 16 bytes each. YAJL
 * parses it; its own tree takes several times the memory, and recurses.
 *
 * Every question may be asked of NULL, or of a value of another type, and then has a blank answer.
 */
#pragma once

#include "base/arena.h"
#include "base/source.h"
#include "base/vector.h"

#define JSON_DEPTH_LIMIT 200000
#define JSON_VALUE_LIMIT 100000000

enum json_type {
    JSON_NULL,
    JSON_NUMBER, /* true and false too */
    JSON_TEXT,
    JSON_ARRAY,
    JSON_OBJECT, /* its items are each key, as a text, and then its value */
};

struct json_value {
    enum json_type type;
    uint32_t extent; /* how many values it takes, with itself and all within it */
    union {
        double number;
        const char *text;
        size_t count; /* of its items */
    };
};

/* All zero is empty. The first value is the root. */
struct json_document {
    VECTOR(struct json_value) values;
    struct arena texts;
};

/* The error gives the place. Free the document even then. */
struct error *json_document_read(struct source *source, struct json_document *document);
void json_document_free(struct json_document *document);

/* For telling formats apart: whether this starts an object, and holds the key somewhere. */
bool json_head_has_key(struct cursor head, const char *key);

const struct json_value *json_get(const struct json_value *object, const char *key);

/* It steps through the items before. */
const struct json_value *json_at(const struct json_value *array, size_t index);

static inline bool json_is(const struct json_value *value, enum json_type type)
{
    return value && value->type == type;
}

static inline size_t json_length(const struct json_value *array)
{
    return json_is(array, JSON_ARRAY) ? array->count : 0;
}

static inline const char *json_to_text(const struct json_value *value)
{
    return json_is(value, JSON_TEXT) ? value->text : "";
}

static inline double json_to_number(const struct json_value *value)
{
    return json_is(value, JSON_NUMBER) ? value->number : 0;
}

/* The number times `scale`, rounded, from 0 to 2^63. */
uint64_t json_to_count(const struct json_value *value, double scale);

/* `item` points at each item of the array in turn. */
#define json_each(item, array)                                                            \
    for (const struct json_value *item##_in = (array),                                    \
                                 *(item) = json_length(item##_in) ? item##_in + 1 : NULL; \
         (item) && (item) < item##_in + item##_in->extent; (item) += (item)->extent)
