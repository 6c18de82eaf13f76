#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/record_summary.h"
#include "cli/status_line.h"
#include "cli/trace_option.h"
#include "launch/launch.h"
#include "record/recorder.h"
#include "sampler/event.h"
#include "sampler/perf_sizes.h"
#include "store/store.h"

#define LONGEST_INTERVAL (60 * SECOND)
#define SHORTEST_ROTATION (100 * MILLISECOND)
#define LONGEST_ROTATION (SECOND * 3600 * 24 * 365)
#define LARGEST_RING (KIB * MIB)
#define SMALLEST_STACK_COPY 256
/* A brief program needs no status, and one that takes over the screen has done so by then. */
#define STATUS_AFTER (500 * MILLISECOND)

struct record_settings {
    struct record_options options;
    bool quiet;
};

static struct record_options *options_of(void *settings)
{
    return &((struct record_settings *)settings)->options;
}

static struct error *set_pid(void *settings, const char *value)
{
    AUTO_FREE char *list = text_copy(value);
    for (char *rest = list; rest;) {
        pid_t pid;
        TRY(option_pid(strsep(&rest, ","), &pid));
        vector_push(&options_of(settings)->pids.ids, pid);
    }
    return NULL;
}

static struct error *set_children(void *settings, const char *value)
{
    (void)value;
    options_of(settings)->with_children = true;
    return NULL;
}

static struct error *set_output(void *settings, const char *value)
{
    if (!*value || strcmp(value, "-") == 0)
        return error_with_fix(error_new("a recording needs a file of its own"), "Name one.");
    options_of(settings)->output = value;
    return NULL;
}

static struct error *set_frequency(void *settings, const char *value)
{
    uint64_t rate;
    TRY(units_parse_count(value, 1, SECOND / EVENT_SHORTEST_INTERVAL, &rate));
    options_of(settings)->interval = SECOND / rate;
    return NULL;
}

static struct error *set_interval(void *settings, const char *value)
{
    uint64_t *interval = &options_of(settings)->interval;
    TRY(units_parse_time(value, interval));
    if (*interval < EVENT_SHORTEST_INTERVAL || *interval > LONGEST_INTERVAL)
        return error_new("'%s' is not from %s to %s", value,
                         units_time(EVENT_SHORTEST_INTERVAL).text,
                         units_time(LONGEST_INTERVAL).text);
    return NULL;
}

static struct error *set_event(void *settings, const char *value)
{
    const char *names[EVENT_COUNT + 1] = {0};
    for (size_t i = 0; i < EVENT_COUNT; i++)
        names[i] = events[i].name;
    size_t index;
    TRY(option_choose(value, names, &index));
    options_of(settings)->event = names[index];
    return NULL;
}

static struct error *set_duration(void *settings, const char *value)
{
    TRY(units_parse_time(value, &options_of(settings)->duration));
    if (!options_of(settings)->duration)
        return error_with_fix(error_new("'%s' leaves no time to sample", value),
                              "Leave the option out to record until the end.");
    return NULL;
}

static struct error *set_delay(void *settings, const char *value)
{
    return units_parse_time(value, &options_of(settings)->delay);
}

static struct error *set_paused(void *settings, const char *value)
{
    (void)value;
    options_of(settings)->paused = true;
    return NULL;
}

static struct error *set_ring(void *settings, const char *value)
{
    uint64_t size;
    TRY(units_parse_size(value, &size));
    if (size < RING_LEAST || size > LARGEST_RING)
        return error_new("'%s' is not from %s to %s", value, units_size(RING_LEAST).text,
                         units_size(LARGEST_RING).text);
    uint64_t below = RING_LEAST;
    while (below * 2 <= size)
        below *= 2;
    uint64_t unit = below < MIB ? KIB : MIB;
    char letter = below < MIB ? 'K' : 'M';
    if (below != size)
        return error_with_fix(error_new("'%s' is not a power of two", value), "Use %u%c or %u%c.",
                              (unsigned)(below / unit), letter, (unsigned)(below * 2 / unit),
                              letter);
    options_of(settings)->ring_size = size;
    return NULL;
}

static struct error *set_rotation(void *settings, const char *value)
{
    uint64_t *rotation = &options_of(settings)->rotation;
    TRY(units_parse_time(value, rotation));
    if (*rotation < SHORTEST_ROTATION || *rotation > LONGEST_ROTATION)
        return error_new("'%s' is not from %s to a year", value,
                         units_time(SHORTEST_ROTATION).text);
    return NULL;
}

