#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "runtime/source_kits.h"
#include "sampler/event.h"
#include "serve/serve.h"

struct view_settings {
    struct query query;
    struct serve_options serving;
    struct take_plan live;
    const char *pids; /* the first -p */
    char **command;   /* or NULL */
    const char *before;
    VECTOR(const char *) source_paths;
    /* What `serving` and `live` point to. */
    struct profile profile;
    struct profile earlier;
    struct buffer title;
};

static void settings_free(struct view_settings *settings)
{
    query_free(&settings->query);
    vector_free(&settings->live.words);
    vector_free(&settings->source_paths);
    profile_free(&settings->profile);
    profile_free(&settings->earlier);
    buffer_free(&settings->title);
}

static struct error *set_before(void *settings, const char *value)
{
    const char **before = &((struct view_settings *)settings)->before;
    if (*before)
        return error_with_fix(error_new("the viewer compares one run a side"),
                              "'jitsight diff' takes several.");
    *before = value;
    return NULL;
}

static struct error *add_source_path(void *settings, const char *value)
{
    if (access(value, F_OK) != 0)
        return error_from_errno(errno, "cannot find '%s'", value);
    vector_push(&((struct view_settings *)settings)->source_paths, value);
    return NULL;
}

static struct error *set_port(void *settings, const char *value)
{
    uint64_t port;
    TRY(units_parse_count(value, 1, UINT16_MAX, &port));
    ((struct view_settings *)settings)->serving.port = port;
    return NULL;
}

static struct error *set_no_open(void *settings, const char *value)
{
    (void)value;
    ((struct view_settings *)settings)->serving.opens_browser = false;
    return NULL;
}

static struct error *set_allow_run(void *settings, const char *value)
{
    (void)value;
    ((struct view_settings *)settings)->serving.allows_run = true;
    return NULL;
}

static struct error *set_output(void *settings, const char *value)
{
    ((struct view_settings *)settings)->live.path = value;
    return NULL;
}

/* The recorder checks these itself. */
static struct error *pass_on(struct view_settings *settings, const char *option, const char *value)
{
    vector_push(&settings->live.words, option);
    if (value)
        vector_push(&settings->live.words, value);
    return NULL;
}

#define PASSED_ON(function, option)                                  \
    static struct error *function(void *settings, const char *value) \
    {                                                                \
        return pass_on(settings, option, value);                     \
    }

PASSED_ON(pass_children, "--children")
PASSED_ON(pass_frequency, "--frequency")
PASSED_ON(pass_inject, "--inject")
PASSED_ON(pass_ring, "--ring")
PASSED_ON(pass_sampler, "--sampler")
PASSED_ON(pass_trace, "--trace")

static struct error *pass_pid(void *settings, const char *value)
{
    struct view_settings *view = settings;
    view->pids = view->pids ? view->pids : value;
    return pass_on(view, "--pid", value);
}

static struct error *pass_paused(void *settings, const char *value)
{
    ((struct view_settings *)settings)->live.is_paused = true;
    return pass_on(settings, "--paused", value);
}

static bool is_live(const struct view_settings *settings)
{
    return settings->pids || settings->command;
}

static struct error *read_call(char **words, struct view_settings *settings)
{
    for (char **word = words; *word && !settings->command; word++) {
        if (strcmp(*word, "--") == 0) {
            *word = NULL;
            settings->command = word + 1;
        }
    }
    TRY(command_parse(&view_command, words, settings));
    if (settings->command && (settings->pids || !*settings->command))
        return error_with_fix(error_new("%s", settings->pids ? "both -p and a command were given"
                                                             : "no command follows --"),
                              "Use 'jitsight view -- COMMAND' or 'jitsight view -p PID'.");
    if (is_live(settings) && *words)
        return error_with_fix(error_new("a live view does not read '%s'", *words),
                              "Name its recording with -o, or one to compare with by --before.");
    if (!is_live(settings) && (settings->live.words.count || settings->live.path))
        return error_with_fix(error_new("options for recording were given, and nothing to record"),
                              "Add -p PID or -- COMMAND.");
    return NULL;
}

