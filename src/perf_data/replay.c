#include "perf_data/replay.h"

#include <inttypes.h>

#include "perf_data/sources.h"
#include "trace/schema.h"

/* perf's own PERF_RECORD_MISC_LOST_SAMPLES_BPF: the user's --filter left these samples out. */
#define DROPPED_BY_FILTER (1U << 15)

static const struct problem problem_lost = {
    PROBLEM_LOST,
    "perf's ring filled up before it could be emptied",
    "Give perf record a larger ring (-m) or a lower rate (-F).",
};

static const struct problem problem_dropped = {
    PROBLEM_LOST,
    "the kernel dropped samples that the processor had taken",
    "Sample fewer precise events at once.",
};

/* A sink takes records as they are read from a file, where no text is NULL. */
static void pass_on(void *builder, const struct record *written)
{
    struct record record = *written;
    for (const struct field *field = schema_find(record.type)->fields; field->name; field++) {
        const char **text = (const char **)((char *)&record + field->offset);
        if (field->kind == FIELD_TEXT && !*text)
            *text = "";
    }
    builder_add(builder, &record);
}

void replay_init(struct replay *replay, struct perf_header *header, struct builder *builder)
{
    *replay = (struct replay){.header = header, .builder = builder};
    journal_init(&replay->journal);
    replay->journal.with_code = true;
    replay->journal.catalog.divert = pass_on;
    replay->journal.catalog.divert_context = builder;
    replay->tasks = (struct past_tasks){.header = header, .journal = &replay->journal};
    past_stacks_init(&replay->stacks, header, &replay->journal);
}

void replay_warn(struct replay *replay, const char *cause, const char *fix)
{
    warn_user("warning: %s.", cause);
    journal_note(&replay->journal, cause, fix);
}

/* Not before the first sample, since a pipe tells of its machine and its events bit by bit. */
static void start(struct replay *replay, uint64_t time)
{
    const struct perf_header *header = replay->header;
    AUTO_FREE char *system = header->release && header->machine
                                 ? text_format("Linux %s %s", header->release, header->machine)
                                 : NULL;
    struct run_record run = {.time = time,
                             .wall_time = header->wall_offset ? header->wall_offset + time : 0,
                             .command = header->command,
                             .sampler = "perf.data",
                             .system = system,
                             .cpus = header->cpus};
    journal_add(&replay->journal, &(struct record){RECORD_RUN, .run = run});
    vector_each (source, &header->sources) {
        if (perf_source_takes_samples(source))
            perf_source_write(header, source, &replay->journal);
    }
    replay->has_started = true;
}

static void take_sample(struct replay *replay, struct cursor record, uint64_t time)
{
    struct perf_source *source = perf_record_source(replay->header, record);
    struct perf_sample sample;
    if (!source || !perf_sample_read(&source->attributes, record, &sample)) {
        replay->unreadable++;
        return;
    }
    time = time ? time : perf_record_time(&source->attributes, record);
    if (!replay->has_started)
        start(replay, time);
    if (!source->id)
        perf_source_write(replay->header, source, &replay->journal);
    struct past_thread *thread = past_tasks_thread(&replay->tasks, sample.pid, sample.tid, time);
    past_tasks_advance(&replay->tasks, thread->process, time);
    struct record written = {RECORD_SAMPLE, .sample = {.time = time,
                                                       .thread = thread->id,
                                                       .event = source->id,
                                                       .period = sample.period,
                                                       .call = "",
                                                       .tags = ""}};
    past_stacks_write(&replay->stacks, thread, &source->attributes, &sample, &written.sample);
    builder_add(replay->builder, &written);
    replay->end_time = MAX(replay->end_time, time);
}

static void take_mapping(struct replay *replay, struct cursor record, uint64_t time)
{
    struct perf_mapping mapping;
    if (!perf_mapping_read(record, &mapping))
        return;
    if (mapping.is_kernel)
        past_kernel_map(&replay->stacks.kernel, &mapping);
    else
        past_tasks_map(&replay->tasks, &mapping, time);
}

