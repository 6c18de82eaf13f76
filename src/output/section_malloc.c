#include "output/activity.h"
#include "profile/activities.h"

static const struct share_words words = {NULL, "Bytes", "bytes"};

static void put_in_use(struct terminal *terminal, const struct report *report)
{
    CLEANUP(counters_free) struct counters counters;
    counters_make_named(report->selection, COUNTER_MALLOC, &counters);
    size_t count = counters.all.count;
    size_t shown = report_rows_shown(report, count, BRIEF_PROCESSES);
    for (size_t i = 0; i < shown; i++) {
        const struct counter *counter = &counters.all.items[i];
        terminal_title(terminal, "");
        terminal_words(
            terminal, STYLE_PLAIN, "in use: %s at most, %s at the end",
            amount_text((double)counter->maximum, counter->unit).text,
            amount_text((double)vector_last(&counter->series).value, counter->unit).text);
        if (count > 1)
            put_process(terminal, counter->process);
        terminal_end_line(terminal);
    }
    put_more(terminal, count - shown);
}

void malloc_write_text(const struct report *report, struct terminal *terminal)
{
    if (!put_activity_title(terminal, report, ACTIVITY_MALLOC))
        return;
    CLEANUP(breakdown_free) struct breakdown all;
    CLEANUP(breakdown_free) struct breakdown leaked;
    breakdown_make(report->selection, ACTIVITY_MALLOC, SITE_DEPTH, &all);
    breakdown_make(report->selection, ACTIVITY_LEAK, SITE_DEPTH, &leaked);
    put_traced_lead(terminal, report, ACTIVITY_MALLOC, &all);
    terminal_words(terminal, STYLE_PLAIN, "%s", all.total.count ? ", freed or not" : "");
    terminal_end_line(terminal);
    if (all.total.count) {
        terminal_title(terminal, "");
        terminal_words(terminal, STYLE_PLAIN, "never freed while recorded: ");
        put_traced_lead(terminal, report, ACTIVITY_MALLOC, &leaked);
        terminal_end_line(terminal);
    }
    put_in_use(terminal, report);
    put_coverage(terminal, report, ACTIVITY_MALLOC);
    put_sites(terminal, report, &all, &words, "Allocated in");
    put_stacks_hint(terminal, &all);
    put_sites(terminal, report, &leaked, &words, "Never freed, from");
    put_stacks_hint(terminal, &leaked);
}

void malloc_write_json(const struct report *report, struct json *json)
{
    CLEANUP(breakdown_free) struct breakdown all;
    CLEANUP(breakdown_free) struct breakdown leaked;
    breakdown_make(report->selection, ACTIVITY_MALLOC, SITE_DEPTH, &all);
    breakdown_make(report->selection, ACTIVITY_LEAK, SITE_DEPTH, &leaked);
    json_coverage(json, report, ACTIVITY_MALLOC);
    json_breakdown(json, &all, &words);
    json_counter_ranges(json, "in_use", report, COUNTER_MALLOC);
    json_open_object(json, "never_freed");
    json_breakdown(json, &leaked, &words);
    json_close_object(json);
}
