#include "record/tracker.h"

#include "base/clock.h"
#include "record/thread_names.h"
#include "target/task_rights.h"

struct exit_notice {
    pid_t tid;
    uint32_t id;
    bool overdue;
};

void tracker_init(struct tracker *tracker, struct journal *journal,
                  const struct subject_setting *setting)
{
    *tracker = (struct tracker){.journal = journal, .setting = *setting};
}

void tracker_attend(struct tracker *tracker, struct subject *subject)
{
    map_put_pointer(&tracker->attended, subject->process.pid, subject);
}

static void take_name(struct tracker *tracker, const struct news *news)
{
    struct thread *thread = tracker_thread(tracker, news);
    thread_names_from_kernel(thread, news->name);
    thread_names_refresh(thread, news->time, 0);
}

static void forget_thread(struct tracker *tracker, struct thread *thread)
{
    map_remove(&thread->subject->thread_starts, thread->tid);
    if (map_get(&thread->subject->outer_tids, thread->inner_tid) == (uint64_t)thread->tid)
        map_remove(&thread->subject->outer_tids, thread->inner_tid);
    map_remove(&tracker->threads, thread->tid);
    vector_free(&thread->last_stack.nodes);
    unwind_history_free(&thread->history);
    free(thread->kernel_name);
    free(thread->whole_name);
    free(thread->tags);
    free(thread);
}

static void forget_subject(struct tracker *tracker, struct subject *subject)
{
    VECTOR(struct thread *) threads = {0};
    map_each (entry, &subject->thread_starts)
        vector_push(&threads, map_get_pointer(&tracker->threads, entry->key));
    vector_each (thread, &threads)
        forget_thread(tracker, *thread);
    vector_free(&threads);
    map_remove(&tracker->subjects, subject->process.pid);
    map_remove(&tracker->attended, subject->process.pid);
}

/* Leaves the subject to be freed. */
static void end_subject(struct tracker *tracker, struct subject *subject, uint64_t time)
{
    subject->end_time = time;
    subject_finish(subject);
    activity_queue_write(tracker, subject, UINT64_MAX);
    journal_add(tracker->journal,
                &(struct record){RECORD_PROCESS_END, .life_end = {subject->id, time}});
    forget_subject(tracker, subject);
}

static void bury(struct subject *subject)
{
    if (subject->owns_perf_map)
        jit_files_remove_map(subject->files);
    if (subject->owns_jitdump)
        jit_files_remove_dump(subject->files);
    subject_free(subject);
}

static void drop_thread(struct tracker *tracker, struct thread *thread)
{
    struct subject *subject = thread->subject;
    if (subject->runtimes.count)
        tracker_remember_inner_thread(tracker, thread);
    forget_thread(tracker, thread);
    if (subject->thread_starts.count == 0) {
        end_subject(tracker, subject, subject->end_time ? subject->end_time : clock_now());
        bury(subject);
    }
}

static struct thread *add_thread(struct tracker *tracker, struct subject *subject, pid_t tid,
                                 const char *name, uint64_t time)
{
    struct thread *thread = allocate(sizeof *thread);
    *thread = (struct thread){
        .subject = subject, .id = ++tracker->thread_count, .tid = tid, .start_time = time};
    thread_names_from_kernel(thread, name);
    /* The id's earlier holder has ended, whether or not we heard. */
    struct thread *earlier = map_get_pointer(&tracker->threads, tid);
    if (earlier && earlier->subject == subject)
        forget_thread(tracker, earlier);
    else if (earlier)
        drop_thread(tracker, earlier);
    map_put_pointer(&tracker->threads, tid, thread);
    map_put(&subject->thread_starts, tid, MAX(time, 1));
    /* A brief thread will be gone by the time that its events are read. */
    const struct process *process = &subject->process;
    if (process->inner_pid != process->pid) {
        thread->inner_tid =
            tid == process->pid ? process->inner_pid : subject_inner_tid(subject, tid);
        if (thread->inner_tid && tid)
            map_put(&subject->outer_tids, thread->inner_tid, tid);
    }
    return thread;
}

static struct subject *add_subject(struct tracker *tracker, pid_t pid, const char *name,
                                   uint64_t time, const struct subject *earlier)
{
    struct subject_start start = {
        pid, ++tracker->subject_count, time, name, earlier, tracker->journal, tracker->setting};
    struct subject *subject = subject_new(&start);
    map_put_pointer(&tracker->subjects, pid, subject);
    tracker_attend(tracker, subject);
    return subject;
}

