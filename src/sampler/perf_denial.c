#include "sampler/perf_denial.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/file.h"
#include "target/permissions.h"

/* The highest perf_event_paranoid at which users may sample their programs, and the kernel. */
#define PARANOID_FOR_USER_CODE 2
#define PARANOID_FOR_KERNEL 1

struct perf_policy perf_policy_read(void)
{
    struct perf_policy policy = {.filtered = permissions_under_seccomp()};
    if (!file_read_number("/proc/sys/kernel/perf_event_paranoid", &policy.paranoid))
        policy.paranoid = PARANOID_UNKNOWN;
    return policy;
}

static struct error *paranoid_denial(int64_t paranoid)
{
    return error_with_fix(
        error_new("cannot sample: kernel.perf_event_paranoid is %" PRId64
                  ", which denies perf events to ordinary users",
                  paranoid),
        "Run 'sudo sysctl kernel.perf_event_paranoid=%d', which lets users sample only their own "
        "programs.",
        PARANOID_FOR_USER_CODE);
}

static struct error *filter_denial(int64_t paranoid)
{
    return error_with_fix(
        error_new("cannot sample: a seccomp filter denies perf_event_open (usual in containers)"),
        "Allow that call in the seccomp profile (with Docker: --cap-add PERFMON)%s.",
        paranoid > PARANOID_FOR_USER_CODE ? ", and set kernel.perf_event_paranoid=2 on the host"
                                          : "");
}

static struct error *describe_denial(const struct perf_policy *policy, int number)
{
    bool refused = number == EACCES || number == EPERM;
    bool paranoid = policy->paranoid > PARANOID_FOR_USER_CODE;
    /* The setting answers EACCES; filters mostly answer EPERM or ENOSYS. */
    if (paranoid && (number == EACCES || (refused && !policy->filtered)))
        return paranoid_denial(policy->paranoid);
    if (policy->filtered && (refused || (number == ENOSYS && policy->paranoid != PARANOID_UNKNOWN)))
        return filter_denial(policy->paranoid);
    struct error *error = error_from_errno(number, "cannot sample: perf_event_open failed");
    if (refused)
        return error_with_fix(error, "A security module such as SELinux denies it: allow "
                                     "perf_event for this program in its policy.");
    if (number == EMFILE)
        return error_with_fix(error, FILE_LIMIT_FIX);
    return error_with_fix(error, "Use Linux 4.1 or later with CONFIG_PERF_EVENTS, outside "
                                 "sandboxes that imitate the kernel.");
}

struct error *perf_explain_denial(const struct perf_policy *policy, int number)
{
    struct error *error = describe_denial(policy, number);
    error->number = number;
    return error;
}

struct error *perf_explain_event(const struct event *event, int number)
{
    if (event->type != PERF_TYPE_HARDWARE)
        return error_from_errno(number, "cannot sample '%s'", event->name);
    bool absent = number == ENOENT || number == ENODEV || number == EOPNOTSUPP;
    struct error *error =
        absent ? error_new("cannot sample '%s': this machine exposes no hardware counters "
                           "(common in virtual machines)",
                           event->name)
               : error_from_errno(number, "cannot sample '%s'", event->name);
    error->number = number;
    return error_with_fix(error, "Use --event cpu.");
}

const char *perf_kernel_fix(const struct perf_policy *policy)
{
    if (policy->paranoid > PARANOID_FOR_KERNEL)
        return "Run 'sudo sysctl kernel.perf_event_paranoid=1' to see the kernel's frames.";
    return "A security module hides the kernel's frames: allow perf_event for the kernel in its "
           "policy.";
}
