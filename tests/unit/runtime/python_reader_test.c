#include "testing.h"

#include "runtime/python/reader.h"
#include "runtime/python/snapshot.h"

#define BASE UINT64_C(0x10000)
#define MEMORY_SIZE ((size_t)4 * PAGES_SIZE)
#define STACK (BASE + MEMORY_SIZE - PAGES_SIZE)
#define TEXT UINT64_C(0x900000)
#define PID 7
#define SLOT 128
#define INSTRUCTIONS 8
#define OWNED_BY_EVALUATOR 3
#define ROUNDS 4000

/* Of no real version, so that nothing can work by a constant of its own. */
static const struct layout base_layout = {
    .interpreter_threads = 8,
    .thread_current = 8,
    .thread_chunk = 16,
    .cframe_previous = 8,
    .frame_previous = 8,
    .frame_instruction = 16,
    .frame_owner = 24,
    .code_first_line = 24,
    .code_version = 28,
    .code_file = 32,
    .code_name = 40,
    .code_lines = 48,
    .code_bytecode = 56,
    .object_type = 8,
    .object_size = 16,
    .bytes_data = 24,
    .string_state = 24,
    .string_kind_shift = 2,
    .string_ascii_data = 32,
    .string_other_data = 48,
};

/* One thread, in which `outer` has called `middle`, and that has called `inner` through C. */
struct fake {
    struct memory memory;
    uint8_t bytes[MEMORY_SIZE];
    uint64_t used;
    size_t reads;
    pid_t pid;
    uint64_t types[OBJECT_KINDS];
    uint64_t state;
    uint64_t inner_frame;
    uint64_t inner_code;
    struct reader *reader;
    struct snapshot snapshot;
};

static size_t read_fake(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct fake *fake = (struct fake *)memory;
    fake->reads++;
    if (address - BASE >= MEMORY_SIZE)
        return 0;
    size = MIN(size, MEMORY_SIZE - (address - BASE));
    memcpy(bytes, fake->bytes + (address - BASE), size);
    return size;
}

static void put(struct fake *fake, uint64_t address, uint64_t word)
{
    memcpy(fake->bytes + (address - BASE), &word, sizeof word);
}

static uint64_t get(const struct fake *fake, uint64_t address)
{
    return word_at(fake->bytes, address - BASE);
}

static uint64_t add_slot(struct fake *fake)
{
    return BASE + (fake->used += SLOT);
}

static uint64_t add_object(struct fake *fake, enum object_kind kind, uint64_t size)
{
    uint64_t object = add_slot(fake);
    put(fake, object + base_layout.object_type, fake->types[kind]);
    put(fake, object + base_layout.object_size, size);
    return object;
}

static uint64_t add_string(struct fake *fake, const char *text)
{
    static const uint64_t compact_ascii = 0x64;
    uint64_t string = add_object(fake, OBJECT_STRING, strlen(text));
    put(fake, string + base_layout.string_state, compact_ascii);
    memcpy(fake->bytes + (string - BASE) + base_layout.string_ascii_data, text, strlen(text) + 1);
    return string;
}

/* Two instructions each: on its first line, two further on, without a line, and one back. */
static uint64_t add_code(struct fake *fake, const char *name, uint32_t line)
{
    static const uint8_t table[] = {0x81, 0, 0xe1, 0, 0, 0xf9, 0xe9, 3};
    uint64_t lines = add_object(fake, OBJECT_BYTES, sizeof table);
    put(fake, lines + base_layout.bytes_data, word_at(table, 0));
    uint64_t code = add_object(fake, OBJECT_CODE, INSTRUCTIONS);
    put(fake, code + base_layout.code_lines, lines);
    put(fake, code + base_layout.code_name, add_string(fake, name));
    put(fake, code + base_layout.code_file, add_string(fake, "a.py"));
    put(fake, code + base_layout.code_first_line, line);
    return code;
}