static struct subject *adopt(struct tracker *tracker, pid_t pid, bool *has_mappings)
{
    struct task_stat stat = {.name = "[unknown]", .start_time = clock_now()};
    procfs_stat(pid, 0, &stat);
    struct subject *subject = add_subject(tracker, pid, stat.name, stat.start_time, NULL);
    *has_mappings = subject_read_mappings(subject, &tracker->images);
    struct id_vector threads = {0};
    procfs_threads(pid, &threads);
    vector_each (tid, &threads.ids) {
        if (procfs_stat(pid, *tid, &stat) && !stat.ended)
            add_thread(tracker, subject, *tid, stat.name, stat.start_time);
    }
    vector_free(&threads.ids);
    return subject;
}

struct subject *tracker_adopt(struct tracker *tracker, pid_t pid)
{
    bool has_mappings;
    struct subject *subject = adopt(tracker, pid, &has_mappings);
    return has_mappings ? subject : NULL;
}

void tracker_place_channels(struct tracker *tracker, uint64_t time)
{
    size_t kept = 0;
    vector_each (channel, &tracker->arrivals) {
        struct subject *subject = map_get_pointer(&tracker->subjects, channel_pid(*channel));
        if (channel_start_time(*channel) > time) {
            tracker->arrivals.items[kept++] = *channel;
        } else if (subject) {
            vector_push(&subject->channels, *channel);
            tracker_attend(tracker, subject);
            subject_drain_channels(subject);
        } else {
            channel_close(*channel);
        }
    }
    tracker->arrivals.count = kept;
}

static struct thread *find_thread(struct tracker *tracker, const struct news *news)
{
    tracker_place_channels(tracker, news->time);
    struct thread *thread = map_get_pointer(&tracker->threads, news->tid);
    if (thread && thread->subject->process.pid == news->pid)
        return thread;
    bool has_mappings;
    struct subject *subject = map_get_pointer(&tracker->subjects, news->pid);
    if (!subject)
        subject = adopt(tracker, news->pid, &has_mappings);
    if (map_get(&subject->thread_starts, news->tid))
        return map_get_pointer(&tracker->threads, news->tid);
    struct task_stat stat;
    bool lives = procfs_stat(news->pid, news->tid, &stat);
    thread = add_thread(tracker, subject, news->tid, lives ? stat.name : subject->name, news->time);
    if (!lives)
        vector_push(&tracker->exits, (struct exit_notice){thread->tid, thread->id, false});
    return thread;
}

struct thread *tracker_thread(struct tracker *tracker, const struct news *news)
{
    struct thread *thread = find_thread(tracker, news);
    tracker_attend(tracker, thread->subject);
    if (news->kind == NEWS_SAMPLE) {
        thread_names_refresh(thread, news->time, news->sample.registers.value[X86_SP]);
        thread->samples++;
    }
    return thread;
}

static void take_fork(struct tracker *tracker, const struct news *news)
{
    const struct thread *creator = map_get_pointer(&tracker->threads, news->parent.tid);
    struct subject *subject = map_get_pointer(&tracker->subjects, news->pid);
    if (news->pid != news->tid) {
        if (subject && map_get(&subject->thread_starts, news->tid) < news->time) {
            const char *name = creator ? creator->kernel_name : subject->name;
            struct thread *thread = add_thread(tracker, subject, news->tid, name, news->time);
            subject_poll(subject, news->time);
            thread_names_ask(thread, news->time, 0);
        }
        return;
    }
    if (subject) {
        end_subject(tracker, subject, news->time);
        bury(subject);
    }
    struct subject *parent = map_get_pointer(&tracker->subjects, news->parent.pid);
    if (!parent)
        return;
    subject = add_subject(tracker, news->pid, parent->name, news->time, parent);
    subject_inherit(subject, parent, news->time);
    add_thread(tracker, subject, news->tid, subject->name, news->time);
}

static void take_exec(struct tracker *tracker, const struct news *news)
{
    struct subject *earlier = map_get_pointer(&tracker->subjects, news->pid);
    if (earlier) {
        bool denied = earlier->process.memory.denied;
        earlier->process.memory = memory_none();
        earlier->process.memory.denied = denied;
        end_subject(tracker, earlier, news->time);
    }
    struct subject *subject = add_subject(tracker, news->pid, news->name, news->time, earlier);
    add_thread(tracker, subject, news->tid, news->name, news->time);
    if (earlier)
        subject_free(earlier);
}

/* At such an exec the kernel takes our events away, and tells of an exit before any mapping. */
static void note_if_hidden(struct tracker *tracker, const struct subject *subject)
{
    struct task_rights task;
    if (subject->process.mappings.count || !task_rights_read(subject->process.pid, &task) ||
        task.ended)
        return;
    AUTO_FREE char *cause = text_format(
        "%s is not sampled, nor are its children: it runs with other rights, or may not be read",
        subject->name);
    journal_note(tracker->journal, cause, "Attach to it as root once it runs.");
}

