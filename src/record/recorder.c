#include "record/recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "graft/graft.h"
#include "launch/agent_directory.h"
#include "launch/scratch_directory.h"
#include "launch/signals.h"
#include "record/control_socket.h"
#include "record/recording.h"
#include "record/sampler_choice.h"
#include "record/trace_check.h"
#include "store/output_file.h"

#define PROGRESS_INTERVAL (250 * MILLISECOND)

struct recorder {
    struct record_options options;
    char *agent_directory;
    char *scratch_directory;
    struct launch_plan plan;
    struct channel_listener *listener;
    struct control_socket *control; /* or NULL */
    struct launch *launch;
    struct targets targets; /* of an attach */
    struct signals *signals;
    struct sampler *sampler;
    struct recording recording;
    bool has_recording;
    bool was_called; /* on either socket, by someone who may still be waiting */
    uint64_t progress_time;
};

static struct error *prepare_launch(struct recorder *recorder)
{
    struct launch_plan *plan = &recorder->plan;
    const struct trace_options *tracing = &recorder->options.tracing;
    TRY(trace_check_launch(tracing, path_basename(recorder->options.command[0])));
    launch_plan_init(plan, recorder->options.command);
    launch_plan_trace(plan, tracing);
    if (recorder->options.collects_first)
        launch_plan_set(plan, ACTIVITY_COLLECT_VARIABLE, "1");
    plan->counts_on_captures = sampler_choice_for_launch(&recorder->options);
    plan->agent_directory = recorder->agent_directory;
    plan->scratch_directory = recorder->scratch_directory = scratch_directory_make();
    plan->can_import = plan->scratch_directory && !recorder->options.ring_size &&
                       !recorder->options.rotation &&
                       !output_file_is_stream(recorder->options.output);
    struct error *error = channel_listener_open(plan->scratch_directory, &recorder->listener);
    if (error)
        launch_plan_note(plan, error->cause, error->fix ? error->fix : "");
    else
        launch_plan_put(plan, channel_listener_variable(recorder->listener));
    error_free(error);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if ((*runtime)->prepare_launch)
            (*runtime)->prepare_launch(plan);
    }
    return launch_start(plan->command, plan->environment.items, &recorder->launch);
}

static struct error *prepare_attach(struct recorder *recorder)
{
    TRY(targets_find(&recorder->targets, &recorder->options));
    /* Only a program that links the library needs the listener, so a failure stops nothing. */
    error_free(channel_listener_open(NULL, &recorder->listener));
    for (size_t i = 0; recorder->listener && i < recorder->targets.pids.count; i++)
        channel_listener_reach(recorder->listener, recorder->targets.pids.items[i]);
    return NULL;
}

/* Only a recording that waits to be started cannot do without the socket. */
static struct error *open_control(struct recorder *recorder, pid_t target)
{
    struct error *error = control_socket_open(target, &recorder->control);
    if (!error || recorder->options.paused)
        return error;
    journal_note(&recorder->recording.journal, error->cause, error->fix);
    error_free(error);
    return NULL;
}

static void take_orders(struct recorder *recorder)
{
    for (struct steering_order order; control_socket_next(recorder->control, &order);) {
        wishes_fetch_sums(&recorder->recording);
        recording_steer(&recorder->recording, &order);
    }
}

static struct error *start(struct recorder *recorder, int *exit_status)
{
    struct record_options *options = &recorder->options;

    if (options->command)
        TRY(prepare_launch(recorder));
    else
        TRY(prepare_attach(recorder));

    TRY(signals_open(recorder->launch, recorder->scratch_directory, &recorder->signals));
    struct sampler_options sampling = {
        .kind = options->sampler,
        .event = options->event,
        .interval = options->interval,
        .stack_size = sampler_choice_stack_size(options, &recorder->targets),
        .stack_size_fixed = options->stack_size != 0,
        .pid = recorder->launch ? launch_pid(recorder->launch) : 0,
        .before_exec = recorder->launch != NULL,
        .paused = !recorder->launch || options->delay || options->paused,
        .drops_unwritten = sampler_choice_drops_unwritten,
        .wants_captures =
            recorder->plan.counts_on_captures || sampler_choice_for_attach(&recorder->targets),
    };
    TRY(recorder->launch ? sampler_open(&sampling, &recorder->sampler)
                         : targets_open_sampler(&recorder->targets, &sampling, &recorder->sampler));
    const struct sampler_info *info = sampler_info(recorder->sampler);
    if (info->is_fallback)
        warn_user("%s.", info->caveat->cause);
    recorder->has_recording = true;
    TRY(recording_open(&recorder->recording, options, recorder->sampler, recorder->listener,
                       recorder->launch ? &recorder->plan : NULL, &recorder->targets));
    TRY(open_control(recorder, recorder->launch ? sampling.pid : recorder->targets.pids.items[0]));

    uint64_t start_time = clock_now();
    enum launch_status launch_status = LAUNCH_FAILED;
    struct error *error =
        recorder->launch ? launch_release(recorder->launch, &launch_status) : NULL;
    if (error) {
        *exit_status = launch_status;
        return error;
    }
    if (recorder->launch)
        launch_leave_streams();
    recording_start(&recorder->recording, start_time);
    return NULL;
}

