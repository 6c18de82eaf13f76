/* V8's strings, in all their forms: flat, external, joined, sliced and forwarded. */
#pragma once

#include "base/vector.h"
#include "runtime/node/v8_objects.h"

typedef VECTOR(uint16_t) v8_units;

/* In UTF-16 units. */
uint32_t v8_string_length(struct v8_heap *heap, uint64_t string);

/* Adds `count` units, from the one at `first`. False unless all were there before and after. */
bool v8_string_units(struct v8_heap *heap, uint64_t string, uint32_t first, uint32_t count,
                     v8_units *units);

/* Adds the string in UTF-8, or the start of a very long one. */
bool v8_string_text(struct v8_heap *heap, uint64_t string, struct buffer *text);
