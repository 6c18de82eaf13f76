#include "runtime/php/shared_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/php/step.h"

/* PHP opens the map as it starts. */
#define DESCRIPTOR_LIMIT 64
#define LINK_BYTES 64
#define PIECE_BYTES (64 * KIB)
#define POLL_LIMIT (2 * MIB)
#define FLAGS_LABEL "\nflags:"
#define OCTAL 8

struct filter {
    const struct process *process;
    const struct code_sink *sink;
};

/* The pid in the name of the perf map that the link leads to; or 0. */
static long owner_of_map(const char *link)
{
    char path[LINK_BYTES] = "";
    if (readlink(link, path, sizeof path - 1) < 0)
        return 0;
    const char *digits = text_after(path, "/tmp/perf-");
    char *end;
    long pid = digits ? strtol(digits, &end, 10) : 0;
    return pid && text_starts_with(end, ".map") ? pid : 0;
}

/*
 * A worker may have its map from a master that is root. But it could also hold any file by O_PATH,
 * which takes no rights, so the kernel must say in one breath that it may write this very file.
 */
static bool may_be_read(int descriptor, const struct process *process, int number)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (status.st_uid == process->uid)
        return true;
    AUTO_FREE char *path = text_format("/proc/%d/fdinfo/%d", process->pid, number);
    AUTO_FREE char *inode = text_format("\nino:\t%ju\n", (uintmax_t)status.st_ino);
    CLEANUP(buffer_free) struct buffer facts = {0};
    error_free(file_read(path, PIECE_BYTES, &facts));
    const char *text = buffer_text(&facts);
    const char *flags = strstr(text, FLAGS_LABEL);
    /* Before Linux 5.14 it gives no inode. */
    return flags && (strtoul(flags + strlen(FLAGS_LABEL), NULL, OCTAL) & O_ACCMODE) != O_RDONLY &&
           (strstr(text, inode) || !strstr(text, "\nino:"));
}

void php_shared_map_open(struct php_shared_map *map, const struct process *process)
{
    int found = -1;
    *map = (struct php_shared_map){.descriptor = -1, .reader.time = process->exec_time};
    for (int number = 0; number < DESCRIPTOR_LIMIT; number++) {
        char link[LINK_BYTES];
        snprintf(link, sizeof link, "/proc/%d/fd/%d", process->pid, number);
        long owner = owner_of_map(link);
        if (owner == process->inner_pid)
            return;
        if (owner)
            found = number;
    }
    if (found < 0)
        return;
    AUTO_FREE char *link = text_format("/proc/%d/fd/%d", process->pid, found);
    map->descriptor = file_open_regular(-1, link, 0);
    if (!may_be_read(map->descriptor, process, found))
        close_descriptor_at(&map->descriptor);
}

/* A program that PHP has started holds the map too, but not the memory. The owner counts the code.
 */
static void take_code(void *context, const struct code_event *event)
{
    const struct filter *filter = context;
    event->code->flags &= ~CODE_COUNTED;
    if (php_is_jit_memory(process_locate(filter->process, event->code->address).mapping))
        filter->sink->take(filter->sink->context, event);
    else
        code_release(event->code);
}

void php_shared_map_poll(struct php_shared_map *map, const struct process *process, uint64_t now,
                         const struct code_sink *sink)
{
    if (map->descriptor < 0)
        return;
    map->reader.since = map->reader.time;
    map->reader.time = now;
    struct code_sink filtered = {take_code, &(struct filter){process, sink}};
    uint8_t piece[PIECE_BYTES];
    for (size_t total = 0, size = sizeof piece; size == sizeof piece && total < POLL_LIMIT;
         total += size) {
        size = file_read_at(map->descriptor, map->offset, piece, sizeof piece);
        map->offset += size;
        perf_map_feed(&map->reader, piece, size, &filtered);
    }
}

void php_shared_map_close(struct php_shared_map *map)
{
    close_descriptor_at(&map->descriptor);
    perf_map_reader_free(&map->reader);
}
