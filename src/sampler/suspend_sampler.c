#include "sampler/suspend_sampler.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "sampler/event.h"
#include "sampler/operations.h"
#include "sampler/perf_machine.h"
#include "sampler/perf_sizes.h"
#include "sampler/suspend_denial.h"
#include "sampler/suspend_tracer.h"

/* A stop takes some 40 microseconds, so more of them would measure mostly ourselves. */
#define SHORTEST_INTERVAL (200 * MICROSECOND)
#define SHORTEST_SLICE (100 * MICROSECOND)

enum order {
    ORDER_NONE,
    ORDER_FOLLOW,
    ORDER_START,
    ORDER_PAUSE,
    ORDER_END
};

struct suspend_sampler {
    struct sampler base;
    struct sampler_options options;
    struct error *caveat;
    struct suspend_queue queue;
    struct capture_table captures;
    sigset_t job_stops; /* those that would have stopped the recorder */

    pthread_t thread;
    _Atomic enum order order;
    pid_t newcomer; /* for ORDER_FOLLOW, which sets it to 0 if it has gone */
    sem_t obeyed;
    struct error *failure; /* of the thread's start */
    struct tracer tracer;
};

/* The first version of the kernel's struct sched_attr. */
struct scheduling {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice;
    uint64_t deadline;
    uint64_t period;
};

/*
 * If we got a CPU only when a thread gave it up, we would never see that thread run. From Linux
 * 6.12, asking for short turns gets them sooner.
 */
static void ask_for_punctuality(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    struct scheduling scheduling = {0};
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0 ||
        scheduling.policy != SCHED_OTHER)
        return;
    scheduling.slice = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

static bool is_job_stop_pending(const struct suspend_sampler *sampler)
{
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, &sampler->job_stops);
    return !sigisemptyset(&pending);
}

/* Ctrl-Z stops the recorder only in here, where it holds no thread of the program. */
static void rest(struct suspend_sampler *sampler, const sigset_t *resting_mask)
{
    struct tracer *tracer = &sampler->tracer;
    if (tracer->holds.by_tid.count) {
        if (!is_job_stop_pending(sampler))
            return;
        holds_leave(&tracer->holds);
    }
    uint64_t now = clock_now();
    struct timespec time = {0, (long)(tracer->next_tick_at - MIN(tracer->next_tick_at, now))};
    ppoll(NULL, 0, &time, resting_mask);
}

/* Returns the mask to rest with. */
static sigset_t block_signals(const struct suspend_sampler *sampler)
{
    sigset_t mask;
    sigfillset(&mask);
    sigdelset(&mask, ALARM_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&sampler->job_stops, number) == 1)
            sigdelset(&mask, number);
    }
    return mask;
}

static void *run(void *argument)
{
    struct suspend_sampler *sampler = argument;
    struct tracer *tracer = &sampler->tracer;
    sigset_t resting_mask = block_signals(sampler);
    ask_for_punctuality();
    struct error *failure =
        tracer_open(tracer, &sampler->options, &sampler->queue, &sampler->captures);
    sampler->failure = failure;
    sem_post(&sampler->obeyed);
    if (failure)
        return NULL;
    for (enum order order; (order = atomic_exchange(&sampler->order, ORDER_NONE)) != ORDER_END;) {
        if (order == ORDER_FOLLOW && !family_add(&tracer->family, sampler->newcomer))
            sampler->newcomer = 0;
        if (order == ORDER_START || order == ORDER_PAUSE)
            tracer_set_sampling(tracer, order == ORDER_START);
        if (order != ORDER_NONE)
            sem_post(&sampler->obeyed);
        tracer_tick(tracer);
        rest(sampler, &resting_mask);
    }
    tracer_close(tracer);
    return NULL;
}

static void await_thread(struct suspend_sampler *sampler)
{
    while (sem_wait(&sampler->obeyed) != 0)
        continue;
}

static struct suspend_sampler *from_base(struct sampler *base)
{
    return (struct suspend_sampler *)base;
}

static struct error *follow(struct sampler *base, pid_t pid)
{
    struct suspend_sampler *sampler = from_base(base);
    TRY(suspend_check_access(pid));
    sampler->newcomer = pid;
    sampler->order = ORDER_FOLLOW;
    await_thread(sampler);
    return sampler->newcomer ? NULL : error_new("process %d has ended", pid);
}

static void set_running(struct sampler *base, bool running)
{
    from_base(base)->order = running ? ORDER_START : ORDER_PAUSE;
    await_thread(from_base(base));
}

