#include "sampled.h"

#include <stddef.h>

bool sampled_add(struct sampled *set, const void *block)
{
    unsigned bucket = sampled_bucket(block);
    for (unsigned slot = 0; slot < CHAR_BIT; slot++) {
        if (!(atomic_fetch_or(&set->taken[bucket], 1U << slot) & 1U << slot)) {
            atomic_store(&set->slots[bucket][slot], block);
            return true;
        }
    }
    return false;
}

bool sampled_remove(struct sampled *set, const void *block)
{
    unsigned bucket = sampled_bucket(block);
    for (unsigned slot = 0; slot < CHAR_BIT; slot++) {
        if (atomic_load(&set->slots[bucket][slot]) == block) {
            atomic_store(&set->slots[bucket][slot], NULL);
            atomic_fetch_and(&set->taken[bucket], ~(1U << slot));
            return true;
        }
    }
    return false;
}
