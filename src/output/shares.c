#include "base/buffer.h"
#include "output/activity.h"

#define BRIEF_SITES 5

static void add_amounts(struct table *table, const struct breakdown *breakdown,
                        const struct share_words *words, const struct share *share)
{
    table_add(table, STYLE_BOLD, percent_text(share->amount, breakdown->total.amount).text);
    const char *unit = selection_event(&breakdown->selection)->unit;
    table_add(table, STYLE_PLAIN,
              words->amount ? amount_text((double)share->amount, unit).text : "");
    table_add(table, STYLE_PLAIN, units_count(share->count).text);
}

void put_types(struct terminal *terminal, const struct report *report,
               const struct breakdown *breakdown, const struct share_words *words)
{
    const struct column columns[] = {
        {"Share", .right = true},       {words->amount ? words->amount : "", .right = true},
        {"Count", .right = true},       {"Mean", .right = true, .optional = 1},
        {words->type, .fit = FIT_NAME}, {0},
    };
    size_t count = breakdown->types.all.count;
    size_t shown = report_rows_shown(report, count, BRIEF_ROWS);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++) {
        const struct share *type = &breakdown->types.all.items[i];
        const char *unit = selection_event(&breakdown->selection)->unit;
        double mean = (double)type->amount / (double)MAX(type->count, 1);
        add_amounts(&table, breakdown, words, type);
        table_add(&table, STYLE_DIM, words->amount ? amount_text(mean, unit).text : "");
        table_add(&table, STYLE_PLAIN, type->type);
    }
    table_print(&table, terminal);
    put_more(terminal, count - shown);
}

static void add_site(struct table *table, const struct view *view, const struct share *site)
{
    table_add(table, STYLE_PLAIN, view_row(view, site->rows[0])->name);
    CLEANUP(buffer_free) struct buffer callers = {0};
    for (size_t i = 1; i < SITE_DEPTH && site->rows[i]; i++)
        buffer_add_format(&callers, "%s%s", i > 1 ? " ← " : "",
                          view_row(view, site->rows[i])->name);
    table_add(table, STYLE_DIM, buffer_text(&callers));
}

void put_sites(struct terminal *terminal, const struct report *report,
               const struct breakdown *breakdown, const struct share_words *words,
               const char *title)
{
    const struct column columns[] = {
        {"Share", .right = true},
        {words->amount ? words->amount : "", .right = true},
        {"Count", .right = true, .optional = words->amount ? 1 : 0},
        {words->type ? words->type : "", .fit = FIT_END},
        {title, .fit = FIT_NAME},
        {"Called from", .fit = FIT_START, .wide = true},
        {0},
    };
    size_t count = breakdown->sites.all.count;
    if (!count)
        return;
    size_t shown = report_rows_shown(report, count, BRIEF_SITES);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++) {
        const struct share *site = &breakdown->sites.all.items[i];
        add_amounts(&table, breakdown, words, site);
        table_add(&table, STYLE_PLAIN, words->type ? site->type : "");
        add_site(&table, &breakdown->view, site);
    }
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, count - shown);
}

void put_stacks_hint(struct terminal *terminal, const struct breakdown *breakdown)
{
    if (!breakdown->sites.all.count)
        return;
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_DIM, "--event %s with --tree or --callers shows whole stacks",
                   breakdown->query.event);
    terminal_end_line(terminal);
}

static void json_amounts(struct json *json, const struct share *share,
                         const struct share_words *words)
{
    json_number(json, "count", share->count);
    if (words->amount_key)
        json_number(json, words->amount_key, share->amount);
}

static void json_site(struct json *json, const struct view *view, const struct share *site,
                      const struct share_words *words)
{
    json_open_object(json, NULL);
    json_text(json, "type", site->type);
    json_row_identity(json, view_row(view, site->rows[0]));
    json_amounts(json, site, words);
    json_open_list(json, "callers");
    for (size_t i = 1; i < SITE_DEPTH && site->rows[i]; i++)
        json_text(json, NULL, view_row(view, site->rows[i])->name);
    json_close_list(json);
    json_close_object(json);
}

void json_breakdown(struct json *json, const struct breakdown *breakdown,
                    const struct share_words *words)
{
    json_amounts(json, &breakdown->total, words);
    json_number(json, "recorded", breakdown->selection.totals.of_event);
    json_open_list(json, "types");
    vector_each (type, &breakdown->types.all) {
        json_open_object(json, NULL);
        json_text(json, "name", type->type);
        json_amounts(json, type, words);
        json_close_object(json);
    }
    json_close_list(json);
    json_open_list(json, "sites");
    vector_each (site, &breakdown->sites.all)
        json_site(json, &breakdown->view, site, words);
    json_close_list(json);
}
