#include "record/cpu_time.h"

#include <sys/resource.h>

#include "base/clock.h"

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static struct cpu_time_record read_now(const struct tracker *tracker)
{
    struct rusage reaped = {0};
    getrusage(RUSAGE_CHILDREN, &reaped);
    struct cpu_time_record used = {.time = clock_now(),
                                   .user_ns = nanoseconds(reaped.ru_utime),
                                   .kernel_ns = nanoseconds(reaped.ru_stime)};
    map_each (entry, &tracker->subjects) {
        struct task_stat stat;
        if (procfs_stat((pid_t)entry->key, 0, &stat)) {
            used.user_ns += stat.user_ns;
            used.kernel_ns += stat.kernel_ns;
        }
    }
    return used;
}

/* A process that nobody of ours waits for takes its time with it, so the sums may fall. */
static uint64_t share_of_growth(uint64_t before, uint64_t after, double share)
{
    return (uint64_t)((double)(after - MIN(before, after)) * share);
}

struct cpu_time_record cpu_time_take(struct cpu_time_record *counted, const struct tracker *tracker,
                                     uint64_t until)
{
    struct cpu_time_record now = read_now(tracker);
    uint64_t time = until && until < now.time ? MAX(until, counted->time) : now.time;
    double share =
        time < now.time ? (double)(time - counted->time) / (double)(now.time - counted->time) : 1;
    struct cpu_time_record used = {
        .time = time,
        .user_ns = share_of_growth(counted->user_ns, now.user_ns, share),
        .kernel_ns = share_of_growth(counted->kernel_ns, now.kernel_ns, share),
    };
    counted->time = time;
    counted->user_ns += used.user_ns;
    counted->kernel_ns += used.kernel_ns;
    return used;
}
