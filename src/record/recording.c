#include "record/recording.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/cpu_time.h"
#include "record/resident.h"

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

static struct error *find_command(struct recording *recording, struct targets *targets)
{
    const struct record_options *options = recording->options;
    if (options->command) {
        recording->command = join_words(options->command);
        return NULL;
    }
    TRY(targets_adopt(targets, &recording->tracker));
    recording->command = targets_describe(targets, &recording->tracker);
    return NULL;
}

static enum source_keeping choose_source_keeping(const struct record_options *options)
{
    if (options->with_source)
        return KEEP_SOURCE_TEXT;
    return options->without_code ? KEEP_NO_SOURCE : KEEP_SOURCE_HASH;
}

struct error *recording_open(struct recording *recording, const struct record_options *options,
                             struct sampler *sampler, struct channel_listener *listener,
                             const struct launch_plan *plan, struct targets *targets)
{
    *recording = (struct recording){.options = options, .sampler = sampler, .listener = listener};
    journal_init(&recording->journal);
    pauses_begin(&recording->journal.pauses, 0);
    recording->journal.period = sampler_info(sampler)->period;
    recording->journal.ring_size = options->ring_size;
    recording->journal.with_code = !options->without_code;
    recording->journal.sources = choose_source_keeping(options);
    struct subject_setting setting = {plan, options->tracing,
                                      listener ? channel_listener_names(listener) : NULL, false,
                                      sampler_info(sampler)->captures};
    tracker_init(&recording->tracker, &recording->journal, &setting);
    sample_taker_init(&recording->taker, &recording->tracker, sampler);
    TRY(find_command(recording, targets));
    struct store_options storing = {options->output, options->ring_size, options->rotation != 0,
                                    options->keep};
    TRY(store_open(&storing, &recording->store));
    return scribe_start(recording->store, recording->journal.sources, options->ring_size,
                        &recording->journal.scribe);
}

static uint64_t run_flags(const struct record_options *options)
{
    if (options->command)
        return 0;
    return RUN_ATTACHED | (getenv(CHANNEL_OWN_VARIABLE) ? RUN_FROM_INSIDE : 0);
}

static void commit(struct recording *recording)
{
    const struct sampler_info *info = sampler_info(recording->sampler);
    struct utsname names = {0};
    uname(&names);
    recording->system = text_format("%s %s %s", names.sysname, names.release, names.machine);
    struct run_record run = {
        .command = recording->command,
        .sampler = info->name,
        .tool_version = JITSIGHT_VERSION,
        .system = recording->system,
        .cpus = sysconf(_SC_NPROCESSORS_ONLN),
        .stack_size = info->stack_size,
        .flags = run_flags(recording->options),
    };
    store_commit(recording->store, &run);
}

static void write_setup(struct recording *recording)
{
    struct journal *journal = &recording->journal;
    const struct sampler_info *info = sampler_info(recording->sampler);
    struct event_record event = {SAMPLED_EVENT_ID, recording->options->event, info->unit,
                                 info->period,
                                 info->sees_kernel || info->counts_kernel ? EVENT_SEES_KERNEL : 0};
    journal_add(journal, &(struct record){RECORD_EVENT, .event = event});
    if (!info->sees_kernel && !info->counts_kernel)
        journal_note(journal, "time in the kernel is not sampled", info->kernel_fix);
    if (info->caveat)
        journal_note(journal, info->caveat->cause, info->caveat->fix);
    const struct launch_plan *plan = recording->tracker.setting.plan;
    for (size_t i = 0; plan && i < plan->notes.count; i++)
        journal_note(journal, plan->notes.items[i].cause, plan->notes.items[i].fix);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after - MIN(before, after);
}

static void count_time(struct recording *recording, uint64_t time)
{
    struct tally *tally = &recording->tally;
    uint64_t passed = growth(recording->counted_time, time);
    if (recording->phase == RECORDING_SAMPLING) {
        tally->start = tally->start ? tally->start : recording->counted_time;
        tally->end = recording->counted_time + passed;
        tally->sampled_ns += passed;
        recording->sampled_ns += passed;
    }
    recording->counted_time += passed;
}

