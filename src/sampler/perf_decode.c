#include "sampler/perf_decode.h"

#include <sys/sysmacros.h>

#include "sampler/perf_registers.h"

#define WORD sizeof(uint64_t)
#define STAMP_BYTES (3 * WORD)
#define MAPPING_GENERATION_PROTECTION_FLAGS_BYTES 16

struct perf_stamp perf_peek_stamp(const struct perf_ring *ring, uint64_t position)
{
    struct perf_event_header header = perf_ring_header(ring, position);
    position += header.type == PERF_RECORD_SAMPLE ? sizeof header : header.size - STAMP_BYTES;
    uint64_t task = perf_ring_word(ring, position);
    return (struct perf_stamp){
        .pid = (pid_t)(uint32_t)task,
        .tid = (pid_t)(task >> 32),
        .time = perf_ring_word(ring, position + WORD),
        .event_id = perf_ring_word(ring, position + 2 * WORD),
    };
}

uint64_t perf_peek_sp(const struct perf_ring *ring, uint64_t position, bool with_kernel)
{
    position += sizeof(struct perf_event_header) + STAMP_BYTES;
    if (with_kernel)
        position += WORD + perf_ring_word(ring, position) * WORD;
    uint64_t abi = perf_ring_word(ring, position);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return 0;
    uint64_t sp = perf_ring_word(ring, position + WORD + perf_registers_sp_index() * WORD);
    return abi == PERF_SAMPLE_REGS_ABI_32 ? (uint32_t)sp : sp;
}

static void read_task(struct cursor *in, struct news *news)
{
    news->pid = (pid_t)cursor_u32(in);
    news->tid = (pid_t)cursor_u32(in);
}

static void read_kernel_frames(struct cursor *in, struct raw_sample *sample)
{
    uint64_t count = cursor_u64(in);
    const uint64_t *frames = (const void *)cursor_bytes(in, MIN(count, UINT16_MAX) * WORD);
    if (!frames)
        return;
    /* The chain starts with a marker that says whose frames follow. */
    for (; count && *frames >= PERF_CONTEXT_MAX; count--)
        frames++;
    sample->kernel_frames = frames;
    sample->kernel_frame_count = count;
}

static void read_stack(struct cursor *in, struct raw_sample *sample)
{
    uint64_t reserved = cursor_u64(in);
    if (!reserved)
        return;
    sample->stack = cursor_bytes(in, reserved);
    uint64_t copied = cursor_u64(in);
    sample->stack_size = MIN(copied, reserved);
}

static void read_sample(struct cursor *in, bool with_kernel, struct news *news)
{
    news->kind = NEWS_SAMPLE;
    read_task(in, news);
    cursor_skip(in, STAMP_BYTES - WORD);
    struct raw_sample *sample = &news->sample;
    *sample = (struct raw_sample){0};
    if (with_kernel)
        read_kernel_frames(in, sample);
    uint64_t abi = cursor_u64(in);
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
        sample->word_size = abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t);
        perf_registers_read(in, sample->word_size, &sample->registers);
    }
    read_stack(in, sample);
}

static void read_mapping(struct cursor *in, struct news *news)
{
    news->kind = NEWS_MAPPING;
    read_task(in, news);
    news->mapping.start = cursor_u64(in);
    news->mapping.size = cursor_u64(in);
    news->mapping.offset = cursor_u64(in);
    uint32_t major_number = cursor_u32(in);
    uint32_t minor_number = cursor_u32(in);
    news->mapping.device = makedev(major_number, minor_number);
    news->mapping.inode = cursor_u64(in);
    cursor_skip(in, MAPPING_GENERATION_PROTECTION_FLAGS_BYTES);
    news->mapping.path = cursor_text(in);
}

static void read_fork_or_exit(struct cursor *in, enum news_kind kind, struct news *news)
{
    news->kind = kind;
    news->pid = (pid_t)cursor_u32(in);
    news->parent.pid = (pid_t)cursor_u32(in);
    news->tid = (pid_t)cursor_u32(in);
    news->parent.tid = (pid_t)cursor_u32(in);
}

static void read_name(struct cursor *in, bool is_exec, struct news *news)
{
    news->kind = is_exec ? NEWS_EXEC : NEWS_NAME;
    read_task(in, news);
    news->name = cursor_text(in);
}

static void read_switch(struct cursor *in, uint16_t flags, struct news *news)
{
    news->kind = NEWS_SWITCH;
    read_task(in, news);
    if (!(flags & PERF_RECORD_MISC_SWITCH_OUT))
        news->state = THREAD_RUNNING;
    else
        news->state =
            flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_RUNNABLE : THREAD_BLOCKED;
}

static void read_loss(struct cursor *in, struct news *news)
{
    *news = (struct news){.kind = NEWS_LOST};
    cursor_skip(in, WORD);
    news->count = cursor_u64(in);
}

bool perf_decode(struct cursor record, bool with_kernel, struct news *news)
{
    uint32_t type = cursor_u32(&record);
    uint16_t flags = cursor_u16(&record);
    cursor_skip(&record, sizeof(uint16_t));
    switch (type) {
    case PERF_RECORD_SAMPLE:
        read_sample(&record, with_kernel, news);
        break;
    case PERF_RECORD_MMAP2:
        read_mapping(&record, news);
        break;
    case PERF_RECORD_FORK:
        read_fork_or_exit(&record, NEWS_FORK, news);
        break;
    case PERF_RECORD_EXIT:
        read_fork_or_exit(&record, NEWS_EXIT, news);
        break;
    case PERF_RECORD_COMM:
        read_name(&record, flags & PERF_RECORD_MISC_COMM_EXEC, news);
        break;
    case PERF_RECORD_SWITCH:
        read_switch(&record, flags, news);
        break;
    case PERF_RECORD_LOST:
        read_loss(&record, news);
        break;
    default:
        return false;
    }
    return !record.failed;
}
