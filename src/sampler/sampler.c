#include "sampler/sampler.h"

#include "sampler/event.h"
#include "sampler/operations.h"
#include "sampler/perf_sampler.h"
#include "sampler/wall_sampler.h"

struct error *sampler_open(const struct sampler_options *options, struct sampler **sampler)
{
    if (event_is_wall(options->event))
        return wall_sampler_open(options, sampler);
    return perf_sampler_open(options, sampler);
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