static void take_exit(struct tracker *tracker, const struct news *news)
{
    struct thread *thread = map_get_pointer(&tracker->threads, news->tid);
    if (!thread)
        return;
    note_if_hidden(tracker, thread->subject);
    thread->subject->end_time = news->time;
    journal_add(tracker->journal,
                &(struct record){RECORD_THREAD_END, .life_end = {thread->id, news->time}});
    vector_push(&tracker->exits, (struct exit_notice){thread->tid, thread->id, false});
}

/* News was lost, so /proc has to say what is mapped now and who has ended. */
static void look_again(struct tracker *tracker)
{
    journal_note(tracker->journal,
                 "news of mappings and processes was lost, so some code may be unnamed or misnamed",
                 "Leave the recorder more processor time, or raise ulimit -l.");
    map_each (entry, &tracker->subjects) {
        subject_read_mappings(entry->pointer, &tracker->images);
        tracker_attend(tracker, entry->pointer);
    }
    map_each (entry, &tracker->threads) {
        const struct thread *thread = entry->pointer;
        struct task_stat stat;
        if (!procfs_stat(thread->subject->process.pid, thread->tid, &stat))
            vector_push(&tracker->exits, (struct exit_notice){thread->tid, thread->id, false});
    }
}

void tracker_take(struct tracker *tracker, const struct news *news)
{
    tracker_place_channels(tracker, news->time);
    switch (news->kind) {
    case NEWS_MAPPING: {
        struct subject *subject = tracker_thread(tracker, news)->subject;
        code_timeline_advance(subject, news->time);
        subject_map(subject, &tracker->images, &news->mapping);
        break;
    }
    case NEWS_FORK:
        take_fork(tracker, news);
        break;
    case NEWS_EXEC:
        take_exec(tracker, news);
        break;
    case NEWS_NAME:
        take_name(tracker, news);
        break;
    case NEWS_EXIT:
        take_exit(tracker, news);
        break;
    case NEWS_GAP:
        look_again(tracker);
        break;
    default:
        break;
    }
}

void tracker_add_channel(struct tracker *tracker, struct channel *channel)
{
    vector_push(&tracker->arrivals, channel);
}

/* Each fork starts a round, so rounds that visited every process would cost the square of them. */
static void dismiss_quiet_subjects(struct tracker *tracker)
{
    VECTOR(uint64_t) quiet = {0};
    map_each (entry, &tracker->attended) {
        if (subject_is_quiet(entry->pointer))
            vector_push(&quiet, entry->key);
    }
    vector_each (pid, &quiet)
        map_remove(&tracker->attended, *pid);
    vector_free(&quiet);
}

void tracker_end_round(struct tracker *tracker, uint64_t time)
{
    tracker_place_channels(tracker, time);
    dismiss_quiet_subjects(tracker);
    map_each (entry, &tracker->attended) {
        subject_end_round(entry->pointer, time);
        activity_queue_write(tracker, entry->pointer, time);
    }
    size_t kept = 0;
    vector_each (notice, &tracker->exits) {
        struct thread *thread = map_get_pointer(&tracker->threads, notice->tid);
        if (!notice->overdue)
            tracker->exits.items[kept++] = (struct exit_notice){notice->tid, notice->id, true};
        else if (thread && thread->id == notice->id)
            drop_thread(tracker, thread);
    }
    tracker->exits.count = kept;
    map_each (entry, &tracker->attended) {
        struct subject *subject = entry->pointer;
        if (subject->channels.count) {
            subject_drain_channels(subject);
            code_timeline_advance(subject, time);
        }
    }
}

void tracker_finish(struct tracker *tracker)
{
    map_each (entry, &tracker->subjects) {
        struct subject *subject = entry->pointer;
        subject->end_time = 0;
        subject_finish(subject);
        activity_queue_write(tracker, subject, UINT64_MAX);
    }
    map_each (entry, &tracker->threads) {
        struct thread *thread = entry->pointer;
        if (thread->samples)
            thread_names_ask(thread, clock_now(), 0);
    }
}

void tracker_free(struct tracker *tracker)
{
    VECTOR(struct subject *) subjects = {0};
    map_each (entry, &tracker->subjects)
        vector_push(&subjects, entry->pointer);
    vector_each (subject, &subjects) {
        forget_subject(tracker, *subject);
        bury(*subject);
    }
    vector_free(&subjects);
    vector_each (channel, &tracker->arrivals)
        channel_close(*channel);
    vector_free(&tracker->arrivals);
    vector_free(&tracker->exits);
    map_free(&tracker->subjects);
    map_free(&tracker->attended);
    map_free(&tracker->threads);
    map_free(&tracker->strays);
    images_free(&tracker->images);
}
