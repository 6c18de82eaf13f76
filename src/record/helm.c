#include "record/helm.h"

#include <string.h>

#include "base/clock.h"
#include "record/control_socket.h"
#include "record/recording.h"

/* A program that stops often starts again soon, and that start is exact if the sampler runs. */
#define LINGER_TIME SECOND

static void set_sampler(struct recording *recording, bool running)
{
    if (recording->helm.sampler_runs != running)
        sampler_set_running(recording->sampler, running);
    recording->helm.sampler_runs = running;
}

static void flush(struct recording *recording, enum errand_kind kind, int client)
{
    recording_flush(recording, (struct errand){.kind = kind, .client = client});
}

/* The new file gets its heading at once, so that it opens whenever it is found. */
static void begin_file(struct recording *recording, enum errand_kind kind, int client)
{
    flush(recording, kind, -1);
    flush(recording, ERRAND_SETTLE, client);
}

static void begin_sampling(struct recording *recording)
{
    struct helm *helm = &recording->helm;
    uint64_t time = recording->counted_time;
    uint64_t rotation = recording->options->rotation;
    if (helm->rotation_time && time >= helm->rotation_time)
        begin_file(recording, ERRAND_ROTATE, -1);
    if (rotation && time >= helm->rotation_time)
        helm->rotation_time = time + rotation;
    helm->has_sampled = true;
    recording->phase = RECORDING_SAMPLING;
    pauses_end(&recording->journal.pauses, time);
}

static void start(struct recording *recording, uint64_t time, bool collects)

{
    struct helm *helm = &recording->helm;
    helm->delay_end = 0;
    if (recording->phase != RECORDING_PAUSED || (helm->is_ending && !helm->sampler_runs))
        return;
    if ((collects || recording->options->collects_first) && !helm->sampler_runs)
        wishes_collect_garbage(recording);
    if (!helm->sampler_runs)
        wishes_fetch_sums(recording);
    recording_count(recording, helm->sampler_runs ? time : 0);
    set_sampler(recording, true);
    begin_sampling(recording);
}

static void stop(struct recording *recording, const struct waiting_order *order)
{
    recording->helm.delay_end = 0;
    recording->helm.linger_end = order->client < 0 ? order->time + LINGER_TIME : 0;
    if (recording->phase == RECORDING_SAMPLING)
        pauses_begin(&recording->journal.pauses, recording_count(recording, order->time));
    recording->phase = RECORDING_PAUSED;
    if (order->client >= 0)
        flush(recording, ERRAND_SETTLE, order->client);
}

static void obey(struct recording *recording, struct waiting_order order)
{
    switch (order.action) {
    case STEERING_START:
    case STEERING_COLLECT_AND_START:
        start(recording, order.time, order.action == STEERING_COLLECT_AND_START);
        if (order.client >= 0)
            control_answer(order.client, NULL, NULL);
        break;
    case STEERING_STOP:
        stop(recording, &order);
        break;
    case STEERING_CLEAR:
        pauses_cover_past(&recording->journal.pauses, recording_count(recording, order.time));
        recording->samples = 0;
        begin_file(recording, ERRAND_CLEAR, order.client);
        break;
    case STEERING_HEAP_SHOT:
        wishes_ask_for_shot(recording, order.client);
        break;
    default:
        recording_count(recording, order.time);
        recording_flush(
            recording,
            (struct errand){.kind = ERRAND_SNAPSHOT, .path = order.path, .client = order.client});
        break;
    }
}

/* A recorder that was itself stopped for long writes no row of empty files. */
static void rotate(struct recording *recording, uint64_t reached)
{
    const struct record_options *options = recording->options;
    uint64_t due = recording->helm.rotation_time;
    uint64_t time = reached - due < options->rotation ? due : reached;
    recording->helm.rotation_time = time + options->rotation;
    if (options->duration && recording_sampled_time(recording, time) >= options->duration)
        return;
    recording_count(recording, time);
    begin_file(recording, ERRAND_ROTATE, -1);
}

static uint64_t or_never(uint64_t time)
{
    return time ? time : UINT64_MAX;
}

static uint64_t next_order_time(const struct helm *helm)
{
    return helm->orders.count ? helm->orders.items[0].time : UINT64_MAX;
}

static uint64_t next_time(const struct recording *recording)
{
    const struct helm *helm = &recording->helm;
    uint64_t own = recording->phase == RECORDING_SAMPLING ? helm->rotation_time : helm->delay_end;
    return MIN(or_never(own), next_order_time(helm));
}

static struct waiting_order take_first(struct helm *helm)
{
    struct waiting_order first = helm->orders.items[0];
    memmove(helm->orders.items, helm->orders.items + 1, --helm->orders.count * sizeof first);
    return first;
}

void helm_reach(struct recording *recording, uint64_t time)
{
    struct helm *helm = &recording->helm;
    for (uint64_t next; (next = next_time(recording)) <= time && next != UINT64_MAX;) {
        if (next == next_order_time(helm))
            obey(recording, take_first(helm));
        else if (recording->phase == RECORDING_SAMPLING)
            rotate(recording, MIN(time, next_order_time(helm)));
        else
            start(recording, next, false);
    }
}

void helm_start(struct recording *recording, uint64_t time)
{
    const struct record_options *options = recording->options;
    if (options->paused || options->delay) {
        recording->helm.delay_end = options->delay ? time + MIN(options->delay, ~time) : 0;
        return;
    }
    /* The kernel has started a launch's sampler, at the exec. */
    recording->helm.sampler_runs = options->command != NULL;
    start(recording, time, false);
}

void helm_end_round(struct recording *recording, uint64_t time)
{
    helm_reach(recording, time);
    if (recording->phase == RECORDING_PAUSED && time >= recording->helm.linger_end)
        set_sampler(recording, false);
}

uint64_t helm_patience(const struct recording *recording, uint64_t now)
{
    uint64_t next = next_time(recording);
    return next - MIN(next, now);
}

/* `sampler_runs` stays as it is: the orders that are still to come are from before now. */
void helm_stop_sampler(struct recording *recording)
{
    sampler_set_running(recording->sampler, false);
    recording->helm.is_ending = true;
}

void helm_finish(struct recording *recording)
{
    struct helm *helm = &recording->helm;
    helm->has_ended = true;
    while (helm->orders.count)
        obey(recording, take_first(helm));
    helm->rotation_time = helm->delay_end = 0;
    if (helm->has_sampled)
        return;
    if (recording->options->delay)
        journal_note(&recording->journal, "the recording ended within its delay",
                     "Shorten --delay.");
    else
        journal_note(&recording->journal, "the recording was paused from start to end",
                     "Start it with 'jitsight control start', or leave out --paused.");
}

void helm_free(struct helm *helm)
{
    vector_each (order, &helm->orders) {
        close_descriptor_at(&order->client);
        free(order->path);
    }
    vector_free(&helm->orders);
}
