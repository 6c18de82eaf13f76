#include <string.h>

#include "base/text.h"
#include "output/activity.h"

static const struct {
    const char *kind;
    const char *key;
} usual_kinds[] = {{"class", "classes"}, {"image", "images"}, {"script", "scripts"}};

static void put_counts(struct terminal *terminal, const struct tally *kinds)
{
    if (!kinds->rows.count)
        terminal_words(terminal, STYLE_PLAIN, "none");
    vector_each (kind, &kinds->rows) {
        const char *noun = *kind->detail ? kind->detail : "other";
        terminal_words(terminal, STYLE_PLAIN, "%s%s %s%s%s", kind == kinds->rows.items ? "" : ", ",
                       units_count(kind->count).text, noun,
                       kind->count != 1 && text_ends_with(noun, "s") ? "e" : "",
                       plural(kind->count));
        if (kind->duration)
            terminal_words(terminal, STYLE_PLAIN, " in %s", units_time(kind->duration).text);
    }
}

static void put_names(struct terminal *terminal, const struct report *report,
                      const struct tally *named, const char *kind)
{
    static const struct column columns[] = {
        {"Times", .right = true}, {"Took", .right = true},   {"Size", .right = true},
        {.title = "Kind"},        {"Name", .fit = FIT_NAME}, {0},
    };
    CLEANUP(table_free) struct table table = {.columns = columns};
    size_t room = report_rows_shown(report, named->rows.count, 0);
    size_t count = 0;
    vector_each (row, &named->rows) {
        if (row->detail != kind || !*row->name || ++count > room)
            continue;
        table_add(&table, STYLE_PLAIN, units_count(row->count).text);
        table_add(&table, STYLE_PLAIN, row->duration ? units_time(row->duration).text : "");
        table_add(&table, STYLE_PLAIN, row->bytes ? units_size(row->bytes).text : "");
        table_add(&table, STYLE_DIM, row->detail);
        table_add(&table, STYLE_PLAIN, row->name);
    }
    if (!count)
        return;
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, count - MIN(count, room));
}

void metadata_write_text(const struct report *report, struct terminal *terminal)
{
    if (!put_activity_title(terminal, report, ACTIVITY_LOAD))
        return;
    CLEANUP(tally_free) struct tally kinds;
    tally_make(report->selection, ACTIVITY_LOAD, TALLY_BY_DETAIL, &kinds);
    put_counts(terminal, &kinds);
    terminal_end_line(terminal);
    if (report->is_brief)
        return;
    put_coverage(terminal, report, ACTIVITY_LOAD);
    CLEANUP(tally_free) struct tally named;
    tally_make(report->selection, ACTIVITY_LOAD, TALLY_BY_NAME | TALLY_BY_DETAIL, &named);
    for (size_t i = 0; i < MIN(kinds.rows.count, BRIEF_ROWS); i++)
        put_names(terminal, report, &named, kinds.rows.items[i].detail);
}

static void json_rows(struct json *json, const char *key, const struct tally *tally, bool named)
{
    json_open_list(json, key);
    vector_each (row, &tally->rows) {
        if (named && !*row->name)
            continue;
        json_open_object(json, NULL);
        json_text(json, "kind", row->detail);
        if (named)
            json_text(json, "name", row->name);
        json_number(json, "count", row->count);
        json_number(json, "duration_ns", row->duration);
        json_number(json, "bytes", row->bytes);
        json_close_object(json);
    }
    json_close_list(json);
}

void metadata_write_json(const struct report *report, struct json *json)
{
    CLEANUP(tally_free) struct tally kinds;
    CLEANUP(tally_free) struct tally named;
    tally_make(report->selection, ACTIVITY_LOAD, TALLY_BY_DETAIL, &kinds);
    tally_make(report->selection, ACTIVITY_LOAD, TALLY_BY_NAME | TALLY_BY_DETAIL, &named);
    json_coverage(json, report, ACTIVITY_LOAD);
    for (size_t i = 0; i < COUNT_OF(usual_kinds); i++) {
        uint64_t count = 0;
        vector_each (kind, &kinds.rows)
            count += strcmp(kind->detail, usual_kinds[i].kind) == 0 ? kind->count : 0;
        json_number(json, usual_kinds[i].key, count);
    }
    json_rows(json, "kinds", &kinds, false);
    json_rows(json, "loaded", &named, true);
}
