#include "perf_data/layout.h"

#include "sampler/perf_registers.h"

#define WORD sizeof(uint64_t)
#define HEADER_BYTES sizeof(struct perf_event_header)
#define BRANCH_WORDS 3
#define BUILD_ID_PADDING 3

/* Debian's headers are older than some of these. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_HARDWARE_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

/* Keeps sums of times from overflowing. */
#define TIME_LIMIT (UINT64_C(1) << 62)

#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)

/* Each of these fields is one word. */
static uint64_t bytes_of(uint64_t fields)
{
    uint64_t bytes = 0;
    for (; fields; fields &= fields - 1)
        bytes += WORD;
    return bytes;
}

static uint64_t word_at(struct cursor record, uint64_t offset)
{
    cursor_skip(&record, offset);
    return cursor_u64(&record);
}

static bool is_sample(struct cursor record)
{
    return cursor_u32(&record) == PERF_RECORD_SAMPLE;
}

/* perf sees to it that the id has the same place for all of a file's events. */
static uint64_t find_id(const struct perf_event_attr *attributes, struct cursor record)
{
    uint64_t fields = attributes->sample_type;
    bool is_outermost = fields & PERF_SAMPLE_IDENTIFIER;
    if (!is_outermost && !(fields & PERF_SAMPLE_ID))
        return 0;
    if (is_sample(record)) {
        uint64_t before = fields & (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
        return word_at(record, HEADER_BYTES + (is_outermost ? 0 : bytes_of(before)));
    }
    uint64_t after = is_outermost ? 0 : bytes_of(fields & AFTER_ID);
    return attributes->sample_id_all ? word_at(record, record.left - after - WORD) : 0;
}

struct perf_source *perf_record_source(const struct perf_header *header, struct cursor record)
{
    struct perf_source *first = header->sources.items;
    if (header->sources.count < 2)
        return first;
    uint64_t id = find_id(&first->attributes, record);
    struct perf_source *source = perf_header_source(header, id);
    return source || (id && is_sample(record)) ? source : first;
}

uint64_t perf_record_time(const struct perf_event_attr *attributes, struct cursor record)
{
    uint64_t fields = attributes->sample_type;
    if (!(fields & PERF_SAMPLE_TIME))
        return 0;
    uint64_t time = 0;
    uint64_t after = fields & (PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER);
    if (is_sample(record))
        time = word_at(record, HEADER_BYTES + bytes_of(fields & BEFORE_TIME));
    else if (attributes->sample_id_all)
        time = word_at(record, record.left - bytes_of(after) - WORD);
    return time < TIME_LIMIT ? time : 0;
}

static struct cursor take_words(struct cursor *in, uint64_t count, uint64_t words_each)
{
    return cursor_take(in, MIN(count, UINT16_MAX) * words_each * WORD);
}

static void skip_counts(struct cursor *in, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;
    uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    cursor_skip(in, bytes_of(format & times));
    take_words(in, count, 1 + bytes_of(format & (PERF_FORMAT_ID | FORMAT_LOST)) / WORD);
}

static void skip_branches(struct cursor *in, uint64_t kinds)
{
    uint64_t count = cursor_u64(in);
    cursor_skip(in, kinds & BRANCH_HARDWARE_INDEX ? WORD : 0);
    take_words(in, count, BRANCH_WORDS + (kinds & BRANCH_COUNTERS ? 1 : 0));
}

static void read_user_state(const struct perf_event_attr *attributes, struct cursor *in,
                            struct perf_sample *sample)
{
    uint64_t fields = attributes->sample_type;
    if (fields & PERF_SAMPLE_RAW)
        cursor_skip(in, cursor_u32(in));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(in, attributes->branch_sample_type);
    uint64_t abi = cursor_u64(in);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    unsigned word_size = abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t);
    sample->registers = (struct registers){0};
    perf_registers_read_masked(in, attributes->sample_regs_user, word_size, &sample->registers);
    if (registers_has(&sample->registers, X86_PC) && registers_has(&sample->registers, X86_SP))
        sample->word_size = word_size;
    sample->stack = cursor_take(in, cursor_u64(in));
    uint64_t copied = sample->stack.left ? cursor_u64(in) : 0;
    sample->stack.left = MIN(sample->stack.left, copied);
}

bool perf_sample_read(const struct perf_event_attr *attributes, struct cursor record,
                      struct perf_sample *sample)
{
    struct cursor *in = &record;
    uint64_t fields = attributes->sample_type;
    struct perf_event_header start = {0};
    cursor_copy(in, &start, sizeof start);
    sample->mode = start.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    cursor_skip(in, bytes_of(fields & PERF_SAMPLE_IDENTIFIER));
    sample->address = fields & PERF_SAMPLE_IP ? cursor_u64(in) : 0;
    sample->pid = fields & PERF_SAMPLE_TID ? (pid_t)cursor_u32(in) : 0;
    sample->tid = fields & PERF_SAMPLE_TID ? (pid_t)cursor_u32(in) : 0;
    cursor_skip(
        in, bytes_of(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | AFTER_ID)));
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(in) : 0;
    if (fields & PERF_SAMPLE_READ)
        skip_counts(in, attributes->read_format);
    sample->chain = take_words(in, fields & PERF_SAMPLE_CALLCHAIN ? cursor_u64(in) : 0, 1);
    sample->word_size = 0;
    if (fields & PERF_SAMPLE_REGS_USER && fields & PERF_SAMPLE_STACK_USER)
        read_user_state(attributes, in, sample);
    return !in->failed;
}

static void read_file_identity(struct cursor *in, uint16_t flags, struct perf_mapping *mapping)
{
    if (flags & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        size_t size = cursor_u8(in);
        cursor_skip(in, BUILD_ID_PADDING);
        struct cursor id = cursor_take(in, PERF_BUILD_ID_BYTES);
        cursor_copy(&id, mapping->build_id.bytes, MIN(size, PERF_BUILD_ID_BYTES));
        mapping->build_id.is_known = size > 0;
    } else {
        cursor_skip(in, WORD); /* the device */
        mapping->inode = cursor_u64(in);
        mapping->generation = cursor_u64(in);
    }
    cursor_skip(in, WORD); /* protection and flags */
}

bool perf_mapping_read(struct cursor record, struct perf_mapping *mapping)
{
    struct perf_event_header start = {0};
    cursor_copy(&record, &start, sizeof start);
    unsigned mode = start.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    *mapping = (struct perf_mapping){.is_kernel = mode == PERF_RECORD_MISC_KERNEL};
    mapping->pid = (pid_t)cursor_u32(&record);
    cursor_skip(&record, sizeof(uint32_t));
    mapping->start = cursor_u64(&record);
    mapping->size = cursor_u64(&record);
    mapping->offset = cursor_u64(&record);
    if (start.type == PERF_RECORD_MMAP2)
        read_file_identity(&record, start.misc, mapping);
    mapping->path = cursor_text(&record);
    mapping->size = MIN(mapping->size, UINT64_MAX - mapping->start);
    return !record.failed && mapping->size && !(start.misc & PERF_RECORD_MISC_MMAP_DATA) &&
           mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
}
