#include "trace_roots.h"

#include "common/pair_map.h"

#define RANGES_MOST (1 << 16)
#define INDEX_SIZE (2 * RANGES_MOST)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Most ranges are a class's few static fields, so their start is near. */
#define WORDS_TO_LOOK_BACK 64

bool root_ranges_init(struct root_ranges *roots)
{
    roots->ranges = pages_new(RANGES_MOST * sizeof *roots->ranges);
    roots->index = pages_new((size_t)INDEX_SIZE * sizeof *roots->index);
    return roots->ranges && roots->index;
}

/* The index's entry for this start, or else the free one where it belongs. */
static _Atomic uint32_t *seek(struct root_ranges *roots, uintptr_t start, struct root_range **range)
{
    for (size_t i = start * GOLDEN_RATIO >> 32;; i++) {
        _Atomic uint32_t *entry = &roots->index[i % (size_t)INDEX_SIZE];
        uint32_t number = atomic_load(entry);
        *range = number ? &roots->ranges[number - 1] : NULL;
        if (!number || (*range)->start == start)
            return entry;
    }
}

static struct root_range *range_at(struct root_ranges *roots, uintptr_t start)
{
    struct root_range *range;
    seek(roots, start, &range);
    return range;
}

static struct root_range *range_new(struct root_ranges *roots, uintptr_t start)
{
    uint32_t count = atomic_load(&roots->count);
    do {
        if (count == RANGES_MOST)
            return NULL;
    } while (!atomic_compare_exchange_weak(&roots->count, &count, count + 1));
    roots->ranges[count].start = start;
    struct root_range *range = NULL;
    while (!range) {
        _Atomic uint32_t *entry = seek(roots, start, &range);
        atomic_compare_exchange_strong(entry, &(uint32_t){0}, count + 1);
    }
    return range;
}

void root_ranges_add(struct root_ranges *roots, uintptr_t start, uintptr_t size,
                     MonoGCRootSource source, const void *key)
{
    struct root_range *range = range_at(roots, start);
    if (!range)
        range = range_new(roots, start);
    if (!range)
        return;
    range->source = source;
    range->key = key;
    atomic_store(&range->size, size);
}

void root_ranges_remove(struct root_ranges *roots, uintptr_t start)
{
    struct root_range *range = range_at(roots, start);
    if (range)
        atomic_store(&range->size, 0);
}

static bool holds(const struct root_range *range, uintptr_t address)
{
    return range && address - range->start < range->size;
}

const struct root_range *root_ranges_find(struct root_ranges *roots, uintptr_t address)
{
    const struct root_range *range = roots->last_found;
    for (size_t i = 0; i < WORDS_TO_LOOK_BACK && !holds(range, address); i++)
        range = range_at(roots, address - i * sizeof(void *));
    for (size_t i = 0; i < roots->count && !holds(range, address); i++)
        range = &roots->ranges[i];
    roots->last_found = holds(range, address) ? range : NULL;
    return roots->last_found;
}

const char *root_range_name(const struct root_range *range)
{
    switch (range ? range->source : MONO_ROOT_SOURCE_EXTERNAL) {
    case MONO_ROOT_SOURCE_STACK:
    case MONO_ROOT_SOURCE_HANDLE:
        return "[stack]";
    case MONO_ROOT_SOURCE_FINALIZER_QUEUE:
        return "[finalizer queue]";
    case MONO_ROOT_SOURCE_THREAD_STATIC:
        return "[thread-static fields]";
    case MONO_ROOT_SOURCE_CONTEXT_STATIC:
        return "[context-static fields]";
    case MONO_ROOT_SOURCE_GC_HANDLE:
        return "[GC handles]";
    case MONO_ROOT_SOURCE_EPHEMERON:
        return "[weak tables]";
    case MONO_ROOT_SOURCE_EXTERNAL:
        return "[other roots]";
    default:
        return "[runtime]";
    }
}
