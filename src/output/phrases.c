#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "output/section.h"

#define SEPARATOR " · "

void put_sample_count(struct terminal *terminal, const struct selection *selection)
{
    const struct selection_totals *totals = &selection->totals;
    const char *event = selection_event(selection)->name;
    terminal_words(terminal, STYLE_PLAIN, "%s %s%ssample%s", units_count(totals->samples).text,
                   event, *event ? " " : "", plural(totals->samples));
    if (totals->samples < totals->of_event)
        terminal_words(terminal, STYLE_PLAIN, " chosen from %s",
                       units_count(totals->of_event).text);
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

void put_problem(struct terminal *terminal, const struct quality_problem *entry, bool with_fix)
{
    const struct profile_problem *problem = entry->problem;
    terminal_title(terminal, "");
    if (problem->kind == PROBLEM_NOTE)
        terminal_words(terminal, STYLE_WARNING, "note:");
    else
        terminal_words(terminal, STYLE_WARNING, "%s sample%s %s:", units_count(entry->samples).text,
                       plural(entry->samples),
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
    static const char *const titles[] = {
        [BY_FUNCTION] = "Function",       [BY_LINE] = "Line", [BY_TIER] = "Tier",
        [BY_COMPILATION] = "Compilation", [BY_FILE] = "File", [BY_MODULE] = "Module",
        [BY_ADDRESS] = "Address",
    };
    return titles[view->rows.by];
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