uint64_t recording_count(struct recording *recording, uint64_t time)
{
    struct cpu_time_record used = cpu_time_take(&recording->counted_cpu, &recording->tracker, time);
    if (recording->phase == RECORDING_SAMPLING) {
        recording->tally.user_ns += used.user_ns;
        recording->tally.kernel_ns += used.kernel_ns;
    }
    count_time(recording, time ? time : used.time);
    return recording->counted_time;
}

uint64_t recording_sampled_time(const struct recording *recording, uint64_t time)
{
    return recording->sampled_ns +
           (recording->phase == RECORDING_SAMPLING ? growth(recording->counted_time, time) : 0);
}

static bool is_followed(const void *context, const struct record *record)
{
    const struct tracker *tracker = context;
    if (record->type == RECORD_THREAD) {
        const struct thread *thread = map_get_pointer(&tracker->threads, record->thread.tid);
        return thread && thread->id == record->thread.id;
    }
    const struct subject *subject = map_get_pointer(&tracker->subjects, record->process.pid);
    return subject && subject->id == record->process.id;
}

/* Samples cannot be named once their segment or their file has ended, so ask for late names. */
static void gather_names(struct recording *recording, uint64_t time)
{
    map_each (entry, &recording->tracker.subjects) {
        struct subject *subject = entry->pointer;
        if (subject->locations.last_sample_time) {
            subject_poll(subject, clock_now());
            code_timeline_advance(subject, time);
        }
    }
}

void recording_flush(struct recording *recording, struct errand errand)
{
    errand.time = recording->counted_time;
    if (errand.kind != ERRAND_WRITE && recording->phase != RECORDING_CLOSED)
        gather_names(recording, errand.time);
    inbox_note_drops(recording);
    gauge_flush(&recording->gauge, sampler_info(recording->sampler), &recording->tally);
    errand.tally = recording->tally;
    recording->tally = (struct tally){0};
    roster_prune(&recording->journal.roster, is_followed, &recording->tracker);
    journal_flush(&recording->journal, &errand);
}

static void flush_batch(struct recording *recording, uint64_t time)
{
    struct journal *journal = &recording->journal;
    if (!batch_size(journal->catalog.batch))
        return;
    recording_count(recording, time);
    enum errand_kind kind = journal_segment_is_full(journal) ? ERRAND_SEGMENT : ERRAND_WRITE;
    recording_flush(recording, (struct errand){.kind = kind, .client = -1});
}

void recording_start(struct recording *recording, uint64_t time)
{
    commit(recording);
    write_setup(recording);
    recording->last_news_time = recording->counted_time = recording->flush_time = time;
    helm_start(recording, time);
    flush_batch(recording, time);
}

/* While sampling is paused, the journal leaves the sample out, but its thread's stack is known. */
static void take_sample(struct recording *recording, const struct news *news, uint64_t round)
{
    uint64_t start = clock_now();
    sample_taker_take(&recording->taker, news, round);
    if (recording->phase != RECORDING_SAMPLING || news->sample.is_preview)
        return;
    recording->samples += 1 + news->sample.repeats;
    gauge_sample(&recording->gauge, sampler_info(recording->sampler), news, clock_now() - start,
                 &recording->tally);
}

static void take(struct recording *recording, const struct news *news, uint64_t round)
{
    inbox_reach(recording, news->time);
    if (news->kind == NEWS_SAMPLE && recording->phase != RECORDING_CLOSED)
        take_sample(recording, news, round);
    else if (news->kind == NEWS_LOST || news->kind == NEWS_THROTTLED)
        sample_taker_count_loss(&recording->taker, news);
    else if (news->kind == NEWS_NOTE)
        journal_note(&recording->journal, news->reason->cause, news->reason->fix);
    else
        tracker_take(&recording->tracker, news);
    recording->last_news_time = round;
    if (journal_is_full(&recording->journal))
        flush_batch(recording, MIN(news->time, round));
}

static void take_channel(struct recording *recording, struct channel *channel)
{
    if (channel_kind(channel) == CHANNEL_FOR_CODE)
        tracker_add_channel(&recording->tracker, channel);
    else
        inbox_add_channel(&recording->inbox, channel);
}

