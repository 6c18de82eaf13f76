#include "output/activity.h"

#define BRIEF_METHODS 5

void put_compile_time(struct terminal *terminal, const struct report *report)
{
    CLEANUP(tally_free) struct tally compiled;
    CLEANUP(tally_free) struct tally deoptimised;
    tally_make(report->selection, ACTIVITY_COMPILE, 0, &compiled);
    tally_make(report->selection, ACTIVITY_DEOPT, 0, &deoptimised);
    if (compiled.total.duration)
        terminal_words(terminal, STYLE_PLAIN, "; compiling took %s%s",
                       estimate_prefix(report, ACTIVITY_COMPILE),
                       units_time(compiled.total.duration).text);
    if (report_watches(report, ACTIVITY_DEOPT))
        terminal_words(terminal, STYLE_PLAIN, "; %s deoptimisation%s",
                       deoptimised.total.count ? units_count(deoptimised.total.count).text : "no",
                       plural(deoptimised.total.count));
}

static bool is_timed_method(const struct tally_row *row)
{
    return *row->name && row->duration;
}

void put_slowest_compiled(struct terminal *terminal, const struct report *report)
{
    static const struct column columns[] = {
        {"   Time", .right = true},
        {"Times", .right = true, .optional = 2},
        {"Code", .right = true, .optional = 1},
        {"Slowest to compile", .fit = FIT_NAME},
        {0},
    };
    CLEANUP(tally_free) struct tally methods;
    tally_make(report->selection, ACTIVITY_COMPILE, TALLY_BY_NAME, &methods);
    CLEANUP(table_free) struct table table = {.columns = columns};
    size_t room = report_rows_shown(report, methods.rows.count, BRIEF_METHODS);
    size_t count = 0;
    vector_each (row, &methods.rows) {
        if (!is_timed_method(row) || ++count > room)
            continue;
        table_add(&table, STYLE_BOLD, units_time(row->duration).text);
        table_add(&table, STYLE_PLAIN, units_count(row->count).text);
        table_add(&table, STYLE_PLAIN, row->bytes ? units_size(row->bytes).text : "");
        table_add(&table, STYLE_PLAIN, row->name);
    }
    if (!count)
        return;
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, count - MIN(count, room));
}

void put_deoptimised(struct terminal *terminal, const struct report *report)
{
    static const struct column columns[] = {
        {"  Times", .right = true},
        {"Most deoptimised", .fit = FIT_NAME},
        {"Reason", .fit = FIT_START, .wide = true},
        {0},
    };
    CLEANUP(tally_free) struct tally methods;
    tally_make(report->selection, ACTIVITY_DEOPT, TALLY_BY_NAME | TALLY_BY_DETAIL, &methods);
    CLEANUP(table_free) struct table table = {.columns = columns};
    size_t room = report_rows_shown(report, methods.rows.count, BRIEF_METHODS);
    size_t count = 0;
    vector_each (row, &methods.rows) {
        if ((!*row->name && !*row->detail) || ++count > room)
            continue;
        table_add(&table, STYLE_PLAIN, units_count(row->count).text);
        table_add(&table, STYLE_PLAIN, *row->name ? row->name : UNKNOWN_NAME);
        table_add(&table, STYLE_DIM, row->detail);
    }
    if (!count)
        return;
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, count - MIN(count, room));
}

void json_compile_time(struct json *json, const struct report *report)
{
    CLEANUP(tally_free) struct tally methods;
    tally_make(report->selection, ACTIVITY_COMPILE, TALLY_BY_NAME, &methods);
    json_open_object(json, "compile_time");
    json_coverage(json, report, ACTIVITY_COMPILE);
    json_number(json, "count", methods.total.count);
    json_number(json, "total_ns", methods.total.duration);
    json_open_list(json, "methods");
    vector_each (row, &methods.rows) {
        if (!*row->name)
            continue;
        json_open_object(json, NULL);
        json_text(json, "name", row->name);
        json_number(json, "count", row->count);
        json_number(json, "total_ns", row->duration);
        json_number(json, "code_bytes", row->bytes);
        json_close_object(json);
    }
    json_close_list(json);
    json_close_object(json);
}

void json_deoptimised(struct json *json, const struct report *report)
{
    CLEANUP(tally_free) struct tally methods;
    tally_make(report->selection, ACTIVITY_DEOPT, TALLY_BY_NAME | TALLY_BY_DETAIL, &methods);
    json_open_object(json, "deoptimisations");
    json_coverage(json, report, ACTIVITY_DEOPT);
    json_number(json, "count", methods.total.count);
    json_open_list(json, "methods");
    vector_each (row, &methods.rows) {
        json_open_object(json, NULL);
        json_text(json, "name", row->name);
        json_text(json, "reason", row->detail);
        json_number(json, "count", row->count);
        json_close_object(json);
    }
    json_close_list(json);
    json_close_object(json);
}
