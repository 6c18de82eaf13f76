/*
 * Heap shots. The collecting thread counts objects while the world is stopped, when any other may
 * be suspended inside malloc, a lock or a message. So it only fills maps, which are sent later.
 */
#include <stdio.h>

#include "trace_names.h"

#define MAJOR_GENERATION 1

enum type_measure {
    TYPE_COUNT,
    TYPE_BYTES
};

/* Marks a holder that is the static fields of the type so named. User addresses lack this bit. */
#define HOLDER_STATIC (UINT64_C(1) << 63)

/* Types and holders are known by the addresses of their names. */
struct heap_shot {
    struct tracer *tracer;
    struct heap_shot *next;
    const char *cause;
    uint64_t time;
    bool is_short_of_memory;
    struct pair_map roots;   /* object and a running number: holder */
    struct pair_map types;   /* type and measure: sum */
    struct pair_map holders; /* type and holder: references */
};

static void shot_free(struct heap_shot *shot)
{
    if (!shot)
        return;
    pair_map_free(&shot->roots);
    pair_map_free(&shot->types);
    pair_map_free(&shot->holders);
    pages_free(shot, sizeof *shot);
}

/* Gives the new sum. */
static uint64_t add(struct heap_shot *shot, struct pair_map *map, uint64_t first, uint64_t second,
                    uint64_t more)
{
    uint64_t *sum = pair_map_at(map, first, second);
    shot->is_short_of_memory |= !sum;
    return sum ? *sum += more : 0;
}

static uint64_t type_of(struct tracer *tracer, const MonoVTable *vtable)
{
    return (uintptr_t)trace_type_of(tracer, vtable)->name;
}

/* Some roots are mere guesses at an object, so none is followed: the walk looks them up. */
static void on_roots(MonoProfiler *profiler, uint64_t count, const mono_byte *const *addresses,
                     MonoObject *const *objects)
{
    struct tracer *tracer = tracer_of(profiler);
    struct heap_shot *shot = tracer->open_shot;
    for (uint64_t i = 0; shot && i < count; i++) {
        if (!objects[i])
            continue;
        const struct root_range *range = root_ranges_find(&tracer->roots, (uintptr_t)addresses[i]);
        uint64_t holder = range && range->source == MONO_ROOT_SOURCE_STATIC
                              ? type_of(tracer, range->key) | HOLDER_STATIC
                              : (uintptr_t)root_range_name(range);
        uint64_t number = add(shot, &shot->roots, (uintptr_t)objects[i], 0, 1);
        add(shot, &shot->roots, (uintptr_t)objects[i], number, holder);
    }
}

static void add_roots_of(struct heap_shot *shot, const MonoObject *object, uint64_t type)
{
    const uint64_t *holder;
    for (uint64_t number = 1; (holder = pair_map_find(&shot->roots, (uintptr_t)object, number));
         number++)
        add(shot, &shot->holders, type, *holder, 1);
}

/* An object with many references comes several times, with its size only the first time. */
static int on_object(MonoObject *object, MonoClass *class, uintptr_t size, uintptr_t count,
                     MonoObject **references,
                     uintptr_t *offsets, /* NOLINT(readability-non-const-parameter) */
                     void *context)
{
    (void)class;
    (void)offsets;
    struct heap_shot *shot = context;
    uint64_t type = type_of(shot->tracer, object->vtable);
    if (size) {
        add(shot, &shot->types, type, TYPE_COUNT, 1);
        add(shot, &shot->types, type, TYPE_BYTES, object_size_aligned(size));
        add_roots_of(shot, object, type);
    }
    for (uintptr_t i = 0; i < count; i++) {
        if (references[i])
            add(shot, &shot->holders, type_of(shot->tracer, references[i]->vtable), type, 1);
    }
    return 0;
}

static void open_shot(struct tracer *tracer, bool is_concurrent)
{
    /* A concurrent collection keeps what died while it ran, so a wish waits for its own. */
    const char *cause = is_concurrent ? NULL : atomic_exchange(&tracer->shot_cause, NULL);
    if (!cause && tracer->shoots_each_major)
        cause = "major collection";
    shot_free(tracer->open_shot);
    tracer->open_shot = cause ? pages_new(sizeof *tracer->open_shot) : NULL;
    if (tracer->open_shot)
        *tracer->open_shot = (struct heap_shot){.tracer = tracer, .cause = cause};
}

static void take_shot(struct tracer *tracer)
{
    struct heap_shot *shot = tracer->open_shot;
    tracer->open_shot = NULL;
    shot->time = sender_now();
    mono_gc_walk_heap(0, on_object, shot);
    pair_map_free(&shot->roots);
    shot->next = atomic_load(&tracer->taken_shots);
    while (!atomic_compare_exchange_weak(&tracer->taken_shots, &shot->next, shot))
        continue;
}

/*
 * Minor collections may run between the start and the end of a major one, and must not pay for
 * listing roots. The world restarts with the oldest generation whose collection has ended.
 */
