#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "output/section.h"
#include "profile/activities.h"
#include "query/activities.h"

#define SEPARATOR " · "
#define MOST_CALLS_SHOWN 4
#define NAMED_SECTION_ROWS 30
/* Below this, a fraction is worth showing. */
#define SMALL_AMOUNT 1000

size_t report_rows_shown(const struct report *report, size_t count, size_t brief)
{
    return report->verbose ? count : MIN(count, report->is_brief ? brief : NAMED_SECTION_ROWS);
}

void put_process(struct terminal *terminal, const struct profile_process *process)
{
    terminal_words(terminal, STYLE_DIM, ", in %s (%" PRIu64 ")", process->name, process->pid);
}

void table_add_process(struct table *table, const struct profile_process *process)
{
    if (process)
        table_add_format(table, STYLE_DIM, "%s (%" PRIu64 ")", process->name, process->pid);
    else
        table_add(table, STYLE_DIM, "");
}

void json_process(struct json *json, const struct profile_process *process)
{
    json_text(json, "process", process->name);
    json_number(json, "pid", process->pid);
}

bool profile_is_imported(const struct profile *profile)
{
    vector_each (run, &profile->runs) {
        if (!run->imported)
            return false;
    }
    return true;
}

static bool counts_amounts(const struct selection *selection)
{
    return selection_event(selection)->flags & EVENT_IS_AMOUNT;
}

struct units_text samples_text(const struct selection *selection, uint64_t samples)
{
    return counts_amounts(selection)
               ? amount_text((double)samples, selection_event(selection)->unit)
               : units_count(samples);
}

/* Of bytes or time that were traced or imported. */
static bool weighs_amounts(const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    return (counts_amounts(selection) || (selection->weighs_by_period && event->activity)) &&
           !*unit_unsaid(event->unit);
}

const char *weight_title(const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    if (weighs_amounts(selection))
        return profile_event_counts_time(event) ? "Time" : "Bytes";
    if (event->activity || counts_amounts(selection))
        return "Count";
    return selection->weighs_by_period ? "Weight" : "Hits";
}

struct units_text weight_text(const struct selection *selection, uint64_t weight)
{
    return weighs_amounts(selection) ? amount_text((double)weight, selection_event(selection)->unit)
                                     : units_count(weight);
}

void put_chosen_from(struct terminal *terminal, const struct selection *selection)
{
    const struct selection_totals *totals = &selection->totals;
    if (totals->samples < totals->of_event)
        terminal_words(terminal, STYLE_PLAIN, " chosen from %s",
                       samples_text(selection, totals->of_event).text);
}

static void put_traced_count(struct terminal *terminal, const struct selection *selection)
{
    const struct selection_totals *totals = &selection->totals;
    const struct profile_event *event = selection_event(selection);
    CLEANUP(coverage_free) struct coverage coverage;
    coverage_make(selection, event->activity == ACTIVITY_LEAK ? ACTIVITY_MALLOC : event->activity,
                  &coverage);
    terminal_words(terminal, STYLE_PLAIN, "%s%s %s%s",
                   coverage.flags & COVERAGE_SAMPLED ? "an estimated " : "",
                   units_count(totals->samples).text, activity_noun(event->activity),
                   plural(totals->samples));
    put_chosen_from(terminal, selection);
    if (weighs_amounts(selection))
        terminal_words(terminal, STYLE_PLAIN,
                       ", weighed by their %s (--weight samples counts them)",
                       weight_text(selection, totals->weight).text);
}

/* Other tools name an event by what it counts: "contentions", or just "samples". */
static bool is_named_by_noun(const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    return profile_is_imported(selection->profile) && !event->of_markers && event->period == 1 &&
           !event->periods_vary && text_ends_with(event->name, "s");
}

void put_sample_count(struct terminal *terminal, const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    if (event->activity) {
        put_traced_count(terminal, selection);
        return;
    }
    uint64_t samples = selection->totals.samples;
    const char *name = strcmp(event->name, "samples") == 0 ? "" : event->name;
    const char *unit = unit_unsaid(event->unit);
    terminal_words(terminal, STYLE_PLAIN, "%s", samples_text(selection, samples).text);
    if (counts_amounts(selection))
        terminal_words(terminal, STYLE_PLAIN, "%s%s of %s", *unit ? " " : "", unit, event->name);
    else if (*name && is_named_by_noun(selection))
        terminal_words(terminal, STYLE_PLAIN, " %s", name);
    else
        terminal_words(terminal, STYLE_PLAIN, " %s%s%s%s", name, *name ? " " : "",
                       event->of_markers ? "marker" : "sample", plural(samples));
    put_chosen_from(terminal, selection);
}

