#include "output/activity.h"
#include "query/pauses.h"

static const char *kind_name(const char *name)
{
    return *name ? name : UNKNOWN_NAME;
}

static void put_figures(struct terminal *terminal, const struct pauses *pauses)
{
    const struct pause_figures *total = &pauses->total;
    if (!total->count) {
        terminal_words(terminal, STYLE_PLAIN, "none");
        return;
    }
    terminal_words(terminal, STYLE_PLAIN, "%s pause%s, %s in all", units_count(total->count).text,
                   plural(total->count), units_time(total->total_ns).text);
    if (total->total_ns && total->total_ns <= pauses->span_ns)
        terminal_words(terminal, STYLE_PLAIN, " (%s of the time)",
                       percent_text(total->total_ns, pauses->span_ns).text);
    if (pauses->processes.count > 1)
        terminal_words(terminal, STYLE_PLAIN, ", in %zu processes", pauses->processes.count);
    terminal_words(terminal, STYLE_PLAIN, "; the longest %s%s", total->merged ? "at least " : "",
                   units_time(total->maximum_ns).text);
}

void put_gc_lead(struct terminal *terminal, const struct report *report)
{
    CLEANUP(pauses_free) struct pauses pauses;
    pauses_make(report->selection, &pauses);
    put_figures(terminal, &pauses);
}

static void put_heaps(struct terminal *terminal, const struct report *report)
{
    CLEANUP(counters_free) struct counters used;
    CLEANUP(counters_free) struct counters sizes;
    counters_make_named(report->selection, COUNTER_HEAP_USED, &used);
    counters_make_named(report->selection, COUNTER_HEAP_SIZE, &sizes);
    size_t shown = report_rows_shown(report, used.all.count, BRIEF_PROCESSES);
    for (size_t i = 0; i < shown; i++) {
        const struct counter *heap = &used.all.items[i];
        terminal_title(terminal, "");
        terminal_words(terminal, STYLE_PLAIN, "heap: up to %s seen in use, %s last",
                       amount_text((double)heap->maximum, heap->unit).text,
                       amount_text((double)vector_last(&heap->series).value, heap->unit).text);
        vector_each (size, &sizes.all) {
            if (size->process == heap->process)
                terminal_words(terminal, STYLE_PLAIN, "; its size up to %s",
                               amount_text((double)size->maximum, size->unit).text);
        }
        if (used.all.count > 1)
            put_process(terminal, heap->process);
        terminal_end_line(terminal);
    }
    put_more(terminal, used.all.count - shown);
}

static void put_kinds(struct terminal *terminal, const struct report *report,
                      const struct pauses *pauses)
{
    static const struct column columns[] = {
        {"Pauses", .right = true},   {"Total", .right = true},
        {"Mean", .right = true},     {"p99", .right = true, .optional = 1},
        {"Maximum", .right = true},  {"Kind", .fit = FIT_NAME},
        {"Process", .fit = FIT_END}, {0},
    };
    size_t shown = report_rows_shown(report, pauses->kinds.count, BRIEF_ROWS);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++) {
        const struct pause_figures *kind = &pauses->kinds.items[i];
        table_add(&table, STYLE_PLAIN, units_count(kind->count).text);
        table_add(&table, STYLE_BOLD, units_time(kind->total_ns).text);
        table_add(&table, STYLE_PLAIN, units_time(pauses_mean_ns(kind)).text);
        table_add_format(&table, STYLE_PLAIN, "%s%s", kind->merged ? "~" : "",
                         units_time(kind->p99_ns).text);
        table_add_format(&table, STYLE_PLAIN, "%s%s", kind->merged ? "≥" : "",
                         units_time(kind->maximum_ns).text);
        table_add(&table, STYLE_PLAIN, kind_name(kind->name));
        table_add_process(&table, pauses->processes.count > 1 ? kind->process : NULL);
    }
    table_print(&table, terminal);
    put_more(terminal, pauses->kinds.count - shown);
}

