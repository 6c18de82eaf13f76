#include "record/sample_taker.h"

#include "base/clock.h"
#include "record/subject_runtimes.h"
#include "record/wall_problems.h"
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
    if (subject_begin_walk(thread->subject, &sample->capture, news->time))
        walk_memo_free(&thread->history.memo);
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
        .has_labels = thread->subject->labels.are_used,
        .jumps_over_labels = thread->subject->labels.are_jumped_over,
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
    taker->locations.ids.count = 0;
    stack_locations_add(&taker->locations, thread->subject, walked, news->time);
    for (size_t i = sample->kernel_frame_count; i--;) {
        uint64_t address = sample->kernel_frames[i] - (i > 0);
        vector_push(&taker->locations.ids, journal_native_location(journal, NULL, address, false));
    }
    return journal_stack(journal, &thread->last_stack, walked->kept_frames,
                         (struct id_list){taker->locations.ids.items, taker->locations.ids.count});
}

static struct unwind_result unwind_at_its_time(struct sample_taker *taker, struct thread *thread,
                                               const struct news *news, uint64_t round)
{
    subject_poll(thread->subject, round);
    code_timeline_advance(thread->subject, news->time);
    thread->subject->locations.last_sample_time = news->time;
    return unwind(taker, thread, news);
}

static struct stack_memo walk_stack(struct sample_taker *taker, struct thread *thread,
                                    const struct news *news, uint64_t round)
{
    struct journal *journal = taker->tracker->journal;
    struct unwind_result walked = unwind_at_its_time(taker, thread, news, round);
    if (walked.outgrew_copy) {
        taker->deep_run = news->time - taker->last_deep_time < DEEP_GAP ? taker->deep_run + 1 : 1;
        taker->last_deep_time = news->time;
    }
    return (struct stack_memo){
        .is_filled = true,
        .segment = journal->segment,
        .stack = write_stack(taker, thread, news, &walked),
        .flags = walked.complete ? 0 : SAMPLE_TRUNCATED,
        .problem = journal_problem(journal, walked.problem),
    };
}

static struct stack_memo missing_stack(struct journal *journal, const struct raw_sample *sample)
{
    return (struct stack_memo){
        .is_filled = true,
        .segment = journal->segment,
        .flags = SAMPLE_TRUNCATED,
        .problem = journal_problem(journal, wall_problem_missing(sample)),
    };
}

static struct stack_memo find_stack(struct sample_taker *taker, struct thread *thread,
                                    const struct news *news, uint64_t round)
{
    struct journal *journal = taker->tracker->journal;
    const struct raw_sample *sample = &news->sample;
    struct stack_memo *memo = sample->memo;
    /* A sampler that polls for mappings may have told of more since a walk that failed. */
    bool may_improve = sample->origin == STACK_OWN && memo && memo->flags & SAMPLE_TRUNCATED;
    if (sample->is_unchanged && memo->is_filled && memo->segment == journal->segment &&
        !may_improve) {
        struct stack_memo known = *memo;
        if (sample->origin == STACK_BORROWED && !(known.flags & SAMPLE_TRUNCATED))
            known.problem = journal_problem(journal, wall_problem_borrowed(sample));
        return known;
    }
    /* A borrowed stack is not walked again: its code may have gone since. */
    struct stack_memo found = sample->origin == STACK_OWN ? walk_stack(taker, thread, news, round)
                                                          : missing_stack(journal, sample);
    if (memo)
        *memo = found;
    return found;
}

static void refresh_tags(struct thread *thread, uint64_t time)
{
    code_timeline_advance(thread->subject, time);
    const char *tags =
        subject_thread_tags(thread->subject, thread->tid, &thread->inner_tid, thread->start_time);
    if (tags && thread->tags && strcmp(tags, thread->tags) == 0)
        return;
    free(thread->tags);
    thread->tags = tags ? text_copy(tags) : NULL;
}

/* A wait that was read after the round's time may have begun after it too, under other tags. */
static void look_ahead_for_tags(struct thread *thread, uint64_t time)
{
    struct subject *subject = thread->subject;
    if (!subject->guests.all.count)
        return;
    subject_drain_channels(subject);
    if (!thread->inner_tid)
        thread->inner_tid = subject_inner_tid(subject, thread->tid);
    const char *tags = code_timeline_tags_ahead(&subject->timeline, thread->inner_tid, time);
    if (tags) {
        free(thread->tags);
        thread->tags = text_copy(tags);
    }
}

/*
 * A sampler that polls books time once the thread has moved on, perhaps to other tags. So a stack
 * that it hands over again has the tags that came with it, which are `kept`.
 */
