#include "record/code_sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

#define MAPS_LIMIT (64 * MIB)
#define HEXADECIMAL 16

/* The next look is due after so many more pieces, and an eighth more. */
#define LEAST_GROWTH 2048
#define GROWTH_DIVISOR 8

/* For the news that code has moved away from such memory, and for samples that were in it. */
#define GRACE (500 * MILLISECOND)

struct unmapped_code {
    pid_t pid;
    uint64_t address;
    struct code *code; /* retained */
};

static void note_gap(struct code_sweep *sweep, const struct process *process, uint64_t start,
                     uint64_t end)
{
    for (const struct range *range = range_map_next(&process->code, start);
         range && range->end <= end; range = range_map_next(&process->code, range->end)) {
        if (range->start >= start)
            vector_push(&sweep->unmapped, (struct unmapped_code){process->pid, range->start,
                                                                 code_retain(range->value)});
    }
}

/* Only gaps before a mapping count, since the list stops short if the process ends meanwhile. */
static void look(struct code_sweep *sweep, const struct process *process)
{
    AUTO_FREE char *path = text_format("/proc/%d/maps", process->pid);
    CLEANUP(buffer_free) struct buffer maps = {0};
    error_free(file_read(path, MAPS_LIMIT, &maps));
    uint64_t mapped_end = 0;
    for (char *line = buffer_text(&maps), *next; (next = strchr(line, '\n')); line = next + 1) {
        uint64_t start = strtoull(line, &line, HEXADECIMAL);
        if (*line != '-')
            break;
        note_gap(sweep, process, mapped_end, start);
        uint64_t end = strtoull(line + 1, NULL, HEXADECIMAL);
        mapped_end = MAX(mapped_end, end);
    }
    sweep->look_time = clock_now();
}

static void forget_unmapped(struct code_sweep *sweep, struct tracker *tracker, uint64_t time)
{
    vector_each (unmapped, &sweep->unmapped) {
        struct subject *subject = map_get_pointer(&tracker->subjects, unmapped->pid);
        if (subject) {
            subject_poll(subject, time);
            code_timeline_advance(subject, time);
            const struct range *range = range_map_find(&subject->process.code, unmapped->address);
            if (range && range->start == unmapped->address && range->value == unmapped->code)
                code_timeline_unload(subject, range->start, range->end, 0);
        }
        code_release(unmapped->code);
    }
    vector_free(&sweep->unmapped);
}

void code_sweep_run(struct code_sweep *sweep, struct tracker *tracker, uint64_t time)
{
    if (time < sweep->look_time + GRACE)
        return;
    forget_unmapped(sweep, tracker, time);
    struct map thresholds = {0};
    map_each (entry, &tracker->subjects) {
        const struct process *process = &((struct subject *)entry->pointer)->process;
        size_t count = process->code.count;
        uint64_t threshold = map_get(&sweep->thresholds, entry->key);
        uint64_t next = count + count / GROWTH_DIVISOR + LEAST_GROWTH;
        if (threshold && count >= threshold)
            look(sweep, process);
        map_put(&thresholds, entry->key, count < threshold ? MIN(threshold, next) : next);
    }
    map_free(&sweep->thresholds);
    sweep->thresholds = thresholds;
}

void code_sweep_free(struct code_sweep *sweep)
{
    vector_each (unmapped, &sweep->unmapped)
        code_release(unmapped->code);
    vector_free(&sweep->unmapped);
    map_free(&sweep->thresholds);
}
