#include "base/buffer.h"
#include "base/text.h"
#include "output/tier_findings.h"
#include "query/tiers/split.h"

#define USUAL_ROWS 15
#define MOST_TIER_COLUMNS (TABLE_COLUMN_LIMIT - 4)

/* The program's own code from slow to fast, and then what serves it. */
static const enum tier column_order[TIER_COUNT] = {
    TIER_INTERPRETER, TIER_PRECOMPILED, TIER_BASELINE, TIER_OPTIMISED, TIER_JIT,    TIER_GC,
    TIER_COMPILER,    TIER_RUNTIME,     TIER_NATIVE,   TIER_KERNEL,    TIER_UNKNOWN};

static const char *const column_titles[TIER_COUNT] = {[TIER_INTERPRETER] = "Interp",
                                                      [TIER_PRECOMPILED] = "Precomp",
                                                      [TIER_BASELINE] = "Base",
                                                      [TIER_OPTIMISED] = "Opt",
                                                      [TIER_JIT] = "JIT",
                                                      [TIER_GC] = "GC",
                                                      [TIER_COMPILER] = "Compiler",
                                                      [TIER_RUNTIME] = "Runtime",
                                                      [TIER_NATIVE] = "Native",
                                                      [TIER_KERNEL] = "Kernel",
                                                      [TIER_UNKNOWN] = "Unknown"};

static uint32_t chosen_tiers(const struct report *report)
{
    return report->tiers ? report->tiers : ALL_TIERS;
}

static size_t count_heavy(const struct report *report, const struct tier_rows *rows)
{
    size_t count = 0;
    while (count < rows->all.count && rows->all.items[count].self >= report->least)
        count++;
    return count;
}

/* The heaviest in the first `count` rows, as many as a table has room for. */
static uint32_t tiers_with_columns(const struct tier_rows *rows, size_t count)
{
    uint64_t weights[TIER_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        for (enum tier tier = 0; tier < TIER_COUNT; tier++)
            weights[tier] += rows->all.items[i].tiers[tier];
    }
    uint32_t tiers = 0;
    for (size_t i = 0; i < MOST_TIER_COLUMNS && weights[largest_tier(weights)]; i++) {
        tiers |= TIER_BIT(largest_tier(weights));
        weights[largest_tier(weights)] = 0;
    }
    return tiers;
}

static void add_row(struct table *table, const struct report *report, const struct tier_row *row,
                    uint32_t tiers)
{
    uint64_t whole = report->selection->totals.weight;
    table_add(table, STYLE_BOLD, percent_text(row->self, whole).text);
    for (size_t i = 0; i < TIER_COUNT; i++) {
        uint64_t weight = row->tiers[column_order[i]];
        if (tiers & TIER_BIT(column_order[i]))
            table_add(table, weight ? style_of_tier(column_order[i]) : STYLE_DIM,
                      weight ? percent_text(weight, whole).text : "-");
    }
    bool is_shortened = !row->function && row->kind == UNIT_MODULE && !report->verbose;
    table_add(table, STYLE_PLAIN, is_shortened ? path_basename(row->name) : row->name);
}

static void write_rows(const struct report *report, const struct tier_rows *rows,
                       struct column name, struct terminal *terminal)
{
    size_t shown = count_heavy(report, rows);
    if (report->may_fold)
        shown = MIN(shown, USUAL_ROWS);
    uint32_t tiers = tiers_with_columns(rows, shown);
    struct column columns[TABLE_COLUMN_LIMIT] = {{"   Self", .right = true}};
    size_t count = 1;
    for (size_t i = 0; i < TIER_COUNT; i++) {
        if (tiers & TIER_BIT(column_order[i]))
            columns[count++] = (struct column){column_titles[column_order[i]], .right = true};
    }
    columns[count] = name;
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++)
        add_row(&table, report, &rows->all.items[i], tiers);
    if (shown) {
        terminal_end_line(terminal);
        table_print(&table, terminal);
    }
    put_more(terminal, rows->all.count - shown);
}

static void put_step(struct terminal *terminal, const struct tier_step *step, bool is_first)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_add_text(&text, *step->compiler ? step->compiler : tier_name(step->tier));
    if (step->is_osr && !text_ends_with(step->compiler, "OSR"))
        buffer_add_text(&text, " OSR");
    if (step->source == STEP_INLINED)
        buffer_add_text(&text, ", inlined,");
    if (step->time)
        buffer_add_format(&text, " %s %s", step->source == STEP_COMPILED ? "at" : "by",
                          units_time(step->time).text);
    else
        buffer_add_text(&text, " from the start");
    if (step->count > 1)
        buffer_add_format(&text, " (%s times)", units_count(step->count).text);
    terminal_words(terminal, STYLE_DIM, "%s", is_first ? "" : " → ");
    terminal_words(terminal, style_of_tier(step->tier), "%s", buffer_text(&text));
}

