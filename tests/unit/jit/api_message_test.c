#include "jit/api_message.h"

#include "api_format.h"
#include "base/buffer.h"
#include "jitsight.h"
#include "testing.h"

#define ADDRESS 0x10000
#define DAMAGED_MESSAGES 20000

static void add_function(struct buffer *out, const char *name)
{
    buffer_add(out, &(struct api_function){7, 0}, sizeof(struct api_function));
    buffer_add(out, name, strlen(name) + 1);
    buffer_add(out, "\0a.toy", sizeof "\0a.toy");
}

/* Without its event. One function is inlined, in `caller`, and the second line is in `inlined`. */
static struct buffer message_new(uint32_t caller, uint32_t inlined)
{
    const struct jitsight_line lines[] = {{0, 7, 0}, {2, 9, inlined}};
    struct api_code head = {.size = 4,
                            .tier = JITSIGHT_TIER_OPTIMISED,
                            .unwind = JITSIGHT_UNWIND_EH_FRAME,
                            .word_size = 8,
                            .line_count = COUNT_OF(lines),
                            .inline_count = 1,
                            .eh_frame_size = 4,
                            .byte_count = 4};
    struct buffer out = {0};
    buffer_add(&out, (char *)&head + sizeof head.event, sizeof head - sizeof head.event);
    add_function(&out, "outer");
    buffer_add(&out, lines, sizeof lines);
    buffer_add(&out, &(struct api_inline){caller, 8}, sizeof(struct api_inline));
    add_function(&out, "inner");
    buffer_add(&out, "\0\0\0\0\x90\x90\x90\xc3", head.eh_frame_size + head.byte_count);
    return out;
}

/* From a block of just that size, so that a sanitizer sees any read beyond it. */
static struct code *read_copy(const uint8_t *bytes, size_t size)
{
    AUTO_FREE uint8_t *copy = bytes_copy(bytes, size);
    struct cursor in = cursor_over(copy, size);
    return api_read_code(&in, ADDRESS);
}

static void whole_message_is_read_and_no_part_of_it(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer message = message_new(0, 1);
    struct code *code = read_copy(message.bytes, message.size);
    assert_non_null(code);
    assert_string_equal(code->function.file, "a.toy");
    assert_string_equal(code->inlines.items[0].function.name, "inner");
    assert_int_equal(code->bytes[3], 0xc3);
    code_release(code);
    for (size_t size = 1; size < message.size; size++)
        assert_null(read_copy(message.bytes, size));
}

static void inlines_that_loop_or_are_missing_are_refused(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer looping = message_new(1, 1);
    CLEANUP(buffer_free) struct buffer missing = message_new(0, 2);
    assert_null(read_copy(looping.bytes, looping.size));
    assert_null(read_copy(missing.bytes, missing.size));
}

static void assert_tables_are_sound(const struct code *code)
{
    assert_non_null(code->function.name);
    assert_int_equal(code->line_inlines.count, code->inlines.count ? code->lines.count : 0);
    vector_each (inlined, &code->line_inlines)
        assert_true(*inlined <= code->inlines.count);
    for (size_t i = 0; i < code->inlines.count; i++)
        assert_true(code->inlines.items[i].caller <= i);
}

static void damaged_message_is_refused_or_has_sound_tables(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t accepted = 0;
    for (size_t i = 0; i < DAMAGED_MESSAGES; i++) {
        CLEANUP(buffer_free) struct buffer message = message_new(0, 1);
        for (uint64_t left = 1 + random_below(&seed, 3); left; left--)
            message.bytes[random_below(&seed, message.size)] ^= 1U << random_below(&seed, 8);
        struct code *code = read_copy(message.bytes, message.size);
        if (code)
            assert_tables_are_sound(code);
        accepted += code != NULL;
        code_release(code);
    }
    assert_in_range(accepted, 1, DAMAGED_MESSAGES - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_message_is_read_and_no_part_of_it),
        cmocka_unit_test(inlines_that_loop_or_are_missing_are_refused),
        cmocka_unit_test(damaged_message_is_refused_or_has_sound_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
