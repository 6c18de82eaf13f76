#include "binary/spans.h"

#include <string.h>

#include "base/alloc.h"
#include "base/search.h"

#define DIGIT_VALUES 256
#define KEY_DIGITS (sizeof(uint32_t) + sizeof(uint64_t))

void spans_add(struct spans *spans, uint64_t start, uint64_t size, uint32_t value)
{
    if (size <= UINT32_MAX && size <= UINT64_MAX - start)
        vector_push(&spans->all, (struct span){start, (uint32_t)size, value});
}

static uint8_t key_digit(const struct span *span, size_t place)
{
    if (place < sizeof span->size)
        return ~span->size >> 8 * place;
    return span->start >> 8 * (place - sizeof span->size);
}

/* A radix sort: stable, and several times as fast as qsort on a large symbol table. */
static void sort_by_key(struct span *items, size_t count)
{
    struct span varying = {.size = UINT32_MAX};
    for (size_t i = 0; i < count; i++) {
        varying.start |= items[i].start ^ items[0].start;
        varying.size &= ~(items[i].size ^ items[0].size);
    }
    AUTO_FREE struct span *spare = allocate(count * sizeof *spare);
    struct span *from = items;
    struct span *to = spare;
    for (size_t place = 0; place < KEY_DIGITS; place++) {
        if (key_digit(&varying, place) == 0)
            continue;
        size_t next[DIGIT_VALUES + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[key_digit(&from[i], place) + 1]++;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[key_digit(&from[i], place)]++] = from[i];
        struct span *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

static uint64_t span_end(const struct span *span)
{
    return span->start + span->size;
}

void spans_sort(struct spans *spans)
{
    struct span *items = spans->all.items;
    size_t count = spans->all.count;
    if (count == 0)
        return;
    sort_by_key(items, count);
    spans->outer = reallocate(spans->outer, count, sizeof *spans->outer);
    for (size_t i = 0; i < count; i++) {
        size_t outer = i;
        while (outer && span_end(&items[outer - 1]) <= span_end(&items[i]))
            outer = spans->outer[outer - 1];
        spans->outer[i] = outer;
    }
}

size_t spans_count_up_to(const struct spans *spans, uint64_t address)
{
    return search_count_up_to(spans->all.items, spans->all.count, start, address);
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
    for (size_t at = spans_count_up_to(spans, address); at; at = spans->outer[at - 1])
        if (address < span_end(&spans->all.items[at - 1]))
            return &spans->all.items[at - 1];
    return NULL;
}

void spans_free(struct spans *spans)
{
    vector_free(&spans->all);
    free(spans->outer);
    spans->outer = NULL;
}
