#include "runtime/node/inlining.h"

#include <string.h>

#include "base/buffer.h"
#include "runtime/node/label.h"
#include "testing.h"

#define BASE 0x10000
#define SPACE_SIZE 4096
#define NO_CHANGE UINT32_MAX

/* Instance types. */
enum {
    STRING = 40,
    MAP = 128,
    BYTES,
    ARRAY,
    CODE,
    INSTRUCTIONS,
    SCRIPT,
    SHARED,
    SCOPE,
    TYPE_END
};

/* Each line has ten characters. `outer` calls `middle`, which calls `leaf` of the other script. */
#define LINE(number) (((number)-1) * 10 + 1)
static const char source[] = "123456789\n123456789\n123456789\n123456789\n123456789\n123456789\n"
                             "123456789\n123456789\n123456789\n";

enum {
    IN_MIDDLE = 4,
    LOOP_HEAD = 6,
    CHECK = 7,
    LOOP_FOOT = 11,
    CALL_END = 17,
    RETURN = 18,
    SLOW_CALL_END = 23,
    UNREACHED = 27,
    EXITS = 28,
    CODE_SIZE = 40
};

static const char instructions[] = "\x55\x48\x89\xe5" /* the prologue */
                                   "\x90\x90"         /* in `middle` */
                                   "\x90"             /* the head of a loop in `leaf` */
                                   "\x70\x13"         /* jo, to the first exit */
                                   "\x75\x08"         /* jnz, to the slow path */
                                   "\xeb\xf9"         /* jmp, to the head */
                                   "\xe8\0\0\0\0"     /* a call in `middle` */
                                   "\xc3"             /* ret */
                                   "\xe8\0\0\0\0"     /* the slow path's call */
                                   "\xeb\xf1\xcc"     /* jmp, to the foot; int3 */
                                   "\x90"             /* nothing leads here */
                                   "\x41\xff\x55\xd0\x41\xff\x55\xd8\x41\xff\x55\xd8";

/* A heap with one piece of optimised code, in the layout of Node 24. */
struct world {
    struct memory memory;
    uint8_t space[SPACE_SIZE];
    size_t used;
    uint64_t maps[TYPE_END];
    struct v8_heap heap;
    struct process process;
    struct runtime_host host;
    struct node_inlining reader;
    struct code *code;
    uint64_t literals;
    uint64_t stranger;
    unsigned reads;
    unsigned change_at; /* the read before which the collector replaces a literal */
};

static void put(struct world *world, uint64_t object, size_t offset, uint64_t word)
{
    memcpy(world->space + (object - V8_OBJECT_TAG - BASE) + offset, &word, sizeof word);
}

static size_t read_world(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct world *world = (struct world *)memory;
    if (world->reads++ == world->change_at)
        put(world, world->literals, 24, world->stranger);
    if (address - BASE >= SPACE_SIZE)
        return 0;
    size = MIN(size, SPACE_SIZE - (address - BASE));
    memcpy(bytes, world->space + (address - BASE), size);
    return size;
}

static uint64_t small(int32_t value)
{
    return (uint64_t)(uint32_t)value << 32;
}

static uint64_t make(struct world *world, int type, size_t size)
{
    uint64_t object = BASE + world->used + V8_OBJECT_TAG;
    world->used += (size + 7) / 8 * 8;
    assert_true(world->used <= SPACE_SIZE);
    put(world, object, 0, world->maps[type] ? world->maps[type] : object);
    return object;
}

static uint64_t make_filled(struct world *world, int type, const void *bytes, size_t size,
                            size_t length)
{
    uint64_t object = make(world, type, 16 + size);
    put(world, object, 8, small((int32_t)length));
    if (size)
        memcpy(world->space + (object - V8_OBJECT_TAG - BASE) + 16, bytes, size);
    return object;
}

static uint64_t make_string(struct world *world, const char *text)
{
    return make_filled(world, STRING, text, strlen(text), strlen(text));
}

