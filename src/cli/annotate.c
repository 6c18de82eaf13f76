#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "output/annotate/annotation.h"
#include "output/stream.h"
#include "query/pattern.h"
#include "runtime/source_kits.h"

#define USUAL_LIMIT 5
#define HIGHEST_LIMIT 10000

struct annotate_settings {
    struct query query;
    struct annotate_options options;
    bool wants_source;
    bool wants_asm;
    bool verbose;
    bool json;
};

static struct annotate_options *options_of(void *settings)
{
    return &((struct annotate_settings *)settings)->options;
}

static struct error *set_function(void *settings, const char *value)
{
    CLEANUP(pattern_free) struct pattern pattern = {0};
    options_of(settings)->pattern = value;
    return pattern_compile(value, &pattern);
}

static struct error *set_limit(void *settings, const char *value)
{
    return units_parse_count(value, 1, HIGHEST_LIMIT, &options_of(settings)->limit);
}

static struct error *set_source(void *settings, const char *value)
{
    (void)value;
    ((struct annotate_settings *)settings)->wants_source = true;
    return NULL;
}

static struct error *set_asm(void *settings, const char *value)
{
    (void)value;
    ((struct annotate_settings *)settings)->wants_asm = true;
    return NULL;
}

static struct error *set_syntax(void *settings, const char *value)
{
    static const char *const syntaxes[] = {[SYNTAX_INTEL] = "intel", [SYNTAX_ATT] = "att", NULL};
    size_t index;
    TRY(option_choose(value, syntaxes, &index));
    options_of(settings)->syntax = index;
    return NULL;
}

static struct error *add_source_path(void *settings, const char *value)
{
    if (access(value, F_OK) != 0)
        return error_from_errno(errno, "cannot find '%s'", value);
    vector_push(&options_of(settings)->sources.paths, value);
    return NULL;
}

static struct error *add_source_map(void *settings, const char *value)
{
    if (*value == '=' || !strchr(value, '='))
        return error_with_fix(error_new("'%s' is not OLD=NEW", value),
                              "Give the start of the recorded paths, and what it is now: "
                              "/build/app=/home/me/app.");
    vector_push(&options_of(settings)->sources.maps, value);
    return NULL;
}

static struct error *set_format(void *settings, const char *value)
{
    static const char *const formats[] = {"text", "json", NULL};
    size_t index;
    TRY(option_choose(value, formats, &index));
    ((struct annotate_settings *)settings)->json = index == 1;
    return NULL;
}

static struct error *set_verbose(void *settings, const char *value)
{
    (void)value;
    ((struct annotate_settings *)settings)->verbose = true;
    return NULL;
}

static struct error *write_annotations(struct view *view, void *context)
{
    const struct annotate_settings *settings = context;
    CLEANUP(annotations_free) struct annotations annotations;
    TRY(annotations_make(view->selection, &settings->options, &annotations));
    if (settings->json)
        annotations_write_json(stdout, &annotations, &settings->options);
    else
        annotations_write_text(stdout, &annotations, &settings->options, settings->verbose);
    return stream_finish(stdout, "the annotation");
}

static int run_annotate(char **words)
{
    struct annotate_settings settings = {.query.with_details = true,
                                         .options.sources.kits = source_kits};
    struct annotate_options *options = &settings.options;
    struct error *wrong = command_parse(&annotate_command, words, &settings);
    options->without_code = settings.wants_source && !settings.wants_asm;
    options->without_lines = settings.wants_asm && !settings.wants_source;
    if (!options->limit)
        options->limit = options->pattern ? USUAL_LIMIT : 1;
    int status =
        wrong ? command_wrong_call(&annotate_command, wrong)
              : command_finish(reading_run(words, &settings.query, write_annotations, &settings));
    query_free(&settings.query);
    source_options_free(&options->sources);
    return status;
}

static const struct command_option options[] = {
    {"function", 0, "PATTERN",
     "A name, a part of one, or /a regular expression/ (default: the function with most time of "
     "its own)",
     set_function},
    {"limit", 0, "N", "Show the hottest N functions (default: 5 that match, or else 1)", set_limit},
    {"source", 0, NULL, "Show only the source", set_source},
    {"asm", 0, NULL, "Show only the instructions", set_asm},
    {"syntax", 0, "SYNTAX", "intel (default) or att", set_syntax},
    {"source-path", 0, "PATH", "Look for source in this folder, zip or jar; repeat it for several",
     add_source_path},
    {"source-map", 0, "OLD=NEW", "Look for paths that start with OLD under NEW; may be repeated",
     add_source_map},
    {"format", 0, "FORMAT", "text (default) or json", set_format},
    {"verbose", 'v', NULL, "Show every line and instruction, however far from a sample",
     set_verbose},
    {0},
};

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show a function's cost by source line and by instruction",
    .usages = (const char *const[]){"[--function PATTERN] [OPTIONS] [FILE...]", NULL},
    .description = READING_DESCRIPTION,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Choosing samples", query_options, offsetof(struct annotate_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"annotate", "The hottest function's lines, and each compilation of it"},
            {"annotate --function parse --source", "Only the lines of one function"},
            {"annotate --function parse --asm --syntax att", "Only its instructions"},
            {"annotate --source-path src/main/java", "With source that lies elsewhere"},
            {0},
        },
    .run = run_annotate,
};
