#include "graft/graft_scion.h"

#include <string.h>

#include "base/capped.h"
#include "base/clock.h"
#include "base/search.h"
#include "import/import.h"

/* Two clocks that put their zero this close together are the same. */
#define CLOCK_SLACK SECOND
#define REPLACED_SUFFIX "-native"

struct span {
    uint64_t start;
    uint64_t end;
};

struct scion_thread {
    VECTOR(struct span) spans; /* of its samples; in order, and apart */
    uint64_t owed;             /* what they stand for beyond those of ours that they have made */
};

struct graft_scion {
    const struct graft_stock *stock;
    const struct pauses *pauses;
    struct batch *batch;
    uint64_t clock_shift;
    uint64_t last_problem;
    bool has_strangers;
    struct event_record replaced;
    /* By imported id. */
    uint64_t twin_event; /* that which the recording sampled too */
    struct map periods;
    struct map process_ids;
    struct map thread_ids;
    /* By the recording's id. */
    VECTOR(struct scion_thread) threads;
};

struct graft_scion *graft_scion_new(const struct graft_stock *stock, const struct pauses *pauses)
{
    struct graft_scion *scion = allocate(sizeof *scion);
    *scion = (struct graft_scion){.stock = stock,
                                  .pauses = pauses,
                                  .batch = batch_new(),
                                  .last_problem = stock->last_problem};
    batch_add(scion->batch, &(struct record){RECORD_SEGMENT, .segment = {stock->end}});
    return scion;
}

static void set_clock(struct graft_scion *scion, const struct run_record *run)
{
    uint64_t shift = (run->wall_time - run->time) - (scion->stock->date - scion->stock->start);
    scion->clock_shift = run->wall_time && MIN(shift, -shift) > CLOCK_SLACK ? shift : 0;
}

/* The first id after the recording's is that of the replaced samples. */
static uint64_t event_id(const struct graft_scion *scion, uint64_t imported)
{
    const struct graft_stock *stock = scion->stock;
    return imported == scion->twin_event ? stock->event.id : stock->last_event + 1 + imported;
}

static bool fit_event(struct graft_scion *scion, struct event_record *event)
{
    const struct graft_stock *stock = scion->stock;
    map_put(&scion->periods, event->id, MAX(event->period, 1));
    if (scion->twin_event || strcmp(event->name, stock->event.name) != 0) {
        event->id = event_id(scion, event->id);
        return true;
    }
    scion->twin_event = event->id;
    scion->replaced = stock->event;
    scion->replaced.id = stock->last_event + 1;
    scion->replaced.name = text_format("%s" REPLACED_SUFFIX, stock->event.name);
    return false;
}

static void match_process(struct graft_scion *scion, const struct process_record *process)
{
    uint64_t id = map_get(&scion->stock->processes, process->pid);
    if (id)
        map_put(&scion->process_ids, process->id, id);
}

static void match_thread(struct graft_scion *scion, const struct thread_record *thread)
{
    uint64_t process = map_get(&scion->process_ids, thread->process);
    uint64_t id = map_get(&scion->stock->threads, map_pair(process, thread->tid));
    scion->has_strangers |= !id;
    if (!id)
        return;
    map_put(&scion->thread_ids, thread->id, id);
    vector_resize(&scion->threads, MAX(scion->threads.count, id + 1));
}

static bool fit_id(const struct map *ids, uint64_t *id)
{
    *id = map_get(ids, *id);
    return *id != 0;
}

static bool fit_time(const struct graft_scion *scion, uint64_t *time)
{
    *time += scion->clock_shift;
    return *time <= scion->stock->end && !pauses_contain(scion->pauses, *time);
}

static void fit_problem(struct graft_scion *scion, uint64_t *id)
{
    *id += *id ? scion->stock->last_problem : 0;
    scion->last_problem = MAX(scion->last_problem, *id);
}

static void cover(struct scion_thread *thread, struct span span)
{
    while (thread->spans.count && span.start <= vector_last(&thread->spans).end) {
        const struct span *last = &thread->spans.items[--thread->spans.count];
        span = (struct span){MIN(span.start, last->start), MAX(span.end, last->end)};
    }
    vector_push(&thread->spans, span);
}

