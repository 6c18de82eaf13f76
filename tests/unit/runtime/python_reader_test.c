#include "testing.h"

#include "fake_python.h"

#define ROUNDS 4000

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
