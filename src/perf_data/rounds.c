#include "perf_data/rounds.h"

#include "base/file.h"

/* Old versions of perf mark no rounds. */
#define ROUND_LIMIT (256 * MIB)

struct waiting_record {
    uint64_t time;
    uint32_t round;
    uint32_t offset;
    uint32_t size;
};

void perf_rounds_add(struct perf_rounds *rounds, struct cursor record, uint64_t time)
{
    if (!time) {
        rounds->take(rounds->context, record, 0);
        return;
    }
    struct buffer *records = &rounds->records[rounds->round % 2];
    vector_push(&rounds->waiting,
                (struct waiting_record){time, rounds->round, records->size, record.left});
    buffer_add(records, record.at, record.left);
    rounds->newest = MAX(rounds->newest, time);
    if (records->size > ROUND_LIMIT)
        perf_rounds_end_round(rounds);
}

static int compare_records(const void *left, const void *right)
{
    const struct waiting_record *a = left;
    const struct waiting_record *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->round != b->round ? COMPARE(a->round, b->round) : COMPARE(a->offset, b->offset);
}

static bool is_in_order(const struct perf_rounds *rounds)
{
    for (size_t i = 1; i < rounds->waiting.count; i++) {
        if (rounds->waiting.items[i].time < rounds->waiting.items[i - 1].time)
            return false;
    }
    return true;
}

void perf_rounds_end_round(struct perf_rounds *rounds)
{
    if (!is_in_order(rounds))
        vector_sort(&rounds->waiting, compare_records);
    size_t kept = 0;
    vector_each (waiting, &rounds->waiting) {
        const uint8_t *bytes = rounds->records[waiting->round % 2].bytes + waiting->offset;
        if (waiting->time <= rounds->settled)
            rounds->take(rounds->context, cursor_over(bytes, waiting->size), waiting->time);
        else
            rounds->waiting.items[kept++] = *waiting;
    }
    rounds->waiting.count = kept;
    rounds->settled = rounds->newest;
    rounds->records[++rounds->round % 2].size = 0;
}

void perf_rounds_finish(struct perf_rounds *rounds)
{
    rounds->settled = rounds->newest;
    perf_rounds_end_round(rounds);
    buffer_free(&rounds->records[0]);
    buffer_free(&rounds->records[1]);
    vector_free(&rounds->waiting);
}
