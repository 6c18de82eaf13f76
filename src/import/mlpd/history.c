#include "import/mlpd/history.h"

void history_add(struct history *history, struct history_entry entry)
{
    vector_push(&history->entries, entry);
}

static int compare_entries(const void *left, const void *right)
{
    const struct history_entry *a = left;
    const struct history_entry *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->time, b->time);
}

void history_sort(struct history *history)
{
    vector_sort(&history->entries, compare_entries);
}

/* How many entries are before the key and time, or at them too if `tie` is 1. */
static size_t count_before(const struct history *history, uint64_t key, uint64_t time, int tie)
{
    struct history_entry wanted = {.key = key, .time = time};
    size_t low = 0;
    for (size_t high = history->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_entries(&history->entries.items[middle], &wanted) < tie)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct history_place history_find(const struct history *history, uint64_t key, uint64_t time)
{
    const struct history_entry *entries = history->entries.items;
    size_t next = count_before(history, key, time, 1);
    struct history_place place = {.earlier = next - count_before(history, key, 0, 0)};
    if (place.earlier)
        place.before = &entries[next - 1];
    if (next < history->entries.count && entries[next].key == key)
        place.after = &entries[next];
    return place;
}

const struct history_entry *history_at(const struct history *history, uint64_t key, uint64_t time)
{
    struct history_place place = history_find(history, key, time);
    return place.before ? place.before : place.after;
}

uint64_t history_next_time(const struct history *history, uint64_t key, uint64_t time)
{
    const struct history_entry *next = history_find(history, key, time).after;
    return next ? next->time : UINT64_MAX;
}

void history_free(struct history *history)
{
    vector_free(&history->entries);
}
