#include "cli/checkup.h"

#include "base/clock.h"
#include "record/survey.h"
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

static void check_memory(pid_t pid)
{
    uint64_t address = 0;
    procfs_mappings(pid, keep_first_address, &address);
    struct memory memory = memory_of_process(pid);
    char byte;
    if (memory_read(&memory, address, &byte, sizeof byte))
        checkup_say(VERDICT_OK, "its memory", NULL, "can be read");
    else
        checkup_say(VERDICT_LIMITED, "its memory", memory.denied ? permissions_memory_fix() : NULL,
                    "cannot be read, so deep stacks and some runtimes' frames will be missing");
}

static void check_code(pid_t pid)
{
    CLEANUP(survey_free) struct survey survey = {0};
    struct error *error = survey_process(pid, &survey);
    if (error)
        checkup_say_error(VERDICT_LIMITED, "its code", error);
    else if (!survey.findings.count)
        checkup_say(VERDICT_OK, "its code", NULL, "native: no known runtime, perf map or jitdump");
    vector_each (finding, &survey.findings)
        checkup_say(finding->fix ? VERDICT_LIMITED : VERDICT_OK, "its code", finding->fix, "%s",
                    finding->text);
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
    check_memory(pid);
    check_code(pid);
    return true;
}
