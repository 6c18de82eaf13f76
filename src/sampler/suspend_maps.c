#include "sampler/suspend_maps.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* Without a sure cause, the mappings are read in no more than one part in so many of the time. */
#define THRIFT_AFTER_A_HINT 50
#define THRIFT_WITHOUT_A_HINT 500
#define TRUST_IN_A_FILE (10 * MILLISECOND)
#define MOST_SCANNED (64 * KIB)

static struct known_mapping *find_code(const struct suspend_maps *maps, uint64_t address)
{
    size_t low = 0;
    for (size_t high = maps->code.count; low < high;) {
        size_t middle = (low + high) / 2;
        struct known_mapping *known = &maps->code.items[middle];
        if (address < known->raw.start)
            high = middle;
        else if (address - known->raw.start >= known->raw.size)
            low = middle + 1;
        else
            return known;
    }
    return NULL;
}

static void add_code(struct suspend_maps *maps, struct raw_mapping raw, uint64_t time)
{
    raw.path = text_copy(raw.path);
    vector_push(&maps->code, (struct known_mapping){raw, time});
}

struct maps_reader {
    struct suspend_maps maps;
    uint64_t guard_end;
};

static void take_mapping(void *context, const struct raw_mapping *raw, const char *rights)
{
    struct maps_reader *reader = context;
    uint64_t end = raw->start + raw->size;
    if (rights[2] == 'x')
        add_code(&reader->maps, *raw, reader->maps.read_at);
    /* The first thread's stack grows down into the space below it. */
    if (strcmp(raw->path, "[stack]") == 0)
        vector_push(&reader->maps.stacks, (struct stack_region){end - MAX(raw->size, MIB), end});
    else if (rights[1] == 'w' && !raw->inode && raw->start == reader->guard_end)
        vector_push(&reader->maps.stacks, (struct stack_region){raw->start, end});
    if (rights[0] == '-' && raw->size <= MIB)
        reader->guard_end = end;
}

static bool is_same_content(const struct raw_mapping *a, const struct raw_mapping *b)
{
    return a->inode == b->inode && a->device == b->device &&
           (!a->inode || a->start - a->offset == b->start - b->offset);
}

/* False if the mapping has replaced a file. */
static bool tell_if_new(const struct suspend_maps *old, const struct raw_mapping *raw,
                        const struct maps_check *check)
{
    const struct known_mapping *before = find_code(old, raw->start);
    const struct known_mapping *at_end = find_code(old, raw->start + raw->size - 1);
    if (before && before == at_end && is_same_content(&before->raw, raw))
        return true;
    struct news news = {
        .kind = NEWS_MAPPING, .pid = check->probe->pid, .tid = check->probe->tid, .mapping = *raw};
    if (check->queue)
        suspend_queue_add(check->queue, &news);
    before = before ? before : at_end;
    return !before || !before->raw.inode || is_same_content(&before->raw, raw);
}

static bool read_again(struct suspend_maps *maps, const struct maps_check *check,
                       const struct task_status *status)
{
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct maps_reader reader = {.maps = {.code_size = status->code_size,
                                          .other_sizes = status->other_sizes,
                                          .read_at = clock_now()}};
    if (!procfs_all_mappings(check->probe->tid, take_mapping, &reader)) {
        suspend_maps_free(&reader.maps);
        return true;
    }
    bool is_sure = true;
    vector_each (known, &reader.maps.code)
        is_sure &= tell_if_new(maps, &known->raw, check);
    suspend_maps_free(maps);
    *maps = reader.maps;
    maps->read_cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    return is_sure;
}

static bool is_still_mapped(const struct raw_mapping *raw, pid_t tid)
{
    AUTO_FREE char *link = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, raw->start,
                                       raw->start + raw->size);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    return length == (ssize_t)strlen(raw->path) && memcmp(path, raw->path, length) == 0;
}

static bool check_file(struct known_mapping *known, const struct maps_check *check, uint64_t now)
{
    if (!known || !known->raw.inode ||
        now - known->checked_at <= (check->has_faulted ? 0 : TRUST_IN_A_FILE))
        return true;
    known->checked_at = now;
    return is_still_mapped(&known->raw, check->probe->tid);
}

/* A library may give way to one of the same size. Any word of the stack may be a return address. */
static bool explain_sample(struct suspend_maps *maps, const struct maps_check *check, uint64_t now)
{
    const struct raw_sample *sample = check->sample;
    struct known_mapping *innermost = find_code(maps, sample->registers.value[X86_PC]);
    if (!innermost || !check_file(innermost, check, now))
        return false;
    uint64_t lowest = maps->code.items[0].raw.start;
    size_t size = MIN(sample->stack_size, MOST_SCANNED);
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sample->word_size) {
        uint64_t word;
        memcpy(&word, sample->stack + at, sizeof word);
        word = sample->word_size == sizeof word ? word : (uint32_t)word;
        if (word >= lowest && !check_file(find_code(maps, word), check, now))
            return false;
    }
    return true;
}

bool suspend_maps_check(struct suspend_maps *maps, const struct maps_check *check)
{
    struct task_status status;
    if (!probe_status(check->probe, &status))
        return true;
    uint64_t now = clock_now();
    uint64_t thrift =
        status.other_sizes != maps->other_sizes ? THRIFT_AFTER_A_HINT : THRIFT_WITHOUT_A_HINT;
    bool is_due = status.code_size != maps->code_size ||
                  now - maps->read_at >= maps->read_cost * thrift ||
                  (check->sample && !explain_sample(maps, check, now));
    return !is_due || read_again(maps, check, &status);
}

uint64_t suspend_maps_stack_depth(const struct suspend_maps *maps, uint64_t stack_pointer)
{
    vector_each (stack, &maps->stacks) {
        if (stack_pointer >= stack->start && stack_pointer < stack->end)
            return stack->end - stack_pointer;
    }
    return 0;
}

void suspend_maps_inherit(struct suspend_maps *child, const struct suspend_maps *parent)
{
    vector_each (known, &parent->code)
        add_code(child, known->raw, 0);
}

void suspend_maps_free(struct suspend_maps *maps)
{
    vector_each (known, &maps->code)
        free((char *)known->raw.path);
    vector_free(&maps->code);
    vector_free(&maps->stacks);
    *maps = (struct suspend_maps){0};
}
