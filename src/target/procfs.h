/* What /proc says of a process. Each call fails quietly, since a process may end at any time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/vector.h"

/* An executable mapping as the kernel tells of it. */
struct raw_mapping {
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    const char *path;
};

struct task_stat {
    char name[64];
    bool ended;
    uint64_t start_time; /* on our clock, rounded down */
    uint64_t user_ns;    /* these two include the children that it has waited for */
    uint64_t kernel_ns;
};

struct id_vector {
    VECTOR(pid_t) ids;
};

/* Appends /proc/PID/NAME. What was read before a failure or the limit stays in `contents`. */
bool procfs_read(pid_t pid, const char *name, size_t limit, struct buffer *contents);

/* The same as a text from malloc, which may be empty. */
char *procfs_text(pid_t pid, const char *name, size_t limit);

/* Of one thread, or of the whole process if `tid` is 0. */
bool procfs_stat(pid_t pid, pid_t tid, struct task_stat *stat);

/* 0 if it has ended. */
uint64_t procfs_resident_bytes(pid_t pid);

void procfs_processes(struct id_vector *processes);
void procfs_threads(pid_t pid, struct id_vector *threads);

/* The arguments, joined by spaces; or NULL. */
char *procfs_command(pid_t pid);

/* From the environment that it started with, from malloc; NULL if that is unset or empty. */
char *procfs_variable(pid_t pid, const char *name);

/* Sets `root` to the process's root directory, or to -1 if that is ours. */
bool procfs_open_root(pid_t pid, int *root);

bool procfs_mappings(pid_t pid, void (*take)(void *context, const struct raw_mapping *mapping),
                     void *context);

/* The others too. `rights` starts with the three letters of "rwx", or a dash for each. */
bool procfs_all_mappings(pid_t pid,
                         void (*take)(void *context, const struct raw_mapping *mapping,
                                      const char *rights),
                         void *context);
