#include "target/task_rights.h"

#include <ctype.h>
#include <stdlib.h>

#include "target/procfs.h"
#include "target/task_text.h"

static void read_ids(const char *text, unsigned ids[3])
{
    for (size_t i = 0; i < 3; i++) {
        char *end;
        ids[i] = strtoul(text, &end, 10);
        text = end;
    }
}

static long last_number(const char *text, long otherwise)
{
    long number = otherwise;
    for (char *end; isdigit((unsigned char)*text); text = end + (*end == '\t'))
        number = strtol(text, &end, 10);
    return number;
}

bool task_rights_read(pid_t id, struct task_rights *status)
{
    AUTO_FREE char *text = procfs_text(id, "status", TASK_STATUS_LIMIT);
    *status = (struct task_rights){
        .pid = (pid_t)task_text_number(text, "\nTgid:", 10),
        .parent = (pid_t)task_text_number(text, "\nPPid:", 10),
        .inner_id = (pid_t)last_number(task_text_field(text, "\nNSpid:"), id),
        .file_uid = (uid_t)last_number(task_text_field(text, "\nUid:"), -1),
        .ended = task_text_has_ended(*task_text_field(text, "\nState:")),
        .threads = task_text_number(text, "\nThreads:", 10),
        .capabilities = task_text_number(text, "\nCapEff:", 16),
        .under_seccomp = task_text_number(text, "\nSeccomp:", 10) != 0,
    };
    read_ids(task_text_field(text, "\nUid:"), status->uids);
    read_ids(task_text_field(text, "\nGid:"), status->gids);
    return status->pid > 0;
}
