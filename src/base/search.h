/* Binary search in arrays of structs. */
#pragma once

#include <stddef.h>

/* How many of the items, which are sorted by `field`, have that at or below `key`. */
#define search_count_up_to(items, count, field, key)    \
    ({                                                  \
        size_t low_ = 0;                                \
        for (size_t high_ = (count); low_ < high_;) {   \
            size_t middle_ = low_ + (high_ - low_) / 2; \
            if ((items)[middle_].field <= (key))        \
                low_ = middle_ + 1;                     \
            else                                        \
                high_ = middle_;                        \
        }                                               \
        low_;                                           \
    })
