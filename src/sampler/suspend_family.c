#include "sampler/suspend_family.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define NEWCOMER_WATCH (100 * MILLISECOND)

static const struct error reason_unseen = {
    .cause = "threads ran, but were not found running or could not be stopped",
    .fix = "Raise the rate (-F), or allow perf events: 'jitsight doctor' says how.",
};

static void tell(struct family *family, const struct member_thread *thread, struct news news)
{
    news.pid = thread->probe.pid;
    news.tid = thread->probe.tid;
    if (thread->process->is_announced)
        suspend_queue_add(family->queue, &news);
}

void family_write_off(struct family *family, struct member_thread *thread)
{
    uint64_t count = ledger_write_off(&thread->ledger, thread->times.running, family->interval);
    if (count && family->is_sampling)
        tell(family, thread,
             (struct news){.kind = NEWS_LOST, .count = count, .reason = &reason_unseen});
}

static void end_thread(struct family *family, struct member_thread *thread)
{
    if (thread->has_ended)
        return;
    family_write_off(family, thread);
    if (thread->probe.tid == thread->process->pid)
        family->has_untold_exit = true;
    else
        tell(family, thread, (struct news){.kind = NEWS_EXIT});
    thread->has_ended = true;
    probe_close(&thread->probe);
    map_remove(&family->threads, thread->probe.tid);
}

static struct member_thread *add_thread(struct family *family, struct member *process, pid_t tid)
{
    struct member_thread *thread = allocate(sizeof *thread);
    *thread = (struct member_thread){.process = process,
                                     .probe = probe_of(process->pid, tid),
                                     .was_runnable = true,
                                     .watched_until = clock_now() + NEWCOMER_WATCH};
    vector_push(&process->threads, thread);
    map_put_pointer(&family->threads, tid, thread);
    return thread;
}

static struct member *add_member(struct family *family, pid_t pid)
{
    struct member *process = allocate(sizeof *process);
    *process = (struct member){.pid = pid, .is_announced = true, .only_forked = true};
    clock_getcpuclockid(pid, &process->cpu_clock);
    vector_push(&family->members, process);
    return process;
}

static struct member *find_member(const struct family *family, pid_t pid)
{
    vector_each (member, &family->members) {
        if ((*member)->pid != pid)
            continue;
        vector_each (thread, &(*member)->threads) {
            if (!(*thread)->has_ended)
                return *member;
        }
    }
    return NULL;
}

bool family_read_times(struct family *family, struct member_thread *thread)
{
    struct task_times times;
    if (thread->has_ended || !probe_times(&thread->probe, &times)) {
        end_thread(family, thread);
        return false;
    }
    /* A thread that execs takes over the id of the first, and brings its own times. */
    if (times.running < thread->times.running)
        thread->ledger = (struct ledger){.paid = times.running};
    else
        thread->process->explained_time += times.running - thread->times.running;
    thread->times = times;
    return true;
}

static bool has_execed(const struct member_thread *thread, const struct task_state *state)
{
    const struct member *process = thread->process;
    if (thread->probe.tid != process->pid)
        return false;
    if (state->sight == PROGRAM_SEEN && process->program)
        return state->program != process->program || (process->only_forked && !state->only_forked);
    return (state->sight != PROGRAM_NONE || state->ended) && process->only_forked &&
           !state->only_forked;
}

static void take_exec(struct family *family, struct member_thread *first,
                      const struct task_state *state)
{
    struct member *process = first->process;
    bool had_others = false;
    vector_each (thread, &process->threads) {
        had_others |= *thread != first;
        if (*thread != first)
            end_thread(family, *thread);
    }
    if ((had_others || !process->is_announced) && family_read_times(family, first))
        first->ledger = (struct ledger){.paid = had_others ? first->times.running : 0};
    suspend_maps_free(&process->maps);
    process->is_announced = true;
    process->only_forked = state->only_forked;
    process->program = state->sight == PROGRAM_SEEN ? state->program : 0;
    process->program_start = process->cpu_time;
    process->checked_at = process->refused_until = 0;
    tell(family, first, (struct news){.kind = NEWS_EXEC, .name = state->name});
}

