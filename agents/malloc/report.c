#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocator.h"
#include "sender_activity.h"
#include "sender_request.h"

#define METHOD_BYTES 80
#define KIBIBYTE 1024

/* In each period, every so many samples double the thinning. */
#define PERIOD_NS UINT64_C(100000000)
#define SAMPLES_BETWEEN_DOUBLINGS 128
#define DOUBLINGS_MOST 20

/* The counter is sent at this pace. A leap may be the last for long, so some are sent at once. */
#define COUNTER_PACE_NS UINT64_C(10000000)
#define LEAP_LEAST (INT64_C(256) << 10)
#define LEAP_DIVISOR 16
#define LEAPS_A_PERIOD 128

enum stage {
    STAGE_NEW,
    STAGE_STARTING,
    STAGE_RUNNING,
    STAGE_OVER,
};

/* The kernel clears it in a forked child. */
struct process_state {
    struct sampled sampled;
    _Atomic bool is_announced;
    _Atomic uint64_t period;
    _Atomic uint32_t samples; /* in this period */
    _Atomic uint32_t leaps;
    _Atomic uint64_t counter_time;
    _Atomic int64_t counter_value;
};

struct sampled *_Atomic report_sampled;
_Atomic uint64_t report_interval;

static struct {
    _Atomic enum stage stage;
    struct process_state *process;
    struct sender sender;
    /* Holds the recorder's name: setenv allocates, and the environment is not whole just then. */
    struct channel_anchor anchor;
} report;

static bool explain_blindness(void)
{
    if (allocator.sight == ALLOCATOR_IN_FRONT)
        sender_note(&report.sender, "malloc is not traced in a program that defines it itself",
                    "Link the allocator as a shared library.");
    if (allocator.sight == ALLOCATOR_SANITIZER)
        sender_note(&report.sender, "malloc is not traced in a program that has a sanitizer",
                    "Build it without the sanitizer.");
    return allocator.sight != ALLOCATOR_SEEN;
}

static bool start(void)
{
    const char *names = secure_getenv(CHANNEL_VARIABLE);
    struct trace_request request = trace_request_read(secure_getenv(ACTIVITY_VARIABLE));
    if (!names || !trace_request_has(&request, ACTIVITY_MALLOC))
        return false;
    memcpy(report.anchor.recorder, names, strnlen(names, sizeof report.anchor.recorder - 1));
    report.sender.anchor = &report.anchor;
    if (explain_blindness())
        return false;
    struct process_state *process = mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (process == MAP_FAILED)
        return false;
    if (madvise(process, sizeof *process, MADV_WIPEONFORK) != 0) {
        munmap(process, sizeof *process);
        return false;
    }
    /* For the first thread, libc opens a file, which is not safe within every call of malloc. */
    sender_event_find_stack();
    report.process = process;
    report_sampled = &process->sampled;
    report_interval = request.interval;
    return true;
}

static void check_sent(bool was_sent)
{
    if (!was_sent && !sender_is_heard(&report.sender))
        report.stage = STAGE_OVER;
}

static void announce(void)
{
    uint64_t unit = report_interval % KIBIBYTE ? 1 : KIBIBYTE;
    char method[METHOD_BYTES];
    snprintf(method, sizeof method, "one sample in %" PRIu64 " %s, and fewer in a flood",
             report_interval / unit, unit == 1 ? "B" : "KiB");
    check_sent(sender_coverage(&report.sender, ACTIVITY_MALLOC, COVERAGE_SAMPLED, method));
    if (!allocator.usable_size)
        sender_note(&report.sender,
                    "the bytes in use are not counted: the allocator has no malloc_usable_size",
                    "Go by the sampled blocks, or use an allocator that has it.");
}

/* NULL if nothing can be sent. */
static struct process_state *get_ready(void)
{
    enum stage stage = report.stage;
    /* The dynamic linker allocates before libc has its environment. */
    if (stage == STAGE_NEW && environ &&
        atomic_compare_exchange_strong(&report.stage, &stage, STAGE_STARTING))
        report.stage = stage = start() ? STAGE_RUNNING : STAGE_OVER;
    if (stage != STAGE_RUNNING)
        return NULL;
    if (!report.process->is_announced && !atomic_exchange(&report.process->is_announced, true))
        announce();
    return report.process;
}

static void follow_period(struct process_state *process, uint64_t now)
{
    if (process->period == now / PERIOD_NS)
        return;
    process->period = now / PERIOD_NS;
    process->samples = 0;
    process->leaps = 0;
}

static bool is_counter_due(struct process_state *process, int64_t bytes, uint64_t now)
{
    follow_period(process, now);
    if (now >= process->counter_time + COUNTER_PACE_NS)
        return true;
    int64_t last = process->counter_value;
    return llabs(bytes - last) > LEAP_LEAST + last / LEAP_DIVISOR &&
           process->leaps < LEAPS_A_PERIOD && ++process->leaps;
}

void report_in_use(int64_t bytes, enum report_urgency urgency)
{
    struct process_state *process = get_ready();
    if (!process || !allocator.usable_size)
        return;
    /* One thread may have settled the end of a block before another has settled its start. */
    bytes = bytes < 0 ? 0 : bytes;
    uint64_t now = sender_now();
    if (urgency == REPORT_IF_DUE && !is_counter_due(process, bytes, now))
        return;
    process->counter_time = now;
    process->counter_value = bytes;
    check_sent(sender_counter(&report.sender, "malloc in use", "bytes", bytes));
}

uint64_t report_thinning(void)
{
    struct process_state *process = get_ready();
    if (!process)
        return 0;
    follow_period(process, sender_now());
    uint32_t doublings = process->samples / SAMPLES_BETWEEN_DOUBLINGS;
    return UINT64_C(1) << (doublings < DOUBLINGS_MOST ? doublings : DOUBLINGS_MOST);
}

void report_birth(const struct report_block *block)
{
    struct process_state *process = report.process;
    process->samples++;
    /* The address may still be there, if the allocator has a way to free that we do not see. */
    if (sampled_remove(&process->sampled, block->address))
        report_death(block->address);
    if (!sampled_add(&process->sampled, block->address)) {
        sender_note(&report.sender, "some samples of malloc are missing: too many blocks are live",
                    "Sample less often, as with --trace malloc=4M.");
        return;
    }
    struct channel_stack registers;
    sender_registers_take(&registers, block->caller);
    struct sender_activity activity = {.kind = ACTIVITY_MALLOC,
                                       .count = block->count,
                                       .bytes = block->bytes,
                                       .address = (uintptr_t)block->address,
                                       .name = block->function,
                                       .registers = &registers};
    bool was_sent = sender_activity(&report.sender, &activity, SENDER_PATIENT);
    if (!was_sent)
        sampled_remove(&process->sampled, block->address);
    check_sent(was_sent);
}

void report_death(const void *block)
{
    /* It is patient, since a lost one would show as a leak. */
    struct sender_activity activity = {.kind = ACTIVITY_FREE, .address = (uintptr_t)block};
    check_sent(sender_activity(&report.sender, &activity, SENDER_PATIENT));
}

bool report_is_over(void)
{
    return report.stage == STAGE_OVER;
}
