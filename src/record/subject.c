#include "record/subject.h"

#include <inttypes.h>

#include "base/clock.h"
#include "record/subject_runtimes.h"
#include "target/permissions.h"
#include "target/task_rights.h"

/* An idle VM's timers use this much in some seconds. */
#define LEAST_WORK (10 * MILLISECOND)
/* A runtime may take a second to look at all that the work has left. */
#define POLLING_AFTER_WORK (1500 * MILLISECOND)

struct subject *subject_new(const struct subject_start *start)
{
    const struct subject *earlier = start->earlier;
    bool is_exec = earlier && earlier->process.pid == start->pid;
    struct subject *subject = allocate_zeroed(1, sizeof *subject);
    if (start->setting.is_replay)
        process_init_past(&subject->process, start->pid);
    else
        process_init(&subject->process, start->pid, earlier ? &earlier->process : NULL);
    subject->process.start_time = is_exec ? earlier->process.start_time : start->time;
    subject->process.exec_time = start->time;
    subject->id = start->id;
    subject->parent_id = !earlier ? 0 : is_exec ? earlier->parent_id : earlier->id;
    subject->owns_perf_map = is_exec && earlier->owns_perf_map;
    subject->owns_jitdump = is_exec && earlier->owns_jitdump;
    subject->name = text_copy(start->name);
    if (earlier && !is_exec)
        subject->command = text_copy(earlier->command);
    else if (!start->setting.is_replay)
        subject->command = procfs_command(start->pid);
    if (!subject->command)
        subject->command = text_copy(start->name);
    subject->journal = start->journal;
    subject->setting = start->setting;
    subject->files = jit_files_new(&subject->process);

    struct process_record record = {.id = subject->id,
                                    .time = start->time,
                                    .pid = start->pid,
                                    .parent = subject->parent_id,
                                    .name = subject->name,
                                    .command = subject->command};
    journal_add(subject->journal, &(struct record){RECORD_PROCESS, .process = record});
    return subject;
}

void subject_inherit(struct subject *child, struct subject *parent, uint64_t time)
{
    subject_poll(parent, time);
    code_timeline_advance(parent, time);
    process_inherit(&child->process, &parent->process);
    label_names_inherit(&child->labels, &parent->labels);
    range_map_each (range, &child->process.mappings) {
        const struct mapping *mapping = range->value;
        guests_see_mapping(&child->guests, mapping);
        if (mapping->image->runtime && subject_has_runtime(parent, mapping->image->runtime))
            subject_try_runtime(child, mapping->image->runtime, mapping);
    }
}

void subject_add_mapping(struct subject *subject, struct mapping mapping)
{
    struct process *process = &subject->process;
    /* JITs change the protection of their code, which is told as a mapping; a library replaces it.
     */
    const struct mapping *old = process_locate(process, mapping.start).mapping;
    if (mapping.image->binary && !(old && old->image == mapping.image && old->bias == mapping.bias))
        code_timeline_cover(subject, mapping.start, mapping.end);
    const struct mapping *added = process_map(process, mapping);
    guests_see_mapping(&subject->guests, added);
    for (const struct runtime *const *runtime = runtimes; *runtime && added->image->binary;
         runtime++)
        subject_try_runtime(subject, *runtime, added);
}

void subject_map(struct subject *subject, struct images *images, const struct raw_mapping *raw)
{
    if (raw->start + raw->size <= raw->start)
        return;
    struct mapping mapping = images_resolve(images, &subject->process, raw);
    subject_add_mapping(subject, mapping);
    jit_files_saw_mapping(subject->files, raw->path);
    /* It may be a jitdump or a JIT's memory, which this round's poll did not know of. */
    if (!mapping.image->binary && (raw->inode || jit_files_await_mapping(subject->files)))
        subject->polled_at = 0;
}

struct mapping_reader {
    struct subject *subject;
    struct images *images;
};

static void take_mapping(void *context, const struct raw_mapping *raw)
{
    const struct mapping_reader *reader = context;
    subject_map(reader->subject, reader->images, raw);
}

bool subject_read_mappings(struct subject *subject, struct images *images)
{
    return procfs_mappings(subject->process.pid, take_mapping,
                           &(struct mapping_reader){subject, images});
}

void subject_drain_channels(struct subject *subject)
{
    struct code_sink sink = code_timeline_sink(subject);
    vector_each (channel, &subject->channels)
        channel_drain(*channel, &sink);
}

