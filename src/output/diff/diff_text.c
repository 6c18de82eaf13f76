#include <math.h>
#include <string.h>

#include "output/diff/diff.h"
#include "output/section.h"

#define BRIEF_SELF_ROWS 30
/* Of the samples: more that are lost could pass for a change. */
#define TOLERATED_LOSS 0.01

struct units_text diff_percent_text(const struct estimate *estimate)
{
    struct units_text text = {""};
    if (estimate->before > 0 && estimate->after > 0)
        snprintf(text.text, sizeof text.text, "%+.1f%%",
                 100 * estimate_change(estimate) / estimate->before);
    else if (estimate->before > 0 || estimate->after > 0)
        snprintf(text.text, sizeof text.text, "%s", estimate->after > 0 ? "new" : "gone");
    return text;
}

static struct units_text amount(const struct changes *changes, double value)
{
    return amount_text(round(value), changes->comparison->unit);
}

static struct units_text signed_amount(const struct changes *changes, double value)
{
    struct units_text text;
    snprintf(text.text, sizeof text.text, "%s%.30s", round(value) > 0 ? "+" : "",
             amount(changes, value).text);
    return text;
}

static void put_note(struct terminal *terminal, enum style style, const char *words)
{
    terminal_title(terminal, "");
    terminal_words(terminal, style, "%s", words);
    terminal_end_line(terminal);
}

static void write_side(struct terminal *terminal, const struct changes *changes, enum side side)
{
    const struct comparison *comparison = changes->comparison;
    uint64_t samples = 0;
    uint64_t lost = 0;
    vector_each (run, &comparison->runs) {
        samples += run->side == side ? run->samples : 0;
        lost += run->side == side ? run->lost : 0;
    }
    size_t runs = comparison->run_counts[side];
    terminal_title(terminal, side == SIDE_BEFORE ? "Before" : "After");
    terminal_words(terminal, STYLE_PLAIN, "%zu run%s · %s sample%s", runs, plural(runs),
                   units_count(samples).text, plural(samples));
    if (strcmp(comparison->event, "samples") != 0)
        terminal_words(terminal, STYLE_PLAIN, " of %s", comparison->event);
    const char *unit = unit_unsaid(comparison->unit);
    if (runs > 1 || strcmp(unit, "samples") != 0)
        terminal_words(terminal, STYLE_PLAIN, " · %s%s%s%s",
                       amount(changes, changes->measured[side]).text, *unit ? " " : "", unit,
                       runs > 1 ? " a run" : "");
    if ((double)lost > TOLERATED_LOSS * (double)samples)
        terminal_words(terminal, STYLE_WARNING, " · %s lost, which may pass for a change",
                       units_count(lost).text);
    terminal_end_line(terminal);
}

static void write_pace(struct terminal *terminal, const struct changes *changes)
{
    static const char *const fates[] = {
        [PACE_REMOVED] = "That may be the machine, so it is taken out of the figures below; "
                         "--pace keep leaves it in.",
        [PACE_TOO_LARGE] = "That is too much to blame on the machine, so it stays in; for runs of "
                           "unequal length, use --pace remove.",
        [PACE_REAL] = "That is beyond the spread between runs, so it stays in; --pace remove "
                      "takes it out.",
    };
    const struct pace *pace = &changes->pace;
    if (pace->fate == PACE_NOT_SOUGHT)
        return;
    terminal_title(terminal, "Pace");
    if (pace->fate == PACE_UNKNOWN)
        terminal_words(terminal, STYLE_PLAIN,
                       "Too few rows have enough samples to tell a slower machine from a change.");
    else if (pace->ratio == 1)
        terminal_words(terminal, STYLE_PLAIN, "The typical row took the same time.");
    else
        terminal_words(terminal, STYLE_PLAIN, "The typical row took %.1f%% %s time. %s",
                       100 * fabs(pace->ratio - 1), pace->ratio > 1 ? "more" : "less",
                       fates[pace->fate]);
    terminal_end_line(terminal);
}

static void write_noise(struct terminal *terminal, const struct changes *changes)
{
    const struct comparison *comparison = changes->comparison;
    terminal_title(terminal, "Noise");
    terminal_words(terminal, STYLE_PLAIN, "%g%% intervals, allowing for %s comparison%s, from %s.",
                   100 * CHANGES_CONFIDENCE, units_count(changes->tests).text,
                   plural(changes->tests),
                   noise_degrees(comparison) ? "the spread between runs" : "the counts of samples");
    terminal_end_line(terminal);
    if (noise_degrees(comparison))
        return;
    put_note(terminal, STYLE_WARNING,
             "With one run a side, only the sampling error is known, and real runs differ by more. "
             "Give several with --before and --after.");
    if (!comparison->counts_samples)
        put_note(terminal, STYLE_WARNING,
                 "These counts are amounts or estimates, so even that error may be much larger.");
}

