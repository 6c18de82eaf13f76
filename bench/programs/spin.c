/*
 * Reads the clock in a loop, and prints as JSON how much time went missing between readings, and
 * how much CPU its parent, the profiler, used meanwhile. A lead-in keeps start-up out of both.
 */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    LEAD_IN_NS = 300 * 1000 * 1000,
    MEASURED_NS = 400 * 1000 * 1000,
    LEAST_GAP_NS = 500, /* far above one reading, and below any interrupt */
    DEPTH = 32,         /* so that there is a stack to copy and to walk */
    FRAME_SIZE = 256,
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Gives the sum of the gaps. */
static int64_t spin(int64_t duration)
{
    int64_t lost = 0, last = read_clock(CLOCK_MONOTONIC);
    for (int64_t end = last + duration; last < end;) {
        int64_t now = read_clock(CLOCK_MONOTONIC);
        if (now - last >= LEAST_GAP_NS)
            lost += now - last;
        last = now;
    }
    return lost;
}

static int measure(void)
{
    clockid_t parent;
    if (clock_getcpuclockid(getppid(), &parent) != 0)
        return 1;
    spin(LEAD_IN_NS);
    int64_t parent_before = read_clock(parent);
    int64_t lost = spin(MEASURED_NS);
    printf("{\"lost\": %" PRId64 ", \"parentCpu\": %" PRId64 ", \"measuredShare\": %f}\n", lost,
           read_clock(parent) - parent_before, (double)MEASURED_NS / (LEAD_IN_NS + MEASURED_NS));
    return 0;
}

static __attribute__((noinline)) int descend(int depth)
{
    char frame[FRAME_SIZE] = {0};
    int status = depth > 0 ? descend(depth - 1) : measure();
    __asm__ volatile("" : : "r"(frame) : "memory");
    return status;
}

int main(void)
{
    return descend(DEPTH);
}
