#include "unwind/row_step.h"

#include "unwind/expression.h"
#include "unwind/problems.h"
#include "unwind/stack_reader.h"

size_t row_shorten(const struct cfi_row *row, struct short_row *short_row)
{
    short_row->cfa = row->cfa;
    short_row->is_signal_frame = row->is_signal_frame;
    short_row->count = 0;
    for (unsigned number = 0; number < X86_REGISTER_COUNT; number++) {
        if (row->registers[number].kind != CFI_SAME)
            short_row->rules[short_row->count++] =
                (struct register_rule){number, row->registers[number]};
    }
    return offsetof(struct short_row, rules) + short_row->count * sizeof *short_row->rules;
}

/* What the rule yields before any load from the stack: an address, or the value itself. */
static bool evaluate(struct walk *walk, const struct cfi_rule *rule, uint64_t bias,
                     const uint64_t *cfa, uint64_t *result)
{
    uint64_t base;
    if (rule->kind == CFI_AT_EXPRESSION || rule->kind == CFI_IS_EXPRESSION)
        return expression_evaluate(walk, rule, bias, cfa, result);
    if (rule->kind == CFI_IS_REGISTER && registers_has(&walk->registers, rule->base))
        base = walk->registers.value[rule->base];
    else if ((rule->kind == CFI_AT_OFFSET || rule->kind == CFI_IS_OFFSET) && cfa)
        base = *cfa;
    else
        return false;
    *result = base + rule->offset;
    return true;
}

static void restore(struct walk *walk, const struct register_rule *entry, uint64_t bias,
                    uint64_t cfa, struct registers *caller)
{
    const struct cfi_rule *rule = &entry->rule;
    uint64_t value;
    bool known = evaluate(walk, rule, bias, &cfa, &value);
    if (known && (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_AT_EXPRESSION)) {
        /* Compilers do not note an epilogue's pops: a slot just below sp is in its register again.
         */
        uint64_t slot = value;
        if (is_in_red_zone(walk->registers.value[X86_SP], slot) && entry->number != X86_PC)
            return;
        known = walk_read(walk, slot, &value);
        if (known && entry->number == X86_PC)
            stack_reader_anchor(walk->stack, slot);
    }
    if (known)
        registers_set(caller, entry->number, value);
    else
        caller->known &= ~(1U << entry->number);
}

/*
 * GCC realigns a stack with rules that lead through rbp, and leaves the one for rbp itself in force
 * after the epilogue has restored it. The slot that it names is then outside the frame.
 */
static bool is_outdated(struct walk *walk, const struct short_row *row,
                        const struct register_rule *entry, uint64_t bias, uint64_t cfa)
{
    uint64_t slot;
    return walk->interrupted && !row->is_signal_frame && entry->number != X86_PC &&
           entry->rule.kind == CFI_AT_EXPRESSION &&
           evaluate(walk, &entry->rule, bias, &cfa, &slot) &&
           (slot >= cfa || slot < walk->registers.value[X86_SP]);
}

enum step row_step(struct walk *walk, const struct short_row *row, uint64_t bias)
{
    const struct register_rule *last = row->count ? &row->rules[row->count - 1] : NULL;
    if (!last || last->number != X86_PC)
        return walk_fail(walk, &problem_bad_row);
    if (last->rule.kind == CFI_UNDEFINED)
        return STEP_ROOT;
    uint64_t cfa;
    if (!evaluate(walk, &row->cfa, bias, NULL, &cfa))
        return walk_fail(walk, &problem_bad_row);

    struct registers caller = walk->registers;
    caller.value[X86_SP] = cfa;
    for (const struct register_rule *entry = row->rules; entry <= last; entry++) {
        if (!is_outdated(walk, row, entry, bias, cfa))
            restore(walk, entry, bias, cfa, &caller);
    }
    if (!registers_has(&caller, X86_PC) || !registers_has(&caller, X86_SP))
        return walk_fail(walk, &problem_bad_row);
    /* Only a signal's frame, or an innermost one that switches stacks, may lead downwards. */
    if (caller.value[X86_SP] <= walk->registers.value[X86_SP] && !row->is_signal_frame &&
        !walk->interrupted)
        return walk_fail(walk, &problem_bad_row);
    walk->registers = caller;
    walk->interrupted = row->is_signal_frame;
    return STEP_DONE;
}
