#include <string.h>

#include "output/section.h"

#define PPM_PER_PERCENT 10000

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
    {"slowdown", "Program's slowdown, estimated"},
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

static void add_amount(struct table *table, enum style style, double amount, const char *unit)
{
    const char *unsaid = unit_unsaid(unit);
    if (strcmp(unit, "ppm") == 0)
        table_add_format(table, style, "%.2f%%", amount / PPM_PER_PERCENT);
    else
        table_add_format(table, style, "%s%s%s", amount_text(amount, unit).text, *unsaid ? " " : "",
                         unsaid);
}

static void add_measure(struct table *table, const struct overhead_record *measure)
{
    table_add(table, STYLE_PLAIN, title_of(measure));
    add_amount(table, STYLE_BOLD, mean_of(measure), measure->unit);
    if (measure->count == 1) {
        for (const struct column *column = &table->columns[2]; column->title; column++)
            table_add(table, STYLE_PLAIN, "");
        return;
    }
    add_amount(table, STYLE_PLAIN, (double)measure->minimum, measure->unit);
    add_amount(table, STYLE_PLAIN, (double)measure->maximum, measure->unit);
    table_add(table, STYLE_DIM, units_count(measure->count).text);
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
}
