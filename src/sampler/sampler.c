#include "sampler/sampler.h"

#include "base/text.h"
#include "sampler/event.h"
#include "sampler/operations.h"
#include "sampler/perf_machine.h"
#include "sampler/perf_sampler.h"
#include "sampler/suspend_sampler.h"
#include "sampler/wall_sampler.h"

static struct error *fall_back(const struct sampler_options *options, const struct error *denial,
                               struct sampler **sampler)
{
    const char *cause = text_after(denial->cause, "cannot sample: ");
    struct error reason = {.cause = cause ? (char *)cause : denial->cause, .fix = denial->fix};
    const struct event *event = event_find(options->event);
    if (!event || !event_is_time(event))
        return error_with_fix(
            error_new("cannot sample '%s' without perf events: %s", options->event, reason.cause),
            "%s Or use --event cpu, which does without.", reason.fix);
    struct error *refusal = suspend_sampler_open(options, &reason, sampler);
    if (!refusal || !refusal->fix)
        return refusal;
    struct error *both = error_with_fix(
        error_new("cannot sample: %s, and %s", reason.cause, refusal->cause),
        "For the perf sampler: %s For the suspend sampler: %s", reason.fix, refusal->fix);
    error_free(refusal);
    return both;
}

static bool opens_for_captures(const struct sampler_options *options, struct sampler **sampler)
{
    if (options->kind != SAMPLER_AUTO || !options->wants_captures)
        return false;
    struct error *refusal = suspend_sampler_open(options, NULL, sampler);
    bool is_open = !refusal;
    error_free(refusal);
    return is_open;
}

bool sampler_can_capture_child(const char *event, uint64_t interval)
{
    const struct event *found = event_find(event);
    return (event_is_wall(event) || (found && event_is_time(found))) &&
           suspend_sampler_suits_child(interval);
}

struct error *sampler_open(const struct sampler_options *options, struct sampler **sampler)
{
    if (event_is_wall(options->event))
        return wall_sampler_open(options, sampler);
    if (options->kind == SAMPLER_SUSPEND)
        return suspend_sampler_open(options, NULL, sampler);
    if (opens_for_captures(options, sampler))
        return NULL;
    struct error *denial = options->kind == SAMPLER_AUTO ? perf_machine_denial() : NULL;
    if (!denial)
        return perf_sampler_open(options, sampler);
    struct error *error = fall_back(options, denial, sampler);
    error_free(denial);
    return error;
}

struct error *sampler_follow(struct sampler *sampler, pid_t pid)
{
    return sampler->operations->follow(sampler, pid);
}

const struct sampler_info *sampler_info(const struct sampler *sampler)
{
    return &sampler->info;
}

void sampler_set_running(struct sampler *sampler, bool running)
{
    sampler->operations->set_running(sampler, running);
}

int sampler_descriptor(const struct sampler *sampler)
{
    return sampler->descriptor;
}

uint64_t sampler_begin_round(struct sampler *sampler)
{
    return sampler->operations->begin_round(sampler);
}

bool sampler_next(struct sampler *sampler, struct news *news)
{
    return sampler->operations->next(sampler, news);
}

uint64_t sampler_highest_later_sp(struct sampler *sampler, pid_t tid)
{
    return sampler->operations->highest_later_sp(sampler, tid);
}

void sampler_close(struct sampler *sampler)
{
    if (sampler)
        sampler->operations->close(sampler);
}
