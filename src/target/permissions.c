#include "target/permissions.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "target/task_rights.h"

int64_t permissions_ptrace_scope(void)
{
    int64_t scope;
    return file_read_number("/proc/sys/kernel/yama/ptrace_scope", &scope) ? scope : SCOPE_SAME_USER;
}

bool permissions_under_seccomp(void)
{
    struct task_rights self;
    return task_rights_read(getpid(), &self) && self.under_seccomp;
}

bool permissions_has_capability(unsigned capability)
{
    struct task_rights self;
    return task_rights_read(getpid(), &self) && self.capabilities >> capability & 1;
}

const char *permissions_memory_fix_for(int64_t ptrace_scope, bool under_seccomp)
{
    if (ptrace_scope == SCOPE_DESCENDANTS)
        return "Yama's ptrace_scope is 1, so only programs that jitsight starts may be read: use "
               "'jitsight record -- COMMAND', or run 'sudo sysctl kernel.yama.ptrace_scope=0'.";
    if (ptrace_scope == SCOPE_ADMINISTRATORS)
        return "Yama's ptrace_scope is 2, so only root may read a program: use sudo, or run 'sudo "
               "sysctl kernel.yama.ptrace_scope=1' (0 to attach).";
    if (ptrace_scope >= SCOPE_NOBODY)
        return "Yama's ptrace_scope is 3, so nobody may read a program: set "
               "kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot.";
    if (under_seccomp)
        return "A seccomp filter is on: allow process_vm_readv in its profile (with Docker: "
               "--cap-add SYS_PTRACE).";
    return "The program has changed its user or made itself non-dumpable, or a security module "
           "guards it: run jitsight with sudo.";
}

const char *permissions_memory_fix(void)
{
    return permissions_memory_fix_for(permissions_ptrace_scope(), permissions_under_seccomp());
}

static bool has_our_ids(const struct task_rights *status)
{
    for (size_t i = 0; i < COUNT_OF(status->uids); i++) {
        if (status->uids[i] != getuid() || status->gids[i] != getgid())
            return false;
    }
    return true;
}

/* The kernel gives the files of a non-dumpable process to root, and of an ended main thread too. */
static bool is_dumpable(const struct task_rights *status)
{
    AUTO_FREE char *path = text_format("/proc/%d/mem", status->pid);
    struct stat file;
    return status->ended || stat(path, &file) != 0 || file.st_uid == status->uids[1];
}

static struct error *check_owner(const struct task_rights *status)
{
    if (permissions_has_capability(CAP_SYS_PTRACE))
        return NULL;
    if (status->uids[0] != getuid())
        return error_with_fix(
            error_new("process %d belongs to another user (uid %u)", status->pid, status->uids[0]),
            "Run jitsight as that user, or with sudo.");
    if (!has_our_ids(status))
        return error_with_fix(
            error_new("process %d runs with another user's or group's rights", status->pid),
            "Run jitsight with sudo.");
    if (!is_dumpable(status))
        return error_with_fix(error_new("process %d is not dumpable (it has gained or dropped "
                                        "privileges, or asked not to be inspected)",
                                        status->pid),
                              "Run jitsight with sudo.");
    return NULL;
}

struct error *permissions_check_process(pid_t pid)
{
    struct task_rights status;
    if (!task_rights_read(pid, &status)) {
        if (pid > 0 && kill(pid, 0) != 0 && errno == EPERM)
            return error_with_fix(error_new("process %d belongs to another user", pid),
                                  "Run jitsight as that user, or with sudo.");
        return error_with_fix(error_new("there is no process %d", pid), "Look its id up with ps.");
    }
    if (status.pid != pid)
        return error_with_fix(error_new("%d is a thread of process %d", pid, status.pid),
                              "Use -p %d.", status.pid);
    if (status.ended && status.threads <= 1)
        return error_with_fix(error_new("process %d has ended", pid),
                              "Start it again, with 'jitsight record -- COMMAND'.");
    return check_owner(&status);
}
