#include "runtime/hotspot/gc_watch.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/agent_launch.h"
#include "runtime/hotspot/collector_kind.h"

#define NAME_BYTES 64
#define GENERATIONS 2
#define SPACES 3

/* The JVM itself brings most sizes up to date no more often. */
#define HEAP_INTERVAL (100 * MILLISECOND)

#define NO_CAUSE "No GC"

/* Its times are nanoseconds on the JVM's clock. */
struct collector {
    const char *kind;
    bool has_causes;
    struct collector_tally finished;
    uint64_t last_start;
    uint64_t last_end;
};

/* Spelt out, since they are looked up in every round. */
#define COUNTER(number, field) "sun.gc.collector." #number "." field
#define COUNTERS(number)                                              \
    {                                                                 \
        COUNTER(number, "name"), COUNTER(number, "lastEntryTime"),    \
            COUNTER(number, "lastExitTime"), COUNTER(number, "time"), \
            COUNTER(number, "invocations")                            \
    }

static const struct counter_names {
    const char *title, *last_start, *last_end, *duration, *started;
} counter_names[COLLECTOR_LIMIT] = {COUNTERS(0), COUNTERS(1), COUNTERS(2)};

static struct collector read_collector(const struct perf_data *counters, size_t number)
{
    const struct counter_names *names = &counter_names[number];
    const char *title = perf_data_text(counters, names->title);
    if (!*title)
        return (struct collector){0};
    struct collector_kind kind = collector_kind_of(number, title);
    struct collector collector = {.kind = kind.name, .has_causes = kind.has_causes};
    collector.last_start = perf_data_number(counters, names->last_start);
    collector.last_end = perf_data_number(counters, names->last_end);
    collector.finished.duration = perf_data_number(counters, names->duration);
    /* A pause is counted as it starts, and timed as it ends. */
    uint64_t started = perf_data_number(counters, names->started);
    collector.finished.count = started - (started && collector.last_start > collector.last_end);
    return collector;
}

static uint64_t read_used(const struct perf_data *counters, bool with_eden)
{
    uint64_t used = 0;
    for (unsigned space = !with_eden; space < GENERATIONS * SPACES; space++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "sun.gc.generation.%u.space.%u.used", space / SPACES,
                 space % SPACES);
        used += perf_data_number(counters, name);
    }
    return used;
}

void gc_watch_begin(struct gc_watch *watch, struct jvm *jvm)
{
    struct runtime_host *host = jvm->host;
    const struct perf_data *counters = &jvm->counters;
    uint64_t age = clock_read(CLOCK_REALTIME) -
                   perf_data_number(counters, "sun.rt.createVmBeginTime") * MILLISECOND;
    uint64_t now = clock_now();
    *watch = (struct gc_watch){.origin = age < now ? now - age : now};
    if (!host->plan)
        watch->look_time = jvm->turnover.poll_time;
    for (size_t i = 0; !host->plan && i < COLLECTOR_LIMIT; i++)
        watch->told[i] = read_collector(counters, i).finished;
    /* The agent then tells of every pause. */
    if (agent_is_expected(jvm))
        return;
    if (text_starts_with(perf_data_text(counters, "sun.gc.collector.0.name"), "Shenandoah")) {
        host->note(host,
                   "Shenandoah's counters mix pauses with concurrent work, so no pause is shown",
                   "Add --trace exception: the agent that it loads sees every pause.");
        return;
    }
    watch->tells_pauses = true;
    host->cover(host, ACTIVITY_GC, COVERAGE_POLLED, perf_data_method(counters));
}

/* Only the last pause has its own times, and only the last of all collectors its cause. */
static void tell_pauses(struct gc_watch *watch, struct jvm *jvm, const struct collector *collector,
                        struct collector_tally news, bool is_latest)
{
    const struct perf_data *counters = &jvm->counters;
    struct runtime_activity rest = {.record = {.kind = ACTIVITY_GC, .name = collector->kind}};
    struct runtime_activity last = rest;
    uint64_t start = MAX(watch->origin, watch->look_time);
    bool has_last = collector->last_end >= collector->last_start;
    uint64_t duration = MIN(collector->last_end - collector->last_start, news.duration);
    last.record.count = has_last;
    last.record.duration = !has_last ? 0 : news.count == 1 ? news.duration : duration;
    last.record.time = watch->origin + collector->last_start;
    if (is_latest && collector->has_causes &&
        strcmp(perf_data_text(counters, "sun.gc.cause"), NO_CAUSE) == 0) {
        const char *cause = perf_data_text(counters, "sun.gc.lastCause");
        last.record.detail = strcmp(cause, NO_CAUSE) == 0 ? NULL : cause;
        /* The pause emptied eden, so what is there now came later. */
        last.record.bytes = read_used(counters, false);
    }
    rest.record.count = news.count - last.record.count;
    rest.record.duration = news.duration - last.record.duration;
    rest.record.time = MIN(start, last.record.time - MIN(rest.record.duration, last.record.time));
    if (rest.record.count)
        jvm->host->tell(jvm->host, &rest);
    if (last.record.count)
        jvm->host->tell(jvm->host, &last);
}

static void count_bytes(struct jvm *jvm, const char *name, uint64_t *told, uint64_t bytes)
{
    if (*told != bytes)
        jvm->host->count(jvm->host, &(struct counter_record){.time = jvm->turnover.poll_time,
                                                             .name = name,
                                                             .unit = "bytes",
                                                             .value = bytes});
    *told = bytes;
}

static void count_heap(struct gc_watch *watch, struct jvm *jvm)
{
    const struct perf_data *counters = &jvm->counters;
    watch->heap_time = jvm->turnover.poll_time;
    count_bytes(jvm, "heap used", &watch->heap_used, read_used(counters, true));
    count_bytes(jvm, "heap size", &watch->heap_size,
                perf_data_number(counters, "sun.gc.generation.0.capacity") +
                    perf_data_number(counters, "sun.gc.generation.1.capacity"));
}

void gc_watch_poll(struct gc_watch *watch, struct jvm *jvm)
{
    struct collector collectors[COLLECTOR_LIMIT];
    uint64_t latest = 0;
    for (size_t i = 0; i < COLLECTOR_LIMIT; i++) {
        collectors[i] = read_collector(&jvm->counters, i);
        latest = MAX(latest, MAX(collectors[i].last_start, collectors[i].last_end));
    }
    uint64_t now = clock_now();
    if (latest < now)
        watch->origin = MIN(watch->origin, now - latest);
    bool has_paused = false;
    for (size_t i = 0; i < COLLECTOR_LIMIT; i++) {
        const struct collector *collector = &collectors[i];
        struct collector_tally *told = &watch->told[i];
        if (collector->finished.count <= told->count ||
            collector->finished.duration <= told->duration)
            continue;
        struct collector_tally news = {collector->finished.count - told->count,
                                       collector->finished.duration - told->duration};
        if (watch->tells_pauses)
            tell_pauses(watch, jvm, collector, news, collector->last_end == latest);
        *told = collector->finished;
        has_paused = true;
    }
    watch->look_time = jvm->turnover.poll_time;
    if (has_paused || watch->look_time - watch->heap_time >= HEAP_INTERVAL)
        count_heap(watch, jvm);
}
