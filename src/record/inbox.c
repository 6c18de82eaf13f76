#include "record/inbox.h"

#include "base/units.h"
#include "record/event_handlers.h"
#include "record/guests.h"
#include "record/recording.h"

/* In bytes of rings, of which a plain marker takes 64: about 15 ms of work. */
#define ROUND_BUDGET (UINT64_C(4) << 20)
/* The few that must not be lost have a budget of their own. */
#define CONTROL_BUDGET (UINT64_C(4) << 20)

#define DROPS_CAUSE "markers, counter values and other events were dropped, as they came too fast"
#define DROPS_FIX "Send fewer, or fewer with a stack; or leave the recorder more processor time."

struct collection {
    struct inbox *inbox;
    pid_t pid;
    uint64_t share;
};

void inbox_add_channel(struct inbox *inbox, struct channel *channel)
{
    vector_push(&inbox->rings, (struct inbox_ring){.channel = channel});
}

static void collect_event(void *context, uint32_t type, struct cursor body)
{
    struct collection *collection = context;
    uint64_t cost = sizeof(struct channel_message) + body.left;
    if (cost > collection->share) {
        collection->inbox->dropped++;
        return;
    }
    collection->share -= cost;
    event_queue_add(&collection->inbox->queue, collection->pid, type, body,
                    collection->inbox->round);
}

static int compare_backlogs(const void *a, const void *b)
{
    return COMPARE(((const struct inbox_ring *)a)->backlog,
                   ((const struct inbox_ring *)b)->backlog);
}

/* The emptiest ring goes first and leaves its share to the rest, so only a flood loses events. */
static void collect(struct inbox *inbox, enum channel_kind kind, uint64_t budget)
{
    size_t left = 0;
    vector_each (ring, &inbox->rings)
        left += channel_kind(ring->channel) == kind;
    vector_each (ring, &inbox->rings) {
        if (!left || channel_kind(ring->channel) != kind)
            continue;
        uint64_t share = budget / left--;
        struct collection collection = {inbox, channel_pid(ring->channel), share};
        channel_drain_events(ring->channel, inbox->round,
                             &(struct message_sink){collect_event, &collection});
        budget -= share - collection.share;
        inbox->dropped += channel_dropped(ring->channel) - ring->dropped;
        ring->dropped = channel_dropped(ring->channel);
    }
}

void inbox_begin_round(struct recording *recording, uint64_t round)
{
    struct inbox *inbox = &recording->inbox;
    inbox->round = round;
    if (recording->listener && recording->phase != RECORDING_CLOSED) {
        map_each (entry, &recording->tracker.attended)
            guests_visit(entry->pointer, channel_listener_names(recording->listener), &inbox->queue,
                         round);
    }
    vector_each (ring, &inbox->rings)
        ring->backlog = channel_backlog(ring->channel);
    vector_sort(&inbox->rings, compare_backlogs);
    collect(inbox, CHANNEL_FOR_CONTROL, CONTROL_BUDGET);
    collect(inbox, CHANNEL_FOR_EVENTS, ROUND_BUDGET);
    /* These senders are slowed down instead, by the size of their rings. */
    collect(inbox, CHANNEL_FOR_ACTIVITY, UINT64_MAX);
}

static void reach(struct recording *recording, uint64_t time)
{
    helm_reach(recording, time);
    if (recording->phase == RECORDING_SAMPLING &&
        recording->inbox.paused.lists[ROSTER_COUNTERS].count)
        event_resume_counters(recording, time);
}

void inbox_reach(struct recording *recording, uint64_t time)
{
    struct inbox *inbox = &recording->inbox;
    struct program_event event;
    for (pid_t pid; event_queue_next(&inbox->queue, time, &pid, &event);) {
        struct subject *subject = map_get_pointer(&recording->tracker.subjects, pid);
        if (!subject)
            continue;
        tracker_place_channels(&recording->tracker, event.time);
        tracker_attend(&recording->tracker, subject);
        reach(recording, event.time);
        inbox->dropped += !event_handle(recording, subject, &event, inbox->round);
    }
    reach(recording, time);
}

void inbox_await_snapshot(struct recording *recording)
{
    const struct scribe *scribe = recording->journal.scribe;
    uint32_t *awaited = &recording->inbox.snapshots_awaited;
    *awaited = 1 + (*awaited || !scribe ? *awaited : scribe_snapshots_saved(scribe));
}

/* A ring from after the round may be of a process that the news has not reached yet. */
static bool is_orphan(const struct recording *recording, const struct channel *channel)
{
    const struct subject *subject =
        map_get_pointer(&recording->tracker.subjects, channel_pid(channel));
    uint64_t start_time = channel_start_time(channel);
    return start_time <= recording->inbox.round &&
           (!subject || subject->process.exec_time > start_time);
}

/* An agent stops tracing when its ring is closed. */
static bool is_needless(const struct recording *recording, const struct channel *channel)
{
    return recording->phase == RECORDING_CLOSED && channel_kind(channel) == CHANNEL_FOR_ACTIVITY;
}

void inbox_end_round(struct recording *recording)
{
    struct inbox *inbox = &recording->inbox;
    inbox_reach(recording, inbox->round);
    event_queue_clear(&inbox->queue);
    const struct scribe *scribe = recording->journal.scribe;
    if (inbox->snapshots_awaited && !(scribe && scribe_is_saving(scribe))) {
        inbox->save_failed = !scribe || scribe_snapshots_saved(scribe) < inbox->snapshots_awaited;
        inbox->snapshots_awaited = 0;
    }
    size_t kept = 0;
    vector_each (ring, &inbox->rings) {
        if (is_orphan(recording, ring->channel) || is_needless(recording, ring->channel)) {
            channel_close(ring->channel);
            continue;
        }
        if (!inbox->snapshots_awaited)
            channel_confirm(ring->channel, inbox->save_failed);
        inbox->rings.items[kept++] = *ring;
    }
    inbox->rings.count = kept;
}

/* One note, described anew as the count grows. */
void inbox_note_drops(struct recording *recording)
{
    struct inbox *inbox = &recording->inbox;
    if (!inbox->dropped)
        return;
    struct journal *journal = &recording->journal;
    uint32_t id =
        catalog_problem(&journal->catalog, &(struct problem){PROBLEM_NOTE, DROPS_CAUSE, DROPS_FIX});
    AUTO_FREE char *cause = text_format("%s " DROPS_CAUSE, units_count(inbox->dropped).text);
    journal_add(journal,
                &(struct record){RECORD_PROBLEM, .problem = {id, PROBLEM_NOTE, cause, DROPS_FIX}});
}

void inbox_free(struct inbox *inbox)
{
    vector_each (ring, &inbox->rings)
        channel_close(ring->channel);
    vector_free(&inbox->rings);
    event_queue_free(&inbox->queue);
    roster_free(&inbox->paused);
}
