#include "base/vector.h"

#include <string.h>

#include "base/alloc.h"

void *vector_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
    return reallocate(items, *capacity, item_size);
}

void vector_zero(void *items, size_t from, size_t to, size_t item_size)
{
    if (from < to)
        memset((char *)items + from * item_size, 0, (to - from) * item_size);
}
