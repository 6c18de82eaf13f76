#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/histogram/writers.h"
#include "query/pattern.h"

#define BIN_LIMIT 1000000
#define HEXADECIMAL 16

static const char *const format_names[] = {"text", "json", "svg", NULL};

static const struct {
    void (*write)(FILE *out, const struct histogram *histogram);
    size_t usual_bins;
} formats[] = {
    {histogram_write_text, 50}, {histogram_write_json, 1000}, {histogram_write_svg, 100}};

struct histogram_settings {
    struct query query;
    struct histogram_request request;
    size_t format;
    const char *output;
};

static struct error *set_pattern(const char **pattern, const char *value)
{
    CLEANUP(pattern_free) struct pattern compiled = {0};
    if (*pattern)
        return error_with_fix(error_new("it is given twice"), "For several, write '/one|other/'.");
    *pattern = value;
    return pattern_compile(value, &compiled);
}

static struct error *set_module(void *settings, const char *value)
{
    return set_pattern(&((struct histogram_settings *)settings)->request.module, value);
}

static struct error *set_function(void *settings, const char *value)
{
    return set_pattern(&((struct histogram_settings *)settings)->request.function, value);
}

/* Returns what follows `ending`, or NULL. */
static const char *parse_address(const char *text, char ending, uint64_t *address)
{
    if (!text || !isxdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *address = strtoull(text, &end, HEXADECIMAL);
    return errno || *end != ending ? NULL : end + 1;
}

static struct error *set_range(void *settings, const char *value)
{
    struct histogram_request *request = &((struct histogram_settings *)settings)->request;
    if (!parse_address(parse_address(value, '-', &request->low), '\0', &request->high) ||
        request->low >= request->high)
        return error_with_fix(error_new("'%s' is not a range of addresses", value),
                              "Write LOW-HIGH in hexadecimal, the lower first: 0x1000-0x2000.");
    return NULL;
}

static struct error *add_symbols(void *settings, const char *value)
{
    static const char *const kinds[] = {
        [ADDRESS_MODULE] = "modules", [ADDRESS_EXTERN] = "externs", [ADDRESS_STATIC] = "statics",
        [ADDRESS_LABEL] = "labels",   [ADDRESS_JIT] = "jit",        NULL};
    AUTO_FREE char *list = text_copy(value);
    for (char *rest = list; rest;) {
        size_t kind;
        TRY(option_choose(strsep(&rest, ","), kinds, &kind));
        ((struct histogram_settings *)settings)->request.symbols |= ADDRESS_KIND_BIT(kind);
    }
    return NULL;
}

static struct error *set_bins(void *settings, const char *value)
{
    uint64_t count;
    TRY(units_parse_count(value, 1, BIN_LIMIT, &count));
    ((struct histogram_settings *)settings)->request.bins = count;
    return NULL;
}

static struct error *set_format(void *settings, const char *value)
{
    return option_choose(value, format_names, &((struct histogram_settings *)settings)->format);
}

static struct error *set_output(void *settings, const char *value)
{
    ((struct histogram_settings *)settings)->output = value;
    return NULL;
}

static struct error *write_histogram(struct view *view, void *context)
{
    const struct histogram_settings *settings = context;
    CLEANUP(histogram_free) struct histogram histogram;
    TRY(histogram_make(view->selection, &settings->request, &histogram));
    FILE *out;
    TRY(destination_open(settings->output, &out));
    formats[settings->format].write(out, &histogram);
    return destination_close(settings->output, out);
}

static struct error *plot(struct histogram_settings *settings, char *const *files)
{
    for (char *const *file = files; *file; file++)
        TRY(destination_spare(settings->output, *file));
    return reading_run(files, &settings->query, write_histogram, settings);
}

static int run_histogram(char **words)
{
    struct histogram_settings settings = {0};
    struct error *wrong = command_parse(&histogram_command, words, &settings);
    if (!wrong && settings.query.by != BY_FUNCTION && settings.query.by != BY_ADDRESS)
        wrong = error_with_fix(error_new("a histogram's rows are addresses"),
                               "Leave out --by; --symbols chooses what names them.");
    if (!settings.request.bins)
        settings.request.bins = formats[settings.format].usual_bins;
    int status = wrong ? command_wrong_call(&histogram_command, wrong)
                       : command_finish(plot(&settings, words));
    query_free(&settings.query);
    return status;
}

static const struct command_option options[] = {
    {"module", 0, "PATTERN", "Only this library or program, at its file's addresses", set_module},
    {"function", 0, "PATTERN", "Only this function's instructions, wherever it was inlined too",
     set_function},
    {"range", 0, "LOW-HIGH", "Only these addresses, in hexadecimal; HIGH is left out", set_range},
    {"symbols", 0, "LIST",
     "What names the bins: modules, externs, statics, labels, jit (default: all)", add_symbols},
    {"bins", 0, "N",
     "At most this many bins, none empty (default: 50 in text, 100 in SVG, 1000 in JSON)",
     set_bins},
    {"format", 0, "FORMAT", "text (default), json or svg", set_format},
    {"output", 'o', "OUT", "Where to write (default: standard output)", set_output},
    {0},
};

const struct command histogram_command = {
    .name = "histogram",
    .summary = "Plot samples by address, for a process, a module or a function",
    .usages = (const char *const[]){"[OPTIONS] [FILE...]", NULL},
    .description = READING_DESCRIPTION,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Choosing samples", query_options, offsetof(struct histogram_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"histogram --symbols modules", "Where in the busiest process the time went"},
            {"histogram --module libc.so", "The same within one library"},
            {"histogram --function parse", "The hot instructions of one function"},
            {"histogram --range 7f00a000-7f00c000 --format svg -o hot.svg",
             "A range, as a picture"},
            {0},
        },
    .run = run_histogram,
};
