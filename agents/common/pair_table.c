#include "common/pair_table.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#define FIRST_CAPACITY 1024
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct pair_slot {
    uint64_t first;
    uint64_t second;
    _Atomic uint64_t value; /* stored last */
};

struct pair_slots {
    size_t capacity; /* a power of two, at least twice the count */
    size_t count;
    struct pair_slot items[];
};

/* The slot of this pair, or else the free one where it belongs; and what it held at that moment. */
static struct pair_slot *seek(struct pair_slots *slots, uint64_t first, uint64_t second,
                              uint64_t *value)
{
    uint64_t mixed = first * GOLDEN_RATIO;
    for (size_t i = ((mixed ^ mixed >> 32) + second) * GOLDEN_RATIO >> 32;; i++) {
        struct pair_slot *slot = &slots->items[i & (slots->capacity - 1)];
        *value = atomic_load_explicit(&slot->value, memory_order_acquire);
        if (!*value || (slot->first == first && slot->second == second))
            return slot;
    }
}

static uint64_t put(struct pair_slots *slots, uint64_t first, uint64_t second, uint64_t value)
{
    uint64_t earlier;
    struct pair_slot *slot = seek(slots, first, second, &earlier);
    if (earlier)
        return earlier;
    slot->first = first;
    slot->second = second;
    atomic_store_explicit(&slot->value, value, memory_order_release);
    slots->count++;
    return value;
}

/* The old slots stay mapped, since other threads may be reading them. */
static struct pair_slots *grow(const struct pair_slots *old)
{
    size_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    int saved_errno = errno;
    struct pair_slots *slots = mmap(NULL, sizeof *slots + capacity * sizeof *slots->items,
                                    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    if (slots == MAP_FAILED)
        return NULL;
    slots->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++) {
        const struct pair_slot *slot = &old->items[i];
        if (slot->value)
            put(slots, slot->first, slot->second, slot->value);
    }
    return slots;
}

uint64_t pair_table_find(const struct pair_table *table, uint64_t first, uint64_t second)
{
    struct pair_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    uint64_t value = 0;
    if (slots)
        seek(slots, first, second, &value);
    return value;
}

uint64_t pair_table_add(struct pair_table *table, uint64_t first, uint64_t second, uint64_t value)
{
    pthread_mutex_lock(&table->lock);
    struct pair_slots *slots = atomic_load(&table->slots);
    if (!slots || 2 * slots->count >= slots->capacity)
        slots = grow(slots);
    if (slots)
        atomic_store(&table->slots, slots);
    value = slots ? put(slots, first, second, value) : 0;
    pthread_mutex_unlock(&table->lock);
    return value;
}
