#include <string.h>

#include "cli/commands.h"
#include "cli/reading.h"
#include "output/report.h"
#include "output/stream.h"
#include "query/tiers/split.h"

struct report_settings {
    struct query query;
    struct report_options options;
    bool sections_chosen;
    bool json;
};

static struct error *set_format(void *settings, const char *value)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct report_settings *report = settings;
    size_t index;
    TRY(option_choose(value, formats, &index));
    report->json = index == 1;
    return NULL;
}

static struct error *add_sections(void *settings, const char *value)
{
    struct report_settings *report = settings;
    AUTO_FREE char *list = text_copy(value);
    for (char *rest = list; rest;) {
        size_t section;
        TRY(option_choose(strsep(&rest, ","), section_names, &section));
        report->options.sections[section] = true;
    }
    report->sections_chosen = true;
    return NULL;
}

static struct error *add_tiers(void *settings, const char *value)
{
    struct report_settings *report = settings;
    const char *names[TIER_COUNT + 1] = {0};
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        names[tier] = tier_name(tier);
    AUTO_FREE char *list = text_copy(value);
    for (char *rest = list; rest;) {
        size_t tier;
        TRY(option_choose(strsep(&rest, ","), names, &tier));
        report->options.tiers |= TIER_BIT(tier);
    }
    report->options.sections[SECTION_TIER] = report->sections_chosen = true;
    return NULL;
}

static struct error *add_tree(void *settings, const char *value)
{
    (void)value;
    ((struct report_settings *)settings)->options.sections[SECTION_TREE] = true;
    return NULL;
}

static struct error *add_callers(void *settings, const char *value)
{
    (void)value;
    ((struct report_settings *)settings)->options.sections[SECTION_CALLERS] = true;
    return NULL;
}

static struct error *set_verbose(void *settings, const char *value)
{
    (void)value;
    ((struct report_settings *)settings)->options.verbose = true;
    return NULL;
}

static struct error *set_min_percent(void *settings, const char *value)
{
    struct report_options *options = &((struct report_settings *)settings)->options;
    char *end;
    double percent = strtod(value, &end);
    if (end == value || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
        return error_with_fix(error_new("'%s' is not a percentage", value),
                              "Give a number from 0 to 100, such as 0.5.");
    options->has_min_percent = true;
    options->min_percent = percent;
    return NULL;
}

/* In text, a tree takes the place of the tables. */
static void choose_usual_sections(struct report_settings *settings)
{
    bool *sections = settings->options.sections;
    bool tables = settings->json || !(sections[SECTION_TREE] || sections[SECTION_CALLERS]);
    sections[SECTION_HEADER] = sections[SECTION_QUALITY] = true;
    sections[SECTION_THREAD] = sections[SECTION_SAMPLE] = tables;
    for (enum section section = SECTION_JIT; section <= SECTION_COUNTER; section++)
        sections[section] = tables;
    sections[SECTION_OVERHEAD] = settings->json || settings->options.verbose;
    settings->options.by_default = true;
}

static bool shows_samples(const bool *sections)
{
    return sections[SECTION_THREAD] || sections[SECTION_SAMPLE] || sections[SECTION_TREE] ||
           sections[SECTION_CALLERS] || sections[SECTION_QUALITY] || sections[SECTION_TIER];
}

static struct error *write_report(struct view *view, void *context)
{
    const struct report_settings *settings = context;
    if (settings->json)
        report_write_json(stdout, view, &settings->options);
    else
        report_write_text(stdout, view, &settings->options);
    return stream_finish(stdout, "the report");
}

static int run_report(char **words)
{
    struct report_settings settings = {0};
    struct error *wrong = command_parse(&report_command, words, &settings);
    if (!settings.sections_chosen)
        choose_usual_sections(&settings);
    settings.query.samples_optional = !shows_samples(settings.options.sections);
    settings.query.weighs_traced = !settings.json && !settings.query.has_weight;
    int status = wrong
                     ? command_wrong_call(&report_command, wrong)
                     : command_finish(reading_run(words, &settings.query, write_report, &settings));
    query_free(&settings.query);
    return status;
}

static const struct command_option options[] = {
    {"format", 0, "FORMAT", "text (default) or json", set_format},
    {"sections", 0, "LIST",
     "Show only these: header, thread, sample, tree, callers, jit, tier, gc, metadata, alloc, "
     "exception, monitor, call, heapshot, malloc, marker, counter, overhead, quality",
     add_sections},
    {"tiers", 0, "LIST",
     "Show the tier section, for these only: interpreter, precompiled, baseline, optimised, jit, "
     "gc, compiler, runtime, native, kernel, unknown",
     add_tiers},
    {"tree", 0, NULL, "Show the call tree, from the roots down", add_tree},
    {"callers", 0, NULL, "Show the hot functions, and who calls each", add_callers},
    {"min-percent", 0, "P", "Hide rows whose total is under P% (default: 0.1 in text, 0 in JSON)",
     set_min_percent},
    {"verbose", 'v', NULL, "Show every row, and whole paths", set_verbose},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "Show where the time went, as tables and trees",
    .usages = (const char *const[]){"[OPTIONS] [FILE...]", NULL},
    .description = READING_DESCRIPTION,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Choosing samples and rows", query_options, offsetof(struct report_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"report", "The hottest functions, the JIT's work, and what is unknown"},
            {"report --tree --min-percent 2", "The main branches of the call tree"},
            {"report --time 2s- --by line", "The hottest lines after warm-up"},
            {"report --focus parse --flatten libc --tree",
             "What is below one function, without the insides of libc"},
            {"report --tiers interpreter,baseline", "What ran unoptimised"},
            {"report --by label:tenant", "The split by the values of one label"},
            {"report --event alloc --callers", "Who allocates most, after record --trace alloc"},
            {"report --format json --sections quality", "One section, for a script"},
            {0},
        },
    .run = run_report,
};
