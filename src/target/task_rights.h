/* Whose a process or thread is and what it may do, from /proc/ID/status. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct task_rights {
    pid_t pid; /* of the process that it belongs to */
    pid_t parent;
    pid_t inner_id; /* its own id, in its own pid namespace */
    bool ended;     /* and not yet reaped */
    size_t threads;
    uid_t uids[3]; /* real, effective and saved */
    gid_t gids[3];
    uid_t file_uid;        /* the owner of the files that it makes */
    uint64_t capabilities; /* the effective ones, a bit each */
    bool under_seccomp;
};

/* False if there is no such task, or /proc hides it. */
bool task_rights_read(pid_t id, struct task_rights *status);
