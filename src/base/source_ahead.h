/* A look at what a source will give, so that limits can be checked before anything is built. */
#pragma once

#include "base/source.h"

/*
 * A second source of the bytes that `origin` has left, which uses none of them up. It gives all of
 * a plain file, and all that source_overflow.h has just measured; of others, only the start. It
 * never fails, but may end early. It ends the last peek at `origin`, and must be closed before the
 * next.
 */
struct source *source_ahead(struct source *origin);

static inline void source_close_at(struct source **source)
{
    source_close(*source);
}