bool family_read_state(struct family *family, struct member_thread *thread,
                       struct task_state *state)
{
    if (thread->has_ended || !probe_state(&thread->probe, state)) {
        end_thread(family, thread);
        return false;
    }
    struct member *process = thread->process;
    if (has_execed(thread, state))
        take_exec(family, thread, state);
    else if (state->sight == PROGRAM_NONE && !state->ended)
        return true;
    else if (strcmp(thread->name, state->name) != 0)
        tell(family, thread, (struct news){.kind = NEWS_NAME, .name = state->name});
    memcpy(thread->name, state->name, sizeof thread->name);
    if (state->reaped_faults != process->reaped_faults)
        process->reaped_at = clock_now();
    process->reaped_faults = state->reaped_faults;
    if (state->ended)
        end_thread(family, thread);
    return !thread->has_ended;
}

bool family_check(struct family *family, struct member_thread *thread,
                  const struct raw_sample *sample)
{
    struct member *process = thread->process;
    uint64_t program = process->program;
    struct task_state state;
    if (!family_read_state(family, thread, &state) || !process->is_announced)
        return false;
    process->checked_at = clock_now();
    struct maps_check check = {&thread->probe, sample, state.faults != thread->faults,
                               family->queue};
    thread->faults = state.faults;
    bool is_sure = state.sight == PROGRAM_SEEN && suspend_maps_check(&process->maps, &check);
    return is_sure && program == process->program;
}

static struct member_thread *any_thread(const struct member *process)
{
    vector_each (thread, &process->threads) {
        if (!(*thread)->has_ended)
            return *thread;
    }
    return NULL;
}

static void check_member(struct family *family, struct member *process)
{
    struct member_thread *thread = any_thread(process);
    if (thread)
        family_check(family, thread, NULL);
}

static void take_thread(struct family *family, struct member *process, pid_t tid)
{
    /* The thread may be of a program that we have not heard of yet. */
    check_member(family, process);
    struct member_thread *thread = add_thread(family, process, tid);
    tell(family, thread, (struct news){.kind = NEWS_FORK, .parent.pid = process->pid});
    struct task_state state;
    family_read_state(family, thread, &state);
}

/* An orphan has no `parent`, and appears as if by an exec. */
static void take_child(struct family *family, struct member *parent, pid_t pid)
{
    if (parent)
        check_member(family, parent);
    struct member *child = add_member(family, pid);
    struct member_thread *thread = add_thread(family, child, pid);
    struct task_state state;
    if (parent) {
        child->forked_from = parent->pid;
        child->program = parent->program;
        suspend_maps_inherit(&child->maps, &parent->maps);
        tell(family, thread,
             (struct news){.kind = NEWS_FORK, .parent = {parent->pid, parent->pid}});
    } else if (probe_state(&thread->probe, &state)) {
        take_exec(family, thread, &state);
    } else {
        child->is_announced = false;
    }
    family_read_state(family, thread, &state);
}

static void take_found(void *context, pid_t id, const struct task_rights *task)
{
    struct family *family = context;
    struct member_thread *known = map_get_pointer(&family->threads, id);
    if (known && family_read_times(family, known))
        return;
    struct member *process = find_member(family, task->pid);
    if (task->pid != id) {
        if (process)
            take_thread(family, process, id);
        return;
    }
    struct member *parent = find_member(family, task->parent);
    if (!process && (parent || (family->adopts_orphans && task->parent == getpid())))
        take_child(family, parent, id);
}

static bool has_perf_map(pid_t pid)
{
    AUTO_FREE char *path = text_format("/tmp/perf-%d.map", pid);
    return access(path, F_OK) == 0;
}

/* One that has ended meanwhile can no longer say. */
static bool may_have_reaped(struct member *process, uint64_t since)
{
    struct member_thread *thread = any_thread(process);
    struct task_state state;
    return !thread || process->reaped_at >= since || !probe_state(&thread->probe, &state) ||
           state.reaped_faults != process->reaped_faults;
}

