#include "record/doze.h"

#include "base/clock.h"
#include "record/recording.h"
#include "record/subject_runtimes.h"
#include "sampler/event.h"

#define LEAST_STILLNESS SECOND
/* To watch a thread costs about as much as to stay awake for this long. */
#define STILLNESS_PER_THREAD (100 * MILLISECOND)
/* Each takes two pages of the user's locked memory. */
#define MOST_THREADS 256
/* A thread that was running when the bell was set does not ring it, but shows by the next tick. */
#define SETTLING_TIME (50 * MILLISECOND)

/* The other samplers keep their own time. */
static bool is_possible(const struct recording *recording)
{
    return !sampler_info(recording->sampler)->captures &&
           !event_is_wall(recording->options->event) &&
           recording->tracker.threads.count <= MOST_THREADS;
}

static uint64_t add_up_cpu(const struct tracker *tracker)
{
    uint64_t sum = 0;
    map_each (entry, &tracker->subjects)
        sum += subject_cpu_time(entry->pointer);
    return sum;
}

static void set_bell(struct doze *doze, const struct tracker *tracker)
{
    VECTOR(pid_t) threads = {0};
    map_each (entry, &tracker->threads)
        vector_push(&threads, (pid_t)entry->key);
    perf_bell_set(&doze->bell, threads.items, threads.count);
    vector_free(&threads);
    doze->set_time = clock_now();
}

static bool has_work_left(const struct recording *recording)
{
    map_each (entry, &recording->tracker.subjects) {
        if (subject_needs_polls(entry->pointer))
            return true;
    }
    return batch_size(recording->journal.catalog.batch) || recording->inbox.snapshots_awaited ||
           recording->wishes.clients.count || recording->tracker.exits.count;
}

static void wake(struct doze *doze, uint64_t round)
{
    perf_bell_clear(&doze->bell);
    doze->still_since = round;
    doze->is_asleep = false;
}

void doze_end_round(struct recording *recording, uint64_t round)
{
    struct doze *doze = &recording->doze;
    const struct tracker *tracker = &recording->tracker;
    if (recording->last_news_time == round || !is_possible(recording)) {
        wake(doze, round);
        return;
    }
    uint64_t cpu = add_up_cpu(tracker);
    if (cpu != doze->cpu_seen || perf_bell_has_rung(&doze->bell))
        wake(doze, round);
    doze->cpu_seen = cpu;
    uint64_t stillness = LEAST_STILLNESS + tracker->threads.count * STILLNESS_PER_THREAD;
    if (doze->set_time <= doze->still_since && round >= doze->still_since + stillness)
        set_bell(doze, tracker);
    doze->is_asleep =
        doze->bell.is_set && round >= doze->set_time + SETTLING_TIME && !has_work_left(recording);
}

int doze_descriptor(const struct doze *doze)
{
    return doze->bell.is_set ? doze->bell.descriptor : -1;
}

void doze_free(struct doze *doze)
{
    perf_bell_clear(&doze->bell);
}
