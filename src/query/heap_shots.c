#include "query/heap_shots.h"

#include <string.h>

static struct heap_type *find_type(const struct heap_shot *shot, const char *name)
{
    uint64_t place = map_get(&shot->places, (uintptr_t)name);
    return place ? &shot->types.items[place - 1] : NULL;
}

/* Types of one name from several loaders are one. */
static void add_objects(struct heap_shot *shot, const struct profile_activity *activity)
{
    uint64_t place = map_get(&shot->places, (uintptr_t)activity->name);
    if (!place) {
        vector_push(&shot->types, (struct heap_type){.name = activity->name});
        place = shot->types.count;
        map_put(&shot->places, (uintptr_t)activity->name, place);
    }
    struct heap_type *type = &shot->types.items[place - 1];
    type->live.count += (int64_t)activity->count;
    type->live.bytes += (int64_t)activity->bytes;
    shot->live.count += (int64_t)activity->count;
    shot->live.bytes += (int64_t)activity->bytes;
}

static void add_references(struct heap_shot *shot, const struct profile_activity *activity)
{
    struct heap_type *type = find_type(shot, activity->name);
    if (type)
        vector_push(&type->holders, (struct heap_holder){activity->detail, activity->count});
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct heap_holder *)left)->name,
                  ((const struct heap_holder *)right)->name);
}

static int most_references_first(const void *left, const void *right)
{
    const struct heap_holder *a = left;
    const struct heap_holder *b = right;
    return a->references != b->references ? COMPARE(b->references, a->references) : by_name(a, b);
}

static void order_holders(struct heap_type *type)
{
    vector_sort(&type->holders, by_name);
    size_t kept = 0;
    vector_each (holder, &type->holders) {
        if (kept && type->holders.items[kept - 1].name == holder->name)
            type->holders.items[kept - 1].references += holder->references;
        else
            type->holders.items[kept++] = *holder;
    }
    type->holders.count = kept;
    vector_sort(&type->holders, most_references_first);
}

static int largest_first(const void *left, const void *right)
{
    const struct heap_type *a = left;
    const struct heap_type *b = right;
    return a->live.bytes != b->live.bytes ? COMPARE(b->live.bytes, a->live.bytes)
                                          : strcmp(a->name, b->name);
}

static void order_types(struct heap_shot *shot)
{
    vector_sort(&shot->types, largest_first);
    for (size_t i = 0; i < shot->types.count; i++) {
        map_put(&shot->places, (uintptr_t)shot->types.items[i].name, i + 1);
        order_holders(&shot->types.items[i]);
    }
}

static int earliest_first(const void *left, const void *right)
{
    return COMPARE(((const struct heap_shot *)left)->time, ((const struct heap_shot *)right)->time);
}

static void link_shots(struct heap_shots *shots)
{
    vector_sort(&shots->all, earliest_first);
    CLEANUP(map_free) struct map latest = {0};
    vector_each (shot, &shots->all) {
        struct heap_shot *previous = map_get_pointer(&latest, (uintptr_t)shot->process);
        if (previous)
            previous->is_last = false;
        shot->previous = previous;
        shot->is_last = true;
        map_put_pointer(&latest, (uintptr_t)shot->process, shot);
        order_types(shot);
    }
}

static void add_parts(const struct profile *profile, const struct map *places,
                      enum activity_kind kind, struct heap_shots *shots)
{
    vector_each (activity, &profile->activities) {
        uint64_t place = activity->kind == kind ? map_get(places, activity->shot) : 0;
        if (place)
            (kind == ACTIVITY_HEAP_TYPE ? add_objects
                                        : add_references)(&shots->all.items[place - 1], activity);
    }
}

void heap_shots_make(const struct selection *selection, struct heap_shots *shots)
{
    const struct profile *profile = selection->profile;
    *shots = (struct heap_shots){0};
    CLEANUP(map_free) struct map places = {0};
    vector_each (activity, &profile->activities) {
        if (!activity_is_chosen(selection, activity, ACTIVITY_HEAP_SHOT))
            continue;
        uint32_t process = profile_activity_process(profile, activity);
        vector_push(&shots->all, (struct heap_shot){.time = activity->time,
                                                    .reason = activity->name,
                                                    .process = &profile->processes.items[process]});
        map_put(&places, activity - profile->activities.items, shots->all.count);
    }
    if (!shots->all.count)
        return;
    add_parts(profile, &places, ACTIVITY_HEAP_TYPE, shots);
    add_parts(profile, &places, ACTIVITY_HEAP_HOLDER, shots);
    link_shots(shots);
}

void heap_shots_free(struct heap_shots *shots)
{
    vector_each (shot, &shots->all) {
        vector_each (type, &shot->types)
            vector_free(&type->holders);
        vector_free(&shot->types);
        map_free(&shot->places);
    }
    vector_free(&shots->all);
}

struct heap_amount heap_type_growth(const struct heap_type *type, const struct heap_shot *earlier)
{
    const struct heap_type *before = find_type(earlier, type->name);
    if (!before)
        return type->live;
    return (struct heap_amount){type->live.count - before->live.count,
                                type->live.bytes - before->live.bytes};
}