static uint64_t make_script(struct world *world, const char *name)
{
    uint64_t script = make(world, SCRIPT, 72);
    put(world, script, 8, make_string(world, source));
    put(world, script, 16, make_string(world, name));
    return script;
}

/* It has three lines. */
static uint64_t make_function(struct world *world, const char *name, uint64_t script, int line)
{
    uint64_t scope = make(world, SCOPE, 64);
    put(world, scope, 8, 0x1000);
    put(world, scope, 32, small(LINE(line) - 1));
    put(world, scope, 40, small(LINE(line + 3) - 2));
    put(world, scope, 48, make_string(world, name));
    uint64_t shared = make(world, SHARED, 48);
    put(world, shared, 24, scope);
    put(world, shared, 40, script);
    return shared;
}

static uint64_t position(unsigned inlining, int line)
{
    return (uint64_t)inlining << 31 | (uint64_t)(LINE(line) + 1) << 1;
}

static uint64_t make_positions(struct world *world, bool is_filled)
{
    const struct {
        int offset;
        uint64_t position;
    } rows[] = {{-1, 0},
                {IN_MIDDLE, position(1, 4)},
                {LOOP_HEAD, position(2, 8)},
                {LOOP_FOOT + 2, position(1, 6)},
                {RETURN, position(0, 3)}};
    CLEANUP(buffer_free) struct buffer table = {0};
    for (size_t row = 1; is_filled && row < COUNT_OF(rows); row++) {
        uint64_t step = rows[row].position - rows[row - 1].position;
        buffer_add_varint(&table, (uint64_t)(rows[row].offset - rows[row - 1].offset) << 1);
        buffer_add_varint(&table, step << 1 ^ -(step >> 63));
    }
    return make_filled(world, BYTES, table.bytes, table.size, table.size);
}

/* The exits of the check, of the call and of the slow path's call. V8 writes backwards. */
static uint64_t make_relocations(struct world *world)
{
    static const uint8_t origins[][2] = {{LINE(7), 1}, {LINE(6), 0}, {LINE(8), 1}};
    uint8_t bytes[1 + COUNT_OF(origins) * 21] = {0};
    size_t at = sizeof bytes - 1;
    for (size_t exit = 0; exit < COUNT_OF(origins); exit++) {
        const uint8_t records[] = {71, 4, origins[exit][0],
                                   0,  0, 0,
                                   75, 0, origins[exit][1],
                                   0,  0, 0,
                                   79, 0, 9,
                                   83, 0, exit,
                                   0,  0, 0};
        for (size_t index = 0; index < sizeof records; index++)
            bytes[--at] = records[index];
    }
    return make_filled(world, BYTES, bytes, sizeof bytes, sizeof bytes);
}

static uint64_t make_deopt_data(struct world *world)
{
    uint64_t own = make_script(world, "/own.js");
    uint64_t other = make_script(world, "/other.js");
    uint64_t literals[] = {make_function(world, "middle", own, 4),
                           make_function(world, "leaf", other, 7)};
    uint64_t inlinings[] = {position(0, 2), 0, position(1, 5), 1};
    world->stranger = make_function(world, "stranger", other, 1);
    world->literals = make_filled(world, ARRAY, literals, sizeof literals, COUNT_OF(literals));
    uint64_t data[12 + 3 * 3] = {
        [1] = small(2), [3] = world->literals, [9] = small(EXITS), [10] = small(1)};
    data[7] = make_function(world, "outer", own, 1);
    data[8] = make_filled(world, BYTES, inlinings, sizeof inlinings, sizeof inlinings);
    return make_filled(world, ARRAY, data, sizeof data, COUNT_OF(data));
}

