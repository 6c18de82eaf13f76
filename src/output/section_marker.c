#include "base/buffer.h"
#include "output/section.h"
#include "query/labels.h"
#include "query/markers.h"

#define USUAL_KINDS 20
#define LONGEST_TEXT 40

bool marker_is_empty(const struct report *report)
{
    vector_each (marker, &report->profile->markers) {
        if (marker_is_chosen(report->selection, marker, !report->is_brief))
            return false;
    }
    return true;
}

static void add_kind(struct table *table, const struct report *report,
                     const struct marker_kind *kind)
{
    table_add(table, STYLE_PLAIN, units_count(kind->count).text);
    const uint64_t times[] = {kind->total_ns, marker_kind_mean_ns(kind), kind->maximum_ns};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        table_add(table, i ? STYLE_PLAIN : STYLE_BOLD,
                  kind->intervals ? units_time(times[i]).text : "");
    table_add(table, STYLE_DIM, kind->with_stack ? units_count(kind->with_stack).text : "");
    table_add(table, STYLE_DIM, kind->category);
    table_add(table, STYLE_PLAIN, kind->name);
    CLEANUP(buffer_free) struct buffer texts = {0};
    for (size_t i = 0; i < kind->text_count; i++) {
        AUTO_FREE char *text =
            fit_text(kind->texts[i], LONGEST_TEXT, report->verbose ? FIT_NEVER : FIT_START);
        buffer_add_format(&texts, "%s%s", i ? ", " : "", text);
    }
    table_add_format(table, STYLE_DIM, "%s%s", buffer_text(&texts),
                     kind->has_more_texts ? ", …" : "");
}

void marker_write_text(const struct report *report, struct terminal *terminal)
{
    static const struct column columns[] = {
        {"Count", .right = true},
        {"Total", .right = true},
        {"Mean", .right = true},
        {"Maximum", .right = true},
        {"Stacks", .right = true, .optional = 2},
        {"Category", .optional = 3},
        {.title = "Marker"},
        {"Texts", .fit = FIT_START, .optional = 1},
        {0},
    };
    CLEANUP(markers_free) struct markers markers;
    markers_make(report->selection, !report->is_brief, &markers);
    size_t shown = report->verbose ? markers.kinds.count : MIN(markers.kinds.count, USUAL_KINDS);
    CLEANUP(table_free) struct table table = {.columns = columns};
    bool has_stacks = false;
    for (size_t i = 0; i < shown; i++) {
        add_kind(&table, report, &markers.kinds.items[i]);
        has_stacks |= markers.kinds.items[i].with_stack > 0;
    }
    terminal_title(terminal, "Markers");
    terminal_words(terminal, STYLE_PLAIN, "%s",
                   markers.all.count ? units_count(markers.all.count).text : "none");
    if (has_stacks)
        terminal_words(terminal, STYLE_DIM, "; --event MARKER --tree shows the stacks");
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, markers.kinds.count - shown);
}

static void write_kind(struct json *json, const struct marker_kind *kind)
{
    json_open_object(json, NULL);
    json_text(json, "category", kind->category);
    json_text(json, "name", kind->name);
    json_number(json, "count", kind->count);
    json_number(json, "with_stack", kind->with_stack);
    json_number(json, "total_ns", kind->total_ns);
    json_number(json, "mean_ns", marker_kind_mean_ns(kind));
    json_number(json, "maximum_ns", kind->maximum_ns);
    json_open_list(json, "texts");
    for (size_t i = 0; i < kind->text_count; i++)
        json_text(json, NULL, kind->texts[i]);
    json_close_list(json);
    json_close_object(json);
}

static void write_labels(struct json *json, const char *tags)
{
    json_open_object(json, "labels");
    struct label label;
    while (label_next(&tags, &label)) {
        size_t value_at = MIN(label.key_size + 1, label.size);
        AUTO_FREE char *key = text_copy_n(label.text, label.key_size);
        AUTO_FREE char *value = text_copy_n(label.text + value_at, label.size - value_at);
        json_text(json, key, value);
    }
    json_close_object(json);
}

static void write_marker(struct json *json, const struct profile *profile,
                         const struct profile_marker *marker)
{
    const struct profile_context *context = &profile->contexts.items[marker->context];
    const struct profile_thread *thread = &profile->threads.items[context->thread];
    json_open_object(json, NULL);
    json_number(json, "time_ns", marker->time);
    json_number(json, "duration_ns", marker->duration);
    json_text(json, "category", marker->category);
    json_text(json, "name", marker->name);
    json_text(json, "text", marker->text);
    json_text(json, "thread", thread->name);
    json_number(json, "tid", thread->tid);
    json_number(json, "pid", profile->processes.items[thread->process].pid);
    json_bool(json, "has_stack", marker->has_stack);
    write_labels(json, context->tags);
    json_close_object(json);
}

void marker_write_json(const struct report *report, struct json *json)
{
    CLEANUP(markers_free) struct markers markers;
    markers_make(report->selection, !report->is_brief, &markers);
    json_number(json, "total", markers.all.count);
    json_open_list(json, "kinds");
    vector_each (kind, &markers.kinds)
        write_kind(json, kind);
    json_close_list(json);
    if (!report->lists_all)
        return;
    json_open_list(json, "markers");
    for (size_t i = 0; i < markers.all.count && !ferror(json->out); i++)
        write_marker(json, report->profile, &markers.all.items[i]);
    json_close_list(json);
}
