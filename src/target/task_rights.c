#include "target/task_rights.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* What follows a label such as "\nUid:". The kernel escapes line ends in the task's name. */
static const char *field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) + strspn(found + strlen(label), " \t") : "";
}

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
    AUTO_FREE char *path = text_format("/proc/%d/status", id);
    CLEANUP(buffer_free) struct buffer contents = {0};
    error_free(file_read(path, MIB, &contents));
    const char *text = buffer_text(&contents);
    char state = *field(text, "\nState:");
    *status = (struct task_rights){
        .pid = (pid_t)strtol(field(text, "\nTgid:"), NULL, 10),
        .parent = (pid_t)strtol(field(text, "\nPPid:"), NULL, 10),
        .inner_id = (pid_t)last_number(field(text, "\nNSpid:"), id),
        .file_uid = (uid_t)last_number(field(text, "\nUid:"), -1),
        .ended = state == 'Z' || state == 'X',
        .threads = strtoul(field(text, "\nThreads:"), NULL, 10),
        .capabilities = strtoull(field(text, "\nCapEff:"), NULL, 16),
        .under_seccomp = strtol(field(text, "\nSeccomp:"), NULL, 10) != 0,
    };
    read_ids(field(text, "\nUid:"), status->uids);
    read_ids(field(text, "\nGid:"), status->gids);
    return status->pid > 0;
}
