#include "target/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "target/mapping_path.h"
#include "target/stand_in.h"
#include "target/task_text.h"

#define SMALL_FILE_LIMIT (64 * KIB)
#define COMMAND_LIMIT (4 * KIB)
#define ENVIRONMENT_LIMIT (4 * MIB)
#define MAPS_LIMIT (256 * MIB)

bool procfs_read(pid_t pid, const char *name, size_t limit, struct buffer *contents)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, name);
    struct error *error = file_read(path, limit, contents);
    bool read = !error;
    error_free(error);
    return read;
}

char *procfs_text(pid_t pid, const char *name, size_t limit)
{
    struct buffer text = {0};
    procfs_read(pid, name, limit, &text);
    return buffer_text(&text);
}

/* For an entry that is made from the process's memory. False if it is empty. */
static bool read_memory_entry(pid_t pid, const char *name, size_t limit, struct buffer *contents)
{
    bool read = procfs_read(pid, name, limit, contents);
    pid_t other = contents->size ? 0 : stand_in_find(pid);
    return (other ? procfs_read(other, name, limit, contents) : read) && contents->size;
}

bool procfs_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
    CLEANUP(buffer_free) struct buffer contents = {0};
    AUTO_FREE char *entry = tid ? text_format("task/%d/stat", tid) : text_copy("stat");
    struct stat_line line;
    if (!procfs_read(pid, entry, SMALL_FILE_LIMIT, &contents) ||
        !task_text_stat(buffer_text(&contents), &line))
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", line.name_length, line.name);
    stat->ended = task_text_has_ended(line.state);

    uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    const uint64_t *fields = line.fields;
    stat->user_ns = (fields[STAT_USER_TIME] + fields[STAT_REAPED_USER_TIME]) * tick;
    stat->kernel_ns = (fields[STAT_KERNEL_TIME] + fields[STAT_REAPED_KERNEL_TIME]) * tick;
    /* The start time includes the time that the machine slept, which our clock does not. */
    uint64_t now = clock_now();
    uint64_t age = clock_read(CLOCK_BOOTTIME) - fields[STAT_START_TIME] * tick;
    stat->start_time = now - MIN(age, now);
    return true;
}

static uint64_t resident_bytes(pid_t pid)
{
    CLEANUP(buffer_free) struct buffer contents = {0};
    procfs_read(pid, "statm", SMALL_FILE_LIMIT, &contents);
    const char *second = strchr(buffer_text(&contents), ' ');
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

uint64_t procfs_resident_bytes(pid_t pid)
{
    uint64_t bytes = resident_bytes(pid);
    pid_t other = bytes ? 0 : stand_in_find(pid);
    return other ? resident_bytes(other) : bytes;
}

static void list_ids(const char *path, struct id_vector *list)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id > 0)
            vector_push(&list->ids, (pid_t)id);
    }
    closedir(directory);
}

void procfs_processes(struct id_vector *processes)
{
    list_ids("/proc", processes);
}

void procfs_threads(pid_t pid, struct id_vector *threads)
{
    AUTO_FREE char *path = text_format("/proc/%d/task", pid);
    list_ids(path, threads);
}

char *procfs_command(pid_t pid)
{
    CLEANUP(buffer_free) struct buffer words = {0};
    read_memory_entry(pid, "cmdline", COMMAND_LIMIT, &words);
    size_t size = MIN(words.size, COMMAND_LIMIT);
    while (size && words.bytes[size - 1] == '\0')
        size--;
    for (size_t i = 0; i < size; i++) {
        if (words.bytes[i] == '\0')
            words.bytes[i] = ' ';
    }
    return size ? text_copy_n((const char *)words.bytes, size) : NULL;
}

char *procfs_variable(pid_t pid, const char *name)
{
    CLEANUP(buffer_free) struct buffer environment = {0};
    read_memory_entry(pid, "environ", ENVIRONMENT_LIMIT, &environment);
    const char *text = buffer_text(&environment);
    for (const char *at = text; at < text + environment.size; at += strlen(at) + 1) {
        const char *rest = text_after(at, name);
        if (rest && *rest == '=')
            return rest[1] ? text_copy(rest + 1) : NULL;
    }
    return NULL;
}

/* Fails if either cannot be looked at. */
static bool compare_with_ours(pid_t pid, const char *entry, bool *same)
{
    AUTO_FREE char *their_path = text_format("/proc/%d/%s", pid, entry);
    AUTO_FREE char *our_path = text_format("/proc/self/%s", entry);
    struct stat theirs;
    struct stat ours;
    if (stat(their_path, &theirs) != 0 || stat(our_path, &ours) != 0)
        return false;
    *same = theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
    return true;
}

static bool open_root(pid_t pid, int *root)
{
    bool same_root;
    bool same_mounts;
    if (!compare_with_ours(pid, "root", &same_root) ||
        !compare_with_ours(pid, "ns/mnt", &same_mounts))
        return false;
    *root = -1;
    if (same_root && same_mounts)
        return true;
    AUTO_FREE char *path = text_format("/proc/%d/root", pid);
    *root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return *root >= 0;
}

bool procfs_open_root(pid_t pid, int *root)
{
    if (open_root(pid, root))
        return true;
    pid_t other = stand_in_find(pid);
    return other && open_root(other, root);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_mapping(char *line, struct raw_mapping *mapping, const char **rights)
{
    char *at;
    mapping->start = strtoull(line, &at, 16);
    if (*at != '-')
        return false;
    mapping->size = strtoull(at + 1, &at, 16) - mapping->start;
    if (strlen(at) < sizeof " rwxp")
        return false;
    *rights = at + 1;
    mapping->offset = strtoull(at + sizeof " rwxp", &at, 16);
    unsigned major_number = strtoul(at, &at, 16);
    if (*at != ':')
        return false;
    unsigned minor_number = strtoul(at + 1, &at, 16);
    mapping->device = makedev(major_number, minor_number);
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    mapping_path_unescape(at);
    mapping->path = *at ? at : "//anon";
    return true;
}

bool procfs_all_mappings(pid_t pid,
                         void (*take)(void *context, const struct raw_mapping *mapping,
                                      const char *rights),
                         void *context)
{
    CLEANUP(buffer_free) struct buffer contents = {0};
    if (!read_memory_entry(pid, "maps", MAPS_LIMIT, &contents))
        return false;
    char *rest = buffer_text(&contents);
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct raw_mapping mapping;
        const char *rights;
        if (parse_mapping(line, &mapping, &rights))
            take(context, &mapping, rights);
    }
    return true;
}

struct mapping_taker {
    void (*take)(void *context, const struct raw_mapping *mapping);
    void *context;
};

static void take_if_executable(void *context, const struct raw_mapping *mapping, const char *rights)
{
    const struct mapping_taker *taker = context;
    if (rights[2] == 'x')
        taker->take(taker->context, mapping);
}

bool procfs_mappings(pid_t pid, void (*take)(void *context, const struct raw_mapping *mapping),
                     void *context)
{
    return procfs_all_mappings(pid, take_if_executable, &(struct mapping_taker){take, context});
}
