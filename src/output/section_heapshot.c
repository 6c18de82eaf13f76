#include "base/buffer.h"
#include "output/activity.h"
#include "query/heap_shots.h"

#define HOLDERS_SHOWN 3
#define BRIEF_SHOTS 3

static void put_last(struct terminal *terminal, const struct heap_shots *shots)
{
    if (!shots->all.count) {
        terminal_words(terminal, STYLE_PLAIN, "none: no shot was taken");
        return;
    }
    const struct heap_shot *last = &vector_last(&shots->all);
    terminal_words(terminal, STYLE_PLAIN, "%s shot%s; %s%s live in %s object%s",
                   units_count(shots->all.count).text, plural(shots->all.count),
                   shots->all.count > 1 ? "the last has " : "", units_size(last->live.bytes).text,
                   units_count(last->live.count).text, plural(last->live.count));
}

void put_heapshot_lead(struct terminal *terminal, const struct report *report)
{
    CLEANUP(heap_shots_free) struct heap_shots shots;
    heap_shots_make(report->selection, &shots);
    put_last(terminal, &shots);
}

static void add_growth(struct table *table, int64_t bytes)
{
    table_add_format(table, bytes > 0 ? STYLE_PLAIN : STYLE_DIM, "%s%s", bytes > 0 ? "+" : "",
                     bytes ? amount_text((double)bytes, "bytes").text : "");
}

static size_t count_processes(const struct heap_shots *shots)
{
    size_t count = 0;
    vector_each (shot, &shots->all)
        count += shot->is_last;
    return count;
}

static void put_shots(struct terminal *terminal, const struct report *report,
                      const struct heap_shots *shots)
{
    static const struct column columns[] = {
        {"At", .right = true},
        {"Live", .right = true},
        {"Objects", .right = true},
        {"Growth", .right = true},
        {"Shot", .fit = FIT_START},
        {"Process", .fit = FIT_END},
        {0},
    };
    size_t count = shots->all.count;
    size_t hidden = count - report_rows_shown(report, count, BRIEF_SHOTS);
    bool has_several = count_processes(shots) > 1;
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = hidden; i < count; i++) {
        const struct heap_shot *shot = &shots->all.items[i];
        table_add(&table, STYLE_DIM, units_time(shot->time).text);
        table_add(&table, STYLE_BOLD, units_size(shot->live.bytes).text);
        table_add(&table, STYLE_PLAIN, units_count(shot->live.count).text);
        add_growth(&table, shot->previous ? shot->live.bytes - shot->previous->live.bytes : 0);
        table_add(&table, STYLE_PLAIN, shot->reason);
        table_add_process(&table, has_several ? shot->process : NULL);
    }
    table_print(&table, terminal);
    put_more(terminal, hidden);
}

static void add_holders(struct table *table, const struct report *report,
                        const struct heap_type *type)
{
    CLEANUP(buffer_free) struct buffer holders = {0};
    size_t count = type->holders.count;
    size_t shown = report->verbose ? count : MIN(count, HOLDERS_SHOWN);
    for (size_t i = 0; i < shown; i++)
        buffer_add_format(&holders, "%s%s (%s)", i ? ", " : "", type->holders.items[i].name,
                          units_count(type->holders.items[i].references).text);
    table_add_format(table, STYLE_DIM, "%s%s", buffer_text(&holders), shown < count ? ", …" : "");
}

static void put_shot(struct terminal *terminal, const struct report *report,
                     const struct heap_shot *shot)
{
    static const struct column columns[] = {
        {"Live", .right = true},
        {"Objects", .right = true},
        {"Growth", .right = true},
        {"Since first", .right = true, .optional = 1},
        {"Type", .fit = FIT_NAME},
        {"Held by", .fit = FIT_START, .wide = true},
        {0},
    };
    const struct heap_shot *first = shot;
    while (first->previous)
        first = first->previous;
    size_t shown = report_rows_shown(report, shot->types.count, BRIEF_ROWS);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++) {
        const struct heap_type *type = &shot->types.items[i];
        table_add(&table, STYLE_BOLD, units_size(type->live.bytes).text);
        table_add(&table, STYLE_PLAIN, units_count(type->live.count).text);
        add_growth(&table, shot->previous ? heap_type_growth(type, shot->previous).bytes : 0);
        add_growth(&table, first != shot->previous ? heap_type_growth(type, first).bytes : 0);
        table_add(&table, STYLE_PLAIN, type->name);
        add_holders(&table, report, type);
    }
    table_print(&table, terminal);
    put_more(terminal, shot->types.count - shown);
}

void heapshot_write_text(const struct report *report, struct terminal *terminal)
{
    if (!put_activity_title(terminal, report, ACTIVITY_HEAP_SHOT))
        return;
    CLEANUP(heap_shots_free) struct heap_shots shots;
    heap_shots_make(report->selection, &shots);
    put_last(terminal, &shots);
    terminal_end_line(terminal);
    put_coverage(terminal, report, ACTIVITY_HEAP_SHOT);
    put_shots(terminal, report, &shots);
    bool has_several = count_processes(&shots) > 1;
    vector_each (shot, &shots.all) {
        if (!shot->is_last)
            continue;
        terminal_end_line(terminal);
        if (has_several) {
            terminal_tab(terminal, INDENT);
            terminal_words(terminal, STYLE_DIM, "the last shot");
            put_process(terminal, shot->process);
            terminal_end_line(terminal);
        }
        put_shot(terminal, report, shot);
    }
}

static void json_amount(struct json *json, struct heap_amount live,
                        const struct heap_amount *growth)
{
    json_signed(json, "count", live.count);
    json_signed(json, "bytes", live.bytes);
    if (growth) {
        json_signed(json, "count_growth", growth->count);
        json_signed(json, "bytes_growth", growth->bytes);
    } else {
        json_null(json, "count_growth");
        json_null(json, "bytes_growth");
    }
}

static void json_type(struct json *json, const struct heap_type *type,
                      const struct heap_shot *previous)
{
    json_open_object(json, NULL);
    json_text(json, "name", type->name);
    struct heap_amount growth = previous ? heap_type_growth(type, previous) : type->live;
    json_amount(json, type->live, previous ? &growth : NULL);
    json_open_list(json, "holders");
    vector_each (holder, &type->holders) {
        json_open_object(json, NULL);
        json_text(json, "name", holder->name);
        json_number(json, "references", holder->references);
        json_close_object(json);
    }
    json_close_list(json);
    json_close_object(json);
}

static void json_contents(struct json *json, const struct heap_shot *shot)
{
    const struct heap_shot *previous = shot->previous;
    struct heap_amount growth = {0};
    if (previous)
        growth = (struct heap_amount){shot->live.count - previous->live.count,
                                      shot->live.bytes - previous->live.bytes};
    json_amount(json, shot->live, previous ? &growth : NULL);
    json_open_list(json, "types");
    vector_each (type, &shot->types)
        json_type(json, type, previous);
    json_close_list(json);
}

void heapshot_write_json(const struct report *report, struct json *json)
{
    CLEANUP(heap_shots_free) struct heap_shots shots;
    heap_shots_make(report->selection, &shots);
    json_coverage(json, report, ACTIVITY_HEAP_SHOT);
    json_contents(json, shots.all.count ? &vector_last(&shots.all) : &(struct heap_shot){0});
    json_open_list(json, "shots");
    vector_each (shot, &shots.all) {
        json_open_object(json, NULL);
        json_number(json, "time_ns", shot->time);
        json_process(json, shot->process);
        json_text(json, "reason", shot->reason);
        json_contents(json, shot);
        json_close_object(json);
    }
    json_close_list(json);
}
