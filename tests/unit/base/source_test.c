/* A source that only reading can measure gives all of its bytes afterwards, and then its failure.
 */
#include "base/source_overflow.h"

#include <sys/resource.h>

#include "base/source_ahead.h"
#include "testing.h"

#define PIECE_BYTES (100 * KIB)
#define PIECE_COUNT (SOURCE_OVERFLOW_START / PIECE_BYTES + 20)
#define TOTAL (PIECE_COUNT * PIECE_BYTES)
#define SKIPPED 7
#define PLAIN_PIECES 10

/* Each piece starts and ends with its number. Between, the first ones repeat it; others have noise.
 */
struct pieces {
    struct source source;
    size_t count;
};

static void fill(struct source *source)
{
    struct pieces *pieces = (struct pieces *)source;
    uint8_t *room = buffer_room(&source->window, PIECE_BYTES);
    memset(room, (uint8_t)pieces->count, PIECE_BYTES);
    uint32_t noise = pieces->count;
    for (size_t i = SKIPPED + 1; pieces->count >= PLAIN_PIECES && i < PIECE_BYTES - 1; i += 4) {
        noise = noise * 1664525 + 1013904223;
        room[i] = noise >> 24;
    }
    source->window.size += PIECE_BYTES;
    if (++pieces->count == PIECE_COUNT)
        source->error = error_new("it is cut off");
}

static uint64_t read_pieces(struct source *source)
{
    struct cursor part;
    for (size_t size; size = PIECE_BYTES - source->offset % PIECE_BYTES,
                      (part = source_peek(source, size)).left >= size;) {
        assert_int_equal(part.at[0], (uint8_t)(source->offset / PIECE_BYTES));
        assert_int_equal(part.at[size - 1], part.at[0]);
        source_skip(source, size);
    }
    return source->offset + part.left;
}

static void assert_ahead_reaches(struct source *source, uint64_t least)
{
    CLEANUP(source_close_at) struct source *ahead = source_ahead(source);
    assert_in_range(read_pieces(ahead), least, TOTAL);
}

static uint64_t measure_and_read(uint64_t limit)
{
    struct source *inner;
    assert_ok(source_open("/dev/null", &inner));
    struct source *source = source_new_over(inner, sizeof(struct pieces), fill);
    source_peek(source, SKIPPED);
    source_skip(source, SKIPPED);
    assert_ahead_reaches(source, SOURCE_OVERFLOW_START);
    uint64_t measured = source_overflow_measure(source, limit);
    assert_int_equal(source->window.size, 0);
    assert_ahead_reaches(source, measured - MIB);
    assert_int_equal(read_pieces(source), TOTAL);
    struct error *error = source_check(source);
    assert_string_equal(error ? error->cause : "", "it is cut off");
    error_free(error);
    source_close(source);
    return measured + SKIPPED;
}

static void measuring_loses_nothing(void **state)
{
    (void)state;
    assert_int_equal(measure_and_read(TOTAL), TOTAL);
}

static void measuring_stops_just_past_the_limit(void **state)
{
    (void)state;
    const uint64_t limit = SOURCE_OVERFLOW_START + MIB;
    assert_in_range(measure_and_read(limit), limit + 1, limit + SOURCE_READ_BYTES + PIECE_BYTES);
}

static void what_the_temporary_file_cannot_take_is_still_read(void **state)
{
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    struct rlimit small = {SOURCE_OVERFLOW_START, before.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &small), 0);
    assert_in_range(measure_and_read(TOTAL), small.rlim_cur, TOTAL - 1);
    setrlimit(RLIMIT_FSIZE, &before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measuring_loses_nothing),
        cmocka_unit_test(measuring_stops_just_past_the_limit),
        cmocka_unit_test(what_the_temporary_file_cannot_take_is_still_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
