#include "cli/export_map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "output/map_lines.h"
#include "output/stream.h"
#include "target/task_rights.h"
#include "trace/reader.h"

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)
/* A map gives away the process's addresses. */
#define PRIVATE_MODE 0600
#define GROUP_MODE 0640
#define SECONDS_BEFORE_BOOT 10

static struct error *refuse(const struct map_file *file, const char *reason)
{
    return error_with_fix(error_new("'%s' is %s, and is left as it is", file->path, reason),
                          "Remove it, or choose another file with -o; - is standard output.");
}

struct error *map_file_at(const char *path, struct map_file *file)
{
    file->path = text_copy(path);
    file->name = text_copy(path_basename(path));
    AUTO_FREE char *folder = text_format("%.*s.", (int)(path_basename(path) - path), path);
    file->folder = open(folder, FOLDER_FLAGS);
    if (file->folder < 0)
        return error_with_fix(error_from_errno(errno, "cannot write '%s'", path),
                              "Choose another file with -o.");
    return trace_is_recording(path) ? refuse(file, "a recording") : NULL;
}

struct error *map_file_of_process(const struct process *process, struct map_file *file)
{
    file->name = text_format("perf-%d.map", process->inner_pid);
    file->path = process->root < 0 ? text_format("/tmp/%s", file->name)
                                   : text_format("/proc/%d/root/tmp/%s", process->pid, file->name);
    file->is_where_perf_looks = true;
    file->process_start = process->start_time;
    /* perf trusts only its own user's maps and root's, so root keeps what it writes for others. */
    struct task_rights rights;
    if (geteuid() == 0 && process->uid != 0 && task_rights_read(process->pid, &rights))
        file->group = rights.gids[1];
    file->folder = process->root < 0 ? open("/tmp", FOLDER_FLAGS)
                                     : openat(process->root, "tmp", FOLDER_FLAGS | O_NOFOLLOW);
    if (file->folder < 0)
        return error_with_fix(error_from_errno(errno, "cannot write '%s'", file->path),
                              "Choose another file with -o.");
    return NULL;
}

/* In seconds since 1970. */
static time_t wall_time_of(uint64_t time)
{
    return (time_t)((clock_read(CLOCK_REALTIME) - (clock_now() - time)) / SECOND);
}

static bool has_our_mark(const struct map_file *file)
{
    AUTO_CLOSE int descriptor = file_open_regular(file->folder, file->name, O_NOFOLLOW);
    char start[sizeof MAP_LINES_MARK - 1];
    return descriptor >= 0 && file_read_at(descriptor, 0, start, sizeof start) == sizeof start &&
           memcmp(start, MAP_LINES_MARK, sizeof start) == 0;
}

static struct error *check_replaceable(const struct map_file *file)
{
    struct stat status;
    if (fstatat(file->folder, *file->name ? file->name : ".", &status, AT_SYMLINK_NOFOLLOW) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode))
        return refuse(file, S_ISLNK(status.st_mode) ? "a symbolic link" : "no regular file");
    /* A JIT that holds its map open would go on writing where nobody can read. */
    if (file->is_where_perf_looks && status.st_mtime >= wall_time_of(file->process_start) &&
        !has_our_mark(file))
        return refuse(file, "the process's own map");
    return NULL;
}

/*
 * A recorder skips what a map held before its process started. Dated so, ours never passes for the
 * JIT's own word, which it may have outlived. perf minds no date.
 */
static void date_before_any_process(int descriptor)
{
    time_t boot = (time_t)((clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME)) / SECOND);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_sec = boot - SECONDS_BEFORE_BOOT}};
    futimens(descriptor, times);
}

/* Takes the descriptor. False with errno set. */
static bool fill(const struct map_file *file, int descriptor, const struct profile *profile,
                 const struct code_layout *layout)
{
    FILE *out = fdopen(descriptor, "w");
    if (!out) {
        close_descriptor_at(&descriptor);
        return false;
    }
    if (file->group != (gid_t)-1 && fchown(descriptor, (uid_t)-1, file->group) == 0)
        fchmod(descriptor, GROUP_MODE);
    map_lines_write(out, profile, layout);
    bool written = fflush(out) == 0 && !ferror(out);
    int number = errno;
    date_before_any_process(descriptor);
    if (fclose(out) != 0)
        return false;
    errno = number;
    return written;
}

struct error *map_file_write(const struct map_file *file, const struct profile *profile,
                             const struct code_layout *layout)
{
    TRY(check_replaceable(file));
    AUTO_FREE char *quoted = text_format("'%s'", file->path);
    AUTO_FREE char *draft = text_format(".jitsight-%d-%" PRIx64, getpid(), clock_now());
    int descriptor =
        openat(file->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
    if (descriptor < 0)
        return stream_failure(errno, quoted);
    if (fill(file, descriptor, profile, layout) &&
        renameat(file->folder, draft, file->folder, file->name) == 0)
        return NULL;
    int number = errno;
    unlinkat(file->folder, draft, 0);
    return stream_failure(number, quoted);
}

void map_file_free(struct map_file *file)
{
    close_descriptor_at(&file->folder);
    free(file->name);
    free(file->path);
}
