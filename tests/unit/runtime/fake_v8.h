/* A made-up heap of V8's, for the tests of inlined frames and for its fuzzer. */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "fake_memory.h"
#include "runtime/node/inlining.h"
#include "runtime/node/label.h"

#define BASE 0x10000
#define SPACE_SIZE 4096
#define CODE_ALIGNED 64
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

static inline void put(struct world *world, uint64_t object, size_t offset, uint64_t word)
{
    memcpy(world->space + (object - V8_OBJECT_TAG - BASE) + offset, &word, sizeof word);
}

static inline size_t read_world(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct world *world = (struct world *)memory;
    if (world->reads++ == world->change_at)
        put(world, world->literals, 24, world->stranger);
    return fake_memory_copy(cursor_over(world->space, SPACE_SIZE), address - BASE, bytes, size);
}

static inline uint64_t small(int32_t value)
{
    return (uint64_t)(uint32_t)value << 32;
}

static inline uint64_t make(struct world *world, int type, size_t size)
{
    uint64_t object = BASE + world->used + V8_OBJECT_TAG;
    world->used += (size + 7) / 8 * 8;
    if (world->used > SPACE_SIZE)
        abort();
    put(world, object, 0, world->maps[type] ? world->maps[type] : object);
    return object;
}

static inline uint64_t make_filled(struct world *world, int type, const void *bytes, size_t size,
                                   size_t length)
{
    uint64_t object = make(world, type, 16 + size);
    put(world, object, 8, small((int32_t)length));
    if (size)
        memcpy(world->space + (object - V8_OBJECT_TAG - BASE) + 16, bytes, size);
    return object;
}

static inline uint64_t make_string(struct world *world, const char *text)
{
    return make_filled(world, STRING, text, strlen(text), strlen(text));
}

static inline uint64_t make_script(struct world *world, const char *name)
{
    uint64_t script = make(world, SCRIPT, 72);
    put(world, script, 8, make_string(world, source));
    put(world, script, 16, make_string(world, name));
    return script;
}

/* It has three lines. */
static inline uint64_t make_function(struct world *world, const char *name, uint64_t script,
                                     int line)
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

static inline uint64_t position(unsigned inlining, int line)
{
    return (uint64_t)inlining << 31 | (uint64_t)(LINE(line) + 1) << 1;
}

static inline uint64_t make_positions(struct world *world, bool is_filled)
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
static inline uint64_t make_relocations(struct world *world)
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

static inline uint64_t make_deopt_data(struct world *world)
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
static inline uint64_t make_code(struct world *world, bool has_positions)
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
    world->used += (CODE_ALIGNED - (world->used + 32) % CODE_ALIGNED) % CODE_ALIGNED;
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
                .safepoint_count = 4,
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

static inline void open_world(struct world *world, const char *label, bool has_positions)
{
    *world = (struct world){.memory.read = read_world, .change_at = NO_CHANGE};
    world->heap = (struct v8_heap){.layout = layout, .memory = &world->memory};
    world->host = (struct runtime_host){.process = &world->process};
    world->reader = (struct node_inlining){.host = &world->host, .heap = &world->heap};
    for (int type = MAP; type <= TYPE_END; type++) {
        int described = type == TYPE_END ? STRING : type;
        world->maps[described] = make(world, MAP, 24);
        put(world, world->maps[described], 8, small(described));
    }
    world->code = code_new(make_code(world, has_positions), CODE_SIZE, label, strlen(label));
    if (!node_label_read(world->code, NULL))
        abort();
}

static inline void close_world(struct world *world)
{
    code_release(world->code);
    range_map_free(&world->process.code);
    v8_heap_free(&world->heap);
}

#define LABEL "JS:+outer /own.js:1:1"
