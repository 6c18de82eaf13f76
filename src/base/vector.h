/* A growable array of any type. All zero is empty. Growth moves the items. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `wanted` items in all. */
#define vector_reserve(vector, wanted)                                                           \
    ((wanted) > (vector)->capacity                                                               \
         ? (void)((vector)->items = vector_grown((vector)->items, &(vector)->capacity, (wanted), \
                                                 sizeof *(vector)->items))                       \
         : (void)0)

#define vector_push(vector, ...)                        \
    do {                                                \
        vector_reserve(vector, (vector)->count + 1);    \
        (vector)->items[(vector)->count] = __VA_ARGS__; \
        (vector)->count++;                              \
    } while (0)

/* Sets the count. New items are zero. */
#define vector_resize(vector, wanted)                                                    \
    do {                                                                                 \
        size_t wanted_ = (wanted);                                                       \
        vector_reserve(vector, wanted_);                                                 \
        vector_zero((vector)->items, (vector)->count, wanted_, sizeof *(vector)->items); \
        (vector)->count = wanted_;                                                       \
    } while (0)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])

/* `item` points at each in turn. */
#define vector_each(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                             \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                     : (void)0)

#define vector_free(vector)                         \
    (free((vector)->items), (vector)->items = NULL, \
     (void)((vector)->count = (vector)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *vector_grown(void *items, size_t *capacity, size_t wanted,
                                                    size_t item_size);
void vector_zero(void *items, size_t from, size_t to, size_t item_size);
