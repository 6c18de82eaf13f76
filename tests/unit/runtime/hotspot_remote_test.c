#include "testing.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/hotspot/remote.h"

#define AREA_BYTES (2 * MIB)
#define HOLE_AT (512 * KIB)
#define HOLE_BYTES (4 * KIB)
#define SPANS 40
#define SPAN_LIMIT 3000

/* Some are neighbours, some share a place in the cache, and some reach into the hole. */
static struct remote_span random_span(const uint8_t *area, uint64_t *seed)
{
    uint64_t offset = random_below(seed, 3) * HOLE_AT + random_below(seed, 32 * KIB);
    return (struct remote_span){(uintptr_t)area + offset, 1 + random_below(seed, SPAN_LIMIT)};
}

static void check_read(struct remote *remote, const uint8_t *area, struct remote_span span)
{
    uint8_t bytes[SPAN_LIMIT];
    size_t offset = span.address - (uintptr_t)area;
    bool is_readable = offset + span.size <= HOLE_AT || offset >= HOLE_AT + HOLE_BYTES;
    assert_int_equal(remote_read(remote, span.address, bytes, span.size), is_readable);
    if (is_readable)
        assert_memory_equal(bytes, area + offset, span.size);
}

static void whatever_was_expected_a_read_gives_the_bytes_of_its_round(void **state)
{
    (void)state;
    uint8_t *area =
        mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(area != MAP_FAILED);
    assert_int_equal(mprotect(area + HOLE_AT, HOLE_BYTES, PROT_NONE), 0);
    struct memory memory = memory_of_process(getpid());
    struct remote remote;
    remote_init(&remote, &memory);
    uint64_t seed = 1;
    for (unsigned round = 0; round < 200; round++) {
        for (size_t at = 0; at < 36 * KIB; at += sizeof seed) {
            uint64_t words[] = {random_next(&seed), random_next(&seed), random_next(&seed)};
            for (size_t i = 0; i < COUNT_OF(words); i++) {
                if (i != 1 || at >= HOLE_BYTES)
                    memcpy(area + i * HOLE_AT + at, &words[i], sizeof seed);
            }
        }
        remote_begin_round(&remote);
        struct remote_span spans[SPANS];
        for (size_t i = 0; i < SPANS; i++)
            spans[i] = random_span(area, &seed);
        remote_expect(&remote, spans, round % SPANS);
        remote_expect(&remote, spans + SPANS / 2, SPANS / 2);
        for (size_t i = 0; i < SPANS; i++)
            check_read(&remote, area, i % 3 ? spans[i] : random_span(area, &seed));
    }
    remote_free(&remote);
    munmap(area, AREA_BYTES);
}

static void what_was_expected_takes_no_further_read(void **state)
{
    (void)state;
    static const uint64_t words[4 * KIB] = {[1] = 7, [3 * KIB] = 9};
    struct memory memory = memory_of_process(getpid());
    struct remote remote;
    remote_init(&remote, &memory);
    struct remote_span spans[] = {{(uintptr_t)&words[1], sizeof *words},
                                  {(uintptr_t)&words[3 * KIB], sizeof *words}};
    remote_expect(&remote, spans, COUNT_OF(spans));
    memory = memory_none();
    assert_int_equal(remote_pointer(&remote, spans[0].address), 7);
    assert_int_equal(remote_pointer(&remote, spans[1].address), 9);
    remote_begin_round(&remote);
    assert_int_equal(remote_pointer(&remote, spans[0].address), 0);
    remote_free(&remote);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_was_expected_a_read_gives_the_bytes_of_its_round),
        cmocka_unit_test(what_was_expected_takes_no_further_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
