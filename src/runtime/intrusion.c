#include "runtime/intrusion.h"

#include <sys/stat.h>

#include "base/file.h"
#include "target/procfs.h"
#include "target/task_text.h"

#define HEXADECIMAL 16

struct error *intrusion_check_running(pid_t pid)
{
    AUTO_FREE char *status = procfs_text(pid, "status", TASK_STATUS_LIMIT);
    if (*task_text_field(status, "\nState:") == 'T')
        return error_with_fix(error_new("it is stopped"), "Let it go on, with `kill -CONT`.");
    return NULL;
}

bool intrusion_has_handler(pid_t pid, int signal)
{
    AUTO_FREE char *status = procfs_text(pid, "status", TASK_STATUS_LIMIT);
    return task_text_number(status, "\nSigCgt:", HEXADECIMAL) >> (signal - 1) & 1;
}

struct error *intrusion_check_visible(const struct process *process, const char *path)
{
    AUTO_CLOSE int theirs = file_open_regular(process->root, path, 0);
    struct stat seen;
    struct stat ours;
    if (theirs >= 0 && fstat(theirs, &seen) == 0 && stat(path, &ours) == 0 &&
        seen.st_dev == ours.st_dev && seen.st_ino == ours.st_ino)
        return NULL;
    return error_with_fix(error_new("process %d cannot see '%s'", process->pid, path),
                          "Install jitsight whole, at the same path in any container.");
}
