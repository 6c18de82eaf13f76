#include "runtime/launch_plan.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

void launch_plan_init(struct launch_plan *plan, char *const *command)
{
    static const struct trace_options no_tracing = {.request = {0, TRACE_USUAL_INTERVAL, ""}};
    *plan = (struct launch_plan){.command = command, .tracing = &no_tracing};
    for (char **variable = environ; *variable; variable++)
        vector_push(&plan->environment, text_copy(*variable));
    vector_push(&plan->environment, NULL);
}

void launch_plan_put(struct launch_plan *plan, const char *name_and_value)
{
    size_t through_equals = strcspn(name_and_value, "=") + 1;
    char **variable = plan->environment.items;
    while (*variable && strncmp(*variable, name_and_value, through_equals) != 0)
        variable++;
    free(*variable);
    *variable = text_copy(name_and_value);
    if (vector_last(&plan->environment))
        vector_push(&plan->environment, NULL);
}

void launch_plan_set(struct launch_plan *plan, const char *name, const char *value)
{
    AUTO_FREE char *variable = text_format("%s=%s", name, value);
    launch_plan_put(plan, variable);
}

void launch_plan_insert_argument(struct launch_plan *plan, const char *argument)
{
    if (!plan->changed_command.count) {
        for (char *const *word = plan->command; *word; word++)
            vector_push(&plan->changed_command, text_copy(*word));
        vector_push(&plan->changed_command, NULL);
    }
    vector_push(&plan->changed_command, NULL);
    char **words = plan->changed_command.items;
    memmove(words + 2, words + 1, (plan->changed_command.count - 2) * sizeof *words);
    words[1] = text_copy(argument);
    plan->command = words;
}

/* A request of a recorder that launched us is not meant for our own program. */
void launch_plan_trace(struct launch_plan *plan, const struct trace_options *tracing)
{
    const struct trace_request *request = &tracing->request;
    plan->tracing = tracing;
    AUTO_FREE char *text = text_format("%" PRIu32 ":%" PRIu64 ":%s", request->kinds,
                                       request->interval, request->call_pattern);
    if (request->kinds || getenv(ACTIVITY_VARIABLE))
        launch_plan_set(plan, ACTIVITY_VARIABLE, text);
}

void launch_plan_note(struct launch_plan *plan, const char *cause, const char *fix)
{
    vector_push(&plan->notes, (struct launch_note){text_copy(cause), text_copy(fix)});
}

void launch_plan_import(struct launch_plan *plan, const char *path, const char *title,
                        const char *fix)
{
    free(plan->import.path);
    plan->import = (struct launch_import){text_copy(path), title, fix};
}

void launch_plan_free(struct launch_plan *plan)
{
    free(plan->import.path);
    vector_each (variable, &plan->environment)
        free(*variable);
    vector_each (note, &plan->notes) {
        free(note->cause);
        free(note->fix);
    }
    vector_each (word, &plan->changed_command)
        free(*word);
    vector_free(&plan->changed_command);
    vector_free(&plan->environment);
    vector_free(&plan->notes);
}

void launch_plan_hint(const struct launch_plan *plan, const char *hint)
{
    if (plan->failure_hint)
        *plan->failure_hint = hint;
}
