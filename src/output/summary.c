#include "output/summary.h"

#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "output/activity.h"
#include "trace/reader.h"

#define TOP_FUNCTIONS 8
/* A VM's compilers and collector often crowd these out, though the user came for them. */
#define TOP_MANAGED_FUNCTIONS 5
/* A problem that touches less than one part in this gets no line. */
#define NEGLIGIBLE_ONE_IN 200
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%"

static void write_lead(struct terminal *terminal, const struct selection *selection,
                       const char *path)
{
    terminal_title(terminal, "jitsight");
    put_sample_count(terminal, selection);
    terminal_words(terminal, STYLE_PLAIN, " in %s, written to %s",
                   units_time(selection->profile->duration).text, path);
    struct stat status;
    if (stat(path, &status) == 0)
        terminal_words(terminal, STYLE_DIM, " (%s)", units_size(status.st_size).text);
    terminal_end_line(terminal);
}

static void add_row(struct table *table, const struct view *view, const struct row *row)
{
    uint64_t whole = view->selection->totals.weight;
    table_add(table, STYLE_BOLD, percent_text(row->self, whole).text);
    table_add(table, STYLE_PLAIN, percent_text(row->total, whole).text);
    table_add(table, STYLE_PLAIN, row->name);
    table_add(table, style_of_tier(row->tier), row->tier ? tier_name(row->tier) : "");
    table_add_place(table, row->module, row->file, row->line, false);
}

/* Says that the ranking skips rows from here on. */
static void add_gap(struct table *table)
{
    for (const struct column *column = table->columns; column->title; column++)
        table_add(table, STYLE_DIM, column->fit == FIT_NAME ? "⋮ managed code only" : "");
}

static void add_top_rows(struct table *table, const struct view *view)
{
    size_t shown = 0;
    size_t managed = 0;
    bool has_gap = false;
    for (size_t i = 0; i < view->ranked.count; i++) {
        const struct row *row = view_row(view, view->ranked.items[i]);
        if (!row->self)
            break;
        if (i >= TOP_FUNCTIONS && (!row->managed || managed >= TOP_MANAGED_FUNCTIONS))
            continue;
        if (shown < i && !has_gap) {
            add_gap(table);
            has_gap = true;
        }
        add_row(table, view, row);
        shown++;
        managed += row->managed;
    }
}

static void write_top(struct terminal *terminal, const struct selection *selection)
{
    static const struct column columns[] = {
        {"Self", .right = true},
        {"Total", .right = true},
        {"Function", .fit = FIT_NAME},
        {"Tier", .optional = 1},
        {"Where", .fit = FIT_END, .optional = 2},
        {0},
    };
    CLEANUP(view_free) struct view view;
    view_make(selection, &view);
    CLEANUP(table_free) struct table table = {.columns = columns};
    add_top_rows(&table, &view);
    terminal_end_line(terminal);
    table_print(&table, terminal);
    terminal_end_line(terminal);
    terminal_title(terminal, "Tiers");
    put_tiers(terminal, selection);
    terminal_end_line(terminal);
    if (selection_is_wall(selection)) {
        terminal_title(terminal, "States");
        put_states(terminal, selection);
        terminal_end_line(terminal);
        put_idle(terminal, selection);
    }
}

static struct error *write_top_without_idle(struct terminal *terminal,
                                            const struct profile *profile)
{
    struct query query = {.without_idle = true};
    CLEANUP(selection_free) struct selection selection;
    TRY(selection_make(profile, &query, &selection));
    write_top(terminal, &selection);
    return NULL;
}

static void write_activity(struct terminal *terminal, const struct report *report,
                           enum activity_kind kind)
{
    terminal_title(terminal, activity_title(kind));
    if (kind == ACTIVITY_GC) {
        put_gc_lead(terminal, report);
    } else if (kind == ACTIVITY_HEAP_SHOT) {
        put_heapshot_lead(terminal, report);
    } else {
        CLEANUP(breakdown_free) struct breakdown breakdown;
        breakdown_make(report->selection, kind, 0, &breakdown);
        put_traced_lead(terminal, report, kind, &breakdown);
    }
    terminal_end_line(terminal);
}

