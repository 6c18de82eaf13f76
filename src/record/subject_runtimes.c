#include "record/subject_runtimes.h"

#include <string.h>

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

bool subject_has_runtime(const struct subject *subject, const struct runtime *runtime)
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

void subject_try_runtime(struct subject *subject, const struct runtime *runtime,
                         const struct mapping *mapping)
{
    if (subject_has_runtime(subject, runtime))
        return;
    struct active_runtime *active = allocate(sizeof *active);
    *active = (struct active_runtime){
        .host = {.process = &subject->process,
                 .plan = subject->setting.plan,
                 .code = code_timeline_sink(subject),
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

void subject_poll_runtimes(struct subject *subject, uint64_t now)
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

bool subject_needs_polls(const struct subject *subject)
{
    vector_each (active, &subject->runtimes) {
        if ((*active)->host.needs_polls || (*active)->host.has_more_code)
            return true;
    }
    return false;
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

void subject_close_runtimes(struct subject *subject)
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
