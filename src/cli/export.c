#include <errno.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/reading.h"
#include "output/folded.h"
#include "output/stream.h"

struct export_settings {
    struct query query;
    const char *format;
    const char *output;
    bool threads;
};

static struct error *set_format(void *settings, const char *value)
{
    static const char *const formats[] = {"folded", NULL};
    size_t index;
    TRY(option_choose(value, formats, &index));
    ((struct export_settings *)settings)->format = formats[index];
    return NULL;
}

static struct error *set_output(void *settings, const char *value)
{
    ((struct export_settings *)settings)->output = strcmp(value, "-") == 0 ? NULL : value;
    return NULL;
}

static struct error *set_threads(void *settings, const char *value)
{
    (void)value;
    ((struct export_settings *)settings)->threads = true;
    return NULL;
}

static struct error *write_file(const struct view *view, const struct export_settings *settings)
{
    if (trace_is_recording(settings->output))
        return error_with_fix(
            error_new("'%s' is a recording, and is left as it is", settings->output),
            "Choose another file with -o.");
    AUTO_FREE char *name = text_format("'%s'", settings->output);
    FILE *out = fopen(settings->output, "we");
    if (!out)
        return stream_failure(errno, name);
    folded_write(out, view, settings->threads);
    struct error *error = stream_finish(out, name);
    if (fclose(out) != 0 && !error && errno != EPIPE)
        error = stream_failure(errno, name);
    return error;
}

static struct error *write_export(struct view *view, void *context)
{
    const struct export_settings *settings = context;
    if (settings->output)
        return write_file(view, settings);
    folded_write(stdout, view, settings->threads);
    return stream_finish(stdout, "the export");
}

static int run_export(char **words)
{
    struct export_settings settings = {0};
    struct error *wrong = command_parse(&export_command, words, &settings);
    if (!wrong && !settings.format)
        wrong = error_with_fix(error_new("export needs a format"), "Add --to folded.");
    int status = wrong
                     ? command_wrong_call(&export_command, wrong)
                     : command_finish(reading_run(words, &settings.query, write_export, &settings));
    query_free(&settings.query);
    return status;
}

static const struct command_option options[] = {
    {"to", 0, "FORMAT", "folded: one line for each stack, as flame graph tools read", set_format},
    {"output", 'o', "OUT", "Where to write (default: standard output)", set_output},
    {"threads", 0, NULL, "Start each stack with its process and its thread", set_threads},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "Write a profile in another tool's format",
    .usages = (const char *const[]){"--to FORMAT [OPTIONS] [FILE...]", NULL},
    .description = READING_DESCRIPTION,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Choosing samples and rows", query_options, offsetof(struct export_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"export --to folded -o stacks.txt", "Stacks for a flame graph"},
            {"export --to folded --by compilation", "The same, with each frame's tier"},
            {0},
        },
    .run = run_export,
};
