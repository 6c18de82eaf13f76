#include "runtime/hotspot/vm_watch.h"

#include "base/clock.h"
#include "runtime/hotspot/compile_watch.h"
#include "runtime/hotspot/gc_watch.h"

#define TOTALS_INTERVAL (250 * MILLISECOND)

/* Rounds come faster than this while stacks are deep. */
#define TASK_INTERVAL (4 * MILLISECOND)

struct vm_watch {
    struct jvm *jvm;
    bool has_begun;
    struct gc_watch gc;
    struct compile_watch *compilers; /* or NULL */
    uint64_t classes;
    uint64_t task_time;
    uint64_t totals_time;
};

struct vm_watch *vm_watch_new(struct jvm *jvm)
{
    struct vm_watch *watch = allocate_zeroed(1, sizeof *watch);
    watch->jvm = jvm;
    if (!jvm->counters.address)
        jvm->host->note(jvm->host,
                        "the JVM keeps no counters of its pauses, compile time and classes",
                        "Start it without -XX:-UsePerfData.");
    return watch;
}

static uint64_t read_classes(const struct perf_data *counters)
{
    return perf_data_number(counters, "java.cls.loadedClasses") +
           perf_data_number(counters, "java.cls.sharedLoadedClasses");
}

static void begin(struct vm_watch *watch)
{
    struct jvm *jvm = watch->jvm;
    struct runtime_host *host = jvm->host;
    const char *method = perf_data_method(&jvm->counters);
    watch->has_begun = true;
    watch->totals_time = jvm->turnover.poll_time;
    gc_watch_begin(&watch->gc, jvm);
    watch->compilers = compile_watch_new(jvm);
    watch->classes = host->plan ? 0 : read_classes(&jvm->counters);
    host->cover(host, ACTIVITY_COMPILE, COVERAGE_POLLED, method);
    host->cover(host, ACTIVITY_LOAD, COVERAGE_POLLED, method);
}

static void tell_totals(struct vm_watch *watch)
{
    struct jvm *jvm = watch->jvm;
    uint64_t classes = read_classes(&jvm->counters);
    uint64_t since = watch->totals_time;
    watch->totals_time = jvm->turnover.poll_time;
    if (classes > watch->classes) {
        jvm->host->tell(jvm->host,
                        &(struct runtime_activity){.record = {.time = watch->totals_time,
                                                              .kind = ACTIVITY_LOAD,
                                                              .detail = "class",
                                                              .count = classes - watch->classes}});
        watch->classes = classes;
    }
    if (watch->compilers)
        compile_watch_tell(watch->compilers, since);
}

void vm_watch_poll(struct vm_watch *watch, const struct threads *threads)
{
    uint64_t now = watch->jvm->turnover.poll_time;
    /* All counters are there once the JVM has said when its start-up ended. */
    if (!watch->has_begun && perf_data_number(&watch->jvm->counters, "sun.rt.createVmEndTime"))
        begin(watch);
    if (!watch->has_begun)
        return;
    gc_watch_poll(&watch->gc, watch->jvm);
    if (watch->compilers && now - watch->task_time >= TASK_INTERVAL) {
        watch->task_time = now;
        compile_watch_look(watch->compilers, threads);
    }
    if (now - watch->totals_time >= TOTALS_INTERVAL)
        tell_totals(watch);
}

void vm_watch_close(struct vm_watch *watch)
{
    if (watch->has_begun)
        tell_totals(watch);
    if (watch->compilers)
        compile_watch_free(watch->compilers);
    free(watch);
}