static void on_gc_event(MonoProfiler *profiler, MonoProfilerGCEvent event, uint32_t generation,
                        mono_bool is_serial)
{
    struct tracer *tracer = tracer_of(profiler);
    bool is_major = generation == MAJOR_GENERATION;
    if (event == MONO_GC_EVENT_POST_STOP_WORLD)
        tracer->is_pause_serial = is_serial;
    else if (event == MONO_GC_EVENT_START && is_major)
        open_shot(tracer, !tracer->is_pause_serial);
    else if (event == MONO_GC_EVENT_PRE_START_WORLD && is_major && tracer->open_shot)
        take_shot(tracer);
    bool is_in_minor = event == MONO_GC_EVENT_START && !is_major;
    mono_profiler_set_gc_roots_callback(tracer->handle,
                                        tracer->open_shot && !is_in_minor ? on_roots : NULL);
}

static void on_range_added(MonoProfiler *profiler, const mono_byte *start, uintptr_t size,
                           MonoGCRootSource source, const void *key, const char *name)
{
    (void)name;
    root_ranges_add(&tracer_of(profiler)->roots, (uintptr_t)start, size, source, key);
}

static void on_range_removed(MonoProfiler *profiler, const mono_byte *start)
{
    root_ranges_remove(&tracer_of(profiler)->roots, (uintptr_t)start);
}

/* Ready even if no shots are asked for yet, since `control heapshot` may come. */
void trace_heap_start(struct tracer *tracer)
{
    if (!root_ranges_init(&tracer->roots))
        return;
    tracer->shoots_each_major = trace_request_has(&tracer->request, ACTIVITY_HEAP_SHOT);
    if (tracer->shoots_each_major)
        sender_coverage(tracer->sender, ACTIVITY_HEAP_SHOT, 0,
                        "after each major collection, and at exit");
    mono_profiler_set_gc_root_register_callback(tracer->handle, on_range_added);
    mono_profiler_set_gc_root_unregister_callback(tracer->handle, on_range_removed);
    mono_profiler_set_gc_event_callback(tracer->handle, on_gc_event);
}

void trace_heap_stop(struct tracer *tracer)
{
    tracer->shoots_each_major = false;
}

void trace_heap_collect(struct tracer *tracer, const char *shot_cause)
{
    if (shot_cause)
        atomic_store(&tracer->shot_cause, shot_cause);
    mono_gc_collect(MAJOR_GENERATION);
}

static void send_types(struct sender *sender, const struct heap_shot *shot)
{
    for (size_t i = 0; i < shot->types.capacity; i++) {
        const struct pair_entry *entry = &shot->types.entries[i];
        if (!entry->first || entry->second != TYPE_COUNT)
            continue;
        struct sender_activity type = {.kind = ACTIVITY_HEAP_TYPE,
                                       .start = shot->time,
                                       .count = entry->value,
                                       .bytes =
                                           *pair_map_find(&shot->types, entry->first, TYPE_BYTES),
                                       .name = pointer_of(entry->first)};
        sender_activity(sender, &type, SENDER_PATIENT);
    }
}

static void send_holders(struct sender *sender, const struct heap_shot *shot)
{
    for (size_t i = 0; i < shot->holders.capacity; i++) {
        const struct pair_entry *entry = &shot->holders.entries[i];
        if (!entry->first)
            continue;
        struct sender_activity holder = {.kind = ACTIVITY_HEAP_HOLDER,
                                         .start = shot->time,
                                         .count = entry->value,
                                         .name = pointer_of(entry->first),
                                         .detail = pointer_of(entry->second & ~HOLDER_STATIC)};
        char statics[AGENT_NAME_SIZE + sizeof "[static fields of ]"];
        if (entry->second & HOLDER_STATIC) {
            snprintf(statics, sizeof statics, "[static fields of %s]", holder.detail);
            holder.detail = statics;
        }
        sender_activity(sender, &holder, SENDER_PATIENT);
    }
}

static void send_shot(struct tracer *tracer, const struct heap_shot *shot)
{
    if (shot->is_short_of_memory) {
        sender_note(tracer->sender, "a heap shot was dropped for lack of memory",
                    "Give the program more memory.");
        return;
    }
    if (!trace_request_has(&tracer->request, ACTIVITY_HEAP_SHOT))
        sender_coverage(tracer->sender, ACTIVITY_HEAP_SHOT, 0, "on request");
    struct sender_activity start = {
        .kind = ACTIVITY_HEAP_SHOT, .start = shot->time, .name = shot->cause};
    if (!sender_activity(tracer->sender, &start, SENDER_PATIENT))
        return;
    send_types(tracer->sender, shot);
    send_holders(tracer->sender, shot);
}

void trace_heap_send(struct tracer *tracer)
{
    struct heap_shot *oldest = NULL;
    struct heap_shot *next;
    for (struct heap_shot *shot = atomic_exchange(&tracer->taken_shots, NULL); shot; shot = next) {
        next = shot->next;
        shot->next = oldest;
        oldest = shot;
    }
    for (struct heap_shot *shot = oldest; shot; shot = next) {
        next = shot->next;
        send_shot(tracer, shot);
        shot_free(shot);
    }
}
