#include "walking.h"

#include "base/clock.h"
#include "fuzz.h"

static uint64_t no_later_sp(void *context)
{
    (void)context;
    return 0;
}

struct unwind_result fuzz_walk(struct fuzz_walker *walker, const struct registers *registers,
                               const void *stack, size_t size)
{
    AUTO_FREE uint8_t *exact = bytes_copy(stack, size);
    struct unwind_request request = walker->request;
    request.time = clock_now();
    request.registers = registers;
    request.stack = exact;
    request.stack_size = size;
    request.may_read_live = true;
    request.history = &walker->history;
    request.highest_later_sp = no_later_sp;
    if (!walker->unwinder)
        walker->unwinder = unwinder_new();
    struct unwind_result result = unwinder_walk(walker->unwinder, &request);
    FUZZ_CHECK(result.complete || result.problem);
    for (size_t i = 0; i < result.frame_count; i++) {
        const struct frame *frame = &result.frames[i];
        if (!frame->code)
            continue;
        FUZZ_CHECK(frame->offset < frame->code->size);
        fuzz_use_function(&frame->code->function);
    }
    return result;
}

struct registers fuzz_registers(const void *words)
{
    struct registers registers = {.known = (1U << X86_REGISTER_COUNT) - 1};
    memcpy(registers.value, words, sizeof registers.value);
    return registers;
}

void fuzz_walker_free(struct fuzz_walker *walker)
{
    if (walker->unwinder)
        unwinder_free(walker->unwinder);
    unwind_history_free(&walker->history);
}
