#include "output/section.h"
#include "query/counters.h"

#define USUAL_COUNTERS 20

static bool is_listed(const struct report *report, const struct counter *counter)
{
    return !report->is_brief || !counter_is_built_in(counter);
}

static size_t count_listed(const struct report *report, const struct counters *counters)
{
    size_t count = 0;
    vector_each (counter, &counters->all)
        count += is_listed(report, counter);
    return count;
}

bool counter_is_empty(const struct report *report)
{
    CLEANUP(counters_free) struct counters counters;
    counters_make(report->selection, &counters);
    return count_listed(report, &counters) == 0;
}

static void add_counter(struct table *table, const struct counter *counter)
{
    const double amounts[] = {(double)counter->series.items[0].value,
                              (double)vector_last(&counter->series).value, (double)counter->minimum,
                              counter->mean, (double)counter->maximum};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        table_add(table, STYLE_PLAIN, amount_text(amounts[i], counter->unit).text);
    table_add(table, STYLE_DIM, unit_unsaid(counter->unit));
    table_add(table, STYLE_PLAIN, counter->name);
    table_add_process(table, counter->process);
}

void counter_write_text(const struct report *report, struct terminal *terminal)
{
    static const struct column columns[] = {
        {"First", .right = true, .optional = 2},
        {"Last", .right = true},
        {"Minimum", .right = true},
        {"Mean", .right = true},
        {"Maximum", .right = true},
        {"Unit", .optional = 3},
        {"Counter", .fit = FIT_NAME},
        {"Process", .optional = 1},
        {0},
    };
    CLEANUP(counters_free) struct counters counters;
    counters_make(report->selection, &counters);
    size_t count = count_listed(report, &counters);
    terminal_title(terminal, "Counters");
    if (count)
        terminal_words(terminal, STYLE_PLAIN, "%s, with means over time", units_count(count).text);
    else
        terminal_words(terminal, STYLE_PLAIN, "none");
    terminal_end_line(terminal);
    size_t shown = report->verbose ? count : MIN(count, USUAL_COUNTERS);
    CLEANUP(table_free) struct table table = {.columns = columns};
    size_t listed = 0;
    vector_each (counter, &counters.all) {
        if (is_listed(report, counter) && listed++ < shown)
            add_counter(&table, counter);
    }
    table_print(&table, terminal);
    put_more(terminal, count - shown);
}

static void write_series(struct json *json, const struct counter *counter)
{
    json_open_list(json, "series");
    vector_each (point, &counter->series) {
        json_open_object(json, NULL);
        json_number(json, "time_ns", point->time);
        json_signed(json, "value", point->value);
        json_close_object(json);
    }
    json_close_list(json);
}

static void write_counter(struct json *json, const struct counter *counter, bool with_series)
{
    json_open_object(json, NULL);
    json_text(json, "name", counter->name);
    json_text(json, "unit", counter->unit);
    json_process(json, counter->process);
    json_signed(json, "first", counter->series.items[0].value);
    json_signed(json, "last", vector_last(&counter->series).value);
    json_signed(json, "minimum", counter->minimum);
    json_signed(json, "maximum", counter->maximum);
    json_real(json, "mean", counter->mean);
    if (with_series)
        write_series(json, counter);
    json_close_object(json);
}

void json_counter_ranges(struct json *json, const char *key, const struct report *report,
                         const char *name)
{
    CLEANUP(counters_free) struct counters counters;
    counters_make_named(report->selection, name, &counters);
    json_open_list(json, key);
    vector_each (counter, &counters.all)
        write_counter(json, counter, false);
    json_close_list(json);
}

void counter_write_json(const struct report *report, struct json *json)
{
    CLEANUP(counters_free) struct counters counters;
    counters_make(report->selection, &counters);
    json_open_list(json, "counters");
    vector_each (counter, &counters.all)
        write_counter(json, counter, report->lists_all || !counter_is_built_in(counter));
    json_close_list(json);
}
