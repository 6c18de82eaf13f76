#include "sampler/perf_merge.h"

#include <limits.h>

#include "sampler/perf_decode.h"

#define LARGEST_SAMPLE UINT16_MAX
#define LARGEST_NEWS (PATH_MAX + 256)

/* Whether the record at the tail belongs to this round. */
static bool look_ahead(const struct perf_merge *merge, struct perf_stream *stream)
{
    if (stream->ring.tail >= stream->round_end)
        return false;
    stream->next_time =
        perf_peek_stamp(&stream->ring, stream->ring.tail).time + merge->clock_offset;
    return stream->next_time <= merge->round_time;
}

static void give_back(struct perf_merge *merge)
{
    struct perf_stream *stream = merge->lent;
    if (!stream)
        return;
    size_t size = perf_ring_header(&stream->ring, stream->ring.tail).size;
    size_t room = perf_ring_release(&stream->ring, size);
    stream->was_full |= room <= (stream->carries_samples ? LARGEST_SAMPLE : LARGEST_NEWS);
    merge->lent = NULL;
}

void perf_merge_begin_round(struct perf_merge *merge, uint64_t now)
{
    give_back(merge);
    merge->round_time = now;
    merge->audited = 0;
    merge->ready.count = 0;
    vector_each (stream, &merge->streams) {
        stream->round_end = perf_ring_head(&stream->ring);
        if (look_ahead(merge, stream))
            vector_push(&merge->ready, stream);
    }
}

/* Lends the earliest record of the round. Only streams that have one are compared. */
static struct perf_stream *take_earliest(struct perf_merge *merge)
{
    struct perf_stream *previous = merge->lent;
    give_back(merge);
    if (previous && look_ahead(merge, previous))
        vector_push(&merge->ready, previous);
    if (!merge->ready.count)
        return NULL;
    struct perf_stream **earliest = merge->ready.items;
    vector_each (stream, &merge->ready) {
        if ((*stream)->next_time < (*earliest)->next_time)
            earliest = stream;
    }
    merge->lent = *earliest;
    *earliest = merge->ready.items[--merge->ready.count];
    return merge->lent;
}

/*
 * A thread that starts during an attach may inherit events and then be given its own too, and the
 * kernel does not say which. So for each thread we listen only to the event that speaks first.
 */
static bool is_repeat(struct perf_stream *stream)
{
    struct perf_stamp stamp = perf_peek_stamp(&stream->ring, stream->ring.tail);
    uint64_t speaker = map_get(&stream->speakers, stamp.tid);
    if (!speaker)
        map_put(&stream->speakers, stamp.tid, stamp.event_id);
    return speaker && speaker != stamp.event_id;
}

static void forget_speakers(struct perf_merge *merge, pid_t tid)
{
    vector_each (stream, &merge->streams) {
        map_remove(&stream->speakers, tid);
        if (stream->last_ended == tid)
            stream->last_ended = 0;
    }
}

/* A thread that execs takes the id of the main thread, which has just ended. */
static void forget_replaced_thread(struct perf_merge *merge, pid_t tid)
{
    vector_each (stream, &merge->streams) {
        if (stream->last_ended == tid)
            forget_speakers(merge, tid);
    }
}

static void track_speakers(struct perf_merge *merge, struct perf_stream *stream,
                           const struct news *news)
{
    if (news->kind == NEWS_FORK)
        forget_speakers(merge, news->tid);
    /* The repeat of an exit is still to come, so a thread is forgotten at the next one's. */
    if (news->kind == NEWS_EXIT) {
        forget_speakers(merge, stream->last_ended);
        stream->last_ended = news->tid;
    }
}

/* Records and counters tell of the same losses, so only what passes the highest total is news. */
static bool report_loss(struct perf_stream *stream, uint64_t total, struct news *news)
{
    if (total <= stream->lost_passed)
        return false;
    *news = (struct news){.kind = stream->carries_samples ? NEWS_LOST : NEWS_GAP,
                          .count = total - stream->lost_passed};
    stream->lost_passed = total;
    return true;
}

static bool report_throttling(struct perf_merge *merge, struct perf_stream *stream,
                              struct news *news)
{
    /* Past a tick, the thread was not running, and would have had no samples anyway. */
    if (stream->throttled_at)
        merge->throttled_time += MIN(stream->next_time - stream->throttled_at, merge->tick);
    stream->throttled_at = 0;
    *news = (struct news){.kind = NEWS_THROTTLED, .count = merge->throttled_time / merge->interval};
    merge->throttled_time %= merge->interval;
    return news->count > 0;
}

static bool read_record(struct perf_merge *merge, struct perf_stream *stream, struct news *news)
{
    struct perf_event_header header = perf_ring_header(&stream->ring, stream->ring.tail);
    if (header.type == PERF_RECORD_THROTTLE)
        stream->throttled_at = stream->next_time;
    if (header.type == PERF_RECORD_UNTHROTTLE)
        return report_throttling(merge, stream, news);
    struct cursor record = perf_ring_peek(&stream->ring, header.size, &merge->spare);
    if (!perf_decode(record, merge->with_kernel, news))
        return false;
    if (news->kind == NEWS_LOST) {
        stream->lost_told += news->count;
        return report_loss(stream, stream->lost_told, news);
    }
    if (merge->may_repeat) {
        if (news->kind == NEWS_EXEC)
            forget_replaced_thread(merge, news->tid);
        if (is_repeat(stream))
            return false;
        track_speakers(merge, stream, news);
    }
    return true;
}

/* The kernel tells of a loss only with the next record in that ring, and none may ever come. */
static bool audit_losses(struct perf_merge *merge, struct news *news)
{
    while (merge->audited < merge->streams.count) {
        struct perf_stream *stream = &merge->streams.items[merge->audited++];
        bool was_full = stream->was_full;
        stream->was_full = false;
        if (was_full && report_loss(stream, perf_stream_count_lost(stream), news))
            return true;
    }
    return false;
}

bool perf_merge_next(struct perf_merge *merge, struct news *news)
{
    for (struct perf_stream *stream; (stream = take_earliest(merge));) {
        if (read_record(merge, stream, news)) {
            /* A record that was half written when the last round began is a moment late. */
            merge->reached = MAX(merge->reached, stream->next_time);
            news->time = merge->reached;
            return true;
        }
    }
    merge->reached = MAX(merge->reached, merge->round_time);
    bool found = audit_losses(merge, news);
    news->time = merge->reached;
    return found;
}

uint64_t perf_merge_highest_later_sp(const struct perf_merge *merge, pid_t tid)
{
    uint64_t highest = 0;
    vector_each (stream, &merge->streams) {
        const struct perf_ring *ring = &stream->ring;
        uint64_t head = stream->carries_samples ? perf_ring_head(ring) : 0;
        uint64_t at = ring->tail;
        if (stream == merge->lent)
            at += perf_ring_header(ring, at).size;
        for (struct perf_event_header header; at < head; at += header.size) {
            header = perf_ring_header(ring, at);
            if (header.type != PERF_RECORD_SAMPLE || perf_peek_stamp(ring, at).tid != tid)
                continue;
            uint64_t sp = perf_peek_sp(ring, at, merge->with_kernel);
            highest = MAX(highest, sp);
        }
    }
    return highest;
}

void perf_merge_free(struct perf_merge *merge)
{
    vector_each (stream, &merge->streams)
        perf_stream_close(stream);
    vector_free(&merge->streams);
    vector_free(&merge->ready);
    buffer_free(&merge->spare);
}
