#include "jit/channel_event.h"

#include "channel_format.h"

_Static_assert(CHANNEL_REGISTER_COUNT == X86_REGISTER_COUNT, "both use DWARF's numbers");

bool channel_event_read(uint32_t type, struct cursor body, struct program_event *event)
{
    event->type = type;
    event->time = cursor_u64(&body);
    event->tid = cursor_u32(&body);
    uint32_t stack_size = cursor_u32(&body);
    event->stack = cursor_take(&body, stack_size);
    event->fields = body;
    return !body.failed && stack_size <= sizeof(struct channel_stack) + CHANNEL_STACK_LIMIT;
}

bool channel_event_stack(const struct program_event *event, struct event_stack *stack)
{
    struct cursor in = event->stack;
    struct registers *registers = &stack->registers;
    for (size_t i = 0; i < X86_REGISTER_COUNT; i++)
        registers->value[i] = cursor_u64(&in);
    registers->known = cursor_u32(&in) & ((1U << X86_REGISTER_COUNT) - 1);
    stack->word_size = cursor_u32(&in);
    stack->caller = cursor_u64(&in);
    stack->bytes = in;
    return !in.failed && registers_has(registers, X86_PC) && registers_has(registers, X86_SP) &&
           registers->value[X86_SP] <= UINT64_MAX - in.left &&
           (stack->word_size == sizeof(uint32_t) || stack->word_size == sizeof(uint64_t));
}

const char *channel_event_text(struct cursor *fields, size_t limit)
{
    size_t before = fields->left;
    const char *text = cursor_text(fields);
    if (before - fields->left > limit + 1)
        cursor_fail(fields);
    return text;
}
