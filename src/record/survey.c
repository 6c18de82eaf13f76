#include "record/survey.h"

#include "base/clock.h"
#include "record/tracker.h"
#include "target/permissions.h"

static void add_file(struct survey *survey, const char *kind, const char *path)
{
    if (path)
        vector_push(&survey->findings,
                    (struct survey_finding){text_format("%s %s", kind, path), NULL});
}

static void collect(struct survey *survey, struct subject *subject)
{
    subject_finish(subject);
    const char *map = jit_files_map_path(subject->files);
    const char *dump = jit_files_dump_path(subject->files);
    vector_each (entry, &subject->runtimes) {
        const struct active_runtime *active = *entry;
        const char *version = active->host.version;
        char *text =
            text_format("runtime %s%s%s", active->runtime->name, *version ? " " : "", version);
        vector_push(&survey->findings, (struct survey_finding){text, NULL});
        const char *fix =
            active->runtime->unnamed_fix && !active->runtime->describe && !map && !dump
                ? active->runtime->unnamed_fix(active->state)
                : NULL;
        if (fix) {
            text = text_format("nothing names the code of this %s", active->runtime->name);
            vector_push(&survey->findings, (struct survey_finding){text, text_copy(fix)});
        }
    }
    add_file(survey, "perf map", map);
    add_file(survey, "jitdump", dump);
    struct problem problem;
    for (size_t i = 0; catalog_problem_at(&subject->journal->catalog, i, &problem); i++)
        vector_push(&survey->findings,
                    (struct survey_finding){text_copy(problem.cause), text_copy(problem.fix)});
}

struct error *survey_process(pid_t pid, struct survey *survey)
{
    struct journal journal;
    struct tracker tracker;
    *survey = (struct survey){0};
    journal_init(&journal);
    tracker_init(&tracker, &journal, &(struct subject_setting){0});
    struct subject *subject = tracker_adopt(&tracker, pid);
    if (subject)
        collect(survey, subject);
    tracker_free(&tracker);
    journal_free(&journal);
    return subject ? NULL
                   : error_with_fix(error_new("cannot read the mappings of process %d", pid), "%s",
                                    permissions_memory_fix());
}

void survey_free(struct survey *survey)
{
    vector_each (finding, &survey->findings) {
        free(finding->text);
        free(finding->fix);
    }
    vector_free(&survey->findings);
}
