#include "record/wishes.h"

#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/control_socket.h"
#include "record/recording.h"
#include "record/subject_runtimes.h"

#define COLLECTION_PATIENCE (10 * SECOND)
#define SUMS_PATIENCE (250 * MILLISECOND)

static bool ask_agents(struct recording *recording, pid_t pid, enum wish wish)
{
    bool is_heard = false;
    vector_each (ring, &recording->inbox.rings)
        is_heard |= channel_pid(ring->channel) == pid && channel_wish(ring->channel, wish);
    return is_heard;
}

/* False if no process has a way. */
static bool ask(struct recording *recording, enum wish wish)
{
    bool is_heard = false;
    map_each (entry, &recording->tracker.subjects) {
        struct subject *subject = entry->pointer;
        is_heard |=
            ask_agents(recording, subject->process.pid, wish) || subject_grant(subject, wish);
    }
    return is_heard;
}

static bool is_open(const struct recording *recording, enum wish wish)
{
    vector_each (ring, &recording->inbox.rings) {
        if (channel_has_open_wish(ring->channel, wish))
            return true;
    }
    return false;
}

void wishes_collect_garbage(struct recording *recording)
{
    if (!ask(recording, WISH_COLLECT)) {
        journal_note(&recording->journal, "--gc-first found no VM that can be asked to collect",
                     "Leave it out, or have the program collect before sampling starts.");
        return;
    }
    for (uint64_t start = clock_now(); is_open(recording, WISH_COLLECT);) {
        if (clock_now() - start > COLLECTION_PATIENCE) {
            journal_note(&recording->journal,
                         "sampling started before the collection of --gc-first had ended",
                         "Leave the collection out of the report with --time.");
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
        map_each (entry, &recording->tracker.subjects)
            subject_drain_channels(entry->pointer);
    }
}

void wishes_fetch_sums(struct recording *recording)
{
    if (!recording->options->tracing.request.kinds)
        return;
    bool is_heard = false;
    map_each (entry, &recording->tracker.subjects) {
        const struct subject *subject = entry->pointer;
        is_heard |= ask_agents(recording, subject->process.pid, WISH_SUMS);
    }
    uint64_t deadline = clock_now() + SUMS_PATIENCE;
    while (is_heard && is_open(recording, WISH_SUMS) && clock_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
}

void wishes_ask_for_shot(struct recording *recording, int client)
{
    if (ask(recording, WISH_HEAP_SHOT)) {
        vector_push(&recording->wishes.clients, client);
        recording->wishes.shot_time = 0;
        return;
    }
    struct error *error = error_with_fix(error_new("no recorded process can take a heap shot"),
                                         "Record a VM that has heap shots, with --trace heapshot.");
    control_answer(client, error, NULL);
    error_free(error);
}

void wishes_end_round(struct recording *recording, uint64_t time)
{
    struct wishes *wishes = &recording->wishes;
    if (!wishes->clients.count)
        return;
    if (!wishes->shot_time && !is_open(recording, WISH_HEAP_SHOT))
        wishes->shot_time = clock_now();
    if (time != UINT64_MAX && (!wishes->shot_time || time < wishes->shot_time))
        return;
    vector_each (client, &wishes->clients)
        recording_flush(recording, (struct errand){.kind = ERRAND_SETTLE, .client = *client});
    wishes->clients.count = 0;
}

void wishes_free(struct wishes *wishes)
{
    vector_each (client, &wishes->clients)
        close_descriptor_at(client);
    vector_free(&wishes->clients);
}
