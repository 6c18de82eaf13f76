#include "code_log.h"
#include "runtime/erlang/frame_size.h"
#include "runtime/erlang/label.h"
#include "runtime/erlang/modules.h"
#include "testing.h"

#define BASE UINT64_C(0x7f0000000000)

static void add_name(struct buffer *entry, const char *name, size_t padding)
{
    dump_add(entry, uint16_t, strlen(name) + 1);
    buffer_add(entry, name, strlen(name) + 1);
    for (; padding; padding--)
        buffer_add_byte(entry, 0xaa);
}

static struct buffer make_entry(void)
{
    struct buffer entry = {0};
    dump_add(&entry, uint32_t, 1, 7);
    dump_add(&entry, uint64_t, BASE);
    dump_add(&entry, uint32_t, 2, 0x100);
    add_name(&entry, "hot", 6);
    dump_add(&entry, uint32_t, 0, 0x30, 0);
    add_name(&entry, "hot:f/2-CodeInfoPrologue", 2);
    dump_add(&entry, uint32_t, 0x30, 0x100, 2);
    add_name(&entry, "hot:f/2", 2);
    dump_add(&entry, uint32_t, 0, 4);
    add_name(&entry, "hot.erl", 2);
    dump_add(&entry, uint32_t, 0x50, 9);
    add_name(&entry, "hot.hrl", 2);
    return entry;
}

static bool parse(const struct buffer *entry, size_t size, struct code_log *log)
{
    return erlang_module_parse(cursor_over(entry->bytes, size), (struct code_event){0},
                               code_log_sink(log));
}

static void module_gives_functions_with_their_lines(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer entry = make_entry();
    CLEANUP(code_log_free) struct code_log log = {0};
    assert_true(parse(&entry, entry.size, &log));
    assert_int_equal(log.events.count, 2);
    vector_each (event, &log.events) {
        const struct code *code = event->code;
        if (erlang_kind_of(code) == ERLANG_PROLOGUE)
            continue;
        assert_int_equal(code->address, BASE + 0x30);
        assert_string_equal(code->function.name, "hot:f/2");
        assert_string_equal(code->function.file, "hot.erl");
        assert_int_equal(code->function.line, 4);
        assert_int_equal(code_line_at(code, 0x1f)->line, 4);
        assert_string_equal(code_line_at(code, 0x20)->file, "hot.hrl");
    }
}

static void entry_that_is_cut_short_gives_nothing(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer entry = make_entry();
    for (size_t size = 0; size < entry.size; size++) {
        CLEANUP(code_log_free) struct code_log log = {0};
        assert_false(parse(&entry, size, &log));
        assert_int_equal(log.events.count, 0);
    }
}

static void damaged_entry_gives_only_sound_ranges(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        CLEANUP(buffer_free) struct buffer entry = make_entry();
        CLEANUP(code_log_free) struct code_log log = {0};
        entry.bytes[random_below(&seed, entry.size)] = random_next(&seed);
        parse(&entry, entry.size, &log);
        vector_each (event, &log.events)
            assert_in_range(event->code->size, 1, CODE_SIZE_LIMIT);
    }
}

static int frame_size(const uint8_t *bytes, uint32_t size, uint32_t offset, bool is_switched)
{
    struct code *code = code_new(BASE, size, "m:f/0", strlen("m:f/0"));
    code->bytes = bytes_copy(bytes, size);
    struct erlang_frame frame = erlang_frame_at(&(struct process){0}, code, offset, is_switched);
    code_release(code);
    return frame.base == ERLANG_FRAME_BY_SP ? (int)frame.offset : -1;
}

static void frame_size_holds_across_a_switch_of_stacks(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {
        0x48, 0x83, 0xec, 0x18, /*  0: sub rsp, 24 */
        0x48, 0x89, 0xe5,       /*  4: mov rbp, rsp */
        0x48, 0x8d, 0x63, 0x80, /*  7: lea rsp, [rbx - 128] */
        0x50,                   /* 11: push rax */
        0xff, 0xd0,             /* 12: call rax */
        0x48, 0x89, 0xec,       /* 14: mov rsp, rbp */
        0x48, 0x83, 0xc4, 0x18, /* 17: add rsp, 24 */
        0xc3,                   /* 21: ret */
    };
    assert_int_equal(frame_size(bytes, sizeof bytes, 0, false), 0);
    assert_int_equal(frame_size(bytes, sizeof bytes, 4, false), 24);
    assert_int_equal(frame_size(bytes, sizeof bytes, 14, true), 24);
    assert_int_equal(frame_size(bytes, sizeof bytes, 21, false), 0);
}

static void frame_size_is_not_taken_from_behind_a_call_that_raises(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {
        0x74, 0x03,             /* je 5 */
        0xff, 0xd0,             /* call rax */
        0xc3,                   /* ret, of another clause */
        0x48, 0x83, 0xc4, 0x10, /* add rsp, 16 */
        0x42, 0xff, 0x24, 0xe0, /* jmp [rax + r12 * 8] */
    };
    assert_int_equal(frame_size(bytes, sizeof bytes, 0, false), 16);
    assert_int_equal(frame_size(bytes, 4, 0, false), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(module_gives_functions_with_their_lines),
        cmocka_unit_test(entry_that_is_cut_short_gives_nothing),
        cmocka_unit_test(damaged_entry_gives_only_sound_ranges),
        cmocka_unit_test(frame_size_holds_across_a_switch_of_stacks),
        cmocka_unit_test(frame_size_is_not_taken_from_behind_a_call_that_raises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
