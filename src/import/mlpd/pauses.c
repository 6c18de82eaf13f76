/* One activity for each collection. Where a pause holds several, they share it out. */
#include "import/mlpd/log.h"

enum gc_event {
    GC_START = 0,
    GC_END = 5,
    GC_STOPPING_WORLD = 6,
    GC_STARTED_WORLD = 9
};

#define NURSERY 0

static void add_collection(struct mlpd_pause *pause, const char *name)
{
    vector_push(&pause->collections, (struct mlpd_collection){name, pause->boundary});
}

static void start_collection(struct mlpd_pause *pause, uint64_t generation, uint64_t time)
{
    if (pause->is_collecting)
        pause->boundary = time;
    /* A major collection that does not end in this pause goes on beside the program. */
    add_collection(pause, generation == NURSERY ? "minor" : "concurrent major start");
    pause->is_collecting = true;
}

static void end_collection(struct mlpd_pause *pause, uint64_t generation, uint64_t time)
{
    if (!pause->is_collecting)
        add_collection(pause, "concurrent major finish");
    else if (generation != NURSERY)
        vector_last(&pause->collections).name = "major";
    pause->is_collecting = false;
    pause->boundary = time;
}

static void end_pause(struct mlpd_log *log, struct mlpd_pause *pause, uint32_t thread,
                      uint64_t time)
{
    vector_each (collection, &pause->collections) {
        bool is_last = collection == &vector_last(&pause->collections);
        uint64_t end = is_last ? time : collection[1].start;
        mlpd_add_activity(log, (struct activity_record){
                                   .time = collection->start,
                                   .thread = thread,
                                   .kind = ACTIVITY_GC,
                                   .name = collection->name,
                                   .count = 1,
                                   .duration = mlpd_elapsed(collection->start, end),
                               });
    }
    pause->collections.count = 0;
    pause->is_collecting = false;
}

void mlpd_pauses_take(struct mlpd_log *log, const struct mlpd_event *event)
{
    if (event->kind == MLPD_RESIZE) {
        mlpd_add_counter(log, (struct counter_record){event->time, .name = "heap size",
                                                      .unit = "bytes", .value = event->size});
        return;
    }
    /* A pause's end may follow the start of another thread's next in the file. */
    struct mlpd_thread *thread = mlpd_thread_at(log, event->thread, event->time);
    if (event->code == GC_STOPPING_WORLD)
        thread->pause.boundary = event->time;
    else if (event->code == GC_START)
        start_collection(&thread->pause, event->size, event->time);
    else if (event->code == GC_END)
        end_collection(&thread->pause, event->size, event->time);
    else if (event->code == GC_STARTED_WORLD)
        end_pause(log, &thread->pause, thread->id, event->time);
}
