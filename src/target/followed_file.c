#include "target/followed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* Files are stamped by a clock that lags by a tick, and by more when the tick comes late. */
#define STAMP_LAG (20 * MILLISECOND)

enum order {
    SURELY_BEFORE,
    TOO_CLOSE_TO_TELL,
    SURELY_AFTER
};

static enum order order_of(struct statx_timestamp stamp, uint64_t time)
{
    uint64_t wall_time = time + (clock_read(CLOCK_REALTIME) - clock_now());
    int64_t lead = (int64_t)(wall_time - ((uint64_t)stamp.tv_sec * SECOND + stamp.tv_nsec));
    /* A file system without fractions of a second rounds down. */
    if (lead > (int64_t)(STAMP_LAG + (stamp.tv_nsec ? 0 : SECOND)))
        return SURELY_BEFORE;
    return lead > 0 ? TOO_CLOSE_TO_TELL : SURELY_AFTER;
}

static enum order order_of_birth(const struct statx *status, uint64_t time)
{
    if (order_of(status->stx_mtime, time) == SURELY_BEFORE)
        return SURELY_BEFORE;
    return status->stx_mask & STATX_BTIME ? order_of(status->stx_btime, time) : TOO_CLOSE_TO_TELL;
}

struct followed_file followed_file_at(char *path)
{
    return (struct followed_file){.path = path, .descriptor = -1};
}

static void refuse(struct followed_file *file, struct error *why)
{
    error_free(file->refusal);
    file->refusal = error_with_fix(why, "Remove it, so that the program can write its own.");
}

static void seek_to(struct followed_file *file, uint64_t offset)
{
    size_t wanted = MIN(offset, sizeof file->mark);
    file->offset = offset;
    file->mark_size = file_read_at(file->descriptor, offset - wanted, file->mark, wanted);
}

static bool is_rewritten(const struct followed_file *file)
{
    uint8_t mark[sizeof file->mark];
    size_t size = file->mark_size;
    return file_read_at(file->descriptor, file->offset - size, mark, size) != size ||
           memcmp(mark, file->mark, size) != 0;
}

/* Leaves an open file as it is unless there is another to take its place. */
static bool open_file(struct followed_file *file, const struct process *process)
{
    AUTO_CLOSE int descriptor = file_open_regular(process->root, file->path, O_NOFOLLOW);
    if (descriptor < 0) {
        if (errno == ELOOP || errno == EINVAL)
            refuse(file, error_new("'%s' was ignored: it is no regular file", file->path));
        else if (errno == EACCES)
            refuse(file, error_from_errno(errno, "'%s' was ignored", file->path));
        return false;
    }
    struct statx status;
    if (statx(descriptor, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return false;
    if (status.stx_uid != process->uid) {
        refuse(file, error_new("'%s' was ignored: it belongs to another user", file->path));
        return false;
    }

    close_descriptor_at(&file->descriptor);
    file->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    error_free(file->refusal);
    file->refusal = NULL;

    bool is_stale = order_of(status.stx_mtime, process->exec_time) == SURELY_BEFORE;
    enum order birth = order_of_birth(&status, process->exec_time);
    file->size = status.stx_size;
    file->is_fresh = is_stale || birth == SURELY_AFTER || !file->size;
    file->is_inherited = birth == SURELY_BEFORE;
    file->is_older_than_pid = order_of_birth(&status, process->start_time) == SURELY_BEFORE;
    seek_to(file, is_stale ? file->size : 0);
    return file->descriptor >= 0;
}

enum followed_state followed_file_check(struct followed_file *file, const struct process *process)
{
    if (file->descriptor < 0)
        return open_file(file, process) ? FOLLOWED_CONTINUES : FOLLOWED_ABSENT;

    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return FOLLOWED_ABSENT;
    file->size = status.st_size;
    if (!status.st_nlink && open_file(file, process))
        return FOLLOWED_STARTS_AGAIN;
    if (!is_rewritten(file))
        return FOLLOWED_CONTINUES;
    file->is_fresh = true;
    seek_to(file, 0);
    return FOLLOWED_STARTS_AGAIN;
}

size_t followed_file_read(struct followed_file *file, void *bytes, size_t size)
{
    if (file->offset >= file->size)
        return 0;
    size =
        file_read_at(file->descriptor, file->offset, bytes, MIN(size, file->size - file->offset));
    size_t added = MIN(size, sizeof file->mark);
    size_t kept = MIN(file->mark_size, sizeof file->mark - added);
    memmove(file->mark, file->mark + file->mark_size - kept, kept);
    memcpy(file->mark + kept, (const uint8_t *)bytes + size - added, added);
    file->mark_size = kept + added;
    file->offset += size;
    return size;
}

void followed_file_remove(struct followed_file *file, const struct process *process)
{
    if (followed_file_check(file, process) == FOLLOWED_ABSENT || file->is_older_than_pid)
        return;
    const char *name = path_basename(file->path);
    AUTO_FREE char *folder = text_copy_n(file->path, name - file->path);
    AUTO_CLOSE int directory = file_open_handle(process->root, folder, O_DIRECTORY);
    struct stat ours;
    struct stat there;
    if (directory >= 0 && fstat(file->descriptor, &ours) == 0 &&
        fstatat(directory, name, &there, AT_SYMLINK_NOFOLLOW) == 0 && ours.st_dev == there.st_dev &&
        ours.st_ino == there.st_ino)
        unlinkat(directory, name, 0);
}

void followed_file_free(struct followed_file *file)
{
    close_descriptor_at(&file->descriptor);
    error_free(file->refusal);
    free(file->path);
    *file = followed_file_at(NULL);
}