static struct error *set_keep(void *settings, const char *value)
{
    return units_parse_count(value, 1, UINT32_MAX, &options_of(settings)->keep);
}

static struct error *set_stack_size(void *settings, const char *value)
{
    uint64_t size;
    TRY(units_parse_size(value, &size));
    if (size < SMALLEST_STACK_COPY || size > STACK_COPY_MOST)
        return error_new("'%s' is not from %s to %s, the most that the kernel copies", value,
                         units_size(SMALLEST_STACK_COPY).text, units_size(STACK_COPY_MOST).text);
    options_of(settings)->stack_size = size;
    return NULL;
}

static struct error *set_sampler(void *settings, const char *value)
{
    static const char *const names[] = {
        [SAMPLER_AUTO] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_SUSPEND] = "suspend", NULL};
    size_t index;
    TRY(option_choose(value, names, &index));
    options_of(settings)->sampler = index;
    return NULL;
}

static struct error *set_no_code(void *settings, const char *value)
{
    (void)value;
    options_of(settings)->without_code = true;
    return NULL;
}

static struct error *set_embed_source(void *settings, const char *value)
{
    (void)value;
    options_of(settings)->with_source = true;
    return NULL;
}

static struct error *set_trace(void *settings, const char *value)
{
    return trace_option_parse(value, &options_of(settings)->tracing.request);
}

static struct error *set_inject(void *settings, const char *value)
{
    (void)value;
    options_of(settings)->tracing.may_inject = true;
    return NULL;
}

static struct error *set_gc_first(void *settings, const char *value)
{
    (void)value;
    options_of(settings)->collects_first = true;
    return NULL;
}

static struct error *set_quiet(void *settings, const char *value)
{
    (void)value;
    ((struct record_settings *)settings)->quiet = true;
    return NULL;
}

static void show_progress(const struct record_progress *progress)
{
    if (!progress) {
        status_line_hide();
        return;
    }
    if (progress->elapsed < STATUS_AFTER)
        return;
    CLEANUP(buffer_free) struct buffer line = {0};
    buffer_add_format(&line, "jitsight: %s, %.1f s, %s samples",
                      progress->sampling ? "recording" : "not sampling",
                      (double)progress->elapsed / (double)SECOND,
                      units_count(progress->samples).text);
    if (progress->lost)
        buffer_add_format(&line, " (%s lost)", units_count(progress->lost).text);
    if (progress->processes > 1)
        buffer_add_format(&line, ", %zu processes", progress->processes);
    buffer_add_format(&line, ", %s", units_size(progress->bytes).text);
    status_line_show(buffer_text(&line));
}

static struct error *check_combination(const struct record_options *options)
{
    if (options->keep && !options->rotation)
        return error_with_fix(error_new("--keep counts rotated files"), "Add --rotate TIME.");
    if (options->ring_size && options->rotation)
        return error_with_fix(error_new("both --ring and --rotate were given"),
                              "Choose one; --keep bounds what --rotate leaves on disk.");
    if (options->paused && options->delay)
        return error_with_fix(error_new("both --paused and --delay were given"),
                              "Choose one; 'jitsight control start' cuts a delay short.");
    return NULL;
}

static struct error *read_call(char **words, struct record_settings *settings)
{
    TRY(command_parse(&record_command, words, settings));
    struct record_options *options = &settings->options;
    if (!words[0] && !options->pids.ids.count)
        return error_with_fix(error_new("nothing to record"),
                              "Use 'jitsight record -- COMMAND' or 'jitsight record -p PID'.");
    if (words[0] && options->pids.ids.count)
        return error_with_fix(error_new("both -p and a command ('%s') were given", words[0]),
                              "Choose one; --duration sets how long an attach lasts.");
    options->command = words[0] ? words : NULL;
    options->show_progress = settings->quiet || !isatty(STDERR_FILENO) ? NULL : show_progress;
    return check_combination(options);
}

/* Ctrl-C and `kill` are the user's doing. */
static bool has_failed(int status)
{
    return status && status != SIGNAL_STATUS_BASE + SIGINT &&
           status != SIGNAL_STATUS_BASE + SIGTERM;
}

static void settings_free(struct record_settings *settings)
{
    free((char *)settings->options.tracing.request.call_pattern);
    vector_free(&settings->options.pids.ids);
}

