/*
 * Counts the values and the depth of a JSON text, many times faster than it can be parsed and in no
 * memory. The counts are exact for a sound text; whether it is sound is left to the parser.
 */
#pragma once

#include "base/source.h"

struct json_census {
    uint64_t values;
    int64_t depth;
    uint64_t offset; /* just past the first byte of what passed a limit */
};

/* Looks ahead in the source, until a count passes its limit. */
struct json_census json_census_take(struct source *source, uint64_t value_limit,
                                    int64_t depth_limit);
