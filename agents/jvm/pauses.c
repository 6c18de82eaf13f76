#include "pauses.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "runtime/hotspot/collector_kind.h"
#include "session.h"

#define NO_CAUSE "No GC"

void pauses_begin(struct session *session)
{
    static const jvmtiCapabilities wanted = {.can_generate_garbage_collection_events = 1};
    session->pauses.counters = vm_counters_locate(session->jvmti);
    if (session_add_capabilities(session, &wanted) &&
        session_listen(session, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH) &&
        session_listen(session, JVMTI_EVENT_GARBAGE_COLLECTION_START))
        sender_coverage(&session->sender, ACTIVITY_GC, 0, "every pause, from the agent");
}

static struct collector find_collector(struct vm_counters counters, size_t index)
{
    struct collector found = {
        .count = vm_counters_find(counters, "sun.gc.collector.%zu.invocations", index),
        .time = vm_counters_find(counters, "sun.gc.collector.%zu.time", index),
        .entry_time = vm_counters_find(counters, "sun.gc.collector.%zu.lastEntryTime", index),
    };
    if (found.count && found.time && found.entry_time)
        found.name = vm_counters_find(counters, "sun.gc.collector.%zu.name", index);
    return found;
}

/* The JVM makes its counters after it has loaded its agents. */
static void find_counters(struct pauses *pauses)
{
    struct vm_counters counters = pauses->counters;
    pauses->has_looked = true;
    pauses->frequency = vm_counters_find(counters, "sun.os.hrt.frequency");
    if (!pauses->frequency || *pauses->frequency <= 0)
        return;
    pauses->cause = vm_counters_find(counters, "sun.gc.cause");
    pauses->last_cause = vm_counters_find(counters, "sun.gc.lastCause");
    for (size_t i = 0; i < PAUSES_COLLECTORS; i++)
        pauses->collectors[i] = find_collector(counters, i);
    for (size_t i = 0; i < COUNT_OF(pauses->used); i++) {
        pauses->used[i] = vm_counters_find(counters, "sun.gc.generation.%zu.space.%zu.used",
                                           i / PAUSES_SPACES, i % PAUSES_SPACES);
    }
    /* Serial and Parallel have no concurrent cycle; JDK 8's G1 has one, and no counter for it. */
    const char *young = pauses->collectors[COLLECTOR_YOUNG].name;
    pauses->counts_every_pause =
        pauses->collectors[COLLECTOR_CYCLE].name ||
        (young && (strcmp(young, "Copy") == 0 || strcmp(young, "PSScavenge") == 0));
}

void JNICALL pauses_on_start(jvmtiEnv *jvmti)
{
    struct session *session = session_of(jvmti);
    if (!session)
        return;
    struct pauses *pauses = &session->pauses;
    if (!pauses->has_looked)
        find_counters(pauses);
    for (size_t i = 0; i < PAUSES_COLLECTORS; i++) {
        struct collector *collector = &pauses->collectors[i];
        collector->count_before = collector->name ? *collector->count : 0;
        collector->time_before = collector->name ? *collector->time : 0;
    }
    pauses->start = sender_now();
}

static const char *cause_of(const struct pauses *pauses)
{
    bool is_current = pauses->cause && strcmp(pauses->cause, NO_CAUSE) != 0;
    return is_current ? pauses->cause : pauses->last_cause;
}

static uint64_t heap_used(const struct pauses *pauses)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(pauses->used); i++)
        bytes += pauses->used[i] ? *pauses->used[i] : 0;
    return bytes;
}

/* Which collectors ran, in their order. Returns how many. */
static size_t list_runs(const struct pauses *pauses, size_t runs[PAUSES_COLLECTORS])
{
    size_t count = 0;
    for (size_t i = 0; i < PAUSES_COLLECTORS; i++) {
        const struct collector *collector = &pauses->collectors[i];
        if (!collector->name || *collector->count <= collector->count_before)
            continue;
        size_t at = count++;
        for (; at && *pauses->collectors[runs[at - 1]].entry_time > *collector->entry_time; at--)
            runs[at] = runs[at - 1];
        runs[at] = i;
    }
    return count;
}

/* One stop of the world may hold several collections, as when a young one frees too little. */
void JNICALL pauses_on_finish(jvmtiEnv *jvmti)
{
    struct session *session = session_of(jvmti);
    if (!session || !session->pauses.start)
        return;
    struct pauses *pauses = &session->pauses;
    uint64_t end = sender_now();
    struct sender_activity pause = {.kind = ACTIVITY_GC,
                                    .start = pauses->start,
                                    .duration = end - pauses->start,
                                    .name = "pause",
                                    .bytes = heap_used(pauses)};
    size_t runs[PAUSES_COLLECTORS];
    size_t run_count = list_runs(pauses, runs);
    if (!run_count && !pauses->counts_every_pause) {
        sender_activity(&session->sender, &pause, SENDER_HURRIED);
        pauses->had_major = true;
    }
    for (size_t i = 0; i < run_count; i++) {
        const struct collector *collector = &pauses->collectors[runs[i]];
        double seconds =
            (double)(*collector->time - collector->time_before) / (double)*pauses->frequency;
        pause.duration = end - pause.start;
        if (i + 1 < run_count)
            pause.duration = MIN(pause.duration, (uint64_t)(seconds * SECOND));
        pause.count = *collector->count - collector->count_before;
        struct collector_kind kind = collector_kind_of(runs[i], collector->name);
        pause.name = kind.name;
        pause.detail = kind.has_causes ? cause_of(pauses) : NULL;
        sender_activity(&session->sender, &pause, SENDER_HURRIED);
        pause.start += pause.duration;
        if (runs[i] != COLLECTOR_YOUNG)
            pauses->had_major = true;
    }
}
