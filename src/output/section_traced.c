/* The sections `alloc`, `exception` and `monitor`, which differ only in their words. */
#include "output/activity.h"
#include "profile/activities.h"

static const struct share_words words[] = {
    [ACTIVITY_ALLOC] = {"Type", "Bytes", "bytes"},
    [ACTIVITY_THROW] = {"Exception", NULL, NULL},
    [ACTIVITY_MONITOR] = {"Lock", "Waited", "wait_ns"},
};

void put_traced_lead(struct terminal *terminal, const struct report *report,
                     enum activity_kind kind, const struct breakdown *breakdown)
{
    const struct share *total = &breakdown->total;
    if (!total->count && !total->amount && breakdown->selection.totals.of_event) {
        terminal_words(terminal, STYLE_PLAIN, "none in the selection");
        return;
    }
    if (!total->count && !total->amount) {
        terminal_words(terminal, STYLE_PLAIN, "none%s",
                       *estimate_prefix(report, kind) ? " sampled" : "");
        return;
    }
    terminal_words(terminal, STYLE_PLAIN, "%s", estimate_prefix(report, kind));
    const char *unit = selection_event(&breakdown->selection)->unit;
    if (kind != ACTIVITY_THROW)
        terminal_words(terminal, STYLE_PLAIN, "%s in ",
                       amount_text((double)total->amount, unit).text);
    terminal_words(terminal, STYLE_PLAIN, "%s %s%s", units_count(total->count).text,
                   activity_noun(kind), plural(total->count));
    put_chosen_from(terminal, &breakdown->selection);
}

static void write_text(const struct report *report, struct terminal *terminal,
                       enum activity_kind kind, const char *site_title)
{
    if (!put_activity_title(terminal, report, kind))
        return;
    CLEANUP(breakdown_free) struct breakdown breakdown;
    breakdown_make(report->selection, kind, SITE_DEPTH, &breakdown);
    put_traced_lead(terminal, report, kind, &breakdown);
    size_t types = breakdown.types.all.count;
    if (types)
        terminal_words(terminal, STYLE_PLAIN, ", of %s type%s", units_count(types).text,
                       plural(types));
    terminal_end_line(terminal);
    put_coverage(terminal, report, kind);
    put_types(terminal, report, &breakdown, &words[kind]);
    put_sites(terminal, report, &breakdown, &words[kind], site_title);
    put_stacks_hint(terminal, &breakdown);
}

static void write_json(const struct report *report, struct json *json, enum activity_kind kind)
{
    CLEANUP(breakdown_free) struct breakdown breakdown;
    breakdown_make(report->selection, kind, SITE_DEPTH, &breakdown);
    json_coverage(json, report, kind);
    json_breakdown(json, &breakdown, &words[kind]);
}

void alloc_write_text(const struct report *report, struct terminal *terminal)
{
    write_text(report, terminal, ACTIVITY_ALLOC, "Allocated in");
}

void alloc_write_json(const struct report *report, struct json *json)
{
    write_json(report, json, ACTIVITY_ALLOC);
}

void exception_write_text(const struct report *report, struct terminal *terminal)
{
    write_text(report, terminal, ACTIVITY_THROW, "Thrown in");
}

void exception_write_json(const struct report *report, struct json *json)
{
    write_json(report, json, ACTIVITY_THROW);
}

void monitor_write_text(const struct report *report, struct terminal *terminal)
{
    write_text(report, terminal, ACTIVITY_MONITOR, "Waited in");
}

void monitor_write_json(const struct report *report, struct json *json)
{
    write_json(report, json, ACTIVITY_MONITOR);
}
