#include "fake_v8.h"
#include "runtime/node/deopt_data_exits.h"
#include "testing.h"

static size_t describe(struct world *world, uint32_t offset, struct source_scope *scopes)
{
    struct code_span span = {0};
    size_t count = node_inlining_describe(&world->reader, world->code, offset, scopes, &span);
    assert_true(!count || (span.start <= offset && offset < span.end && span.end <= CODE_SIZE));
    return count;
}

static void assert_scopes(struct world *world, uint32_t offset, const char *expected)
{
    struct source_scope scopes[SOURCE_SCOPE_LIMIT];
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t count = describe(world, offset, scopes);
    for (size_t depth = 0; depth < count; depth++)
        buffer_add_format(&text, "%s%s:%u", depth ? " " : "", scopes[depth].function->name,
                          scopes[depth].line);
    assert_string_equal(buffer_text(&text), expected);
}

static void positions_give_nested_functions_with_their_scripts(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    assert_scopes(&world, 0, "outer:0");
    assert_scopes(&world, IN_MIDDLE, "outer:2 middle:4");
    assert_scopes(&world, CHECK, "outer:2 middle:5 leaf:8");
    assert_scopes(&world, CALL_END, "outer:2 middle:6");
    assert_scopes(&world, RETURN, "outer:3");
    struct source_scope scopes[SOURCE_SCOPE_LIMIT];
    assert_int_equal(describe(&world, CHECK, scopes), 3);
    assert_string_equal(scopes[2].function->file, "/other.js");
    assert_int_equal(scopes[2].function->line, 7);
}

static void slow_path_belongs_to_its_jump_and_not_to_the_last_position(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    assert_scopes(&world, SLOW_CALL_END, "outer:2 middle:5 leaf:8");
    assert_scopes(&world, UNREACHED, "outer:0");
    assert_scopes(&world, EXITS, "outer:0");
}

static void return_to_an_exit_stands_for_its_call(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    assert_scopes(&world, EXITS + 4 - 1, "outer:2 middle:6");
    assert_scopes(&world, EXITS + 8 - 1, "outer:2 middle:5 leaf:8");
}

static void without_positions_only_what_checks_and_calls_prove_is_told(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, false);
    assert_scopes(&world, IN_MIDDLE, "outer:0");
    for (uint32_t offset = LOOP_HEAD; offset <= LOOP_FOOT; offset++)
        assert_scopes(&world, offset, "outer:2 middle:5 leaf:0");
    assert_scopes(&world, LOOP_FOOT + 2, "outer:2 middle:0");
    assert_scopes(&world, CALL_END, "outer:2 middle:6");
    assert_scopes(&world, RETURN, "outer:0");
    assert_scopes(&world, SLOW_CALL_END, "outer:2 middle:5 leaf:0");
}

static void code_is_read_once(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    assert_scopes(&world, RETURN, "outer:3");
    memset(world.space, 0, sizeof world.space);
    assert_scopes(&world, CHECK, "outer:2 middle:5 leaf:8");
}

static void code_that_has_moved_is_read_where_it_is_now(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    uint64_t now = world.code->address;
    world.code->address = BASE + SPACE_SIZE - CODE_SIZE;
    range_map_insert(&world.process.code, (struct range){now, now + CODE_SIZE, world.code});
    assert_scopes(&world, CHECK, "outer:2 middle:5 leaf:8");
}

static void another_function_at_the_address_is_declined(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, "JS:+outer /own.js:2:1", true);
    assert_scopes(&world, CHECK, "");
}

static void literal_that_does_not_hold_its_positions_is_declined(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    put(&world, world.literals, 24, world.stranger);
    assert_scopes(&world, CHECK, "");
}

static void change_during_the_reading_is_declined(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world calm;
    open_world(&calm, LABEL, true);
    assert_scopes(&calm, RETURN, "outer:3");
    /* Each block is read twice, and then the instructions. */
    for (unsigned read = 0; read <= calm.reads / 2; read++) {
        CLEANUP(close_world) struct world world;
        open_world(&world, LABEL, true);
        world.change_at = read;
        assert_scopes(&world, CHECK, "");
    }
}

static void take_note(struct runtime_host *host, const char *cause, const char *fix)
{
    (void)host;
    (void)fix;
    assert_non_null(strstr(cause, "inlined"));
    function_called();
}

static void missing_much_code_is_told(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    world.host.note = take_note;
    memset(world.space, 0, sizeof world.space);
    for (unsigned missed = 1; missed <= 5; missed++) {
        if (missed == 5)
            expect_function_call(take_note);
        world.code->detail = NULL;
        assert_scopes(&world, CHECK, "");
    }
}

/* Each three bytes say where to put one other. */
static bool decode_corrupted(const uint8_t *changes, size_t size)
{
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, size % 2);
    for (; size >= 3; changes += 3, size -= 3)
        world.space[(changes[0] << 8 | changes[1]) % world.used] = changes[2];
    struct source_scope scopes[SOURCE_SCOPE_LIMIT];
    size_t count = 0;
    for (uint32_t offset = 0; offset < CODE_SIZE; offset++) {
        count = describe(&world, offset, scopes);
        assert_true(!count || scopes[0].function == &world.code->function);
        for (size_t depth = 0; depth < count; depth++)
            assert_true(strlen(scopes[depth].function->name) > 0);
    }
    return count;
}

static void corrupted_heap_is_declined_or_read_within_bounds(void **state)
{
    (void)state;
    enum {
        ROUNDS = 5000
    };
    uint64_t seed = 8;
    unsigned described = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t changes[24];
        for (size_t index = 0; index < sizeof changes; index++)
            changes[index] = random_next(&seed);
        described += decode_corrupted(changes, 3 + random_below(&seed, sizeof changes - 2));
    }
    assert_in_range(described, ROUNDS / 20, ROUNDS - ROUNDS / 20);
}

/* Each of an entry's numbers takes one byte. */
static void safepoints_are_read_where_the_release_has_its_count(void **state)
{
    (void)state;
    static const uint8_t table[] = {1, 0, 0, 0, 0x93, 0,  0, 0,  2, 0, 0,
                                    0, 6, 0, 0, 0,    40, 3, 81, 0, 0};
    CLEANUP(deopt_calls_free) struct deopt_calls calls = {0};
    assert_int_equal(deopt_safepoints_size(cursor_over(table, sizeof table), 0), sizeof table);
    assert_true(deopt_calls_read(cursor_over(table, sizeof table), 0, &calls));
    assert_int_equal(calls.list.count, 1);
    assert_memory_equal(calls.list.items, (&(struct deopt_call){40, 2, 80}),
                        sizeof(struct deopt_call));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_give_nested_functions_with_their_scripts),
        cmocka_unit_test(slow_path_belongs_to_its_jump_and_not_to_the_last_position),
        cmocka_unit_test(return_to_an_exit_stands_for_its_call),
        cmocka_unit_test(without_positions_only_what_checks_and_calls_prove_is_told),
        cmocka_unit_test(safepoints_are_read_where_the_release_has_its_count),
        cmocka_unit_test(code_is_read_once),
        cmocka_unit_test(code_that_has_moved_is_read_where_it_is_now),
        cmocka_unit_test(another_function_at_the_address_is_declined),
        cmocka_unit_test(literal_that_does_not_hold_its_positions_is_declined),
        cmocka_unit_test(change_during_the_reading_is_declined),
        cmocka_unit_test(missing_much_code_is_told),
        cmocka_unit_test(corrupted_heap_is_declined_or_read_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
