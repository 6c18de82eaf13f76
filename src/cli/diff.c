
#include <math.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/diff_input.h"
#include "cli/flame_options.h"
#include "cli/reading.h"
#include "output/diff/diff.h"
#include "output/stream.h"

struct diff_settings {
    struct query query;
    struct change_options options;
    struct flame_options flame;
    struct diff_input input;
    const char *svg;
    bool has_limit;
    double limit; /* in percent */
    bool json;
    bool verbose;
};

static struct error *add_before(void *settings, const char *value)
{
    vector_push(&((struct diff_settings *)settings)->input.files[SIDE_BEFORE], value);
    return NULL;
}

static struct error *add_after(void *settings, const char *value)
{
    vector_push(&((struct diff_settings *)settings)->input.files[SIDE_AFTER], value);
    return NULL;
}

static struct error *set_format(void *settings, const char *value)
{
    static const char *const formats[] = {"text", "json", NULL};
    size_t index;
    TRY(option_choose(value, formats, &index));
    ((struct diff_settings *)settings)->json = index == 1;
    return NULL;
}

static struct error *set_pace(void *settings, const char *value)
{
    static const char *const policies[] = {
        [PACE_AUTO] = "auto", [PACE_KEEP] = "keep", [PACE_REMOVE] = "remove", NULL};
    size_t index;
    TRY(option_choose(value, policies, &index));
    ((struct diff_settings *)settings)->options.pace = index;
    return NULL;
}

static struct error *parse_percent(const char *value, double *percent)
{
    char *end;
    *percent = strtod(value, &end);
    if (end == value || (*end && strcmp(end, "%") != 0) || *percent < 0 || !isfinite(*percent))
        return error_with_fix(error_new("'%s' is not a percentage", value),
                              "Give a number from 0 up, such as 5.");
    return NULL;
}

static struct error *set_limit(void *settings, const char *value)
{
    struct diff_settings *diff = settings;
    diff->has_limit = true;
    return parse_percent(value, &diff->limit);
}

static struct error *set_min_percent(void *settings, const char *value)
{
    return parse_percent(value, &((struct diff_settings *)settings)->options.min_percent);
}

static struct error *set_svg(void *settings, const char *value)
{
    ((struct diff_settings *)settings)->svg = value;
    return NULL;
}

static struct error *set_verbose(void *settings, const char *value)
{
    (void)value;
    ((struct diff_settings *)settings)->verbose = true;
    return NULL;
}

static struct error *write_picture(const struct diff_settings *settings,
                                   const struct changes *changes)
{
    FILE *out;
    TRY(destination_open(settings->svg, &out));
    diff_write_svg(out, changes, &settings->flame);
    return destination_close(settings->svg, out);
}

static struct error *limit_passed(const char *kind, const char *name,
                                  const struct estimate *estimate, double limit)
{
    return error_new("%s%s grew by more than the %g%% of --fail-above: %s", kind, name, limit,
                     diff_percent_text(estimate).text);
}

static struct error *check_limit(const struct changes *changes, double limit)
{
    vector_each (change, &changes->rows) {
        const char *name = changes_row(changes, change)->name;
        if (estimate_grew_by(&change->self, limit))
            return limit_passed("the self time of ", name, &change->self, limit);
        if (estimate_grew_by(&change->total, limit))
            return limit_passed("the total of ", name, &change->total, limit);
    }
    return estimate_grew_by(&changes->whole, limit)
               ? limit_passed("the whole", "", &changes->whole, limit)
               : NULL;
}

