#include "unwind/unwinder.h"

#include "base/clock.h"
#include "unwind/problems.h"
#include "unwind/site_cache.h"
#include "unwind/stack_reader.h"

struct unwinder {
    struct walk walk;
    struct stack_reader stack;
    struct site_cache sites;
    struct memo_pass pass;
    struct label_finder labels;
};

struct unwinder *unwinder_new(void)
{
    struct unwinder *unwinder = allocate_zeroed(1, sizeof *unwinder);
    unwinder->walk.stack = &unwinder->stack;
    unwinder->walk.sites = &unwinder->sites;
    return unwinder;
}

static enum step step_once(struct walk *walk, const struct unwind_request *request)
{
    /* A call may be its function's last instruction, so a return address can lie in the next. */
    uint64_t pc = walk->registers.value[X86_PC];
    struct place place = process_locate(walk->process, walk->interrupted ? pc : pc - 1);
    /* Bytecode lives in memory that machine code may take over unannounced. */
    if (place.code && place.code->flags & CODE_BYTECODE)
        place.code = NULL;
    if (!place.mapping && !place.code && walk->frames.count)
        return walk_fail(walk, &problem_bad_return);
    enum step step = request->step ? request->step(request->context, walk, &place) : STEP_DECLINED;
    if (step != STEP_DECLINED)
        return step;
    walk_add(walk, &place);
    return walk_leave(walk, &place);
}

static bool live_part_holds(struct unwinder *unwinder, const struct unwind_request *request,
                            size_t frames_from_copy)
{
    struct stack_reader *stack = &unwinder->stack;
    const struct walk *walk = &unwinder->walk;
    bool labels_hold =
        !request->has_labels ||
        label_finder_search_live(&unwinder->labels, walk, &request->history->outer_labels);
    struct outer_history *outer = &request->history->outer;
    if (!stack_reader_anchors_hold(stack) ||
        !outer_history_confirms(outer, walk->frames.items + frames_from_copy,
                                walk->frames.count - frames_from_copy, request->time,
                                clock_now()) ||
        !labels_hold)
        return false;
    uint64_t later_sp = request->highest_later_sp ? request->highest_later_sp(request->context) : 0;
    return !later_sp || (later_sp <= stack_reader_outermost_anchor(stack) &&
                         outer_history_outlasts(outer, request->time));
}

static const struct problem *why_truncated(const struct unwinder *unwinder)
{
    const struct stack_reader *stack = &unwinder->stack;
    if (stack->copy.size == 0)
        return &problem_no_stack;
    if (stack->state == STACK_UNANCHORED)
        return &problem_copy_unanchored;
    if (stack->state == STACK_CHANGED)
        return unwinder->walk.process->memory.denied ? &problem_stack_denied
                                                     : &problem_stack_changed;
    return unwinder->walk.failure ? unwinder->walk.failure : &problem_no_rule;
}

struct unwind_result unwinder_walk(struct unwinder *unwinder, const struct unwind_request *request)
{
    struct walk *walk = &unwinder->walk;
    struct stack_reader *stack = &unwinder->stack;
    walk->process = request->process;
    walk->tid = request->tid;
    walk->time = request->time;
    walk->registers = *request->registers;
    walk->interrupted = true;
    walk->frames.count = 0;
    walk->reads.count = 0;
    walk->failure = NULL;
    walk->doubt = NULL;
    struct stack_window copy = {walk->registers.value[X86_SP], request->stack, request->stack_size};
    stack_reader_begin(stack, copy, walk->process->word_size,
                       request->may_read_live ? &walk->process->memory : NULL);
    /* Labels change under return addresses that do not, so no frame may be skipped. */
    if (request->has_labels)
        walk_memo_free(&request->history->memo);
    unwinder->labels.steps.count = unwinder->labels.labels.count = 0;
    memo_pass_begin(&unwinder->pass, &request->history->memo, walk,
                    request->epoch + walk->process->epoch);

    enum step step = STEP_DONE;
    size_t frames_from_copy = 0;
    for (size_t steps = 0; step == STEP_DONE; steps++) {
        if (request->has_labels)
            label_finder_step(&unwinder->labels, walk);
        if (stack->state == STACK_IN_COPY && memo_pass_joins(&unwinder->pass, walk))
            step = STEP_ROOT;
        else
            step = steps < UNWIND_FRAME_LIMIT ? step_once(walk, request)
                                              : walk_fail(walk, &problem_too_deep);
        /* A runtime may have read its frame's name from the live part too. */
        if (stack->state != STACK_LIVE || frames_from_copy == 0)
            frames_from_copy = walk->frames.count;
    }
    frames_from_copy = MIN(frames_from_copy, walk->frames.count);
    if (stack->state == STACK_LIVE && step == STEP_ROOT &&
        !live_part_holds(unwinder, request, frames_from_copy)) {
        stack->state = STACK_CHANGED;
        step = STEP_FAILED;
    }
    if (step == STEP_FAILED)
        walk->frames.count = frames_from_copy;
    if (request->has_labels && !(step == STEP_ROOT && stack->state == STACK_LIVE))
        label_finder_search_copy(&unwinder->labels, walk,
                                 step == STEP_FAILED && !request->jumps_over_labels);

    const struct problem *doubt = stack->state == STACK_LIVE ? &problem_read_live : walk->doubt;
    return (struct unwind_result){
        .frames = walk->frames.items,
        .frame_count = walk->frames.count,
        .kept_frames = memo_pass_end(&unwinder->pass, walk,
                                     step == STEP_ROOT && !doubt && !request->has_labels),
        .complete = step == STEP_ROOT,
        .problem = step == STEP_ROOT ? doubt : why_truncated(unwinder),
        .outgrew_copy = stack->state == STACK_LIVE || stack->state == STACK_CHANGED,
        .labels = unwinder->labels.labels.items,
        .label_count = unwinder->labels.labels.count,
    };
}

void unwinder_free(struct unwinder *unwinder)
{
    vector_free(&unwinder->walk.frames);
    vector_free(&unwinder->walk.reads);
    vector_free(&unwinder->pass.steps);
    label_finder_free(&unwinder->labels);
    stack_reader_free(&unwinder->stack);
    site_cache_free(&unwinder->sites);
    free(unwinder);
}

void unwind_history_free(struct unwind_history *history)
{
    walk_memo_free(&history->memo);
    outer_history_free(&history->outer);
    outer_history_free(&history->outer_labels);
}
