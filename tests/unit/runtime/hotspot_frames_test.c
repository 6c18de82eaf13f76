/* Leaving compiled frames of a made-up JVM, where a wrong word would pass for a return address. */
#include "fake_jvm.h"
#include "runtime/hotspot/compiled.h"
#include "testing.h"
#include "unwind/stack_reader.h"

enum {
    FRAME_WORDS = 4,
    FRAME_SIZE_WORD = OWNER + 1,
    STACK_WORDS = 8,
    STACK = 0x10000,
    FIRST_BYTE = CODE + SLOT / 2,
    INTERPRETER = CODE + 2 * SLOT,
    RIGHT_CALLER = INTERPRETER + SLOT - 1,
    WRONG_CALLER = RIGHT_CALLER - 1,
};

static void put_code(struct fake *fake, const char *kind, const char *bytes, size_t size)
{
    put_block(fake, INTERPRETER, "Interpreter", 0);
    assert_int_equal(code_cache_visit(&fake->jvm, INTERPRETER), BLOB_READY);
    fake->jvm.layout.blob_frame_size = word(FRAME_SIZE_WORD);
    fake->jvm.layout.pc_desc_bytes = WORD;
    put_block(fake, CODE, kind, METHOD);
    put(fake, CODE, FRAME_SIZE_WORD, FRAME_WORDS);
    memcpy(fake->bytes + FIRST_BYTE, bytes, size);
    remote_begin_round(&fake->jvm.remote);
    assert_int_equal(code_cache_visit(&fake->jvm, CODE), BLOB_READY);
}

struct stop {
    uint64_t pc, sp, bp;
    bool interrupted;
};

static uint64_t caller_from(struct fake *fake, struct stop stop, const uint64_t words[STACK_WORDS])
{
    struct stack_reader stack = {0};
    stack_reader_begin(
        &stack, (struct stack_window){STACK, (const void *)words, STACK_WORDS * WORD}, WORD, NULL);
    struct walk walk = {.process = &fake->process,
                        .time = UINT64_MAX,
                        .interrupted = stop.interrupted,
                        .stack = &stack};
    registers_set(&walk.registers, X86_PC, stop.pc);
    registers_set(&walk.registers, X86_SP, stop.sp);
    registers_set(&walk.registers, X86_BP, stop.bp);
    struct blob *blob = code_cache_known(fake->jvm.code_cache, CODE);
    enum step step = compiled_step(&fake->jvm, &walk, blob, stop.pc - !stop.interrupted);
    vector_free(&walk.frames);
    vector_free(&walk.reads);
    stack_reader_free(&stack);
    assert_int_equal(step, STEP_DONE);
    return walk.registers.value[X86_PC];
}

/* A switch's jump, an exception's handler and a call's stub all leave by a jump. */
static void a_jump_is_frameless_only_where_a_call_would_have_left_the_stack(void **state)
{
    static const char jump[] = "\xff\xe0"; /* jmp rax */
    put_code(*state, "nmethod", jump, sizeof jump);
    struct stop stop = {.pc = FIRST_BYTE, .sp = STACK, .interrupted = true};
    const uint64_t whole[STACK_WORDS] = {[0] = WRONG_CALLER, [FRAME_WORDS - 1] = RIGHT_CALLER};
    assert_int_equal(caller_from(*state, stop, whole), RIGHT_CALLER);
    stop.sp += WORD;
    const uint64_t frameless[STACK_WORDS] = {[1] = RIGHT_CALLER, [FRAME_WORDS] = WRONG_CALLER};
    assert_int_equal(caller_from(*state, stop, frameless), RIGHT_CALLER);
}

static void a_virtual_thread_stands_on_its_present_carrier(void **state)
{
    /* push rbp; mov rbp, rsp; sub rsp, 16; call rax; add rsp, 16; pop rbp; ret */
    static const char entry[] = "\x55\x48\x89\xe5\x48\x83\xec\x10\xff\xd0\x48\x83\xc4\x10\x5d\xc3";
    const uint64_t after_call = 10;
    put_code(*state, "native nmethod", entry, sizeof entry);
    struct stop stop = {
        .pc = FIRST_BYTE + after_call, .sp = STACK, .bp = STACK + (STACK_WORDS - 2) * WORD};
    const uint64_t words[STACK_WORDS] = {[FRAME_WORDS - 1] = RIGHT_CALLER,
                                         [STACK_WORDS - 1] = WRONG_CALLER};
    assert_int_equal(caller_from(*state, stop, words), RIGHT_CALLER);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_fake, close_fake)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_jump_is_frameless_only_where_a_call_would_have_left_the_stack),
        TEST(a_virtual_thread_stands_on_its_present_carrier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
