#include "perf_data/tasks.h"

#include "record/subject.h"
#include "record/subject_runtimes.h"

#define IDLE_NAME "swapper"
#define UNKNOWN_TASK "[unknown]"

static void free_thread(struct past_thread *thread)
{
    vector_free(&thread->last_stack.nodes);
    buffer_free(&thread->last_chain.words);
    unwind_history_free(&thread->history);
    free(thread->name);
    free(thread);
}

static void free_process(struct past_process *process)
{
    map_each (entry, &process->threads)
        free_thread(entry->pointer);
    map_free(&process->threads);
    jit_names_free(&process->jit);
    subject_free(process->subject);
    free(process);
}

static struct past_process *find_process(const struct past_tasks *tasks, pid_t pid)
{
    return map_get_pointer(&tasks->processes, (uint32_t)pid);
}

static struct past_thread *find_thread(const struct past_tasks *tasks, struct task_id task)
{
    const struct past_process *process = find_process(tasks, task.pid);
    return process ? map_get_pointer(&process->threads, (uint32_t)task.tid) : NULL;
}

static void write_end(struct past_tasks *tasks, enum record_type type, uint32_t id, uint64_t time)
{
    journal_add(tasks->journal, &(struct record){type, .life_end = {id, time}});
}

/* Takes the place of whatever had the pid, which may be `earlier`. */
static struct past_process *add_process(struct past_tasks *tasks, pid_t pid, const char *name,
                                        uint64_t time, const struct past_process *earlier)
{
    struct past_process *old = find_process(tasks, pid);
    if (old && old->live_threads)
        write_end(tasks, RECORD_PROCESS_END, old->subject->id, time);
    struct subject_start start = {.pid = pid,
                                  .id = ++tasks->process_count,
                                  .time = time,
                                  .name = name,
                                  .earlier = earlier ? earlier->subject : NULL,
                                  .journal = tasks->journal,
                                  .setting.is_replay = true};
    struct past_process *process = allocate_zeroed(1, sizeof *process);
    process->subject = subject_new(&start);
    if (old)
        free_process(old);
    map_put_pointer(&tasks->processes, (uint32_t)pid, process);
    return process;
}

static struct past_process *take_up_process(struct past_tasks *tasks, pid_t pid, const char *name,
                                            uint64_t time)
{
    struct past_process *process = find_process(tasks, pid);
    return process ? process : add_process(tasks, pid, pid ? name : IDLE_NAME, time, NULL);
}

static void name_thread(struct past_thread *thread, pid_t tid, const char *name)
{
    const struct subject *subject = thread->process->subject;
    char *copy = text_copy(name);
    free(thread->name);
    thread->name = copy;
    struct thread_record record = {.id = thread->id,
                                   .time = thread->start_time,
                                   .process = subject->id,
                                   .tid = (uint32_t)tid,
                                   .name = copy,
                                   .role = subject_thread_role(subject, copy)};
    journal_add(subject->journal, &(struct record){RECORD_THREAD, .thread = record});
}

static struct past_thread *add_thread(struct past_tasks *tasks, struct past_process *process,
                                      pid_t tid, const char *name, uint64_t time)
{
    struct past_thread *thread = allocate(sizeof *thread);
    *thread =
        (struct past_thread){.process = process, .id = ++tasks->thread_count, .start_time = time};
    name_thread(thread, tid, name);
    struct past_thread *old = map_get_pointer(&process->threads, (uint32_t)tid);
    process->live_threads += !old || old->has_ended;
    if (old)
        free_thread(old);
    map_put_pointer(&process->threads, (uint32_t)tid, thread);
    return thread;
}

struct past_thread *past_tasks_thread(struct past_tasks *tasks, pid_t pid, pid_t tid, uint64_t time)
{
    struct past_thread *thread = find_thread(tasks, (struct task_id){pid, tid});
    if (thread)
        return thread;
    struct past_process *process = take_up_process(tasks, pid, UNKNOWN_TASK, time);
    return add_thread(tasks, process, tid, process->subject->name, time);
}

