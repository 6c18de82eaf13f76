/* A thread's name, in the heap of a made-up JVM whose collector is at work. */
#include "fake_jvm.h"
#include "runtime/hotspot/thread_reader.h"
#include "testing.h"

/* The objects are on pages of their own, so that each takes a read. */
enum {
    JAVA_THREAD = 0x800,
    THREAD = 0x3800,
    STRING = 0x4800,
    ARRAY = 0x5800,
    MOVED_STRING = 0x6800,
    MOVED_ARRAY = 0x7000,
    GOOD_COLOUR = 0x900,
    OLD_MOVES = 0x908,
    YOUNG_MOVES = 0x910,
    FORWARDING = 0xa00,
    TID = 7,
};

/* In words. An object starts with its mark and its class. */
enum {
    IS_PAUSING = 1,
    FIRST_FIELD = 2,
    SECOND_FIELD = 3,
};

struct scene {
    struct memory memory; /* first: the fake's, but for what happens as the characters are read */
    struct fake *fake;
    void (*meanwhile)(struct fake *fake);
    struct thread_reader reader;
    struct buffer name;
};

static size_t read_scene(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct scene *scene = (struct scene *)memory;
    if (address == ARRAY && scene->meanwhile) {
        scene->meanwhile(scene->fake);
        scene->meanwhile = NULL;
    }
    return read_fake(&scene->fake->process.memory, address, bytes, size);
}

static void put_string(struct fake *fake, uint64_t string, uint64_t array, const char *text)
{
    PUT_WORDS(fake, string, 0, CLASS, array, 0);
    PUT_WORDS(fake, array, 0, OTHER_CLASS, strlen(text));
    memcpy(fake->bytes + array + SECOND_FIELD * WORD, text, strlen(text) + 1);
}

static int open_scene(void **state)
{
    open_fake(state);
    struct fake *fake = *state;
    struct scene *scene = *state = allocate_zeroed(1, sizeof *scene);
    *scene = (struct scene){.memory.read = read_scene, .fake = fake};
    scene->reader = (struct thread_reader){
        .jvm = &fake->jvm,
        .heap = {.jvm = &fake->jvm,
                 .remote = &scene->reader.remote,
                 .address = COLLECTIONS,
                 .is_pausing = word(IS_PAUSING),
                 .string_class = CLASS,
                 .characters_class = OTHER_CLASS,
                 .string_value = FIRST_FIELD * WORD,
                 .string_coder = SECOND_FIELD * WORD},
        .os_thread = word(0),
        .os_id = word(1),
        .object = word(2),
        .name_offset = FIRST_FIELD * WORD,
        .owner_offset = SECOND_FIELD * WORD,
    };
    remote_init(&scene->reader.remote, &scene->memory);
    PUT_WORDS(fake, JAVA_THREAD, JAVA_THREAD, TID, THREAD);
    PUT_WORDS(fake, THREAD, 0, 0, STRING, JAVA_THREAD);
    put_string(fake, STRING, ARRAY, "worker");
    return 0;
}

static int close_scene(void **state)
{
    struct scene *scene = *state;
    thread_reader_free(&scene->reader);
    buffer_free(&scene->name);
    *state = scene->fake;
    free(scene);
    return close_fake(state);
}

static const char *read_name(struct scene *scene)
{
    return thread_reader_java_name(&scene->reader, JAVA_THREAD, TID, &scene->name)
               ? buffer_text(&scene->name)
               : "[unknown]";
}

/* A full collection first changes all references, and only then moves the objects. */
static void begin_compaction(struct fake *fake)
{
    put(fake, COLLECTIONS, IS_PAUSING, true);
    put_string(fake, STRING, ARRAY, "litter");
}

static void no_name_is_taken_during_a_pause(void **state)
{
    struct scene *scene = *state;
    assert_string_equal(read_name(scene), "worker");
    scene->meanwhile = begin_compaction;
    assert_string_equal(read_name(scene), "[unknown]");
    assert_string_equal(read_name(scene), "[unknown]");
}

static void move_and_reuse(struct fake *fake)
{
    put_string(fake, MOVED_STRING, MOVED_ARRAY, "worker");
    put(fake, THREAD, FIRST_FIELD, MOVED_STRING);
    put_string(fake, STRING, ARRAY, "litter");
}

static void a_name_that_moves_while_it_is_read_is_not_taken(void **state)
{
    struct scene *scene = *state;
    scene->meanwhile = move_and_reuse;
    assert_string_equal(read_name(scene), "[unknown]");
    assert_string_equal(read_name(scene), "worker");
}

static void an_old_object_does_not_follow_the_moves_of_a_young_page(void **state)
{
    struct scene *scene = *state;
    const uint64_t first_colour = 0x1000;
    const uint64_t old_to_old = 0x30;
    const uint64_t reference = (uint64_t)STRING << 13 | first_colour;
    const struct colours colours = {.is_generational = true,
                                    .mask = GOOD_COLOUR,
                                    .offset_mask = MEMORY_BYTES - 1,
                                    .moves = {OLD_MOVES, YOUNG_MOVES},
                                    .range = word(0),
                                    .entry_count = word(1),
                                    .forwarding_bytes = 2 * WORD};
    /* Both generations have moved objects since, and the young one that at this address. */
    PUT_WORDS(scene->fake, GOOD_COLOUR, first_colour << 3, 0, FORWARDING);
    PUT_WORDS(scene->fake, FORWARDING, STRING, 1, MOVED_STRING << 1 | 1);
    struct remote *remote = &scene->reader.remote;
    assert_int_equal(colours_resolve(&colours, remote, reference), MOVED_STRING);
    assert_int_equal(colours_resolve(&colours, remote, reference | old_to_old), STRING);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_scene, close_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_name_is_taken_during_a_pause),
        TEST(a_name_that_moves_while_it_is_read_is_not_taken),
        TEST(an_old_object_does_not_follow_the_moves_of_a_young_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
