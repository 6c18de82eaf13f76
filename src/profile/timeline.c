#include "profile/timeline.h"

#include "base/capped.h"
#include "base/clock.h"
#include "profile/twins.h"

/* A recorder reads the two clocks one after the other, and may be held up in between. */
#define BOOT_TIME_SLACK (250 * MILLISECOND)

/* What the recordings of one boot cover on their clock, and where that lies in the profile. */
struct span {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
};

/* The date at which the monotonic clock was 0 stays the same for as long as a machine is up. */
static bool is_same_boot(const struct profile_run *a, const struct profile_run *b)
{
    uint64_t distance = (a->wall_time - a->start) - (b->wall_time - b->start);
    return a->wall_time && b->wall_time && a->system == b->system &&
           MIN(distance, -distance) <= BOOT_TIME_SLACK;
}

static void find_boots(struct profile *profile, struct span *spans)
{
    struct profile_run *runs = profile->runs.items;
    for (uint32_t i = 0; i < profile->runs.count; i++) {
        uint32_t boot = 0;
        while (boot < i && (runs[boot].boot != boot || !is_same_boot(&runs[boot], &runs[i])))
            boot++;
        runs[i].boot = boot;
        spans[boot].start = boot == i ? runs[i].start : MIN(spans[boot].start, runs[i].start);
        spans[boot].end = MAX(spans[boot].end, runs[i].end);
    }
    for (size_t i = 0; i < profile->runs.count; i++) {
        spans[i].offset = profile->duration;
        profile->duration = sum_capped(profile->duration, spans[i].end - spans[i].start);
    }
}

static void place(const struct span *span, uint64_t *time)
{
    *time = sum_capped(span->offset, MIN(MAX(*time, span->start), span->end) - span->start);
}

static void place_items(struct profile *profile, const struct span *span,
                        struct profile_extent from, struct profile_extent to)
{
    for (size_t i = from.samples; i < to.samples; i++)
        place(span, &profile->samples.items[i].time);
    for (size_t i = from.code; i < to.code; i++) {
        struct profile_code *code = &profile->code.items[i];
        place(span, &code->time);
        if (code->end_time != UINT64_MAX)
            place(span, &code->end_time);
    }
    for (size_t i = from.moves; i < to.moves; i++)
        place(span, &profile->moves.items[i].time);
    for (size_t i = from.mappings; i < to.mappings; i++)
        place(span, &profile->mappings.items[i].time);
    for (size_t i = from.losses; i < to.losses; i++)
        place(span, &profile->losses.items[i].time);
    for (size_t i = from.markers; i < to.markers; i++)
        place(span, &profile->markers.items[i].time);
    for (size_t i = from.readings; i < to.readings; i++)
        place(span, &profile->readings.items[i].time);
    for (size_t i = from.activities; i < to.activities; i++)
        place(span, &profile->activities.items[i].time);
}

static void place_lives(struct profile *profile, const struct span *spans)
{
    const struct profile_run *runs = profile->runs.items;
    for (size_t i = 1; i < profile->processes.count; i++) {
        struct profile_process *process = &profile->processes.items[i];
        const struct span *span = &spans[runs[process->run].boot];
        process->end = MIN(process->end, runs[process->run].end);
        place(span, &process->birth);
        place(span, &process->start);
        place(span, &process->end);
    }
    for (size_t i = 1; i < profile->threads.count; i++) {
        struct profile_thread *thread = &profile->threads.items[i];
        place(&spans[runs[thread->run].boot], &thread->start);
    }
}

void timeline_make(struct profile *profile)
{
    size_t count = profile->runs.count;
    if (!count)
        return;
    AUTO_FREE struct span *spans = allocate_zeroed(count, sizeof *spans);
    find_boots(profile, spans);
    if (count > 1)
        twins_join(profile);
    place_lives(profile, spans);
    for (size_t i = 0; i < count; i++) {
        struct profile_run *run = &profile->runs.items[i];
        const struct span *span = &spans[run->boot];
        place_items(profile, span, run->first,
                    i + 1 < count ? run[1].first : profile_extent(profile));
        place(span, &run->start);
        place(span, &run->end);
    }
}
