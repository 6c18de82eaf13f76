#include "testing.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/code_sweep.h"

#define PAGE_BYTES 4096
#define MANY 4096

static void notes_and_problems_stay_bounded_and_keep_distinct_ids(void **state)
{
    (void)state;
    struct catalog catalog;
    catalog_init(&catalog, CATALOG_ODD);
    struct problem first_note = {PROBLEM_NOTE, "first", ""};
    uint32_t note_id = catalog_problem(&catalog, &first_note);
    catalog_begin_segment(&catalog);
    assert_int_equal(catalog_problem(&catalog, &first_note), note_id);

    uint32_t last_id = 0;
    for (unsigned i = 0; i < MANY; i++) {
        AUTO_FREE char *cause = text_format("pid %u", i);
        note_id = catalog_problem(&catalog, &(struct problem){PROBLEM_NOTE, cause, ""});
        uint32_t id = catalog_problem(&catalog, &(struct problem){PROBLEM_UNNAMED, cause, ""});
        assert_true(id > last_id && id > note_id && id % 2 == 1);
        last_id = id;
        if (i % 100 == 0)
            catalog_begin_segment(&catalog);
    }
    assert_true(catalog.notes.keys.count + catalog.problems.keys.count < MANY / 8);
    catalog_free(&catalog);
}

static void a_stack_keeps_its_id_whether_it_is_chained_or_branches(void **state)
{
    (void)state;
    CLEANUP(stack_table_free) struct stack_table table = {0};
    CLEANUP(map_free) struct map expected = {0};
    uint64_t seed = 1;
    uint32_t stack = 0;
    for (unsigned i = 0; i < MANY; i++) {
        uint32_t parent = random_below(&seed, 4) ? stack : random_below(&seed, expected.count + 1);
        uint32_t location = random_below(&seed, 3);
        stack = stack_table_find(&table, parent, location);
        assert_int_equal(stack, map_get(&expected, map_pair(parent, location)));
        if (!stack) {
            stack = stack_table_add(&table, parent, location);
            assert_int_equal(stack, expected.count + 1);
            map_put(&expected, map_pair(parent, location), stack);
        }
    }
}

static bool is_of_process_two(const void *context, const struct record *record)
{
    (void)context;
    return (record->type == RECORD_THREAD ? record->thread.process : record->process.id) == 2;
}

static void the_roster_keeps_the_latest_of_the_living(void **state)
{
    (void)state;
    struct roster roster = {0};
    for (uint64_t id = 1; id <= 3; id++) {
        char name[] = "first";
        struct record thread = {RECORD_THREAD, .thread = {.id = id, .process = id, .name = name}};
        roster_keep(&roster, &(struct record){RECORD_PROCESS, .process = {.id = id}});
        roster_keep(&roster, &(struct record){RECORD_RUNTIME, .runtime = {id, "vm", "1"}});
        roster_keep(&roster, &thread);
        name[0] = 'F';
        roster_keep(&roster, &thread);
    }
    roster_prune(&roster, is_of_process_two, NULL);
    assert_int_equal(roster.lists[ROSTER_PROCESSES].count, 1);
    assert_int_equal(roster.lists[ROSTER_RUNTIMES].count, 1);
    assert_int_equal(roster.lists[ROSTER_THREADS].count, 1);
    const struct record *kept = map_get_pointer(&roster.lists[ROSTER_THREADS], 2);
    assert_string_equal(kept->thread.name, "First");
    roster_free(&roster);
}

static void load_many(struct subject *subject, const char *page, uint32_t flags)
{
    for (uint64_t at = (uintptr_t)page; at < (uintptr_t)page + MANY; at++) {
        struct code *code = code_new(at, 1, "f", 1);
        code->flags |= flags;
        range_map_insert(&subject->process.code, (struct range){at, at + 1, code});
    }
}

static void code_in_unmapped_memory_is_forgotten_and_no_other(void **state)
{
    (void)state;
    struct journal journal;
    struct tracker tracker;
    struct code_sweep sweep = {0};
    journal_init(&journal);
    tracker_init(&tracker, &journal, &(struct subject_setting){0});
    struct subject *subject = tracker_adopt(&tracker, getpid());
    code_sweep_run(&sweep, &tracker, clock_now());

    size_t size = (size_t)3 * PAGE_BYTES;
    char *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    load_many(subject, pages, 0);
    load_many(subject, pages + PAGE_BYTES, 0);
    munmap(pages + PAGE_BYTES, PAGE_BYTES);
    code_sweep_run(&sweep, &tracker, clock_now());
    assert_int_equal(subject->process.code.count, 2 * MANY);
    code_sweep_run(&sweep, &tracker, clock_now() + SECOND);
    assert_int_equal(subject->process.code.count, MANY);
    assert_non_null(range_map_find(&subject->process.code, (uintptr_t)pages + MANY - 1));

    munmap(pages, PAGE_BYTES);
    munmap(pages + size - PAGE_BYTES, PAGE_BYTES);
    code_sweep_free(&sweep);
    tracker_free(&tracker);
    journal_free(&journal);
}

static void only_constant_code_is_forgotten_when_its_bytes_change(void **state)
{
    (void)state;
    static char heap[3][MANY];
    struct journal journal;
    struct tracker tracker;
    struct code_sweep sweep = {0};
    journal_init(&journal);
    tracker_init(&tracker, &journal, &(struct subject_setting){0});
    struct subject *subject = tracker_adopt(&tracker, getpid());
    code_sweep_run(&sweep, &tracker, clock_now());
    load_many(subject, heap[0], CODE_CONSTANT);
    load_many(subject, heap[1], 0);
    code_sweep_run(&sweep, &tracker, clock_now());

    heap[0][7] = heap[1][7] = 1;
    load_many(subject, heap[2], CODE_CONSTANT);
    code_sweep_run(&sweep, &tracker, clock_now() + SECOND);
    code_sweep_run(&sweep, &tracker, clock_now() + SECOND);
    assert_int_equal(subject->process.code.count, 3 * MANY - 1);
    assert_null(range_map_find(&subject->process.code, (uintptr_t)&heap[0][7]));

    code_sweep_free(&sweep);
    tracker_free(&tracker);
    journal_free(&journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_and_problems_stay_bounded_and_keep_distinct_ids),
        cmocka_unit_test(a_stack_keeps_its_id_whether_it_is_chained_or_branches),
        cmocka_unit_test(the_roster_keeps_the_latest_of_the_living),
        cmocka_unit_test(code_in_unmapped_memory_is_forgotten_and_no_other),
        cmocka_unit_test(only_constant_code_is_forgotten_when_its_bytes_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
