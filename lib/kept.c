#include "kept.h"

#include <errno.h>
#include <stdlib.h>

#include "library.h"

#define SLOT_LIMIT ((uint64_t)CHANNEL_SHELF_COUNT * CHANNEL_SHELF_SLOTS)
#define ONE_TURN (UINT64_C(1) << 32)

/* Stands before each body. */
struct kept_head {
    alignas(max_align_t) uint32_t number; /* of its slot, from 1 */
    uint64_t id;                          /* a serial number, and that of the slot below it */
};

#define ID_STEP (2 * SLOT_LIMIT)
#define ADDRESS_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* The number of a free slot, or 0; above it a count of turns, so that a stale swap fails. */
static _Atomic uint64_t first_free;
static _Atomic uint64_t messages_made;

static struct channel_slot *slot_of(uint32_t number)
{
    uintptr_t shelf = atomic_load(&library_anchor.shelves[(number - 1) / CHANNEL_SHELF_SLOTS]);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the anchor is the same for any size of word. */
    return (struct channel_slot *)shelf + (number - 1) % CHANNEL_SHELF_SLOTS;
}

static uint64_t next_turn(uint64_t first, uint32_t number)
{
    return first - (uint32_t)first + ONE_TURN + number;
}

static uint32_t slot_reuse(void)
{
    uint64_t first = atomic_load(&first_free);
    while ((uint32_t)first &&
           !atomic_compare_exchange_weak(&first_free, &first,
                                         next_turn(first, atomic_load(&slot_of(first)->next_free))))
        ;
    return first;
}

/* 0 if there is no room. */
static uint32_t slot_add(void)
{
    uint64_t index = atomic_fetch_add(&library_anchor.slot_count, 1);
    if (index >= SLOT_LIMIT)
        return 0;
    _Atomic uint64_t *shelf = &library_anchor.shelves[index / CHANNEL_SHELF_SLOTS];
    if (!atomic_load(shelf)) {
        void *made = calloc(CHANNEL_SHELF_SLOTS, sizeof(struct channel_slot));
        uint64_t none = 0;
        if (!atomic_compare_exchange_strong(shelf, &none, (uintptr_t)made))
            free(made);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the anchor holds the shelf. */
    return atomic_load(shelf) ? index + 1 : 0;
}

void *kept_new(enum channel_type type, size_t size)
{
    int saved_errno = errno;
    struct kept_head *head = size <= CHANNEL_CAPACITY_MOST ? malloc(sizeof *head + size) : NULL;
    uint32_t number = head ? slot_reuse() : 0;
    if (head && !number)
        number = slot_add();
    if (!number)
        free(head);
    errno = saved_errno;
    if (!number)
        return NULL;
    head->number = number;
    /* A process may hold several copies of the library, which must count from different starts. */
    uint64_t serial =
        (uintptr_t)&library_anchor * ADDRESS_MIXER + atomic_fetch_add(&messages_made, 1);
    head->id = serial * ID_STEP + number;
    struct channel_slot *slot = slot_of(number);
    slot->address = (uintptr_t)(head + 1);
    slot->size = size;
    slot->type = type;
    return head + 1;
}

static struct kept_head *head_of(void *body)
{
    return (struct kept_head *)body - 1;
}

uint64_t kept_id(void *body)
{
    return head_of(body)->id;
}

void *kept_find(uint64_t id, enum channel_type type)
{
    uint32_t number = id % ID_STEP;
    if (!number || number > SLOT_LIMIT ||
        !atomic_load(&library_anchor.shelves[(number - 1) / CHANNEL_SHELF_SLOTS]))
        return NULL;
    const struct channel_slot *slot = slot_of(number);
    if (!atomic_load(&slot->version) || slot->type != type)
        return NULL;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a slot is the same for any size of word. */
    void *body = (void *)(uintptr_t)slot->address;
    return kept_id(body) == id ? body : NULL;
}

/* The anchor's version grows after the change too, for a reader that came between the two. */
void kept_show(void *body)
{
    uint64_t version = atomic_fetch_add(&library_anchor.kept_version, 1) + 1;
    atomic_store_explicit(&slot_of(head_of(body)->number)->version, version, memory_order_release);
    atomic_fetch_add(&library_anchor.kept_version, 1);
}

void kept_begin_change(void *body)
{
    atomic_store_explicit(&slot_of(head_of(body)->number)->version, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

void kept_hide(void *body)
{
    kept_begin_change(body);
    atomic_fetch_add(&library_anchor.kept_version, 1);
}

void kept_free(void *body)
{
    if (!body)
        return;
    kept_hide(body);
    uint32_t number = head_of(body)->number;
    uint64_t first = atomic_load(&first_free);
    do
        atomic_store(&slot_of(number)->next_free, (uint32_t)first);
    while (!atomic_compare_exchange_weak(&first_free, &first, next_turn(first, number)));
    int saved_errno = errno;
    free(head_of(body));
    errno = saved_errno;
}
