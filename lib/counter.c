/* Each counter's last value is kept, for a recorder that comes while the program is idle. */
#include "jitsight.h"

#include "event_text.h"
#include "kept.h"
#include "library.h"
#include "sender_event.h"

#define TABLE_SIZE 1024
#define PROBE_LIMIT 32
#define FNV_PRIME 16777619U

/* The body of a kept message. Only its value ever changes, and that in one store. */
struct counter {
    struct channel_event event;
    alignas(CHANNEL_ALIGNMENT) int64_t value;
    char texts[];
};

static struct counter *_Atomic counters[TABLE_SIZE];

static struct counter *counter_new(struct event_text name, struct event_text unit, int64_t value)
{
    struct counter *counter =
        kept_new(CHANNEL_COUNTER, sizeof *counter + name.length + 1 + unit.length + 1);
    if (!counter)
        return NULL;
    counter->event = (struct channel_event){0};
    counter->value = value;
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

int64_t *jitsight_counter_keep_(const char *name, const char *unit, int64_t value)
{
    struct event_text text = event_text_of(name, CHANNEL_NAME_LIMIT);
    if (!text.length)
        return NULL;
    struct counter *counter = counter_get(text, unit, value);
    if (counter)
        __atomic_store_n(&counter->value, value, __ATOMIC_RELAXED);
    if (library_has_recorder())
        send_counter(text, event_text_of(unit, CHANNEL_NAME_LIMIT), value);
    return counter ? &counter->value : NULL;
}

void(jitsight_counter_set)(const char *name, const char *unit, int64_t value)
{
    jitsight_counter_keep_(name, unit, value);
}
