/* Heap shots. The collecting thread writes each whole, while the world is stopped. */
#include "base/capped.h"
#include "import/mlpd/log.h"

enum root_source {
    ROOT_EXTERNAL = 0,
    ROOT_STACK = 1,
    ROOT_FINALIZER_QUEUE = 2,
    ROOT_STATIC = 3,
    ROOT_THREAD_STATIC = 4,
    ROOT_CONTEXT_STATIC = 5,
    ROOT_GC_HANDLE = 6,
    ROOT_HANDLE_STACK = 14,
    ROOT_EPHEMERON = 15,
};

static const char *const root_names[] = {
    [ROOT_EXTERNAL] = "[other roots]",
    [ROOT_STACK] = "[stack]",
    [ROOT_FINALIZER_QUEUE] = "[finalizer queue]",
    [ROOT_THREAD_STATIC] = "[thread-static fields]",
    [ROOT_CONTEXT_STATIC] = "[context-static fields]",
    [ROOT_GC_HANDLE] = "[GC handles]",
    [ROOT_HANDLE_STACK] = "[stack]",
    [ROOT_EPHEMERON] = "[weak tables]",
};

void mlpd_heap_note(struct mlpd_log *log, const struct mlpd_event *event)
{
    uint64_t size = event->kind == MLPD_ROOT_RANGE ? event->size : 0;
    vector_push(&log->heap.changes, (struct mlpd_root_change){event->time, event->address, size,
                                                              event->code, event->owner});
}

static int compare_changes(const void *left, const void *right)
{
    const struct mlpd_root_change *a = left;
    const struct mlpd_root_change *b = right;
    return COMPARE(a->time, b->time);
}

void mlpd_heap_settle(struct mlpd_log *log)
{
    vector_sort(&log->heap.changes, compare_changes);
}

static void apply_changes(struct mlpd_heap *heap, uint64_t time)
{
    while (heap->applied < heap->changes.count && heap->changes.items[heap->applied].time <= time) {
        struct mlpd_root_change *change = &heap->changes.items[heap->applied++];
        struct range range = {change->address, sum_capped(change->address, change->size), change};
        uint64_t end = MAX(range.end, sum_capped(range.start, 1));
        for (struct range old; range_map_take(&heap->roots, range.start, end, &old);)
            continue;
        if (range.end > range.start)
            range_map_insert(&heap->roots, range);
    }
}

static uint32_t name_root(struct mlpd_log *log, uint64_t address, uint64_t time)
{
    const struct range *range = range_map_find(&log->heap.roots, address);
    const struct mlpd_root_change *root = range ? range->value : NULL;
    if (root && root->source == ROOT_STATIC) {
        const char *type = interner_text(&log->texts, mlpd_type_of(log, root->key, time));
        AUTO_FREE char *name = text_format("[static fields of %s]", type);
        return interner_add_text(&log->texts, name);
    }
    uint64_t source = root ? root->source : ROOT_EXTERNAL;
    bool is_named = source < COUNT_OF(root_names) && root_names[source];
    return interner_add_text(&log->texts, is_named ? root_names[source] : "[runtime]");
}

static void take_roots(struct mlpd_log *log, const struct mlpd_event *event)
{
    apply_changes(&log->heap, event->time);
    for (size_t i = 0; i + 1 < event->items.count; i += 2) {
        uint32_t holder = name_root(log, event->items.items[i], event->time);
        vector_push(&log->heap.references,
                    (struct mlpd_reference){event->items.items[i + 1], holder});
    }
}

static void add_to(struct map *sums, uint64_t key, uint64_t amount)
{
    map_put(sums, key, sum_capped(map_get(sums, key), amount));
}

/* An object with many references comes again, with no size. */
static void take_object(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_heap *heap = &log->heap;
    uint32_t type = mlpd_type_of(log, event->pointer, event->time);
    if (event->size) {
        map_put(&heap->types, event->object, type);
        add_to(&heap->counts, type, 1);
        add_to(&heap->bytes, type, event->size);
    }
    vector_each (object, &event->items)
        vector_push(&heap->references, (struct mlpd_reference){*object, type});
}

static void add_holders(struct mlpd_log *log)
{
    struct mlpd_heap *heap = &log->heap;
    CLEANUP(map_free) struct map holders = {0};
    vector_each (reference, &heap->references) {
        uint32_t type = map_get(&heap->types, reference->object);
        if (type)
            add_to(&holders, map_pair(type, reference->holder), 1);
    }
    map_each (entry, &holders)
        mlpd_add_activity(log, (struct activity_record){
                                   .time = heap->time,
                                   .kind = ACTIVITY_HEAP_HOLDER,
                                   .name = interner_text(&log->texts, entry->key >> 32),
                                   .detail = interner_text(&log->texts, (uint32_t)entry->key),
                                   .count = entry->value,
                               });
}

static void add_shot(struct mlpd_log *log)
{
    struct mlpd_heap *heap = &log->heap;
    if (!(log->header.watches & WATCH_HEAP_SHOTS))
        mlpd_add_coverage(log, ACTIVITY_HEAP_SHOT, "Mono's log, on request");
    mlpd_add_activity(log, (struct activity_record){.time = heap->time,
                                                    .kind = ACTIVITY_HEAP_SHOT,
                                                    .name = "major collection",
                                                    .count = 1});
    uint64_t used = 0;
    map_each (entry, &heap->counts) {
        uint64_t bytes = map_get(&heap->bytes, entry->key);
        used = sum_capped(used, bytes);
        mlpd_add_activity(log, (struct activity_record){
                                   .time = heap->time,
                                   .kind = ACTIVITY_HEAP_TYPE,
                                   .name = interner_text(&log->texts, entry->key),
                                   .count = entry->value,
                                   .bytes = bytes,
                               });
    }
    add_holders(log);
    mlpd_add_counter(log, (struct counter_record){heap->time, .name = "heap used", .unit = "bytes",
                                                  .value = used});
}

static void forget_shot(struct mlpd_heap *heap)
{
    map_free(&heap->types);
    map_free(&heap->counts);
    map_free(&heap->bytes);
    vector_free(&heap->references);
    heap->is_open = false;
}

void mlpd_heap_take(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_heap *heap = &log->heap;
    if (event->kind == MLPD_SHOT_START) {
        forget_shot(heap);
        heap->is_open = true;
        heap->time = event->time;
    } else if (heap->is_open && event->kind == MLPD_SHOT_OBJECT) {
        take_object(log, event);
    } else if (heap->is_open && event->kind == MLPD_SHOT_ROOTS) {
        take_roots(log, event);
    } else if (heap->is_open) {
        add_shot(log);
        forget_shot(heap);
    }
}

void mlpd_heap_free(struct mlpd_heap *heap)
{
    forget_shot(heap);
    vector_free(&heap->changes);
    range_map_free(&heap->roots);
}
