#include "sampler/wall_sampler.h"

#include <errno.h>
#include <sys/timerfd.h>

#include "base/file.h"
#include "base/poller.h"
#include "sampler/event.h"
#include "sampler/operations.h"
#include "sampler/wall_polls.h"
#include "sampler/wall_switches.h"

/* A blocked thread's stack costs the program nothing, so more of it is read. */
#define LEAST_STACK_SIZE (64 * KIB)

#define SHORTEST_LOOK_INTERVAL (250 * MICROSECOND)
#define LONGEST_LOOK_INTERVAL (20 * MILLISECOND)
#define LONGEST_LOOK (10 * MILLISECOND)
/* While no thread runs, looks are this part of the quiet time apart. */
#define QUIET_TO_PAUSE 32

struct wall_sampler {
    struct sampler base;
    struct sampler *inner;
    const struct wall_method *method;
    struct wall_ledger ledger;
    int timer;

    bool is_counting;
    uint64_t start_time; /* these two: asked for and not yet acted on, or 0 */
    uint64_t stop_time;

    uint64_t round_time;
    bool is_round_over;
    uint64_t settle_time; /* when all threads were last settled */
    uint64_t alarm_time;
};

static const enum thread_state new_thread = THREAD_RUNNABLE;
static const enum thread_state running_thread = THREAD_RUNNING;

static void remove_thread(struct wall_sampler *wall, struct wall_thread *thread)
{
    if (wall->is_counting)
        wall->method->settle(&wall->ledger, thread, wall->ledger.time, true);
    wall_ledger_remove(&wall->ledger, thread);
}

static struct wall_thread *add_thread(struct wall_sampler *wall, pid_t pid, pid_t tid,
                                      const enum thread_state *start)
{
    struct wall_thread *thread = map_get_pointer(&wall->ledger.threads, tid);
    if (thread)
        wall_ledger_remove(&wall->ledger, thread);
    thread = wall_ledger_add(&wall->ledger, pid, tid);
    if (wall->is_counting)
        wall->method->begin(&wall->ledger, thread, wall->ledger.time, start);
    return thread;
}

static bool is_alive(pid_t pid, pid_t tid)
{
    struct task_stat stat;
    return procfs_stat(pid, tid, &stat) && !stat.ended;
}

static void add_missing_threads(struct wall_sampler *wall, pid_t pid)
{
    struct id_vector threads = {0};
    procfs_threads(pid, &threads);
    vector_each (tid, &threads.ids) {
        if (!map_get(&wall->ledger.threads, *tid) && is_alive(pid, *tid))
            add_thread(wall, pid, *tid, NULL);
    }
    vector_free(&threads.ids);
}

/* Those of the process `pid`; or for 0, those of any process that have ended. */
static void remove_threads(struct wall_sampler *wall, pid_t pid)
{
    VECTOR(struct wall_thread *) chosen = {0};
    map_each (entry, &wall->ledger.threads) {
        struct wall_thread *thread = entry->pointer;
        if (pid ? thread->probe.pid == pid : !is_alive(thread->probe.pid, thread->probe.tid))
            vector_push(&chosen, thread);
    }
    vector_each (thread, &chosen)
        remove_thread(wall, *thread);
    vector_free(&chosen);
}

static void list_threads_again(struct wall_sampler *wall)
{
    remove_threads(wall, 0);
    CLEANUP(map_free) struct map processes = {0};
    map_each (entry, &wall->ledger.threads)
        map_put(&processes, ((struct wall_thread *)entry->pointer)->probe.pid, true);
    map_each (entry, &processes)
        add_missing_threads(wall, (pid_t)entry->key);
}

static void begin_all(struct wall_sampler *wall, uint64_t time)
{
    wall->is_counting = true;
    wall->settle_time = wall->ledger.last_busy_time = time;
    map_each (entry, &wall->ledger.threads)
        wall->method->begin(&wall->ledger, entry->pointer, time, NULL);
}

