#include "record/subject.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "target/permissions.h"
#include "target/task_rights.h"

/* An idle VM's timers use this much in some seconds. */
#define LEAST_WORK (10 * MILLISECOND)
/* A runtime may take a second to look at all that the work has left. */
#define POLLING_AFTER_WORK (1500 * MILLISECOND)

static void take_code_event(void *context, const struct code_event *event)
{
    code_timeline_add(context, event);
}

static struct code_sink sink_of(struct subject *subject)
{
    return (struct code_sink){take_code_event, subject};
}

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

static void take_note(struct runtime_host *host, const char *cause, const char *fix)
{
    journal_note(((struct active_runtime *)host)->subject->journal, cause, fix);
}

static void take_activity(struct runtime_host *host, const struct runtime_activity *activity)
{
    activity_queue_add(&((struct active_runtime *)host)->subject->activities, activity);
}

static void take_coverage(struct runtime_host *host, enum activity_kind kind, uint32_t flags,
                          const char *method)
{
    struct subject *subject = ((struct active_runtime *)host)->subject;
    journal_add(subject->journal,
                &(struct record){RECORD_COVERAGE, .coverage = {subject->id, kind, flags, method}});
}

static void take_counter(struct runtime_host *host, const struct counter_record *counter)
{
    struct subject *subject = ((struct active_runtime *)host)->subject;
    struct record record = {RECORD_COUNTER, .counter = *counter};
    record.counter.process = subject->id;
    if (!pauses_contain(&subject->journal->pauses, counter->time))
        journal_add(subject->journal, &record);
}

static void write_runtime(struct active_runtime *active)
{
    struct runtime_record record = {active->subject->id, active->runtime->name,
                                    active->host.version};
    journal_add(active->subject->journal, &(struct record){RECORD_RUNTIME, .runtime = record});
    memcpy(active->version_written, active->host.version, sizeof active->version_written);
}

static bool is_active(const struct subject *subject, const struct runtime *runtime)
{
    vector_each (active, &subject->runtimes) {
        if ((*active)->runtime == runtime)
            return true;
    }
    vector_each (closed, &subject->closed_runtimes) {
        if (*closed == runtime)
            return true;
    }
    return false;
}