static void write_history(const struct report *report, const struct tier_history *history,
                          struct terminal *terminal)
{
    const struct profile *profile = report->profile;
    size_t count = 0;
    size_t room = report->verbose ? SIZE_MAX : USUAL_ROWS;
    vector_each (function, &history->functions) {
        if (!function_history_is_hot(history, function) || ++count > room)
            continue;
        if (count == 1) {
            terminal_end_line(terminal);
            terminal_tab(terminal, INDENT);
            terminal_words(terminal, STYLE_BOLD, "When the hot functions reached each tier");
            terminal_end_line(terminal);
        }
        terminal_tab(terminal, INDENT);
        terminal_words(terminal, STYLE_PLAIN, "%s",
                       profile->functions.items[function->function].shown_name);
        put_process_among_others(terminal, report, history, function->process);
        terminal_end_line(terminal);
        terminal_tab(terminal, (size_t)2 * INDENT);
        vector_each (step, &function->steps)
            put_step(terminal, step, step == function->steps.items);
        terminal_end_line(terminal);
    }
    put_more(terminal, count - MIN(count, room));
}

static uint64_t unoptimised_samples(const struct selection_totals *totals)
{
    return totals->tiers[TIER_INTERPRETER] + totals->tiers[TIER_BASELINE] +
           totals->tiers[TIER_PRECOMPILED];
}

static bool has_several_tiers(const struct selection_totals *totals)
{
    return totals->tiers[TIER_OPTIMISED] || totals->tiers[TIER_BASELINE];
}

static void put_lead(const struct report *report, struct terminal *terminal)
{
    const struct selection_totals *totals = &report->selection->totals;
    uint64_t optimised = totals->tiers[TIER_OPTIMISED];
    terminal_title(terminal, "Tiers");
    if (has_several_tiers(totals))
        terminal_words(terminal, STYLE_PLAIN, "%s of the samples in tiered code ran optimised",
                       percent_text(optimised, optimised + unoptimised_samples(totals)).text);
    else if (totals->tiers[TIER_UNKNOWN] == totals->samples)
        terminal_words(terminal, STYLE_PLAIN, "no sample has a known tier");
    else
        terminal_words(terminal, STYLE_PLAIN, "no sample is known to be baseline or optimised");
    if (report->is_brief)
        terminal_words(terminal, STYLE_DIM, "; --sections tier shows where, and since when");
    terminal_end_line(terminal);
}

static void write_split(const struct report *report, struct terminal *terminal)
{
    CLEANUP(tier_split_free) struct tier_split split;
    tier_split_make(report->selection, chosen_tiers(report), &split);
    if (report->tiers) {
        terminal_title(terminal, "");
        terminal_words(terminal, STYLE_PLAIN, "the chosen tiers have %s of the time",
                       percent_text(split.total.self, report->selection->totals.weight).text);
        terminal_end_line(terminal);
    }
    write_rows(report, &split.units, (struct column){"Script, class or module", .fit = FIT_END},
               terminal);
    write_rows(report, &split.functions, (struct column){"Function", .fit = FIT_NAME}, terminal);
}

void tier_write_text(const struct report *report, struct terminal *terminal)
{
    CLEANUP(tier_history_free) struct tier_history history;
    tier_history_make(report->selection, &history);
    put_lead(report, terminal);
    put_findings(terminal, report, &history);
    if (report->is_brief)
        return;
    write_split(report, terminal);
    write_history(report, &history, terminal);
}

bool tier_is_empty(const struct report *report)
{
    const struct selection_totals *totals = &report->selection->totals;
    return report->is_brief ? !has_several_tiers(totals) : !totals->managed;
}

static void json_rows(struct json *json, const char *key, const struct report *report,
                      const struct tier_rows *rows)
{
    json_open_list(json, key);
    for (size_t i = 0, count = count_heavy(report, rows); i < count; i++) {
        const struct tier_row *row = &rows->all.items[i];
        json_open_object(json, NULL);
        if (row->function) {
            json_function(json, row->function);
        } else {
            json_text(json, "name", row->name);
            json_text(json, "kind", unit_kind_names[row->kind]);
        }
        json_number(json, "self", row->self);
        json_tiers(json, "tiers", row->tiers);
        json_close_object(json);
    }
    json_close_list(json);
}

static void json_steps(struct json *json, const struct function_history *function)
{
    json_open_list(json, "steps");
    vector_each (step, &function->steps) {
        json_open_object(json, NULL);
        json_text(json, "tier", tier_name(step->tier));
        json_text(json, "compiler", step->compiler);
        json_bool(json, "osr", step->is_osr);
        json_text(json, "source", step_source_names[step->source]);
        json_number(json, "time_ns", step->time);
        json_number(json, "compilations", step->count);
        json_close_object(json);
    }
    json_close_list(json);
}

void tier_write_json(const struct report *report, struct json *json)
{
    CLEANUP(tier_split_free) struct tier_split split;
    CLEANUP(tier_history_free) struct tier_history history;
    tier_split_make(report->selection, chosen_tiers(report), &split);
    tier_history_make(report->selection, &history);
    json_number(json, "total", split.total.self);
    json_tiers(json, "tiers", split.total.tiers);
    json_findings(json, report, &history);
    json_rows(json, "units", report, &split.units);
    json_rows(json, "functions", report, &split.functions);
    json_open_list(json, "history");
    vector_each (function, &history.functions) {
        if (!function_history_is_hot(&history, function))
            continue;
        json_open_object(json, NULL);
        json_function(json, &report->profile->functions.items[function->function]);
        json_process(json, &report->profile->processes.items[function->process]);
        json_number(json, "samples", function->samples);
        json_steps(json, function);
        json_close_object(json);
    }
    json_close_list(json);
}
