#include "runtime/node/inlining_landmarks.h"

#include "base/search.h"

struct survey {
    const struct inlining_facts *facts;
    const struct jumps *jumps;
    uint32_t body_end;
    struct inlining_sites landmarks; /* by the last bytes of their instructions */
};

/* Maglev ends each slow path with a jump and a trap, and never returns from one. */
static uint32_t find_body_end(const struct inlining_facts *facts, const struct jumps *jumps)
{
    uint32_t end = facts->exits_start;
    uint32_t stretch_start = 0;
    for (size_t index = 0; index < jumps->list.count; index++) {
        const struct jump *jump = &jumps->list.items[index];
        bool ends_slow_path = jump->kind == JUMP_ALWAYS && index + 1 < jumps->list.count &&
                              jump[1].kind == JUMP_TRAP && jump[1].start == jump->end;
        if (jump->kind == JUMP_RETURN)
            end = facts->exits_start;
        else if (ends_slow_path)
            end = MIN(end, stretch_start);
        if (jump->kind != JUMP_SOMETIMES)
            stretch_start = jump->end;
    }
    return end;
}

/* The call that a jump to a slow path leads straight to, or NULL. */
static const struct inlining_site *slow_call(const struct survey *survey, const struct jump *jump)
{
    const struct jumps *jumps = survey->jumps;
    size_t next = search_count_up_to(jumps->list.items, jumps->list.count, end, jump->target);
    if (jump->target < survey->body_end || next == jumps->list.count)
        return NULL;
    const struct inlining_site *call =
        inlining_sites_at(&survey->facts->calls, jumps->list.items[next].start);
    return call && call->offset >= jump->target ? call : NULL;
}

static void add_landmark(struct survey *survey, uint32_t offset, uint32_t inlined, uint32_t line)
{
    if (offset < survey->body_end)
        vector_push(&survey->landmarks.list, (struct inlining_site){offset, inlined, line});
}

/* A check has no line: if it fails, its function may start again from an earlier one. */
static void find_checks_and_calls(struct survey *survey)
{
    vector_each (call, &survey->facts->calls.list)
        add_landmark(survey, call->offset, call->inlined, call->line);
    vector_each (jump, &survey->jumps->list) {
        const struct inlining_site *goal = inlining_sites_at(&survey->facts->exits, jump->target);
        if (!goal || goal->offset != jump->target)
            goal = slow_call(survey, jump);
        if (goal || jump->kind == JUMP_RETURN)
            add_landmark(survey, jump->end - 1, goal ? goal->inlined : 0, 0);
    }
    inlining_sites_sort(&survey->landmarks);
}

/* A loop ends with a test for interrupts, which tells whose loop it is, from its head to its foot.
 */
static void find_loops(struct survey *survey)
{
    const struct jumps *jumps = survey->jumps;
    for (size_t index = 1; index < jumps->list.count; index++) {
        const struct jump *foot = &jumps->list.items[index];
        if (foot->kind != JUMP_ALWAYS || foot->target >= foot->start ||
            foot->end > survey->body_end)
            continue;
        const struct inlining_site *test = slow_call(survey, foot - 1);
        if (test && foot[-1].start >= foot->target) {
            add_landmark(survey, foot->target, test->inlined, 0);
            add_landmark(survey, foot->end - 1, test->inlined, 0);
        }
    }
    inlining_sites_sort(&survey->landmarks);
}

uint32_t inlining_landmarks_place(struct inlining_sites *sites, const struct inlining_facts *facts,
                                  const struct jumps *jumps)
{
    struct survey survey = {facts, jumps, .body_end = find_body_end(facts, jumps)};
    find_checks_and_calls(&survey);
    find_loops(&survey);
    struct inlining_site previous = {0};
    vector_each (landmark, &survey.landmarks.list) {
        inlining_sites_add(sites, previous.offset + 1,
                           inlining_site_shared(facts, previous, *landmark));
        inlining_sites_add(sites, landmark->offset, *landmark);
        previous = *landmark;
    }
    inlining_sites_add(sites, previous.offset + 1, (struct inlining_site){0});
    inlining_sites_free(&survey.landmarks);
    return survey.body_end;
}
