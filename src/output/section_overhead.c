#include <string.h>

#include "base/text.h"
#include "output/section.h"

#define SLOWDOWN "slowdown"
/* What follows in its unit is the method. */
#define SLOWDOWN_UNIT "nanoseconds a sample, "

/* In the order in which they are shown. Any other measure follows, under its own name. */
static const struct {
    const char *name;
    const char *title;
} known[] = {
    {"interval", "Interval between samples"},
    {"hold", "Time a thread was held"},
    {"unwind", "Time to unwind"},
    {"write", "Time to write"},
    {"recorder_cpu", "Recorder's CPU time"},
    {"recorder_peak_memory", "Recorder's peak memory"},
    {"kernel_buffer_size", "Size of the kernel's buffer"},
    {"kernel_buffer_use", "Use of the kernel's buffer"},
    {"ring_size", "Size of the ring"},
    {"ring_use", "Use of the ring"},
    {SLOWDOWN, "Slowdown for each sample"},
};

bool overhead_is_empty(const struct report *report)
{
    return report->profile->overheads.count == 0;
}

/* COUNT_OF(known) for a stranger. */
static size_t rank_of(const struct overhead_record *measure)
{
    size_t rank = 0;
    while (rank < COUNT_OF(known) && strcmp(known[rank].name, measure->name) != 0)
        rank++;
    return rank;
}

static const char *title_of(const struct overhead_record *measure)
{
    size_t rank = rank_of(measure);
    return rank < COUNT_OF(known) ? known[rank].title : measure->name;
}

static double mean_of(const struct overhead_record *measure)
{
    return (double)measure->total / (double)measure->count;
}

/* NULL for any measure but the slowdown. */
static const char *method_of(const struct overhead_record *measure)
{
    return strcmp(measure->name, SLOWDOWN) == 0 ? text_after(measure->unit, SLOWDOWN_UNIT) : NULL;
}

/* The time that a thread runs for each sample, or 0 if the samples do not go by time. */
static uint64_t sampling_period(const struct profile *profile)
{
    vector_each (event, &profile->events) {
        if (profile_event_is_sampled(event) && profile_event_counts_time(event))
            return event->period;
    }
    return 0;
}

static void add_amount(struct table *table, enum style style, double amount, const char *unit)
{
    const char *unsaid = unit_unsaid(unit);
    table_add_format(table, style, "%s%s%s", amount_text(amount, unit).text, *unsaid ? " " : "",
                     unsaid);
}

static void add_measure(struct table *table, const struct overhead_record *measure)
{
    const char *unit = method_of(measure) ? "nanoseconds" : measure->unit;
    table_add(table, STYLE_PLAIN, title_of(measure));
    add_amount(table, STYLE_BOLD, mean_of(measure), unit);
    if (measure->count == 1) {
        for (const struct column *column = &table->columns[2]; column->title; column++)
            table_add(table, STYLE_PLAIN, "");
        return;
    }
    add_amount(table, STYLE_PLAIN, (double)measure->minimum, unit);
    add_amount(table, STYLE_PLAIN, (double)measure->maximum, unit);
    table_add(table, STYLE_DIM, units_count(measure->count).text);
}

static void put_slowdown(struct terminal *terminal, const struct overhead_record *measure,
                         uint64_t period)
{
    uint64_t cost = measure->total / measure->count;
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_PLAIN, "The slowdown is estimated at %s %s, %s.",
                   period ? percent_text(cost, period).text : units_time(cost).text,
                   period ? "of a running thread's time" : "a sample", method_of(measure));
    terminal_end_line(terminal);
}

void overhead_write_text(const struct report *report, struct terminal *terminal)
{
    static const struct column columns[] = {
        {.title = "Measure"},
        {"Mean", .right = true},
        {"Minimum", .right = true, .optional = 2},
        {"Maximum", .right = true},
        {"Count", .right = true, .optional = 1},
        {0},
    };
    terminal_title(terminal, "Overhead");
    terminal_words(terminal, STYLE_PLAIN, "%s",
                   overhead_is_empty(report) ? "was not measured" : "of the whole recording");
    terminal_end_line(terminal);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t rank = 0; rank <= COUNT_OF(known); rank++) {
        vector_each (measure, &report->profile->overheads) {
            if (rank_of(measure) == rank)
                add_measure(&table, measure);
        }
    }
    table_print(&table, terminal);
    vector_each (measure, &report->profile->overheads) {
        if (method_of(measure))
            put_slowdown(terminal, measure, sampling_period(report->profile));
    }
}

void overhead_write_json(const struct report *report, struct json *json)
{
    json_open_list(json, "measures");
    vector_each (measure, &report->profile->overheads) {
        json_open_object(json, NULL);
        json_text(json, "name", measure->name);
        json_text(json, "title", title_of(measure));
        json_text(json, "unit", measure->unit);
        json_number(json, "count", measure->count);
        json_number(json, "minimum", measure->minimum);
        json_real(json, "mean", mean_of(measure));
        json_number(json, "maximum", measure->maximum);
        json_number(json, "total", measure->total);
        json_close_object(json);
    }
    json_close_list(json);
    uint64_t period = sampling_period(report->profile);
    vector_each (measure, &report->profile->overheads) {
        if (!method_of(measure) || !period)
            continue;
        json_open_object(json, "slowdown");
        json_real(json, "percent", 100 * mean_of(measure) / (double)period);
        json_text(json, "method", method_of(measure));
        json_close_object(json);
        break;
    }
}
