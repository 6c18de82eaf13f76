#include "testing.h"

#include "store/pauses.h"

#define TIME_LIMIT 200
#define ROUNDS 2000

static void a_run_keeps_exactly_the_samples_outside_pauses(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct pauses pauses = {0};
        bool unwanted[TIME_LIMIT] = {0};
        bool is_paused = false;
        for (uint64_t time = 0; time < TIME_LIMIT; time++) {
            if (random_below(&seed, 10) == 0) {
                (is_paused ? pauses_end : pauses_begin)(&pauses, time);
                is_paused = !is_paused;
            }
            if (random_below(&seed, TIME_LIMIT) == 0) {
                pauses_cover_past(&pauses, time);
                for (uint64_t earlier = 0; earlier < time; earlier++)
                    unwanted[earlier] = true;
            }
            unwanted[time] = is_paused;
        }
        struct sample_run whole = {random_below(&seed, 50), 1 + random_below(&seed, 20),
                                   1 + random_below(&seed, 7)};
        unsigned kept[TIME_LIMIT] = {0};
        for (struct sample_run rest = whole, part; pauses_next_part(&pauses, &rest, &part);) {
            for (uint64_t i = 0; i < part.count; i++)
                kept[part.time + i * part.period]++;
        }
        for (uint64_t time = 0; time < TIME_LIMIT; time++) {
            uint64_t offset = time - whole.time;
            bool in_run = offset % whole.period == 0 && offset / whole.period < whole.count;
            assert_int_equal(kept[time], in_run && !unwanted[time]);
            assert_int_equal(pauses_contain(&pauses, time), unwanted[time]);
        }
    }
}

static void a_forgotten_pause_lets_no_sample_in(void **state)
{
    (void)state;
    struct pauses pauses = {0};
    uint64_t end = UINT64_C(4) * PAUSE_LIMIT;
    for (uint64_t time = 0; time < end; time += 2) {
        pauses_begin(&pauses, time);
        pauses_end(&pauses, time + 1);
    }
    for (uint64_t time = 0; time < end; time += 2)
        assert_true(pauses_contain(&pauses, time));
    assert_false(pauses_contain(&pauses, end - 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_keeps_exactly_the_samples_outside_pauses),
        cmocka_unit_test(a_forgotten_pause_lets_no_sample_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
