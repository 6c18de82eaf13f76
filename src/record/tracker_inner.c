/* Threads as their programs know them. */
#include "record/tracker.h"

/* The ids are the program's to make up. Beyond so many, all of a process's share one record. */
#define STRAY_LIMIT 65536

static bool shares_our_ids(const struct subject *subject)
{
    return subject->process.inner_pid == subject->process.pid;
}

struct thread *tracker_inner_thread(const struct tracker *tracker, const struct subject *subject,
                                    uint32_t inner_tid)
{
    uint64_t tid = shares_our_ids(subject) ? inner_tid : map_get(&subject->outer_tids, inner_tid);
    struct thread *thread = map_get_pointer(&tracker->threads, tid);
    return thread && thread->subject == subject ? thread : NULL;
}

static void refresh_strays(struct tracker *tracker)
{
    if (tracker->stray_segment != tracker->journal->segment)
        map_free(&tracker->strays);
    tracker->stray_segment = tracker->journal->segment;
}

void tracker_remember_inner_thread(struct tracker *tracker, const struct thread *thread)
{
    uint32_t inner_tid = shares_our_ids(thread->subject) ? thread->tid : thread->inner_tid;
    refresh_strays(tracker);
    if (inner_tid && tracker->strays.count < STRAY_LIMIT / 2)
        map_put(&tracker->strays, map_pair(thread->subject->id, inner_tid), thread->id);
}

uint32_t tracker_inner_thread_id(struct tracker *tracker, const struct subject *subject,
                                 uint32_t inner_tid, uint64_t time)
{
    const struct thread *thread = tracker_inner_thread(tracker, subject, inner_tid);
    if (thread)
        return thread->id;
    refresh_strays(tracker);
    uint64_t key = map_pair(subject->id, inner_tid);
    if (tracker->strays.count >= STRAY_LIMIT && !map_get(&tracker->strays, key))
        key = map_pair(subject->id, 0);
    if (!map_get(&tracker->strays, key)) {
        struct thread_record record = {.id = ++tracker->thread_count,
                                       .time = time,
                                       .process = subject->id,
                                       .tid = shares_our_ids(subject) ? (uint32_t)key : 0,
                                       .name = "[unknown thread]"};
        journal_add(tracker->journal, &(struct record){RECORD_THREAD, .thread = record});
        map_put(&tracker->strays, key, record.id);
    }
    return map_get(&tracker->strays, key);
}
