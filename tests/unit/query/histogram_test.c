#include "profile/story.h"

#include "query/histogram/histogram.h"

#define FILE_ADDRESS 0x1000
#define OFFSET 4

static void map_library(struct story *story, uint64_t time, uint64_t process, uint64_t address)
{
    story_add(story, RECORD_MAPPING, .mapping = {time, process, 1, address, 0x1000, FILE_ADDRESS});
}

/* Process 1 loads a library twice, at other addresses, and process 2 once. */
static void tell(struct story *story)
{
    story_start(story);
    story_add(story, RECORD_PROCESS, .process = {.id = 2, .pid = 20, .name = "child"});
    story_add(story, RECORD_THREAD, .thread = {3, 0, 2, 20, "child", 0});
    story_add(story, RECORD_MODULE, .module = {.id = 1, .path = "/lib/libwork.so"});
    story_add(story, RECORD_FUNCTION, .function = {1, 1, .name = "work"});
    story_add(story, RECORD_CODE, .code = {1, .function = 1, .address = FILE_ADDRESS, .size = 16});
    story_add(story, RECORD_LOCATION,
              .location = {1, 1, OFFSET, .scopes = {&(struct scope){.function = 1}, 1}});
    uint32_t stack = story_stack(story, 1);
    map_library(story, 10, 1, 0xffff00000000f000);
    map_library(story, 10, 2, 0x9000);
    map_library(story, 20, 1, 0x5000);
    story_sample(story, 10, 1, stack);
    story_sample(story, 15, 3, stack);
    story_sample(story, 20, 1, stack);
    story_sample(story, 21, 1, stack);
    story_end(story);
}

/* `expected` has the start and the weight of each bin. */
static void assert_bins(struct histogram_request request, uint64_t elsewhere,
                        const uint64_t (*expected)[2], size_t count)
{
    CLEANUP(story_free) struct story story;
    tell(&story);
    struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story.profile, &query, &selection));
    CLEANUP(histogram_free) struct histogram histogram;
    assert_ok(histogram_make(&selection, &request, &histogram));
    assert_int_equal(histogram.omitted[OMITTED_OTHER_PROCESS], elsewhere);
    assert_int_equal(histogram.bins.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(histogram.bins.items[i].start, expected[i][0]);
        assert_int_equal(histogram.bins.items[i].weight, expected[i][1]);
    }
}

static void a_reloaded_library_is_shown_where_it_was_at_the_time(void **state)
{
    (void)state;
    assert_bins((struct histogram_request){.bins = 2}, 1,
                (const uint64_t[][2]){{0x5000 + OFFSET, 2}, {0xffff00000000f000 + OFFSET, 1}}, 2);
}

static void a_module_adds_up_all_processes_at_its_own_addresses(void **state)
{
    (void)state;
    assert_bins((struct histogram_request){.module = "libwork", .bins = 2}, 0,
                (const uint64_t[][2]){{FILE_ADDRESS + OFFSET, 4}}, 1);
}

static void a_range_has_its_low_end_and_not_its_high_one(void **state)
{
    (void)state;
    assert_bins((struct histogram_request){.low = 0x5004, .high = 0xffff00000000f004, .bins = 1}, 1,
                (const uint64_t[][2]){{0x5004, 2}}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reloaded_library_is_shown_where_it_was_at_the_time),
        cmocka_unit_test(a_module_adds_up_all_processes_at_its_own_addresses),
        cmocka_unit_test(a_range_has_its_low_end_and_not_its_high_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
