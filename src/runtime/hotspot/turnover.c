#include "runtime/hotspot/turnover.h"

#include "base/clock.h"

/* For this long after one reuse, we expect more. */
#define REUSE_PERIOD (2 * SECOND)

/*
 * Before JDK 20, a sweeper frees code without a collection. It must see all stacks twice without
 * the code, and a compiler must then fill the place, which takes longer than this.
 */
#define FIRST_VERSION_WITHOUT_SWEEPER 20
#define QUICKEST_SWEEP (10 * MILLISECOND)

/* It takes longer than this to unload a first class, load another in its place and compile it. */
#define QUICKEST_RELOAD MILLISECOND

/* We learn late that code is gone, so the sweeper is quicker than we see it be. */
#define SWEEP_MARGIN 8

const struct problem problem_turnover = {
    PROBLEM_UNNAMED,
    "the JVM was unloading code or classes, and may have reused this address before we read it",
    "Leave the recorder an idle processor, or give the JVM a larger -XX:ReservedCodeCacheSize.",
};

static const struct problem problem_replaced_code = {
    PROBLEM_TRUNCATED,
    "the JVM had freed or replaced a frame's code before we read it",
    "Leave the recorder an idle processor, or give the JVM a larger -XX:ReservedCodeCacheSize.",
};

enum step turnover_end_walk(struct walk *walk, uint64_t address)
{
    walk_add_unnamed(walk, address, &problem_turnover);
    return walk_fail(walk, &problem_replaced_code);
}

static bool is_recent(uint64_t time, uint64_t now)
{
    return time && time + REUSE_PERIOD >= now;
}

static bool update(uint64_t *known, uint64_t found)
{
    bool differs = *known != found;
    *known = found;
    return differs;
}

static bool poll_collections(struct jvm *jvm)
{
    const struct layout *layout = &jvm->layout;
    if (!jvm->turnover.heap)
        jvm->turnover.heap = jvm_read(jvm, 0, layout->collected_heap);
    uint64_t heap = jvm->turnover.heap;
    uint64_t collections = 0;
    /* Not through the cache: this must be younger than all that was read before. */
    return heap &&
           memory_read(jvm->remote.memory, heap + layout->total_collections.offset, &collections,
                       layout->total_collections.width) &&
           update(&jvm->turnover.collections, collections);
}

/* Its counters rise with each phase of a cycle. Without them, one may have begun at any time. */
static bool poll_shenandoah(struct jvm *jvm)
{
    static const char phases[] = "sun.gc.collector.1.invocations";
    const struct perf_data *counters = &jvm->counters;
    return !perf_data_has(counters, phases) ||
           update(&jvm->turnover.collections,
                  perf_data_number(counters, "sun.gc.collector.0.invocations") +
                      perf_data_number(counters, phases));
}

/* The JVM sets this flag for good once an agent, or JFR, has asked for the means. */
static bool may_redefine(struct jvm *jvm)
{
    struct vm_field flag = jvm->layout.may_hotswap;
    uint8_t is_set;
    return !flag.present || !memory_read(jvm->remote.memory, flag.offset, &is_set, 1) || is_set;
}

/* Classes from the shared archive are left out: their memory is never freed. */
void turnover_poll(struct jvm *jvm)
{
    static const char unloaded[] = "java.cls.unloadedClasses";
    struct turnover *turnover = &jvm->turnover;
    const struct perf_data *counters = &jvm->counters;
    turnover->poll_time = clock_now();
    bool collected = !turnover->is_shenandoah && poll_collections(jvm);
    bool is_counted =
        perf_data_refresh(&jvm->counters, jvm->remote.memory) && perf_data_has(counters, unloaded);
    collected |= turnover->is_shenandoah && poll_shenandoah(jvm);
    bool may_have_loaded =
        !is_counted ||
        update(&turnover->loads, perf_data_number(counters, "java.cls.loadedClasses"));
    if (collected)
        turnover->collection_time = clock_now();
    /* A class that ran at some time can only be unloaded by a collection that starts later. */
    if (is_counted ? update(&turnover->unloads, perf_data_number(counters, unloaded)) : collected) {
        turnover->unloads += !is_counted;
        turnover->unload_time = clock_now();
    }
    /* Redefinition frees methods too, which no counter tells. */
    bool has_freed =
        turnover->unloads || is_recent(turnover->method_reuse_time, turnover->poll_time);
    if (collected || (has_freed && may_have_loaded)) {
        turnover->era += has_freed || may_redefine(jvm);
        jvm->host->process->epoch++;
        remote_begin_round(&jvm->remote);
    }
}

void turnover_reach(struct jvm *jvm, uint64_t sample_time)
{
    if (sample_time <= jvm->turnover.poll_time)
        return;
    remote_begin_round(&jvm->remote);
    turnover_poll(jvm);
}

void turnover_catch_up(struct jvm *jvm)
{
    if (jvm->turnover.unloads || clock_now() - jvm->turnover.poll_time > QUICKEST_RELOAD)
        turnover_poll(jvm);
}

void turnover_note_method_reuse(struct jvm *jvm)
{
    jvm->turnover.method_reuse_time = clock_now();
    jvm->host->process->epoch++;
}

void turnover_note_code_reuse(struct jvm *jvm)
{
    jvm->turnover.code_reuse_time = clock_now();
    jvm->host->process->epoch++;
}

void turnover_note_code_end(struct jvm *jvm, uint64_t alive_at)
{
    struct turnover *turnover = &jvm->turnover;
    uint64_t now = clock_now();
    if (now - alive_at < turnover->quickest_end || !is_recent(turnover->quickest_end_time, now)) {
        turnover->quickest_end = now - alive_at;
        turnover->quickest_end_time = now;
    }
}

bool turnover_doubts_method(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen)
{
    const struct turnover *turnover = &jvm->turnover;
    if (first_seen <= sample_time)
        return false;
    if (turnover->poll_time < first_seen)
        turnover_poll(jvm);
    return turnover->unload_time > sample_time ||
           (turnover->collection_time > sample_time &&
            is_recent(turnover->method_reuse_time, sample_time));
}

bool turnover_doubts_code(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen)
{
    const struct turnover *turnover = &jvm->turnover;
    if (turnover_doubts_method(jvm, sample_time, first_seen))
        return true;
    if (first_seen <= sample_time || !is_recent(turnover->code_reuse_time, sample_time))
        return false;
    if (jvm->layout.version >= FIRST_VERSION_WITHOUT_SWEEPER)
        return turnover->collection_time > sample_time;
    return first_seen - sample_time > MAX(QUICKEST_SWEEP, turnover->quickest_end / SWEEP_MARGIN);
}

static bool is_calm_at(const struct turnover *turnover, uint64_t time)
{
    return !is_recent(turnover->unload_time, time) && !is_recent(turnover->code_reuse_time, time);
}

/* A stale stack word can make dead code pass for running, until its collection has freed it. */
bool turnover_spares_code(const struct jvm *jvm, uint64_t time)
{
    return jvm->layout.version >= FIRST_VERSION_WITHOUT_SWEEPER &&
           time > jvm->turnover.collection_time && is_calm_at(&jvm->turnover, time);
}

bool turnover_is_calm(const struct jvm *jvm)
{
    return is_calm_at(&jvm->turnover, jvm->turnover.poll_time);
}
