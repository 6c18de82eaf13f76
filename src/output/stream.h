/* The end of writing to a file or pipe. Writers check only `ferror`, to stop early. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Flushes. A reader that went away, as `head` does, is no failure, and leaves none in `out`. */
struct error *stream_finish(FILE *out, const char *name);

struct error *stream_failure(int number, const char *name);
