#include <string.h>

#include "output/section.h"
#include "query/labels.h"

/* Deep stacks put thousands of mere callers above 0.1%, which would scroll the top far away. */
#define FOLDED_PERCENT 1
#define LEAST_FOLDED_ROWS 50

/* Rows that are shown only for their total. */
struct mere_callers {
    VECTOR(struct row) rows;
};

static void write_event(const struct report *report, struct terminal *terminal)
{
    const struct profile_event *event = selection_event(report->selection);
    terminal_title(terminal, "Samples");
    put_sample_count(terminal, report->selection);
    /* With periods of their own, samples do not come at the event's rate. */
    if (event->period > 1 && !event->periods_vary)
        terminal_words(
            terminal, STYLE_PLAIN, ", one every %s%s",
            (profile_event_counts_time(event) ? units_time : units_count)(event->period).text,
            profile_event_counts_time(event) ? "" : " events");
    if (report->selection->weighs_by_period && !event->activity &&
        !(event->flags & EVENT_IS_AMOUNT))
        terminal_words(terminal, STYLE_PLAIN, ", weighed in %s", event->unit);
    const char *lead = " (also: --event";
    bool has_others = false;
    for (uint32_t i = 1; i < report->profile->events.count; i++) {
        if (!selection_passes_over(report->selection, i))
            continue;
        terminal_words(terminal, STYLE_DIM, "%s %s", has_others ? "," : lead,
                       report->profile->events.items[i].name);
        has_others = true;
    }
    if (has_others)
        terminal_put(terminal, STYLE_DIM, ")");
    terminal_end_line(terminal);
}

static void put_share(struct terminal *terminal, const struct selection *selection, uint64_t part,
                      const char *word)
{
    AUTO_FREE char *text = text_format("%s %s (%s)", samples_text(selection, part).text, word,
                                       percent_text(part, selection->totals.samples).text);
    terminal_separate(terminal, " · ", strlen(text));
    terminal_put(terminal, STYLE_PLAIN, text);
}

static void write_label_keys(const struct report *report, struct terminal *terminal)
{
    AUTO_FREE char *keys = labels_list_keys(report->profile, report->selection->choice.event);
    if (!*keys || report->selection->query->by == BY_LABEL)
        return;
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_DIM, "labelled with %s; --by label:KEY shows the split", keys);
    terminal_end_line(terminal);
}

static void write_split(const struct report *report, struct terminal *terminal)
{
    const struct selection_totals *totals = &report->selection->totals;
    /* Most formats do not say what is managed, or in which tier. */
    if (totals->managed || !profile_is_imported(report->profile)) {
        terminal_title(terminal, "");
        put_share(terminal, report->selection, totals->managed, "managed");
        put_share(terminal, report->selection, totals->samples - totals->managed, "unmanaged");
        put_share(terminal, report->selection, totals->unresolved, "of them unresolved");
        terminal_end_line(terminal);
    }
    if (totals->tiers[TIER_UNKNOWN] < totals->samples) {
        terminal_title(terminal, "");
        put_tiers(terminal, report->selection);
        terminal_end_line(terminal);
    }
    if (selection_is_wall(report->selection)) {
        terminal_title(terminal, "");
        put_states(terminal, report->selection);
        terminal_end_line(terminal);
    }
    put_idle(terminal, report->selection);
    write_label_keys(report, terminal);
}

static void add_row(struct table *table, const struct report *report, const struct row *row)
{
    uint64_t whole = report->selection->totals.weight;
    bool coarse = rows_are_coarse(&report->view->rows);
    table_add(table, row->self ? STYLE_BOLD : STYLE_DIM, percent_text(row->self, whole).text);
    table_add(table, STYLE_DIM, weight_text(report->selection, row->self).text);
    table_add(table, STYLE_PLAIN, percent_text(row->total, whole).text);
    table_add(table, STYLE_DIM, weight_text(report->selection, row->total).text);
    table_add(table, STYLE_PLAIN, row->name);
    table_add(table, style_of_tier(row->tier),
              report->view->rows.by == BY_TIER || !row->tier ? "" : tier_name(row->tier));
    table_add_place(table, coarse ? "" : row->module, coarse ? "" : row->file, row->line,
                    report->verbose);
}

