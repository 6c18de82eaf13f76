#include "cli/checkup.h"

#include <string.h>

#include "base/clock.h"
#include "record/survey.h"
#include "record/trace_check.h"
#include "sampler/event.h"
#include "sampler/sampler.h"
#include "target/memory.h"
#include "target/permissions.h"
#include "target/procfs.h"

static struct error *try_attach(pid_t pid)
{
    TRY(permissions_check_process(pid));
    struct sampler_options options = {.event = events[0].name,
                                      .interval = SECOND / EVENT_DEFAULT_RATE,
                                      .pid = pid,
                                      .paused = true};
    struct sampler *sampler;
    TRY(sampler_open(&options, &sampler));
    sampler_close(sampler);
    return NULL;
}

static void keep_first_address(void *context, const struct raw_mapping *mapping)
{
    uint64_t *address = context;
    if (!*address)
        *address = mapping->start;
}

static struct error *try_memory(pid_t pid)
{
    uint64_t address = 0;
    procfs_mappings(pid, keep_first_address, &address);
    struct memory memory = memory_of_process(pid);
    char byte;
    if (memory_read(&memory, address, &byte, sizeof byte))
        return NULL;
    return error_with_fix(error_new("its memory cannot be read"), "%s",
                          memory.denied ? permissions_memory_fix() : "Try again.");
}

static bool has_same_cause(const struct prospect *one, const struct prospect *other)
{
    return one->cause && other->cause && strcmp(one->cause, other->cause) == 0;
}

static void say_outlook(const struct outlook *outlook)
{
    static const char *const topics[FEATURE_COUNT] = {
        [FEATURE_NAMES] = "names",       [FEATURE_INTERPRETED] = "interpreted frames",
        [FEATURE_INLINING] = "inlining", [FEATURE_LINES] = "lines",
        [FEATURE_TIERS] = "tiers",       [FEATURE_MACHINE_CODE] = "machine code",
        [FEATURE_EVENTS] = "events",
    };
    static const char *const answers[] = {[EXTENT_WHOLE] = "yes",
                                          [EXTENT_PART] = "partly",
                                          [EXTENT_NONE] = "no",
                                          [EXTENT_MOOT] = "n/a"};
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        const struct prospect *prospect = &outlook->prospects[feature];
        const char *answer = answers[prospect->extent];
        enum verdict verdict = prospect->fix ? VERDICT_LIMITED : VERDICT_OK;
        if (!prospect->cause)
            checkup_say(verdict, topics[feature], NULL, "%s", answer);
        else if (feature && has_same_cause(prospect, prospect - 1))
            checkup_say(verdict, topics[feature], NULL, "%s: likewise", answer);
        else
            checkup_say(verdict, topics[feature], prospect->fix, "%s: %s", answer, prospect->cause);
    }
}

static void say_tracing(enum verdict verdict, uint32_t kinds, const char *condition)
{
    AUTO_FREE char *words = trace_words_of(kinds);
    if (kinds)
        checkup_say(verdict, "--trace", NULL, "%s%s", words, condition);
}

/* Tracing comes by the same ways as the other events, so what stops those stops it. */
static void say_offer(const struct trace_offer *offer, const struct prospect *others)
{
    uint32_t attached = others->extent == EXTENT_WHOLE ? offer->attached : 0;
    say_tracing(VERDICT_OK, attached, "");
    say_tracing(VERDICT_LIMITED, offer->injected & ~offer->attached, ": only with --inject");
    say_tracing(VERDICT_LIMITED, offer->launched & ~offer->injected & ~offer->attached,
                ": only after a launch");
}

static void say_runtime(const struct survey_runtime *found)
{
    checkup_say(VERDICT_OK, "its runtime", NULL,
                "%s%s%s, of which an attach gives:", found->runtime->title,
                *found->version ? " " : "", found->version);
    say_outlook(&found->outlook);
    say_offer(&found->runtime->offer, &found->outlook.prospects[FEATURE_EVENTS]);
}

static void check_code(pid_t pid, const struct error *memory_denial)
{
    CLEANUP(survey_free) struct survey survey = {0};
    struct error *error = survey_process(pid, memory_denial, &survey);
    if (error)
        checkup_say_error(VERDICT_LIMITED, "its code", error);
    else if (!survey.runtimes.count && !survey.findings.count)
        checkup_say(VERDICT_OK, "its code", NULL, "native: no known runtime, perf map or jitdump");
    vector_each (finding, &survey.findings)
        checkup_say(finding->fix ? VERDICT_LIMITED : VERDICT_OK, "its code", finding->fix, "%s",
                    finding->text);
    vector_each (found, &survey.runtimes)
        say_runtime(found);
}

bool checkup_process(pid_t pid)
{
    AUTO_FREE char *topic = text_format("process %d", pid);
    struct error *error = try_attach(pid);
    if (error) {
        checkup_say_error(VERDICT_FAILED, topic, error);
        return false;
    }
    AUTO_FREE char *command = procfs_command(pid);
    checkup_say(VERDICT_OK, topic, NULL, "can be sampled%s%.60s", command ? ": " : "",
                command ? command : "");
    struct error *denial = try_memory(pid);
    if (denial)
        checkup_say(VERDICT_LIMITED, "its memory", denial->fix,
                    "cannot be read, so deep stacks and some runtimes' frames will be missing");
    else
        checkup_say(VERDICT_OK, "its memory", NULL, "can be read");
    check_code(pid, denial);
    error_free(denial);
    return true;
}
