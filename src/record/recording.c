#include "record/recording.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/cpu_time.h"

#define FLUSH_INTERVAL (750 * MILLISECOND)
/* A target's memory and files are looked at within this of a sample. */
#define BUSY_PATIENCE (20 * MILLISECOND)
#define IDLE_PATIENCE (200 * MILLISECOND)
/* While stacks outgrow their copy, the rest of them must be read before it changes. */
#define DEEP_PATIENCE (500 * MICROSECOND)

static char *join_words(char *const *words)
{
    struct buffer line = {0};
    for (; *words; words++)
        buffer_add_format(&line, "%s%s", line.size ? " " : "", *words);
    return buffer_text(&line);
}

static struct error *find_command(struct recording *recording)
{
    const struct record_options *options = recording->options;
    if (options->command) {
        recording->command = join_words(options->command);
        return NULL;
    }
    const struct subject *subject = tracker_adopt(&recording->tracker, options->pid);
    if (!subject)
        return error_with_fix(error_new("cannot read the mappings of process %d", options->pid),
                              "Check that it still runs, and belongs to this user.");
    recording->command = text_copy(subject->command);
    return NULL;
}

struct error *recording_open(struct recording *recording, const struct record_options *options,
                             struct sampler *sampler, struct channel_listener *listener,
                             const struct launch_plan *plan)
{
    *recording = (struct recording){
        .options = options, .sampler = sampler, .listener = listener, .output.descriptor = -1};
    journal_init(&recording->journal);
    recording->journal.with_code = !options->without_code;
    tracker_init(&recording->tracker, &recording->journal, plan);
    sample_taker_init(&recording->taker, &recording->tracker, sampler);
    TRY(find_command(recording));
    TRY(output_file_open(options->output, &recording->output));
    struct error *error = scribe_start(recording->output.descriptor, &recording->journal.scribe);
    if (error && !error->fix)
        error = error_with_fix(error, "Choose another file with -o.");
    return error_with_context(error, "'%s'", options->output);
}

static void write_run(struct recording *recording)
{
    const struct sampler_info *info = sampler_info(recording->sampler);
    struct utsname names = {0};
    uname(&names);
    AUTO_FREE char *system = text_format("%s %s %s", names.sysname, names.release, names.machine);
    struct run_record run = {
        .time = recording->start_time,
        .wall_time = clock_read(CLOCK_REALTIME) + (recording->start_time - clock_now()),
        .command = recording->command,
        .sampler = info->name,
        .tool_version = JITSIGHT_VERSION,
        .system = system,
        .cpus = sysconf(_SC_NPROCESSORS_ONLN),
        .stack_size = info->stack_size,
        .flags = recording->options->command ? 0 : RUN_ATTACHED,
    };
    journal_add(&recording->journal, &(struct record){RECORD_RUN, .run = run});
}

static void write_setup(struct recording *recording)
{
    struct journal *journal = &recording->journal;
    const struct sampler_info *info = sampler_info(recording->sampler);
    struct event_record event = {SAMPLED_EVENT_ID, recording->options->event, info->unit,
                                 info->period, info->sees_kernel ? EVENT_SEES_KERNEL : 0};
    journal_add(journal, &(struct record){RECORD_EVENT, .event = event});
    if (!info->sees_kernel)
        journal_note(journal, "time in the kernel is not sampled", info->kernel_fix);
    if (info->caveat)
        journal_note(journal, info->caveat->cause, info->caveat->fix);
    const struct launch_plan *plan = recording->tracker.plan;
    for (size_t i = 0; plan && i < plan->notes.count; i++)
        journal_note(journal, plan->notes.items[i].cause, plan->notes.items[i].fix);
}

static void start_sampling(struct recording *recording)
{
    recording->phase = RECORDING_SAMPLING;
    recording->cpu_at_start = cpu_time_read(&recording->tracker);
    if (!recording->options->command || recording->options->delay) {
        recording->start_time = clock_now();
        sampler_set_running(recording->sampler, true);
    }
    write_run(recording);
}

void recording_start(struct recording *recording, uint64_t time)
{
    output_file_commit(&recording->output);
    recording->last_news_time = recording->flush_time = time;
    recording->start_time = time + recording->options->delay;
    if (recording->options->delay)
        write_run(recording);
    else
        start_sampling(recording);
    write_setup(recording);
    journal_flush(&recording->journal, recording->flush_time);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after - MIN(before, after);
}

/* A process that nobody of ours waits for takes its time with it, so the sums only ever rise. */
static void write_cpu_time(struct recording *recording)
{
    struct cpu_time_record now = cpu_time_read(&recording->tracker);
    struct cpu_time_record *used = &recording->cpu_used;
    used->time = now.time;
    used->user_ns = MAX(used->user_ns, growth(recording->cpu_at_start.user_ns, now.user_ns));
    used->kernel_ns =
        MAX(used->kernel_ns, growth(recording->cpu_at_start.kernel_ns, now.kernel_ns));
    journal_add(&recording->journal, &(struct record){RECORD_CPU_TIME, .cpu_time = *used});
}

