/*
 * The ranges of memory in which Mono's collector looks for roots, and what each is. Nothing here
 * takes a lock or calls malloc, since ranges are both added and read while the world is stopped.
 */
#pragma once

#include <mono/metadata/mono-gc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct root_range {
    uintptr_t start;
    _Atomic uintptr_t size; /* 0 once it is gone */
    MonoGCRootSource source;
    const void *key;
};

struct root_ranges {
    struct root_range *ranges;
    _Atomic uint32_t *index; /* by start: a position in `ranges`, plus 1 */
    _Atomic uint32_t count;
    const struct root_range *last_found;
};

bool root_ranges_init(struct root_ranges *roots);

/* Past a limit, ranges are left out. */
void root_ranges_add(struct root_ranges *roots, uintptr_t start, uintptr_t size,
                     MonoGCRootSource source, const void *key);
void root_ranges_remove(struct root_ranges *roots, uintptr_t start);

/* For the collecting thread. NULL if none holds the address. */
const struct root_range *root_ranges_find(struct root_ranges *roots, uintptr_t address);

/* "[stack]". `range` may be NULL. */
const char *root_range_name(const struct root_range *range);
