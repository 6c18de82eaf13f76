#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "output/section.h"
#include "query/counters.h"

/* A Java command line can fill a screen. */
#define LONGEST_COMMAND 240

/* Merged recordings are described by the one with which the timeline starts. */
static const struct profile_run *first_run(const struct report *report)
{
    const struct profile_run *first = report->profile->runs.items;
    vector_each (run, &report->profile->runs) {
        if (run->start < first->start)
            first = run;
    }
    return first;
}

static void write_command(const struct report *report, struct terminal *terminal)
{
    const struct profile_run *run = first_run(report);
    if (run->imported && !*run->command)
        return;
    const char *command = *run->command ? run->command : UNKNOWN_NAME;
    AUTO_FREE char *shown =
        fit_text(command, LONGEST_COMMAND, report->verbose ? FIT_NEVER : FIT_START);
    terminal_title(terminal, run->attached && !run->from_inside ? "Attached" : "Command");
    terminal_words(terminal, STYLE_PLAIN, "%s", shown);
    terminal_end_line(terminal);
}

static void write_recorded(const struct report *report, struct terminal *terminal)
{
    const struct profile_run *run = first_run(report);
    time_t seconds = (time_t)(run->wall_time / SECOND);
    bool has_duration = report->profile->duration || !run->imported;
    if (!has_duration && !seconds)
        return;
    terminal_title(terminal, "Recorded");
    if (has_duration)
        terminal_words(terminal, STYLE_PLAIN, "%s", units_time(report->profile->duration).text);
    if (has_duration && report->profile->runs.count > 1)
        terminal_words(terminal, STYLE_PLAIN, " in %zu files", report->profile->runs.count);
    struct tm local;
    char date[64];
    if (seconds && localtime_r(&seconds, &local) &&
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &local))
        terminal_words(terminal, STYLE_PLAIN, "%s%s", has_duration ? " from " : "", date);
    if (*run->sampler && !run->imported)
        terminal_words(terminal, STYLE_PLAIN, ", by the %s sampler", run->sampler);
    terminal_end_line(terminal);
}

static void write_formats(const struct report *report, struct terminal *terminal)
{
    CLEANUP(map_free) struct map said = {0};
    vector_each (run, &report->profile->runs) {
        if (!run->imported || map_get(&said, (uintptr_t)run->sampler))
            continue;
        if (!said.count)
            terminal_title(terminal, "Imported");
        const char *format = strcmp(run->sampler, "exported") == 0 ? "an export" : run->sampler;
        terminal_words(terminal, STYLE_PLAIN, "%s %s", said.count ? "," : "from", format);
        map_put(&said, (uintptr_t)run->sampler, true);
    }
    if (said.count)
        terminal_end_line(terminal);
}

static void write_memory(const struct report *report, struct terminal *terminal)
{
    CLEANUP(counters_free) struct counters counters;
    counters_make_named(report->selection, COUNTER_RESIDENT, &counters);
    if (!counters.all.count)
        return;
    const struct counter *largest = counters.all.items;
    terminal_title(terminal, "Memory");
    terminal_words(terminal, STYLE_PLAIN, "up to %s resident",
                   amount_text((double)largest->maximum, largest->unit).text);
    if (counters.all.count > 1)
        put_process(terminal, largest->process);
    terminal_end_line(terminal);
}

void header_write_text(const struct report *report, struct terminal *terminal)
{
    const struct profile_run *run = first_run(report);
    write_command(report, terminal);
    write_formats(report, terminal);
    write_recorded(report, terminal);
    if (report->profile->runtimes.count) {
        terminal_title(terminal, "Runtimes");
        vector_each (runtime, &report->profile->runtimes)
            terminal_words(terminal, STYLE_PLAIN, "%s%s%s%s",
                           runtime == report->profile->runtimes.items ? "" : ", ", runtime->name,
                           *runtime->version ? " " : "", runtime->version);
        terminal_end_line(terminal);
    }
    if (*run->system) {
        terminal_title(terminal, "System");
        terminal_words(terminal, STYLE_PLAIN, "%s, %" PRIu64 " CPU%s", run->system, run->cpus,
                       plural(run->cpus));
        terminal_end_line(terminal);
    }
    write_memory(report, terminal);
}

void header_write_json(const struct report *report, struct json *json)
{
    const struct profile *profile = report->profile;
    const struct profile_run *run = first_run(report);
    json_text(json, "command", run->command);
    json_number(json, "duration_ns", profile->duration);
    json_number(json, "paused_ns", profile->paused_ns);
    json_text(json, "sampler", run->sampler);
    json_open_list(json, "runtimes");
    vector_each (runtime, &profile->runtimes) {
        json_open_object(json, NULL);
        json_text(json, "name", runtime->name);
        json_text(json, "version", runtime->version);
        json_close_object(json);
    }
    json_close_list(json);
    json_open_list(json, "events");
    for (size_t i = 1; i < profile->events.count; i++)
        json_text(json, NULL, profile->events.items[i].name);
    json_close_list(json);
    json_bool(json, "attached", run->attached);
    json_bool(json, "from_inside", run->from_inside);
    json_bool(json, "imported", run->imported);
    json_number(json, "start_unix_ms", run->wall_time / MILLISECOND);
    json_number(json, "user_ns", profile->user_ns);
    json_number(json, "kernel_ns", profile->kernel_ns);
    json_text(json, "system", run->system);
    json_number(json, "cpus", run->cpus);
    json_number(json, "stack_size", run->stack_size);
    json_text(json, "tool_version", run->tool_version);
    json_number(json, "recordings", profile->runs.count);
}
