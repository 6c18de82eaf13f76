#include "runtime/jsc/interpreted.h"

#include <string.h>

#include "testing.h"

#define CODE_BLOCK 0x10000
#define CALLEE 0x20000
#define WEBASSEMBLY_TAG 2

/* Zeros pass for a script's own code. Only address 0 cannot be read. */
static size_t read_zeros(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    (void)memory;
    memset(bytes, 0, size);
    return address ? size : 0;
}

static void a_frame_of_webassembly_is_not_taken_for_a_script(void **state)
{
    (void)state;
    struct memory memory = {.read = read_zeros};
    CLEANUP(jsc_interpreted_free) struct jsc_interpreted functions = {.is_readable = true};
    assert_null(jsc_interpreted_find(&functions, &memory, CODE_BLOCK, CALLEE | WEBASSEMBLY_TAG));
    assert_non_null(jsc_interpreted_find(&functions, &memory, CODE_BLOCK, CALLEE));
}

/* A script's code block is at word 1, its executable at 9, its provider at 16, its text at 40. */
static uint64_t words[48];

static size_t read_words(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    if (address + size > sizeof words)
        return read_zeros(memory, address, bytes, size);
    memcpy(bytes, (const char *)words + address, size);
    return address ? size : 0;
}

static bool has_hash_with_characters_at(uint64_t characters)
{
    const uint64_t word = sizeof *words;
    words[8] = CODE_BLOCK;
    words[9] = 9 * word;
    words[14] = 16 * word;
    words[15] = words[40] = UINT64_C(2) << 32; /* the end of the range, and the length */
    words[32] = 40 * word;
    words[41] = characters;
    struct memory memory = {.read = read_words};
    CLEANUP(jsc_interpreted_free) struct jsc_interpreted functions = {.is_readable = true};
    const struct code *code = jsc_interpreted_find(&functions, &memory, word, CALLEE);
    assert_non_null(code);
    return code->function.signature != NULL;
}

static void only_a_string_is_hashed_as_source(void **state)
{
    (void)state;
    assert_true(has_hash_with_characters_at(40 * sizeof *words + 20));
    assert_false(has_hash_with_characters_at(CALLEE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_of_webassembly_is_not_taken_for_a_script),
        cmocka_unit_test(only_a_string_is_hashed_as_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