void put_maybe_in_focus(struct terminal *terminal, const struct selection *selection)
{
    uint64_t count = selection->totals.maybe_in_focus;
    if (!count)
        return;
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_WARNING,
                   "--focus left out %s with a truncated stack, whose lost frames may have matched",
                   samples_text(selection, count).text);
    terminal_end_line(terminal);
}

static void put_pair(struct terminal *terminal, enum style first_style, const char *first,
                     enum style second_style, const char *second)
{
    terminal_separate(terminal, SEPARATOR, strlen(first) + 1 + strlen(second));
    terminal_put(terminal, first_style, first);
    terminal_put(terminal, STYLE_PLAIN, " ");
    terminal_put(terminal, second_style, second);
}

enum tier largest_tier(const uint64_t *tiers)
{
    enum tier largest = 0;
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        if (tiers[tier] > tiers[largest])
            largest = tier;
    }
    return largest;
}

void put_tiers(struct terminal *terminal, const struct selection *selection)
{
    struct selection_totals left = selection->totals;
    for (enum tier tier; left.tiers[tier = largest_tier(left.tiers)]; left.tiers[tier] = 0)
        put_pair(terminal, STYLE_PLAIN, percent_text(left.tiers[tier], left.samples).text,
                 style_of_tier(tier), tier_name(tier));
}

void put_states(struct terminal *terminal, const struct selection *selection)
{
    CLEANUP(state_split_free) struct state_split split;
    state_split_make(selection, &split);
    uint64_t whole = selection->totals.samples;
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
        put_pair(terminal, STYLE_PLAIN, percent_text(split.states[state], whole).text, STYLE_PLAIN,
                 state_names[state]);
    size_t shown = MIN(split.calls.count, MOST_CALLS_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        const struct call_total *total = &split.calls.items[i];
        const char *last = shown < split.calls.count ? ", …)" : ")";
        terminal_words(terminal, STYLE_DIM, " %s%s %s%s", i ? "" : "(",
                       percent_text(total->samples, whole).text, total->call,
                       i + 1 < shown ? "," : last);
    }
}

void put_idle(struct terminal *terminal, const struct selection *selection)
{
    uint64_t count = selection->totals.idle_threads;
    if (!count)
        return;
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_DIM,
                   "without the waits of %s idle or service thread%s (--no-idle)",
                   units_count(count).text, plural(count));
    terminal_end_line(terminal);
}

static enum style style_for(bool perfect)
{
    return perfect ? STYLE_PLAIN : STYLE_WARNING;
}

void put_quality(struct terminal *terminal, const struct selection *selection,
                 const struct quality *quality)
{
    const struct selection_totals *totals = &selection->totals;
    if (totals->samples) {
        put_pair(terminal, style_for(totals->named == totals->samples),
                 percent_text(totals->named, totals->samples).text, STYLE_PLAIN, "named");
        put_pair(terminal, style_for(totals->complete == totals->samples),
                 percent_text(totals->complete, totals->samples).text, STYLE_PLAIN, "complete");
    }
    put_pair(terminal, style_for(!quality->lost), units_count(quality->lost).text, STYLE_PLAIN,
             "lost");
    if (quality->throttled)
        put_pair(terminal, STYLE_WARNING, units_count(quality->throttled).text, STYLE_PLAIN,
                 "throttled");
}

void put_unseen_kernel(struct terminal *terminal, const struct selection *selection)
{
    if (!selection_unseen_kernel_ns(selection))
        return;
    const struct profile *profile = selection->profile;
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_PLAIN, "the kernel took %s unseen, %s of the run's CPU time",
                   units_time(profile->kernel_ns).text,
                   percent_text(profile->kernel_ns, profile->kernel_ns + profile->user_ns).text);
    terminal_end_line(terminal);
}