static void flush(struct recording *recording, uint64_t now)
{
    if (recording->taker.samples != recording->samples_at_flush)
        write_cpu_time(recording);
    recording->samples_at_flush = recording->taker.samples;
    recording->flush_time = now;
    journal_flush(&recording->journal, now);
}

static void take(struct recording *recording, const struct news *news, uint64_t round)
{
    bool wanted = recording->phase == RECORDING_SAMPLING;
    if (news->kind == NEWS_SAMPLE && wanted)
        sample_taker_take(&recording->taker, news, round);
    else if (news->kind == NEWS_LOST || news->kind == NEWS_THROTTLED)
        sample_taker_count_loss(&recording->taker, news);
    else
        tracker_take(&recording->tracker, news);
    recording->last_news_time = round;
    if (journal_is_full(&recording->journal))
        flush(recording, round);
}

void recording_round(struct recording *recording)
{
    uint64_t round = sampler_begin_round(recording->sampler);
    struct channel *channel;
    while (recording->listener && (channel = channel_listener_accept(recording->listener)))
        tracker_add_channel(&recording->tracker, channel);
    for (struct news news; sampler_next(recording->sampler, &news);)
        take(recording, &news, round);
    tracker_end_round(&recording->tracker, round);

    if (recording->phase == RECORDING_DELAYED && round >= recording->start_time)
        start_sampling(recording);
    if (round - recording->flush_time >= FLUSH_INTERVAL)
        flush(recording, round);
    else
        journal_send_requests(&recording->journal);
}

uint64_t recording_patience(const struct recording *recording)
{
    uint64_t now = clock_now();
    uint64_t quiet = now - recording->last_news_time;
    uint64_t patience = MIN(MAX(quiet / 2, BUSY_PATIENCE), IDLE_PATIENCE);
    if (sample_taker_expects_deep_stacks(&recording->taker, now))
        patience = MIN(patience, MAX(quiet / 2, DEEP_PATIENCE));
    if (recording->phase == RECORDING_DELAYED)
        patience = MIN(patience, growth(now, recording->start_time));
    if (recording->phase == RECORDING_SAMPLING && recording->options->duration)
        patience = MIN(patience, growth(now - recording->start_time, recording->options->duration));
    return patience;
}

bool recording_should_close(const struct recording *recording)
{
    uint64_t duration = recording->options->duration;
    if (recording->phase == RECORDING_CLOSED)
        return false;
    return scribe_has_failed(recording->journal.scribe) ||
           (recording->phase == RECORDING_SAMPLING && duration &&
            clock_now() - recording->start_time >= duration);
}

struct record_progress recording_progress(const struct recording *recording)
{
    const struct scribe *scribe = recording->journal.scribe;
    return (struct record_progress){
        .elapsed = growth(recording->start_time, clock_now()),
        .samples = recording->taker.samples,
        .lost = recording->taker.lost,
        .bytes = scribe ? scribe_bytes_written(scribe) : 0,
        .processes = recording->tracker.subjects.count,
        .sampling = recording->phase == RECORDING_SAMPLING,
    };
}

struct error *recording_close(struct recording *recording)
{
    struct journal *journal = &recording->journal;
    uint64_t end_time = clock_now();
    if (recording->phase == RECORDING_DELAYED) {
        recording->start_time = UINT64_MAX;
        journal_note(journal, "the recording ended within its delay", "Shorten --delay.");
    }
    sampler_set_running(recording->sampler, false);
    recording_round(recording);
    if (recording->phase == RECORDING_SAMPLING) {
        write_cpu_time(recording);
    } else {
        recording->start_time = end_time;
        write_run(recording);
    }
    recording->phase = RECORDING_CLOSED;
    recording->samples_at_flush = recording->taker.samples;
    tracker_finish(&recording->tracker);
    journal_add(journal, &(struct record){RECORD_END, .end = {end_time}});
    journal_flush(journal, end_time);

    struct error *failure = scribe_finish(journal->scribe);
    journal->scribe = NULL;
    struct error *closing = output_file_close(&recording->output);
    if (!failure)
        return closing;
    error_free(closing);
    return error_with_context(failure, "recording stopped early; '%s' keeps what was written",
                              recording->options->output);
}

void recording_free(struct recording *recording)
{
    if (recording->journal.scribe)
        error_free(scribe_finish(recording->journal.scribe));
    if (recording->output.descriptor >= 0)
        output_file_abandon(&recording->output);
    sample_taker_free(&recording->taker);
    tracker_free(&recording->tracker);
    journal_free(&recording->journal);
    free(recording->command);
}
