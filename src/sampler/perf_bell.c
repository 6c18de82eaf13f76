#include "sampler/perf_bell.h"

#include "base/file.h"
#include "base/poller.h"
#include "sampler/perf_attributes.h"
#include "sampler/perf_sizes.h"
#include "sampler/perf_stream.h"

#define ANY_CPU (-1)

/* Events of different threads cannot share a ring. The mapping keeps the event open. */
static bool watch_thread(struct perf_bell *bell, pid_t tid)
{
    struct perf_event_attr attributes = perf_attributes_for_ring(1);
    attributes.disabled = 0;
    attributes.context_switch = 1;
    AUTO_CLOSE int event = perf_open_event(&attributes, tid, ANY_CPU);
    struct perf_ring ring;
    if (event < 0 || !perf_ring_map(&ring, event, PERF_PAGE))
        return false;
    vector_push(&bell->rings, ring);
    return poller_add(bell->descriptor, event);
}

bool perf_bell_set(struct perf_bell *bell, const pid_t *threads, size_t count)
{
    *bell = (struct perf_bell){.is_set = true, .descriptor = poller_open()};
    bool is_whole = bell->descriptor >= 0;
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = watch_thread(bell, threads[i]);
    if (!is_whole)
        perf_bell_clear(bell);
    return is_whole;
}

bool perf_bell_has_rung(const struct perf_bell *bell)
{
    vector_each (ring, &bell->rings) {
        if (perf_ring_head(ring))
            return true;
    }
    return false;
}

void perf_bell_clear(struct perf_bell *bell)
{
    if (bell->is_set)
        close_descriptor_at(&bell->descriptor);
    vector_each (ring, &bell->rings)
        perf_ring_unmap(ring);
    vector_free(&bell->rings);
    bell->is_set = false;
}