static void try_runtime(struct subject *subject, const struct runtime *runtime,
                        const struct mapping *mapping)
{
    if (is_active(subject, runtime))
        return;
    struct active_runtime *active = allocate(sizeof *active);
    *active = (struct active_runtime){
        .host = {.process = &subject->process,
                 .plan = subject->setting.plan,
                 .code = sink_of(subject),
                 .note = take_note,
                 .tracing = &subject->setting.tracing,
                 .tell = take_activity,
                 .cover = take_coverage,
                 .count = take_counter,
                 .channel_names = subject->setting.channel_names,
                 .has_captures = subject->setting.captures,
                 .is_replay = subject->setting.is_replay},
        .runtime = runtime,
        .subject = subject,
    };
    if (!runtime->recognise(&active->host, mapping, &active->state)) {
        free(active);
        return;
    }
    mapping->image->runtime = runtime;
    vector_push(&subject->runtimes, active);
    if (runtime->capture && subject->setting.captures)
        capture_table_add(subject->setting.captures, subject->process.pid,
                          (struct capture_reader){runtime, runtime->capture, active->state});
    write_runtime(active);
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
        if (mapping->image->runtime && is_active(parent, mapping->image->runtime))
            try_runtime(child, mapping->image->runtime, mapping);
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
        try_runtime(subject, *runtime, added);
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
    struct code_sink sink = sink_of(subject);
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

static void poll_runtimes(struct subject *subject, uint64_t now)
{
    vector_each (entry, &subject->runtimes) {
        struct active_runtime *active = *entry;
        if (active->runtime->poll)
            active->runtime->poll(active->state, now);
        if (strcmp(active->version_written, active->host.version) != 0)
            write_runtime(active);
        subject->owns_perf_map |= active->host.caused_perf_map;
        subject->owns_jitdump |= active->host.caused_jitdump;
    }
}

void subject_poll(struct subject *subject, uint64_t round)
{
    if (subject->polled_at >= round || subject->setting.is_replay)
        return;
    subject->polled_at = clock_now();
    struct code_sink sink = sink_of(subject);
    subject_drain_channels(subject);
    jit_files_poll(subject->files, subject->polled_at, &sink);
    poll_runtimes(subject, subject->polled_at);
}

static bool has_worked_lately(struct subject *subject, uint64_t now)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(subject->process.pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return true;
    uint64_t cpu = (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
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
    vector_each (active, &subject->runtimes) {
        const struct runtime_host *host = &(*active)->host;
        if (host->needs_polls || host->has_more_code ||
            (host->needs_polls_at_work && has_worked_lately(subject, round))) {
            subject_poll(subject, round);
            return;
        }
    }
}

bool subject_is_quiet(const struct subject *subject)
{
    return !subject->runtimes.count && !subject->channels.count && !subject->guests.all.count &&
           !subject->activities.waiting.count &&
           subject->resident_time > subject->locations.last_sample_time;
}

bool subject_grant(struct subject *subject, enum wish wish)
{
    bool is_granted = false;
    vector_each (entry, &subject->runtimes) {
        const struct active_runtime *active = *entry;
        is_granted |= active->runtime->grant && active->runtime->grant(active->state, wish);
    }
    return is_granted;
}

bool subject_begin_walk(struct subject *subject, const struct capture *capture, uint64_t time)
{
    bool is_captured = false;
    vector_each (entry, &subject->runtimes) {
        const struct runtime *runtime = (*entry)->runtime;
        if (runtime->begin_walk)
            runtime->begin_walk((*entry)->state, capture->owner == runtime ? capture : NULL, time);
        is_captured |= runtime->capture && subject->setting.captures;
    }
    return is_captured;
}

enum step subject_step(struct subject *subject, struct walk *walk, const struct place *place)
{
    vector_each (entry, &subject->runtimes) {
        const struct active_runtime *active = *entry;
        enum step step = active->runtime->step ? active->runtime->step(active->state, walk, place)
                                               : STEP_DECLINED;
        if (step != STEP_DECLINED)
            return step;
    }
    return STEP_DECLINED;
}

enum tier subject_thread_role(const struct subject *subject, const char *thread_name)
{
    vector_each (entry, &subject->runtimes) {
        const struct runtime *runtime = (*entry)->runtime;
        enum tier role = runtime->classify_thread ? runtime->classify_thread(thread_name) : 0;
        if (role != TIER_UNKNOWN)
            return role;
    }
    return TIER_UNKNOWN;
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

bool subject_identify_thread(struct subject *subject, pid_t tid, struct thread_query *query,
                             struct thread_identity *identity)
{
    vector_each (entry, &subject->runtimes) {
        const struct active_runtime *active = *entry;
        if (!active->runtime->identify_thread)
            continue;
        if (!query->tid)
            query->tid = subject_inner_tid(subject, tid);
        if (query->tid && active->runtime->identify_thread(active->state, query, identity))
            return true;
    }
    return false;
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

static void close_runtimes(struct subject *subject)
{
    vector_each (entry, &subject->runtimes) {
        if ((*entry)->runtime->capture && subject->setting.captures)
            capture_table_remove(subject->setting.captures, subject->process.pid, (*entry)->state);
        if ((*entry)->runtime->close)
            (*entry)->runtime->close((*entry)->state);
        vector_push(&subject->closed_runtimes, (*entry)->runtime);
        free(*entry);
    }
    subject->runtimes.count = 0;
}

void subject_finish(struct subject *subject)
{
    uint64_t now = clock_now();
    struct code_sink sink = sink_of(subject);
    subject_drain_channels(subject);
    jit_files_finish(subject->files, now, &sink);
    poll_runtimes(subject, now);
    uint64_t end = subject->end_time ? subject->end_time : now;
    code_timeline_advance(subject, end);
    close_runtimes(subject);
    /* A runtime may learn of its last code as it closes. */
    code_timeline_advance(subject, end);
    note_troubles(subject);
}

void subject_free(struct subject *subject)
{
    close_runtimes(subject);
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
