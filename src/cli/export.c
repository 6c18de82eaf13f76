#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/export_map.h"
#include "cli/flame_options.h"
#include "cli/reading.h"
#include "output/export/chrome.h"
#include "output/export/elf.h"
#include "output/export/firefox.h"
#include "output/export/html.h"
#include "output/export/pprof.h"
#include "output/export/speedscope.h"
#include "output/export/svg.h"
#include "output/folded.h"
#include "runtime/source_kits.h"

#define PERF_MAP_NAME "perf-map"

static const struct exporter *const exporters[] = {
    &folded_exporter,  &html_exporter,       &svg_exporter,    &pprof_exporter,
    &firefox_exporter, &speedscope_exporter, &chrome_exporter, &elf_exporter,
};

struct export_settings {
    struct query query;
    const struct exporter *exporter; /* or NULL */
    bool is_perf_map;
    const char *output;
    struct export_options options;
    struct map_export map;
    VECTOR(const char *) source_paths;
    bool without_source;
};

static struct error *set_format(void *settings, const char *value)
{
    struct export_settings *request = settings;
    const char *names[COUNT_OF(exporters) + 2] = {[COUNT_OF(exporters)] = PERF_MAP_NAME};
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        names[i] = exporters[i]->name;
    size_t index;
    TRY(option_choose(value, names, &index));
    request->is_perf_map = index == COUNT_OF(exporters);
    request->exporter = request->is_perf_map ? NULL : exporters[index];
    return NULL;
}

static struct error *set_output(void *settings, const char *value)
{
    struct export_settings *request = settings;
    request->map.output = value;
    request->output = strcmp(value, "-") == 0 ? NULL : value;
    return NULL;
}

static struct error *set_pid(void *settings, const char *value)
{
    return option_pid(value, &((struct map_export *)settings)->pid);
}

static struct error *set_unfold(void *settings, const char *value)
{
    (void)value;
    ((struct map_export *)settings)->unfold = true;
    return NULL;
}

static struct error *set_follow(void *settings, const char *value)
{
    (void)value;
    ((struct map_export *)settings)->follow = true;
    return NULL;
}

static struct error *set_threads(void *settings, const char *value)
{
    (void)value;
    ((struct export_settings *)settings)->options.threads = true;
    return NULL;
}

static struct error *set_before(void *settings, const char *value)
{
    ((struct export_settings *)settings)->options.before_file = value;
    return NULL;
}

static struct error *add_source_path(void *settings, const char *value)
{
    if (access(value, F_OK) != 0)
        return error_from_errno(errno, "cannot find '%s'", value);
    vector_push(&((struct export_settings *)settings)->source_paths, value);
    return NULL;
}

static struct error *set_no_source(void *settings, const char *value)
{
    (void)value;
    ((struct export_settings *)settings)->without_source = true;
    return NULL;
}

/* A report names them itself. Whoever made a recording knows what it holds. */
static void name_other_events(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    if (selection->query->event || !profile->runs.count || !profile->runs.items[0].imported)
        return;
    CLEANUP(buffer_free) struct buffer others = {0};
    for (uint32_t i = 1; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (*event->name && selection_passes_over(selection, i))
            buffer_add_format(&others, "%s%s", others.size ? ", " : "", event->name);
    }
    if (others.size)
        warn_user("this is the event '%s'; --event can also choose %s.",
                  selection_event(selection)->name, buffer_text(&others));
}

static struct error *write_export(struct view *view, void *context)
{
    const struct export_settings *settings = context;
    if (settings->is_perf_map)
        return map_export_selection(&settings->map, view->selection);
    if (settings->exporter->check)
        TRY(settings->exporter->check(view, &settings->options));
    if (!settings->exporter->is_viewer)
        name_other_events(view->selection);
    FILE *out;
    TRY(destination_open(settings->output, &out));
    settings->exporter->write(out, view, &settings->options);
    return destination_close(settings->output, out);
}

static struct error *check_map_call(const struct export_settings *settings, char *const *files)
{
    const struct query *query = &settings->query;
    const struct map_export *map = &settings->map;
    if (settings->options.threads || query->threads.count || query->by != BY_FUNCTION)
        return error_with_fix(error_new("a perf map has no threads and no rows"),
                              "Leave out --thread, --threads and --by.");
    if (query->labels.count || query->states.count || query->without_idle)
        return error_with_fix(error_new("a perf map has no samples to choose among"),
                              "Leave out --label, --state and --no-idle.");
    if (map->pid && (*files || query->processes.count || query->times.count || query->event))
        return error_with_fix(error_new("-p reads a running process, not a recording"),
                              "Leave out FILE, --process, --time and --event, or else -p.");
    if (map->follow && !map->pid)
        return error_with_fix(error_new("--follow needs a running process"), "Add -p PID.");
    if (map->follow && map->output && !settings->output)
        return error_with_fix(error_new("--follow rewrites a file, not standard output"),
                              "Name a file with -o, or leave -o out.");
    return NULL;
}

