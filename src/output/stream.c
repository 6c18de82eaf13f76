#include "output/stream.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio_ext.h>

struct error *stream_failure(int number, const char *name)
{
    bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    return error_with_fix(error_from_errno(number, "cannot write %s", name), "%s",
                          full ? "Free some space, or write somewhere else."
                               : "Write somewhere else.");
}

struct error *stream_finish(FILE *out, const char *name)
{
    if (fflush(out) == 0 && !ferror(out))
        return NULL;
    if (errno != EPIPE)
        return stream_failure(errno ? errno : EIO, name);
    __fpurge(out);
    clearerr(out);
    return NULL;
}