static void settle_all(struct wall_sampler *wall, uint64_t time, bool is_last)
{
    wall->settle_time = time;
    map_each (entry, &wall->ledger.threads)
        wall->method->settle(&wall->ledger, entry->pointer, time, is_last);
}

static void take_activity(struct wall_sampler *wall, struct wall_thread *thread, struct news *news)
{
    wall->ledger.last_busy_time = news->time;
    /* A sample may follow its thread's exit, so only a thread that is still there is taken up. */
    if (!thread && news->kind == NEWS_SWITCH && news->state == THREAD_RUNNING &&
        is_alive(news->pid, news->tid))
        thread = add_thread(wall, news->pid, news->tid, &running_thread);
    if (!thread)
        return;
    if (news->kind == NEWS_SAMPLE)
        news->sample.memo = &thread->running;
    if (wall->is_counting)
        wall->method->take(&wall->ledger, thread, news);
}

/* What is booked for the time before the news is handed over before it. */
static void take(struct wall_sampler *wall, struct news *news)
{
    struct wall_thread *thread = map_get_pointer(&wall->ledger.threads, news->tid);
    wall->ledger.time = MAX(wall->ledger.time, news->time);
    if (news->kind == NEWS_SAMPLE || news->kind == NEWS_SWITCH) {
        take_activity(wall, thread, news);
    } else if (news->kind == NEWS_FORK) {
        add_thread(wall, news->pid, news->tid, &new_thread);
    } else if (news->kind == NEWS_EXEC) {
        remove_threads(wall, news->pid);
        add_thread(wall, news->pid, news->tid, &running_thread);
    } else if (news->kind == NEWS_EXIT && thread) {
        remove_thread(wall, thread);
    } else if (news->kind == NEWS_GAP) {
        list_threads_again(wall);
    } else if (news->kind == NEWS_LOST && wall->is_counting && wall->method == &wall_switches) {
        /* Any thread may have been switched unseen, so what is unbooked is a part of the loss. */
        begin_all(wall, wall->ledger.time);
    }
    if (news->kind != NEWS_SWITCH)
        vector_push(&wall->ledger.queue, *news);
}

static uint64_t look_interval(const struct wall_sampler *wall)
{
    uint64_t quiet = wall->round_time - MIN(wall->round_time, wall->ledger.last_busy_time);
    uint64_t pause = wall->ledger.unread.count ? 0 : quiet / QUIET_TO_PAUSE;
    return MAX(MIN(pause, LONGEST_LOOK_INTERVAL), MAX(wall->ledger.period, SHORTEST_LOOK_INTERVAL));
}

static void set_alarm(struct wall_sampler *wall)
{
    uint64_t interval = look_interval(wall);
    uint64_t now = clock_now();
    uint64_t next =
        wall->alarm_time + interval > now ? wall->alarm_time + interval : now + interval;
    wall->alarm_time = wall->is_counting ? next : 0;
    struct itimerspec alarm = {
        .it_value = {(time_t)(wall->alarm_time / SECOND), (long)(wall->alarm_time % SECOND)}};
    timerfd_settime(wall->timer, TFD_TIMER_ABSTIME, &alarm, NULL);
}

static void end_round(struct wall_sampler *wall)
{
    uint64_t now = clock_now();
    wall->is_round_over = true;
    wall->ledger.time = MAX(wall->ledger.time, wall->round_time);
    if (wall->is_counting && wall->stop_time) {
        settle_all(wall, wall->stop_time, true);
        wall->is_counting = false;
    }
    wall->stop_time = 0;
    /* A look that other news had brought about would favour the waits that follow such news. */
    bool is_due = now >= wall->alarm_time;
    if (wall->is_counting && is_due)
        wall->method->look(&wall->ledger, now + LONGEST_LOOK);
    if (wall->is_counting && wall->round_time >= wall->settle_time + WALL_SETTLE_INTERVAL)
        settle_all(wall, wall->round_time, false);
    if (is_due || !wall->is_counting)
        set_alarm(wall);
}