void past_tasks_advance(struct past_tasks *tasks, struct past_process *process, uint64_t time)
{
    jit_names_seek(&process->jit, process->subject, tasks->header, time);
    code_timeline_advance(process->subject, time);
}

void past_tasks_map(struct past_tasks *tasks, const struct perf_mapping *mapping, uint64_t time)
{
    struct past_process *process = take_up_process(tasks, mapping->pid, UNKNOWN_TASK, time);
    struct mapping resolved =
        past_binaries_resolve(&tasks->binaries, tasks->header, tasks->journal, mapping);
    code_timeline_advance(process->subject, time);
    subject_add_mapping(process->subject, resolved);
    if (!resolved.image->binary && !resolved.image->trouble)
        jit_names_see_memory(&process->jit, process->subject, mapping, time);
}

static bool marks_execs(const struct perf_header *header)
{
    vector_each (source, &header->sources) {
        if (source->attributes.comm_exec)
            return true;
    }
    return false;
}

static void name_process(struct subject *subject, const char *name)
{
    free(subject->name);
    free(subject->command);
    subject->name = text_copy(name);
    subject->command = text_copy(name);
    struct process_record record = {subject->id,
                                    subject->process.exec_time,
                                    (uint32_t)subject->process.pid,
                                    subject->parent_id,
                                    name,
                                    name};
    journal_add(subject->journal, &(struct record){RECORD_PROCESS, .process = record});
}

void past_tasks_name(struct past_tasks *tasks, struct task_id task, const char *name, uint64_t time)
{
    struct past_process *process = take_up_process(tasks, task.pid, name, time);
    struct past_thread *thread = find_thread(tasks, task);
    if (task.pid == task.tid && (!thread || !marks_execs(tasks->header)))
        name_process(process->subject, name);
    if (thread)
        name_thread(thread, task.tid, name);
    else
        add_thread(tasks, process, task.tid, name, time);
}

void past_tasks_exec(struct past_tasks *tasks, struct task_id task, const char *name, uint64_t time)
{
    struct past_process *earlier = find_process(tasks, task.pid);
    add_thread(tasks, add_process(tasks, task.pid, name, time, earlier), task.tid, name, time);
}

void past_tasks_fork(struct past_tasks *tasks, struct task_id task, struct task_id parent,
                     uint64_t time)
{
    const struct past_thread *creator = find_thread(tasks, parent);
    AUTO_FREE char *name = text_copy(creator ? creator->name : UNKNOWN_TASK);
    if (task.pid != task.tid || task.pid == parent.pid) {
        add_thread(tasks, take_up_process(tasks, task.pid, name, time), task.tid, name, time);
        return;
    }
    struct past_process *origin = find_process(tasks, parent.pid);
    struct past_process *child = add_process(tasks, task.pid, name, time, origin);
    if (origin) {
        past_tasks_advance(tasks, origin, time);
        subject_inherit(child->subject, origin->subject, time);
        jit_names_inherit(&child->jit, &origin->jit);
    }
    add_thread(tasks, child, task.tid, name, time);
}

void past_tasks_exit(struct past_tasks *tasks, struct task_id task, uint64_t time)
{
    struct past_thread *thread = find_thread(tasks, task);
    if (!thread || thread->has_ended)
        return;
    thread->has_ended = true;
    write_end(tasks, RECORD_THREAD_END, thread->id, time);
    if (--thread->process->live_threads == 0)
        write_end(tasks, RECORD_PROCESS_END, thread->process->subject->id, time);
}

void past_tasks_free(struct past_tasks *tasks)
{
    map_each (entry, &tasks->processes)
        free_process(entry->pointer);
    map_free(&tasks->processes);
    past_binaries_free(&tasks->binaries);
}
