#include "query/tiers/history.h"

#include <string.h>

#include "base/clock.h"

#define HOT_PARTS 100
#define HOT_SAMPLES 10
/* Far more than any VM has compilers. */
#define STEP_LIMIT 32
/* Code that the recorder noticed at one look is dated in the order of its addresses. */
#define ONE_LOOK MILLISECOND

const char *const step_source_names[] = {"compiled", "sampled", "inlined"};

struct historian {
    const struct selection *selection;
    struct tier_history *history;
    struct map places; /* from a process and a function to the history's, from 1 */
};

static bool is_slow(enum tier tier)
{
    return tier == TIER_INTERPRETER || tier == TIER_BASELINE || tier == TIER_PRECOMPILED;
}

static bool is_managed_tier(enum tier tier)
{
    return is_slow(tier) || tier == TIER_OPTIMISED || tier == TIER_JIT;
}

static uint32_t find_place(struct historian *historian, uint32_t process, uint32_t function)
{
    uint64_t key = map_pair(process, function);
    if (!map_get(&historian->places, key)) {
        vector_push(&historian->history->functions,
                    (struct function_history){.function = function,
                                              .process = process,
                                              .first_slow = UINT64_MAX,
                                              .optimised_at = UINT64_MAX});
        map_put(&historian->places, key, historian->history->functions.count);
    }
    return map_get(&historian->places, key);
}

static void add_step(struct function_history *function, struct tier_step step)
{
    vector_each (known, &function->steps) {
        if (known->tier == step.tier && known->source == step.source &&
            known->compiler == step.compiler && known->is_osr == step.is_osr) {
            known->time = MIN(known->time, step.time);
            known->last_time = MAX(known->last_time, step.last_time);
            known->count += step.count;
            return;
        }
    }
    if (function->steps.count < STEP_LIMIT)
        vector_push(&function->steps, step);
}

static void add_code(struct historian *historian, const struct profile_code *code)
{
    const struct selection *selection = historian->selection;
    const struct profile *profile = selection->profile;
    struct tier_history *history = historian->history;
    /* What came before sampling is dated at its start. */
    if (code->time <= profile->runs.items[profile->processes.items[code->process].run].start)
        history->processes[code->process].missed_start = true;
    uint32_t place = find_place(historian, code->process, code->function);
    struct function_history *function = &history->functions.items[place - 1];
    if (code->tier == TIER_OPTIMISED)
        function->optimised_at = MIN(function->optimised_at, code->time);
    if (code->flags & CODE_RECORD_BYTECODE) {
        function->copies += !function->copies || code->time > function->last_copied;
        function->last_copied = MAX(function->last_copied, code->time);
    } else if (!code->compilations) {
        return;
    }
    bool is_chosen = query_covers_time(selection->query, code->time);
    add_step(function, (struct tier_step){.time = code->time,
                                          .last_time = is_chosen ? code->time : 0,
                                          .count = is_chosen ? code->compilations : 0,
                                          .compiler = code->compiler,
                                          .tier = code->tier,
                                          .is_osr = code->flags & CODE_RECORD_OSR});
}

/* Code that is not counted was restated, or came with a fork; bytecode never is counted. */
static bool tells_of_history(const struct profile_code *code)
{
    if (!code->function || !is_managed_tier(code->tier) || code->flags & CODE_RECORD_PIECE)
        return false;
    if (code->flags & CODE_RECORD_BYTECODE)
        return *code->compiler;
    return code->compilations || code->tier == TIER_OPTIMISED || code->tier == TIER_BASELINE;
}

static void add_compilations(struct historian *historian)
{
    const struct selection *selection = historian->selection;
    vector_each (code, &selection->profile->code) {
        if (code->process && selection->choice.processes[code->process] && tells_of_history(code))
            add_code(historian, code);
    }
}

static bool is_in_managed_code(const struct profile *profile, const struct sample_group *group)
{
    uint32_t function = profile_stack_frame(profile, group->stack)->function;
    return is_managed_tier(group->tier) &&
           profile->functions.items[function].flags & FUNCTION_MANAGED;
}

/* Threads that never run the same compiled code are taken to compile each for itself. */
static void count_isolated_threads(struct historian *historian)
{
    const struct selection *selection = historian->selection;
    const struct profile *profile = selection->profile;
    AUTO_FREE uint32_t *thread_of_code = allocate_zeroed(profile->code.count, sizeof(uint32_t));
    AUTO_FREE bool *is_counted = allocate_zeroed(profile->threads.count, sizeof(bool));
    AUTO_FREE bool *shares_code = allocate_zeroed(profile->processes.count, sizeof(bool));
    vector_each (group, &selection->groups) {
        if (!is_in_managed_code(profile, group))
            continue;
        uint32_t code = profile_stack_frame(profile, group->stack)->code;
        uint32_t thread = selection_context(selection, group)->thread;
        uint32_t process = profile->threads.items[thread].process;
        uint64_t *count = &historian->history->processes[process].isolated_threads;
        shares_code[process] |= code && thread_of_code[code] && thread_of_code[code] != thread;
        *count = shares_code[process] ? 0 : *count + !is_counted[thread];
        thread_of_code[code] = thread;
        is_counted[thread] = true;
    }
}