static void write_activities(struct terminal *terminal, const struct selection *selection)
{
    static const enum activity_kind kinds[] = {ACTIVITY_GC,      ACTIVITY_ALLOC, ACTIVITY_THROW,
                                               ACTIVITY_MONITOR, ACTIVITY_CALL,  ACTIVITY_HEAP_SHOT,
                                               ACTIVITY_MALLOC};
    struct report report = {.profile = selection->profile, .selection = selection};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (report_watches(&report, kinds[i]))
            write_activity(terminal, &report, kinds[i]);
    }
}

static void write_quality(struct terminal *terminal, const struct selection *selection)
{
    CLEANUP(quality_free) struct quality quality;
    quality_make(selection, &quality);
    terminal_title(terminal, "Quality");
    put_quality(terminal, selection, &quality);
    terminal_end_line(terminal);
    if (selection_unseen_kernel_ns(selection) >= selection->profile->user_ns / NEGLIGIBLE_ONE_IN)
        put_unseen_kernel(terminal, selection);
    const struct quality_problem *largest =
        quality_largest(&quality, selection->totals.samples / NEGLIGIBLE_ONE_IN);
    if (largest)
        put_problem(terminal, selection, largest, true);
    vector_each (entry, &quality.problems) {
        if (entry->problem->kind == PROBLEM_NOTE)
            put_problem(terminal, selection, entry, false);
    }
}

static void add_shell_word(struct buffer *out, const char *path)
{
    if (path[0] == '-')
        buffer_add_text(out, "./");
    if (!path[strspn(path, SHELL_SAFE)]) {
        buffer_add_text(out, path);
        return;
    }
    buffer_add_byte(out, '\'');
    for (; *path; path++) {
        if (*path == '\'')
            buffer_add_text(out, "'\\'");
        buffer_add_byte(out, *path);
    }
    buffer_add_byte(out, '\'');
}

static void write_next(struct terminal *terminal, const struct selection *selection,
                       const char *path)
{
    terminal_title(terminal, "Next");
    if (!selection->totals.samples) {
        terminal_words(terminal, STYLE_PLAIN,
                       "The program was too brief or too idle to be sampled. "
                       "Give it more work, or raise the rate with -F.");
        const struct profile *profile = selection->profile;
        if (profile->runs.count && profile->runs.items[0].attached)
            terminal_words(terminal, STYLE_PLAIN, " If its children do the work, add --children.");
        terminal_end_line(terminal);
        return;
    }
    CLEANUP(buffer_free) struct buffer command = {0};
    buffer_add_text(&command, "jitsight report");
    if (selection_is_wall(selection))
        buffer_add_text(&command, " --no-idle");
    if (strcmp(path, USUAL_RECORDING) != 0) {
        buffer_add_byte(&command, ' ');
        add_shell_word(&command, path);
    }
    terminal_put(terminal, STYLE_BOLD, buffer_text(&command));
    terminal_words(terminal, STYLE_DIM, "  (add --tree or --callers for the stacks)");
    terminal_end_line(terminal);
}

struct error *summary_print(FILE *out, const struct profile *profile, const char *recording_path)
{
    struct query everything = {0};
    CLEANUP(selection_free) struct selection selection;
    TRY(selection_make(profile, &everything, &selection));

    struct terminal terminal = terminal_for(out);
    write_lead(&terminal, &selection, recording_path);
    if (selection.totals.samples && selection_is_wall(&selection))
        TRY(write_top_without_idle(&terminal, profile));
    else if (selection.totals.samples)
        write_top(&terminal, &selection);
    write_activities(&terminal, &selection);
    write_quality(&terminal, &selection);
    write_next(&terminal, &selection, recording_path);
    return NULL;
}
