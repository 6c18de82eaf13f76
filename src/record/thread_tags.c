#include "record/thread_tags.h"

struct tag_set {
    uint64_t time;
    char *text;
};

static void tag_set_free(struct tag_set *set)
{
    if (set)
        free(set->text);
    free(set);
}

void thread_tags_take(struct thread_tags *tags, const struct code_event *event)
{
    tag_set_free(map_get_pointer(&tags->by_tid, event->tid));
    if (!*event->text) {
        map_remove(&tags->by_tid, event->tid);
        free(event->text);
        return;
    }
    struct tag_set *set = allocate(sizeof *set);
    *set = (struct tag_set){event->time, event->text};
    map_put_pointer(&tags->by_tid, event->tid, set);
}

const char *thread_tags_find(const struct thread_tags *tags, uint32_t tid, uint64_t start_time)
{
    const struct tag_set *set = map_get_pointer(&tags->by_tid, tid);
    return set && set->time >= start_time ? set->text : NULL;
}

void thread_tags_free(struct thread_tags *tags)
{
    map_each (entry, &tags->by_tid)
        tag_set_free(entry->pointer);
    map_free(&tags->by_tid);
}
