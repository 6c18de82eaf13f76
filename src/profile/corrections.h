/*
 * The CORRECTION records of a segment, and where they put a sample. Each answer comes with the
 * samples for which it also holds, so that a stack is worked out once for all of them.
 * All zero is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/vector.h"
#include "trace/record.h"

/* One sample, by its place in the file and its time. */
struct moment {
    uint32_t index;
    uint64_t time;
};

/* The samples from now up to index `until`, whose time is from `earliest` to `latest`. */
struct validity {
    uint64_t earliest;
    uint64_t latest;
    uint32_t until;
};

#define ALWAYS_VALID ((struct validity){0, UINT64_MAX, UINT32_MAX})

static inline bool validity_covers(const struct validity *validity, struct moment moment)
{
    return moment.index < validity->until && moment.time >= validity->earliest &&
           moment.time <= validity->latest;
}

static inline bool validity_is_lasting(const struct validity *validity)
{
    return validity->until == UINT32_MAX && !validity->earliest && validity->latest == UINT64_MAX;
}

static inline void validity_narrow(struct validity *validity, struct validity other)
{
    validity->earliest = MAX(validity->earliest, other.earliest);
    validity->latest = MIN(validity->latest, other.latest);
    validity->until = MIN(validity->until, other.until);
}

struct corrections {
    VECTOR(struct correction) all;
    VECTOR(struct corrected_location) locations;
    struct map by_location;
};

void corrections_add(struct corrections *corrections, const struct correction_record *record,
                     uint32_t samples_before);

/* Between the last addition and the first question. */
void corrections_prepare(struct corrections *corrections);

/* The location that the sample really was at. Ask in the order of the file. Narrows `validity`. */
uint64_t corrections_apply(struct corrections *corrections, uint64_t location, struct moment moment,
                           struct validity *validity);

/* Leaves it empty and usable. */
void corrections_free(struct corrections *corrections);
