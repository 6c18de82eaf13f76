#include "graft/graft_stock.h"

#include "import/import.h"

static void take_event(struct graft_stock *stock, const struct event_record *event)
{
    stock->last_event = MAX(stock->last_event, event->id);
    if (stock->event.id)
        return;
    stock->event = *event;
    stock->event.name = arena_copy_text(&stock->texts, event->name);
    stock->event.unit = arena_copy_text(&stock->texts, event->unit);
}

static struct error *take(void *context, const struct record *record)
{
    struct graft_stock *stock = context;
    if (record->type == RECORD_RUN) {
        stock->start = record->run.time;
        stock->date = record->run.wall_time;
    } else if (record->type == RECORD_END) {
        stock->end = record->end.time;
    } else if (record->type == RECORD_EVENT) {
        take_event(stock, &record->event);
    } else if (record->type == RECORD_PROBLEM) {
        stock->last_problem = MAX(stock->last_problem, record->problem.id);
    } else if (record->type == RECORD_PROCESS && record->process.id) {
        map_put(&stock->processes, record->process.pid, record->process.id);
    } else if (record->type == RECORD_THREAD && record->thread.id) {
        map_put(&stock->threads, map_pair(record->thread.process, record->thread.tid),
                record->thread.id);
    }
    return NULL;
}

struct error *graft_stock_read(const char *recording, struct graft_stock *stock)
{
    struct trace_health health;
    TRY(import_records(recording, (struct record_sink){take, stock}, &health));
    if (health.cut_off || health.damaged_bytes || !stock->event.period)
        return error_new("it is not whole");
    return NULL;
}

void graft_stock_free(struct graft_stock *stock)
{
    map_free(&stock->processes);
    map_free(&stock->threads);
    arena_free(&stock->texts);
}