static void take_name(struct replay *replay, struct cursor *in, uint16_t flags, uint64_t time)
{
    struct task_id task;
    task.pid = (pid_t)cursor_u32(in);
    task.tid = (pid_t)cursor_u32(in);
    const char *name = cursor_text(in);
    if (in->failed)
        return;
    if (flags & PERF_RECORD_MISC_COMM_EXEC)
        past_tasks_exec(&replay->tasks, task, name, time);
    else
        past_tasks_name(&replay->tasks, task, name, time);
}

static void take_fork_or_exit(struct replay *replay, struct cursor *in,
                              struct perf_event_header header, uint64_t time)
{
    struct task_id task;
    struct task_id parent;
    task.pid = (pid_t)cursor_u32(in);
    parent.pid = (pid_t)cursor_u32(in);
    task.tid = (pid_t)cursor_u32(in);
    parent.tid = (pid_t)cursor_u32(in);
    if (in->failed)
        return;
    if (header.type == PERF_RECORD_EXIT)
        past_tasks_exit(&replay->tasks, task, time);
    /* perf makes one up for each task that runs already, and then lists its mappings. */
    else if (!(header.misc & PERF_RECORD_MISC_FORK_EXEC) &&
             (time || !replay->header->sources.count ||
              !replay->header->sources.items[0].attributes.sample_id_all))
        past_tasks_fork(&replay->tasks, task, parent, time);
}

static void count_loss(struct replay *replay, const struct problem *problem, uint64_t count,
                       uint64_t time)
{
    struct lost_record lost = {time ? time : replay->end_time,
                               journal_problem(&replay->journal, problem), count};
    journal_add(&replay->journal, &(struct record){RECORD_LOST, .lost = lost});
}

static void take_full_ring(struct replay *replay, struct cursor *in, uint64_t time)
{
    cursor_skip(in, sizeof(uint64_t));
    uint64_t count = cursor_u64(in);
    count_loss(replay, &problem_lost, count, time);
    replay->lost += count;
}

/* At its end, perf adds one without a time for what each ring lost, which mostly was told before.
 */
static void take_dropped_samples(struct replay *replay, struct cursor *in, uint64_t time)
{
    uint64_t count = cursor_u64(in);
    uint64_t repeated = time ? 0 : MIN(count, replay->lost);
    replay->lost -= repeated;
    if (count > repeated)
        count_loss(replay, time ? &problem_dropped : &problem_lost, count - repeated, time);
}

void replay_take(void *context, struct cursor record, uint64_t time)
{
    struct replay *replay = context;
    struct cursor in = record;
    struct perf_event_header header = {0};
    cursor_copy(&in, &header, sizeof header);
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        take_sample(replay, record, time);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        take_mapping(replay, record, time);
        break;
    case PERF_RECORD_COMM:
        take_name(replay, &in, header.misc, time);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        take_fork_or_exit(replay, &in, header, time);
        break;
    case PERF_RECORD_LOST:
        take_full_ring(replay, &in, time);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        if (!(header.misc & DROPPED_BY_FILTER))
            take_dropped_samples(replay, &in, time);
        break;
    case PERF_RECORD_THROTTLE:
        journal_note(&replay->journal, "the kernel throttled sampling, so some time has no samples",
                     "Lower perf's rate (-F), or raise kernel.perf_event_max_sample_rate.");
        break;
    default:
        break;
    }
    replay->unreadable += in.failed;
}

void replay_finish(struct replay *replay)
{
    if (!replay->has_started)
        start(replay, 0);
    if (replay->unreadable) {
        AUTO_FREE char *cause =
            text_format("skipped %" PRIu64 " record%s cut short or of no known event",
                        replay->unreadable, replay->unreadable == 1 ? " that is" : "s that are");
        replay_warn(replay, cause, "Copy the file again.");
    }
    journal_add(&replay->journal, &(struct record){RECORD_END, .end = {replay->end_time}});
}

void replay_free(struct replay *replay)
{
    past_stacks_free(&replay->stacks);
    past_tasks_free(&replay->tasks);
    journal_free(&replay->journal);
}