static void write_whole(struct terminal *terminal, const struct changes *changes)
{
    const struct estimate *whole = &changes->whole;
    double change = estimate_change(whole);
    terminal_title(terminal, "Whole");
    terminal_words(terminal, whole->verdict ? STYLE_BOLD : STYLE_PLAIN, "%s",
                   whole->verdict ? diff_percent_text(whole).text : "No clear change");
    terminal_words(terminal, STYLE_PLAIN, " (%+.1f%% to %+.1f%%)",
                   fmax(-100, 100 * (change - whole->margin) / whole->before),
                   100 * (change + whole->margin) / whole->before);
    terminal_end_line(terminal);
}

static void add_row(struct table *table, const struct changes *changes, const struct row *row,
                    const struct estimate *estimate, bool verbose)
{
    double change = estimate_change(estimate);
    enum style style = estimate->verdict == VERDICT_MORE ? STYLE_WARNING : STYLE_BOLD;
    bool is_place = changes->comparison->by == BY_FILE || changes->comparison->by == BY_MODULE;
    table_add(table, estimate->verdict ? style : STYLE_DIM,
              estimate->verdict ? diff_percent_text(estimate).text : "~");
    table_add(table, estimate->verdict ? STYLE_PLAIN : STYLE_DIM,
              signed_amount(changes, change).text);
    table_add_format(table, STYLE_DIM, "± %s", amount(changes, estimate->margin).text);
    table_add(table, STYLE_PLAIN, amount(changes, estimate->before).text);
    table_add(table, STYLE_PLAIN, amount(changes, estimate->after).text);
    table_add(table, STYLE_PLAIN, row->name);
    table_add_place(table, is_place ? "" : row->module, is_place ? "" : row->file, row->line,
                    verbose);
}

/* A total that is all the row's own has been shown already. */
static bool is_listed(const struct change *change, bool of_totals, bool verbose)
{
    const struct estimate *self = &change->self;
    const struct estimate *total = &change->total;
    if (of_totals)
        return (verbose || total->verdict) &&
               (total->before != self->before || total->after != self->after);
    return verbose ? self->before + self->after > 0 : self->verdict != VERDICT_NONE;
}

/* Returns how many rows it had. */
static size_t write_table(struct terminal *terminal, const struct changes *changes, bool of_totals,
                          bool verbose)
{
    const struct column columns[] = {
        {of_totals ? "Total" : "Self", .right = true},
        {"Change", .right = true},
        {"Noise", .right = true},
        {"Before", .right = true, .optional = 2},
        {"After", .right = true},
        {grouping_title(changes->comparison->by), .fit = FIT_NAME},
        {"Where", .fit = FIT_END, .optional = 1},
        {0},
    };
    CLEANUP(table_free) struct table table = {.columns = columns};
    size_t most = verbose ? SIZE_MAX : of_totals ? BRIEF_ROWS : BRIEF_SELF_ROWS;
    size_t count = 0;
    vector_each (change, &changes->rows) {
        if (is_listed(change, of_totals, verbose) && count++ < most)
            add_row(&table, changes, changes_row(changes, change),
                    of_totals ? &change->total : &change->self, verbose);
    }
    if (count)
        terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, count - MIN(count, most));
    return count;
}

void diff_write_text(FILE *out, const struct changes *changes, bool verbose)
{
    struct terminal terminal = terminal_for(out);
    write_side(&terminal, changes, SIDE_BEFORE);
    write_side(&terminal, changes, SIDE_AFTER);
    write_pace(&terminal, changes);
    write_noise(&terminal, changes);
    if (changes->comparison->catalogue.rebuilt.count)
        put_note(&terminal, STYLE_DIM,
                 "Code without symbols has moved, so each such file is one row, FILE+0x*.");
    write_whole(&terminal, changes);
    size_t listed = write_table(&terminal, changes, false, verbose);
    listed += write_table(&terminal, changes, true, verbose);
    if (listed)
        return;
    terminal_end_line(&terminal);
    terminal_words(&terminal, STYLE_PLAIN, "No row changed by more than noise.");
    terminal_end_line(&terminal);
}
