#include "testing.h"

#include "runtime/python/trampoline.h"
#include "unwind/unwinder.h"

#define SP 0x7000
#define LIVE_BP 0xb0

struct probe {
    uint32_t size;
    uint32_t offset;
    uint64_t pc; /* the caller's */
    uint64_t bp;
};

static enum step leave_once(void *context, struct walk *walk, const struct place *place)
{
    const struct probe *probe = context;
    (void)place;
    assert_int_equal(trampoline_leave(trampoline_of_size(probe->size), walk, probe->offset),
                     STEP_DONE);
    assert_int_equal(walk->registers.value[X86_PC], probe->pc);
    assert_int_equal(walk->registers.value[X86_BP], probe->bp);
    return STEP_ROOT;
}

static void each_instruction_finds_the_caller(void **state)
{
    (void)state;
    static const uint64_t stack[] = {0xa0, 0xa1};
    struct probe probes[] = {
        {11, 0, 0xa0, LIVE_BP},  {11, 4, 0xa1, LIVE_BP}, {11, 6, 0xa1, LIVE_BP},
        {11, 10, 0xa0, LIVE_BP}, {15, 4, 0xa0, LIVE_BP}, {15, 8, 0xa1, LIVE_BP},
        {8, 0, 0xa0, LIVE_BP},   {8, 1, 0xa1, 0xa0},     {8, 6, 0xa1, 0xa0},
        {8, 7, 0xa0, LIVE_BP},   {12, 4, 0xa0, LIVE_BP}, {12, 5, 0xa1, 0xa0},
    };
    struct process process = {.word_size = 8, .root = -1, .memory = memory_none()};
    struct registers registers = {0};
    registers_set(&registers, X86_PC, 0x1000);
    registers_set(&registers, X86_SP, SP);
    registers_set(&registers, X86_BP, LIVE_BP);
    struct unwinder *unwinder = unwinder_new();
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        CLEANUP(unwind_history_free) struct unwind_history history = {0};
        struct unwind_request request = {
            .process = &process,
            .history = &history,
            .registers = &registers,
            .stack = (const uint8_t *)stack,
            .stack_size = sizeof stack,
            .step = leave_once,
            .context = &probes[i],
        };
        assert_true(unwinder_walk(unwinder, &request).complete);
    }
    unwinder_free(unwinder);
    assert_null(trampoline_of_size(9));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_finds_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