static struct error *check_call(const struct export_settings *settings, char *const *files)
{
    if (!settings->exporter && !settings->is_perf_map)
        return error_with_fix(error_new("export needs a format"),
                              "Add --to FORMAT; 'jitsight help export' lists them.");
    bool is_flame_graph = settings->exporter && settings->exporter->is_flame_graph;
    bool is_viewer = settings->exporter && settings->exporter->is_viewer;
    if ((settings->source_paths.count || settings->options.before_file) && !is_viewer)
        return error_with_fix(error_new("--source-path and --before are for html"),
                              "Leave them out, or use --to html.");
    if (settings->without_source && (!is_viewer || settings->source_paths.count))
        return error_with_fix(error_new("--no-source is for html, and without --source-path"),
                              "Leave one of them out.");
    if (settings->options.flame.is_given && !is_flame_graph)
        return error_with_fix(
            error_new("--inverted, --title, --width, --min-width and --palette are for svg"),
            "Leave them out, or use --to svg.");
    if (settings->is_perf_map)
        return check_map_call(settings, files);
    if (settings->options.threads && (is_flame_graph || is_viewer))
        return error_with_fix(error_new("--threads is for folded stacks"),
                              "Choose threads with --thread, or draw the folded export.");
    if (settings->map.pid || settings->map.unfold || settings->map.follow)
        return error_with_fix(error_new("-p, --unfold and --follow are for perf maps"),
                              "Leave them out, or use --to perf-map.");
    if (settings->exporter->is_binary && !settings->output && isatty(STDOUT_FILENO))
        return error_with_fix(
            error_new("%s is no text, and would garble the terminal", settings->exporter->name),
            "Name a file with -o.");
    return NULL;
}

/* It borrows the lists of the one that was given. */
static struct query query_to_read_with(const struct export_settings *settings)
{
    struct query query = settings->query;
    if (settings->is_perf_map)
        return query;
    query.with_details = settings->exporter->needs_details;
    query.samples_optional = settings->exporter->needs_no_samples;
    if (settings->exporter->is_viewer)
        query.transforms.count = 0;
    return query;
}

static struct error *export_as_told(struct export_settings *settings, char *const *files)
{
    if (settings->map.pid)
        return map_export_live(&settings->map, settings->query.naming);
    for (char *const *file = files; *file; file++)
        TRY(destination_spare(settings->output, *file));
    vector_push(&settings->source_paths, NULL);
    settings->options.query = &settings->query;
    settings->options.files = reading_files(files);
    settings->options.source_paths = settings->without_source ? NULL : settings->source_paths.items;
    settings->options.source_kits = source_kits;
    struct query query = query_to_read_with(settings);
    CLEANUP(profile_free) struct profile before = {0};
    if (settings->options.before_file) {
        TRY(destination_spare(settings->output, settings->options.before_file));
        TRY(reading_load_one(settings->options.before_file, &query, &before));
        settings->options.before = &before;
    }
    return reading_run(files, &query, write_export, settings);
}

static int run_export(char **words)
{
    struct export_settings settings = {0};
    struct error *wrong = command_parse(&export_command, words, &settings);
    if (!wrong)
        wrong = check_call(&settings, words);
    int status = wrong ? command_wrong_call(&export_command, wrong)
                       : command_finish(export_as_told(&settings, words));
    query_free(&settings.query);
    vector_free(&settings.source_paths);
    return status;
}

static const struct command_option options[] = {
    {"to", 0, "FORMAT",
     "folded (a line for each stack), html (the viewer, as one file), svg (a flame graph), pprof, "
     "firefox, speedscope, chrome (trace events, for Perfetto), elf (JIT code, for binutils and "
     "gdb) or perf-map",
     set_format},
    {"output", 'o', "OUT", "Where to write (default: standard output; with -p, /tmp/perf-PID.map)",
     set_output},
    {"threads", 0, NULL, "Start each folded stack with its process and its thread", set_threads},
    {0},
};

static const struct command_option html_options[] = {
    {"source-path", 0, "PATH", "Take source from this folder, zip or jar; repeat it for several",
     add_source_path},
    {"before", 0, "FILE", "Also show what has changed since this profile", set_before},
    {"no-source", 0, NULL, "Put no source into the page, not even that of the recording",
     set_no_source},
    {0},
};

static const struct command_option map_options[] = {
    {"pid", 'p', "PID", "Read a running JVM, and no recording", set_pid},
    {"unfold", 0, NULL, "Give each inlined range an entry of its own", set_unfold},
    {"follow", 0, NULL, "With -p: keep the map current until the JVM ends, or Ctrl-C", set_follow},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "Write a profile in another tool's format",
    .usages = (const char *const[]){"--to FORMAT [OPTIONS] [FILE...]",
                                    "--to perf-map [OPTIONS] -p PID", NULL},
    .description = READING_DESCRIPTION,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"For html", html_options, 0},
            {"For svg", flame_options, offsetof(struct export_settings, options.flame)},
            {"For perf-map", map_options, offsetof(struct export_settings, map)},
            {"Choosing samples and rows", query_options, offsetof(struct export_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"export --to html -o profile.html", "The viewer and the profile, to send to someone"},
            {"export --to svg -o flame.svg", "A flame graph to open in a browser"},
            {"export --to folded -o stacks.txt", "Stacks for a flame graph"},
            {"export --to folded --by compilation", "The same, with each frame's tier"},
            {"export --to elf -o jit.so jit-4242.dump", "Let objdump and gdb read a jitdump"},
            {"export --to perf-map -p 4242 --follow", "Let plain perf name a running JVM's code"},
            {0},
        },
    .run = run_export,
};
