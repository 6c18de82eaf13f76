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
    /* Not through the cache: this must be younger than all that was read before. */
    if (heap &&
        memory_read(jvm->remote.memory, heap + layout->total_collections.offset, &collections,
                    layout->total_collections.width) &&
        collections != jvm->turnover.collections) {
        jvm->turnover.collections = collections;
        jvm->turnover.collection_time = clock_now();
        jvm->host->process->epoch++;
    }
}

void turnover_note_reuse(struct jvm *jvm)
{
    jvm->turnover.reuse_time = clock_now();
    jvm->host->process->epoch++;
}

bool turnover_doubts(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen, bool is_code)
{
    const struct turnover *turnover = &jvm->turnover;
    if (first_seen <= sample_time || !turnover->reuse_time ||
        turnover->reuse_time + REUSE_PERIOD < sample_time)
        return false;
    turnover_poll(jvm);
    return turnover->collection_time > sample_time ||
           (is_code && jvm->layout.version < FIRST_VERSION_WITHOUT_SWEEPER &&
            first_seen - sample_time > QUICKEST_SWEEP);
}

bool turnover_spares_code(const struct jvm *jvm, uint64_t time)
{
    return jvm->layout.version >= FIRST_VERSION_WITHOUT_SWEEPER &&
           time > jvm->turnover.collection_time;
}
