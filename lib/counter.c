/* Each counter's last value is kept, for a recorder that comes while the program is idle. */
#include "jitsight.h"

#include <link.h>
#include <sys/auxv.h>

#include "event_text.h"
#include "kept.h"
#include "library.h"
#include "sender_event.h"

#define TABLE_BITS 10
#define TABLE_SIZE (1U << TABLE_BITS)
#define PROBE_LIMIT 32
#define FNV_PRIME 16777619U
#define GOLDEN_RATIO 2654435761U

/* The body of a kept message. Only its value ever changes, and that in one store. */
struct counter {
    struct channel_event event;
    alignas(CHANNEL_ALIGNMENT) _Atomic int64_t value;
    char texts[];
};

/* A literal always has the same text, so its address is enough to find its counter. */
struct shortcut {
    const char *_Atomic literal;
    struct counter *_Atomic counter;
};

static struct counter *_Atomic counters[TABLE_SIZE];
static struct shortcut shortcuts[TABLE_SIZE];

static struct shortcut *shortcut_for(const char *name)
{
    return &shortcuts[(uint32_t)(uintptr_t)name * GOLDEN_RATIO >> (32 - TABLE_BITS)];
}

/* Only the main program's will do: a library can be unloaded, and another take its place. */
static bool is_literal(const char *text)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
    uintptr_t address = (uintptr_t)text;
    for (size_t i = 0, count = getauxval(AT_PHNUM); i < count; i++) {
        const ElfW(Phdr) *segment = &segments[i];
        if (segment->p_type == PT_PHDR)
            address -= (uintptr_t)segments - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            address - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static struct counter *counter_new(struct event_text name, struct event_text unit, int64_t value)
{
    struct counter *counter =
        kept_new(CHANNEL_COUNTER, sizeof *counter + name.length + 1 + unit.length + 1);
    if (!counter)
        return NULL;
    counter->event = (struct channel_event){0};
    atomic_init(&counter->value, value);
    event_text_put(event_text_put(counter->texts, name), unit);
    return counter;
}

/* NULL if the table has no room for it. */
static struct counter *counter_get(struct event_text name, const char *unit, int64_t value)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = (hash ^ (uint8_t)name.bytes[i]) * FNV_PRIME;
    for (unsigned probe = 0; probe < PROBE_LIMIT; probe++) {
        struct counter *_Atomic *place = &counters[(hash + probe) % TABLE_SIZE];
        struct counter *counter = atomic_load(place);
        if (!counter) {
            struct counter *made =
                counter_new(name, event_text_of(unit, CHANNEL_NAME_LIMIT), value);
            if (!made)
                return NULL;
            if (atomic_compare_exchange_strong(place, &counter, made)) {
                kept_show(made);
                return made;
            }
            kept_free(made);
        }
        if (strncmp(counter->texts, name.bytes, name.length) == 0 && !counter->texts[name.length])
            return counter;
    }
    return NULL;
}

static void send_counter(struct event_text name, struct event_text unit, int64_t value)
{
    struct sender_event event = {.size = sizeof value + name.length + 1 + unit.length + 1};
    void *body = NULL;
    struct channel_counter *fields = sender_event_reserve(&library_sender, &event, &body);
    if (!fields)
        return;
    fields->value = value;
    event_text_put(event_text_put((char *)(fields + 1), name), unit);
    sender_commit(body, CHANNEL_COUNTER);
}

static __attribute__((noinline)) void set_slowly(const char *text, const char *unit, int64_t value)
{
    struct event_text name = event_text_of(text, CHANNEL_NAME_LIMIT);
    if (!name.length)
        return;
    struct counter *counter = counter_get(name, unit, value);
    if (counter) {
        atomic_store_explicit(&counter->value, value, memory_order_relaxed);
        struct shortcut *shortcut = shortcut_for(text);
        struct counter *none = NULL;
        if (!atomic_load(&shortcut->counter) && is_literal(text) &&
            atomic_compare_exchange_strong(&shortcut->counter, &none, counter))
            atomic_store(&shortcut->literal, text);
    }
    if (library_has_recorder())
        send_counter(name, event_text_of(unit, CHANNEL_NAME_LIMIT), value);
}

void jitsight_counter_set(const char *name, const char *unit, int64_t value)
{
    struct shortcut *shortcut = shortcut_for(name);
    if (!library_has_recorder() && name && atomic_load(&shortcut->literal) == name)
        atomic_store_explicit(&atomic_load(&shortcut->counter)->value, value, memory_order_relaxed);
    else
        set_slowly(name, unit, value);
}
