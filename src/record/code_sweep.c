#include "record/code_sweep.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"

#define MAPS_LIMIT (64 * MIB)
#define HEXADECIMAL 16
#define PAGE_BYTES 4096

/* The next look is due after so many more pieces, and an eighth more. */
#define LEAST_GROWTH 2048
#define GROWTH_DIVISOR 8

/* For the news that code has moved away from such memory, and for samples that were in it. */
#define GRACE (500 * MILLISECOND)

struct dead_code {
    pid_t pid;
    uint64_t address;
    struct code *code; /* retained */
};

struct swept_process {
    size_t threshold;        /* how many pieces of code are worth another look */
    struct map fingerprints; /* of its constant code at the last look */
};

static void note_dead(struct code_sweep *sweep, const struct process *process,
                      const struct range *range)
{
    vector_push(&sweep->dead,
                (struct dead_code){process->pid, range->start, code_retain(range->value)});
}

static void note_gap(struct code_sweep *sweep, const struct process *process, uint64_t start,
                     uint64_t end)
{
    for (const struct range *range = range_map_next(&process->code, start);
         range && range->end <= end; range = range_map_next(&process->code, range->end)) {
        if (range->start >= start)
            note_dead(sweep, process, range);
    }
}

/* Only gaps before a mapping count, since the list stops short if the process ends meanwhile. */
static void look_for_unmapped(struct code_sweep *sweep, const struct process *process)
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
}

static uint64_t fingerprint_key(const struct range *range)
{
    const struct code *code = range->value;
    uint64_t identity[] = {range->start, (uintptr_t)code, code->load_time};
    return XXH3_64bits(identity, sizeof identity);
}

/* A fingerprint is of the code's first page, so that each page is read once. */
static void look_for_overwritten(struct code_sweep *sweep, struct process *process,
                                 struct swept_process *swept)
{
    struct map fingerprints = {0};
    uint8_t page[PAGE_BYTES];
    uint64_t page_address = UINT64_MAX;
    bool is_read = false;
    range_map_each (range, &process->code) {
        if (!(((const struct code *)range->value)->flags & CODE_CONSTANT))
            continue;
        size_t offset = range->start % PAGE_BYTES;
        if (range->start - offset != page_address) {
            page_address = range->start - offset;
            is_read = memory_read(&process->memory, page_address, page, sizeof page);
        }
        if (!is_read)
            continue;
        size_t size = MIN(range->end - range->start, sizeof page - offset);
        uint64_t found = XXH3_64bits(page + offset, size) | 1;
        uint64_t earlier = map_get(&swept->fingerprints, fingerprint_key(range));
        if (earlier && earlier != found)
            note_dead(sweep, process, range);
        else
            map_put(&fingerprints, fingerprint_key(range), found);
    }
    map_free(&swept->fingerprints);
    swept->fingerprints = fingerprints;
}

static void forget_dead(struct code_sweep *sweep, struct tracker *tracker, uint64_t time)
{
    vector_each (dead, &sweep->dead) {
        struct subject *subject = map_get_pointer(&tracker->subjects, dead->pid);
        if (subject) {
            subject_poll(subject, time);
            code_timeline_advance(subject, time);
            const struct range *range = range_map_find(&subject->process.code, dead->address);
            if (range && range->start == dead->address && range->value == dead->code)
                code_timeline_unload(subject, range->start, range->end, 0);
        }
        code_release(dead->code);
    }
    vector_free(&sweep->dead);
}

static void consider(struct code_sweep *sweep, struct process *process, struct swept_process *swept)
{
    size_t count = process->code.count;
    size_t next = count + count / GROWTH_DIVISOR + LEAST_GROWTH;
    if (count < swept->threshold) {
        swept->threshold = MIN(swept->threshold, next);
        return;
    }
    look_for_unmapped(sweep, process);
    look_for_overwritten(sweep, process, swept);
    sweep->look_time = clock_now();
    swept->threshold = next;
}

static void free_processes(struct map *processes)
{
    map_each (entry, processes) {
        map_free(&((struct swept_process *)entry->pointer)->fingerprints);
        free(entry->pointer);
    }
    map_free(processes);
}

void code_sweep_run(struct code_sweep *sweep, struct tracker *tracker, uint64_t time)
{
    if (time < sweep->look_time + GRACE)
        return;
    forget_dead(sweep, tracker, time);
    struct map living = {0};
    map_each (entry, &tracker->subjects) {
        struct subject *subject = entry->pointer;
        struct swept_process *swept = map_get_pointer(&sweep->processes, subject->id);
        if (swept)
            map_remove(&sweep->processes, subject->id);
        else
            swept = bytes_copy(&(struct swept_process){.threshold = SIZE_MAX}, sizeof *swept);
        consider(sweep, &subject->process, swept);
        map_put_pointer(&living, subject->id, swept);
    }
    free_processes(&sweep->processes);
    sweep->processes = living;
}

void code_sweep_free(struct code_sweep *sweep)
{
    vector_each (dead, &sweep->dead)
        code_release(dead->code);
    vector_free(&sweep->dead);
    free_processes(&sweep->processes);
}
