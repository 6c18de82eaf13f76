#include "cli/destination.h"

#include <errno.h>
#include <string.h>

#include "output/stream.h"
#include "trace/reader.h"

struct error *destination_open(const char *path, FILE **out)
{
    *out = stdout;
    if (!path || strcmp(path, "-") == 0)
        return NULL;
    if (trace_is_recording(path))
        return error_with_fix(error_new("'%s' is a recording, and is left as it is", path),
                              "Choose another file with -o.");
    AUTO_FREE char *name = text_format("'%s'", path);
    *out = fopen(path, "we");
    return *out ? NULL : stream_failure(errno, name);
}

struct error *destination_close(const char *path, FILE *out)
{
    if (out == stdout)
        return stream_finish(out, "the result");
    AUTO_FREE char *name = text_format("'%s'", path);
    struct error *error = stream_finish(out, name);
    if (fclose(out) != 0 && !error && errno != EPIPE)
        error = stream_failure(errno, name);
    return error;
}
