#include "record/sample_taker.h"

#include "base/clock.h"
#include "unwind/problems.h"

/* An older sample's stack has had too long to change, and the recorder is behind anyway. */
#define LIVE_READ_AGE (250 * MILLISECOND)

/* So many deep samples, with no such gap between them, show that more will follow. */
#define DEEP_RUN 8
#define DEEP_GAP (30 * MILLISECOND)

static const struct problem problem_lost = {
    PROBLEM_LOST,
    "the kernel's ring filled up before the recorder could empty it",
    "Lower the rate (-F) or --stack-size, raise ulimit -l, or leave the recorder a processor.",
};

static const struct problem problem_throttled = {
    PROBLEM_THROTTLED,
    "the kernel throttled sampling",
    "Lower the rate (-F), or raise kernel.perf_event_max_sample_rate.",
};

struct sample_context {
    struct sampler *sampler;
    struct thread *thread;
};

void sample_taker_init(struct sample_taker *taker, struct tracker *tracker, struct sampler *sampler)
{
    *taker =
        (struct sample_taker){.tracker = tracker, .sampler = sampler, .unwinder = unwinder_new()};
}

static enum step step_in_runtimes(void *context, struct walk *walk, const struct place *place)
{
    return subject_step(((struct sample_context *)context)->thread->subject, walk, place);
}

static uint64_t highest_later_sp(void *context)
{
    const struct sample_context *sample = context;
    return sampler_highest_later_sp(sample->sampler, sample->thread->tid);
}

static struct unwind_result unwind(struct sample_taker *taker, struct thread *thread,
                                   const struct news *news)
{
    const struct raw_sample *sample = &news->sample;
    struct process *process = &thread->subject->process;
    /* Within an exec, the registers are still those of the program before. */
    if (!sample->word_size || (sample->kernel_frame_count &&
                               !process_locate(process, sample->registers.value[X86_PC]).mapping)) {
        unwind_history_free(&thread->history);
        return (struct unwind_result){.problem = &problem_no_stack};
    }
    process->word_size = sample->word_size;
    struct unwind_request request = {
        .process = process,
        .tid = thread->tid,
        .time = news->time,
        .registers = &sample->registers,
        .stack = sample->stack,
        .stack_size = sample->stack_size,
        .may_read_live = clock_now() - news->time < LIVE_READ_AGE,
        .history = &thread->history,
        .epoch = taker->tracker->journal->segment,
        .step = thread->subject->runtimes.count ? step_in_runtimes : NULL,
        .highest_later_sp = highest_later_sp,
        .context = &(struct sample_context){taker->sampler, thread},
    };
    return unwinder_walk(taker->unwinder, &request);
}

static uint32_t write_stack(struct sample_taker *taker, struct thread *thread,
                            const struct news *news, const struct unwind_result *walked)
{
    struct journal *journal = taker->tracker->journal;
    const struct raw_sample *sample = &news->sample;
    taker->locations.count = 0;
    for (size_t i = walked->frame_count; i--;) {
        const struct frame *frame = &walked->frames[i];
        vector_push(&taker->locations,
                    frame->image && frame->image->binary
                        ? journal_native_location(journal, frame->image, frame->offset, i == 0)
                        : code_locations_find(thread->subject, frame, news->time, i == 0));
    }
    for (size_t i = sample->kernel_frame_count; i--;) {
        uint64_t address = sample->kernel_frames[i] - (i > 0);
        vector_push(&taker->locations, journal_native_location(journal, NULL, address, false));
    }
    return journal_stack(journal, &thread->last_stack, walked->kept_frames,
                         (struct id_list){taker->locations.items, taker->locations.count});
}

void sample_taker_take(struct sample_taker *taker, const struct news *news, uint64_t round)
{
    struct journal *journal = taker->tracker->journal;
    struct thread *thread = tracker_thread(taker->tracker, news);
    subject_poll(thread->subject, round);
    code_timeline_advance(thread->subject, news->time);
    thread->subject->locations.last_sample_time = news->time;
    struct unwind_result walked = unwind(taker, thread, news);
    if (walked.outgrew_copy) {
        taker->deep_run = news->time - taker->last_deep_time < DEEP_GAP ? taker->deep_run + 1 : 1;
        taker->last_deep_time = news->time;
    }
    struct sample_record record = {
        .time = news->time,
        .thread = thread->id,
        .stack = write_stack(taker, thread, news, &walked),
        .event = SAMPLED_EVENT_ID,
        .flags = walked.complete ? 0 : SAMPLE_TRUNCATED,
        .problem = journal_problem(journal, walked.problem),
        .period = news->sample.period,
    };
    journal_add(journal, &(struct record){RECORD_SAMPLE, .sample = record});
    taker->samples++;
}

bool sample_taker_expects_deep_stacks(const struct sample_taker *taker, uint64_t now)
{
    return taker->deep_run >= DEEP_RUN && now - taker->last_deep_time < DEEP_GAP;
}

void sample_taker_count_loss(struct sample_taker *taker, const struct news *news)
{
    struct journal *journal = taker->tracker->journal;
    bool lost = news->kind == NEWS_LOST;
    struct lost_record record = {
        news->time, journal_problem(journal, lost ? &problem_lost : &problem_throttled),
        news->count};
    journal_add(journal, &(struct record){RECORD_LOST, .lost = record});
    taker->lost += lost ? news->count : 0;
}

void sample_taker_free(struct sample_taker *taker)
{
    if (taker->unwinder)
        unwinder_free(taker->unwinder);
    vector_free(&taker->locations);
}
