#include "store/pauses.h"

#include <string.h>

#include "base/alloc.h"

void pauses_begin(struct pauses *pauses, uint64_t time)
{
    /* The oldest two become one, and what lay between them is given up. */
    if (pauses->count == PAUSE_LIMIT) {
        pauses->items[1].start = pauses->items[0].start;
        memmove(pauses->items, pauses->items + 1, --pauses->count * sizeof *pauses->items);
    }
    pauses->items[pauses->count++] = (struct pause){time, UINT64_MAX};
}

void pauses_end(struct pauses *pauses, uint64_t time)
{
    pauses->items[pauses->count - 1].end = time;
}

void pauses_cover_past(struct pauses *pauses, uint64_t time)
{
    uint64_t last_end = pauses->count ? pauses->items[pauses->count - 1].end : 0;
    pauses->items[0] = (struct pause){0, MAX(time, last_end)};
    pauses->count = 1;
}

/* The first that ends after `time`, or NULL. */
static const struct pause *find_next(const struct pauses *pauses, uint64_t time)
{
    size_t at = pauses->count;
    while (at && pauses->items[at - 1].end > time)
        at--;
    return at < pauses->count ? &pauses->items[at] : NULL;
}

bool pauses_contain(const struct pauses *pauses, uint64_t time)
{
    const struct pause *pause = find_next(pauses, time);
    return pause && pause->start <= time;
}

/* `time` is after the first of them. */
static struct sample_run take_before(struct sample_run *rest, uint64_t time)
{
    struct sample_run taken = *rest;
    if (rest->period)
        taken.count = MIN(rest->count, (time - rest->time - 1) / rest->period + 1);
    rest->time += taken.count * rest->period;
    rest->count -= taken.count;
    return taken;
}

bool pauses_next_part(const struct pauses *pauses, struct sample_run *rest, struct sample_run *part)
{
    while (rest->count) {
        const struct pause *pause = find_next(pauses, rest->time);
        if (!pause || rest->time < pause->start) {
            *part = take_before(rest, pause ? pause->start : UINT64_MAX);
            return true;
        }
        take_before(rest, pause->end);
    }
    return false;
}