void put_problem(struct terminal *terminal, const struct selection *selection,
                 const struct quality_problem *entry, bool with_fix)
{
    const struct profile_problem *problem = entry->problem;
    bool is_count = !counts_amounts(selection);
    terminal_title(terminal, "");
    if (problem->kind == PROBLEM_NOTE)
        terminal_words(terminal, STYLE_WARNING, "note:");
    else
        terminal_words(terminal, STYLE_WARNING,
                       "%s%s%s %s:", samples_text(selection, entry->samples).text,
                       is_count ? " sample" : "", is_count ? plural(entry->samples) : "",
                       problem->kind == PROBLEM_NO_SYMBOLS ? "without symbols"
                                                           : problem_kind_name(problem->kind));
    terminal_words(terminal, STYLE_PLAIN, " %s", problem->cause);
    terminal_end_line(terminal);
    if (with_fix && *problem->fix) {
        terminal_title(terminal, "");
        terminal_tab(terminal, terminal->column + INDENT);
        terminal_words(terminal, STYLE_DIM, "%s", problem->fix);
        terminal_end_line(terminal);
    }
}

void put_hidden(struct terminal *terminal, const struct report *report, size_t count,
                const char *noun)
{
    if (!count)
        return;
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_DIM, "%s %s%s under %g%% hidden; --verbose shows all",
                   units_count(count).text, noun, plural(count), report->min_percent);
    terminal_end_line(terminal);
}

void put_more(struct terminal *terminal, size_t count)
{
    if (!count)
        return;
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_DIM, "%s more hidden; --verbose shows all",
                   units_count(count).text);
    terminal_end_line(terminal);
}

void table_add_place(struct table *table, const char *module, const char *file, uint32_t line,
                     bool whole_path)
{
    const char *path = *file ? file : module;
    if (!whole_path)
        path = path_basename(path);
    if (*file && line)
        table_add_format(table, STYLE_DIM, "%s:%" PRIu32, path, line);
    else
        table_add(table, STYLE_DIM, path);
}

const char *row_title(const struct view *view)
{
    return grouping_title(view->rows.by);
}

const char *grouping_title(enum grouping by)
{
    static const char *const titles[] = {
        [BY_FUNCTION] = "Function",       [BY_LINE] = "Line",   [BY_TIER] = "Tier",
        [BY_COMPILATION] = "Compilation", [BY_FILE] = "File",   [BY_MODULE] = "Module",
        [BY_ADDRESS] = "Address",         [BY_STATE] = "State", [BY_LABEL] = "Label",
    };
    return titles[by];
}

void json_row_identity(struct json *json, const struct row *row)
{
    json_text(json, "name", row->name);
    json_text(json, "module", row->module);
    json_text(json, "file", row->file);
    json_number(json, "line", row->line);
}

void json_tiers(struct json *json, const char *key, const uint64_t *tiers)
{
    json_open_object(json, key);
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        if (tiers[tier])
            json_number(json, tier_name(tier), tiers[tier]);
    }
    json_close_object(json);
}

void json_states(struct json *json, const struct state_split *split)
{
    json_open_object(json, "states");
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
        json_number(json, state_names[state], split->states[state]);
    json_close_object(json);
    json_open_object(json, "calls");
    vector_each (total, &split->calls)
        json_number(json, total->call, total->samples);
    json_close_object(json);
}

struct units_text amount_text(double amount, const char *unit)
{
    double size = fabs(amount);
    uint64_t whole = size < (double)UINT64_MAX ? (uint64_t)round(size) : UINT64_MAX;
    struct units_text text = units_count(whole);
    if (strcmp(unit, "nanoseconds") == 0)
        text = units_time(whole);
    else if (strcmp(unit, "bytes") == 0)
        text = units_size(whole);
    else if (size < SMALL_AMOUNT && size != (double)whole)
        snprintf(text.text, sizeof text.text, "%.2f", size);
    struct units_text result;
    snprintf(result.text, sizeof result.text, "%s%.30s", amount < 0 ? "-" : "", text.text);
    return result;
}

const char *unit_unsaid(const char *unit)
{
    return strcmp(unit, "nanoseconds") == 0 || strcmp(unit, "bytes") == 0 ? "" : unit;
}
