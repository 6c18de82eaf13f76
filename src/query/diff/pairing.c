#include "query/diff/pairing.h"

#include <math.h>

#include "base/alloc.h"
#include "base/vector.h"

#define SEVERAL UINT32_MAX
/* With so many samples in one run, a function is not missing from another by chance. */
#define HOT_SAMPLES 8
#define MOST_ALIGNED_PAIRS 4000000
#define SAME_PLACE_BONUS 0.5
#define SAME_COLUMN_BONUS 0.25

void key_census_add(struct map *side, uint64_t key, uint32_t id)
{
    if (id)
        map_put(side, key, map_get(side, key) ? SEVERAL : id);
}

uint32_t key_census_partner(const struct key_census *census, uint64_t key)
{
    uint32_t known = map_get(&census->known, key);
    return known == SEVERAL || map_get(&census->fresh, key) == SEVERAL ? 0 : known;
}

void key_census_free(struct key_census *census)
{
    map_free(&census->known);
    map_free(&census->fresh);
}

int position_compare(const struct position *a, const struct position *b)
{
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    return a->column != b->column ? COMPARE(a->column, b->column) : COMPARE(a->number, b->number);
}

static void pair(struct sibling *a, struct sibling *b)
{
    a->partner = b->id;
    b->partner = a->id;
}

static bool has_hot_single(struct siblings siblings)
{
    for (size_t i = 0; i < siblings.count; i++) {
        if (!siblings.items[i].partner && siblings.items[i].samples >= HOT_SAMPLES)
            return true;
    }
    return false;
}

bool siblings_pair_in_place(struct siblings known, struct siblings fresh)
{
    for (size_t k = 0, f = 0; k < known.count && f < fresh.count;) {
        int order = position_compare(&known.items[k].position, &fresh.items[f].position);
        if (order == 0)
            pair(&known.items[k], &fresh.items[f]);
        k += order <= 0;
        f += order >= 0;
    }
    return has_hot_single(known) && has_hot_single(fresh);
}

/* The logarithm keeps one heavy pair from outweighing two true ones that traded their time. */
static float likeness(const struct sibling *a, const struct sibling *b)
{
    return (float)(log(2 + MIN(a->samples, b->samples)) +
                   (position_compare(&a->position, &b->position) ? 0 : SAME_PLACE_BONUS) +
                   (a->position.column == b->position.column ? SAME_COLUMN_BONUS : 0));
}

static void align(struct siblings known, struct siblings fresh)
{
    if (!known.count || !fresh.count || known.count * fresh.count > MOST_ALIGNED_PAIRS)
        return;
    size_t stride = fresh.count + 1;
    /* The best score of the first k known ones with the first f fresh ones. */
    AUTO_FREE float *best = allocate_zeroed((known.count + 1) * stride, sizeof *best);
    for (size_t k = 1; k <= known.count; k++) {
        known.items[k - 1].partner = 0;
        for (size_t f = 1; f <= fresh.count; f++) {
            fresh.items[f - 1].partner = 0;
            float *cell = &best[k * stride + f];
            float paired =
                *(cell - stride - 1) + likeness(&known.items[k - 1], &fresh.items[f - 1]);
            *cell = fmaxf(paired, fmaxf(*(cell - stride), *(cell - 1)));
        }
    }
    for (size_t k = known.count, f = fresh.count; k && f;) {
        const float *cell = &best[k * stride + f];
        if (*cell == *(cell - stride))
            k--;
        else if (*cell == *(cell - 1))
            f--;
        else
            pair(&known.items[--k], &fresh.items[--f]);
    }
}

/* Takes off those before the next pair, and that pair's member. */
static struct siblings take_gap(struct siblings *rest)
{
    struct siblings gap = {rest->items, 0};
    while (gap.count < rest->count && !gap.items[gap.count].partner)
        gap.count++;
    size_t taken = MIN(gap.count + 1, rest->count);
    *rest = (struct siblings){rest->items + taken, rest->count - taken};
    return gap;
}

void siblings_pair_in_order(struct siblings known, struct siblings fresh, bool have_moved)
{
    if (have_moved) {
        align(known, fresh);
        return;
    }
    while (known.count && fresh.count)
        align(take_gap(&known), take_gap(&fresh));
}