static uint64_t add_frame(struct fake *fake, uint64_t code, uint32_t offset, uint64_t previous)
{
    uint64_t frame = add_slot(fake);
    put(fake, frame, code);
    put(fake, frame + base_layout.frame_instruction, code + base_layout.code_bytecode + offset);
    put(fake, frame + base_layout.frame_previous, previous);
    return frame;
}

static uint64_t put_entry(struct fake *fake, uint64_t frame, uint64_t previous)
{
    put(fake, frame + base_layout.frame_owner, OWNED_BY_EVALUATOR);
    put(fake, frame + base_layout.frame_previous, previous);
    return frame;
}

static uint64_t put_cframe(struct fake *fake, uint64_t cframe, uint64_t frame, uint64_t previous)
{
    put(fake, cframe, frame);
    put(fake, cframe + base_layout.cframe_previous, previous);
    return cframe;
}

static struct fake *fake_new(bool has_cframes)
{
    static const char *const type_names[] = {"code", "str", "bytes"};
    struct fake *fake = allocate_zeroed(1, sizeof *fake);
    fake->pid = PID;
    fake->memory.read = read_fake;
    for (size_t kind = 0; kind < OBJECT_KINDS; kind++) {
        fake->types[kind] = add_slot(fake);
        put(fake, fake->types[kind],
            add_string(fake, type_names[kind]) + base_layout.string_ascii_data);
    }
    uint64_t frame =
        add_frame(fake, add_code(fake, "outer", 10), 4, put_entry(fake, STACK + 512, 0));
    frame = add_frame(fake, add_code(fake, "middle", 20), 8, frame);
    uint64_t cframe = put_cframe(fake, STACK + 640, frame, add_slot(fake));
    fake->inner_code = add_code(fake, "inner", 30);
    fake->inner_frame = add_frame(fake, fake->inner_code, 12, put_entry(fake, STACK + 128, frame));
    cframe = put_cframe(fake, STACK + 256, fake->inner_frame, cframe);

    uint64_t interpreter = add_slot(fake);
    uint64_t idle_state = add_slot(fake);
    fake->state = add_slot(fake);
    put(fake, BASE, interpreter);
    put(fake, interpreter + base_layout.interpreter_threads, idle_state);
    put(fake, idle_state, fake->state);
    put(fake, fake->state + base_layout.thread_current, has_cframes ? cframe : fake->inner_frame);
    put(fake, STACK, TEXT);
    struct layout layout = base_layout;
    layout.has_cframes = has_cframes;
    fake->reader = reader_new(&layout, PID, BASE, TEXT, TEXT + 1);
    return fake;
}

static void fake_free(struct fake **fake)
{
    reader_free((*fake)->reader);
    snapshot_free(&(*fake)->snapshot);
    free(*fake);
}

static void capture(struct fake *fake)
{
    struct registers registers = {0};
    registers_set(&registers, X86_SP, STACK);
    struct still_thread thread = {
        fake->pid, 1, &registers, fake->bytes + (STACK - BASE), PAGES_SIZE, &fake->memory};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    fake->reads = 0;
    reader_capture(fake->reader, &thread, &bytes);
    snapshot_load(&fake->snapshot, bytes.bytes, bytes.size, 1);
}

