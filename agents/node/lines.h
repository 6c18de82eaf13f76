/*
 * The line table of a JavaScript function's code, from V8's own tables. Its position events would
 * not do: they leave out baseline code, Maglev's code and all that exists already, and they do not
 * say which positions belong to inlined functions.
 */
#pragma once

#include "bytecode_sizes.h"
#include "channel_format.h"
#include "v8_api.h"

struct lines {
    struct channel_line *items; /* from malloc */
    size_t count;
};

/* Empty if unknown. Inlined code has the line of the call in the function itself. */
struct lines lines_read(const struct heap *heap, const struct bytecode_sizes *sizes,
                        const struct v8_event *event);
