/* Measuring and shortening text in a terminal's cells. All of it is printable: see text_printable.
 */
#pragma once

#include <stddef.h>

#include "base/alloc.h"

enum fit_manner {
    FIT_NEVER,
    FIT_START, /* keep the start */
    FIT_END,   /* keep the end, as of a path */
    FIT_NAME,  /* drop template arguments, then packages and namespaces, then the middle */
};

size_t fit_width(const char *text);

/* How many bytes from the start fill at most `width` cells. */
size_t fit_prefix(const char *text, size_t width);

/* A copy of at most `width` cells, with an ellipsis where something is left out. */
ALLOCATES char *fit_text(const char *text, size_t width, enum fit_manner manner);