static uint64_t begin_round(struct sampler *base)
{
    return suspend_queue_begin_round(&from_base(base)->queue);
}

static bool next(struct sampler *base, struct news *news)
{
    return suspend_queue_next(&from_base(base)->queue, news);
}

static uint64_t highest_later_sp(struct sampler *base, pid_t tid)
{
    return suspend_queue_highest_later_sp(&from_base(base)->queue, tid);
}

static void free_sampler(struct suspend_sampler *sampler)
{
    pthread_sigmask(SIG_UNBLOCK, &sampler->job_stops, NULL);
    suspend_queue_free(&sampler->queue);
    capture_table_free(&sampler->captures);
    sem_destroy(&sampler->obeyed);
    error_free(sampler->caveat);
    free(sampler);
}

static void close_sampler(struct sampler *base)
{
    struct suspend_sampler *sampler = from_base(base);
    sampler->order = ORDER_END;
    pthread_join(sampler->thread, NULL);
    free_sampler(sampler);
}

static const struct sampler_operations operations = {
    .follow = follow,
    .set_running = set_running,
    .begin_round = begin_round,
    .next = next,
    .highest_later_sp = highest_later_sp,
    .close = close_sampler,
};

static void take_over_signals(struct suspend_sampler *sampler)
{
    static const int job_stops[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < COUNT_OF(job_stops); i++) {
        if (!sigismember(&blocked, job_stops[i]))
            sigaddset(&sampler->job_stops, job_stops[i]);
    }
    pthread_sigmask(SIG_BLOCK, &sampler->job_stops, NULL);
    /* Each sample would wake the recorder. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
}

static struct error *start(struct suspend_sampler *sampler)
{
    TRY(suspend_queue_init(&sampler->queue));
    sampler->base.descriptor = sampler->queue.bell;
    perf_machine_raise_limits();
    take_over_signals(sampler);
    int number = pthread_create(&sampler->thread, NULL, run, sampler);
    if (number)
        return error_with_fix(error_from_errno(number, "cannot start a thread"),
                              "Raise the limit on processes (ulimit -u).");
    pthread_setname_np(sampler->thread, TRACER_THREAD_NAME);
    await_thread(sampler);
    if (sampler->failure)
        pthread_join(sampler->thread, NULL);
    return sampler->failure;
}

static struct error *make_caveat(const struct error *denial, uint64_t asked)
{
    AUTO_FREE char *rate =
        asked < SHORTEST_INTERVAL
            ? text_format(", and only every %s", units_time(SHORTEST_INTERVAL).text)
            : text_copy("");
    if (!denial && !*rate)
        return NULL;
    struct error *caveat = error_new("%s%sthreads are sampled by stopping them briefly%s",
                                     denial ? denial->cause : "", denial ? ", so " : "", rate);
    return error_with_fix(caveat, "%s", denial ? denial->fix : "Use --sampler perf.");
}

bool suspend_sampler_suits_child(uint64_t interval)
{
    return interval >= SHORTEST_INTERVAL && suspend_may_stop_child();
}

struct error *suspend_sampler_open(const struct sampler_options *options,
                                   const struct error *denial, struct sampler **sampler)
{
    const struct event *event = event_find(options->event);
    if (!event || !event_is_time(event))
        return error_with_fix(error_new("only perf events can sample '%s'", options->event),
                              "Use --event cpu, or --sampler perf.");
    TRY(suspend_check_access(options->pid));
    struct suspend_sampler *opened = allocate_zeroed(1, sizeof *opened);
    sem_init(&opened->obeyed, 0, 0);
    capture_table_init(&opened->captures);
    opened->options = *options;
    opened->options.interval = MAX(options->interval, SHORTEST_INTERVAL);
    opened->options.stack_size = options->stack_size ? options->stack_size : STACK_COPY_USUAL;
    opened->caveat = make_caveat(denial, options->interval);
    opened->base.operations = &operations;
    opened->base.info = (struct sampler_info){
        .name = "suspend",
        .unit = "nanoseconds",
        .period = opened->options.interval,
        .stack_size = options->stack_size_fixed ? options->stack_size : DEEPEST_STACK_COPY,
        .captures = &opened->captures,
        .counts_kernel = true,
        .is_fallback = denial,
        .caveat = opened->caveat,
    };
    struct error *error = start(opened);
    if (error) {
        free_sampler(opened);
        return error;
    }
    if (!options->paused)
        set_running(&opened->base, true);
    *sampler = &opened->base;
    return NULL;
}
