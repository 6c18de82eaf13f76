#include "unwind/walk_memo.h"

#include "base/clock.h"
#include "unwind/stack_reader.h"

/* A JIT that frees code unannounced needs longer than this to put the like of it in its place. */
#define MEMO_AGE (50 * MILLISECOND)

void memo_pass_begin(struct memo_pass *pass, struct walk_memo *memo, const struct walk *walk,
                     uint64_t epoch)
{
    if (memo->epoch != epoch || walk->time - memo->time > MEMO_AGE)
        memo->steps.count = 0;
    memo->epoch = epoch;
    memo->time = walk->time;
    pass->memo = memo;
    pass->steps.count = 0;
    pass->candidates = memo->steps.count;
    pass->checked = pass->joined = false;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

/* A caller's step can depend on the registers that calls preserve, and on its callee. */
static uint64_t hash_state(const struct walk *walk, uint64_t callee)
{
    static const uint8_t preserved_64[] = {X86_PC,  X86_BP,  X86_BX, X86_R12,
                                           X86_R13, X86_R14, X86_R15};
    static const uint8_t preserved_32[] = {X86_PC, X86_BP, X86_BX, X86_SI, X86_DI};
    bool is_64 = walk->process->word_size == 8;
    const uint8_t *numbers = is_64 ? preserved_64 : preserved_32;
    size_t count = is_64 ? sizeof preserved_64 : sizeof preserved_32;
    uint64_t hash = mix(1, callee);
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, registers_has(&walk->registers, numbers[i])
                             ? walk->registers.value[numbers[i]]
                             : 1);
    return hash | 1;
}

static size_t count_sound_reads(const struct walk_memo *memo, const struct stack_reader *stack)
{
    size_t count = 0;
    for (uint64_t word; count < memo->reads.count; count++) {
        const struct stack_read *read = &memo->reads.items[count];
        if (!stack_window_read(&stack->copy, read->address, stack->word_size, &word) ||
            word != read->word)
            break;
    }
    return count;
}

/* A step that takes its callee's frame back cannot be the first of the skipped ones. */
static void review_last_step(struct memo_pass *pass, const struct walk *walk)
{
    struct memo_step *last = pass->steps.count ? &vector_last(&pass->steps) : NULL;
    if (last && last->frames &&
        (walk->frames.count < last->frames ||
         walk->frames.items[last->frames - 1].address != pass->callee))
        last->state = 0;
}

bool memo_pass_joins(struct memo_pass *pass, const struct walk *walk)
{
    const struct walk_memo *memo = pass->memo;
    review_last_step(pass, walk);
    pass->callee = walk->frames.count ? vector_last(&walk->frames).address : 0;
    struct memo_step step = {walk->registers.value[X86_SP],
                             walk->interrupted ? 0 : hash_state(walk, pass->callee),
                             walk->frames.count, walk->reads.count};
    while (pass->candidates && memo->steps.items[pass->candidates - 1].sp < step.sp)
        pass->candidates--;
    const struct memo_step *old =
        pass->candidates ? &memo->steps.items[pass->candidates - 1] : NULL;
    if (old && step.state && old->sp == step.sp && old->state == step.state) {
        if (!pass->checked)
            pass->sound_reads = count_sound_reads(memo, walk->stack);
        pass->checked = true;
        pass->joined = old->reads <= pass->sound_reads;
    }
    if (!pass->joined)
        vector_push(&pass->steps, step);
    return pass->joined;
}

size_t memo_pass_end(struct memo_pass *pass, const struct walk *walk, bool remember)
{
    struct walk_memo *memo = pass->memo;
    struct memo_step kept =
        pass->joined ? memo->steps.items[pass->candidates - 1] : (struct memo_step){0};
    if (!pass->joined)
        review_last_step(pass, walk);
    memo->steps.count = pass->joined && remember ? pass->candidates : 0;
    memo->reads.count = kept.reads;
    if (!remember)
        return kept.frames;
    for (size_t i = pass->steps.count; i--;) {
        struct memo_step step = pass->steps.items[i];
        step.frames = kept.frames + walk->frames.count - step.frames;
        step.reads = kept.reads + walk->reads.count - step.reads;
        vector_push(&memo->steps, step);
    }
    for (size_t i = walk->reads.count; i--;)
        vector_push(&memo->reads, walk->reads.items[i]);
    return kept.frames;
}

void walk_memo_free(struct walk_memo *memo)
{
    vector_free(&memo->steps);
    vector_free(&memo->reads);
}
