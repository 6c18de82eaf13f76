#include "import/mlpd/log.h"
#include "import/mlpd/spelling.h"

static void note_class(struct mlpd_log *log, const struct mlpd_event *event)
{
    AUTO_FREE char *name = class_spelling_dotted(event->name);
    AUTO_FREE char *key = class_spelling_key(event->name);
    struct history_entry entry = {event->pointer, event->time, interner_add_text(&log->texts, name),
                                  event->owner};
    history_add(&log->types.classes, entry);
    entry.key = interner_add_text(&log->texts, key);
    history_add(&log->types.namesakes, entry);
}

void mlpd_types_note(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_types *types = &log->types;
    struct history_entry entry = {.key = event->pointer, .time = event->time};
    switch (event->kind) {
    case MLPD_CLASS:
        note_class(log, event);
        break;
    case MLPD_VTABLE:
        entry.value = event->owner;
        entry.detail = event->code;
        history_add(&types->vtables, entry);
        break;
    case MLPD_IMAGE:
        entry.value = interner_add_text(&log->texts, event->name);
        history_add(&types->images, entry);
        break;
    case MLPD_IMAGE_END:
        history_add(&types->image_ends, entry);
        history_add(&log->methods.unloads, (struct history_entry){.time = event->time});
        break;
    default:
        history_add(&types->domain_ends, entry);
    }
}

static void add_loads(struct mlpd_log *log, const struct history *loads, const char *what)
{
    vector_each (load, &loads->entries)
        mlpd_add_activity(log, (struct activity_record){
                                   .time = load->time,
                                   .kind = ACTIVITY_LOAD,
                                   .name = interner_text(&log->texts, load->value),
                                   .detail = what,
                                   .count = 1,
                               });
}

void mlpd_types_settle(struct mlpd_log *log)
{
    struct mlpd_types *types = &log->types;
    types->unknown = interner_add_text(&log->texts, "[unknown type]");
    add_loads(log, &types->images, "image");
    add_loads(log, &types->classes, "class");
    history_sort(&types->images);
    history_sort(&types->image_ends);
    history_sort(&types->domain_ends);
    history_sort(&types->classes);
    history_sort(&types->namesakes);
    history_sort(&types->vtables);
}

static uint32_t type_of_entry(const struct mlpd_types *types, const struct history_entry *vtable)
{
    const struct history_entry *class =
        vtable ? history_at(&types->classes, vtable->value, vtable->time) : NULL;
    return class ? class->value : types->unknown;
}

uint32_t mlpd_type_of(struct mlpd_log *log, uint64_t vtable, uint64_t time)
{
    struct mlpd_types *types = &log->types;
    uint32_t type = map_get(&types->steady, vtable);
    if (type)
        return type;
    struct history_place place = history_find(&types->vtables, vtable, time);
    const struct history_entry *old = place.before;
    type = type_of_entry(types, old ? old : place.after);
    if (place.earlier == 1 && !place.after)
        map_put(&types->steady, vtable, type);
    /* A vtable is still used while its domain unloads, and the next before it is announced. */
    bool is_between =
        old && place.after && history_next_time(&types->domain_ends, old->detail, old->time) < time;
    return is_between && type != type_of_entry(types, place.after) ? types->unknown : type;
}

void mlpd_types_free(struct mlpd_types *types)
{
    history_free(&types->images);
    history_free(&types->image_ends);
    history_free(&types->domain_ends);
    history_free(&types->classes);
    history_free(&types->namesakes);
    history_free(&types->vtables);
    map_free(&types->steady);
}
