#include "testing.h"

#include <unistd.h>

#include "base/clock.h"
#include "record/subject.h"
#include "record/thread_names.h"

#define THREAD_START 100
#define LIST_TIME 300
#define ADDRESS 0x1000

struct scene {
    struct journal journal;
    struct subject *subject;
};

static int set_up(void **state)
{
    struct scene *scene = allocate_zeroed(1, sizeof *scene);
    journal_init(&scene->journal);
    scene->subject = subject_new(&(struct subject_start){.pid = getpid(),
                                                         .id = 1,
                                                         .time = THREAD_START,
                                                         .name = "test",
                                                         .journal = &scene->journal});
    map_put(&scene->subject->thread_starts, getpid(), THREAD_START);
    *state = scene;
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    subject_free(scene->subject);
    journal_free(&scene->journal);
    free(scene);
    return 0;
}

static bool survives_a_mapping(struct subject *subject, uint64_t time)
{
    code_timeline_advance(subject, time);
    code_timeline_cover(subject, ADDRESS, ADDRESS + 1);
    return range_map_find(&subject->process.code, ADDRESS) != NULL;
}

static void listed_code_is_ended_only_by_a_later_mapping(void **state)
{
    struct subject *subject = ((struct scene *)*state)->subject;
    code_timeline_add(subject, &(struct code_event){.kind = CODE_LOADED,
                                                    .flags = CODE_EVENT_EXISTING,
                                                    .time = LIST_TIME,
                                                    .tid = getpid(),
                                                    .code = code_new(ADDRESS, 1, "f", 1)});
    assert_true(survives_a_mapping(subject, LIST_TIME - 1));
    assert_false(survives_a_mapping(subject, LIST_TIME + 1));
}

static void count_close(void *state)
{
    ++*(int *)state;
}

static void runtime_closes_once_while_its_notes_are_heard(void **state)
{
    static const struct runtime runtime = {.name = "test", .close = count_close};
    struct subject *subject = ((struct scene *)*state)->subject;
    int closes = 0;
    struct active_runtime active = {.runtime = &runtime, .state = &closes, .subject = subject};
    vector_push(&subject->runtimes, bytes_copy(&active, sizeof active));
    subject_finish(subject);
    assert_int_equal(closes, 1);
    subject_finish(subject);
    assert_int_equal(closes, 1);
}

struct namer {
    const char *name; /* NULL while it cannot be read */
    int asks;
};

static bool identify(void *state, const struct thread_query *query,
                     struct thread_identity *identity)
{
    (void)query;
    struct namer *namer = state;
    namer->asks++;
    *identity = (struct thread_identity){.name = namer->name};
    return namer->name != NULL;
}

static void sample_thread(struct thread *thread, int count)
{
    for (; count; count--, thread->samples++)
        thread_names_refresh(thread, SECOND * (thread->samples + 1), 0);
}

static void unreadable_name_is_asked_for_soon_and_then_seldom(void **state)
{
    static const struct runtime runtime = {.name = "test", .identify_thread = identify};
    static struct namer namer = {.name = "before"};
    struct subject *subject = ((struct scene *)*state)->subject;
    struct active_runtime active = {.runtime = &runtime, .state = &namer, .subject = subject};
    vector_push(&subject->runtimes, bytes_copy(&active, sizeof active));
    struct thread thread = {.subject = subject, .id = 1, .tid = getpid()};
    sample_thread(&thread, 100);
    assert_string_equal(thread.whole_name, "before");

    namer = (struct namer){0};
    while (!namer.asks)
        sample_thread(&thread, 1);
    namer.name = "after";
    sample_thread(&thread, 1);
    assert_string_equal(thread.whole_name, "after");

    namer = (struct namer){0};
    sample_thread(&thread, 1000);
    assert_in_range(namer.asks, 10, 25);
    free(thread.whole_name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(listed_code_is_ended_only_by_a_later_mapping, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(runtime_closes_once_while_its_notes_are_heard, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(unreadable_name_is_asked_for_soon_and_then_seldom, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