static const struct profile_process *process_of(const struct report *report,
                                                const struct profile_activity *pause)
{
    return &report->profile->processes.items[profile_activity_process(report->profile, pause)];
}

static void put_each(struct terminal *terminal, const struct report *report,
                     const struct pauses *pauses)
{
    static const struct column columns[] = {
        {"At", .right = true},       {"Pause", .right = true},
        {"Merged", .right = true},   {"Heap after", .right = true, .optional = 2},
        {"Kind", .fit = FIT_NAME},   {"Cause", .fit = FIT_START, .optional = 1},
        {"Process", .fit = FIT_END}, {0},
    };
    size_t shown = report_rows_shown(report, pauses->all.count, 0);
    if (!shown)
        return;
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++) {
        const struct profile_activity *pause = &pauses->all.items[i];
        table_add(&table, STYLE_DIM, units_time(pause->time).text);
        table_add(&table, STYLE_PLAIN, units_time(pause->duration).text);
        table_add(&table, STYLE_PLAIN, pause->count > 1 ? units_count(pause->count).text : "");
        table_add(&table, STYLE_PLAIN, pause->bytes ? units_size(pause->bytes).text : "");
        table_add(&table, STYLE_PLAIN, kind_name(pause->name));
        table_add(&table, STYLE_DIM, pause->detail);
        table_add_process(&table, pauses->processes.count > 1 ? process_of(report, pause) : NULL);
    }
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, pauses->all.count - shown);
}

void gc_write_text(const struct report *report, struct terminal *terminal)
{
    if (!put_activity_title(terminal, report, ACTIVITY_GC))
        return;
    CLEANUP(pauses_free) struct pauses pauses;
    pauses_make(report->selection, &pauses);
    put_figures(terminal, &pauses);
    terminal_end_line(terminal);
    put_heaps(terminal, report);
    if (pauses.total.count)
        put_coverage(terminal, report, ACTIVITY_GC);
    put_kinds(terminal, report, &pauses);
    put_each(terminal, report, &pauses);
}

static void json_figures(struct json *json, const struct pause_figures *figures)
{
    if (figures->name)
        json_text(json, "name", figures->name);
    if (figures->process)
        json_process(json, figures->process);
    json_number(json, "count", figures->count);
    json_number(json, "total_ns", figures->total_ns);
    json_number(json, "mean_ns", pauses_mean_ns(figures));
    json_number(json, "p99_ns", figures->p99_ns);
    json_number(json, "maximum_ns", figures->maximum_ns);
    json_number(json, "merged", figures->merged);
    json_bool(json, "exact", figures->merged == 0);
}

static void json_groups(struct json *json, const char *key, const struct pause_figures *groups,
                        size_t count)
{
    json_open_list(json, key);
    for (size_t i = 0; i < count; i++) {
        json_open_object(json, NULL);
        json_figures(json, &groups[i]);
        json_close_object(json);
    }
    json_close_list(json);
}

void gc_write_json(const struct report *report, struct json *json)
{
    CLEANUP(pauses_free) struct pauses pauses;
    pauses_make(report->selection, &pauses);
    json_coverage(json, report, ACTIVITY_GC);
    json_figures(json, &pauses.total);
    json_groups(json, "processes", pauses.processes.items, pauses.processes.count);
    json_groups(json, "kinds", pauses.kinds.items, pauses.kinds.count);
    json_counter_ranges(json, "heap_used", report, COUNTER_HEAP_USED);
    json_counter_ranges(json, "heap_size", report, COUNTER_HEAP_SIZE);
    json_open_list(json, "pauses");
    vector_each (pause, &pauses.all) {
        json_open_object(json, NULL);
        json_number(json, "time_ns", pause->time);
        json_number(json, "duration_ns", pause->duration);
        json_number(json, "count", pause->count);
        json_text(json, "name", pause->name);
        json_text(json, "cause", pause->detail);
        json_number(json, "heap_bytes", pause->bytes);
        json_number(json, "pid", process_of(report, pause)->pid);
        json_close_object(json);
    }
    json_close_list(json);
}
