#include "sampler/perf_calibration.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampler/perf_attributes.h"
#include "sampler/perf_sizes.h"
#include "sampler/perf_stream.h"

#define PERIOD (150 * MICROSECOND)
#define TIME_LIMIT (PERIOD * CALIBRATION_SAMPLES * 4)
#define RING_BYTES (64 * KIB)
#define STACK_ALIGNMENT 8
/* Leaves the ring room for the rest of one sample. */
#define COPY_LIMIT (60 * KIB)

/* A sample lies somewhere in the two turns of the loop after which the ring's head has moved. */
static size_t time_samples(const struct perf_ring *ring, uint64_t costs[CALIBRATION_SAMPLES])
{
    /* The kernel copies only as much stack as has been touched. */
    volatile uint8_t depth[COPY_LIMIT];
    for (size_t i = 0; i < sizeof depth; i += PERF_PAGE)
        depth[i] = 0;

    size_t count = 0;
    uint64_t head = perf_ring_head(ring);
    uint64_t start = clock_now();
    uint64_t earlier = start;
    for (uint64_t last = start; count < CALIBRATION_SAMPLES && last - start < TIME_LIMIT;) {
        uint64_t new_head = perf_ring_head(ring);
        uint64_t now = clock_now();
        /* A longer gap holds more than a sample: another thread has run. */
        if (new_head != head && now - earlier < PERIOD)
            costs[count++] = now - earlier;
        head = new_head;
        earlier = last;
        last = now;
    }
    return count;
}

size_t perf_calibrate(size_t stack_size, bool with_kernel, uint64_t costs[CALIBRATION_SAMPLES])
{
    struct perf_request request = {
        .event = event_find("cpu"),
        .period = PERIOD,
        .stack_size = MIN(stack_size, COPY_LIMIT) / STACK_ALIGNMENT * STACK_ALIGNMENT,
        .with_kernel = with_kernel,
    };
    struct perf_event_attr attributes = perf_attributes_for_samples(&request);
    attributes.inherit = 0;
    AUTO_CLOSE int event = perf_open_event(&attributes, 0, -1);
    /* The kernel overwrites a ring that is mapped only for reading, so it never fills up. */
    void *pages = mmap(NULL, PERF_PAGE + RING_BYTES, PROT_READ, MAP_SHARED, event, 0);
    if (pages == MAP_FAILED)
        return 0;
    struct perf_ring ring = {.control = pages, .size = RING_BYTES};
    size_t count = ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0 ? time_samples(&ring, costs) : 0;
    perf_ring_unmap(&ring);
    return count;
}
