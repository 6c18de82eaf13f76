#include "cli/destination.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/stream.h"
#include "trace/reader.h"

struct error *destination_spare(const char *path, const char *input)
{
    struct stat output;
    struct stat read;
    if (!path || strcmp(path, "-") == 0 || stat(path, &output) != 0 || !S_ISREG(output.st_mode) ||
        (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &read) : stat(input, &read)) != 0 ||
        output.st_dev != read.st_dev || output.st_ino != read.st_ino || trace_is_recording(path))
        return NULL;
    return error_with_fix(error_new("'%s' is the input, and is left as it is", path),
                          "Write to another file.");
}

struct error *destination_open(const char *path, FILE **out)
{
    *out = stdout;
    if (!path || strcmp(path, "-") == 0)
        return NULL;
    if (trace_is_recording(path))
        return error_with_fix(error_new("'%s' is a recording, and is left as it is", path),
                              "Write to another file.");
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
