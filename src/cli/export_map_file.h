/*
 * The file that a perf map goes to. It usually lies in /tmp, where others make links and perf may
 * be reading, so it is replaced in one step, and no link is followed.
 */
#pragma once

#include "query/code_layout.h"
#include "target/process.h"

struct map_file {
    int folder;
    char *name;
    char *path; /* as we see it, for messages */
    bool is_where_perf_looks;
    uint64_t process_start; /* if so: since when the process could have written one itself */
    gid_t group;            /* that may read it too, or -1 */
};

#define MAP_FILE_NONE ((struct map_file){.folder = -1, .group = (gid_t)-1})

/* Both take a file that is MAP_FILE_NONE. */
struct error *map_file_at(const char *path, struct map_file *file);

/* /tmp/perf-PID.map, in the process's own mount and pid namespaces. */
struct error *map_file_of_process(const struct process *process, struct map_file *file);

struct error *map_file_write(const struct map_file *file, const struct profile *profile,
                             const struct code_layout *layout);

void map_file_free(struct map_file *file);
