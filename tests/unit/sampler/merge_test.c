/* Plays the kernel's part in rings of ordinary memory. */
#include "testing.h"

#include <sys/mman.h>
#include <unistd.h>

#include "sampler/perf_merge.h"
#include "sampler/perf_registers.h"
#include "sampler/perf_sizes.h"

#define RING_SIZE (2 * PERF_PAGE)
#define STREAMS 4
#define NEWS_STREAM 0
#define INTERVAL 100
#define TICK 1000
#define ID 7

static struct perf_merge merge_new(void)
{
    struct perf_merge merge = {.interval = INTERVAL, .tick = TICK};
    for (int i = 0; i < STREAMS; i++) {
        struct perf_stream stream = {.owner = -1, .carries_samples = i != NEWS_STREAM};
        AUTO_CLOSE int memory = memfd_create("ring", 0);
        assert_int_equal(ftruncate(memory, PERF_PAGE + RING_SIZE), 0);
        assert_true(perf_ring_map(&stream.ring, memory, RING_SIZE));
        vector_push(&merge.streams, stream);
    }
    return merge;
}

static void put_bytes(struct perf_ring *ring, const void *bytes, size_t size)
{
    assert_in_range(ring->control->data_head + size - ring->control->data_tail, 0, RING_SIZE);
    for (size_t i = 0; i < size; i++)
        memcpy((uint8_t *)ring->data + ring->control->data_head++ % RING_SIZE,
               (const uint8_t *)bytes + i, 1);
}

static void put(struct perf_merge *merge, size_t stream, uint32_t type, const uint64_t *words,
                size_t count)
{
    struct perf_ring *ring = &merge->streams.items[stream].ring;
    struct perf_event_header header = {.type = type, .size = (count + 1) * sizeof *words};
    put_bytes(ring, &header, sizeof header);
    put_bytes(ring, words, count * sizeof *words);
}