/* Returns the address of its instructions. */
static uint64_t make_code(struct world *world, bool has_positions)
{
    static const uint8_t safepoints[] = {0,
                                         0,
                                         0,
                                         0,
                                         2,
                                         0,
                                         0,
                                         0,
                                         0x91,
                                         0,
                                         0,
                                         0,
                                         0,
                                         0,
                                         0,
                                         0,
                                         CALL_END + 1,
                                         2,
                                         EXITS + 5,
                                         0,
                                         SLOW_CALL_END + 1,
                                         3,
                                         EXITS + 9,
                                         0};
    uint64_t holder = make(world, INSTRUCTIONS, 32 + CODE_SIZE + sizeof safepoints);
    uint64_t start = holder - V8_OBJECT_TAG + 32;
    memcpy(world->space + (start - BASE), instructions, CODE_SIZE);
    memcpy(world->space + (start - BASE) + CODE_SIZE, safepoints, sizeof safepoints);
    uint64_t code = make(world, CODE, 64);
    put(world, holder, 8, code);
    put(world, holder, 16, make_relocations(world));
    put(world, code, 8, make_deopt_data(world));
    put(world, code, 16, make_positions(world, has_positions));
    put(world, code, 40, start);
    put(world, code, 48, small(12));
    put(world, code, 56, CODE_SIZE);
    return start;
}

static const struct v8_layout layout = {
    .release = {.shared_name = 24,
                .shared_script = 40,
                .code_data = 8,
                .code_positions = 16,
                .code_flags = 52,
                .code_size = 56,
                .position_flag_bits = 1,
                .scope_flags = 8,
                .module_scope = 5},
    .kinds = {[STRING] = V8_STRING,
              [BYTES] = V8_BYTES,
              [ARRAY] = V8_ARRAY,
              [CODE] = V8_CODE,
              [INSTRUCTIONS] = V8_INSTRUCTIONS,
              [SCRIPT] = V8_SCRIPT,
              [SHARED] = V8_SHARED,
              [SCOPE] = V8_SCOPE},
    .map_type = 12,
    .instructions_start = 32,
    .baseline_kind = 11,
    .script_source = 8,
    .script_name = 16,
    .scope_variable_count = 2,
    .scope_variables = 5,
    .deopt_inlined_count = 1,
    .deopt_literals = 3,
    .deopt_shared = 7,
    .deopt_inlining_positions = 8,
};

static void take_note(struct runtime_host *host, const char *cause, const char *fix)
{
    (void)host;
    (void)fix;
    assert_non_null(strstr(cause, "inlined"));
    function_called();
}

static void open_world(struct world *world, const char *label, bool has_positions)
{
    *world = (struct world){.memory.read = read_world, .change_at = NO_CHANGE};
    world->heap = (struct v8_heap){.layout = layout, .memory = &world->memory};
    world->host = (struct runtime_host){.process = &world->process, .note = take_note};
    world->reader = (struct node_inlining){.host = &world->host, .heap = &world->heap};
    for (int type = MAP; type <= TYPE_END; type++) {
        int described = type == TYPE_END ? STRING : type;
        world->maps[described] = make(world, MAP, 24);
        put(world, world->maps[described], 8, small(described));
    }
    world->code = code_new(make_code(world, has_positions), CODE_SIZE, label, strlen(label));
    assert_true(node_label_read(world->code, NULL));
}

static void close_world(struct world *world)
{
    code_release(world->code);
    range_map_free(&world->process.code);
    v8_heap_free(&world->heap);
}

#define LABEL "JS:+outer /own.js:1:1"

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

static void missing_much_code_is_told(void **state)
{
    (void)state;
    CLEANUP(close_world) struct world world;
    open_world(&world, LABEL, true);
    memset(world.space, 0, sizeof world.space);
    for (unsigned missed = 1; missed <= 5; missed++) {
        if (missed == 5)
            expect_function_call(take_note);
        world.code->detail = NULL;
        assert_scopes(&world, CHECK, "");
    }
}

/* A fuzzer can call this as it is: each three bytes say where to put one other. */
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_give_nested_functions_with_their_scripts),
        cmocka_unit_test(slow_path_belongs_to_its_jump_and_not_to_the_last_position),
        cmocka_unit_test(return_to_an_exit_stands_for_its_call),
        cmocka_unit_test(without_positions_only_what_checks_and_calls_prove_is_told),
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
