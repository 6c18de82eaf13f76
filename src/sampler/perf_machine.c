#include "sampler/perf_machine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sampler/perf_denial.h"
#include "sampler/perf_stream.h"
#include "target/permissions.h"

#define USUAL_MLOCK_KIB 516
/* Enough for 2,000 threads under any sampler. The kernel takes 8 bytes for each. */
#define FORESEEN_DESCRIPTORS 16384

/* 0 or an errno. */
static int try_event(struct perf_event_attr attributes)
{
    AUTO_CLOSE int descriptor = perf_open_event(&attributes, 0, -1);
    return descriptor < 0 ? errno : 0;
}

struct error *perf_machine_denial(void)
{
    int number = try_event(perf_attributes_for_ring(1));
    if (!number || number == EMFILE || number == ENFILE || number == ENOMEM)
        return NULL;
    struct perf_policy policy = perf_policy_read();
    return perf_explain_denial(&policy, number);
}

struct error *perf_machine_probe(struct perf_request *request)
{
    int number = try_event(perf_attributes_for_ring(1));
    if (number) {
        struct perf_policy policy = perf_policy_read();
        return perf_explain_denial(&policy, number);
    }
    request->counts_lost = true;
    request->counts_lost = try_event(perf_attributes_for_news(request)) == 0;
    request->with_kernel = true;
    if (try_event(perf_attributes_for_samples(request)) == 0)
        return NULL;
    request->with_kernel = false;
    number = try_event(perf_attributes_for_samples(request));
    return number ? perf_explain_event(request->event, number) : NULL;
}

int64_t perf_machine_most_rate(void)
{
    int64_t rate;
    return file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &rate) ? rate : 0;
}

/*
 * Once we have a second thread, the kernel makes us wait for an RCU grace period whenever our table
 * of descriptors doubles: 10 ms or more, and on a crowded machine long enough to lose samples.
 */
static void widen_descriptor_table(void)
{
    struct rlimit limit;
    AUTO_CLOSE int any = open("/", O_PATH | O_CLOEXEC);
    if (any < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    int last = fcntl(any, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, FORESEEN_DESCRIPTORS) - 1);
    close_descriptor_at(&last);
}

void perf_machine_raise_limits(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_MEMLOCK};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0) {
            limit.rlim_cur = limit.rlim_max;
            setrlimit(resources[i], &limit);
        }
    }
    widen_descriptor_table();
}

uint64_t perf_machine_ring_budget(size_t cpus)
{
    struct rlimit limit;
    if (permissions_has_capability(CAP_IPC_LOCK) || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
        limit.rlim_cur > INT64_MAX)
        return UINT64_MAX;
    int64_t kib_a_cpu;
    if (!file_read_number("/proc/sys/kernel/perf_event_mlock_kb", &kib_a_cpu))
        kib_a_cpu = USUAL_MLOCK_KIB;
    return (uint64_t)kib_a_cpu * KIB * cpus + limit.rlim_cur;
}

int64_t perf_machine_clock_offset(void)
{
    CLEANUP(buffer_free) struct buffer offsets = {0};
    error_free(file_read("/proc/self/timens_offsets", KIB, &offsets));
    const char *numbers = text_after(buffer_text(&offsets), "monotonic");
    if (!numbers)
        return 0;
    char *rest;
    int64_t seconds = strtoll(numbers, &rest, 10);
    return seconds * (int64_t)SECOND + strtoll(rest, NULL, 10);
}

uint64_t perf_machine_tick(void)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return resolution.tv_nsec;
}
