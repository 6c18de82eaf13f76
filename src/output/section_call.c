#include "base/buffer.h"
#include "output/activity.h"
#include "query/calls.h"

#define CALLERS_SHOWN 3

static void add_callee(struct table *table, const struct report *report,
                       const struct callee *callee)
{
    table_add(table, STYLE_BOLD, units_time(callee->row->self).text);
    table_add(table, STYLE_PLAIN, units_time(callee->row->total).text);
    table_add(table, STYLE_PLAIN, units_count(callee->calls).text);
    table_add(table, STYLE_DIM,
              callee->calls ? units_time(callee->row->total / callee->calls).text : "");
    table_add(table, STYLE_PLAIN, callee->row->name);
    CLEANUP(buffer_free) struct buffer callers = {0};
    size_t count = callee->callers.count;
    size_t shown = report->verbose ? count : MIN(count, CALLERS_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        const struct caller *caller = &callee->callers.items[i];
        buffer_add_format(&callers, "%s%s", i ? ", " : "", caller->row->name);
        if (caller->calls < callee->calls)
            buffer_add_format(&callers, " (%s)", units_count(caller->calls).text);
    }
    table_add_format(table, STYLE_DIM, "%s%s", buffer_text(&callers), shown < count ? ", …" : "");
}

void call_write_text(const struct report *report, struct terminal *terminal)
{
    static const struct column columns[] = {
        {"Self", .right = true},
        {"Total", .right = true},
        {"Calls", .right = true},
        {"Per call", .right = true, .optional = 1},
        {"Function", .fit = FIT_NAME},
        {"Called from", .fit = FIT_START, .optional = 2, .wide = true},
        {0},
    };
    if (!put_activity_title(terminal, report, ACTIVITY_CALL))
        return;
    CLEANUP(calls_free) struct calls calls;
    calls_make(report->selection, &calls);
    size_t count = calls.functions.count;
    put_traced_lead(terminal, report, ACTIVITY_CALL, &calls.breakdown);
    if (count)
        terminal_words(terminal, STYLE_DIM, "; times include waits, and the cost of tracing");
    terminal_end_line(terminal);
    put_coverage(terminal, report, ACTIVITY_CALL);
    size_t shown = report_rows_shown(report, count, BRIEF_ROWS);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++)
        add_callee(&table, report, &calls.functions.items[i]);
    table_print(&table, terminal);
    put_more(terminal, count - shown);
    put_stacks_hint(terminal, &calls.breakdown);
}

static void write_callee(struct json *json, const struct callee *callee)
{
    json_open_object(json, NULL);
    json_row_identity(json, callee->row);
    json_number(json, "calls", callee->calls);
    json_number(json, "self_ns", callee->row->self);
    json_number(json, "total_ns", callee->row->total);
    json_open_list(json, "callers");
    vector_each (caller, &callee->callers) {
        json_open_object(json, NULL);
        json_text(json, "name", caller->row->name);
        json_number(json, "calls", caller->calls);
        json_close_object(json);
    }
    json_close_list(json);
    json_close_object(json);
}

void call_write_json(const struct report *report, struct json *json)
{
    CLEANUP(calls_free) struct calls calls;
    calls_make(report->selection, &calls);
    json_coverage(json, report, ACTIVITY_CALL);
    json_number(json, "calls", calls.breakdown.total.count);
    json_number(json, "total_ns", calls.breakdown.total.amount);
    json_open_list(json, "functions");
    vector_each (callee, &calls.functions)
        write_callee(json, callee);
    json_close_list(json);
}