static void plan_take(struct view_settings *settings)
{
    struct buffer *title = &settings->title;

    struct take_plan *plan = &settings->live;
    plan->kind = settings->command ? TAKE_LAUNCH : TAKE_ATTACH;
    plan->path = plan->path ? plan->path : USUAL_RECORDING;
    if (settings->query.event && event_find(settings->query.event))
        pass_on(settings, "--event", settings->query.event);
    if (settings->command)
        pass_on(settings, "--", NULL);
    else
        buffer_add_format(title, "pid %s", settings->pids);
    for (char **word = settings->command; word && *word; word++) {
        pass_on(settings, *word, NULL);
        buffer_add_format(title, "%s%s", title->size ? " " : "",
                          title->size ? *word : path_basename(*word));
    }
    plan->title = buffer_text(title);
    settings->serving.live = plan;
}

/* The run box is worth opening with no profile at all. */
static bool reads_files(const struct view_settings *settings, char *const *files)
{
    return !is_live(settings) &&
           (*files || !settings->serving.allows_run || access(USUAL_RECORDING, F_OK) == 0);
}

static struct error *view(struct view_settings *settings, char *const *files, int *exit_status)
{

    struct viewer_subject *given = &settings->serving.given;
    settings->query.with_details = true;
    vector_push(&settings->source_paths, NULL);
    *given = (struct viewer_subject){.query = &settings->query,
                                     .files = reading_files(files),
                                     .before_file = settings->before,
                                     .source_paths = settings->source_paths.items,
                                     .source_kits = source_kits};
    if (settings->before) {
        TRY(reading_load_one(settings->before, &settings->query, &settings->earlier));
        given->before = &settings->earlier;
    }
    if (reads_files(settings, files)) {
        TRY(reading_load(files, &settings->query, &settings->profile));
        given->profile = &settings->profile;
    }
    if (is_live(settings))
        plan_take(settings);
    return serve_run(&settings->serving, exit_status);
}

static int run_view(char **words)
{
    CLEANUP(settings_free) struct view_settings settings = {.serving.opens_browser = true};
    struct error *wrong = read_call(words, &settings);
    if (wrong)
        return command_wrong_call(&view_command, wrong);
    int exit_status = STATUS_OK;
    struct error *error = view(&settings, words, &exit_status);
    return error ? command_finish(error) : exit_status;
}

static const struct command_option options[] = {
    {"before", 0, "FILE", "Also show what has changed since this profile", set_before},
    {"source-path", 0, "PATH", "Source may be read from this folder, zip or jar; may be repeated",
     add_source_path},
    {"port", 0, "PORT", "Listen on this port of 127.0.0.1 (default: a free one)", set_port},
    {"no-open", 0, NULL, "Print the URL, and start no browser", set_no_open},
    {"allow-run", 0, NULL, "Let the page run and profile commands and snippets, as you",
     set_allow_run},
    {0},
};

static const struct command_option live_options[] = {
    {"pid", 'p', "PID", "Attach to a running process", pass_pid},
    {"children", 0, NULL, "And to its present descendants", pass_children},
    {"output", 'o', "FILE", "Where the recording goes (" USUAL_RECORDING ")", set_output},
    {"paused", 0, NULL, "Take no samples until Start is pressed", pass_paused},
    {"frequency", 'F', "HZ", "Samples a second of each busy thread", pass_frequency},
    {"trace", 0, "LIST", "Events beyond samples", pass_trace},
    {"inject", 0, NULL, "Allow an attach to load an agent into the process", pass_inject},
    {"ring", 0, "SIZE", "Keep only the newest data", pass_ring},
    {"sampler", 0, "NAME", "auto, perf or suspend", pass_sampler},
    {0},
};

const struct command view_command = {
    .name = "view",
    .summary = "Explore a profile in a browser, or watch one grow",
    .usages = (const char *const[]){"[OPTIONS] [FILE...]", "[OPTIONS] -p PID",
                                    "[OPTIONS] -- COMMAND...", NULL},
    .description = "Serves the viewer on 127.0.0.1 until Ctrl-C, and prints its URL, which holds "
                   "a secret token. The page opens with the selection that the options "
                   "give. " READING_DESCRIPTION,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Recording live, as with record (--event too)", live_options, 0},
            {"Choosing samples and rows", query_options, offsetof(struct view_settings, query)},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"view", "The last recording"},
            {"view -p 4242", "Watch a running process"},
            {"view --before profile.jitsight.old", "What changed since the recording before"},
            {0},
        },
    .run = run_view,
};