static void add_group(struct historian *historian, const struct sample_group *group)
{
    const struct profile *profile = historian->selection->profile;
    const struct profile_frame *frame = profile_stack_frame(profile, group->stack);
    if (!is_in_managed_code(profile, group))
        return;
    uint32_t thread = selection_context(historian->selection, group)->thread;
    uint32_t place = find_place(historian, profile->threads.items[thread].process, frame->function);
    struct function_history *function = &historian->history->functions.items[place - 1];
    struct process_history *process = &historian->history->processes[function->process];
    function->samples += group->samples;
    function->ran_optimised |= group->tier == TIER_OPTIMISED;
    process->samples += group->samples;
    historian->history->samples += group->samples;
    process->tail_samples += group->in_tail;
    if (is_slow(group->tier)) {
        function->slow_samples += group->samples;
        function->slow_in_tail += group->in_tail;
        function->first_slow = MIN(function->first_slow, group->first_time);
        function->last_slow = MAX(function->last_slow, group->last_time);
        process->slow_in_tail += group->in_tail;
    }
    bool is_inlined = frame->inline_depth || frame->flags & FRAME_WAS_INLINED;
    add_step(function, (struct tier_step){.time = group->first_time,
                                          .compiler = "",
                                          .tier = group->tier,
                                          .source = is_inlined ? STEP_INLINED : STEP_SAMPLED});
}

static void note_optimised_frames(struct historian *historian)
{
    const struct profile *profile = historian->selection->profile;
    vector_each (frame, &profile->frames) {
        uint64_t key = map_pair(profile->code.items[frame->code].process, frame->function);
        uint32_t place = frame->tier == TIER_OPTIMISED ? map_get(&historian->places, key) : 0;
        if (place)
            historian->history->functions.items[place - 1].ran_optimised = true;
    }
}

static int earliest_first(const void *left, const void *right)
{
    const struct tier_step *a = left;
    const struct tier_step *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->tier != b->tier)
        return COMPARE(a->tier, b->tier);
    return a->source != b->source ? COMPARE(a->source, b->source)
                                  : strcmp(a->compiler, b->compiler);
}

static void raise_within_one_look(struct tier_step *steps, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct tier_step step = steps[i];
        size_t at = i;
        for (; at && is_slow(step.tier) && steps[at - 1].tier == TIER_OPTIMISED &&
               step.time - steps[at - 1].time < ONE_LOOK;
             at--)
            steps[at] = steps[at - 1];
        step.time = at < i ? steps[at + 1].time : step.time;
        steps[at] = step;
    }
}

/* A sample is a step only if it is the first sign of its tier, and no step back. */
static void order_steps(struct function_history *function)
{
    bool compiled[TIER_COUNT] = {0};
    bool reached[TIER_COUNT] = {0};
    vector_each (step, &function->steps)
        compiled[step->tier] |= step->source == STEP_COMPILED;
    vector_sort(&function->steps, earliest_first);
    raise_within_one_look(function->steps.items, function->steps.count);
    size_t kept = 0;
    vector_each (step, &function->steps) {
        bool is_back = is_slow(step->tier) && (reached[TIER_BASELINE] || reached[TIER_OPTIMISED]);
        if (step->source != STEP_COMPILED && (reached[step->tier] || is_back))
            continue;
        /* Code may be noticed a little after it first ran. */
        if (step->source == STEP_SAMPLED && compiled[step->tier])
            continue;
        reached[step->tier] = true;
        function->steps.items[kept++] = *step;
    }
    function->steps.count = kept;
}

static int most_sampled_first(const void *left, const void *right)
{
    const struct function_history *a = left;
    const struct function_history *b = right;
    if (a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    return COMPARE(map_pair(a->process, a->function), map_pair(b->process, b->function));
}

static void start_processes(const struct profile *profile, struct tier_history *history)
{
    for (size_t i = 1; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        history->processes[i] = (struct process_history){
            .tail_start = process_tail_start(process),
            .missed_start = profile->runs.items[process->run].attached,
        };
    }
}

static void finish_functions(struct tier_history *history)
{
    vector_each (function, &history->functions) {
        struct process_history *process = &history->processes[function->process];
        order_steps(function);
        if (function->optimised_at == UINT64_MAX)
            continue;
        process->optimised++;
        process->optimised_in_tail += function->optimised_at >= process->tail_start;
    }
    vector_sort(&history->functions, most_sampled_first);
}

void tier_history_make(const struct selection *selection, struct tier_history *history)
{
    const struct profile *profile = selection->profile;
    const struct profile_event *event = selection_event(selection);
    *history = (struct tier_history){
        .has_times = profile->duration && profile_event_is_sampled(event) &&
                     !(event->flags & EVENT_IS_AMOUNT),
        .processes = allocate_zeroed(profile->processes.count, sizeof *history->processes)};
    if (!history->has_times)
        return;
    struct historian historian = {selection, history, {0}};
    start_processes(profile, history);
    add_compilations(&historian);
    vector_each (group, &selection->groups)
        add_group(&historian, group);
    if (history->samples)
        count_isolated_threads(&historian);
    note_optimised_frames(&historian);
    finish_functions(history);
    map_free(&historian.places);
}

void tier_history_free(struct tier_history *history)
{
    vector_each (function, &history->functions)
        vector_free(&function->steps);
    vector_free(&history->functions);
    free(history->processes);
}

bool function_history_is_hot(const struct tier_history *history,
                             const struct function_history *function)
{
    return function->samples >= HOT_SAMPLES &&
           function->samples * HOT_PARTS >= history->processes[function->process].samples;
}
