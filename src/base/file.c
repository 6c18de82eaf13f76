#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ_BYTES (16 * KIB)
#define RESOLVE_TRIES 16

struct error *file_read(const char *path, size_t limit, struct buffer *contents)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno(errno, "cannot open '%s'", path);
    for (size_t total = 0; total <= limit;) {
        ssize_t got = read(descriptor, buffer_room(contents, READ_BYTES), READ_BYTES);
        if (got == 0)
            return NULL;
        if (got < 0 && errno != EINTR)
            return error_from_errno(errno, "cannot read '%s'", path);
        contents->size += MAX(got, 0);
        total += MAX(got, 0);
    }
    return error_new("'%s' is longer than the limit of %zu bytes", path, limit);
}

bool file_read_number(const char *path, int64_t *number)
{
    char text[32] = "";
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || read(descriptor, text, sizeof text - 1) <= 0)
        return false;
    char *end;
    *number = strtoll(text, &end, 10);
    return end != text;
}

size_t file_read_at(int descriptor, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return true;
}

int file_open_handle(int root, const char *path, int flags)
{
    flags |= O_PATH | O_CLOEXEC;
    if (root < 0)
        return open(path, flags);
    struct open_how how = {.flags = flags, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int handle;
    /* Any rename during a step through ".." gives EAGAIN, so anyone can bring that about. */
    int tries = RESOLVE_TRIES;
    do
        handle = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    while (handle < 0 && errno == EAGAIN && --tries);
    /* Before Linux 5.6, and under seccomp filters that old, absolute links resolve in our root. */
    if (handle < 0 && (errno == ENOSYS || errno == EPERM))
        handle = openat(root, path + (path[0] == '/'), flags);
    return handle;
}

int file_open_regular(int root, const char *path, int flags)
{
    AUTO_CLOSE int handle = file_open_handle(root, path, flags);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISLNK(status.st_mode) ? ELOOP : EINVAL;
        return -1;
    }
    char same_file[32];
    snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", handle);
    return open(same_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}
