#include "sampler/suspend_denial.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "sampler/task_probe.h"
#include "target/memory.h"
#include "target/permissions.h"
#include "target/procfs.h"

static struct error *filter_denial(const char *call)
{
    return error_with_fix(error_new("a seccomp filter denies %s", call),
                          "Allow ptrace and process_vm_readv in the seccomp profile (with Docker: "
                          "--cap-add SYS_PTRACE).");
}

struct error *suspend_explain_denial(const struct ptrace_policy *policy, int number)
{
    if (policy->scope >= SCOPE_NOBODY ||
        (policy->scope != SCOPE_SAME_USER && !policy->is_privileged))
        return error_with_fix(error_new("kernel.yama.ptrace_scope is %" PRId64
                                        ", which denies ptrace",
                                        policy->scope),
                              "%s", permissions_memory_fix_for(policy->scope, false));
    if (policy->filtered)
        return filter_denial("ptrace");
    return error_with_fix(error_from_errno(number, "ptrace failed"),
                          "A security module such as SELinux or AppArmor denies it: allow ptrace "
                          "for this program in its policy.");
}

/* Another recorder holds a thread for a moment only. */
static bool is_lasting_tracer(pid_t tracer)
{
    struct task_stat stat;
    return tracer &&
           !(procfs_stat(tracer, tracer, &stat) && strcmp(stat.name, TRACER_THREAD_NAME) == 0);
}

static struct error *explain_tracer(pid_t pid, pid_t tid)
{
    CLEANUP(probe_close) struct probe probe = probe_of(pid, tid);
    struct task_status status;
    if (!probe_status(&probe, &status) || !is_lasting_tracer(status.tracer))
        return NULL;
    return error_with_fix(
        error_new("process %d is already traced, by process %d", pid, status.tracer),
        "Run it without its debugger or tracer.");
}

struct error *suspend_explain_refusal(pid_t pid, pid_t tid, int number)
{
    TRY(explain_tracer(pid, tid));
    TRY(permissions_check_process(pid));
    struct ptrace_policy policy = {permissions_ptrace_scope(), permissions_under_seccomp(),
                                   permissions_has_capability(CAP_SYS_PTRACE)};
    return suspend_explain_denial(&policy, number);
}

/* Reading takes the same right as an attach, and address 0 tells refusal from failure. */
static struct error *check_thread(pid_t pid, pid_t tid)
{
    TRY(explain_tracer(pid, tid));
    char byte;
    struct memory ours = memory_of_process(getpid());
    struct memory theirs = memory_of_process(tid);
    memory_read(&ours, 0, &byte, sizeof byte);
    memory_read(&theirs, 0, &byte, sizeof byte);
    if (ours.denied)
        return filter_denial("process_vm_readv");
    return theirs.denied ? suspend_explain_refusal(pid, tid, EPERM) : NULL;
}

bool suspend_refusal_has_passed(pid_t pid, pid_t tid)
{
    struct error *refusal = check_thread(pid, tid);
    bool has_passed = !refusal;
    error_free(refusal);
    return has_passed;
}

struct error *suspend_check_access(pid_t pid)
{
    /* The kernel would answer that there is no such process. */
    if (ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH)
        return filter_denial("ptrace");
    CLEANUP(probe_close) struct probe ourselves = probe_of(getpid(), gettid());
    struct task_times times;
    if (!probe_times(&ourselves, &times) || !times.turns)
        return error_with_fix(error_new("/proc does not tell the CPU time of threads"),
                              "Use a kernel with CONFIG_SCHED_INFO, outside sandboxes that "
                              "imitate the kernel.");
    return check_thread(pid, pid);
}

bool suspend_may_stop_child(void)
{
    int64_t scope = permissions_ptrace_scope();
    if (scope >= SCOPE_NOBODY ||
        (scope == SCOPE_ADMINISTRATORS && !permissions_has_capability(CAP_SYS_PTRACE)))
        return false;
    struct error *refusal = suspend_check_access(getpid());
    bool may = !refusal;
    error_free(refusal);
    return may;
}
