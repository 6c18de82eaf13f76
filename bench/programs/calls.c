/*
 * Prints, as JSON, what each call of jitsight.h costs: the median of some batches, in nanoseconds.
 * The pauses between batches let a recorder empty the channel, so that nothing is dropped.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <jitsight.h>

enum {
    BATCHES = 101,
    CALLS = 2000,
    PAUSE_NS = 5 * 1000 * 1000
};

#define BATCH(name) static __attribute__((noinline, aligned(64))) void name(void)

static __attribute__((noinline)) void do_nothing(void)
{
    __asm__ volatile("");
}

BATCH(empty_calls)
{
    for (int call = 0; call < CALLS; call++)
        do_nothing();
}

BATCH(clock_readings)
{
    struct timespec now;
    for (int call = 0; call < CALLS; call++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

BATCH(labels)
{
    for (int call = 0; call < CALLS; call++) {
        JITSIGHT_SCOPE("inner", JITSIGHT_TIER_NONE);
    }
}

/* The value changes each time, or there would be nothing to tell. */
BATCH(tags)
{
    static const char *const values[] = {"GET /index.html", "GET /about.html"};
    for (int call = 0; call < CALLS; call++)
        jitsight_tag_set("request", values[call % 2]);
}

BATCH(markers)
{
    struct jitsight_marker marker = {
        .size = sizeof marker, .name = "request", .category = "http", .text = "GET /index.html"};
    for (int call = 0; call < CALLS; call++)
        jitsight_mark(&marker);
}

BATCH(counters)
{
    for (int call = 0; call < CALLS; call++)
        jitsight_counter_set("heap", "bytes", call);
}

static int compare_times(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void measure(const char *name, void (*batch)(void))
{
    uint64_t times[BATCHES];
    for (int at = 0; at < BATCHES; at++) {
        /* A spin, since a processor that has slept is slow for a while. */
        for (uint64_t end = jitsight_now() + PAUSE_NS; jitsight_now() < end;)
            continue;
        uint64_t start = jitsight_now();
        batch();
        times[at] = jitsight_now() - start;
    }
    qsort(times, BATCHES, sizeof *times, compare_times);
    uint64_t median = times[BATCHES / 2];
    printf("\"%s\": %.2f, ", name, (double)median / CALLS);
}

int main(void)
{
    JITSIGHT_SCOPE("outer", JITSIGHT_TIER_NONE);
    printf("{");
    measure("empty", empty_calls);
    measure("clock", clock_readings);
    measure("label", labels);
    measure("tag", tags);
    jitsight_tag_set("request", NULL);
    measure("marker", markers);
    measure("counter", counters);
    printf("\"calls\": %d, \"isRecording\": %d}\n", BATCHES * CALLS, jitsight_is_recording());
    return 0;
}
