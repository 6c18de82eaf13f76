#include "unwind/outer_history.h"

#include "base/clock.h"

/* A change since a read that is this many times older than the sample probably came before it. */
#define REMOTE_FACTOR 100

/*
 * Frames that differ at one read in five also change and change back unseen. Each read has a
 * sixteenth of the average.
 */
#define ALWAYS_CHANGING 65536
#define RESTLESS (ALWAYS_CHANGING / 5)
#define AVERAGED_READS 16

/* Reads can fall in step with the changes for a while, and then see none. */
#define DISTRUST_PERIOD SECOND

#define OUTLASTING_FACTOR 4

static bool agrees(const struct outer_history *history, const struct frame *frames, size_t count)
{
    for (size_t depth = 0; depth < MIN(count, history->addresses.count); depth++) {
        if (history->addresses.items[depth] != frames[count - 1 - depth].address)
            return false;
    }
    return true;
}

bool outer_history_confirms(struct outer_history *history, const struct frame *frames, size_t count,
                            uint64_t sample_time, uint64_t read_time)
{
    bool changed = !agrees(history, frames, count);
    if (changed)
        history->addresses.count = 0;
    for (size_t depth = history->addresses.count; depth < count; depth++)
        vector_push(&history->addresses, frames[count - 1 - depth].address);

    bool is_first_since_sample = history->read_time <= sample_time;
    bool is_remote = is_first_since_sample &&
                     (sample_time - history->read_time) / REMOTE_FACTOR > read_time - sample_time;
    if (is_first_since_sample || changed)
        history->restlessness -= history->restlessness / AVERAGED_READS;
    if (changed && !is_remote) {
        history->restlessness += ALWAYS_CHANGING / AVERAGED_READS;
        history->distrusted_until =
            MAX(history->distrusted_until,
                read_time + (history->restlessness >= RESTLESS ? DISTRUST_PERIOD : 0));
    }
    if (!history->read_time || changed)
        history->steady_since = read_time;
    history->read_time = read_time;
    return history->distrusted_until <= sample_time;
}

bool outer_history_outlasts(const struct outer_history *history, uint64_t sample_time)
{
    return (history->read_time - history->steady_since) / OUTLASTING_FACTOR >
           history->read_time - sample_time;
}

void outer_history_free(struct outer_history *history)
{
    vector_free(&history->addresses);
}