/* A caller that cannot be accepted keeps its socket ready, and would keep us spinning. */
static bool can_take_callers(struct recorder *recorder)
{
    if (!recorder->was_called)
        return true;
    AUTO_CLOSE int spare = fcntl(signals_descriptor(recorder->signals), F_DUPFD_CLOEXEC, 0);
    if (spare < 0)
        journal_note(&recorder->recording.journal,
                     "too many open files: the program's news or an order had to wait",
                     FILE_LIMIT_FIX);
    return spare >= 0;
}

/* Takes the orders that arrive. True if a signal is waiting. */
static bool wait_for_news(struct recorder *recorder)
{
    enum {
        SIGNALS,
        SAMPLER,
        DOZE,
        CONTROL,
        LISTENER
    };
    struct pollfd sources[] = {
        [SIGNALS] = {signals_descriptor(recorder->signals), POLLIN, 0},
        [SAMPLER] = {sampler_descriptor(recorder->sampler), POLLIN, 0},
        [DOZE] = {doze_descriptor(&recorder->recording.doze), POLLIN, 0},
        [CONTROL] = {recorder->control ? control_socket_descriptor(recorder->control) : -1, POLLIN,
                     0},
        [LISTENER] = {recorder->listener ? channel_listener_descriptor(recorder->listener) : -1,
                      POLLIN, 0},
    };
    bool listens = can_take_callers(recorder);
    uint64_t patience =
        MIN(recording_patience(&recorder->recording), listens ? UINT64_MAX : SECOND);
    struct timespec timeout = {(time_t)(patience / SECOND), (long)(patience % SECOND)};
    ppoll(sources, listens ? COUNT_OF(sources) : CONTROL, &timeout, NULL);
    recorder->was_called = !listens || sources[CONTROL].revents || sources[LISTENER].revents;
    if (sources[CONTROL].revents)
        take_orders(recorder);
    return sources[SIGNALS].revents;
}

static bool has_ended(struct recorder *recorder, bool signalled)
{
    bool interrupted = signalled && signals_handle(recorder->signals);
    signals_follow_stop(recorder->signals);
    if (recorder->launch)
        return signalled && launch_reap(recorder->launch);
    return interrupted || recording_should_close(&recorder->recording) ||
           targets_have_ended(&recorder->targets, &recorder->recording.tracker);
}

static void show_progress(struct recorder *recorder)
{
    uint64_t now = clock_now();
    if (recorder->options.show_progress && now - recorder->progress_time >= PROGRESS_INTERVAL) {
        struct record_progress progress = recording_progress(&recorder->recording);
        recorder->options.show_progress(&progress);
        recorder->progress_time = now;
    }
}

static void hide_progress(const struct recorder *recorder)
{
    if (recorder->options.show_progress)
        recorder->options.show_progress(NULL);
}

/* One is enough to explain why the work of a daemon is missing. */
static void note_survivor(struct recording *recording)
{
    map_each (entry, &recording->tracker.subjects) {
        const struct subject *subject = entry->pointer;
        pid_t pid = subject->process.pid;
        struct task_stat stat;
        if (!procfs_stat(pid, 0, &stat) || stat.ended)
            continue;
        AUTO_FREE char *cause =
            text_format("%s (pid %d) outlived the command, and the rest of its run is not recorded",
                        stat.name, pid);
        journal_note(&recording->journal, cause,
                     "Keep it in the foreground, or attach to it with -p.");
        return;
    }
}

static struct error *run(struct recorder *recorder, struct record_result *result)
{
    struct recording *recording = &recorder->recording;
    recorder->progress_time = clock_now();
    while (!has_ended(recorder, wait_for_news(recorder))) {
        recording_round(recording);
        if (recorder->launch && recording_should_close(recording)) {
            struct error *error = recording_close(recording);
            hide_progress(recorder);
            if (error)
                error_report(error);
        }
        show_progress(recorder);
    }
    hide_progress(recorder);
    struct error *error = NULL;
    if (recorder->launch)
        recording_round(recording);
    if (recording->phase != RECORDING_CLOSED) {
        if (recorder->launch)
            note_survivor(recording);
        error = recording_close(recording);
    }
    result->saved = text_copy(store_path(recording->store));
    if (!error && recorder->plan.import.path)
        error = graft_import(result->saved, &recorder->plan.import, &recording->journal.pauses);
    result->exit_status = recorder->launch ? launch_exit_status(recorder->launch) : error != NULL;
    return error;
}

static void clean_up(struct recorder *recorder)
{
    if (recorder->has_recording)
        recording_free(&recorder->recording);
    if (recorder->control)
        control_socket_close(recorder->control);
    if (recorder->sampler)
        sampler_close(recorder->sampler);
    if (recorder->listener)
        channel_listener_close(recorder->listener);
    scratch_directory_remove(recorder->scratch_directory);
    if (recorder->signals)
        signals_close(recorder->signals);
    if (recorder->launch)
        launch_free(recorder->launch);
    targets_free(&recorder->targets);
    launch_plan_free(&recorder->plan);
    free(recorder->agent_directory);
}

struct error *record_run(const struct record_options *options, struct record_result *result)
{
    CLEANUP(clean_up) struct recorder recorder = {.options = *options};
    recorder.options.tracing.agent_directory = recorder.agent_directory = agent_directory_find();
    *result = (struct record_result){.exit_status = options->command ? LAUNCH_FAILED : 1};
    TRY(start(&recorder, &result->exit_status));
    recorder.plan.failure_hint = &result->failure_hint;
    return run(&recorder, result);
}
