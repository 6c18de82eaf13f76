#include "profile/twins.h"

#include <string.h>

#include "base/clock.h"

/* /proc gives a start in ticks of 10 ms, and a fork is reported a little after it. */
#define START_SLACK (20 * MILLISECOND)
/* Between a process and its twin, in order of start, lie only the other programs of its pid. */
#define MOST_EXECS 32
#define KEY_WORDS 6

/* Sorted by key and then by time, twins are neighbours. */
struct entry {
    uint64_t key[KEY_WORDS];
    uint64_t time;
    uint32_t index;
    uint32_t run;
};

struct entries {
    VECTOR(struct entry) all;
};

static void entries_free(struct entries *entries)
{
    vector_free(&entries->all);
}

static int compare_keys(const struct entry *a, const struct entry *b)
{
    return memcmp(a->key, b->key, sizeof a->key);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int by_key = compare_keys(a, b);
    if (by_key)
        return by_key;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->index, b->index);
}

static bool may_be_twins(const struct entry *a, const struct entry *b)
{
    return a->run != b->run && compare_keys(a, b) == 0;
}

static bool are_close(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b) <= START_SLACK;
}

static bool is_later(const struct profile *profile, uint32_t run, uint32_t other)
{
    return profile->runs.items[run].start > profile->runs.items[other].start;
}

/* For each item, the one that stands for it: at first, itself. */
static uint32_t *new_stand_ins(size_t count)
{
    uint32_t *stand_ins = allocate_zeroed(count, sizeof *stand_ins);
    for (uint32_t i = 0; i < count; i++)
        stand_ins[i] = i;
    return stand_ins;
}

/* Keeps the items that stand for themselves, and makes `stand_ins` give the new indexes. */
static size_t close_gaps(void *items, size_t count, size_t size, uint32_t *stand_ins)
{
    AUTO_FREE uint32_t *places = allocate_zeroed(count, sizeof *places);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (stand_ins[i] != i)
            continue;
        memmove((char *)items + kept * size, (char *)items + i * size, size);
        places[i] = kept++;
    }
    for (size_t i = 0; i < count; i++)
        stand_ins[i] = places[stand_ins[i]];
    return kept;
}

static uint64_t first_seen(const struct profile *profile, const struct profile_process *process)
{
    return MAX(process->start, profile->runs.items[process->run].start);
}

/* An attach gives the birth of the pid as the start, whichever program runs there by then. */
static bool is_same_process(const struct profile *profile, const struct profile_process *a,
                            const struct profile_process *b)
{
    if (a->start == b->start && a->end == b->end)
        return true;
    return (are_close(a->start, b->start) || are_close(a->birth, b->birth)) &&
           a->end > first_seen(profile, b) && b->end > first_seen(profile, a);
}

static void find_process_twins(const struct profile *profile, uint32_t *stand_ins)
{
    const struct profile_process *processes = profile->processes.items;
    CLEANUP(entries_free) struct entries entries = {0};
    for (uint32_t i = 1; i < profile->processes.count; i++) {
        const struct profile_process *process = &processes[i];
        if (process->pid)
            vector_push(&entries.all,
                        (struct entry){{profile->runs.items[process->run].boot, process->pid},
                                       process->start,
                                       i,
                                       process->run});
    }
    vector_sort(&entries.all, compare_entries);
    for (size_t i = 1; i < entries.all.count; i++) {
        const struct entry *entry = &entries.all.items[i];
        for (size_t back = 1; back <= MIN(i, MOST_EXECS); back++) {
            const struct entry *other = entry - back;
            if (may_be_twins(entry, other) &&
                is_same_process(profile, &processes[entry->index], &processes[other->index])) {
                stand_ins[entry->index] = stand_ins[other->index];
                break;
            }
        }
    }
}

static void join_processes(struct profile *profile)
{
    AUTO_FREE uint32_t *stand_ins = new_stand_ins(profile->processes.count);
    find_process_twins(profile, stand_ins);
    struct profile_process *processes = profile->processes.items;
    for (size_t i = 1; i < profile->processes.count; i++) {
        struct profile_process *kept = &processes[stand_ins[i]];
        kept->end = MIN(kept->end, processes[i].end);
        if (is_later(profile, processes[i].run, kept->run))
            kept->run = processes[i].run;
    }
    profile->processes.count =
        close_gaps(processes, profile->processes.count, sizeof *processes, stand_ins);
    vector_each (thread, &profile->threads)
        thread->process = stand_ins[thread->process];
    vector_each (code, &profile->code)
        code->process = stand_ins[code->process];
    vector_each (mapping, &profile->mappings)
        mapping->process = stand_ins[mapping->process];
    vector_each (reading, &profile->readings)
        reading->process = stand_ins[reading->process];
    vector_each (coverage, &profile->coverages)
        coverage->process = stand_ins[coverage->process];
}

