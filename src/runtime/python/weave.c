#include "runtime/python/weave.h"

static const struct problem problem_unread = {
    PROBLEM_UNNAMED,
    "Python frames could not be read: they were half made, or are a greenlet's parent's",
    "Nothing, if they are few. Otherwise try --sampler perf, with CPython 3.12 or later.",
};

static const struct problem problem_not_captured = {
    PROBLEM_UNNAMED,
    "Python frames are unknown in a process's first moments, and in the stacks of events",
    "For events, set PYTHONPERFSUPPORT=1, with CPython 3.12 or later.",
};

static const struct problem problem_too_deep = {
    PROBLEM_TRUNCATED,
    "only the innermost 4,096 Python frames are read, since the thread waits meanwhile",
    "Nothing: the innermost frames are right.",
};

static const struct problem problem_unpaired = {
    PROBLEM_TRUNCATED,
    "the walk of the C stack passed over a run of Python's evaluator",
    "Build the native code that Python calls with unwind tables.",
};

void weave_begin(struct weave *weave, const struct capture *capture, uint64_t time)
{
    weave->is_captured = capture;
    weave->next_run = 0;
    snapshot_load(&weave->snapshot, capture ? capture->bytes : NULL, capture ? capture->size : 0,
                  time);
}

static const struct chain_run *find_next_run(const struct weave *weave)
{
    const struct snapshot *snapshot = &weave->snapshot;
    return weave->next_run < snapshot->runs.count ? &snapshot->runs.items[weave->next_run] : NULL;
}

/* A run that has no frame at the moment, on its way in or out, stays the C function that it is. */
static void add_run(struct weave *weave, struct walk *walk, const struct chain_run *run)
{
    uint64_t evaluator = vector_last(&walk->frames).address;
    walk->frames.count -= run->frame_count > 0;
    for (size_t i = 0; i < run->frame_count; i++) {
        const struct snapshot_frame *frame = &weave->snapshot.frames.items[run->first_frame + i];
        if (frame->code)
            vector_push(&walk->frames,
                        (struct frame){.address = frame->code->address + frame->offset,
                                       .offset = frame->offset,
                                       .code = frame->code});
        else
            walk_add_unnamed(walk, evaluator, &problem_unread);
    }
    weave->next_run++;
}

/* Further in than all runs, an evaluator has not linked its first frame yet, or has let go of it.
 */
static void mark_unpaired(const struct weave *weave, struct walk *walk, uint64_t sp)
{
    const struct chain_run *run = find_next_run(weave);
    if (run && !weave->next_run && run->anchor >= sp)
        return;
    uint64_t evaluator = walk->frames.items[--walk->frames.count].address;
    walk_add_unnamed(walk, evaluator, weave->is_captured ? &problem_unread : &problem_not_captured);
}

enum step weave_step(struct weave *weave, struct walk *walk, const struct place *place,
                     bool is_evaluator)
{
    const struct chain_run *run = find_next_run(weave);
    uint64_t sp = walk->registers.value[X86_SP];
    /* A signal's handler may be on a stack of its own, further up. */
    if (run && run->anchor < sp && weave->next_run)
        return walk_fail(walk, &problem_unpaired);
    if (run && run->anchor == CHAIN_NO_ANCHOR && is_evaluator)
        return walk_fail(walk, &problem_too_deep);
    size_t callees = walk->frames.count;
    walk_add(walk, place);
    enum step step = walk_leave(walk, place);
    if (walk->frames.count == callees)
        return step;
    if (step == STEP_DONE && run && run->anchor >= sp &&
        run->anchor < walk->registers.value[X86_SP])
        add_run(weave, walk, run);
    else if (is_evaluator)
        mark_unpaired(weave, walk, sp);
    bool is_cut = weave->snapshot.end == CHAIN_TOO_DEEP && !find_next_run(weave);
    return is_cut ? walk_fail(walk, &problem_too_deep) : step;
}