/* From the innermost outwards, with a bar after each run. */
static void assert_frames(struct fake *fake, const char *expected)
{
    capture(fake);
    CLEANUP(buffer_free) struct buffer text = {0};
    vector_each (run, &fake->snapshot.runs) {
        for (size_t i = run->first_frame; i < run->first_frame + run->frame_count; i++) {
            struct snapshot_frame frame = fake->snapshot.frames.items[i];
            if (frame.code)
                buffer_add_format(&text, "%s:%u ", frame.code->function.name,
                                  code_line_at(frame.code, frame.offset)->line);
            else
                buffer_add_text(&text, "? ");
        }
        buffer_add_text(&text, "|");
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void frames_come_in_runs_with_their_lines(void **state)
{
    (void)state;
    for (int has_cframes = 0; has_cframes <= 1; has_cframes++) {
        CLEANUP(fake_free) struct fake *fake = fake_new(has_cframes);
        assert_frames(fake, "inner:31 |middle:0 outer:12 |");
        assert_int_equal(fake->snapshot.end, CHAIN_WHOLE);
        assert_int_equal(fake->snapshot.runs.items[1].anchor, STACK + (has_cframes ? 640 : 512));
    }
}

static void rename_inner(struct fake *fake, char initial, uint32_t version)
{
    uint64_t name = get(fake, fake->inner_code + base_layout.code_name);
    fake->bytes[name - BASE + base_layout.string_ascii_data] = initial;
    put(fake, fake->inner_code + base_layout.code_first_line, map_pair(version, 30));
}

static void a_reused_address_gets_its_new_name(void **state)
{
    (void)state;
    CLEANUP(fake_free) struct fake *fake = fake_new(false);
    capture(fake);
    rename_inner(fake, 'a', 0);
    assert_frames(fake, "anner:31 |middle:0 outer:12 |");
    rename_inner(fake, 'b', 1);
    assert_frames(fake, "bnner:31 |middle:0 outer:12 |");
    rename_inner(fake, 'c', 2);
    assert_frames(fake, "cnner:31 |middle:0 outer:12 |");
    fake->pid = PID + 1;
    rename_inner(fake, 'd', 2);
    assert_frames(fake, "dnner:31 |middle:0 outer:12 |");
}

static void a_half_made_frame_is_unknown_and_a_popped_one_is_gone(void **state)
{
    (void)state;
    CLEANUP(fake_free) struct fake *fake = fake_new(true);
    put(fake, fake->inner_frame, add_code(fake, "next", 40));
    assert_frames(fake, "? |middle:0 outer:12 |");
    put(fake, fake->state + base_layout.thread_chunk + 8, fake->inner_frame);
    put(fake, fake->state + base_layout.thread_chunk + 16, fake->inner_frame + SLOT);
    assert_frames(fake, "|middle:0 outer:12 |");
    put(fake, STACK + 256, 0xdead0);
    assert_frames(fake, "? |middle:0 outer:12 |");
}

static void another_stacks_state_is_never_taken(void **state)
{
    (void)state;
    CLEANUP(fake_free) struct fake *fake = fake_new(false);
    capture(fake);
    put(fake, fake->inner_frame + base_layout.frame_previous, put_entry(fake, add_slot(fake), 0));
    assert_frames(fake, "");
}

/* Most damage is a pointer to some other object, which is what makes cycles and confuses types. */
static uint64_t random_word(const struct fake *fake, uint64_t *seed)
{
    switch (random_below(seed, 4)) {
    case 0:
        return random_next(seed) >> random_below(seed, 64);
    case 1:
        return STACK + SLOT * random_below(seed, 8);
    default:
        return BASE + SLOT * random_below(seed, fake->used / SLOT + 1);
    }
}

static void corrupted_memory_is_survived(void **state)
{
    (void)state;
    uint64_t seed = 8;
    size_t named = 0;
    size_t unknown = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        CLEANUP(fake_free) struct fake *fake = fake_new(round % 2);
        for (uint64_t left = 1 + random_below(&seed, 12); left; left--) {
            uint64_t object = random_word(fake, &seed);
            if (object - BASE < MEMORY_SIZE - SLOT)
                put(fake, object + 8 * random_below(&seed, 7), random_word(fake, &seed));
        }
        capture(fake);
        assert_in_range(fake->reads, 0, 16 * CHAIN_FRAME_LIMIT);
        assert_in_range(fake->snapshot.frames.count, 0, 2 * CHAIN_FRAME_LIMIT);
        vector_each (frame, &fake->snapshot.frames) {
            assert_true(!frame->code || frame->offset < frame->code->size);
            *(frame->code ? &named : &unknown) += 1;
        }
    }
    assert_true(named > ROUNDS && unknown > ROUNDS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_come_in_runs_with_their_lines),
        cmocka_unit_test(a_reused_address_gets_its_new_name),
        cmocka_unit_test(a_half_made_frame_is_unknown_and_a_popped_one_is_gone),
        cmocka_unit_test(another_stacks_state_is_never_taken),
        cmocka_unit_test(corrupted_memory_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