static void absorb_thread(const struct profile *profile, struct profile_thread *kept,
                          const struct profile_thread *twin)
{
    if (!kept->role)
        kept->role = twin->role;
    /* The last name counts, unless it is only the kernel's short form of the one we have. */
    if (is_later(profile, twin->run, kept->run)) {
        kept->run = twin->run;
        if (strncmp(kept->name, twin->name, strlen(twin->name)) != 0)
            kept->name = twin->name;
    }
}

static void join_threads(struct profile *profile)
{
    struct profile_thread *threads = profile->threads.items;
    CLEANUP(entries_free) struct entries entries = {0};
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        if (threads[i].process)
            vector_push(&entries.all, (struct entry){{threads[i].process, threads[i].tid},
                                                     threads[i].start,
                                                     i,
                                                     threads[i].run});
    }
    vector_sort(&entries.all, compare_entries);
    AUTO_FREE uint32_t *stand_ins = new_stand_ins(profile->threads.count);
    for (size_t i = 1; i < entries.all.count; i++) {
        const struct entry *entry = &entries.all.items[i];
        const struct profile_thread *thread = &threads[entry->index];
        bool is_main = thread->tid == profile->processes.items[thread->process].pid;
        if (!may_be_twins(entry, entry - 1) || !(is_main || are_close(entry->time, entry[-1].time)))
            continue;
        stand_ins[entry->index] = stand_ins[entry[-1].index];
        absorb_thread(profile, &threads[stand_ins[entry->index]], thread);
    }
    profile->threads.count =
        close_gaps(threads, profile->threads.count, sizeof *threads, stand_ins);
    vector_each (context, &profile->contexts)
        context->thread = stand_ins[context->thread];
    vector_each (activity, &profile->activities)
        activity->thread = stand_ins[activity->thread];
}

static void list_code(const struct profile *profile, struct entries *entries)
{
    uint32_t run = 0;
    for (uint32_t i = 1; i < profile->code.count; i++) {
        while (run + 1 < profile->runs.count && profile->runs.items[run + 1].first.code <= i)
            run++;
        const struct profile_code *code = &profile->code.items[i];
        if (code->process)
            vector_push(&entries->all,
                        (struct entry){{code->process, code->function, code->address, code->size,
                                        code->tier, (uintptr_t)code->compiler},
                                       code->time,
                                       i,
                                       run});
    }
    vector_sort(&entries->all, compare_entries);
}

/* Only the files in which code was sampled have its bytes and lines. */
static void absorb_details(struct code_details *details, uint32_t kept, uint32_t twin)
{
    const struct code_detail *from = map_get_pointer(&details->by_code, twin);
    if (!from)
        return;
    struct code_detail *to = code_details_make(details, kept);
    if (!to->machine)
        to->machine = from->machine;
    vector_each (excerpt, &from->excerpts)
        vector_push(&to->excerpts, *excerpt);
    vector_each (span, &from->spans)
        vector_push(&to->spans, *span);
    vector_each (target, &from->targets)
        vector_push(&to->targets, *target);
    vector_each (start, &from->starts)
        vector_push(&to->starts, *start);
}

/* A twin stays in the table, where it counts for nothing, and has no function and no frames. */
static void join_code(struct profile *profile)
{
    CLEANUP(entries_free) struct entries entries = {0};
    list_code(profile, &entries);
    AUTO_FREE uint32_t *stand_ins = new_stand_ins(profile->code.count);
    for (size_t i = 1; i < entries.all.count; i++) {
        const struct entry *entry = &entries.all.items[i];
        struct profile_code *twin = &profile->code.items[entry->index];
        struct profile_code *kept = &profile->code.items[stand_ins[entry[-1].index]];
        /* An attach dates the code that it finds by when it found it. */
        bool was_found = profile->runs.items[entry->run].attached && kept->end_time > entry->time;
        if (!may_be_twins(entry, entry - 1) || !(was_found || entry->time == entry[-1].time))
            continue;
        stand_ins[entry->index] = stand_ins[entry[-1].index];
        kept->compilations = MAX(kept->compilations, twin->compilations);
        kept->end_time = twin->end_time = MIN(kept->end_time, twin->end_time);
        twin->compilations = twin->function = 0;
        absorb_details(&profile->details, stand_ins[entry->index], entry->index);
    }
    vector_each (frame, &profile->frames)
        frame->code = stand_ins[frame->code];
    vector_each (move, &profile->moves)
        move->code = stand_ins[move->code];
    vector_each (span, &profile->inlined_spans)
        span->code = stand_ins[span->code];
}

void twins_join(struct profile *profile)
{
    join_processes(profile);
    join_threads(profile);
    join_code(profile);
}
