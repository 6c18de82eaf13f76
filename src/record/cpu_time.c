#include "record/cpu_time.h"

#include <sys/resource.h>

#include "base/clock.h"

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

struct cpu_time_record cpu_time_read(const struct tracker *tracker)
{
    struct rusage reaped = {0};
    getrusage(RUSAGE_CHILDREN, &reaped);
    struct cpu_time_record used = {clock_now(), nanoseconds(reaped.ru_utime),
                                   nanoseconds(reaped.ru_stime)};
    map_each (entry, &tracker->subjects) {
        struct task_stat stat;
        if (procfs_stat((pid_t)entry->key, 0, &stat)) {
            used.user_ns += stat.user_ns;
            used.kernel_ns += stat.kernel_ns;
        }
    }
    return used;
}