/* A report counts samples, so each of one event must stand for the same time. */
static void add_sample(struct graft_scion *scion, struct sample_record sample)
{
    if (!fit_id(&scion->thread_ids, &sample.thread) || !fit_time(scion, &sample.time))
        return;
    struct scion_thread *thread = &scion->threads.items[sample.thread];
    uint64_t period = sample.period ? sample.period : map_get(&scion->periods, sample.event);
    uint64_t start = sample.time - MIN(sample.time, period);
    uint64_t length =
        MIN(product_capped(period, sum_capped(sample.repeats, 1)), scion->stock->end - start);
    if (!sample.repeats)
        cover(thread, (struct span){start, sample.time});
    if (sample.event == scion->twin_event) {
        thread->owed += length;
        uint64_t count = thread->owed / scion->stock->event.period;
        thread->owed %= scion->stock->event.period;
        if (!count)
            return;
        sample.time = MIN(start + scion->stock->event.period, sample.time);
        sample.period = 0;
        sample.repeats = count - 1;
    }
    sample.event = event_id(scion, sample.event);
    fit_problem(scion, &sample.problem);
    batch_add(scion->batch, &(struct record){RECORD_SAMPLE, .sample = sample});
}

/* Whether the record, as it is now, belongs in the segment. */
static bool fit_happening(struct graft_scion *scion, struct record *record)
{
    switch (record->type) {
    case RECORD_MARKER:
        return fit_id(&scion->thread_ids, &record->marker.thread) &&
               fit_time(scion, &record->marker.time);
    case RECORD_COUNTER:
        return fit_id(&scion->process_ids, &record->counter.process) &&
               fit_time(scion, &record->counter.time);
    case RECORD_ACTIVITY:
        record->activity.thread = map_get(&scion->thread_ids, record->activity.thread);
        return fit_id(&scion->process_ids, &record->activity.process) &&
               fit_time(scion, &record->activity.time);
    case RECORD_COVERAGE:
        return fit_id(&scion->process_ids, &record->coverage.process);
    default:
        return false;
    }
}

static bool fit(struct graft_scion *scion, struct record *record)
{
    switch (record->type) {
    case RECORD_RUN:
        set_clock(scion, &record->run);
        return false;
    case RECORD_PROCESS:
        match_process(scion, &record->process);
        return false;
    case RECORD_THREAD:
        match_thread(scion, &record->thread);
        return false;
    case RECORD_SAMPLE:
        add_sample(scion, record->sample);
        return false;
    case RECORD_EVENT:
        return fit_event(scion, &record->event);
    case RECORD_PROBLEM:
        fit_problem(scion, &record->problem.id);
        return true;
    case RECORD_LOCATION:
        fit_problem(scion, &record->location.problem);
        return true;
    case RECORD_MODULE:
    case RECORD_FUNCTION:
    case RECORD_STACK:
        return true;
    default:
        return fit_happening(scion, record);
    }
}

static struct error *take(void *context, const struct record *imported)
{
    struct graft_scion *scion = context;
    struct record record = *imported;
    if (fit(scion, &record))
        batch_add(scion->batch, &record);
    return NULL;
}

struct error *graft_scion_import(struct graft_scion *scion, const char *path)
{
    struct trace_health health;
    TRY(import_records(path, (struct record_sink){take, scion}, &health));
    if (scion->has_strangers)
        graft_scion_note(scion,
                         "the program's own profile has threads that the recording lacks, and "
                         "their script frames are left out",
                         "Run jitsight in the same pid namespace as the program.");
    return NULL;
}

void graft_scion_note(struct graft_scion *scion, const char *cause, const char *fix)
{
    struct problem_record note = {++scion->last_problem, PROBLEM_NOTE, cause, fix};
    batch_add(scion->batch, &(struct record){RECORD_PROBLEM, .problem = note});
}

const struct event_record *graft_scion_replaced_event(const struct graft_scion *scion)
{
    return scion->twin_event ? &scion->replaced : NULL;
}

bool graft_scion_covers(const struct graft_scion *scion, uint64_t thread, uint64_t time)
{
    if (thread >= scion->threads.count)
        return false;
    const struct span *spans = scion->threads.items[thread].spans.items;
    size_t count = search_count_up_to(spans, scion->threads.items[thread].spans.count, start, time);
    return count && time <= spans[count - 1].end;
}

struct batch *graft_scion_batch(const struct graft_scion *scion)
{
    return scion->batch;
}

void graft_scion_free(struct graft_scion *scion)
{
    vector_each (thread, &scion->threads)
        vector_free(&thread->spans);
    vector_free(&scion->threads);
    map_free(&scion->periods);
    map_free(&scion->process_ids);
    map_free(&scion->thread_ids);
    free((char *)scion->replaced.name);
    batch_free(scion->batch);
    free(scion);
}
