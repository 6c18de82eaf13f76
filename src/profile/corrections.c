#include "profile/corrections.h"

#define NONE UINT32_MAX

/*
 * Sorted by location, then by place in the file. `earlier` leads to the location's next correction
 * with an earlier time. `jump` leads further along those links (a skew-binary skip list), so the
 * first that reaches back to a given time is found in logarithmic steps.
 */
struct correction {
    struct correction_record record;
    uint32_t order; /* from 1 */
    uint32_t samples_before;
    uint32_t earlier;
    uint32_t jump;
    uint32_t depth; /* how many `earlier` links follow */
};

struct corrected_location {
    uint32_t first;
    uint32_t end;
    /* How far the last sample from here got: the next one need not follow a long chain again. */
    const struct correction *reached;
    struct validity reached_for;
};

void corrections_add(struct corrections *corrections, const struct correction_record *record,
                     uint32_t samples_before)
{
    struct correction correction = {
        .record = *record, .order = corrections->all.count + 1, .samples_before = samples_before};
    vector_push(&corrections->all, correction);
}

static int compare_corrections(const void *left, const void *right)
{
    const struct correction *a = left;
    const struct correction *b = right;
    int by_location = COMPARE(a->record.location, b->record.location);
    return by_location ? by_location : COMPARE(a->order, b->order);
}

static void link_to_earlier(struct correction *all, uint32_t at, uint32_t end)
{
    uint32_t next = at + 1 < end ? at + 1 : NONE;
    while (next != NONE && all[next].record.time >= all[at].record.time)
        next = all[next].earlier;
    all[at].earlier = next;
    if (next == NONE) {
        all[at].jump = at;
        return;
    }
    const struct correction *hop = &all[all[next].jump];
    bool equal_hops = all[next].depth - hop->depth == hop->depth - all[hop->jump].depth;
    all[at].jump = equal_hops ? hop->jump : next;
    all[at].depth = all[next].depth + 1;
}

void corrections_prepare(struct corrections *corrections)
{
    vector_sort(&corrections->all, compare_corrections);
    struct correction *all = corrections->all.items;
    for (uint32_t end = corrections->all.count; end > 0;) {
        uint64_t location = all[end - 1].record.location;
        uint32_t first = end;
        while (first > 0 && all[first - 1].record.location == location)
            link_to_earlier(all, --first, end);
        vector_push(&corrections->locations,
                    (struct corrected_location){.first = first, .end = end});
        map_put(&corrections->by_location, location, corrections->locations.count);
        end = first;
    }
}

static struct corrected_location *find_location(struct corrections *corrections, uint64_t location)
{
    uint64_t number = map_get(&corrections->by_location, location);
    return number ? &corrections->locations.items[number - 1] : NULL;
}

/* The first that comes after both the sample and the correction numbered `order`. */
static uint32_t first_after(const struct correction *all, const struct corrected_location *location,
                            uint32_t order, uint32_t sample)
{
    uint32_t low = location->first;
    for (uint32_t high = location->end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (all[middle].order > order && all[middle].samples_before > sample)
            high = middle;
        else
            low = middle + 1;
    }
    return low < location->end ? low : NONE;
}

static const struct correction *find_next(struct corrections *corrections, uint64_t id,
                                          uint32_t order, struct moment moment,
                                          struct validity *validity)
{
    const struct correction *all = corrections->all.items;
    const struct corrected_location *location = find_location(corrections, id);
    uint32_t at = location ? first_after(all, location, order, moment.index) : NONE;
    while (at != NONE && all[at].record.time > moment.time) {
        validity->latest = MIN(validity->latest, all[at].record.time - 1);
        bool may_jump = all[at].jump != at && all[all[at].jump].record.time > moment.time;
        at = may_jump ? all[at].jump : all[at].earlier;
    }
    if (at == NONE)
        return NULL;
    validity_narrow(validity,
                    (struct validity){all[at].record.time, UINT64_MAX, all[at].samples_before});
    return &all[at];
}

uint64_t corrections_apply(struct corrections *corrections, uint64_t location, struct moment moment,
                           struct validity *validity)
{
    struct corrected_location *origin = find_location(corrections, location);
    if (!origin)
        return location;
    if (!validity_covers(&origin->reached_for, moment)) {
        origin->reached = NULL;
        origin->reached_for = ALWAYS_VALID;
    }
    for (;;) {
        const struct correction *last = origin->reached;
        uint64_t now_at = last ? last->record.replacement : location;
        struct validity so_far = origin->reached_for;
        const struct correction *next =
            find_next(corrections, now_at, last ? last->order : 0, moment, &so_far);
        if (!next) {
            validity_narrow(validity, so_far);
            return now_at;
        }
        origin->reached = next;
        origin->reached_for = so_far;
    }
}

void corrections_free(struct corrections *corrections)
{
    vector_free(&corrections->all);
    vector_free(&corrections->locations);
    map_free(&corrections->by_location);
}