static int largest_total_first(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

/* How many of the sorted rows a screen is spared. */
static size_t count_folded(const struct report *report, const struct terminal *terminal,
                           const struct mere_callers *callers)
{
    double least = (double)report->selection->totals.weight * FOLDED_PERCENT / 100;
    size_t count = 0;
    vector_each (row, &callers->rows)
        count += (double)row->total < least;
    return report->may_fold && terminal->width && count >= LEAST_FOLDED_ROWS ? count : 0;
}

static void put_folded(struct terminal *terminal, const struct report *report, size_t count)
{
    if (!count)
        return;
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_DIM,
                   "%s more callers under %d%% total folded; --min-percent %g shows them",
                   units_count(count).text, FOLDED_PERCENT, report->min_percent);
    terminal_end_line(terminal);
}

static void write_table(const struct report *report, struct terminal *terminal)
{
    const char *amount = weight_title(report->selection);
    const struct column columns[] = {
        {"Self", .right = true},
        {amount, .right = true, .optional = 3},
        {"Total", .right = true},
        {amount, .right = true, .optional = 1},
        {row_title(report->view), .fit = FIT_NAME},
        {"Tier", .optional = 2},
        {"Where", .fit = FIT_END, .optional = 4},
        {0},
    };
    CLEANUP(table_free) struct table table = {.columns = columns};
    struct mere_callers callers = {0};
    size_t hidden = 0;
    vector_each (index, &report->view->ranked) {
        const struct row *row = view_row(report->view, *index);
        if (row->total < report->least)
            hidden++;
        else if (report->may_fold && row->self < report->least)
            vector_push(&callers.rows, *row);
        else
            add_row(&table, report, row);
    }
    vector_sort(&callers.rows, largest_total_first);
    size_t folded = count_folded(report, terminal, &callers);
    for (size_t i = 0; i + folded < callers.rows.count; i++)
        add_row(&table, report, &callers.rows.items[i]);
    vector_free(&callers.rows);
    table_print(&table, terminal);
    put_folded(terminal, report, folded);
    put_hidden(terminal, report, hidden, "row");
}

void sample_write_text(const struct report *report, struct terminal *terminal)
{
    write_event(report, terminal);
    if (!report->selection->totals.samples)
        return;
    write_split(report, terminal);
    if (!report->sections[SECTION_QUALITY]) {
        put_unseen_kernel(terminal, report->selection);
        put_maybe_in_focus(terminal, report->selection);
    }
    terminal_end_line(terminal);
    write_table(report, terminal);
}

void sample_write_json(const struct report *report, struct json *json)
{
    const struct selection *selection = report->selection;
    const struct selection_totals *totals = &selection->totals;
    json_text(json, "event", selection_event(selection)->name);
    json_text(json, "unit", selection_event(selection)->unit);
    json_number(json, "period", selection_event(selection)->period);
    json_bool(json, "is_amount", selection_event(selection)->flags & EVENT_IS_AMOUNT);
    json_open_list(json, "other_events");
    for (uint32_t i = 1; i < report->profile->events.count; i++) {
        if (selection_passes_over(report->selection, i))
            json_text(json, NULL, report->profile->events.items[i].name);
    }
    json_close_list(json);
    json_number(json, "total", totals->samples);
    json_number(json, "managed", totals->managed);
    json_number(json, "unmanaged", totals->samples - totals->managed);
    json_number(json, "unresolved", totals->unresolved);
    json_number(json, "recorded", totals->of_event);
    json_number(json, "weight", totals->weight);
    json_number(json, "unseen_kernel_ns", selection_unseen_kernel_ns(selection));
    json_tiers(json, "tiers", totals->tiers);
    if (selection_is_wall(selection)) {
        CLEANUP(state_split_free) struct state_split split;
        state_split_make(selection, &split);
        json_states(json, &split);
    }
    json_text(json, "by", grouping_names[selection->query->by]);
    json_open_list(json, "functions");
    vector_each (index, &report->view->ranked) {
        const struct row *row = view_row(report->view, *index);
        if (row->total < report->least)
            continue;
        json_open_object(json, NULL);
        json_row_identity(json, row);
        json_number(json, "self", row->self);
        json_number(json, "total", row->total);
        json_text(json, "tier", tier_name(row->tier));
        json_bool(json, "managed", row->managed);
        json_close_object(json);
    }
    json_close_list(json);
}