static const char *find_tags(struct sample_taker *taker, struct thread *thread,
                             const struct news *news, uint32_t kept)
{
    const struct raw_sample *sample = &news->sample;
    if (!kept && (!sample->is_unchanged || sample->origin != STACK_OWN))
        refresh_tags(thread, news->time);
    if (!sample->memo || sampler_info(taker->sampler)->tells_switches)
        return thread->tags;
    if (sample->is_preview)
        look_ahead_for_tags(thread, sample->read_time);
    sample->memo->tags =
        kept ? kept : interner_add_text(&taker->memo_tags, thread->tags ? thread->tags : "");
    return interner_text(&taker->memo_tags, sample->memo->tags);
}

static uint32_t find_kept_tags(struct sample_taker *taker, const struct raw_sample *sample)
{
    uint32_t segment = taker->tracker->journal->segment;
    if (taker->memo_tags_segment != segment)
        interner_free(&taker->memo_tags);
    taker->memo_tags_segment = segment;
    return sample->is_unchanged && sample->memo->segment == segment ? sample->memo->tags : 0;
}

void sample_taker_take(struct sample_taker *taker, const struct news *news, uint64_t round)
{
    struct journal *journal = taker->tracker->journal;
    struct thread *thread = tracker_thread(taker->tracker, news);
    const struct raw_sample *sample = &news->sample;
    uint32_t kept_tags = find_kept_tags(taker, sample);
    struct stack_memo found = find_stack(taker, thread, news, round);
    const char *tags = find_tags(taker, thread, news, kept_tags);
    if (sample->is_preview)
        return;
    struct sample_record record = {
        .time = sample->first_time ? sample->first_time : news->time,
        .thread = thread->id,
        .stack = found.stack,
        .event = SAMPLED_EVENT_ID,
        .flags = found.flags,
        .problem = found.problem,
        .period = sample->period,
        .repeats = sample->repeats,
        .state = sample->state,
        .call = sample->call,
        .tags = tags,
    };
    journal_add(journal, &(struct record){RECORD_SAMPLE, .sample = record});
    taker->samples += 1 + sample->repeats;
}

/* How many of the innermost frames are the library's own. */
static size_t count_own_frames(const struct unwind_result *walked, uint64_t caller)
{
    for (size_t i = 1; i < walked->frame_count; i++) {
        if (walked->frames[i].address + 1 == caller)
            return i;
    }
    return 0;
}

struct stack_memo sample_taker_walk_event(struct sample_taker *taker, struct thread *thread,
                                          const struct event_stack *stack, uint64_t time,
                                          uint64_t round)
{
    struct journal *journal = taker->tracker->journal;
    struct news news = {.time = time,
                        .sample = {.word_size = stack->word_size,
                                   .registers = stack->registers,
                                   .stack = stack->bytes.at,
                                   .stack_size = stack->bytes.left}};
    struct unwind_result walked = unwind_at_its_time(taker, thread, &news, round);
    struct stack_locations *locations = &taker->locations;
    locations->ids.count = 0;
    stack_locations_add(locations, thread->subject, &walked, time);
    locations->ids.count -= count_own_frames(&walked, stack->caller);
    uint32_t id = journal_stack(journal, &thread->last_stack, 0,
                                (struct id_list){locations->ids.items, locations->ids.count});
    vector_free(&thread->last_stack.nodes);
    unwind_history_free(&thread->history);
    return (struct stack_memo){.stack = id, .flags = walked.complete ? 0 : SAMPLE_TRUNCATED};
}

bool sample_taker_expects_deep_stacks(const struct sample_taker *taker, uint64_t now)
{
    return taker->deep_run >= DEEP_RUN && now - taker->last_deep_time < DEEP_GAP;
}

void sample_taker_count_loss(struct sample_taker *taker, const struct news *news)
{
    struct journal *journal = taker->tracker->journal;
    bool lost = news->kind == NEWS_LOST;
    struct problem problem = lost ? problem_lost : problem_throttled;
    if (lost && news->reason)
        problem = (struct problem){PROBLEM_LOST, news->reason->cause, news->reason->fix};
    struct lost_record record = {news->time, catalog_problem(&journal->catalog, &problem),
                                 news->count};
    journal_add(journal, &(struct record){RECORD_LOST, .lost = record});
    taker->lost += lost ? news->count : 0;
}

void sample_taker_free(struct sample_taker *taker)
{
    if (taker->unwinder)
        unwinder_free(taker->unwinder);
    vector_free(&taker->locations.ids);
    interner_free(&taker->memo_tags);
}