static int run(char **words)
{
    CLEANUP(settings_free)
    struct record_settings settings = {
        .options = {.output = "profile.jitsight",
                    .tracing.request = {0, TRACE_USUAL_INTERVAL, text_copy("")},
                    .event = events[0].name,
                    .interval = SECOND / EVENT_DEFAULT_RATE}};
    struct error *error = read_call(words, &settings);
    if (error)
        return command_wrong_call(&record_command, error);
    struct record_result result = {0};
    error = record_run(&settings.options, &result);
    status_line_hide();
    command_finish(error);
    /* The recording is safe, so a summary that fails does not change the exit status. */
    if (result.saved && !settings.quiet)
        command_finish(record_summary_print(result.saved));
    free(result.saved);
    if (result.failure_hint && has_failed(result.exit_status))
        warn_user("the program failed with status %d. %s", result.exit_status, result.failure_hint);
    return result.exit_status;
}

static const struct command_option target_options[] = {
    {"pid", 'p', "PID",
     "Attach to a running process, until Ctrl-C or its end. For several, repeat this or join them "
     "with commas.",
     set_pid},
    {"children", 0, NULL, "Attach to its present descendants too. Later ones are always followed.",
     set_children},
    {"duration", 0, "TIME", "Sample for this long. A launched program runs on.", set_duration},
    {"delay", 0, "TIME", "Wait this long before the first sample.", set_delay},
    {"paused", 0, NULL, "Take no samples until 'jitsight control start', or the program, asks.",
     set_paused},
    {"gc-first", 0, NULL, "Have the VM collect its garbage before sampling starts.", set_gc_first},
    {0},
};

static const struct command_option tracing_options[] = {
    {"trace", 0, "LIST",
     "Events beyond samples: alloc[=BYTES|all], call[=PATTERN], exception, monitor, heapshot, "
     "malloc[=BYTES].",
     set_trace},
    {"inject", 0, NULL, "Allow an attach to load an agent into the process.", set_inject},
    {0},
};

static const struct command_option sampling_options[] = {
    {"frequency", 'F', "HZ", "Samples a second of each busy thread (997; at most 40000).",
     set_frequency},
    {"interval", 0, "TIME", "The same, as the time between samples (from 25us).", set_interval},
    {"event", 'e', "NAME",
     "cpu (the default), wall (waits too) or page-faults; with hardware counters also cycles, "
     "instructions, cache-misses, cache-references, branches or branch-misses.",
     set_event},
    {"stack-size", 0, "SIZE",
     "How much stack each sample copies (at most 63K). By default it suits the runtime and the "
     "rate.",
     set_stack_size},
    {"sampler", 0, "NAME",
     "How samples are taken: perf (perf events), suspend (by stopping threads briefly) or auto "
     "(perf, unless it is denied or the runtime is read better while held).",
     set_sampler},
    {0},
};

static const struct command_option output_options[] = {
    {"output", 'o', "FILE",
     "Where to write (profile.jitsight). An earlier file is kept as FILE.old.", set_output},
    {"ring", 0, "SIZE", "Keep only the newest data, in a file of this size (a power of two).",
     set_ring},
    {"rotate", 0, "TIME", "Start a new, numbered file this often.", set_rotation},
    {"keep", 0, "N", "Remove all but the newest N of those files.", set_keep},
    {"no-code", 0, NULL, "Leave machine code out of the recording.", set_no_code},
    {"embed-source", 0, NULL, "Put the source files of sampled functions into the recording.",
     set_embed_source},
    {"quiet", 'q', NULL, "Show no status line and no summary.", set_quiet},
    {0},
};

const struct command record_command = {
    .name = "record",
    .summary = "Profile a program, with its threads and children",
    .usages = (const char *const[]){"[OPTIONS] -- COMMAND...", "[OPTIONS] -p PID", NULL},
    .description = "Runs COMMAND as it would run without jitsight, switches on what its runtime "
                   "needs to name its code, and ends with a summary of where the time went. Exits "
                   "as COMMAND did; or with 125 if recording failed, 126 if COMMAND could not be "
                   "run and 127 if it was not found.",
    .groups =
        (const struct option_group[]){
            {"What and when", target_options, 0},
            {"Sampling", sampling_options, 0},
            {"Tracing", tracing_options, 0},
            {"Output", output_options, 0},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"record -- ./app --its-option", "Profile a program from start to end"},
            {"record -p 4242 --duration 30s", "Profile half a minute of a running process"},
            {"record --delay 5s -F 5000 -o warm.jitsight -- ./app",
             "Skip the warm-up, and sample faster"},
            {"record --trace alloc,exception -- java -jar app.jar",
             "See who allocates, and who throws"},
            {"record --ring 8M -- ./server", "Run for days; 'jitsight control snapshot' saves"},
            {0},
        },
    .runs_program = true,
    .run = run,
};
