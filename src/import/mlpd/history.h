/* What each key stood for, and from when. Add all, sort, and then ask. All zero is empty. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct history_entry {
    uint64_t key;
    uint64_t time;
    uint64_t value;
    uint64_t detail;
};

struct history {
    VECTOR(struct history_entry) entries;
};

/* A key's entries on both sides of a time. Either may be NULL. */
struct history_place {
    const struct history_entry *before; /* or at that time */
    const struct history_entry *after;
    size_t earlier; /* how many there are up to `before`, and with it */
};

void history_add(struct history *history, struct history_entry entry);
void history_sort(struct history *history);
struct history_place history_find(const struct history *history, uint64_t key, uint64_t time);

/* The entry in force, or the first if it is used before it is announced; or NULL. */
const struct history_entry *history_at(const struct history *history, uint64_t key, uint64_t time);

/* When the key's next entry comes, or UINT64_MAX. */
uint64_t history_next_time(const struct history *history, uint64_t key, uint64_t time);

void history_free(struct history *history);
