#include "cli/reading.h"

#include <signal.h>

#include "base/text.h"
#include "import/import.h"
#include "perf_data/perf_data.h"
#include "query/pattern.h"
#include "query/transforms.h"

static struct error *add_process(void *settings, const char *value)
{
    struct query *query = settings;
    vector_push(&query->processes, value);
    return NULL;
}

static struct error *add_thread(void *settings, const char *value)
{
    struct query *query = settings;
    vector_push(&query->threads, value);
    return NULL;
}

static struct error *add_time(void *settings, const char *value)
{
    struct query *query = settings;
    struct time_range range;
    TRY(time_range_parse(value, &range));
    vector_push(&query->times, range);
    return NULL;
}

static struct error *add_state(void *settings, const char *value)
{
    struct query *query = settings;
    vector_push(&query->states, value);
    return NULL;
}

static struct error *add_label(void *settings, const char *value)
{
    struct query *query = settings;
    if (!*value || *value == '=')
        return error_with_fix(error_new("'%s' has no key", value),
                              "Write KEY=VALUE, or KEY for any value.");
    vector_push(&query->labels, value);
    return NULL;
}

static struct error *add_transform(struct query *query, enum transform_kind kind, const char *text)
{
    CLEANUP(pattern_free) struct pattern pattern = {0};
    if (text)
        TRY(pattern_compile(text, &pattern));
    vector_push(&query->transforms, (struct transform){kind, text});
    return NULL;
}

static struct error *add_focus(void *settings, const char *value)
{
    return add_transform(settings, TRANSFORM_FOCUS, value);
}

static struct error *add_exclude(void *settings, const char *value)
{
    return add_transform(settings, TRANSFORM_EXCLUDE, value);
}

static struct error *add_hide(void *settings, const char *value)
{
    return add_transform(settings, TRANSFORM_HIDE, value);
}

static struct error *add_flatten(void *settings, const char *value)
{
    return add_transform(settings, TRANSFORM_FLATTEN, value);
}

static struct error *add_collapse_recursion(void *settings, const char *value)
{
    (void)value;
    return add_transform(settings, TRANSFORM_COLLAPSE_RECURSION, NULL);
}

static struct error *add_no_inline(void *settings, const char *value)
{
    (void)value;
    return add_transform(settings, TRANSFORM_NO_INLINE, NULL);
}

static struct error *set_no_idle(void *settings, const char *value)
{
    (void)value;
    ((struct query *)settings)->without_idle = true;
    return NULL;
}

static struct error *set_event(void *settings, const char *value)
{
    struct query *query = settings;
    query->event = value;
    return NULL;
}

static struct error *set_grouping(void *settings, const char *value)
{
    struct query *query = settings;
    size_t index;
    const char *key = text_after(value, "label:");
    query->label_key = key && *key ? key : NULL;
    TRY(option_choose(key ? "label" : value, grouping_names, &index));
    query->by = index;
    return NULL;
}

static struct error *set_weight(void *settings, const char *value)
{
    static const char *const weights[] = {"samples", "period", NULL};
    struct query *query = settings;
    size_t index;
    TRY(option_choose(value, weights, &index));
    query->weigh_by_period = index == 1;
    query->has_weight = true;
    return NULL;
}

static struct error *set_positions(void *settings, const char *value)
{
    (void)value;
    ((struct query *)settings)->naming.positions = true;
    return NULL;
}

static struct error *set_signatures(void *settings, const char *value)
{
    (void)value;
    ((struct query *)settings)->naming.signatures = true;
    return NULL;
}

const struct command_option query_options[] = {
    {"process", 0, "PID|NAME", "Keep this process; repeat it for several", add_process},
    {"thread", 0, "TID|NAME", "Keep this thread; repeat it for several", add_thread},
    {"time", 0, "A-B", "Keep this part of the run: 1s-2.5s, 500ms- or -3s", add_time},
    {"label", 0, "KEY[=VALUE]", "Keep what has this label; repeat it for several", add_label},
    {"state", 0, "STATE", "Keep running, runnable or blocked samples, or those in one system call",
     add_state},
    {"no-idle", 0, NULL, "Leave out the waits of idle and service threads", set_no_idle},
    {"event", 0, "NAME",
     "Show this event (default: the first sampled one), or the stacks of alloc, exception, "
     "monitor, call, malloc, leak or a marker",
     set_event},
    {"focus", 0, "PATTERN",
     "Keep stacks that pass through this function, and make it their root. A pattern is a part of "
     "a name, or /a regular expression/. This and the next five may be repeated, and apply in the "
     "order given",
     add_focus},
    {"exclude", 0, "PATTERN", "Drop stacks that pass through this function", add_exclude},
    {"hide", 0, "PATTERN", "Remove this function's frames; its own time goes to its caller",
     add_hide},
    {"flatten", 0, "MODULE",
     "Charge all time inside this library to the function by which it was entered", add_flatten},
    {"collapse-recursion", 0, NULL, "Fold a function's direct calls of itself into one frame",
     add_collapse_recursion},
    {"no-inline", 0, NULL, "Show physical frames only", add_no_inline},
    {"by", 0, "WHAT",
     "What one row is: function (default), line, tier, compilation, file, module, address, state "
     "or label:KEY",
     set_grouping},
    {"weight", 0, "WHAT",
     "samples (default) counts them; period adds up their time or bytes, as a text report "
     "of a traced event does unasked",
     set_weight},
    {"sourcepos", 0, NULL, "Add its file and first line to every name", set_positions},
    {"signatures", 0, NULL, "Add its parameters to every name", set_signatures},
    {0},
};

char *const *reading_files(char *const *operands)
{
    static char *const usual[] = {USUAL_RECORDING, NULL};
    return *operands ? operands : usual;
}

void reading_expect_write_failures(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

struct error *reading_load(char *const *files, const struct query *query, struct profile *profile)
{
    profile_init(profile);
    profile->naming = query->naming;
    profile->details.wanted = query->with_details;
    for (files = reading_files(files); *files; files++)
        TRY(import_profile(profile, &perf_data_importer, *files));
    profile_finish(profile);
    return NULL;
}

struct error *reading_load_one(const char *file, const struct query *query, struct profile *profile)
{
    AUTO_FREE char *path = text_copy(file);
    return reading_load((char *const[]){path, NULL}, query, profile);
}

struct error *reading_run(char *const *files, const struct query *query, view_user *use,
                          void *settings)
{
    CLEANUP(profile_free) struct profile profile;
    TRY(reading_load(files, query, &profile));
    TRY(transforms_apply(&profile, query));
    CLEANUP(selection_free) struct selection selection;
    TRY(selection_make(&profile, query, &selection));
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    reading_expect_write_failures();
    return use(&view, settings);
}
