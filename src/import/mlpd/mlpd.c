#include "import/mlpd/mlpd.h"

#include "import/mlpd/log.h"
#include "import/mlpd/stream.h"

typedef void event_handler(struct mlpd_log *log, const struct mlpd_event *event);

static void note_method(struct mlpd_log *log, const struct mlpd_event *event)
{
    mlpd_methods_note(log, event);
    mlpd_code_note(log, event);
}

static void note_incident(struct mlpd_log *log, const struct mlpd_event *event)
{
    (void)event;
    log->objects.is_needed = true;
}

static const struct {
    event_handler *note;
    event_handler *take;
} handlers[] = {
    [MLPD_ALLOC] = {.take = mlpd_objects_take},
    [MLPD_THROW] = {note_incident, mlpd_objects_take},
    [MLPD_MONITOR] = {note_incident, mlpd_objects_take},
    [MLPD_GC] = {.take = mlpd_pauses_take},
    [MLPD_RESIZE] = {.take = mlpd_pauses_take},
    [MLPD_MOVES] = {.take = mlpd_objects_take},
    [MLPD_SYNC] = {.take = mlpd_objects_take},
    [MLPD_CLASS] = {.note = mlpd_types_note},
    [MLPD_VTABLE] = {.note = mlpd_types_note},
    [MLPD_IMAGE] = {.note = mlpd_types_note},
    [MLPD_IMAGE_END] = {.note = mlpd_types_note},
    [MLPD_DOMAIN_END] = {.note = mlpd_types_note},
    [MLPD_THREAD_NAME] = {.note = mlpd_threads_note},
    [MLPD_THREAD_END] = {.note = mlpd_threads_note},
    [MLPD_METHOD] = {.note = note_method},
    [MLPD_ENTER] = {.take = mlpd_calls_take},
    [MLPD_LEAVE] = {.take = mlpd_calls_take},
    [MLPD_CODE_BUFFER] = {.note = mlpd_code_note},
    [MLPD_SYMBOL] = {.note = mlpd_code_note},
    [MLPD_SAMPLE] = {.take = mlpd_samples_take},
    [MLPD_SHOT_START] = {.take = mlpd_heap_take},
    [MLPD_SHOT_OBJECT] = {.take = mlpd_heap_take},
    [MLPD_SHOT_ROOTS] = {.take = mlpd_heap_take},
    [MLPD_SHOT_END] = {.take = mlpd_heap_take},
    [MLPD_ROOT_RANGE] = {.note = mlpd_heap_note},
    [MLPD_ROOT_RANGE_END] = {.note = mlpd_heap_note},
    [MLPD_COUNTER_NAMES] = {.note = mlpd_counters_note},
    [MLPD_COUNTER_READINGS] = {.note = mlpd_counters_note},
};

static void note_event(void *context, const struct mlpd_event *event)
{
    struct mlpd_log *log = context;
    log->start = MIN(log->start, event->time);
    log->end = MAX(log->end, event->time);
    if (handlers[event->kind].note)
        handlers[event->kind].note(log, event);
}

static void take_event(void *context, const struct mlpd_event *event)
{
    struct mlpd_log *log = context;
    if (handlers[event->kind].take && !log->builder->error)
        handlers[event->kind].take(log, event);
}

static void add_coverages(struct mlpd_log *log)
{
    static const struct {
        enum mlpd_watch watch;
        enum activity_kind kind;
    } subjects[] = {
        {WATCH_GC, ACTIVITY_GC},        {WATCH_ALLOCS, ACTIVITY_ALLOC},
        {WATCH_THROWS, ACTIVITY_THROW}, {WATCH_MONITORS, ACTIVITY_MONITOR},
        {WATCH_CALLS, ACTIVITY_CALL},   {WATCH_HEAP_SHOTS, ACTIVITY_HEAP_SHOT},
    };
    uint32_t watches = log->header.watches;
    mlpd_add_coverage(log, ACTIVITY_LOAD, "Mono's log");
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        if (watches & subjects[i].watch)
            mlpd_add_coverage(log, subjects[i].kind, "Mono's log");
    }
    if (watches & WATCH_CALLS)
        builder_problem(log->builder, PROBLEM_NOTE,
                        watches & WATCH_SOME_CALLS
                            ? "calls, and the stacks of other events, have only what callspec chose"
                            : "calls, and the stacks of other events, lack precompiled methods",
                        "For whole stacks, leave out the argument calls.");
}

static void settle(struct mlpd_log *log)
{
    const struct mlpd_header *header = &log->header;
    AUTO_FREE char *command = text_format("mono --profile=%s", header->arguments);
    builder_run(log->builder, "Mono's log profiler", command, log->start, header->wall_time);
    log->process = builder_process(log->builder, header->pid, "mono");
    add_coverages(log);
    history_sort(&log->threads.ends);
    history_sort(&log->threads.names);
    history_sort(&log->code.symbols);
    mlpd_types_settle(log);
    mlpd_methods_settle(log);
    mlpd_heap_settle(log);
    mlpd_counters_settle(log);
}

static void finish(struct mlpd_log *log, const char *name)
{
    mlpd_calls_finish(log);
    mlpd_objects_finish(log);
    mlpd_tally_flush(log);
    builder_add(log->builder, &(struct record){RECORD_END, .end = {log->end}});
    if (log->has_shut_down)
        return;
    AUTO_FREE char *cause =
        text_format("'%s' is cut off, and lacks the last events of the run", name);
    builder_warn(log->builder, cause, "Let the program end by itself, and copy the whole file.");
}

static void log_free(struct mlpd_log *log)
{
    free(log->header.arguments);
    interner_free(&log->texts);
    mlpd_types_free(&log->types);
    mlpd_methods_free(&log->methods);
    mlpd_threads_free(&log->threads);
    mlpd_objects_free(&log->objects);
    interner_free(&log->tally.keys);
    vector_free(&log->tally.amounts);
    mlpd_heap_free(&log->heap);
    range_map_free(&log->code.ranges);
    history_free(&log->code.symbols);
    mlpd_counters_free(&log->counters);
}

static struct error *read_log(struct source *source, struct builder *builder)
{
    CLEANUP(log_free) struct mlpd_log log = {.builder = builder};
    CLEANUP(mlpd_stream_close) struct mlpd_stream stream = {.source = source};
    TRY(mlpd_header_read(source, &log.header));
    log.start = log.end = log.header.time;
    TRY(mlpd_stream_read(&stream, (struct mlpd_visitor){note_event, &log}));
    settle(&log);
    log.has_shut_down = !stream.is_cut && mlpd_main_thread_ends(&log);
    TRY(mlpd_stream_read_again(&stream, (struct mlpd_visitor){take_event, &log}));
    finish(&log, source->name);
    return NULL;
}

static bool recognise(struct cursor head)
{
    return cursor_u32(&head) == MLPD_MAGIC;
}

const struct importer mlpd_importer = {.recognise = recognise, .read = read_log};