static bool next(struct sampler *sampler, struct news *news)
{
    struct wall_sampler *wall = (struct wall_sampler *)sampler;
    while (!wall_ledger_next(&wall->ledger, news)) {
        if (wall->is_round_over)
            return false;
        if (sampler_next(wall->inner, news))
            take(wall, news);
        else
            end_round(wall);
    }
    return true;
}

static uint64_t begin_round(struct sampler *sampler)
{
    struct wall_sampler *wall = (struct wall_sampler *)sampler;
    if (wall->start_time && !wall->is_counting) {
        begin_all(wall, wall->start_time);
        wall->start_time = 0;
    }
    wall->is_round_over = false;
    wall->round_time = sampler_begin_round(wall->inner);
    return wall->round_time;
}

static struct error *follow(struct sampler *sampler, pid_t pid)
{
    struct wall_sampler *wall = (struct wall_sampler *)sampler;
    TRY(sampler_follow(wall->inner, pid));
    add_missing_threads(wall, pid);
    return NULL;
}

static void set_running(struct sampler *sampler, bool running)
{
    struct wall_sampler *wall = (struct wall_sampler *)sampler;
    bool is_running = wall->start_time || (wall->is_counting && !wall->stop_time);
    if (!running && wall->is_counting && !wall->stop_time)
        wall->stop_time = clock_now();
    sampler_set_running(wall->inner, running);
    if (running != is_running)
        wall->start_time = running ? clock_now() : 0;
    if (running && !wall->is_counting)
        timerfd_settime(wall->timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
}

static uint64_t highest_later_sp(struct sampler *sampler, pid_t tid)
{
    return sampler_highest_later_sp(((struct wall_sampler *)sampler)->inner, tid);
}

static void close_sampler(struct sampler *sampler)
{
    struct wall_sampler *wall = (struct wall_sampler *)sampler;
    sampler_close(wall->inner);
    wall_ledger_free(&wall->ledger);
    close_descriptor_at(&wall->timer);
    close_descriptor_at(&sampler->descriptor);
    free(wall);
}

static const struct sampler_operations operations = {
    .follow = follow,
    .set_running = set_running,
    .begin_round = begin_round,
    .next = next,
    .highest_later_sp = highest_later_sp,
    .close = close_sampler,
};

static struct error *start(struct wall_sampler *wall, const struct sampler_options *options)
{
    struct sampler_options for_cpu = *options;
    for_cpu.event = events[0].name;
    for_cpu.wants_switches = true;
    TRY(sampler_open(&for_cpu, &wall->inner));
    wall->base.info = *sampler_info(wall->inner);
    wall->base.info.counts_kernel = true;
    wall->method = wall->base.info.tells_switches ? &wall_switches : &wall_polls;
    if (wall->method == &wall_polls)
        TRY(wall_polls_check());
    wall->ledger.captures = wall->base.info.captures;
    wall->ledger.period = wall->base.info.period;
    wall->ledger.stack_size = MAX(options->stack_size, LEAST_STACK_SIZE);

    wall->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    wall->base.descriptor = poller_open();
    if (!poller_add(wall->base.descriptor, wall->timer) ||
        !poller_add(wall->base.descriptor, sampler_descriptor(wall->inner)))
        return error_from_errno(errno, "cannot wait for samples");
    if (!options->before_exec)
        add_missing_threads(wall, options->pid);
    if (!options->paused)
        begin_all(wall, clock_now());
    return NULL;
}

struct error *wall_sampler_open(const struct sampler_options *options, struct sampler **sampler)
{
    struct wall_sampler *opened = allocate_zeroed(1, sizeof *opened);
    opened->base = (struct sampler){.operations = &operations, .descriptor = -1};
    opened->timer = -1;
    struct error *error = start(opened, options);
    if (error)
        close_sampler(&opened->base);
    else
        *sampler = &opened->base;
    return error;
}
