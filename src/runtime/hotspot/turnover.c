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

/* It takes longer than this to unload a class, load another in its place, and compile that. */
#define QUICKEST_RELOAD MILLISECOND

/* We learn late that code is gone, so the sweeper is quicker than we see it be. */
#define SWEEP_MARGIN 8

const struct problem problem_turnover = {
    PROBLEM_UNNAMED,
    "the JVM was unloading code or classes, and may have reused this address before we read it",
    "Leave the recorder an idle processor, or give the JVM a larger -XX:ReservedCodeCacheSize.",
};

const struct problem problem_replaced_code = {
    PROBLEM_TRUNCATED,
    "the JVM had freed or replaced a frame's code before we read it",
    "Leave the recorder an idle processor, or give the JVM a larger -XX:ReservedCodeCacheSize.",
};

void turnover_poll(struct jvm *jvm)
{
    const struct layout *layout = &jvm->layout;
    uint64_t heap = jvm_read(jvm, 0, layout->collected_heap);
    uint64_t collections = 0;
    jvm->turnover.poll_time = clock_now();
    /* Not through the cache: this must be younger than all that was read before. */
    if (heap &&
        memory_read(jvm->remote.memory, heap + layout->total_collections.offset, &collections,
                    layout->total_collections.width) &&
        collections != jvm->turnover.collections) {
        jvm->turnover.collections = collections;
        jvm->turnover.collection_time = clock_now();
        jvm->host->process->epoch++;
        remote_begin_round(&jvm->remote);
    }
}

void turnover_catch_up(struct jvm *jvm)
{
    if (clock_now() - jvm->turnover.poll_time > QUICKEST_RELOAD)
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

static bool is_recent(uint64_t time, uint64_t now)
{
    return time && time + REUSE_PERIOD >= now;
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

static bool was_collected_since(struct jvm *jvm, uint64_t time)
{
    if (jvm->turnover.collection_time <= time)
        turnover_poll(jvm);
    return jvm->turnover.collection_time > time;
}

bool turnover_doubts_method(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen)
{
    return first_seen > sample_time && is_recent(jvm->turnover.method_reuse_time, sample_time) &&
           was_collected_since(jvm, sample_time);
}

bool turnover_doubts_code(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen)
{
    const struct turnover *turnover = &jvm->turnover;
    if (first_seen <= sample_time || !is_recent(turnover->code_reuse_time, sample_time))
        return false;
    if (jvm->layout.version >= FIRST_VERSION_WITHOUT_SWEEPER)
        return was_collected_since(jvm, sample_time);
    return first_seen - sample_time > MAX(QUICKEST_SWEEP, turnover->quickest_end / SWEEP_MARGIN);
}

/*
 * A stale register or stack word can make a dead method pass for one in use, since freed memory
 * stays readable. So while the JVM is reusing that memory, nothing is trusted beyond its round.
 */
bool turnover_spares_method(const struct jvm *jvm, uint64_t time)
{
    const struct turnover *turnover = &jvm->turnover;
    return time > turnover->collection_time &&
           !is_recent(turnover->method_reuse_time, turnover->poll_time);
}

bool turnover_spares_code(const struct jvm *jvm, uint64_t time)
{
    return jvm->layout.version >= FIRST_VERSION_WITHOUT_SWEEPER &&
           turnover_spares_method(jvm, time);
}
