#include <string.h>

#include "runtime/node/v8_source.h"
#include "runtime/node/v8_strings.h"
#include "testing.h"

#define BASE UINT64_C(0x100000)
#define SLOT_WORDS 16
#define SLOTS 64
#define TYPE_OFFSET 12
#define ROUNDS 300

/* The instance types of this heap. Slot 0 is the map of maps, and the maps follow in this order. */
static const uint16_t types[] = {500, 8, 0, 9, 11, 13, 200, 201, 202, 203, 204, 205, 206};
enum {
    LATIN = 1,
    WIDE,
    JOINED,
    SLICED,
    FORWARDED,
    FIRST_OBJECT = COUNT_OF(types)
};

struct fake {
    struct memory memory;
    uint64_t words[SLOTS][SLOT_WORDS];
    struct v8_heap heap;
};

static size_t read_fake(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct fake *fake = (struct fake *)memory;
    if (address - BASE > sizeof fake->words || size > sizeof fake->words - (address - BASE))
        return 0;
    memcpy(bytes, (const char *)fake->words + (address - BASE), size);
    return size;
}

static uint64_t object(size_t slot)
{
    return BASE + slot * SLOT_WORDS * V8_WORD + V8_OBJECT_TAG;
}

static void fake_init(struct fake *fake)
{
    static const enum v8_kind kinds[] = {V8_BYTES,  V8_BYTECODE, V8_CODE,        V8_SCRIPT,
                                         V8_SHARED, V8_SCOPE,    V8_INSTRUCTIONS};
    *fake = (struct fake){.memory.read = read_fake};
    fake->heap = (struct v8_heap){
        .memory = &fake->memory,
        .layout = {.release = {.shared_name = 16, .shared_script = 24, .scope_flags = 8},
                   .map_type = TYPE_OFFSET,
                   .instructions_start = 32,
                   .script_source = 8,
                   .script_name = 16,
                   .scope_variable_count = 2,
                   .scope_variables = 5}};
    for (size_t slot = 0; slot < COUNT_OF(types); slot++) {
        fake->words[slot][0] = object(0);
        fake->words[slot][1] = (uint64_t)types[slot] << 32;
        if (slot)
            fake->heap.layout.kinds[types[slot]] =
                slot <= FORWARDED ? V8_STRING : kinds[slot - FORWARDED - 1];
    }
}

static uint64_t put_string(struct fake *fake, size_t index, size_t form, uint64_t length,
                           uint64_t first, uint64_t second)
{
    uint64_t words[] = {object(form), length << 32, first, second};
    memcpy(fake->words[FIRST_OBJECT + index], words, sizeof words);
    return object(FIRST_OBJECT + index);
}

static void a_string_is_read_through_all_its_forms(void **state)
{
    (void)state;
    struct fake fake;
    fake_init(&fake);
    uint64_t latin = put_string(&fake, 0, LATIN, 3, 0xe96261, 0); /* a, b, e with an acute */
    uint64_t wide = put_string(&fake, 1, WIDE, 2, 0x007a20ac, 0); /* a euro, z */
    uint64_t joined = put_string(&fake, 2, JOINED, 5, latin, wide);
    uint64_t sliced = put_string(&fake, 3, SLICED, 3, joined, UINT64_C(1) << 32);
    CLEANUP(buffer_free) struct buffer text = {0};
    assert_true(v8_string_text(&fake.heap, put_string(&fake, 4, FORWARDED, 3, sliced, 0), &text));
    assert_string_equal(buffer_text(&text), "b\u00e9\u20ac");
    v8_heap_free(&fake.heap);
}

static void a_string_that_loops_or_overruns_its_parent_is_refused(void **state)
{
    (void)state;
    struct fake fake;
    fake_init(&fake);
    uint64_t loop = put_string(&fake, 0, JOINED, 3, object(FIRST_OBJECT), object(FIRST_OBJECT));
    uint64_t latin = put_string(&fake, 1, LATIN, 3, 0x636261, 0);
    uint64_t overrun = put_string(&fake, 2, SLICED, 3, latin, UINT64_C(1) << 32);
    CLEANUP(buffer_free) struct buffer text = {0};
    assert_false(v8_string_text(&fake.heap, loop, &text));
    assert_false(v8_string_text(&fake.heap, overrun, &text));
    assert_int_equal(text.size, 0);
    v8_heap_free(&fake.heap);
}

static void scramble(struct fake *fake, uint64_t *seed)
{
    for (size_t slot = FIRST_OBJECT; slot < SLOTS; slot++) {
        fake->words[slot][0] = object(random_below(seed, FIRST_OBJECT));
        for (size_t word = 1; word < SLOT_WORDS; word++) {
            uint64_t choices[] = {object(random_below(seed, SLOTS)), random_below(seed, 8) << 32,
                                  random_next(seed) << 33};
            fake->words[slot][word] = choices[random_below(seed, 5) / 2];
        }
    }
}

static void what_is_read_from_a_scrambled_heap_is_in_bounds(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t strings = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct fake fake;
        fake_init(&fake);
        scramble(&fake, &seed);
        for (size_t slot = FIRST_OBJECT; slot < SLOTS; slot++) {
            CLEANUP(buffer_free) struct buffer text = {0};
            CLEANUP(arena_free) struct arena arena = {0};
            struct source_function function;
            struct v8_code code;
            v8_positions positions = {0};
            strings += v8_string_text(&fake.heap, object(slot), &text);
            assert_true(text.size <= 3 * (size_t)v8_string_length(&fake.heap, object(slot)));
            if (v8_function_read(&fake.heap, object(slot), &arena, &function))
                assert_true(function.name[0]);
            if (v8_code_around(&fake.heap, object(slot) + 40, &code) == V8_SEARCH_FOUND)
                assert_true(object(slot) + 40 - code.start < code.size);
            v8_positions_read(&fake.heap, object(slot), &positions);
            for (size_t i = 1; i < positions.count; i++)
                assert_true(positions.items[i - 1].offset <= positions.items[i].offset);
            vector_free(&positions);
        }
        v8_heap_free(&fake.heap);
    }
    assert_true(strings > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_string_is_read_through_all_its_forms),
        cmocka_unit_test(a_string_that_loops_or_overruns_its_parent_is_refused),
        cmocka_unit_test(what_is_read_from_a_scrambled_heap_is_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