uint64_t subject_code_drops(const struct subject *subject)
{
    uint64_t dropped = 0;
    vector_each (channel, &subject->channels)
        dropped += channel_dropped(*channel);
    return dropped;
}

void subject_poll(struct subject *subject, uint64_t round)
{
    if (subject->polled_at >= round || subject->setting.is_replay)
        return;
    subject->polled_at = clock_now();
    struct code_sink sink = code_timeline_sink(subject);
    subject_drain_channels(subject);
    jit_files_poll(subject->files, subject->polled_at, &sink);
    subject_poll_runtimes(subject, subject->polled_at);
}

uint64_t subject_cpu_time(const struct subject *subject)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(subject->process.pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}

static bool has_worked_lately(struct subject *subject, uint64_t now)
{
    uint64_t cpu = subject_cpu_time(subject);
    if (!cpu)
        return true;
    if (!subject->worked_at || cpu - subject->cpu_seen >= LEAST_WORK) {
        subject->cpu_seen = cpu;
        subject->worked_at = now;
    }
    return now - subject->worked_at < POLLING_AFTER_WORK;
}

void subject_end_round(struct subject *subject, uint64_t round)
{
    if (subject->polled_at >= round)
        return;
    bool is_due = subject_needs_polls(subject);
    vector_each (active, &subject->runtimes) {
        if (!is_due && (*active)->host.needs_polls_at_work)
            is_due = has_worked_lately(subject, round);
    }
    if (is_due)
        subject_poll(subject, round);
}

bool subject_is_quiet(const struct subject *subject)
{
    return !subject->runtimes.count && !subject->channels.count && !subject->guests.all.count &&
           !subject->activities.waiting.count &&
           subject->resident_time > subject->locations.last_sample_time;
}

pid_t subject_inner_tid(const struct subject *subject, pid_t tid)
{
    const struct process *process = &subject->process;
    struct task_rights status;
    if (task_rights_read(tid, &status) && status.pid == process->pid)
        return status.inner_id;
    return process->inner_pid == process->pid ? tid : 0;
}

const char *subject_thread_tags(const struct subject *subject, pid_t tid, pid_t *inner,
                                uint64_t start_time)
{
    if (!subject->tags.by_tid.count)
        return NULL;
    if (!*inner)
        *inner = subject_inner_tid(subject, tid);
    return thread_tags_find(&subject->tags, *inner, start_time);
}

static void note_troubles(struct subject *subject)
{
    const struct error *trouble;
    for (size_t i = 0; (trouble = jit_files_trouble(subject->files, i)); i++)
        journal_note(subject->journal, trouble->cause, trouble->fix);
    uint64_t dropped = subject_code_drops(subject);
    if (dropped) {
        AUTO_FREE char *cause =
            text_format("%s (pid %d) dropped %" PRIu64 " messages about its code, as the recorder "
                        "fell behind; code from before then may have lost its name",
                        subject->name, subject->process.pid, dropped);
        journal_note(subject->journal, cause, "Leave the recorder more processor time.");
    }
    if (subject->process.memory.denied) {
        AUTO_FREE char *cause =
            text_format("the memory of %s could not be read, which deep stacks and JIT code need",
                        subject->name);
        journal_note(subject->journal, cause, permissions_memory_fix());
    }
}

void subject_finish(struct subject *subject)
{
    uint64_t now = clock_now();
    struct code_sink sink = code_timeline_sink(subject);
    subject_drain_channels(subject);
    jit_files_finish(subject->files, now, &sink);
    subject_poll_runtimes(subject, now);
    uint64_t end = subject->end_time ? subject->end_time : now;
    code_timeline_advance(subject, end);
    subject_close_runtimes(subject);
    /* A runtime may learn of its last code as it closes. */
    code_timeline_advance(subject, end);
    note_troubles(subject);
}

void subject_free(struct subject *subject)
{
    subject_close_runtimes(subject);
    vector_each (channel, &subject->channels)
        channel_close(*channel);
    vector_free(&subject->runtimes);
    vector_free(&subject->closed_runtimes);
    vector_free(&subject->channels);
    jit_files_free(subject->files);
    code_timeline_free(&subject->timeline);
    code_locations_free(&subject->locations);
    label_names_free(&subject->labels);
    thread_tags_free(&subject->tags);
    activity_paths_free(&subject->paths);
    activity_queue_free(&subject->activities);
    process_free(&subject->process);
    map_free(&subject->thread_starts);
    map_free(&subject->outer_tids);
    guests_free(&subject->guests);
    free(subject->name);
    free(subject->command);
    free(subject);
}
