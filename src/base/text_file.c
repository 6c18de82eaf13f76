#include "base/text_file.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/units.h"

struct error *text_file_check_size(uint64_t size)
{
    if (size > TEXT_FILE_LIMIT)
        return error_new("it is larger than %s", units_size(TEXT_FILE_LIMIT).text);
    return NULL;
}

struct error *text_file_check_bytes(const void *bytes, size_t size)
{
    return size && memchr(bytes, 0, size) ? error_new("it is not text") : NULL;
}

struct error *text_file_read(int descriptor, struct buffer *text, uint64_t *modified)
{
    struct stat status;
    struct statfs system;
    if (fstat(descriptor, &status) != 0 || fstatfs(descriptor, &system) != 0)
        return error_from_errno(errno, "it cannot be read");
    /* Reading one of these may wait, or consume what it gives. The rest of them claim no size. */
    if (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC)
        return error_new("it is one of the kernel's own files");
    TRY(text_file_check_size(status.st_size));
    uint8_t *bytes = buffer_room(text, status.st_size + 1);
    size_t size = file_read_at(descriptor, 0, bytes, status.st_size);
    TRY(text_file_check_bytes(bytes, size));
    text->size += size;
    *modified = MAX(status.st_mtim.tv_sec, 0) * SECOND + status.st_mtim.tv_nsec;
    return NULL;
}

uint64_t text_file_hash(const struct buffer *text)
{
    return XXH64(text->bytes, text->size, 0);
}
