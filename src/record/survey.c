#include "record/survey.h"

#include "base/clock.h"
#include "record/tracker.h"
#include "sampler/suspend_denial.h"
#include "target/permissions.h"

static void take_code(void *context, const struct code_event *event)
{
    code_timeline_add(context, event);
}

static bool add_file(struct survey *survey, const char *kind, const char *path)
{
    if (path)
        vector_push(&survey->findings,
                    (struct survey_finding){text_format("%s %s", kind, path), NULL});
    return path != NULL;
}

/* The runtimes see the names in them, and so learn whether the files are theirs. */
static void read_files(struct survey *survey, struct subject *subject, struct circumstances *given)
{
    uint64_t now = clock_now();
    jit_files_poll(subject->files, now, &(struct code_sink){take_code, subject});
    code_timeline_advance(subject, now);
    given->has_perf_map = add_file(survey, "perf map", jit_files_map_path(subject->files));
    given->has_jitdump = add_file(survey, "jitdump", jit_files_dump_path(subject->files));
    const struct error *trouble;
    for (size_t i = 0; (trouble = jit_files_trouble(subject->files, i)); i++)
        vector_push(&survey->findings,
                    (struct survey_finding){text_copy(trouble->cause), text_copy(trouble->fix)});
}

static void add_runtime(struct survey *survey, const struct active_runtime *active,
                        const struct circumstances *given)
{
    struct survey_runtime found = {.runtime = active->runtime};
    if (active->runtime->foresee)
        active->runtime->foresee(active->state, given, &found.outlook);
    else
        outlook_deny(&found.outlook, FEATURES_ALL, "this runtime does not say",
                     "Make a recording, and read its `quality` section.");
    if (!given->has_jitdump)
        outlook_obstruct(&found.outlook, FEATURE_BIT(MACHINE_CODE), given->memory_denial);
    found.version = text_copy(active->host.version);
    vector_push(&survey->runtimes, found);
}

static void collect(struct survey *survey, struct subject *subject,
                    const struct error *memory_denial)
{
    struct error *hold_denial = suspend_check_access(subject->process.pid);
    struct circumstances given = {.memory_denial = memory_denial, .hold_denial = hold_denial};
    read_files(survey, subject, &given);
    vector_each (active, &subject->runtimes)
        add_runtime(survey, *active, &given);
    error_free(hold_denial);
}

struct error *survey_process(pid_t pid, const struct error *memory_denial, struct survey *survey)
{
    struct journal journal;
    struct tracker tracker;
    *survey = (struct survey){0};
    journal_init(&journal);
    tracker_init(&tracker, &journal, &(struct subject_setting){0});
    struct subject *subject = tracker_adopt(&tracker, pid);
    if (subject)
        collect(survey, subject, memory_denial);
    tracker_free(&tracker);
    journal_free(&journal);
    return subject ? NULL
                   : error_with_fix(error_new("cannot read the mappings of process %d", pid), "%s",
                                    permissions_memory_fix());
}

void survey_free(struct survey *survey)
{
    vector_each (found, &survey->runtimes) {
        free(found->version);
        outlook_free(&found->outlook);
    }
    vector_free(&survey->runtimes);
    vector_each (finding, &survey->findings) {
        free(finding->text);
        free(finding->fix);
    }
    vector_free(&survey->findings);
}
