/* What the `read` of every made-up memory does. */
#pragma once

#include <stdlib.h>

#include "base/cursor.h"

/* NULL without AddressSanitizer. NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,*-naming) */
__attribute__((weak)) void *__asan_region_is_poisoned(void *start, size_t size);

/* A real process could fill all that is asked for, so there must be room even where this cannot. */
static inline size_t fake_memory_copy(struct cursor region, uint64_t offset, void *bytes,
                                      size_t size)
{
    if (size > INT32_MAX || (__asan_region_is_poisoned && __asan_region_is_poisoned(bytes, size)))
        abort();
    cursor_skip(&region, offset);
    size = MIN(size, region.left);
    cursor_copy(&region, bytes, size);
    return size;
}