/*
 * A brief fork of a runtime leaves a perf map, which the recorder deletes only if it hears of the
 * child. It is taken for ours if a member that has such a map has reaped a child meanwhile.
 */
static bool take_missed(void *context, pid_t id, uint64_t since)
{
    struct family *family = context;
    if (!family->adopts_orphans || !has_perf_map(id))
        return false;
    vector_each (member, &family->members) {
        pid_t pid = (*member)->pid;
        if (!has_perf_map(pid) || !may_have_reaped(*member, since))
            continue;
        struct news news = {.kind = NEWS_FORK, .pid = id, .tid = id, .parent = {pid, pid}};
        suspend_queue_add(family->queue, &news);
        news.kind = NEWS_EXIT;
        suspend_queue_add(family->queue, &news);
        return true;
    }
    return false;
}

static void list_threads(struct family *family, struct member *process, bool are_news)
{
    struct id_vector threads = {0};
    procfs_threads(process->pid, &threads);
    vector_each (tid, &threads.ids) {
        struct task_stat stat;
        if (map_get(&family->threads, *tid) || !procfs_stat(process->pid, *tid, &stat) ||
            stat.ended)
            continue;
        if (are_news)
            take_thread(family, process, *tid);
        else
            memcpy(add_thread(family, process, *tid)->name, stat.name, TASK_NAME_SIZE - 1);
    }
    vector_free(&threads.ids);
}

void family_grow(struct family *family, bool is_last)
{
    if (!id_census_take(&family->census, &(struct id_census_sink){take_found, take_missed, family},
                        is_last))
        return;
    vector_each (member, &family->members)
        list_threads(family, *member, true);
}

static bool take_up(struct family *family, pid_t pid, bool is_announced)
{
    struct member *process = add_member(family, pid);
    process->is_announced = is_announced;
    list_threads(family, process, false);
    struct member_thread *thread = any_thread(process);
    struct task_state state;
    if (!thread || !probe_state(&thread->probe, &state))
        return false;
    process->only_forked = state.only_forked;
    process->program = state.program;
    suspend_maps_check(&process->maps, &(struct maps_check){.probe = &thread->probe});
    return true;
}

bool family_init(struct family *family, const struct sampler_options *options,
                 struct suspend_queue *queue)
{
    *family = (struct family){
        .queue = queue, .adopts_orphans = options->before_exec, .interval = options->interval};
    id_census_init(&family->census);
    return take_up(family, options->pid, !options->before_exec);
}

bool family_add(struct family *family, pid_t pid)
{
    return find_member(family, pid) || take_up(family, pid, true);
}

static void free_member(struct member *process)
{
    vector_each (thread, &process->threads) {
        probe_close(&(*thread)->probe);
        free(*thread);
    }
    vector_free(&process->threads);
    suspend_maps_free(&process->maps);
    free(process);
}

static void prune_threads(struct family *family, struct member *process)
{
    size_t kept = 0;
    vector_each (thread, &process->threads) {
        if ((*thread)->has_ended && (*thread)->probe.tid == process->pid)
            tell(family, *thread, (struct news){.kind = NEWS_EXIT});
        if ((*thread)->has_ended)
            free(*thread);
        else
            process->threads.items[kept++] = *thread;
    }
    process->threads.count = kept;
}

void family_prune(struct family *family)
{
    /* A process's last children must be told of before its end is. */
    if (family->has_untold_exit)
        family_grow(family, true);
    family->has_untold_exit = false;
    size_t kept = 0;
    vector_each (member, &family->members) {
        prune_threads(family, *member);
        /* Its last thread may have started another that we have not met yet. */
        if (!(*member)->threads.count)
            list_threads(family, *member, true);
        if ((*member)->threads.count)
            family->members.items[kept++] = *member;
        else
            free_member(*member);
    }
    family->members.count = kept;
}

void family_free(struct family *family)
{
    vector_each (member, &family->members)
        free_member(*member);
    vector_free(&family->members);
    map_free(&family->threads);
    id_census_free(&family->census);
}
