#include "store/file_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/text.h"
#include "trace/writer.h"

struct error *file_copy_make(int source, uint64_t start, uint64_t end, const char *path,
                             struct file_copy *copy)
{
    AUTO_FREE char *hidden =
        text_format("%.*s.jitsight-XXXXXX", (int)(path_basename(path) - path), path);
    *copy = (struct file_copy){.descriptor = mkostemp(hidden, O_CLOEXEC)};
    if (copy->descriptor < 0)
        return error_from_errno(errno, "cannot write '%s'", path);
    copy->hidden_path = text_copy(hidden);
    TRY(trace_write_header(copy->descriptor));
    for (off_t offset = (off_t)start; offset < (off_t)end;) {
        ssize_t copied = sendfile(copy->descriptor, source, &offset, end - offset);
        if (copied <= 0)
            return error_from_errno(copied ? errno : EIO, "cannot write '%s'", path);
    }
    return NULL;
}

struct error *file_copy_publish(struct file_copy *copy, const char *path)
{
    if (rename(copy->hidden_path, path) != 0)
        return error_from_errno(errno, "cannot write '%s'", path);
    free(copy->hidden_path);
    copy->hidden_path = NULL;
    return NULL;
}

void file_copy_free(struct file_copy *copy)
{
    if (copy->hidden_path)
        unlink(copy->hidden_path);
    free(copy->hidden_path);
    close_descriptor_at(&copy->descriptor);
}