static uint64_t take_news(struct recording *recording)
{
    uint64_t round = sampler_begin_round(recording->sampler);
    gauge_round(sampler_info(recording->sampler), &recording->tally);
    struct channel *channel;
    while (recording->listener && (channel = channel_listener_accept(recording->listener)))
        take_channel(recording, channel);
    inbox_begin_round(recording, round);
    for (struct news news; sampler_next(recording->sampler, &news);)
        take(recording, &news, round);
    inbox_end_round(recording);
    tracker_end_round(&recording->tracker, round);
    return round;
}

void recording_round(struct recording *recording)
{
    uint64_t round = take_news(recording);
    helm_end_round(recording, round);
    wishes_end_round(recording, round);
    if (recording->phase == RECORDING_SAMPLING)
        resident_count(&recording->tracker, round);
    if (round - recording->flush_time < FLUSH_INTERVAL) {
        journal_send_requests(&recording->journal);
    } else {
        recording->flush_time = round;
        flush_batch(recording, round);
        code_sweep_run(&recording->sweep, &recording->tracker, round);
    }
    doze_end_round(recording, round);
}

static uint64_t patience_for_news(const struct recording *recording, uint64_t now)
{
    if (recording->doze.is_asleep)
        return recording->options->show_progress ? SECOND : UINT64_MAX;
    uint64_t quiet = now - recording->last_news_time;
    uint64_t patience = MIN(MAX(quiet / 2, BUSY_PATIENCE), IDLE_PATIENCE);
    if (sample_taker_expects_deep_stacks(&recording->taker, now))
        patience = MIN(patience, MAX(quiet / 2, DEEP_PATIENCE));
    return MIN(patience, growth(now, recording->flush_time + FLUSH_INTERVAL));
}

uint64_t recording_patience(const struct recording *recording)
{
    uint64_t now = clock_now();
    uint64_t patience = patience_for_news(recording, now);
    uint64_t duration = recording->options->duration;
    if (recording->phase == RECORDING_SAMPLING && duration)
        patience = MIN(patience, growth(recording_sampled_time(recording, now), duration));
    return MIN(patience, helm_patience(recording, now));
}

bool recording_should_close(const struct recording *recording)
{
    uint64_t duration = recording->options->duration;
    if (recording->phase == RECORDING_CLOSED)
        return false;
    return scribe_has_failed(recording->journal.scribe) ||
           (duration && recording_sampled_time(recording, clock_now()) >= duration);
}

struct record_progress recording_progress(const struct recording *recording)
{
    const struct scribe *scribe = recording->journal.scribe;
    return (struct record_progress){
        .elapsed = recording_sampled_time(recording, clock_now()),
        .samples = recording->samples,
        .lost = recording->taker.lost,
        .bytes = scribe ? scribe_file_size(scribe) : 0,
        .processes = recording->tracker.subjects.count,
        .sampling = recording->phase == RECORDING_SAMPLING,
    };
}

struct error *recording_close(struct recording *recording)
{
    struct journal *journal = &recording->journal;
    wishes_fetch_sums(recording);
    helm_stop_sampler(recording);
    take_news(recording);
    tracker_finish(&recording->tracker);
    helm_finish(recording);
    wishes_end_round(recording, UINT64_MAX);
    recording_count(recording, 0);
    recording->phase = RECORDING_CLOSED;
    recording_flush(recording, (struct errand){.kind = ERRAND_SETTLE, .client = -1});

    struct error *failure = scribe_finish(journal->scribe);
    journal->scribe = NULL;
    journal->ring_size = 0;
    struct error *closing = store_close(recording->store);
    if (!failure)
        return closing;
    error_free(closing);
    return error_with_context(failure, "recording stopped early; '%s' keeps what was written",
                              store_path(recording->store));
}

void recording_free(struct recording *recording)
{
    if (recording->journal.scribe)
        error_free(scribe_finish(recording->journal.scribe));
    if (recording->store)
        store_free(recording->store);
    inbox_free(&recording->inbox);
    sample_taker_free(&recording->taker);
    tracker_free(&recording->tracker);
    helm_free(&recording->helm);
    wishes_free(&recording->wishes);
    code_sweep_free(&recording->sweep);
    doze_free(&recording->doze);
    gauge_free(&recording->gauge);
    journal_free(&recording->journal);
    free(recording->command);
    free(recording->system);
}