static struct error *compare(const struct diff_settings *settings)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        vector_each (file, &settings->input.files[side])
            TRY(destination_spare(settings->svg, *file));
    }
    CLEANUP(comparison_free) struct comparison comparison = {0};
    TRY(diff_input_read(&settings->input, &settings->query, &comparison));
    reading_expect_write_failures();
    CLEANUP(changes_free) struct changes changes;
    changes_make(&comparison, &settings->options, &changes);
    bool shows_picture = settings->svg && strcmp(settings->svg, "-") == 0;
    if (settings->svg && !shows_picture)
        TRY(write_picture(settings, &changes));
    if (shows_picture)
        diff_write_svg(stdout, &changes, &settings->flame);
    else if (settings->json)
        diff_write_json(stdout, &changes);
    else
        diff_write_text(stdout, &changes, settings->verbose);
    TRY(stream_finish(stdout, "the difference"));
    return settings->has_limit ? check_limit(&changes, settings->limit) : NULL;
}

static struct error *take_operands(struct diff_settings *settings, char *const *operands)
{
    size_t before = settings->input.files[SIDE_BEFORE].count;
    size_t after = settings->input.files[SIDE_AFTER].count;
    size_t count = 0;
    while (operands[count])
        count++;
    if (count ? before || after || count > SIDE_COUNT : !before || !after)
        return error_with_fix(
            error_new("diff needs to know which files are before, and which after"),
            "Give just BEFORE AFTER, or put --before or --after ahead of each.");
    for (size_t side = 0; side < count; side++)
        vector_push(&settings->input.files[side], operands[side]);
    return NULL;
}

static struct error *check_call(const struct diff_settings *settings)
{
    if (settings->flame.is_given && !settings->svg)
        return error_with_fix(error_new("there is no flame graph to set options for"),
                              "Add --svg OUT.");
    if (settings->flame.palette != PALETTE_TIER)
        return error_with_fix(error_new("the colours of a difference show what changed"),
                              "Leave out --palette.");
    return comparison_check_query(&settings->query);
}

static int run_diff(char **words)
{
    struct diff_settings settings = {.options.min_percent = CHANGES_USUAL_MIN_PERCENT};
    struct error *wrong = command_parse(&diff_command, words, &settings);
    if (!wrong)
        wrong = take_operands(&settings, words);
    if (!wrong)
        wrong = check_call(&settings);
    settings.query.weigh_by_period |= !settings.query.has_weight;
    int status =
        wrong ? command_wrong_call(&diff_command, wrong) : command_finish(compare(&settings));
    query_free(&settings.query);
    diff_input_free(&settings.input);
    return status;
}

static const struct command_option options[] = {
    {"before", 0, "FILE", "A run before the change; repeat it for several", add_before},
    {"after", 0, "FILE", "A run after the change; repeat it for several", add_after},
    {"format", 0, "FORMAT", "text (default) or json", set_format},
    {"fail-above", 0, "PERCENT",
     "Exit with 1 if a row, or the whole, grew beyond noise and by more than PERCENT of what it "
     "was",
     set_limit},
    {"min-percent", 0, "P", "Ignore changes under P% of the whole (default: 0.1)", set_min_percent},
    {"pace", 0, "WHAT",
     "A change that all rows share: keep it, remove it, or auto (default), which removes what may "
     "be the machine's",
     set_pace},
    {"svg", 0, "OUT", "Also write a flame graph, coloured by what changed", set_svg},
    {"verbose", 'v', NULL, "Show every row, changed or not, and whole paths", set_verbose},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between runs, and whether it is more than noise",
    .usages = (const char *const[]){"[OPTIONS] BEFORE AFTER",
                                    "[OPTIONS] (--before FILE)... (--after FILE)...",
                                    "[OPTIONS] FOLDED", NULL},
    .description = "Each file is one run of the same work, in any format that report reads; FOLDED "
                   "has two counts a line. Samples weigh by their period, so rates may differ. "
                   "With several runs a side, their spread tells the noise.",
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"For --svg", flame_options, offsetof(struct diff_settings, flame)},
            {"Choosing samples and rows", query_options, offsetof(struct diff_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"diff profile.jitsight.old profile.jitsight", "The last two recordings"},
            {"diff --before=a{1,2,3} --after=b{1,2,3} --fail-above 5", "Three runs a side, in CI"},
            {"diff a b --time 2s- --svg diff.svg", "After warm-up, with a picture"},
            {0},
        },
    .run = run_diff,
};
