/*
 * A throw or a wait has only its object's address. The type comes from following objects from their
 * allocation through their moves. Another thread may have made the object, so the answer waits for
 * the next sync point: by then every allocation is in, and nothing has moved.
 */
#include "import/mlpd/log.h"

#define MONITOR_CONTENDED 1
#define SYNC_WORLD_STOPPED 1
#define OBJECT_LIMIT (1 << 21)
#define PENDING_LIMIT (1 << 20)

/* Without any of the collector's events, nothing tells when objects move. */
static bool is_following(const struct mlpd_log *log)
{
    uint32_t watches = log->header.watches;
    return log->objects.is_needed && watches & WATCH_ALLOCS &&
           watches & (WATCH_GC | WATCH_MOVES | WATCH_ROOTS);
}

/* With no type or no room, it only forgets what was at that address. */
static void place_object(struct mlpd_objects *objects, uint64_t object, uint32_t type)
{
    if (type && (objects->types.count < OBJECT_LIMIT || map_get(&objects->types, object)))
        map_put(&objects->types, object, type);
    else
        map_remove(&objects->types, object);
}

static void take_allocation(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_site site = mlpd_site_of(log, ACTIVITY_ALLOC, event);
    site.type = mlpd_type_of(log, event->pointer, event->time);
    mlpd_tally_add(log, site, (struct mlpd_amount){event->time, 1, 0, event->size});
    /* The last buffer of a thread that has ended may miss its sync point. */
    if (is_following(log))
        place_object(&log->objects, event->object,
                     event->time < log->objects.sync_time ? 0 : site.type);
}

static void take_moves(struct mlpd_objects *objects, const struct mlpd_event *event)
{
    for (size_t i = 0; i + 1 < event->items.count; i += 2) {
        uint32_t type = map_get(&objects->types, event->items.items[i]);
        map_remove(&objects->types, event->items.items[i]);
        place_object(objects, event->items.items[i + 1], type);
    }
}

static void add_incident(struct mlpd_log *log, struct mlpd_incident incident, uint32_t type)
{
    incident.site.type = type ? type : log->types.unknown;
    mlpd_tally_add(log, incident.site, incident.amount);
}

static void resolve_pending(struct mlpd_log *log, bool is_synced)
{
    struct mlpd_objects *objects = &log->objects;
    vector_each (incident, &objects->pending)
        add_incident(log, *incident, is_synced ? map_get(&objects->types, incident->object) : 0);
    objects->pending.count = 0;
}

static void defer_incident(struct mlpd_log *log, struct mlpd_incident incident, uint64_t time)
{
    struct mlpd_objects *objects = &log->objects;
    if (is_following(log) && time >= objects->sync_time && objects->pending.count < PENDING_LIMIT)
        vector_push(&objects->pending, incident);
    else
        add_incident(log, incident, 0);
}

static struct mlpd_incident incident_of(struct mlpd_log *log, enum activity_kind kind,
                                        const struct mlpd_event *event)
{
    return (struct mlpd_incident){
        mlpd_site_of(log, kind, event), {.time = event->time, .count = 1}, event->object};
}

/* The waiting thread's stack has kept the object in its place. */
static void end_wait(struct mlpd_log *log, struct mlpd_thread *thread, uint64_t time)
{
    thread->wait.amount.duration = mlpd_elapsed(thread->wait.amount.time, time);
    if (thread->wait.site.kind)
        defer_incident(log, thread->wait, time);
    thread->wait.site.kind = 0;
}

static void take_monitor(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_incident wait = incident_of(log, ACTIVITY_MONITOR, event);
    struct mlpd_thread *thread = mlpd_thread_at(log, event->thread, event->time);
    end_wait(log, thread, event->time);
    if (event->code == MONITOR_CONTENDED)
        thread->wait = wait;
}

static void take_sync(struct mlpd_log *log, const struct mlpd_event *event)
{
    resolve_pending(log, true);
    log->objects.sync_time = event->time;
    if (event->code == SYNC_WORLD_STOPPED && !(log->header.watches & WATCH_MOVES))
        map_free(&log->objects.types);
}

void mlpd_objects_take(struct mlpd_log *log, const struct mlpd_event *event)
{
    if (event->kind == MLPD_ALLOC)
        take_allocation(log, event);
    else if (event->kind == MLPD_MOVES)
        take_moves(&log->objects, event);
    else if (event->kind == MLPD_THROW)
        defer_incident(log, incident_of(log, ACTIVITY_THROW, event), event->time);
    else if (event->kind == MLPD_MONITOR)
        take_monitor(log, event);
    else
        take_sync(log, event);
}

void mlpd_objects_finish(struct mlpd_log *log)
{
    vector_each (thread, &log->threads.all)
        end_wait(log, thread, log->end);
    resolve_pending(log, log->has_shut_down);
    if (log->objects.is_needed && !is_following(log))
        builder_problem(log->builder, PROBLEM_NOTE,
                        "without allocations, the log has no types for exceptions and locks",
                        "Give Mono's profiler the argument alloc.");
}

void mlpd_objects_free(struct mlpd_objects *objects)
{
    map_free(&objects->types);
    vector_free(&objects->pending);
}
