#include "record/thread_names.h"

#include <string.h>

#include "base/clock.h"
#include "record/subject_runtimes.h"

#define KERNEL_NAME_LENGTH 15

/* The kernel does not hear of every rename, so we ask again after so many samples of a thread. */
#define SAMPLES_BETWEEN_ASKS 64

/* Some programs rename a thread for each task. */
#define TIME_BETWEEN_ASKS (10 * MILLISECOND)

static void write_thread(const struct thread *thread, const char *name, enum tier role)
{
    struct thread_record record = {.id = thread->id,
                                   .time = thread->start_time,
                                   .process = thread->subject->id,
                                   .tid = thread->tid,
                                   .name = name,
                                   .role = role};
    journal_add(thread->subject->journal, &(struct record){RECORD_THREAD, .thread = record});
}

void thread_names_from_kernel(struct thread *thread, const char *kernel_name)
{
    char *copy = text_copy(kernel_name);
    free(thread->kernel_name);
    thread->kernel_name = copy;
    thread->ask_at_sample = 0;
    if (thread->named_itself ||
        (thread->whole_name && strncmp(thread->whole_name, copy, KERNEL_NAME_LENGTH) == 0))
        return;
    free(thread->whole_name);
    thread->whole_name = NULL;
    write_thread(thread, copy, subject_thread_role(thread->subject, copy));
}

void thread_names_ask(struct thread *thread, uint64_t time, uint64_t stack_pointer)
{
    if (thread->named_itself)
        return;
    struct thread_query query = {thread->inner_tid, time, stack_pointer};
    struct thread_identity identity;
    bool known = subject_identify_thread(thread->subject, thread->tid, &query, &identity);
    /* A name cannot be read during a collection, so the first failures are soon tried again. */
    thread->retry_wait = known ? 0 : MIN(MAX(2 * thread->retry_wait, 1), SAMPLES_BETWEEN_ASKS);
    thread->ask_at_sample = thread->samples + (known ? SAMPLES_BETWEEN_ASKS : thread->retry_wait);
    thread->inner_tid = query.tid;
    if (!known || (thread->whole_name && strcmp(thread->whole_name, identity.name) == 0))
        return;
    free(thread->whole_name);
    thread->whole_name = text_copy(identity.name);
    thread->named_at = time;
    write_thread(thread, thread->whole_name, identity.role);
}

void thread_names_refresh(struct thread *thread, uint64_t time, uint64_t stack_pointer)
{
    if (thread->samples >= thread->ask_at_sample && time >= thread->named_at + TIME_BETWEEN_ASKS)
        thread_names_ask(thread, time, stack_pointer);
}

void thread_names_from_program(struct thread *thread, const char *name)
{
    if (thread->named_itself && strcmp(thread->whole_name, name) == 0)
        return;
    free(thread->whole_name);
    thread->whole_name = text_copy(name);
    thread->named_itself = true;
    write_thread(thread, name, TIER_UNKNOWN);
}