#define PUT(merge, stream, type, ...) \
    put(merge, stream, type, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

/* Of its two words of stack, one was copied: it holds the time. */
static void put_sample(struct perf_merge *merge, size_t stream, pid_t tid, uint64_t time,
                       uint64_t id, uint64_t sp)
{
    uint64_t words[4 + X86_REGISTER_COUNT + 4] = {map_pair(tid, 1), time, id,
                                                  PERF_SAMPLE_REGS_ABI_64};
    words[4 + perf_registers_sp_index()] = sp;
    memcpy(words + 4 + X86_REGISTER_COUNT, (uint64_t[]){16, time, 0, 8}, 4 * sizeof *words);
    put(merge, stream, PERF_RECORD_SAMPLE, words, COUNT_OF(words));
}

static struct news next(struct perf_merge *merge, enum news_kind kind)
{
    struct news news;
    assert_true(perf_merge_next(merge, &news));
    assert_int_equal(news.kind, kind);
    return news;
}

static void assert_round_ends(struct perf_merge *merge)
{
    struct news news;
    assert_false(perf_merge_next(merge, &news));
}

static void every_sample_arrives_once_whole_and_in_order(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    uint64_t seed = 2;
    uint64_t written = 0;
    uint64_t taken = 0;
    for (int round = 0; round < 2000; round++) {
        for (uint64_t limit = taken + random_below(&seed, 30); written < limit; written++)
            put_sample(&merge, 1 + random_below(&seed, STREAMS - 1), 5, written + 1, ID, written);
        uint64_t now = taken + random_below(&seed, written - taken + 1);
        perf_merge_begin_round(&merge, now);
        for (; taken < now; taken++) {
            struct news news = next(&merge, NEWS_SAMPLE);
            assert_int_equal(news.time, taken + 1);
            assert_int_equal(news.tid, 5);
            assert_int_equal(news.sample.registers.value[X86_SP], taken);
            assert_int_equal(news.sample.stack_size, 8);
            assert_memory_equal(news.sample.stack, &news.time, 8);
        }
        assert_round_ends(&merge);
    }
    assert_true(merge.streams.items[1].ring.tail > 10 * RING_SIZE);
}

/* As the kernel writes one whose stack pointer is 4 bytes from the end of the address space. */
static void put_narrow_sample(struct perf_ring *ring, uint32_t time)
{
    uint64_t words[4 + X86_REGISTER_COUNT + 1] = {map_pair(5, 1), time, ID,
                                                  PERF_SAMPLE_REGS_ABI_32};
    uint64_t copied = words[COUNT_OF(words) - 1] = sizeof time;
    struct perf_event_header header = {.type = PERF_RECORD_SAMPLE,
                                       .size = sizeof header + sizeof words + sizeof time +
                                               sizeof copied};
    put_bytes(ring, &header, sizeof header);
    put_bytes(ring, words, sizeof words);
    put_bytes(ring, &time, sizeof time);
    put_bytes(ring, &copied, sizeof copied);
}

static void records_are_read_after_one_that_is_no_multiple_of_a_word(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    /* So many that the ring's end falls in every place of a record. */
    for (uint32_t time = 1; time <= RING_SIZE / sizeof time; time++) {
        put_narrow_sample(&merge.streams.items[1].ring, time);
        perf_merge_begin_round(&merge, time);
        struct news news = next(&merge, NEWS_SAMPLE);
        assert_int_equal(news.time, time);
        assert_int_equal(news.sample.stack_size, sizeof time);
        assert_memory_equal(news.sample.stack, &time, sizeof time);
        assert_round_ends(&merge);
    }
}

static void a_record_is_kept_from_the_kernel_until_the_next_is_asked_for(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    const struct perf_event_mmap_page *control = merge.streams.items[1].ring.control;
    put_sample(&merge, 1, 5, 10, ID, 0);
    perf_merge_begin_round(&merge, 10);
    next(&merge, NEWS_SAMPLE);
    assert_int_equal(control->data_tail, 0);
    assert_round_ends(&merge);
    assert_int_equal(control->data_tail, control->data_head);
}

static void a_late_record_does_not_turn_time_back(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    perf_merge_begin_round(&merge, 50);
    assert_round_ends(&merge);
    put_sample(&merge, 1, 5, 49, ID, 0);
    perf_merge_begin_round(&merge, 60);
    assert_int_equal(next(&merge, NEWS_SAMPLE).time, 50);
}

static void lost_samples_are_counted_and_lost_news_is_a_gap(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    PUT(&merge, 1, PERF_RECORD_LOST, ID, 12, 0, 10, ID);
    PUT(&merge, NEWS_STREAM, PERF_RECORD_LOST, ID, 3, 0, 11, ID);
    PUT(&merge, 1, PERF_RECORD_LOST, ID, 5, 0, 12, ID);
    perf_merge_begin_round(&merge, 20);
    assert_int_equal(next(&merge, NEWS_LOST).count, 12);
    next(&merge, NEWS_GAP);
    assert_int_equal(next(&merge, NEWS_LOST).count, 5);
    assert_round_ends(&merge);
}

static void throttling_is_estimated_but_not_for_time_asleep(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    PUT(&merge, 1, PERF_RECORD_THROTTLE, 100, ID, ID, 0, 100, ID);
    PUT(&merge, 1, PERF_RECORD_UNTHROTTLE, 450, ID, ID, 0, 450, ID);
    PUT(&merge, 1, PERF_RECORD_THROTTLE, 500, ID, ID, 0, 500, ID);
    PUT(&merge, 1, PERF_RECORD_UNTHROTTLE, 90000, ID, ID, 0, 90000, ID);
    perf_merge_begin_round(&merge, 90000);
    assert_int_equal(next(&merge, NEWS_THROTTLED).count, 3);
    assert_int_equal(next(&merge, NEWS_THROTTLED).count, TICK / INTERVAL);
}

static void a_thread_with_two_events_is_heard_once(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    merge.may_repeat = true;
    uint64_t thread = map_pair(5, 1);
    put_sample(&merge, 1, 5, 10, ID, 0);
    put_sample(&merge, 1, 5, 11, ID + 1, 0);
    put_sample(&merge, 1, 6, 12, ID + 1, 0);
    PUT(&merge, NEWS_STREAM, PERF_RECORD_EXIT, 1, 5, 13, thread, 13, ID + 2);
    PUT(&merge, NEWS_STREAM, PERF_RECORD_EXIT, 1, 5, 14, thread, 14, ID + 3);
    /* Another thread then gets the same id. */
    PUT(&merge, NEWS_STREAM, PERF_RECORD_FORK, 1, 5, 15, map_pair(6, 1), 15, ID + 3);
    put_sample(&merge, 1, 5, 16, ID + 1, 0);
    perf_merge_begin_round(&merge, 20);
    assert_int_equal(next(&merge, NEWS_SAMPLE).time, 10);
    assert_int_equal(next(&merge, NEWS_SAMPLE).time, 12);
    next(&merge, NEWS_EXIT);
    next(&merge, NEWS_FORK);
    assert_int_equal(next(&merge, NEWS_SAMPLE).time, 16);
    assert_round_ends(&merge);
}

static void put_exec(struct perf_merge *merge, pid_t tid, uint64_t time, uint64_t id)
{
    struct perf_ring *ring = &merge->streams.items[NEWS_STREAM].ring;
    struct perf_event_header *header = (void *)(ring->data + ring->control->data_head);
    PUT(merge, NEWS_STREAM, PERF_RECORD_COMM, map_pair(tid, 1), 'x', map_pair(tid, 1), time, id);
    header->misc = PERF_RECORD_MISC_COMM_EXEC;
}

static void a_thread_that_execs_is_heard_under_the_main_threads_id(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    merge.may_repeat = true;
    put_sample(&merge, 1, 1, 10, ID, 0);
    PUT(&merge, NEWS_STREAM, PERF_RECORD_EXIT, 1, 1, 11, map_pair(1, 1), 11, ID + 1);
    put_exec(&merge, 1, 12, ID + 3);
    put_sample(&merge, 1, 1, 13, ID + 2, 0);
    perf_merge_begin_round(&merge, 20);
    next(&merge, NEWS_SAMPLE);
    next(&merge, NEWS_EXIT);
    assert_string_equal(next(&merge, NEWS_EXEC).name, "x");
    next(&merge, NEWS_SAMPLE);
}

static void the_later_stack_pointer_looks_past_the_round_at_one_thread(void **state)
{
    (void)state;
    CLEANUP(perf_merge_free) struct perf_merge merge = merge_new();
    put_sample(&merge, 1, 5, 10, ID, 9000);
    perf_merge_begin_round(&merge, 10);
    next(&merge, NEWS_SAMPLE);
    assert_int_equal(perf_merge_highest_later_sp(&merge, 5), 0);
    put_sample(&merge, 2, 5, 20, ID, 700);
    put_sample(&merge, 2, 6, 21, ID, 8000);
    put_sample(&merge, 1, 5, 22, ID, 600);
    assert_int_equal(perf_merge_highest_later_sp(&merge, 5), 700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_arrives_once_whole_and_in_order),
        cmocka_unit_test(records_are_read_after_one_that_is_no_multiple_of_a_word),
        cmocka_unit_test(a_record_is_kept_from_the_kernel_until_the_next_is_asked_for),
        cmocka_unit_test(a_late_record_does_not_turn_time_back),
        cmocka_unit_test(lost_samples_are_counted_and_lost_news_is_a_gap),
        cmocka_unit_test(throttling_is_estimated_but_not_for_time_asleep),
        cmocka_unit_test(a_thread_with_two_events_is_heard_once),
        cmocka_unit_test(a_thread_that_execs_is_heard_under_the_main_threads_id),
        cmocka_unit_test(the_later_stack_pointer_looks_past_the_round_at_one_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
